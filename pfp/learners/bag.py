"""Rows to learn from and rows to score. Each builds a view once, for all the learners that want it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pfp import _core
from pfp.evidence.matrix import FeatureMatrix


@dataclass
class Bag:
    """Rows of `features`, as int32, and a boolean label for each."""

    features: FeatureMatrix
    rows: np.ndarray
    labels: np.ndarray

    @cached_property
    def columns(self) -> _core.SortedColumns:
        return _core.SortedColumns(self.features.core, self.rows, self.labels)

    @cached_property
    def size(self) -> int:
        """The number of stored values."""
        starts = self.features.csr.indptr
        return int((starts[self.rows + 1] - starts[self.rows]).sum())

    @cached_property
    def unit_rows(self) -> sparse.csr_array:
        matrix = self.features.filled.csr[self.rows]
        matrix.data *= np.repeat(self.features.inverse_lengths[self.rows], np.diff(matrix.indptr))
        return matrix

    @cached_property
    def standard_rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Dense rows whose length is about 1, and the mean and the scale that were taken out of each column."""
        dense = self.features.dense
        rows = (self.features.filled.csr[self.rows].toarray() if dense is None else dense[self.rows]).astype(np.float64)
        mean = rows.mean(axis=0)
        rows -= mean
        spread = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
        scale = np.where(spread > 1e-7 * np.abs(mean), spread, 1) * rows.shape[1] ** 0.5
        rows /= scale
        return rows, mean, scale

    def is_above(self, column: int, threshold: float) -> np.ndarray:
        bitmap = np.frombuffer(self.columns.rows_above(column, threshold), np.uint8)
        return np.unpackbits(bitmap, count=len(self.rows), bitorder="little").view(bool)


@dataclass
class Queries:
    """Rows of `features`, as int32."""

    features: FeatureMatrix
    rows: np.ndarray

    @cached_property
    def columns(self) -> _core.QueryColumns:
        return _core.QueryColumns(self.features.core, self.rows)
