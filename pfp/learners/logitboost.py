"""LogitBoost."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from pfp.learners.bag import Bag
from pfp.learners.boosting import BoostedStumps, Stump, best_split

# The working response is cut off here, as the paper advises.
MAX_RESPONSE = 3.0


class LogitBoost(BoostedStumps):
    """Additive logistic regression by Newton steps on regression stumps (Friedman, Hastie and Tibshirani 2000).

    >>> LogitBoost().fit([[0], [1], [8], [9]], [0, 0, 1, 1]).predict([[4], [5]]).tolist()
    [0, 1]
    """

    def _boost(self, bag: Bag, signs: np.ndarray) -> Iterator[Stump]:
        log_odds = np.zeros(len(signs))
        while True:
            responses = signs / np.maximum(expit(signs * log_odds), 1 / MAX_RESPONSE)
            weights = np.maximum(expit(-signs * log_odds) / np.abs(responses), 1e-12)
            if not (split := best_split(bag, weights, responses)):
                return
            column, threshold, above = split
            low, high = np.bincount(above, weights * responses) / np.bincount(above, weights)
            yield Stump(column, threshold, low, high)
            log_odds += np.where(above, high, low)
