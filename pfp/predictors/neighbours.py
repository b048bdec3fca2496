"""The training proteins whose embeddings are nearest to a query's."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pfp import _core
from pfp.data.entries import best_in_rows, row_starts, values_at
from pfp.predictors.alignment import overall_identity
from pfp.predictors.base import AspectLabels, Batch, Origins
from pfp.predictors.transfer import Transfer

LISTED = 200
# Curators' habits follow the organism, so a neighbour from another taxon or domain of life is this much further.
OTHER_TAXON, OTHER_DOMAIN = 0.2, 0.1
_UNUSABLE = -2


@dataclass
class Neighbours:
    """Queries × neighbours. `apart` is what their origin adds to the distance, and `overlap` is overall identity."""

    rows: np.ndarray
    cosine: np.ndarray
    apart: np.ndarray
    overlap: np.ndarray

    def nearest(self, distances: np.ndarray, aspect: AspectLabels, count: int) -> tuple[Neighbours, np.ndarray]:
        """Each query's nearest `count`, and flags for those that the aspect can use."""
        usable = aspect.annotated[self.rows] & (self.cosine > _UNUSABLE)
        places = _highest(np.where(usable, -distances, -np.inf), count)
        return self.take(places), usable.take(places)

    def take(self, places: np.ndarray) -> Neighbours:
        return Neighbours(*(each.take(places) for each in vars(self).values()))

    def transfer(self, aspect: AspectLabels, usable: np.ndarray) -> Transfer:
        return Transfer(usable.nonzero()[0], self.rows[usable], aspect.labels, len(usable))

    @property
    def distance(self) -> np.ndarray:
        return 1 - self.cosine + self.apart


class Index:
    """The unit `vectors` of those `training` proteins that are `fitted`."""

    def __init__(self, training: Batch, fitted: np.ndarray, vectors: np.ndarray) -> None:
        self.training, self.fitted, self.vectors = training, fitted, vectors
        self._rows, self._places = np.flatnonzero(fitted), fitted.cumsum() - 1
        self._core = _core.Directions(vectors.ravel(), vectors.shape[1])

    def nearest(self, batch: Batch, directions: np.ndarray) -> Neighbours:
        count = min(len(self._rows), LISTED + (0 if batch.hidden is None else np.diff(batch.hidden.indptr).max()))
        places, cosines = self._core.nearest(self.vectors.ravel(), directions.ravel(), count)
        rows, cosines = self._rows.take(places).reshape(-1, count), cosines.reshape(-1, count)
        if batch.hidden is not None:
            cosines[_among(rows, batch.hidden)] = _UNUSABLE
            kept = _highest(cosines, LISTED)
            rows, cosines = rows.take(kept), cosines.take(kept)
        return self._described(batch, rows, cosines, np.zeros_like(cosines))

    def hits_first(self, batch: Batch, directions: np.ndarray, listed: Neighbours) -> Neighbours:
        """As many as are `listed`, of which the furthest give way to the hits."""
        if batch.hits is None:
            return listed
        hits = batch.hits.where(self.fitted[batch.hits.subject])
        starts, (height, count) = row_starts(hits.query, len(batch)), listed.rows.shape
        flags = sparse.csr_array((np.ones(starts[-1], bool), (hits.query, hits.subject)), (height, len(self.fitted)))
        others = np.where(_among(listed.rows, flags), _UNUSABLE, listed.cosine)
        # The hits go in spare columns.
        spare = (0, 0), (0, np.diff(starts).max())
        rows, cosines = np.pad(listed.rows, spare, "edge"), np.pad(others, spare, constant_values=_UNUSABLE)
        overlaps, own = np.zeros_like(cosines), (hits.query, count + np.arange(starts[-1]) - starts[hits.query])
        rows[own], cosines[own] = hits.subject, np.vecdot(directions[hits.query], self._of(hits.subject))
        overlaps[own] = overall_identity(hits, batch.lengths, self.training.lengths).clip(max=1)
        kept = _highest(cosines + np.float32(3) * (overlaps > 0), count)
        return self._described(batch, rows.take(kept), cosines.take(kept), overlaps.take(kept))

    def distances(self, near: Neighbours) -> np.ndarray:
        """Among each query, which stands first, and its neighbours."""
        origins, vectors = self.training.origins, self._of(near.rows)
        among = 1 - vectors @ vectors.mT + _apart(origins(near.rows[:, None]), origins(near.rows[..., None]))
        distances = np.pad(among, ((0, 0), (1, 0), (1, 0)))
        distances[:, 0, 1:] = distances[:, 1:, 0] = near.distance
        return distances

    def _of(self, rows: np.ndarray) -> np.ndarray:
        return self.vectors.take(self._places[rows], axis=0)

    def _described(self, batch: Batch, rows: np.ndarray, cosines: np.ndarray, overlaps: np.ndarray) -> Neighbours:
        apart = _apart(batch.origins(np.arange(len(batch))[:, None]), self.training.origins(rows))
        return Neighbours(rows, cosines, apart, overlaps)


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """The flat places of each row's highest values, highest first."""
    height, width = values.shape
    return best_in_rows(np.arange(height + 1) * width, values.ravel(), count).reshape(height, -1)


def _among(rows: np.ndarray, flagged: sparse.csr_array) -> np.ndarray:
    """Which of each query's `rows` are flagged for it."""
    return values_at(flagged, np.arange(len(rows)).repeat(rows.shape[1]), rows.ravel()).reshape(rows.shape)


def _apart(first: Origins, second: Origins) -> np.ndarray:
    taxon, domain = first.shared_with(second)
    return np.float32(OTHER_TAXON) * ~taxon + np.float32(OTHER_DOMAIN) * ~domain
