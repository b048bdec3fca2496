"""Fitted ensembles as plain arrays, which no library's version can change."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.naive_bayes import GaussianNB

from pfp.ensembles.averages import Mean
from pfp.ensembles.votes import NeighbourVote, share_of_neighbours
from pfp.evidence.matrix import FeatureMatrix
from pfp.learners.bag import Queries
from pfp.learners.base import BagModel, Learner
from pfp.learners.diagram import Diagram, Node
from pfp.learners.linear import Hyperplane
from pfp.learners.nearest import Examples


class _OnDenseScores:
    def score(self, scores: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    @classmethod
    def mean_score(cls, models: Sequence[Any], queries: Queries) -> np.ndarray:
        scores = queries.features.csr[queries.rows].toarray().astype(np.float64)
        return np.mean([model.score(scores) for model in models], axis=0)


@dataclass
class Picks(_OnDenseScores):
    picks: np.ndarray

    def score(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, self.picks].mean(axis=1)


@dataclass
class Gaussians(_OnDenseScores):
    means: np.ndarray
    variances: np.ndarray
    priors: np.ndarray

    def score(self, scores: np.ndarray) -> np.ndarray:
        spread = (scores[:, None] - self.means) ** 2 / self.variances + np.log(self.variances)
        negative, positive = (np.log(self.priors) - spread.sum(axis=2) / 2).T
        return np.nan_to_num(expit(positive - negative), nan=0.5)


@dataclass
class Votes(_OnDenseScores):
    points: np.ndarray
    labels: np.ndarray
    count: int

    def score(self, scores: np.ndarray) -> np.ndarray:
        return share_of_neighbours(self.points, self.labels, self.count, scores)


def _at_or_below(thresholds: np.ndarray) -> np.ndarray:
    """The float32 thresholds that part float32 values as these float64 ones do."""
    rounded = thresholds.astype(np.float32)
    return np.where(rounded > thresholds, np.nextafter(rounded, np.float32(-np.inf)), rounded)


def _tree(*columns: np.ndarray) -> Diagram:
    features, thresholds, *rest = columns
    return Diagram.from_nodes([Node(*node) for node in zip(features, _at_or_below(thresholds), *rest, strict=True)])


def freeze(ensemble: Any) -> BagModel:
    """A model that scores a matrix of base scores as `ensemble` does."""
    if isinstance(ensemble, Learner):
        return ensemble.model_
    if isinstance(ensemble, Mean):
        return Picks(np.array(ensemble.picks_))
    if isinstance(ensemble, GaussianNB):
        return Gaussians(ensemble.theta_, ensemble.var_, ensemble.class_prior_)
    if isinstance(ensemble, NeighbourVote):
        return Votes(ensemble.points_, ensemble.labels_, ensemble.n_neighbors)
    # scikit-learn has no public view of these trees. Only saving reads them, and a test compares the scores.
    if isinstance(ensemble, HistGradientBoostingClassifier):
        trees = [Diagram.from_nodes([Node(value=ensemble._baseline_prediction.item())])]
        for nodes in (predictors[0].nodes for predictors in ensemble._predictors):
            features = np.where(nodes["is_leaf"], -1, nodes["feature_idx"])
            trees.append(_tree(features, nodes["num_threshold"], nodes["left"], nodes["right"], nodes["value"]))
        total = Diagram.average(trees)
        total.values, total.log_odds = total.values * len(trees), True
        return total
    return Hyperplane(ensemble.coef_[0], float(ensemble.intercept_[0]), unit_rows=False)


# The only classes that a saved model can name.
_KINDS: dict[str, Any] = {kind.__name__: kind for kind in (Diagram, Hyperplane, Examples, Picks, Gaussians, Votes)}


def as_values(model: BagModel) -> dict[str, Any]:
    """Its kind and its fields, without the training features that a nearest neighbour points to."""
    return {"kind": type(model).__name__} | {name: value for name, value in vars(model).items() if name != "features"}


def from_values(values: dict[str, Any], features: FeatureMatrix | None = None) -> Any:
    given = {name: value for name, value in values.items() if name != "kind"}
    return Examples(features, **given) if features and values["kind"] == "Examples" else _KINDS[values["kind"]](**given)
