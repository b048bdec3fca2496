"""Proteins, their annotations and the ontology, joined."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.evidence_codes import EXPERIMENT, SCREEN
from pfp.data.ontology import Ontology
from pfp.data.taxa import known_domains
from pfp.data.taxonomy import UNKNOWN, Taxonomy

if TYPE_CHECKING:
    from pfp.evidence.base import EvidenceSet


@dataclass
class AspectLabels:
    """Propagated labels, as ones, in the columns of one aspect."""

    index: int
    labels: sparse.csr_array

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.labels.indptr)

    @cached_property
    def annotated(self) -> np.ndarray:
        return self.sizes > 0

    def sparseness(self, rows: np.ndarray, fewest_terms: int) -> np.ndarray:
        """Weights that favour proteins with few terms, as newly annotated ones are, down to `fewest_terms`."""
        sizes = self.sizes[rows]
        return (sizes > 0) / np.maximum(sizes, fewest_terms)


@dataclass
class Dataset:
    """What predictors learn from.

    Attributes
    ----------
    proteins
        A row for each, with at least the columns id, sequence and taxon.
    direct
        Proteins × terms as annotated. A value says how: INFERRED, SCREEN or EXPERIMENT, summed if in several ways.
    evidence
        What else is known about the proteins, once a workflow has gathered it.
    notes
        What was kept and dropped in reading.
    electronic
        Proteins × terms that were annotated with a code that makes no label.
    days
        Proteins × terms: the day on which each of `direct` was first annotated, where the files say.
    """

    proteins: pl.DataFrame
    ontology: Ontology
    direct: sparse.csr_array
    taxonomy: Taxonomy = field(default_factory=lambda: Taxonomy.load(None, known_domains()))
    evidence: EvidenceSet = field(default=None)  # type: ignore[assignment]
    notes: list[str] = field(default_factory=list)
    electronic: sparse.csr_array = field(default=None)
    days: sparse.csr_array = field(default=None)

    def __post_init__(self) -> None:
        for name in ("electronic", "days"):
            if getattr(self, name) is None:
                setattr(self, name, sparse.csr_array(self.direct.shape, dtype=np.uint8))

    def __len__(self) -> int:
        return len(self.proteins)

    @cached_property
    def propagated(self) -> sparse.csr_array:
        """Proteins × terms: 1 for each term that a protein's annotations imply."""
        return self._implied(np.ones(self.direct.nnz, dtype=bool))

    @cached_property
    def aspects(self) -> list[AspectLabels]:
        """Those in which some protein is annotated."""
        aspect_of = self.ontology.aspect[self.direct.indices]
        return [AspectLabels(index, self._implied(aspect_of == index)) for index in np.unique(aspect_of).tolist()]

    @cached_property
    def shown_only_by_experiment(self) -> sparse.csr_array:
        """The propagated labels that no rule or curator inferred."""
        return self._implied_only_by(SCREEN | EXPERIMENT)

    @cached_property
    def shown_only_by_screen(self) -> sparse.csr_array:
        """The propagated labels that rest on high-throughput experiments alone."""
        return self._implied_only_by(SCREEN)

    @cached_property
    def lists_confirmed_electronic(self) -> bool:
        """Whether labels keep their electronic rows, as in GOA. Swiss-Prot gives each term only its best code."""
        return self.electronic.multiply(self.direct.astype(bool)).nnz >= 0.01 * self.direct.nnz

    def _implied_only_by(self, ways: int) -> sparse.csr_array:
        is_only = (self.direct.data.astype(np.uint8) | ways) == ways
        holders = np.repeat(np.arange(len(self)), np.diff(self.direct.indptr))
        is_beside = np.isin(holders, holders[is_only]) & ~is_only
        return (self._implied(is_only) > self._implied(is_beside)).astype(np.float32)

    def _implied(self, kept: np.ndarray) -> sparse.csr_array:
        direct = sparse.csr_array((kept, self.direct.indices, self.direct.indptr), self.direct.shape, copy=True)
        direct.eliminate_zeros()
        labels = self.ontology.propagate(direct)
        labels.data = np.ones(labels.nnz, dtype=np.float32)
        return labels

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.proteins["sequence"].str.len_bytes().to_numpy()

    @cached_property
    def taxa(self) -> np.ndarray:
        return self.proteins["taxon"].fill_null(UNKNOWN).to_numpy()

    @cached_property
    def sequence_groups(self) -> np.ndarray:
        """The same number for identical sequences."""
        return self.proteins["sequence"].rank("dense").to_numpy().astype(np.int32) - 1

    @property
    def groups(self) -> np.ndarray:
        """The same number for proteins that must share a fold: the column group, or else identical sequences."""
        return self.proteins["group"].to_numpy() if "group" in self.proteins.columns else self.sequence_groups

    def evidence_of(self, rows: np.ndarray) -> EvidenceSet:
        return self.evidence.take(rows)

    def subset(self, rows: np.ndarray) -> Dataset:
        """Take a subset before evidence is gathered: hits name proteins by their rows."""
        matrices = {name: getattr(self, name)[rows] for name in ("direct", "electronic", "days")}
        return replace(self, proteins=self.proteins[rows], **matrices)

    def with_columns(self, **columns: Any) -> Dataset:
        return replace(self, proteins=self.proteins.with_columns(**columns))
