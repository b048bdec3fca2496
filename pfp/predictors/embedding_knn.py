"""Annotations carried over from the nearest embeddings."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy import sparse

from pfp.features.whitening import whitening
from pfp.predictors.base import Batch, Predictor, Scored
from pfp.predictors.kriging import kriging_weights
from pfp.predictors.layers import product
from pfp.predictors.neighbours import Index

DIMENSIONS, WIDE, NEAREST = 192, 100, 32
# A neighbour's weight falls by a factor of e with each such step of distance.
SHARP, SOFT = 0.06, 0.15


def _unit(vectors: np.ndarray) -> np.ndarray:
    vectors /= np.sqrt(np.vecdot(vectors, vectors))[:, None] + np.float32(1e-20)
    return vectors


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
        vars(self).pop("_index", None)

    def _directions(self, batch: Batch) -> np.ndarray:
        assert batch.embeddings is not None
        centred = np.subtract(batch.embeddings, self.state.arrays["mean"], dtype=np.float32)
        return _unit(product(centred, self.state.arrays["basis"]))

    @cached_property
    def _index(self) -> Index:
        return Index(self.reference.training, self.fitted, self._directions(self.reference.training)[self.fitted])

    def score(self, batch: Batch) -> Scored:
        scored, directions = Scored(len(batch), self.reference), self._directions(batch)
        listed = self._index.nearest(batch, directions)
        with_hits = self._index.hits_first(batch, directions, listed)
        for aspect in self.reference.aspects:
            wide, usable = listed.nearest(listed.distance, aspect, WIDE)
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
            weights, explained = kriging_weights(self._index.distances(near), near.overlap, noise)
            scored.add("kriging", near.transfer(aspect, usable).total(weights[usable]))
            scored.context("explained", aspect)[:] = explained
        return scored
