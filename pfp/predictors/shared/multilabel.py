"""Multi-label networks, one an aspect, on any vectors."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from pfp.data.dataset import AspectLabels, Dataset
from pfp.data.taxonomy import UNKNOWN
from pfp.evidence.base import EvidenceSet
from pfp.evidence.lineage import LINEAGE, Lineage
from pfp.predictors.base import SCORE, Predictor, Scored
from pfp.predictors.shared.networks import NetworkFit, fit_networks, network_outputs, new_network
from pfp.predictors.shared.transfer import View
from pfp.predictors.shared.whitening import whitening


@dataclass
class MultilabelNetwork(Predictor):
    """It also sees the protein's length, its domain of life, and whether it is of one of the `n_taxa` commonest taxa.

    Terms with fewer than `fewest_positives` are left to the other predictors. It learns from at most `n_proteins`. A
    second fit, on more proteins, goes on from the first with all but the first step of the `schedule`.
    """

    is_slow = True

    width: int = 768
    fewest_positives: int = 50
    penalty: float = 0.1
    noise: float = 0.4
    schedule: Sequence[Sequence[float]] = ((2e-3, 12), (5e-4, 3), (1e-4, 1))
    n_proteins: int = 150_000
    n_taxa: int = 24
    blurred_share: float = 0.15
    origin_scale: float = 3
    length_scale: float = 2
    usual_length: float = 400

    @abstractmethod
    def _vectors(self, evidence: EvidenceSet) -> np.ndarray: ...

    def fit(self, dataset: Dataset, rows: np.ndarray) -> Self:
        super().fit(dataset, rows)
        random = np.random.default_rng(self.random_state)
        rows = rows[dataset.evidence.mask(self.source_name)[rows]] if self.needs else rows
        rows = np.sort(random.permutation(rows)[: self.n_proteins])
        training = dataset.evidence_of(rows)
        vectors, lineage = self._vectors(training), training[LINEAGE]
        if not hasattr(self, "_networks"):
            self._networks: dict[int, Any] = {}
            self.terms_: dict[int, np.ndarray] = {}
            taxa, counts = np.unique(lineage.taxa[lineage.taxa != UNKNOWN], return_counts=True)
            self.taxa_ = taxa[np.argsort(-counts, kind="stable")[: self.n_taxa]]
            self.mean_, self.basis_ = whitening(vectors)
        inputs = self._inputs(vectors, training.lengths, lineage.blurred(self.blurred_share, random))
        fits = {aspect.index: self._fit_of(aspect, rows, inputs) for aspect in dataset.aspects}
        self.layers_ = fit_networks({index: fit for index, fit in fits.items() if fit}, self.n_jobs)
        return self

    def _fit_of(self, aspect: AspectLabels, rows: np.ndarray, inputs: np.ndarray) -> NetworkFit | None:
        """None if the aspect has too few terms to learn."""
        annotated = aspect.annotated[rows]
        labels, size = aspect.labels[rows[annotated]], int(annotated.sum())
        is_resumed = aspect.index in self._networks
        if not is_resumed:
            fewest = min(self.fewest_positives, max(3, size // 200))
            terms = np.flatnonzero(np.bincount(labels.indices) >= fewest)
            if len(terms) < 2:
                return None
            batch_size, width = int(np.clip(size // 100, min(16, size), 256)), min(self.width, 64 + size // 20)
            self._networks[aspect.index] = new_network([width], self.penalty, batch_size, self.random_state)
            self.terms_[aspect.index] = terms
        targets = labels[:, self.terms_[aspect.index]].astype(bool)
        schedule = self.schedule[is_resumed:]
        return NetworkFit(self._networks[aspect.index], inputs[annotated], targets, schedule, noise=self.noise)

    def _inputs(self, vectors: np.ndarray, lengths: np.ndarray, lineage: Lineage) -> np.ndarray:
        origin = np.column_stack([lineage.taxa[:, None] == self.taxa_, lineage.domains_of_life])
        length = self.length_scale * np.log(lengths / self.usual_length)
        return np.column_stack([(vectors - self.mean_) @ self.basis_, self.origin_scale * origin, length]).astype(
            np.float32
        )

    def score(self, evidence: EvidenceSet) -> Scored:
        scored = Scored(len(evidence), self.dataset.ontology)
        scored.add(SCORE, View.of(sparse.csr_array((len(evidence), len(self.dataset.ontology)))))
        inputs = self._inputs(self._vectors(evidence), evidence.lengths, evidence[LINEAGE])
        for index, layers in self.layers_.items():
            scored.add_dense(SCORE, network_outputs(layers, inputs), self.terms_[index])
        return scored
