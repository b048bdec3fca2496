"""Telling where proteins come from by whose proteins they resemble."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pfp.data.dataset import Dataset
from pfp.data.taxonomy import RANKS, UNKNOWN
from pfp.evidence.hits import Hits
from pfp.evidence.lineage import LINEAGE, lowest_clades


@dataclass
class CladeInference:
    """A reference knows a few organisms far better than the rest, so distant hits point to those whatever the query.

    A clade is therefore taken only as deep as the identity warrants. Both lists of identities go by rank, from the
    domain.

    Parameters
    ----------
    file_identities
        What the median best hit of a file needs.
    protein_identities
        What one protein's best hit needs. Its hits with `near_best` of that bit score must agree, too.
    agreement
        The share of a file's better half of best hits that a clade must hold.
    mixed_share
        A file is mixed if this share of the proteins that can be placed by themselves is in another domain or kingdom.
    """

    file_identities: Sequence[float] = (0, 0.3, 0.55, 0.7, 0.85, 0.95)
    protein_identities: Sequence[float] = (0.55, 0.65, 0.8, 0.9, 0.97)
    near_best: float = 0.9
    agreement: float = 0.7
    mixed_share: float = 0.15

    def clues(self, hits: Hits, lengths: np.ndarray, dataset: Dataset) -> dict[str, np.ndarray]:
        """For each query: the `identity` and the `nearest` clades of its best hit, and its `own` clades."""
        clades = dataset.evidence[LINEAGE].clades
        hits = hits.where(clades[hits.subject, 0] != UNKNOWN).significant()
        best = hits.best(1)
        identity = best.highest(best.query_identity(lengths))
        nearest = np.full((len(lengths), len(RANKS)), UNKNOWN, dtype=np.int32)
        nearest[best.query] = clades[best.subject]
        near = hits.where(hits.bits >= self.near_best * best.highest(best.bits)[hits.query])
        is_settled = np.zeros(nearest.shape, dtype=bool)
        for rank, least in enumerate(self.protein_identities):
            is_disputed = near.highest(clades[near.subject, rank] != nearest[near.query, rank]) > 0
            is_settled[:, rank] = (identity >= least) & ~is_disputed
        own = np.where(np.logical_and.accumulate(is_settled, axis=1), nearest, UNKNOWN)
        return {"identity": identity, "nearest": nearest, "own": own}

    def taxa(self, identity: np.ndarray, nearest: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, bool]:
        """Each protein's clade, from the clues of one file, and whether that file is mixed."""
        clade = self._clade_of_file(identity, nearest)
        if self._is_mixed(own) or (clade == UNKNOWN and identity.any()):
            return lowest_clades(own), True
        return np.full(len(identity), clade), False

    def _clade_of_file(self, identity: np.ndarray, nearest: np.ndarray) -> int:
        if not identity.any():
            return UNKNOWN
        median, found = np.median(identity[identity > 0]), UNKNOWN
        # A few proteins are a poor sample of a genome: the most conserved ones resemble far relatives closely.
        limits = self.file_identities if np.count_nonzero(identity) >= 30 else self.protein_identities
        for rank, least in enumerate(limits):
            clades, votes = np.unique(nearest[identity >= median, rank], return_counts=True)
            if median < least or votes.max() < self.agreement * votes.sum():
                break
            found = found if clades[votes.argmax()] == UNKNOWN else int(clades[votes.argmax()])
        return found

    def _is_mixed(self, own: np.ndarray) -> bool:
        for clades in own.T[:2]:
            votes = np.unique(clades[clades != UNKNOWN], return_counts=True)[1]
            if len(votes) and votes.sum() - votes.max() > max(2, self.mixed_share * votes.sum()):
                return True
        return False
