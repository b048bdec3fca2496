"""A multi-label network on 3-mers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.dataset import Dataset
from pfp.evidence.base import EvidenceSet
from pfp.evidence.kmer_counts import kmer_frequencies
from pfp.predictors.base import SCORE, Scored
from pfp.predictors.shared.multilabel import MultilabelNetwork


@dataclass
class KmerNetwork(MultilabelNetwork):
    """On the `n_components` leading singular vectors of the 3-mer frequencies of `n_sampled` proteins.

    Its support is the sum of its scores, which decoys then put in proportion.
    """

    width: int = 192
    fewest_positives: int = 150
    penalty: float = 0.3
    noise: float = 0
    schedule: Sequence[Sequence[float]] = ((2e-3, 4), (3e-4, 1))
    n_components: int = 96
    n_sampled: int = 10_000

    def fit(self, dataset: Dataset, rows: np.ndarray) -> Self:
        if not hasattr(self, "components_"):
            from sklearn.decomposition import TruncatedSVD

            sample = _roots(dataset.proteins["sequence"].gather(rows[:: 1 + len(rows) // self.n_sampled]))
            count = min(self.n_components, 1 + sample.shape[0] // 30)
            basis = TruncatedSVD(count, n_iter=3, random_state=self.random_state).fit(sample)
            self.components_ = np.ascontiguousarray(basis.components_, np.float32)
        return super().fit(dataset, rows)

    def score(self, evidence: EvidenceSet) -> Scored:
        scored = super().score(evidence)
        scored.support[SCORE] = scored.scores[SCORE].matrix().sum(axis=1)
        return scored

    def _vectors(self, evidence: EvidenceSet) -> np.ndarray:
        return _roots(evidence.proteins["sequence"]) @ self.components_.T


def _roots(sequences: pl.Series) -> sparse.csr_array:
    """The roots of frequencies have a length of about 1."""
    return kmer_frequencies(sequences).sqrt()
