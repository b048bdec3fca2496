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


def row_starts(rows: np.ndarray, height: int) -> np.ndarray:
    """Where each row begins among sorted `rows`, and their number last."""
    return as_indices(np.searchsorted(rows, np.arange(height + 1, dtype=rows.dtype)))


def best_in_rows(starts: np.ndarray, scores: np.ndarray, most: int) -> np.ndarray:
    """The places of each row's `most` highest scores, highest first. Of equal ones the first comes first."""
    return _core.highest_places(np.ascontiguousarray(scores, np.float32), as_indices(starts), most)


def best_columns(scores: np.ndarray, most: int) -> np.ndarray:
    """The same for a dense matrix, as rows × column numbers."""
    height, width = scores.shape
    return best_in_rows(np.arange(height + 1) * width, scores.ravel(), most).reshape(height, -1) % width


def reached(starts: sparse.csr_array, edges: sparse.csr_array) -> sparse.csr_array:
    """Flags for each row's `starts` and all that the `edges` lead to from there, cycles or not."""
    # A few steps cost less than importing scipy's graph search.
    found = step = starts
    while step.nnz:
        step = (step @ edges) > found
        found = found + step
    return found
