"""Annotations carried over from alignment hits."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from pfp.data.dataset import AspectLabels
from pfp.evidence.base import EvidenceSet
from pfp.evidence.hits import Hits
from pfp.predictors.base import Predictor, Scored
from pfp.predictors.shared.transfer import Transfer

IDENTITY, OVERALL_IDENTITY, BITS, HITS = "identity", "overall_identity", "bits", "hits"


@dataclass
class AspectHits:
    """The hits that are annotated in an aspect, the `transfer` of their terms, and each one's `overall` identity."""

    aspect: AspectLabels
    hits: Hits
    transfer: Transfer
    overall: np.ndarray


@dataclass
class Alignment(Predictor):
    """In each aspect, it draws on the best `n_hits` that are annotated there.

    Its support is the best bit score of a significant hit that spans `least_coverage` of the query or of the subject.
    Two proteins that share less than that need not do the same.
    """

    needs = Hits

    n_hits: int = 50
    least_support: float = 30
    least_coverage: float = 0.2

    def score(self, evidence: EvidenceSet) -> Scored:
        scored, found = Scored(len(evidence), self.dataset.ontology), evidence[self.source_name]
        usable = found.where(self.fitted_[found.subject])
        scored.support[BITS] = self._support(usable.significant(), evidence)
        for aspect in self.dataset.aspects:
            hits = usable.where(aspect.annotated[usable.subject]).best(self.n_hits)
            transfer = Transfer(hits.query, hits.subject, aspect.labels, len(evidence))
            overall = hits.overall_identity(evidence.lengths, self.dataset.lengths)
            self._score_aspect(scored, evidence, AspectHits(aspect, hits, transfer, overall))
        return scored

    def _support(self, hits: Hits, evidence: EvidenceSet) -> np.ndarray:
        shorter = np.minimum(evidence.lengths[hits.query], self.dataset.lengths[hits.subject])
        return hits.highest(hits.bits * (hits.length >= self.least_coverage * shorter))

    @abstractmethod
    def _score_aspect(self, scored: Scored, evidence: EvidenceSet, found: AspectHits) -> None: ...


def describe_closeness(scored: Scored, found: AspectHits) -> None:
    """Tell the stack how close the best hit is, and how many there are."""
    hits, index = found.hits, found.aspect.index
    for name, values in {IDENTITY: hits.identity, OVERALL_IDENTITY: found.overall, BITS: np.log1p(hits.bits)}.items():
        scored.context(name, index, hits.highest(values))
    scored.context(HITS, index, np.log1p(np.bincount(hits.query, minlength=scored.height)))
