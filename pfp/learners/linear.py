"""What the linear learners share: scaling, and scoring all bags in one product."""

from __future__ import annotations

import warnings
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from pfp.learners.bag import Bag, Queries
from pfp.learners.base import Learner


@dataclass
class Hyperplane:
    """The sigmoid of a margin. With `unit_rows`, a row is scaled to length 1 first."""

    weights: np.ndarray
    bias: float
    unit_rows: bool

    @classmethod
    def mean_score(cls, models: Sequence[Hyperplane], queries: Queries) -> np.ndarray:
        weights = np.concatenate([model.weights for model in models], dtype=np.float32)
        products = queries.features.filled.core.products(queries.rows, weights, len(models))
        scales = queries.features.inverse_lengths[queries.rows]
        total = np.zeros(len(queries.rows))
        for model, product in zip(models, products.reshape(len(models), -1).astype(np.float64), strict=True):
            total += expit((product * scales if model.unit_rows else product) + model.bias)
        return total / len(models)


class LinearLearner(Learner):
    """Mostly-zero rows, such as k-mers, are scaled to unit length. Otherwise columns are standardised."""

    searches_splits = False

    @abstractmethod
    def _solve(self, X: Any, labels: np.ndarray, seed: int) -> tuple[np.ndarray, float]:
        """Weights and bias for rows whose length is about 1."""

    def learn(self, bag: Bag, seed: int) -> Hyperplane:
        width = bag.features.csr.shape[1]
        if bag.size < len(bag.rows) * width / 3:
            return Hyperplane(*self._solve(bag.unit_rows, bag.labels, seed), unit_rows=True)
        rows, mean, scale = bag.standard_rows
        weights, bias = self._solve(rows, bag.labels, seed)
        return Hyperplane(weights / scale, bias - float(weights / scale @ mean), unit_rows=False)


def fit_plane(estimator: Any, X: Any, labels: np.ndarray) -> tuple[np.ndarray, float]:
    """Each solver is meant to stop after a few passes."""
    with config_context(assume_finite=True), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        estimator.fit(X, labels)
    return estimator.coef_[0], float(estimator.intercept_[0])
