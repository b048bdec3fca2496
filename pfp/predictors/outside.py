"""Another tool's scores."""

from __future__ import annotations

from pfp.predictors.base import Batch, Predictor, Scored
from pfp.predictors.transfer import View


class Outside(Predictor):
    needs = "outside"

    def score(self, batch: Batch) -> Scored:
        scored = Scored(len(batch), self.reference)
        scored.add(self.name, View.of(self.reference.ontology.propagate(batch.outside)))
        return scored
