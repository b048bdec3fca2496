"""Another tool's scores."""

from __future__ import annotations

from dataclasses import dataclass

from pfp.evidence.base import EvidenceSet
from pfp.evidence.scores import OutsideScores
from pfp.predictors.base import SCORE, Predictor, Scored
from pfp.predictors.shared.transfer import View


@dataclass
class Outside(Predictor):
    """The scores as they were given, propagated. Those of the training proteins must be out-of-fold."""

    needs = OutsideScores

    def score(self, evidence: EvidenceSet) -> Scored:
        scored, given = Scored(len(evidence), self.dataset.ontology), evidence[self.source_name]
        scored.add(SCORE, View.of(self.dataset.ontology.propagate(given.scores)))
        scored.support[SCORE] = given.mask
        return scored
