"""Annotations carried over from the nearest embeddings."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from pfp import _core
from pfp.data.entries import values_at
from pfp.features.whitening import whitening
from pfp.predictors.alignment import overall_identity
from pfp.predictors.base import AspectLabels, Batch, Origins, Predictor, Scored
from pfp.predictors.kriging import kriging_weights
from pfp.predictors.layers import product
from pfp.predictors.transfer import Transfer

DIMENSIONS, LISTED, NEAREST = 192, 200, 32
# Curators' habits follow the organism, so a neighbour from another taxon or domain of life is this much further.
OTHER_TAXON, OTHER_DOMAIN = 0.2, 0.1
# A neighbour's weight falls by a factor of e with each such step of distance.
SHARP, SOFT = 0.06, 0.15
_UNUSABLE = -2


@dataclass
class _Neighbours:
    """Queries × neighbours. `apart` is what their origin adds to the distance, and `overlap` is overall identity."""

    rows: np.ndarray
    cosine: np.ndarray
    apart: np.ndarray
    overlap: np.ndarray

    def nearest(self, distances: np.ndarray, aspect: AspectLabels, count: int) -> tuple[_Neighbours, np.ndarray]:
        """Each query's nearest `count`, and flags for those that the aspect can use."""
        usable = aspect.annotated[self.rows] & (self.cosine > _UNUSABLE)
        order = _highest(np.where(usable, -distances, -np.inf), count)
        *columns, usable = (np.take_along_axis(each, order, axis=1) for each in (*vars(self).values(), usable))
        return _Neighbours(*columns), usable

    def transfer(self, aspect: AspectLabels, usable: np.ndarray) -> Transfer:
        return Transfer(usable.nonzero()[0], self.rows[usable], aspect.labels, len(usable))

    @property
    def distance(self) -> np.ndarray:
        return 1 - self.cosine + self.apart


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of each row's highest values, highest first."""
    height, width = values.shape
    return _core.highest_places(np.asarray(values, np.float32).ravel(), width, min(count, width)).reshape(height, -1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    vectors /= np.sqrt(np.vecdot(vectors, vectors))[:, None] + np.float32(1e-20)
    return vectors


def _apart(first: Origins, second: Origins) -> np.ndarray:
    taxon, domain = first.shared_with(second)
    return np.float32(OTHER_TAXON) * ~taxon + np.float32(OTHER_DOMAIN) * ~domain


class EmbeddingKnn(Predictor):
    """By cosine similarity of whitened embeddings, in each aspect over the neighbours annotated in it.

    The stack also gets a vote of many more neighbours, and one weighted by kriging, in which hits take part.
    """

    needs = "embeddings"

    def fit(self, rows: np.ndarray, seed: int, threads: int = 1) -> None:
        from sklearn.preprocessing import normalize

        super().fit(rows, seed, threads)
        embeddings, labels = self.reference.training.embeddings, self.reference.labels[rows].astype(np.float32)
        assert embeddings is not None
        mean, basis = whitening(embeddings)
        # The directions along which terms differ most are kept, and stretched a little.
        rarity = sparse.diags_array((labels.sum(axis=0) + 5) ** -0.25)
        centres = normalize(labels @ rarity).T @ _unit((embeddings[rows] - mean) @ basis)
        spreads, axes = np.linalg.eigh((centres.T @ centres).astype(np.float64))
        stretched = axes * (spreads / max(spreads[-1], 1e-30) + 2e-4) ** 0.15
        self.state.arrays |= {"mean": mean, "basis": (basis @ stretched[:, -DIMENSIONS:]).astype(np.float32)}
        vars(self).pop("_training", None)

    def _directions(self, embeddings: np.ndarray | None) -> np.ndarray:
        return _unit(product(embeddings - self.state.arrays["mean"], self.state.arrays["basis"]))

    @cached_property
    def _training(self) -> np.ndarray:
        return self._directions(self.reference.training.embeddings)

    def score(self, batch: Batch) -> Scored:
        scored, (listed, with_hits) = Scored(len(batch), self.reference), self._neighbours(batch)
        for aspect in self.reference.aspects:
            wide, usable = listed.nearest(listed.distance, aspect, LISTED // 2)
            transfer, weights = wide.transfer(aspect, usable), np.exp(wide.distance[usable] / -SOFT)
            scored.add("embedding_alike", transfer.share(weights * aspect.sparseness[transfer.subjects]))
            scored.context("crowding", aspect)[:] = np.log(np.bincount(transfer.queries, weights, len(batch)) + 1e-4)

            usable[:, NEAREST:] = False
            transfer = wide.transfer(aspect, usable)
            scored.add(self.name, transfer.share(np.exp(wide.distance[usable] / -SHARP)))
            scored.hint("best_cosine", transfer.highest(wide.cosine[usable]))
            scored.hint("best_cosine_in_taxon", transfer.highest((wide.cosine * (wide.apart == 0))[usable]))
            scored.context("similarity", aspect)[:] = wide.cosine.max(axis=1, where=usable, initial=0)

            near, usable = with_hits.nearest(with_hits.distance - np.sqrt(with_hits.overlap), aspect, NEAREST)
            noise = np.where(usable, np.sqrt(aspect.sizes[near.rows] / 240), 1e6)
            weights, explained = kriging_weights(self._distances(near), near.overlap, noise)
            scored.add("kriging", near.transfer(aspect, usable).total(weights[usable]).minimum(1))
            scored.context("explained", aspect)[:] = explained
        return scored

    def _neighbours(self, batch: Batch) -> tuple[_Neighbours, _Neighbours]:
        """The nearest embeddings; and as many proteins, among which the hits come first."""
        training, queries = self.reference.training, np.arange(len(batch))[:, None]
        cosines = product(self._directions(batch.embeddings), self._training.T)
        cosines[:, np.flatnonzero(~self.fitted)] = _UNUSABLE
        if batch.hidden is not None:
            cosines[batch.hidden.nonzero()] = _UNUSABLE

        def described(rows: np.ndarray) -> _Neighbours:
            apart = _apart(batch.origins(queries), training.origins(rows))
            return _Neighbours(rows, cosines[queries, rows], apart, np.zeros(rows.shape))

        listed = described(_highest(cosines, LISTED))
        if batch.hits is None:
            return listed, listed
        hits = batch.hits.where(self.fitted[batch.hits.subject])
        own, places = cosines[hits.query, hits.subject], (hits.query, hits.subject)
        cosines[places] += 3
        rows, cosines[places] = _highest(cosines, LISTED), own
        overlaps = sparse.csr_array((overall_identity(hits, batch.lengths, training.lengths), places), cosines.shape)
        overlap = values_at(overlaps, queries.repeat(rows.shape[1]), rows.ravel()).reshape(rows.shape)
        return listed, replace(described(rows), overlap=overlap.clip(max=1))

    def _distances(self, near: _Neighbours) -> np.ndarray:
        """Among each query, which stands first, and its neighbours."""
        origins, vectors = self.reference.training.origins, self._training[near.rows]
        among = 1 - vectors @ vectors.mT + _apart(origins(near.rows[:, None]), origins(near.rows[..., None]))
        distances = np.pad(among, ((0, 0), (1, 0), (1, 0)))
        distances[:, 0, 1:] = distances[:, 1:, 0] = near.distance
        return distances
