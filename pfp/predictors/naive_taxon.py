"""Term frequencies in the protein's taxon."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pfp.data.dataset import AspectLabels
from pfp.data.taxonomy import UNKNOWN
from pfp.evidence.base import EvidenceSet
from pfp.evidence.lineage import LINEAGE
from pfp.predictors.base import Scored
from pfp.predictors.naive import Group, Naive


@dataclass
class NaiveTaxon(Naive):
    """A taxon's frequencies start from `prior_proteins`' worth of its domain's, and a domain's from all proteins'."""

    prior_proteins: int = 20

    def score(self, evidence: EvidenceSet) -> Scored:
        scored, ontology = super().score(evidence), self.dataset.ontology
        groups, members = self._groups(evidence)
        rows = sparse.vstack([self._rows(group, False) for group in groups], format="csr")
        for aspect in self.dataset.aspects:
            scored.context("usual_terms", aspect.index, np.log1p(rows @ (ontology.aspect == aspect.index))[members])
        return scored

    def _groups(self, evidence: EvidenceSet) -> tuple[list[Group], np.ndarray]:
        lineage = evidence[LINEAGE]
        taxa = np.where(np.isin(lineage.taxa, self._fitted_taxa), lineage.taxa, UNKNOWN)
        pairs, members = np.unique(np.column_stack([lineage.clades[:, 0], taxa]), axis=0, return_inverse=True)
        return list(map(tuple, pairs.tolist())), members

    @cached_property
    def _fitted_taxa(self) -> np.ndarray:
        return np.unique(self.dataset.taxa[self.fitted_])

    @cached_property
    def _priors(self) -> dict[tuple[int, Group, bool], np.ndarray]:
        return {}

    def _frequencies(self, aspect: AspectLabels, group: Group, by_sparseness: bool) -> np.ndarray:
        if not group:
            return super()._frequencies(aspect, group, by_sparseness)
        if (key := (aspect.index, group[:-1], by_sparseness)) not in self._priors:
            self._priors[key] = self._frequencies(aspect, group[:-1], by_sparseness)
        if group[-1] == UNKNOWN:
            return self._priors[key]
        lineage = self.dataset.evidence[LINEAGE]
        members = (lineage.clades[:, 0] if len(group) == 1 else lineage.taxa) == group[-1]
        counts, size = self._counts(aspect, members & self.fitted_, by_sparseness)
        return (counts + self.prior_proteins * self._priors[key]) / (size + self.prior_proteins)
