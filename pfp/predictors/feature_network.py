"""A multi-label network on a user's own features."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from pfp.data.dataset import Dataset
from pfp.evidence.base import EvidenceSet
from pfp.evidence.features import Features
from pfp.predictors.base import SCORE, Scored
from pfp.predictors.shared.multilabel import MultilabelNetwork


@dataclass
class FeatureNetwork(MultilabelNetwork):
    """A missing number counts as its column's mean. Having a row in the table supports a call."""

    needs = Features

    def fit(self, dataset: Dataset, rows: np.ndarray) -> Self:
        if not hasattr(self, "names_"):
            features = dataset.evidence[self.source_name]
            values = features.values[rows[features.mask[rows]]].toarray()
            self.names_ = features.names
            self.means_ = np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0).clip(1)
        return super().fit(dataset, rows)

    def _vectors(self, evidence: EvidenceSet) -> np.ndarray:
        values = evidence[self.source_name].columns(self.names_).toarray()
        return np.where(np.isnan(values), self.means_, values).astype(np.float32)

    def score(self, evidence: EvidenceSet) -> Scored:
        scored = super().score(evidence)
        scored.support[SCORE] = np.ones(len(evidence))
        return scored
