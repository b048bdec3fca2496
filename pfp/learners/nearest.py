"""The nearest neighbour."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from pfp import _core
from pfp.evidence.matrix import FeatureMatrix
from pfp.learners.bag import Bag, Queries
from pfp.learners.base import Learner


@dataclass
class Examples:
    """Sorted rows of `features` and their labels."""

    features: FeatureMatrix
    rows: np.ndarray
    labels: np.ndarray

    @classmethod
    def mean_score(cls, models: Sequence[Examples], queries: Queries) -> np.ndarray:
        features = models[0].features
        nearest = np.full((len(models), len(queries.rows)), -1, dtype=np.int32)
        if features is queries.features and features.neighbours is not None:
            bags, height = [model.rows for model in models], len(features.neighbours)
            nearest.flat[:] = _core.first_members(features.neighbours.ravel(), height, queries.rows, bags)
            for model, found in zip(models, nearest, strict=True):
                found[found < 0] = features.nearest(model.rows, features, queries.rows[found < 0], 1)[0][:, 0]
        else:
            nearest[:] = _searched([model.rows for model in models], features, queries)
        votes = (model.labels[np.searchsorted(model.rows, found)] for model, found in zip(models, nearest, strict=True))
        return sum(votes, np.zeros(len(queries.rows))) / len(models)


def _searched(bags: list[np.ndarray], features: FeatureMatrix, queries: Queries) -> list[np.ndarray]:
    """Each query's nearest row in each bag. The rarer class is in all of them, and is searched once."""

    def nearest(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not len(rows):
            return np.zeros((len(queries.rows), 1), np.int32), np.full((len(queries.rows), 1), -np.inf)
        return features.nearest(rows, queries.features, queries.rows, 1)

    in_all = reduce(np.intersect1d, bags)
    (shared, shared_nearness), found = nearest(in_all), []
    for rows in bags:
        own, own_nearness = nearest(np.setdiff1d(rows, in_all))
        wins = (own_nearness > shared_nearness) | ((own_nearness == shared_nearness) & (own < shared))
        found.append(np.where(wins, own, shared)[:, 0])
    return found


class NearestNeighbour(Learner):
    """The label of the row of highest cosine similarity (Cover and Hart 1967).

    >>> NearestNeighbour().fit([[1, 0], [0, 1]], [0, 1]).predict([[5, 1], [1, 2]]).tolist()
    [0, 1]
    """

    searches_splits = False

    def learn(self, bag: Bag, seed: int) -> Examples:
        return Examples(bag.features, bag.rows, bag.labels)
