"""The ten ensembles, by name."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import GaussianNB

from pfp.ensembles.averages import CES, Mean
from pfp.ensembles.votes import NeighbourVote
from pfp.errors import require_choice
from pfp.learners import AdaBoost
from pfp.learners.foreign import seeded
from pfp.learners.full_tree import FullTree
from pfp.learners.shallow_forest import ShallowForest

ENSEMBLES: dict[str, Any] = {
    "mean": Mean(),
    "ces": CES(),
    "stack_lr": LogisticRegression(solver="newton-cholesky"),
    "stack_nb": GaussianNB(),
    "stack_rf": ShallowForest(),
    "stack_sgd": SGDClassifier(loss="log_loss"),
    "stack_ab": AdaBoost(rounds=50),
    "stack_lb": HistGradientBoostingClassifier(max_depth=3, max_bins=63, l2_regularization=1.0, early_stopping=False),
    "stack_dt": FullTree(),
    "stack_knn": NeighbourVote(),
}


def fit_ensemble(name: str, scores: np.ndarray, labels: np.ndarray, seed: int) -> Any:
    """Learn to combine the columns of `scores`, which must be out-of-fold."""
    require_choice("ensemble", name, ENSEMBLES)
    return seeded(ENSEMBLES[name], seed).fit(scores.astype(np.float64), labels.astype(int))


def ensemble_scores(ensemble: Any, scores: np.ndarray, fallback: float = 0.5) -> np.ndarray:
    # Gaussian naive Bayes has no answer when every learner is constant.
    return np.nan_to_num(ensemble.predict_proba(scores.astype(np.float64))[:, 1], nan=fallback)


def learner_weights(ensemble: Any, learners: int) -> np.ndarray | None:
    """CES's picks of each learner, or a logistic stacker's coefficients."""
    if isinstance(ensemble, CES):
        return np.bincount(ensemble.picks_, minlength=learners).astype(np.float64)
    return ensemble.coef_[0] if isinstance(ensemble, LogisticRegression) else None
