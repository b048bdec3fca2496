"""Term frequencies in the protein's clade."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from pfp.data.dataset import AspectLabels, Dataset
from pfp.data.taxonomy import ROOT, UNKNOWN
from pfp.evidence.base import EvidenceSet
from pfp.evidence.lineage import LINEAGE, lowest_clades
from pfp.predictors.base import SCORE, Predictor, Scored
from pfp.predictors.shared.redundancy import family_weights
from pfp.predictors.shared.transfer import View


@dataclass
class NaiveLineage(Predictor):
    """Scores a term by its frequency in the lowest of the first `n_ranks` clades that has `fewest_proteins`.

    A cluster of near copies counts once, and a clade's frequencies start from `prior_proteins`' worth of its parent's.
    The stack also gets the number of the term's holders in that clade and in the domain of life.
    """

    n_ranks: int = 4
    fewest_proteins: int = 50
    prior_proteins: float = 100

    def fit(self, dataset: Dataset, rows: np.ndarray) -> Self:
        super().fit(dataset, rows)
        paths = self._paths(dataset.evidence[LINEAGE].clades[rows])
        clades, sizes = np.unique(paths[paths != UNKNOWN], return_counts=True)
        self.clades_ = clades[(sizes >= self.fewest_proteins) | (clades == ROOT)]
        paths = np.where(np.isin(paths, self.clades_), paths, UNKNOWN)
        holders, ranks = np.nonzero(paths != UNKNOWN)
        places = np.searchsorted(self.clades_, paths[holders, ranks]), rows[holders]
        members = sparse.csr_array((np.ones(len(holders), np.float32), places), (len(self.clades_), len(dataset)))
        weighted = sparse.csr_array(members * family_weights(dataset))
        parents = self._parents(paths)
        frequencies = sum(self._frequencies(aspect, weighted, parents) for aspect in dataset.aspects)
        self.frequencies_ = sparse.csr_array(np.where(frequencies >= self.floor, frequencies, 0))
        self.holders_ = sparse.csr_array(sum(members @ aspect.labels for aspect in dataset.aspects))
        return self

    def _paths(self, clades: np.ndarray) -> np.ndarray:
        return np.column_stack([np.full(len(clades), ROOT), clades[:, : self.n_ranks]])

    def _parents(self, paths: np.ndarray) -> dict[int, int]:
        """Each clade's parent, as places among the clades, with parents first."""
        parents: dict[int, int] = {}
        for path in np.unique(paths, axis=0):
            places = np.searchsorted(self.clades_, path[path != UNKNOWN]).tolist()
            parents |= dict(zip(places[1:], places, strict=False))
        return parents

    def _frequencies(self, aspect: AspectLabels, weighted: sparse.csr_array, parents: dict[int, int]) -> np.ndarray:
        counts, sizes = (weighted @ aspect.labels).toarray(), weighted @ aspect.annotated
        frequencies = counts / np.maximum(sizes, 1e-9)[:, None].astype(np.float32)
        for clade, parent in parents.items():
            prior = self.prior_proteins * frequencies[parent]
            frequencies[clade] = (counts[clade] + prior) / (sizes[clade] + self.prior_proteins)
        return frequencies

    def score(self, evidence: EvidenceSet) -> Scored:
        scored, paths = Scored(len(evidence), self.dataset.ontology), self._paths(evidence[LINEAGE].clades)
        paths = np.where(np.isin(paths, self.clades_), paths, UNKNOWN)
        lowest, domain = (np.searchsorted(self.clades_, lowest_clades(each)) for each in (paths, paths[:, :2]))
        scored.add(SCORE, View.of(self.frequencies_, lowest))
        scored.count("holders_in_clade", View.of(self.holders_, lowest))
        scored.count("holders_in_domain", View.of(self.holders_, domain))
        scored.context("clade_size", slice(None), np.log1p(self._sizes[lowest]))
        return scored

    @cached_property
    def _sizes(self) -> np.ndarray:
        """The holders of each clade's commonest term."""
        return self.holders_.copy().max(axis=1).toarray().ravel()
