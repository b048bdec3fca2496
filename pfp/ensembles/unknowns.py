"""The terms that a stack is to score: those of its own proteins that are not known yet."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pfp.data.dataset import Dataset
from pfp.data.entries import values_at
from pfp.data.ontology import Ontology
from pfp.evidence.base import EvidenceSet
from pfp.evidence.known import Known, term_counts


@dataclass
class Unknowns:
    """With `are_of_known`, of the proteins that have known terms, and otherwise of the rest."""

    evidence: EvidenceSet
    ontology: Ontology
    are_of_known: bool

    @cached_property
    def proteins(self) -> np.ndarray:
        return self.evidence.mask(Known.kind) == self.are_of_known

    @cached_property
    def known(self) -> sparse.csr_array:
        """Proteins × terms."""
        if self.are_of_known:
            return self.evidence[Known.kind].labels
        return sparse.csr_array((len(self.evidence), len(self.ontology)), dtype=np.float32)

    def holds(self, rows: np.ndarray, terms: np.ndarray) -> np.ndarray:
        return self.proteins.take(rows) & (values_at(self.known, rows, terms) == 0)

    @cached_property
    def situations(self) -> np.ndarray:
        """Aspects × proteins: the aspect's number, plus the number of aspects if some of it is known."""
        n_aspects = len(self.ontology.aspects)
        return np.arange(n_aspects)[:, None] + n_aspects * (term_counts(self.known, self.ontology) > 0)

    def to_find(self, dataset: Dataset, rows: np.ndarray) -> np.ndarray:
        """Aspects × proteins: how many of them are true, if the proteins are these `rows` of the dataset."""
        is_in_aspect = self.ontology.aspect[:, None] == np.arange(len(self.ontology.aspects))
        return ((dataset.propagated[rows] > self.known) @ is_in_aspect.astype(np.int32)).T * self.proteins
