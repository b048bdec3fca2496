"""Annotations carried over from the proteins that are known for the same things."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from pfp.data.dataset import AspectLabels, Dataset
from pfp.data.entries import best_in_rows
from pfp.evidence.base import EvidenceSet
from pfp.evidence.known import Known
from pfp.evidence.lineage import LINEAGE
from pfp.predictors.base import SCORE, Predictor, Scored
from pfp.predictors.shared.redundancy import diverse_sample
from pfp.predictors.shared.transfer import Transfer


@dataclass
class KnownKnn(Predictor):
    """By the cosine of two proteins' known terms, each weighted by its rarity, among at most `n_proteins`.

    Parameters
    ----------
    n_neighbors, n_close
        The neighbours in the score, and those in a closer vote for the stack.
    power
        A neighbour counts by this power of its cosine.
    same_taxon
        Curators' habits follow the organism, so a neighbour of the same taxon is this much nearer, as a share.
    electronic_weight
        What an electronic term counts for, beside a label.
    commonest
        A term that more than this share of proteins have says too little to be worth the time.
    """

    needs = Known
    proposes_terms = False

    n_proteins: int = 70_000
    n_neighbors: int = 150
    n_close: int = 15
    power: float = 3
    same_taxon: float = 0.25
    electronic_weight: float = 0.6
    commonest: float = 0.1
    fewest_terms: int = 5

    def fit(self, dataset: Dataset, rows: np.ndarray) -> Self:
        super().fit(dataset, rows)
        self.rows_ = diverse_sample(dataset, rows, self.n_proteins, np.random.default_rng(self.random_state))
        shares = (self._reference_terms().sum(axis=0) + 1) / (len(self.rows_) + 1)
        self.rarity_ = (-np.log(shares) * (shares <= self.commonest)).astype(np.float32)
        return self

    def _terms(self, known: Known) -> sparse.csr_array:
        return known.labels.maximum(known.electronic * np.float32(self.electronic_weight))

    def _reference_terms(self) -> sparse.csr_array:
        dataset = self.dataset
        return self._terms(Known.of(dataset.direct[self.rows_], dataset.electronic[self.rows_], dataset.ontology))

    def _unit_profiles(self, terms: sparse.csr_array) -> sparse.csr_array:
        profiles = terms @ sparse.diags_array(self.rarity_)
        lengths = np.sqrt(profiles.power(2).sum(axis=1)).clip(1e-9)
        return sparse.csr_array(sparse.diags_array(1 / lengths) @ profiles, dtype=np.float32)

    @cached_property
    def _holders(self) -> sparse.csr_array:
        """Terms × training proteins."""
        return self._unit_profiles(self._reference_terms()).T.tocsr()

    def score(self, evidence: EvidenceSet) -> Scored:
        scored, known = Scored(len(evidence), self.dataset.ontology), evidence[self.source_name]
        cosines = self._unit_profiles(self._terms(known)) @ self._holders
        places = best_in_rows(cosines.indptr, cosines.data, 4 * self.n_neighbors)
        queries, subjects = np.searchsorted(cosines.indptr, places, "right") - 1, self.rows_[cosines.indices[places]]
        taxon, _ = evidence[LINEAGE].shared_with(queries, self.dataset.evidence[LINEAGE], subjects)
        nearness = cosines.data[places] * (1 + self.same_taxon * taxon) * (subjects != known.own_rows[queries])
        for aspect in self.dataset.aspects:
            self._vote(scored, aspect, queries, subjects, nearness * aspect.annotated[subjects])
        return scored

    def _vote(
        self, scored: Scored, aspect: AspectLabels, queries: np.ndarray, subjects: np.ndarray, nearness: np.ndarray
    ) -> None:
        starts = np.searchsorted(queries, np.arange(scored.height + 1))
        for name, count in {SCORE: self.n_neighbors, "close": self.n_close}.items():
            kept = best_in_rows(starts, nearness, count)
            transfer = Transfer(queries[kept], subjects[kept], aspect.labels, scored.height)
            weights = nearness[kept].astype(float) ** self.power
            scored.add(name, transfer.share(weights))
            scored.context(f"{name}_weight", aspect.index, np.log1p(np.bincount(queries[kept], weights, scored.height)))
            if name == SCORE:
                scored.add("alike", transfer.share(weights * aspect.sparseness(subjects[kept], self.fewest_terms)))
                scored.hint("nearest", transfer.highest(nearness[kept]))
