"""Tissue expression as evidence for the stack: a low TPM lowers a score by as much as the training data warrant."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pfp.evidence.base import EvidenceSet
from pfp.evidence.expression import Expression
from pfp.predictors.base import Predictor, Scored


@dataclass
class TissueLevel(Predictor):
    """It proposes no term. `usual_level` is the logarithm of a TPM that says nothing either way."""

    needs = Expression
    proposes_terms = False

    usual_level: float = 2

    def score(self, evidence: EvidenceSet) -> Scored:
        expression = evidence[self.source_name]

        def level(rows: np.ndarray, terms: np.ndarray) -> np.ndarray:
            return np.log1p(expression.lowest(rows, terms)[0])

        scored = Scored(len(evidence), self.dataset.ontology)
        overall = np.log1p(expression.tpm[:, -2])
        scored.pairs["has_tissue"] = lambda rows, terms: ~np.isnan(level(rows, terms))
        scored.pairs["level"] = lambda rows, terms: np.nan_to_num(level(rows, terms) - self.usual_level)
        scored.pairs["relative_level"] = lambda rows, terms: np.nan_to_num(level(rows, terms) - overall[rows])
        return scored
