"""A feature matrix with the indexes that all bags share. None of them holds a label."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from pfp import _core
from pfp.data.entries import best_columns

_QUERIES_A_BLOCK = 512


class FeatureMatrix:
    """Rows as float32 CSR. `neighbours`, once set, lists each row's nearest rows, nearest first."""

    neighbours: np.ndarray | None = None

    def __init__(self, values: Any) -> None:
        csr = _from_dense(values) if isinstance(values, np.ndarray) else sparse.csr_array(values, dtype=np.float32)
        if not csr.has_canonical_format:
            csr = csr.copy()
            csr.sum_duplicates()
        csr.indices, csr.indptr = sparse.safely_cast_index_arrays(csr, np.int32)
        self.csr = csr

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return FeatureMatrix, (self.csr,)

    @property
    def all_rows(self) -> np.ndarray:
        return np.arange(self.csr.shape[0], dtype=np.int32)

    @cached_property
    def core(self) -> _core.Matrix:
        """The matrix for the split search, which takes missing values."""
        return _core.Matrix(self.csr.data, self.csr.indices, self.csr.indptr, self.csr.shape[1])

    @cached_property
    def filled(self) -> FeatureMatrix:
        """The matrix for arithmetic: missing values count as zero."""
        if not np.isnan(self.csr.data.sum()):
            return self
        values = np.nan_to_num(self.csr.data)
        return FeatureMatrix(sparse.csr_array((values, self.csr.indices, self.csr.indptr), self.csr.shape))

    @cached_property
    def inverse_lengths(self) -> np.ndarray:
        """What scales each row to unit length; 0 for an empty row."""
        csr = self.filled.csr
        blocks = (csr[start : start + 4096].astype(np.float64) for start in range(0, csr.shape[0], 4096))
        lengths = np.sqrt(np.concatenate([block.power(2).sum(axis=1) for block in blocks]))
        return np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 1e-30).astype(np.float32)

    @cached_property
    def dense(self) -> np.ndarray | None:
        """The rows for arithmetic, unless they are mostly zero."""
        return self.filled.csr.toarray() if 3 * self.csr.nnz >= np.prod(self.csr.shape) else None

    def nearest(
        self, references: np.ndarray, queries: FeatureMatrix, query_rows: np.ndarray, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each query the `count` references of highest cosine similarity, and that cosine times its own length.

        Ties go to the first reference.
        """
        if self.dense is None or queries.dense is None:
            found = self.filled.core.nearest(references, self.inverse_lengths, queries.filled.core, query_rows, count)
            return found[0].reshape(-1, count), found[1].reshape(-1, count)
        units = self.dense[references] * self.inverse_lengths[references, None]
        places, nearness = np.empty((len(query_rows), count), np.intp), np.empty((len(query_rows), count), np.float32)
        for start in range(0, len(query_rows), _QUERIES_A_BLOCK):
            block = slice(start, start + _QUERIES_A_BLOCK)
            products = queries.dense[query_rows[block]] @ units.T
            places[block] = products.argmax(axis=1)[:, None] if count == 1 else best_columns(products, count)
            nearness[block] = np.take_along_axis(products, places[block], axis=1)
        return references[places], nearness


def _from_dense(values: np.ndarray) -> sparse.csr_array:
    """scipy would list every value's row and column first, which for embeddings takes ten times as long."""
    height, width = values.shape
    columns, starts = np.tile(np.arange(width, dtype=np.int32), height), np.arange(height + 1) * width
    starts = starts.astype(sparse.get_index_dtype(maxval=values.size))
    csr = sparse.csr_array((values.astype(np.float32, order="C").ravel(), columns, starts), values.shape)
    csr.eliminate_zeros()
    return csr
