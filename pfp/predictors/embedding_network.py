"""A multi-label network on embeddings."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pfp.evidence.base import EvidenceSet
from pfp.evidence.embeddings import Embeddings
from pfp.predictors.shared.multilabel import MultilabelNetwork


@dataclass
class EmbeddingNetwork(MultilabelNetwork):
    """It answers for any vector, a decoy's too, so it supports no call by itself."""

    needs = Embeddings

    def _vectors(self, evidence: EvidenceSet) -> np.ndarray:
        return evidence[self.source_name].vectors
