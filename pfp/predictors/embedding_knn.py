"""Annotations carried over from the nearest embeddings."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from pfp.data.dataset import AspectLabels, Dataset
from pfp.evidence.base import EvidenceSet
from pfp.evidence.embeddings import Embeddings
from pfp.evidence.hits import Hits
from pfp.predictors.base import SCORE, Predictor, Scored
from pfp.predictors.shared.kriging import kriging_weights
from pfp.predictors.shared.neighbours import NeighbourIndex, Neighbours
from pfp.predictors.shared.whitening import unit_rows, whitening


@dataclass
class EmbeddingKnn(Predictor):
    """By cosine similarity of whitened embeddings, in each aspect over the neighbours annotated in it.

    Its support is the cosine of the nearest. Embeddings from a file come without decoys, so `least_support` is what
    three decoys in a thousand reach with ESM-2 8M and 68,000 training proteins.

    Parameters
    ----------
    n_dimensions
        The whitened dimensions that are kept.
    n_listed, n_wide, n_neighbors
        The neighbours that are found, those in a wide vote for the stack, and those in the score.
    sharp, soft
        A neighbour's weight falls by a factor of e with each such step of distance, in the score and in the wide vote.
    other_taxon, other_domain
        Curators' habits follow the organism, so a neighbour from another taxon or domain of life is this much further.
    reach, aligned_share, noise_terms
        For a vote weighted by kriging, in which hits take part: see `kriging_weights`. A neighbour with `noise_terms`
        terms has a noise of 1.
    """

    needs = Embeddings

    n_dimensions: int = 192
    n_listed: int = 200
    n_wide: int = 100
    n_neighbors: int = 32
    sharp: float = 0.06
    soft: float = 0.15
    other_taxon: float = 0.2
    other_domain: float = 0.1
    reach: float = 0.6
    aligned_share: float = 0.5
    noise_terms: float = 240
    fewest_terms: int = 5
    least_support: float = 0.85

    def fit(self, dataset: Dataset, rows: np.ndarray) -> Self:
        from sklearn.preprocessing import normalize

        super().fit(dataset, rows)
        embeddings = dataset.evidence[self.source_name]
        rows = rows[embeddings.mask[rows]]
        vectors, labels = embeddings.at(rows), dataset.propagated[rows]
        self.mean_, basis = whitening(vectors)
        # The directions along which terms differ most are kept, and stretched a little.
        rarity = sparse.diags_array((labels.sum(axis=0) + 5) ** -0.25)
        centres = normalize(labels @ rarity).T @ unit_rows((vectors - self.mean_) @ basis)
        spreads, axes = np.linalg.eigh((centres.T @ centres).astype(np.float64))
        stretched = axes * (spreads.clip(0) / max(spreads[-1], 1e-30) + 2e-4) ** 0.15
        self.basis_ = (basis @ stretched[:, -self.n_dimensions :]).astype(np.float32)
        return self

    def _unit_vectors(self, embeddings: np.ndarray) -> np.ndarray:
        return unit_rows(np.subtract(embeddings, self.mean_, dtype=np.float32) @ self.basis_)

    @cached_property
    def _index(self) -> NeighbourIndex:
        embeddings = self.dataset.evidence[self.source_name]
        members = self.fitted_ & embeddings.mask
        vectors = self._unit_vectors(embeddings.at(np.flatnonzero(members)))
        return NeighbourIndex(self.dataset, members, vectors, self.other_taxon, self.other_domain)

    def score(self, evidence: EvidenceSet) -> Scored:
        scored = Scored(len(evidence), self.dataset.ontology)
        vectors = self._unit_vectors(evidence[self.source_name].vectors)
        listed = self._index.nearest(evidence, vectors, self.n_listed)
        hits = evidence.sources.get(Hits.kind)
        with_hits = listed if hits is None else self._index.hits_first(evidence, vectors, listed, hits)
        scored.support["cosine"] = listed.cosine.max(axis=1)
        for aspect in self.dataset.aspects:
            self._vote(scored, aspect, listed)
            self._krige(scored, aspect, with_hits)
        return scored

    def _vote(self, scored: Scored, aspect: AspectLabels, listed: Neighbours) -> None:
        wide, usable = listed.nearest(listed.distance, aspect, self.n_wide)
        transfer, weights = wide.transfer(aspect, usable), np.exp(wide.distance[usable] / -self.soft)
        scored.add("alike", transfer.share(weights * aspect.sparseness(transfer.subjects, self.fewest_terms)))
        scored.context("crowding", aspect.index, np.log(np.bincount(transfer.queries, weights, scored.height) + 1e-4))

        usable[:, self.n_neighbors :] = False
        transfer = wide.transfer(aspect, usable)
        scored.add(SCORE, transfer.share(np.exp(wide.distance[usable] / -self.sharp)))
        scored.hint("best_cosine", transfer.highest(wide.cosine[usable]))
        scored.hint("best_cosine_in_taxon", transfer.highest((wide.cosine * (wide.apart == 0))[usable]))
        scored.context("similarity", aspect.index, wide.cosine.max(axis=1, where=usable, initial=0))

    def _krige(self, scored: Scored, aspect: AspectLabels, listed: Neighbours) -> None:
        near, usable = listed.nearest(listed.distance - np.sqrt(listed.overlap), aspect, self.n_neighbors)
        noise = np.where(usable, np.sqrt(aspect.sizes[near.rows] / self.noise_terms), 1e6)
        weights, explained = kriging_weights(
            self._index.distances(near), near.overlap, noise, self.reach, self.aligned_share
        )
        scored.add("kriging", near.transfer(aspect, usable).total(weights[usable]))
        scored.context("explained", aspect.index, explained)
