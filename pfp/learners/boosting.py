"""What AdaBoost and LogitBoost share: log odds that are a sum of stumps."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from pfp.errors import require_count
from pfp.learners.bag import Bag
from pfp.learners.base import Learner
from pfp.learners.diagram import Diagram


class Stump(NamedTuple):
    """It adds `high` to a row that exceeds the threshold, and `low` to any other."""

    column: int
    threshold: float
    low: float
    high: float


def best_split(bag: Bag, weights: np.ndarray, targets: np.ndarray) -> tuple[int, float, np.ndarray] | None:
    """By weighted squared error: its column, its threshold, and flags for the rows above it."""
    if not (stumps := bag.columns.stumps(weights, targets, True)):
        return None
    column, threshold, _ = stumps[-1]
    return column, threshold, bag.is_above(column, threshold)


class BoostedStumps(Learner):
    def __init__(self, rounds: int = 10) -> None:
        self.rounds = rounds

    @abstractmethod
    def _boost(self, bag: Bag, signs: np.ndarray) -> Iterator[Stump]:
        """A stump a round, for as long as one helps. `signs` are the labels as -1 and 1."""

    def learn(self, bag: Bag, seed: int) -> Diagram:
        require_count("rounds", self.rounds, 1)
        stumps = list(islice(self._boost(bag, np.where(bag.labels, 1.0, -1.0)), self.rounds))
        columns, thresholds, low, high = np.reshape(stumps, (-1, 4)).T
        return Diagram.from_stumps(columns, thresholds, high - low, sum(low))
