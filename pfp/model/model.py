"""A trained model."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from pfp.data.constraints import TaxonConstraints
from pfp.data.dataset import Dataset
from pfp.ensembles.base_layer import BaseLayer
from pfp.ensembles.stack import KnownStack, Stack
from pfp.evidence.base import EvidenceSet
from pfp.evidence.clades import CladeInference
from pfp.evidence.known import Known
from pfp.evidence.lineage import LINEAGE
from pfp.evidence.search import Stage
from pfp.model.calls import CallRules
from pfp.predictors.base import Predictor, Scored


@dataclass
class Model:
    """What `train` returns and `load_model` opens. Annotate with `pfp.annotate`.

    Attributes
    ----------
    dataset : Dataset
        The training proteins, their labels, the ontology and the taxonomy.
    base : BaseLayer
        The predictors.
    stack : Stack or None
        What combines them, unless there is only one.
    calls : CallRules
        Which scores count as calls.
    stages : tuple of Stage
        How DIAMOND searches for it.
    clade_inference : CladeInference or None
        How the clade of a file without taxa is told from its hits.
    optional_sources : list of str
        The evidence that it was trained to do without.
    card : dict
        Its question, its settings and its validation figures.
    origin : tuple or None
        What `load_model` was given, if the model came from a folder.
    known_stack : KnownStack or None
        What takes the stack's place for proteins with known terms.

    Examples
    --------
    >>> model = pfp.train("my.fasta", "my.gaf", "go-basic.obo")  # doctest: +SKIP
    >>> model.save("my-model")  # doctest: +SKIP
    """

    dataset: Dataset
    base: BaseLayer
    stack: Stack | None
    calls: CallRules
    constraints: TaxonConstraints
    stages: tuple[Stage, ...]
    clade_inference: CladeInference | None
    optional_sources: list[str]
    card: dict[str, Any] = field(default_factory=dict)
    origin: tuple[Path, tuple[str, ...]] | None = None
    known_stack: KnownStack | None = None

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.predictors)} on {len(self.dataset):,} proteins>"

    @property
    def predictors(self) -> dict[str, Predictor]:
        return self.base.predictors

    @property
    def weighs_known_terms(self) -> bool:
        """It cannot if its training proteins had too few annotations to hide some and keep others."""
        if not (self.stack and self.known_stack):
            return False
        n_aspects = len(self.dataset.ontology.aspects)
        return self.known_stack.learnt_aspects(n_aspects) >= self.stack.learnt_aspects(n_aspects)

    def scores(self, evidence: EvidenceSet, scored: Scored) -> sparse.csr_array:
        """Proteins × terms, to three decimals. Known terms score 1.

        Roots, the faintest scores and what a taxon rules out are left out.
        """
        ontology, scores = self.dataset.ontology, self._combined(evidence, scored)
        rows = np.repeat(np.arange(len(evidence)), np.diff(scores.indptr))
        scores.data = scores.data.round(3)
        is_left_out = scores.data < self.calls.least_score
        is_left_out |= self._is_ruled_out(evidence, rows, scores.indices)
        is_left_out |= self.calls.is_silenced(evidence)[rows]
        scores.data[is_left_out] = 0
        if Known.kind in evidence.sources:
            scores = scores.maximum(evidence[Known.kind].labels)
        scores.data[ontology.is_root.take(scores.indices)] = 0
        scores.eliminate_zeros()
        return scores

    def _combined(self, evidence: EvidenceSet, scored: Scored) -> sparse.csr_array:
        if not self.stack:
            (own,) = self.base.own_scores(scored).values()
            return self.dataset.ontology.propagate(own.matrix())
        has_known = evidence.mask(Known.kind)
        if not (self.known_stack and self.weighs_known_terms and has_known.any()):
            return self.stack.score(scored, evidence.without(Known.kind), self.base)
        scores = self.known_stack.score(scored, evidence, self.base)
        return scores if has_known.all() else scores + self.stack.score(scored, evidence, self.base)

    def _is_ruled_out(self, evidence: EvidenceSet, rows: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """An inferred clade is broader than the true taxon, which may be anywhere within it."""
        lineage = evidence[LINEAGE]
        origins, members = np.unique(np.column_stack([lineage.taxa, lineage.is_inferred]), axis=0, return_inverse=True)
        flags = np.array([self._ruled_out(taxon, bool(is_inferred)) for taxon, is_inferred in origins.tolist()])
        return flags[members[rows], terms]

    @cached_property
    def _ruled_out(self) -> Any:
        return lru_cache(2048)(
            lambda taxon, is_cautious: self.constraints.ruled_out(taxon, self.dataset.taxonomy, is_cautious)
        )

    def save(self, folder: str | PathLike[str], overwrite: bool = False) -> None:
        """Write the model as a folder, which appears whole or not at all.

        Parameters
        ----------
        folder : path
            It must not exist, or be empty.
        overwrite : bool
            Whether a model that is already there may be replaced.
        """
        from pfp.model.folder import save_model

        save_model(self, folder, overwrite)
