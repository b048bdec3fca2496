"""What a protein's known terms say of their neighbours in the ontology."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from pfp.data.dataset import Dataset
from pfp.evidence.base import EvidenceSet
from pfp.evidence.known import Known, term_counts
from pfp.predictors.base import SCORE, Predictor, Scored
from pfp.predictors.shared.transfer import Transfer, View


@dataclass
class KnownTerms(Predictor):
    """It scores a term by the share of a known ancestor's holders that have it, and proposes the electronic terms.

    An ancestor starts from `prior_proteins` holders without the term. Having a known term supports a call.
    """

    needs = Known
    proposes_terms = False

    prior_proteins: int = 3

    def fit(self, dataset: Dataset, rows: np.ndarray) -> Self:
        super().fit(dataset, rows)
        self.holders_ = self.fitted_.astype(np.float32) @ dataset.propagated
        return self

    @cached_property
    def _descendant_shares(self) -> sparse.csr_array:
        """Terms × their descendants."""
        held = np.flatnonzero(self.holders_)
        links = self.dataset.ontology.lineages(held).tocoo()
        below, above = held[links.row], links.col
        shares = self.holders_[below] / (self.holders_[above] + self.prior_proteins)
        kept = (below != above) & (shares >= self.floor)
        return self.dataset.ontology.matrix(above[kept], below[kept], len(self.holders_), shares[kept]).astype("f4")

    def score(self, evidence: EvidenceSet) -> Scored:
        ontology, known = self.dataset.ontology, evidence[self.source_name]
        scored = Scored(len(evidence), ontology)
        scored.add(SCORE, self._deeper(known.labels))
        scored.add("below_electronic", self._deeper(known.electronic))
        scored.add("electronic", View.of(known.electronic))
        labels = known.labels.tocoo()
        children = Transfer(labels.row, labels.col, ontology.children, len(evidence))
        scored.count("known_parents", children.total(np.ones(labels.nnz)))
        for name, terms in {"labels": known.labels, "electronic": known.electronic}.items():
            counts = term_counts(terms, ontology)
            scored.context(f"{name}_here", slice(None), np.log1p(counts))
            scored.context(f"{name}_elsewhere", slice(None), np.log1p(counts.sum(axis=0) - counts))
        scored.support[SCORE] = known.mask
        return scored

    def _deeper(self, terms: sparse.csr_array) -> View:
        pairs = terms.tocoo()
        return Transfer(pairs.row, pairs.col, self._descendant_shares, terms.shape[0], graded=True).highest(pairs.data)
