"""AdaBoost.M1."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pfp.learners.bag import Bag
from pfp.learners.boosting import BoostedStumps, Stump, best_split


class AdaBoost(BoostedStumps):
    """AdaBoost.M1 on decision stumps chosen by weighted Gini impurity (Freund and Schapire 1996).

    >>> AdaBoost().fit([[0], [1], [8], [9]], [0, 0, 1, 1]).predict([[4], [5]]).tolist()
    [0, 1]
    """

    def _boost(self, bag: Bag, signs: np.ndarray) -> Iterator[Stump]:
        weights, error = np.ones(len(signs)), 0.5
        while error and (split := best_split(bag, weights, signs)):
            column, threshold, above = split
            low, high = np.where(np.bincount(above, weights * signs, minlength=2) > 0, 1.0, -1.0)
            wrong = np.where(above, high, low) != signs
            if (error := np.average(wrong, weights=weights)) >= 0.5:
                return
            odds = (1 - error) / max(error, 1e-10)
            yield Stump(column, threshold, low * np.log(odds), high * np.log(odds))
            weights[wrong] *= odds
            weights /= weights.mean()
