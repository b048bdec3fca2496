"""A random tree, and a forest of them."""

from __future__ import annotations

import numpy as np

from pfp.errors import require_count
from pfp.learners.bag import Bag
from pfp.learners.base import Learner
from pfp.learners.diagram import Diagram


def _grow(bag: Bag, tries: int | None, bootstrap: bool, seed: int) -> Diagram:
    tries = bag.features.csr.shape[1].bit_length() if tries is None else tries
    require_count("tries", tries, 1)
    columns, thresholds, low, high, positives, sizes = bag.columns.random_tree(tries, bootstrap, False, seed)
    return Diagram(columns, thresholds, low, high, (positives + 1) / (sizes + 2))


class RandomTree(Learner):
    """An unpruned tree that takes the best information gain of `tries` random columns, by default log2 d + 1.

    >>> RandomTree(random_state=0).fit([[0], [1], [8], [9]], [0, 0, 1, 1]).predict([[4], [5]]).tolist()
    [0, 1]
    """

    def __init__(self, tries: int | None = None, random_state: int | None = None) -> None:
        self.tries = tries
        self.random_state = random_state

    def learn(self, bag: Bag, seed: int) -> Diagram:
        return _grow(bag, self.tries, False, seed)


class RandomForest(Learner):
    """The mean of random trees, each on a bootstrap sample (Breiman 2001).

    >>> RandomForest(random_state=0).fit([[0], [1], [8], [9]], [0, 0, 1, 1]).predict([[0], [9]]).tolist()
    [0, 1]
    """

    def __init__(self, trees: int = 10, tries: int | None = None, random_state: int | None = None) -> None:
        self.trees = trees
        self.tries = tries
        self.random_state = random_state

    def learn(self, bag: Bag, seed: int) -> Diagram:
        require_count("trees", self.trees, 1)
        seeds = np.random.default_rng(seed).integers(2**63, size=self.trees).tolist()
        return Diagram.average([_grow(bag, self.tries, True, seed) for seed in seeds])
