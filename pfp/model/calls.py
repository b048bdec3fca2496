"""When a score counts as a call: it needs evidence about this very protein, and must reach a threshold."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pfp.evidence.base import EvidenceSet
from pfp.evidence.hits import Hits
from pfp.evidence.residues import is_uninformative
from pfp.metrics.protein_centric import Curves
from pfp.predictors.base import Predictor, Scored

SUPPORTS = ("none", "model", "homology")
NONE, MODEL, HOMOLOGY = range(len(SUPPORTS))


@dataclass
class CallRules:
    """It learns `thresholds_` for each aspect, and from decoys the `least_support_` of each predictor.

    Parameters
    ----------
    precision
        What the thresholds aim at. With None they give the highest F.
    needs_support
        Whether a call needs more evidence than all but `decoy_share` of decoys have.
    fewest_residues, least_entropy
        A sequence under either is uninformative, unless it has a close hit. It gets no call, and with
        `silences_uninformative` no score.
    close_identity
        The share of a query's residues that a close hit has in common with it.
    least_score
        Lower scores are not reported.
    """

    precision: float | None = 0.9
    needs_support: bool = True
    decoy_share: float = 0.003
    fewest_residues: int = 20
    least_entropy: float = 3.0
    close_identity: float = 0.7
    silences_uninformative: bool = True
    least_score: float = 0.01

    def __post_init__(self) -> None:
        self.thresholds_: dict[str, float] = {}

    def fit_support(self, predictors: Mapping[str, Predictor], of_decoys: Mapping[str, np.ndarray]) -> None:
        """`of_decoys` has the support of each predictor that could score them."""
        self.least_support_ = {name: float(predictor.least_support) for name, predictor in predictors.items()}
        for name, support in of_decoys.items():
            by_chance = float(np.quantile(support, 1 - self.decoy_share, method="higher"))
            self.least_support_[name] = max(self.least_support_[name], by_chance)

    def threshold(self, curves: Curves, grid: np.ndarray) -> float:
        """The one on the `grid` with the highest F among those that reach the precision, or failing any, the most
        precise.
        """
        precision, f = curves["precision"][:, 0], curves["f"][:, 0]
        if self.precision is None:
            return float(grid[f.argmax()])
        is_precise = precision >= min(self.precision, precision.max())
        return float(grid[np.where(is_precise, f, -1).argmax()])

    def support(self, evidence: EvidenceSet, scored: Scored, predictors: Mapping[str, Predictor]) -> np.ndarray:
        """For each protein, the place in SUPPORTS of the best that its calls could rest on."""
        support = np.full(len(evidence), NONE if self.needs_support else MODEL, dtype=np.int8)
        for name, strength in scored.support.items():
            kind = HOMOLOGY if predictors[name].needs is Hits else MODEL
            support = np.maximum(support, kind * (strength > self.least_support_[name]))
        return np.where(self.needs_support & self._is_uninformative(evidence), NONE, support)

    def is_silenced(self, evidence: EvidenceSet) -> np.ndarray:
        return self._is_uninformative(evidence) if self.silences_uninformative else np.zeros(len(evidence), dtype=bool)

    def _is_uninformative(self, evidence: EvidenceSet) -> np.ndarray:
        flags = is_uninformative(evidence.proteins["sequence"], self.fewest_residues, self.least_entropy)
        for hits in evidence.sources.values():
            if isinstance(hits, Hits):
                flags &= hits.highest(hits.query_identity(evidence.lengths)) < self.close_identity
        return flags
