"""Terms that go together: a protein's likely activity tells of its process and its place, and the reverse."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pfp.data.dataset import Dataset
from pfp.data.entries import best_in_rows, row_starts
from pfp.predictors.shared.redundancy import diverse_sample
from pfp.predictors.shared.transfer import Transfer, View


@dataclass
class Cooccurrence:
    """For each aspect, the share of any term's holders that have each of the aspect's terms, among `n_proteins`.

    A term needs `fewest_holders`, and a share counts from `least_share`. A protein speaks through its `n_terms` most
    telling terms, which are both likely and rare.
    """

    n_proteins: int = 70_000
    fewest_holders: int = 5
    least_share: float = 0.04
    fewest_terms: int = 5
    n_terms: int = 24

    def fit(self, dataset: Dataset, rows: np.ndarray) -> Self:
        rows = diverse_sample(dataset, rows, self.n_proteins, np.random.default_rng(0))
        self.shares_, self.rarity_ = {}, {}
        for aspect in dataset.aspects:
            members = rows[aspect.annotated[rows]]
            weights = aspect.sparseness(members, self.fewest_terms)
            weights *= len(members) / max(weights.sum(), 1e-9)
            held = sparse.diags_array(weights.astype(np.float32)) @ dataset.propagated[members]
            holders = np.bincount(held.indices, minlength=held.shape[1])
            is_common = holders >= self.fewest_holders
            scale = is_common / (held.sum(axis=0) + np.float32(3))
            shares = sparse.csr_array(sparse.diags_array(scale) @ (held.T @ aspect.labels[members]))
            shares.data[shares.data < self.least_share] = 0
            shares.eliminate_zeros()
            self.shares_[aspect.index] = shares
            self.rarity_[aspect.index] = (is_common / (holders + 5)).astype(np.float32)
        return self

    def expected(self, likely: sparse.coo_array, among: np.ndarray, aspect: int) -> View:
        """The mean share over each protein's most telling terms `among` the `likely` ones."""
        rows, terms, height = likely.row[among], likely.col[among], likely.shape[0]
        weights = likely.data[among] ** 2 * self.rarity_[aspect].take(terms)
        kept = best_in_rows(row_starts(rows, height), weights, self.n_terms)
        return Transfer(rows[kept], terms[kept], self.shares_[aspect], height, graded=True).share(weights[kept])
