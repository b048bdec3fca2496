"""DiamondScore (Kulmanov and Hoehndorf 2020)."""

from __future__ import annotations

from dataclasses import dataclass

from pfp.evidence.base import EvidenceSet
from pfp.predictors.base import SCORE, Scored
from pfp.predictors.shared.alignment import Alignment, AspectHits, describe_closeness


@dataclass
class DiamondScore(Alignment):
    """Scores a term by the share of the hits' bit scores that those with the term hold."""

    def _score_aspect(self, scored: Scored, evidence: EvidenceSet, found: AspectHits) -> None:
        scored.add(SCORE, found.transfer.share(found.hits.bits.astype(float)))
        describe_closeness(scored, found)
