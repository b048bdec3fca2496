"""Weights against the redundancy of a reference, in which one protein may stand for a thousand strains."""

from __future__ import annotations

import numpy as np

from pfp.data.dataset import Dataset
from pfp.evidence.search import REPRESENTATIVE


def family_weights(dataset: Dataset) -> np.ndarray:
    """1 over the size of each protein's cluster, if the reference was clustered."""
    if REPRESENTATIVE not in dataset.proteins.columns:
        return np.ones(len(dataset), dtype=np.float32)
    clusters = dataset.proteins[REPRESENTATIVE].to_numpy()
    return (1 / np.bincount(clusters)[clusters]).astype(np.float32)


def diverse_sample(dataset: Dataset, rows: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """At most `size` of the rows, sorted. Each is drawn in proportion to its weight."""
    lots = random.exponential(size=len(rows)) / family_weights(dataset)[rows]
    return np.sort(rows[np.argsort(lots)[:size]])
