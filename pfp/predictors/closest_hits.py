"""The closest hits, with how much of each sequence they cover, whose they are, and how their terms were obtained."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from pfp.data.taxonomy import RANKS
from pfp.evidence.base import EvidenceSet
from pfp.evidence.lineage import LINEAGE
from pfp.predictors.base import SCORE, Scored
from pfp.predictors.shared.alignment import Alignment, AspectHits
from pfp.predictors.shared.redundancy import family_weights


@dataclass
class ClosestHits(Alignment):
    """Alignment kNN's vote with its weights raised to `power`, so that an orthologue outvotes many paralogues.

    The stack also gets a vote in which each shared rank of the lineage multiplies a weight by `kinship`.
    """

    power: float = 3
    kinship: float = 2

    def _score_aspect(self, scored: Scored, evidence: EvidenceSet, found: AspectHits) -> None:
        hits, transfer = found.hits, found.transfer
        weights = hits.bits * found.overall.astype(float)
        depth = evidence[LINEAGE].shared_depth(hits.query, self.dataset.evidence[LINEAGE], hits.subject)
        scored.add(SCORE, transfer.share(weights**self.power))
        scored.add("kin", transfer.share(weights * float(self.kinship) ** depth))
        scored.add("families", transfer.share(np.sqrt(weights) * self._family_weights[hits.subject]))
        scored.hint("share_of_hits", transfer.share(np.ones(len(weights))))
        scored.hint("rank", transfer.highest(1 / (1 + hits.ranks)))
        scored.hint("bits_of_best", transfer.highest(hits.bits / hits.highest(hits.bits).clip(1)[hits.query]))
        closeness = {
            "identity": hits.identity,
            "query_coverage": (hits.span / evidence.lengths[hits.query]).clip(max=1),
            "hit_coverage": (hits.length / self.dataset.lengths[hits.subject]).clip(max=1),
            "shared_lineage": (1 + depth) / len(RANKS),
        }
        is_best = hits.ranks == 0
        for name, values in closeness.items():
            scored.hint(name, transfer.highest(values))
            scored.context(f"{name}_of_best", found.aspect.index, hits.highest(values * is_best))
        scored.context(
            "terms_of_best", found.aspect.index, hits.highest(np.log1p(found.aspect.sizes[hits.subject]) * is_best)
        )
        self._describe_origin(scored, found, weights)

    def _describe_origin(self, scored: Scored, found: AspectHits, weights: np.ndarray) -> None:
        """What one experiment showed about one protein spreads less well than what a rule says of its family."""
        for name, labels in self._labels_by_origin[found.aspect.index].items():
            transfer = replace(found.transfer, labels=labels)
            scored.hint(name, transfer.share(weights))
            scored.hint(f"{name}_in_closest", transfer.share(weights**self.power))
            studied = np.diff(labels.indptr)[found.hits.subject] > 0
            totals = np.bincount(found.hits.query, weights, scored.height).clip(1e-9)
            scored.context(
                f"{name}_share",
                found.aspect.index,
                np.bincount(found.hits.query, weights * studied, scored.height) / totals,
            )

    @cached_property
    def _family_weights(self) -> np.ndarray:
        return family_weights(self.dataset)

    @cached_property
    def _labels_by_origin(self) -> dict[int, dict[str, sparse.csr_array]]:
        dataset = self.dataset
        labels = {"by_experiment": dataset.shown_only_by_experiment, "by_screen": dataset.shown_only_by_screen}
        return {
            aspect.index: {name: dataset.ontology.within(aspect.index, each) for name, each in labels.items()}
            for aspect in dataset.aspects
        }
