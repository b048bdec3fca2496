"""Sparse matrices of proteins × terms, as the Rust core takes and searches them."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from pfp import _core


def as_indices(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values, np.int32)


def term_lists(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    return as_indices(matrix.indptr), as_indices(matrix.indices)


def values_at(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """scipy would scan each row unless asked for many places, and knows no empty answer."""
    if not matrix.nnz:
        return np.zeros(len(rows), dtype=matrix.dtype)
    matrix.sort_indices()
    places = _core.locate(term_lists(matrix), as_indices(rows), as_indices(columns))
    return matrix.data.take(places) * (places >= 0)


def ranks_in_rows(rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """0 for the highest of each row's scores, none of which is negative. Of equal ones the first ranks higher."""
    # The bits of a positive float sort as it does, so one integer sort serves for row and score.
    order = np.argsort((rows.astype(np.int64) << 32) - scores.astype(np.float32).view(np.int32), kind="stable")
    ranks, sizes = np.empty(len(rows), dtype=np.int32), np.bincount(rows)
    ranks[order] = np.arange(len(rows)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return ranks
