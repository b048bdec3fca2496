"""Terms that go together: a protein's likely activity tells of its process and its place, and the reverse."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from pfp.data.entries import best_in_rows, row_starts
from pfp.predictors.base import Reference
from pfp.predictors.transfer import Transfer, View
from pfp.store.arrays import Bundle

FEWEST_HOLDERS, LEAST_SHARE = 5, 0.04
# A protein speaks through its most telling terms, which are both likely and rare.
TELLING_TERMS = 24


class Companions:
    """For each aspect, the share of any term's holders that have each of its terms. They are kept in `state`."""

    def __init__(self, state: Bundle) -> None:
        self.state = state

    def fit(self, reference: Reference, rows: np.ndarray) -> None:
        for aspect in reference.aspects:
            members = rows[aspect.annotated[rows]]
            weights = aspect.sparseness[members] * len(members) / max(aspect.sparseness[members].sum(), 1e-9)
            held = sparse.diags_array(weights.astype(np.float32)) @ reference.labels[members].astype(np.float32)
            holders = np.bincount(held.indices, minlength=held.shape[1])
            enough = holders >= FEWEST_HOLDERS
            scale = enough / (held.sum(axis=0) + np.float32(3))
            shares = sparse.csr_array(sparse.diags_array(scale) @ (held.T @ aspect.labels[members]))
            shares.data[shares.data < LEAST_SHARE] = 0
            shares.eliminate_zeros()
            self.state.put_sparse(f"{aspect.index}.companions", shares)
            self.state.arrays[f"{aspect.index}.rarity"] = (enough / (holders + 5)).astype(np.float32)

    def expected(self, likely: sparse.coo_array, among: np.ndarray, aspect: int) -> View:
        """The mean share over each protein's most telling terms `among` the `likely` ones."""
        rows, terms, height = likely.row[among], likely.col[among], likely.shape[0]
        weights = likely.data[among] ** 2 * self.state.arrays[f"{aspect}.rarity"].take(terms)
        kept = best_in_rows(row_starts(rows, height), weights, TELLING_TERMS)
        shares = self.state.sparse(f"{aspect}.companions")
        return Transfer(rows[kept], terms[kept], shares, height, graded=True).share(weights[kept])
