"""Terms carried over from the training proteins that resemble a query."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from pfp import _core
from pfp.data.entries import as_indices, row_starts, term_lists

if TYPE_CHECKING:
    from pfp._core import Votes


@dataclass(frozen=True)
class View:
    """Proteins × terms, worked out only when asked for: a protein has thousands of scores, and few are used.

    Its `parts` score different terms. A score under `floor` counts as 0, and none exceeds `ceiling`.
    """

    shape: tuple[int, int]
    parts: tuple[Votes, ...]
    floor: float = 0
    ceiling: float = np.inf

    @staticmethod
    def of(matrix: sparse.csr_array, rows: np.ndarray | None = None) -> View:
        """The matrix, or those of its rows."""
        rows = np.arange(matrix.shape[0]) if rows is None else rows
        return Transfer(np.arange(len(rows)), rows, matrix, len(rows), graded=True).total(np.ones(len(rows)))

    def beside(self, other: View | None) -> View:
        return replace(self, parts=other.parts + self.parts) if other else self

    def spread(self, rows: np.ndarray, height: int) -> View:
        """As the sorted `rows` of a view of `height` proteins, in which the others score 0."""
        if len(rows) == height:
            return self
        before = np.searchsorted(rows, np.arange(height + 1))
        parts = tuple(((starts[before], subjects), *rest) for (starts, subjects), *rest in self.parts)
        return replace(self, shape=(height, self.shape[1]), parts=parts)  # type: ignore[arg-type]

    def matrix(self) -> sparse.csr_array:
        scores = mean_of([self])
        # Shares that are equal must tie, whatever their sums lost.
        if self.ceiling == 1:
            scores.data.round(6, out=scores.data)
        return scores


def mean_of(views: Sequence[View], least: float = 0) -> sparse.csr_array:
    """Where it is above zero and at least `least`."""
    shape = views[0].shape
    return sparse.csr_array(_core.mean_of_views([(v.parts, v.floor, v.ceiling) for v in views], shape, least), shape)


def sample(views: Sequence[View], rows: np.ndarray, terms: np.ndarray, rounds: int = 1) -> np.ndarray:
    """Views × pairs of a row, in rising order, and a term. In each further round, rows count on from the last."""
    shape = views[0].shape
    wanted = row_starts(rows, rounds * shape[0]), as_indices(terms)
    return _core.sample_views([(v.parts, v.floor, v.ceiling) for v in views], shape, wanted).reshape(len(views), -1)


@dataclass
class Transfer:
    """Pairs of a query, in rising order, and a row of `labels`. Each method gives `height` queries × terms.

    With `graded`, a label's value scales the weight.
    """

    queries: np.ndarray
    subjects: np.ndarray
    labels: sparse.csr_array
    height: int
    graded: bool = False

    def total(self, weights: np.ndarray) -> View:
        """The summed weight of the subjects with the term, where that is above zero."""
        return self._carry(weights, False)

    def highest(self, weights: np.ndarray) -> View:
        return self._carry(weights, True)

    def share(self, weights: np.ndarray) -> View:
        """The share of the query's weight that the subjects with the term hold."""
        totals = np.bincount(self.queries, weights, minlength=self.height)
        return replace(self.total(weights / np.maximum(totals[self.queries], 1e-300)), ceiling=1)

    def _carry(self, weights: np.ndarray, highest: bool) -> View:
        subjects = row_starts(self.queries, self.height), as_indices(self.subjects)
        grades = np.ascontiguousarray(self.labels.data, np.float32) if self.graded else None
        votes = subjects, np.ascontiguousarray(weights, np.float32), term_lists(self.labels), grades, highest
        return View((self.height, self.labels.shape[1]), (votes,))
