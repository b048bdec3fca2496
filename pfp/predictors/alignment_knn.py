"""Alignment kNN."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pfp.evidence.base import EvidenceSet
from pfp.evidence.lineage import LINEAGE
from pfp.predictors.base import SCORE, Scored
from pfp.predictors.shared.alignment import Alignment, AspectHits, describe_closeness


@dataclass
class AlignmentKnn(Alignment):
    """A vote of the hits, each weighted by its bit score times its identities over the longer sequence's length.

    Curators' habits follow the organism. So the stack also gets a vote in which a hit of the query's taxon counts
    `same_taxon` times more, one of its domain of life `same_domain` times more, and one with few terms more.
    """

    same_taxon: float = 4
    same_domain: float = 1
    fewest_terms: int = 5

    def _score_aspect(self, scored: Scored, evidence: EvidenceSet, found: AspectHits) -> None:
        hits, transfer, overall = found.hits, found.transfer, found.overall
        scored.add(SCORE, transfer.share(hits.bits * overall.astype(float)))
        taxon, domain = evidence[LINEAGE].shared_with(hits.query, self.dataset.evidence[LINEAGE], hits.subject)
        kinship = 1 + self.same_domain * domain + self.same_taxon * taxon
        sparseness = found.aspect.sparseness(hits.subject, self.fewest_terms)
        scored.add("alike", transfer.share(np.sqrt(hits.bits) * overall * sparseness * kinship))
        scored.hint("best_overall_identity", transfer.highest(overall))
        scored.hint("best_bits", transfer.highest(np.log1p(hits.bits)))
        scored.count("hits_with_term", transfer.total(np.ones(len(overall))))
        describe_closeness(scored, found)
