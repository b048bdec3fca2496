"""Any scikit-learn classifier as a learner."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils import get_tags

from pfp.errors import SettingsError
from pfp.learners.bag import Bag, Queries
from pfp.learners.base import BagModel, Learner

# Rows scored at a time, in case they must be made dense.
BLOCK_ROWS = 2048


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy, with `seed` for each random state that was left open."""
    params = estimator.get_params()
    open_states = [name for name in params if name.endswith("random_state") and params[name] is None]
    return clone(estimator).set_params(**dict.fromkeys(open_states, seed))


def positive_scores(estimator: Any, X: Any) -> np.ndarray:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(X)[:, 1]
    if hasattr(estimator, "decision_function"):
        return expit(estimator.decision_function(X))
    return estimator.predict(X).astype(np.float64)


def _acceptable(estimator: Any, rows: sparse.csr_array) -> Any:
    return rows if get_tags(estimator).input_tags.sparse else rows.toarray()


@dataclass
class Fitted:
    estimator: Any

    @classmethod
    def mean_score(cls, models: Sequence[Fitted], queries: Queries) -> np.ndarray:
        means = []
        for start in range(0, len(queries.rows), BLOCK_ROWS):
            block = queries.features.filled.csr[queries.rows[start : start + BLOCK_ROWS]]
            block = _acceptable(models[0].estimator, block)
            means.append(np.mean([positive_scores(model.estimator, block) for model in models], axis=0))
        return np.concatenate(means)


class Foreign(Learner):
    """Fits a copy of `estimator` on each bag. Margins become scores through a sigmoid."""

    searches_splits = False

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def learn(self, bag: Bag, seed: int) -> BagModel:
        rows = _acceptable(self.estimator, bag.features.filled.csr[bag.rows])
        return Fitted(seeded(self.estimator, seed).fit(rows, bag.labels.astype(int)))


def as_learner(name: str, estimator: Any) -> Learner:
    if not (isinstance(estimator, BaseEstimator) and is_classifier(estimator)):
        raise SettingsError(f"learner {name} must be a scikit-learn classifier, not {type(estimator).__name__}")
    return estimator if isinstance(estimator, Learner) else Foreign(estimator)
