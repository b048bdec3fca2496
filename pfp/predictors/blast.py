"""CAFA's BLAST baseline."""

from __future__ import annotations

from dataclasses import dataclass

from pfp.evidence.base import EvidenceSet
from pfp.predictors.base import SCORE, Scored
from pfp.predictors.shared.alignment import Alignment, AspectHits, describe_closeness


@dataclass
class Blast(Alignment):
    """Scores a term by the highest identity of a hit that has it."""

    def _score_aspect(self, scored: Scored, evidence: EvidenceSet, found: AspectHits) -> None:
        scored.add(SCORE, found.transfer.highest(found.hits.identity))
        describe_closeness(scored, found)
