"""What all learners share: the scikit-learn interface around `learn`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Protocol, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pfp.evidence.matrix import FeatureMatrix
from pfp.learners.bag import Bag, Queries

_ACCEPTED: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float32, "ensure_all_finite": "allow-nan"}


class BagModel(Protocol):
    """What a learner makes of one bag."""

    @classmethod
    def mean_score(cls, models: Sequence[Self], queries: Queries) -> np.ndarray:
        """The mean over `models` of each query's score in [0, 1]."""


class BinaryClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A classifier of dense or sparse rows, with missing values, into two classes."""

    @abstractmethod
    def _fit(self, bag: Bag, seed: int) -> None: ...

    @abstractmethod
    def _score(self, queries: Queries) -> np.ndarray: ...

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, **_ACCEPTED)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) != 2:
            raise ValueError(f"Only binary classification is supported; y has {len(self.classes_)} class(es).")
        features = FeatureMatrix(X)
        seed = check_random_state(getattr(self, "random_state", 0)).randint(2**31)
        self._fit(Bag(features, features.all_rows, y == self.classes_[1]), seed)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        features = FeatureMatrix(validate_data(self, X, reset=False, **_ACCEPTED))
        scores = self._score(Queries(features, features.all_rows))
        return np.column_stack([1 - scores, scores])

    def predict(self, X: Any) -> np.ndarray:
        choices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[choices]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        return tags


class Learner(BinaryClassifier):
    """`fit` checks its input and calls `learn`; a study calls `learn` itself, on bags that all learners share."""

    searches_splits = True

    @abstractmethod
    def learn(self, bag: Bag, seed: int) -> BagModel: ...

    def _fit(self, bag: Bag, seed: int) -> None:
        self.model_ = self.learn(bag, seed)

    def _score(self, queries: Queries) -> np.ndarray:
        return self.model_.mean_score([self.model_], queries)
