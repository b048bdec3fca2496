"""Clusters of homologues, which must not be parted by a fold."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from pfp.evidence.hits import Hits


def homologue_pairs(hits: Hits, lengths: np.ndarray, identity: float) -> tuple[np.ndarray, np.ndarray]:
    """Proteins that align at `identity` or more over at least half of the shorter one."""
    shorter = np.minimum(lengths[hits.query], lengths[hits.subject])
    close = (hits.identity >= np.float32(identity)) & (hits.length >= shorter / 2)
    return hits.query[close], hits.subject[close]


def clusters(first: np.ndarray, second: np.ndarray, twins: np.ndarray) -> np.ndarray:
    """Single linkage over the given pairs of proteins, and over identical sequences."""
    from scipy.sparse.csgraph import connected_components

    links = sparse.coo_array((np.ones(len(first), bool), (twins[first], twins[second])), shape=(len(twins),) * 2)
    return connected_components(links, directed=False)[1][twins]
