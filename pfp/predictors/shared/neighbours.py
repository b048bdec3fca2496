"""The training proteins whose embeddings are nearest to a query's."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pfp.data.dataset import AspectLabels, Dataset
from pfp.data.entries import best_columns, row_starts, values_at
from pfp.evidence.base import EvidenceSet
from pfp.evidence.hits import Hits
from pfp.evidence.known import NOT_IN_REFERENCE, Known
from pfp.evidence.lineage import LINEAGE, Lineage
from pfp.predictors.shared.transfer import Transfer

# Lower than any cosine.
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


@dataclass
class NeighbourIndex:
    """The unit `vectors` of the flagged `members` of a dataset, and what another origin adds to a distance."""

    dataset: Dataset
    members: np.ndarray
    vectors: np.ndarray
    other_taxon: float
    other_domain: float

    def __post_init__(self) -> None:
        self._rows, self._places = np.flatnonzero(self.members), self.members.cumsum() - 1

    def nearest(self, evidence: EvidenceSet, vectors: np.ndarray, count: int) -> Neighbours:
        cosines = vectors @ self.vectors.T
        if Known.kind in evidence.sources:
            own_rows = evidence[Known.kind].own_rows
            is_member = (own_rows != NOT_IN_REFERENCE) & self.members[own_rows]
            cosines[is_member, self._places[own_rows[is_member]]] = _UNUSABLE
        places = _highest(cosines, count)
        cosines = cosines.take(places)
        return self._described(evidence, self._rows.take(places % len(self._rows)), cosines, np.zeros_like(cosines))

    def hits_first(self, evidence: EvidenceSet, vectors: np.ndarray, listed: Neighbours, hits: Hits) -> Neighbours:
        """As many as are `listed`, of which the furthest give way to the hits."""
        hits, (height, count) = hits.where(self.members[hits.subject]), listed.rows.shape
        is_hit = sparse.csr_array(
            (np.ones(len(hits.query), bool), (hits.query, hits.subject)), (height, len(self.members))
        )
        others = np.where(_among(listed.rows, is_hit), _UNUSABLE, listed.cosine)
        # The hits go in spare columns.
        spare = (0, 0), (0, np.diff(row_starts(hits.query, height)).max())
        rows, cosines = np.pad(listed.rows, spare, "edge"), np.pad(others, spare, constant_values=_UNUSABLE)
        overlaps, own = np.zeros_like(cosines), (hits.query, count + hits.ranks)
        rows[own], cosines[own] = hits.subject, np.vecdot(vectors[hits.query], self._of(hits.subject))
        overlaps[own] = hits.overall_identity(evidence.lengths, self.dataset.lengths).clip(max=1)
        kept = _highest(cosines + np.float32(3) * (overlaps > 0), count)
        return self._described(evidence, rows.take(kept), cosines.take(kept), overlaps.take(kept))

    def distances(self, near: Neighbours) -> np.ndarray:
        """Among each query, which stands first, and its neighbours."""
        vectors = self._of(near.rows)
        apart = self._apart(self.dataset.evidence[LINEAGE], near.rows[:, None], near.rows[..., None])
        distances = np.pad(1 - vectors @ vectors.mT + apart, ((0, 0), (1, 0), (1, 0)))
        distances[:, 0, 1:] = distances[:, 1:, 0] = near.distance
        return distances

    def _of(self, rows: np.ndarray) -> np.ndarray:
        return self.vectors.take(self._places[rows], axis=0)

    def _described(
        self, evidence: EvidenceSet, rows: np.ndarray, cosines: np.ndarray, overlaps: np.ndarray
    ) -> Neighbours:
        return Neighbours(rows, cosines, self._apart(evidence[LINEAGE], np.arange(len(rows))[:, None], rows), overlaps)

    def _apart(self, lineage: Lineage, rows: np.ndarray, training_rows: np.ndarray) -> np.ndarray:
        taxon, domain = lineage.shared_with(rows, self.dataset.evidence[LINEAGE], training_rows)
        return np.float32(self.other_taxon) * ~taxon + np.float32(self.other_domain) * ~domain


def _highest(values: np.ndarray, count: int) -> np.ndarray:
    """The flat places of each row's highest values, highest first."""
    height, width = values.shape
    return best_columns(values, count) + width * np.arange(height)[:, None]


def _among(rows: np.ndarray, flagged: sparse.csr_array) -> np.ndarray:
    """Which of each query's `rows` are flagged for it."""
    return values_at(flagged, np.arange(len(rows)).repeat(rows.shape[1]), rows.ravel()).reshape(rows.shape)
