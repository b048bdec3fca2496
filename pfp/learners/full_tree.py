"""The decision tree that stacks."""

from __future__ import annotations

from pfp.learners.bag import Bag
from pfp.learners.base import Learner
from pfp.learners.diagram import Diagram


class FullTree(Learner):
    """An unpruned tree by Gini impurity, whose leaves score their share of positives (Breiman et al. 1984).

    It is scikit-learn's DecisionTreeClassifier, but sorts each column once and not at every node. Lots settle ties.

    >>> FullTree(random_state=0).fit([[0], [1], [8], [9]], [0, 0, 1, 1]).predict([[4], [5]]).tolist()
    [0, 1]
    """

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def learn(self, bag: Bag, seed: int) -> Diagram:
        width = bag.features.csr.shape[1]
        columns, thresholds, low, high, positives, sizes = bag.columns.random_tree(width, False, True, seed)
        return Diagram(columns, thresholds, low, high, positives / sizes)
