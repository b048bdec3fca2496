"""The nearest neighbour."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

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
        votes = np.zeros(len(queries.rows))
        for model, found in zip(models, nearest, strict=True):
            unlisted = found < 0
            found[unlisted] = features.nearest(model.rows, queries.features, queries.rows[unlisted], 1)[:, 0]
            votes += model.labels[np.searchsorted(model.rows, found)]
        return votes / len(models)


class NearestNeighbour(Learner):
    """The label of the row of highest cosine similarity (Cover and Hart 1967).

    >>> NearestNeighbour().fit([[1, 0], [0, 1]], [0, 1]).predict([[5, 1], [1, 2]]).tolist()
    [0, 1]
    """

    searches_splits = False

    def learn(self, bag: Bag, seed: int) -> Examples:
        return Examples(bag.features, bag.rows, bag.labels)
