"""Annotations carried over from the proteins that are known for the same things."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from pfp.data.dataset import AspectLabels, Dataset
from pfp.data.entries import best_columns
from pfp.evidence.base import EvidenceSet
from pfp.evidence.embeddings import Embeddings
from pfp.evidence.hits import Hits
from pfp.evidence.known import Known
from pfp.evidence.lineage import LINEAGE
from pfp.predictors.base import SCORE, Predictor, Scored
from pfp.predictors.shared.redundancy import diverse_sample
from pfp.predictors.shared.transfer import Transfer
from pfp.predictors.shared.whitening import unit_rows, whitening

# So low that nothing that is added to a cosine makes a protein its own neighbour.
_ITSELF = -10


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
    embedding_weight, hit_weight, sharp, soft
        For votes of the proteins that are alike in sequence too: what the cosine of whitened embeddings and the root
        of a hit's identity add to a cosine, and the two steps of that sum over which a weight falls by a factor of e.
    """

    needs = Known
    proposes_terms = False

    n_proteins: int = 70_000
    n_neighbors: int = 150
    n_close: int = 15
    power: float = 3
    same_taxon: float = 0.15
    electronic_weight: float = 0.6
    commonest: float = 0.1
    embedding_weight: float = 0.7
    hit_weight: float = 0.5
    sharp: float = 0.12
    soft: float = 0.25
    n_dimensions: int = 192
    fewest_terms: int = 5

    def fit(self, dataset: Dataset, rows: np.ndarray) -> Self:
        super().fit(dataset, rows)
        self.rows_ = diverse_sample(dataset, rows, self.n_proteins, np.random.default_rng(self.random_state))
        shares = (self._reference_terms().sum(axis=0) + 1) / (len(self.rows_) + 1)
        self.rarity_ = (-np.log(shares) * (shares <= self.commonest)).astype(np.float32)
        self.whitening_ = []
        if len(embedded := rows[dataset.evidence.mask(Embeddings.kind)[rows]]):
            mean, basis = whitening(dataset.evidence[Embeddings.kind].at(embedded))
            self.whitening_ = [mean, basis[:, -self.n_dimensions :].copy()]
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

    def _unit_vectors(self, embeddings: Embeddings) -> np.ndarray:
        """A protein without an embedding has zeros."""
        mean, basis = self.whitening_
        units = np.zeros((len(embeddings.mask), basis.shape[1]), np.float32)
        units[embeddings.mask] = unit_rows(np.subtract(embeddings.vectors, mean, dtype=np.float32) @ basis)
        return units

    @cached_property
    def _reference_vectors(self) -> np.ndarray:
        return self._unit_vectors(self.dataset.evidence[Embeddings.kind].take(self.rows_))

    def _places(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of these rows of the dataset are among its own, and where."""
        places = np.searchsorted(self.rows_, rows).clip(max=len(self.rows_) - 1)
        return (is_held := self.rows_[places] == rows), places[is_held]

    def score(self, evidence: EvidenceSet) -> Scored:
        scored, known = Scored(len(evidence), self.dataset.ontology), evidence[self.source_name]
        cosines = (self._unit_profiles(self._terms(known)) @ self._holders).toarray()
        cosines[self._places(known.own_rows)] = _ITSELF
        self._vote_by_terms(scored, *self._nearest(cosines, evidence, 4 * self.n_neighbors))
        hits = evidence.sources.get(Hits.kind) or Hits.none(len(evidence))
        is_held, places = self._places(hits.subject)
        hits = hits.where(is_held)
        overall = hits.overall_identity(evidence.lengths, self.dataset.lengths)
        self._vote_of_hits(scored, hits, hits.bits * overall * (cosines[hits.query, places] + 0.1) ** 2)
        cosines[hits.query, places] += self.hit_weight * np.sqrt(overall)
        if self.whitening_ and evidence.mask(Embeddings.kind).any():
            vectors = np.float32(self.embedding_weight) * self._unit_vectors(evidence[Embeddings.kind])
            cosines += vectors @ self._reference_vectors.T
        self._vote_jointly(scored, *self._nearest(cosines, evidence, self.n_neighbors))
        return scored

    def _nearest(self, cosines: np.ndarray, evidence: EvidenceSet, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Queries × neighbours: their rows of the dataset, and their nearness."""
        places = best_columns(cosines, count)
        queries, subjects = np.arange(len(places))[:, None], self.rows_[places]
        taxon, _ = evidence[LINEAGE].shared_with(queries, self.dataset.evidence[LINEAGE], subjects)
        return subjects, cosines[queries, places].clip(0) * (1 + self.same_taxon * taxon)

    def _vote_by_terms(self, scored: Scored, subjects: np.ndarray, nearness: np.ndarray) -> None:
        for aspect in self.dataset.aspects:
            usable = nearness * aspect.annotated[subjects]
            for name, count in {SCORE: self.n_neighbors, "close": self.n_close}.items():
                kept = np.arange(scored.height)[:, None], best_columns(usable, count)
                transfer, weights = _transfer(subjects[kept], aspect), usable[kept] ** self.power
                scored.add(name, transfer.share(weights.ravel()))
                scored.context(f"{name}_weight", aspect.index, np.log1p(weights.sum(axis=1)))
                if name == SCORE:
                    scored.add("alike", transfer.share(weights.ravel() * self._sparseness(transfer, aspect)))
                    scored.hint("nearest", transfer.highest(usable[kept].ravel()))

    def _vote_of_hits(self, scored: Scored, hits: Hits, weights: np.ndarray) -> None:
        """Of a protein's paralogues, those that are known for the same things count most."""
        for aspect in self.dataset.aspects:
            transfer = Transfer(hits.query, hits.subject, aspect.labels, scored.height)
            scored.add("hits", transfer.share(weights * aspect.annotated[hits.subject]))

    def _vote_jointly(self, scored: Scored, subjects: np.ndarray, nearness: np.ndarray) -> None:
        sharp, soft = (np.expm1(nearness / step).ravel() for step in (self.sharp, self.soft))
        for aspect in self.dataset.aspects:
            transfer = _transfer(subjects, aspect)
            scored.add("joint", transfer.share(sharp * aspect.annotated[transfer.subjects]))
            scored.add("joint_alike", transfer.share(soft * self._sparseness(transfer, aspect)))

    def _sparseness(self, transfer: Transfer, aspect: AspectLabels) -> np.ndarray:
        return aspect.sparseness(transfer.subjects, self.fewest_terms)


def _transfer(subjects: np.ndarray, aspect: AspectLabels) -> Transfer:
    """From queries × neighbours."""
    return Transfer(np.arange(len(subjects)).repeat(subjects.shape[1]), subjects.ravel(), aspect.labels, len(subjects))
