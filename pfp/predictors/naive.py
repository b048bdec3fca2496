"""Term frequencies."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import sparse

from pfp.data.dataset import AspectLabels
from pfp.evidence.base import EvidenceSet
from pfp.predictors.base import SCORE, Predictor, Scored
from pfp.predictors.shared.transfer import View

# A group's name among the groups of proteins, such as its domain of life and then its taxon. All proteins have ().
Group = tuple[int, ...]


@dataclass
class Naive(Predictor):
    """Scores a term by its frequency. The stack also gets its frequency among proteins with few terms."""

    fewest_terms: int = 5

    def score(self, evidence: EvidenceSet) -> Scored:
        scored = Scored(len(evidence), self.dataset.ontology)
        groups, members = self._groups(evidence)
        for name, by_sparseness in {SCORE: False, "sparse": True}.items():
            rows = sparse.vstack([self._rows(group, by_sparseness) for group in groups], format="csr")
            scored.add(name, View.of(rows, members))
        return scored

    def _groups(self, evidence: EvidenceSet) -> tuple[list[Group], np.ndarray]:
        """The groups whose frequencies score these proteins, and each protein's place among them."""
        return [()], np.zeros(len(evidence), dtype=np.int32)

    @cached_property
    def _rows(self) -> Callable[[Group, bool], sparse.csr_array]:
        @lru_cache(4096)
        def row(group: Group, by_sparseness: bool) -> sparse.csr_array:
            scores = np.sum(
                [self._frequencies(aspect, group, by_sparseness) for aspect in self.dataset.aspects], axis=0
            )
            return sparse.csr_array(np.where(scores >= self.floor, scores, 0)[None])

        return row

    def _frequencies(self, aspect: AspectLabels, group: Group, by_sparseness: bool) -> np.ndarray:
        counts, size = self._counts(aspect, self.fitted_, by_sparseness)
        return counts / max(size, 1)

    def _counts(self, aspect: AspectLabels, members: np.ndarray, by_sparseness: bool) -> tuple[np.ndarray, int]:
        """How many of the flagged proteins have each term, and how many are annotated in the aspect."""
        rows = np.flatnonzero(members & aspect.annotated)
        weights = aspect.sparseness(rows, self.fewest_terms) if by_sparseness else np.ones(len(rows))
        weights *= len(rows) / max(weights.sum(), 1e-30)
        return weights.astype(np.float32) @ aspect.labels[rows], len(rows)
