"""Each protein's nearest neighbours, found once for all bags and terms."""

from __future__ import annotations

import numpy as np

from pfp.evidence.matrix import FeatureMatrix
from pfp.store.arrays import Bundle
from pfp.store.cache import Cache

LONGEST_LIST = 1024
BLOCK_ROWS = 1024


def neighbour_lists(features: FeatureMatrix, cache: Cache, name: str) -> np.ndarray:
    """Truncated lists, made in blocks so that all processes that need them share the work."""
    everyone = features.all_rows
    length = max(1, min(LONGEST_LIST, len(everyone) // 16))
    lists = np.empty((len(everyone), length), dtype=np.int32)
    waiting = list(range(0, len(everyone), BLOCK_ROWS))

    def fetch(start: int, wait: bool) -> bool:
        rows = everyone[start : start + BLOCK_ROWS]

        def search(bundle: Bundle) -> None:
            bundle.arrays["lists"] = features.nearest(everyone, features, rows, length)[0]

        block = cache.extend(f"{name}-neighbours/{length}-{start}", lambda found: bool(found.arrays), search, wait)
        if block:
            lists[rows] = block.arrays["lists"]
        return block is not None

    for wait in (False, True):
        waiting = [start for start in waiting if not fetch(start, wait)]
    return lists
