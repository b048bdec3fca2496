"""Logistic regression."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from pfp.learners.linear import LinearLearner, fit_plane

TOLERANCE = 0.1


class Logistic(LinearLearner):
    """Logistic regression with a ridge penalty of 1 / `C`, by dual coordinate descent (Yu, Huang and Lin 2011).

    It stops at a gradient of TOLERANCE or after so many `epochs`. Further ones no longer change the ranking.

    >>> Logistic().fit([[0], [1], [8], [9]], [0, 0, 1, 1]).predict([[2], [7]]).tolist()
    [0, 1]
    """

    def __init__(self, C: float = 10.0, random_state: int | None = None, epochs: int = 6) -> None:
        self.C = C
        self.epochs = epochs
        self.random_state = random_state

    def _solve(self, X: Any, labels: np.ndarray, seed: int) -> tuple[np.ndarray, float]:
        solver = LogisticRegression(
            C=self.C, solver="liblinear", dual=True, tol=TOLERANCE, max_iter=self.epochs, random_state=seed
        )
        return fit_plane(solver, X, labels)
