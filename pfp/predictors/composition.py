"""What composition and hydropathy suggest, which is all there is for a protein without a homologue."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pfp.data.dataset import Dataset
from pfp.data.taxonomy import UNKNOWN
from pfp.evidence.base import EvidenceSet
from pfp.evidence.lineage import LINEAGE
from pfp.evidence.residues import Residues
from pfp.predictors.base import SCORE, Predictor, Scored
from pfp.predictors.shared.redundancy import diverse_sample


@dataclass
class Composition(Predictor):
    """Ridge regression of an aspect's `n_terms` commonest terms on a random rectified layer of `width` units.

    Its inputs are the residues' frequencies overall and in the `leader`, the hydropathy over a membrane-spanning
    `window` and over a signal peptide's `core`, the length, and the clade. Having a closed form, it is quick enough to
    fit for every fold, on `n_proteins` of which few are near copies.
    """

    n_terms: int = 200
    width: int = 512
    penalty: float = 30
    n_proteins: int = 40_000
    n_clades: int = 12
    leader: int = 35
    window: int = 19
    core: int = 9
    hydrophobic: float = 1.6

    def fit(self, dataset: Dataset, rows: np.ndarray) -> Self:
        super().fit(dataset, rows)
        random = np.random.default_rng(self.random_state)
        rows = diverse_sample(dataset, rows, self.n_proteins, random)
        sample = EvidenceSet(dataset.proteins[rows], {LINEAGE: dataset.evidence[LINEAGE].take(rows)})
        clades = sample[LINEAGE].clades[:, :2]
        clades, sizes = np.unique(clades[clades != UNKNOWN], return_counts=True)
        self.clades_ = clades[np.argsort(-sizes, kind="stable")[: self.n_clades]]
        measures = np.column_stack(list(self._measures(sample).values()))
        self.mean_, self.scale_ = measures.mean(axis=0), measures.std(axis=0) + 1e-6
        inputs = measures.shape[1] + len(self.clades_) + 1
        width = min(self.width, len(rows) // 10)
        self.layer_ = random.standard_normal((inputs, width), np.float32) / np.float32(inputs**0.5)
        units = self._units(measures, sample, np.float32)
        self.terms_: dict[int, np.ndarray] = {}
        self.weights_: dict[int, np.ndarray] = {}
        self.offsets_: dict[int, np.ndarray] = {}
        for aspect in dataset.aspects:
            if (annotated := aspect.annotated[rows]).any():
                self._fit_aspect(aspect.index, units[annotated], aspect.labels[rows[annotated]])
        return self

    def _fit_aspect(self, index: int, units: np.ndarray, labels: sparse.csr_array) -> None:
        counts = np.bincount(labels.indices)
        terms = np.sort(np.argsort(-counts, kind="stable")[: min(self.n_terms, np.count_nonzero(counts))])
        targets, centre = labels[:, terms].toarray(), units.mean(axis=0)
        units = units - centre
        gram = (units.T @ units).astype(np.float64) + self.penalty * np.eye(units.shape[1])
        weights = np.linalg.solve(gram, units.T @ targets).astype(np.float32)
        self.terms_[index], self.weights_[index] = terms, weights
        self.offsets_[index] = targets.mean(axis=0) - centre @ weights

    def _measures(self, evidence: EvidenceSet) -> dict[str, np.ndarray]:
        residues = Residues.of(evidence.proteins["sequence"])
        spanning, core = residues.hydropathy(self.window), residues.hydropathy(self.core)
        in_leader, in_membrane = residues.positions < self.leader, spanning > self.hydrophobic
        return {
            "hydropathy": residues.highest(spanning),
            "hydropathy_after_leader": residues.highest(np.where(in_leader, 0, spanning)),
            "hydropathy_of_leader": residues.highest(np.where(in_leader, core, 0)),
            "membrane_residues": np.log1p(residues.total(in_membrane)),
            "length": np.log(residues.lengths),
            "frequencies": np.sqrt(residues.counts() / residues.lengths[:, None]),
            "leader": np.sqrt(residues.counts(self.leader) / self.leader),
        }

    def _units(self, measures: np.ndarray, evidence: EvidenceSet, precision: type) -> np.ndarray:
        in_clade = (evidence[LINEAGE].clades[:, :2, None] == self.clades_).any(axis=1)
        # The clade must weigh as much as the many measures, since it decides what they mean.
        inputs = [(measures - self.mean_) / self.scale_, 4 * in_clade, np.full(len(measures), 2)]
        linear: np.ndarray = np.column_stack(inputs).astype(precision)
        return np.hstack([linear, np.maximum(linear @ self.layer_, 0)])

    def score(self, evidence: EvidenceSet) -> Scored:
        scored, measures = Scored(len(evidence), self.dataset.ontology), self._measures(evidence)
        # In single precision, rounding would differ with the batch, and now and then change a protein's candidates.
        units = self._units(np.column_stack(list(measures.values())), evidence, np.float64)
        for index, terms in self.terms_.items():
            scored.add_dense(SCORE, (units @ self.weights_[index] + self.offsets_[index]).clip(0, 1), terms)
        for name in ("hydropathy", "hydropathy_of_leader", "membrane_residues"):
            scored.context(name, slice(None), measures[name])
        return scored
