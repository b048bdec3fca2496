"""Term frequencies."""

from __future__ import annotations

from functools import cached_property, lru_cache, reduce
from typing import Any

import numpy as np
from scipy import sparse

from pfp.predictors.base import FLOOR, UNKNOWN, Batch, Predictor, Scored
from pfp.predictors.transfer import View

# A taxon's frequencies start from this many proteins' worth of its domain's, and a domain's from all proteins'.
PRIOR_PROTEINS = 20


class Naive(Predictor):
    """`naive` scores a term by its frequency, and `naive_taxon` by its frequency in the protein's taxon."""

    @cached_property
    def _frequencies(self) -> Any:
        return lru_cache(512)(self._count)

    @cached_property
    def _rows(self) -> Any:
        return lru_cache(4096)(self._row)

    def fit(self, rows: np.ndarray, seed: int, threads: int = 1) -> None:
        super().fit(rows, seed, threads)
        self._frequencies.cache_clear()
        self._rows.cache_clear()

    def score(self, batch: Batch) -> Scored:
        scored = Scored(len(batch), self.reference)
        groups = np.column_stack([batch.domains, batch.taxa])
        if self.name == "naive":
            groups[:] = UNKNOWN
        groups, members = np.unique(groups, axis=0, return_inverse=True)
        for view, by_sparseness in ((self.name, False), (f"{self.name}_sparse", True)):
            rows = sparse.vstack([self._rows(by_sparseness, *group) for group in groups.tolist()], format="csr")
            scored.add(view, View.of(rows, members))
            for aspect in self.reference.aspects if view == "naive_taxon" else ():
                inside = self.reference.ontology.aspect == aspect.index
                scored.context("usual_terms", aspect)[:] = np.log1p(rows @ inside)[members]
        return scored

    def _row(self, by_sparseness: bool, domain: int, taxon: int) -> sparse.csr_array:
        places = range(len(self.reference.aspects))
        scores = reduce(np.add, (self._frequencies(place, by_sparseness, domain, taxon) for place in places))
        terms = np.flatnonzero(scores >= FLOOR).astype(np.int32)
        return sparse.csr_array((scores[terms], terms, np.array([0, len(terms)], np.int32)), (1, len(scores)))

    def _count(self, place: int, by_sparseness: bool, domain: int, taxon: int) -> np.ndarray:
        aspect = self.reference.aspects[place]
        training, flags = self.reference.training, self.fitted & aspect.annotated
        prior, strength = np.zeros(len(self.reference.ontology), dtype=np.float32), 0
        if taxon != UNKNOWN:
            prior, strength = self._frequencies(place, by_sparseness, domain, UNKNOWN), PRIOR_PROTEINS
            flags &= training.taxa == taxon
        elif domain != UNKNOWN:
            prior, strength = self._frequencies(place, by_sparseness, UNKNOWN, UNKNOWN), PRIOR_PROTEINS
            flags &= training.domains == domain
        if not len(rows := np.flatnonzero(flags)):
            return prior
        weights = aspect.sparseness[rows] if by_sparseness else np.ones(len(rows))
        own = (weights / weights.mean()).astype(np.float32) @ aspect.labels[rows]
        return (own + strength * prior) / (len(rows) + strength)
