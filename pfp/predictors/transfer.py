"""Terms carried over from the training proteins that resemble a query."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pfp import _core
from pfp.data.entries import as_indices, term_lists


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

    def total(self, weights: np.ndarray) -> sparse.csr_array:
        """The summed weight of the subjects with the term, where that is above zero."""
        return self._carry(weights, False)

    def highest(self, weights: np.ndarray) -> sparse.csr_array:
        return self._carry(weights, True)

    def share(self, weights: np.ndarray) -> sparse.csr_array:
        """The share of the query's weight that the subjects with the term hold."""
        totals = np.bincount(self.queries, weights, minlength=self.height)
        scores = self.total(weights / np.maximum(totals[self.queries], 1e-300))
        np.minimum(scores.data, 1, out=scores.data)
        return scores

    def _carry(self, weights: np.ndarray, highest: bool) -> sparse.csr_array:
        subjects = as_indices(np.searchsorted(self.queries, np.arange(self.height + 1))), as_indices(self.subjects)
        width, weights = self.labels.shape[1], np.ascontiguousarray(weights, np.float64)
        grades = self.labels.data if self.graded else None
        arrays = _core.transfer(subjects, weights, term_lists(self.labels), grades, width, highest)
        return sparse.csr_array(arrays, shape=(self.height, width))
