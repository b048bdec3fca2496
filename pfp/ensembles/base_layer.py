"""The first layer of a model: its predictors, and what it knows of terms by themselves."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from pfp.data.dataset import Dataset
from pfp.ensembles.cooccurrence import Cooccurrence
from pfp.ensembles.term_statistics import TermStatistics
from pfp.errors import PfpError, SettingsError, one_line
from pfp.evidence.base import Evidence, EvidenceSet
from pfp.evidence.embeddings import Embeddings
from pfp.evidence.hits import Hits
from pfp.evidence.known import Known
from pfp.predictors.base import SCORE, Predictor, Scored
from pfp.predictors.shared.transfer import View
from pfp.store.streams import map_ahead

BATCH_PROTEINS = 400
T = TypeVar("T")


@dataclass
class BaseLayer:
    """Only a stack needs the `statistics` and the `cooccurrence`."""

    predictors: dict[str, Predictor]
    statistics: TermStatistics | None = None
    cooccurrence: Cooccurrence | None = None
    dataset: Dataset = field(default=None, repr=False)  # type: ignore[assignment]

    @property
    def sources(self) -> dict[str, type[Evidence]]:
        """Apart from known terms, which training makes up by hiding annotations, and which most queries lack."""
        pairs = (pair for predictor in self.predictors.values() for pair in predictor.sources.items())
        return {name: kind for name, kind in pairs if kind is not Known}

    @property
    def on_known(self) -> set[str]:
        """The names of the predictors that need known terms."""
        return {name for name, predictor in self.predictors.items() if Known.kind in predictor.sources}

    def for_fold(self, name: str | int) -> Self:
        """An unfitted copy."""
        predictors = {name: replace(predictor) for name, predictor in self.predictors.items()}
        return replace(
            self, predictors=predictors, statistics=deepcopy(self.statistics), cooccurrence=deepcopy(self.cooccurrence)
        )

    def fit(self, dataset: Dataset, rows: np.ndarray) -> Self:
        self.dataset, self.rows = dataset, rows
        for name, predictor in self.predictors.items():
            predictor.dataset = dataset
            _guarded(name, predictor, predictor.fit, dataset, rows)
        if self.statistics and self.cooccurrence:
            self.statistics.fit(dataset, rows)
            self.cooccurrence.fit(dataset, rows)
        return self

    def score(self, evidence: EvidenceSet) -> Scored:
        """All that the predictors say, under names such as `alignment_knn.score`.

        Each sees only those with its evidence.
        """
        scored, evidence = Scored(len(evidence), self.dataset.ontology), self._narrowed(_without_own_hits(evidence))
        for name, predictor in self.predictors.items():
            masks = [evidence.mask(source) for source in predictor.sources]
            rows = np.flatnonzero(np.all([np.ones(len(evidence), bool), *masks], axis=0))
            if len(rows):
                part = evidence if len(rows) == len(evidence) else evidence.take(rows)
                said = _guarded(name, predictor, predictor.score, part)
                said = said if isinstance(said, Scored) else self._as_scored(name, said, len(rows))
                scored.include(name, said, rows, predictor.floor)
            else:
                scored.absent.add(name)
        return scored

    def _narrowed(self, evidence: EvidenceSet) -> EvidenceSet:
        """With its embeddings narrowed as the training proteins' are."""
        names = [name for name, kind in self.sources.items() if kind is Embeddings and name in evidence.sources]
        return evidence.with_sources(
            {name: evidence[name].projected(self.dataset.evidence[name].projection) for name in names}
        )

    def _as_scored(self, name: str, matrix: Any, height: int) -> Scored:
        """The support of a plain matrix is each protein's highest score."""
        scored = Scored(height, self.dataset.ontology)
        shape = height, len(self.dataset.ontology)
        if getattr(matrix, "shape", None) != shape:
            raise SettingsError(
                f"the predictor {name} must score proteins × terms, {shape}, not {getattr(matrix, 'shape', matrix)}"
            )
        scores = sparse.csr_array(matrix, dtype=np.float32)
        if not ((scores.data >= 0) & (scores.data <= 1 + 1e-6)).all():
            raise SettingsError(f"the predictor {name} must give scores from 0 to 1")
        scored.add(SCORE, View.of(scores))
        scored.support[SCORE] = scores[:, ~self.dataset.ontology.is_root].max(axis=1).toarray().ravel()
        return scored

    def own_scores(self, scored: Scored) -> dict[str, View]:
        """The score of each predictor that has one, which is 0 where its evidence is absent."""
        nothing = View.of(sparse.csr_array((scored.height, len(scored.ontology))))
        names = [name for name, predictor in self.predictors.items() if predictor.proposes_terms]
        return {name: scored.scores.get(f"{name}.{SCORE}", nothing) for name in names}

    def term_scores(self, evidence: EvidenceSet, terms: list[int], threads: int = 1) -> dict[str, np.ndarray]:
        """Each predictor's own scores, propagated, as proteins × these terms."""

        def dense(_: EvidenceSet, scored: Scored) -> dict[str, np.ndarray]:
            own = self.own_scores(scored).items()
            return {name: scored.ontology.propagate(view.matrix())[:, terms].toarray() for name, view in own}

        parts = list(self.map(dense, evidence, threads))
        return {name: np.vstack([part[name] for part in parts], dtype=np.float32) for name in parts[0]}

    def map(self, use: Callable[[EvidenceSet, Scored], T], evidence: EvidenceSet, threads: int) -> Iterator[T]:
        """What `use` makes of what the predictors say, for a batch of proteins at a time."""

        def work(start: int) -> T:
            part = evidence.take(np.arange(start, min(start + BATCH_PROTEINS, len(evidence))))
            return use(part, self.score(part))

        with threadpool_limits(1):
            yield from map_ahead(work, range(0, len(evidence), BATCH_PROTEINS), threads)


def _without_own_hits(evidence: EvidenceSet) -> EvidenceSet:
    """A training protein's hit to itself would only repeat its known terms, and drown what the others add."""
    if Known.kind not in evidence.sources:
        return evidence
    own_rows = evidence[Known.kind].own_rows
    hits = {name: each for name, each in evidence.sources.items() if isinstance(each, Hits)}
    return evidence.with_sources(
        {name: each.where(each.subject != own_rows[each.query]) for name, each in hits.items()}
    )


def _guarded(name: str, predictor: Predictor, method: Callable[..., T], *arguments: Any) -> T:
    """A fault in a user's own class is reported as theirs."""
    try:
        return method(*arguments)
    except Exception as error:
        if isinstance(error, PfpError) or type(predictor).__module__.startswith("pfp."):
            raise
        raise PfpError(f"the predictor {name} failed: {one_line(error)}") from error
