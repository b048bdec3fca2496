"""What every predictor of the whole ontology takes and gives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.entries import as_indices
from pfp.data.ontology import Ontology
from pfp.features.domains import Architecture
from pfp.features.homology import Hits
from pfp.features.tissues import TissueLevels
from pfp.predictors.transfer import View
from pfp.store.arrays import Bundle

UNKNOWN = -1
# Scores under this count as 0.
FLOOR = 0.002


class Origins(NamedTuple):
    taxa: np.ndarray
    domains: np.ndarray

    def shared_with(self, other: Origins) -> list[np.ndarray]:
        """Flags for the same taxon, and for the same domain of life. An unknown one is like no other."""
        return [(ours == theirs) & (ours != UNKNOWN) for ours, theirs in zip(self, other, strict=True)]


@dataclass
class Batch:
    """Proteins to fit on or to score, with whatever evidence is at hand.

    `taxa` and `domains` (of life) are -1 where unknown. `hits` are against the training proteins, and `hidden`
    flags those that a protein may not draw on.
    """

    proteins: pl.DataFrame
    taxa: np.ndarray
    domains: np.ndarray
    embeddings: np.ndarray | None = None
    architectures: list[Architecture] | None = None
    outside: sparse.csr_array | None = None
    expression: TissueLevels | None = None
    hits: Hits | None = None
    hidden: sparse.csr_array | None = None

    def __len__(self) -> int:
        return len(self.proteins)

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.proteins["sequence"].str.len_bytes().to_numpy()

    def origins(self, rows: np.ndarray) -> Origins:
        return Origins(self.taxa.take(rows), self.domains.take(rows))

    def take(self, rows: np.ndarray) -> Batch:
        """The sorted `rows`."""
        arrays = {
            name: getattr(self, name) for name in ("proteins", "taxa", "domains", "embeddings", "outside", "hidden")
        }
        part = Batch(**{name: values[rows] for name, values in arrays.items() if values is not None})
        if self.architectures is not None:
            part.architectures = [self.architectures[row] for row in rows]
        if self.expression is not None:
            part.expression = replace(self.expression, tpm=self.expression.tpm[rows])
        if self.hits is not None:
            hits = self.hits.where(np.isin(self.hits.query, rows))
            part.hits = replace(hits, query=np.searchsorted(rows, hits.query))
        return part


@dataclass
class AspectLabels:
    """Propagated labels of the training proteins, in the columns of one aspect."""

    index: int
    labels: sparse.csr_array

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.labels.indptr)

    @cached_property
    def annotated(self) -> np.ndarray:
        return self.sizes > 0

    @cached_property
    def sparseness(self) -> np.ndarray:
        """Weights that favour proteins with few terms, as newly annotated ones are."""
        return self.annotated / np.maximum(self.sizes, 5)


@dataclass
class Reference:
    """The training proteins and their propagated labels."""

    ontology: Ontology
    training: Batch
    labels: sparse.csr_array

    @property
    def lengths(self) -> np.ndarray:
        return self.training.lengths

    @cached_property
    def aspects(self) -> list[AspectLabels]:
        found = []
        for index in range(len(self.ontology.aspects)):
            labels = self.labels.astype(np.float32)
            labels.data *= self.ontology.aspect[labels.indices] == index
            labels.eliminate_zeros()
            found += [AspectLabels(index, labels)] if labels.nnz else []
        return found


@dataclass
class Scored:
    """`views` are proteins × terms: a predictor's scores under its name, and variants of them for the stack.

    `contexts` are aspects × proteins, and tell the stack how far to trust the scores. `hints`, `counts` and the
    functions in `pairs` give it further features of proteins and terms without proposing a term.
    """

    height: int
    reference: Reference
    views: dict[str, View] = field(default_factory=dict)
    hints: dict[str, View] = field(default_factory=dict)
    counts: dict[str, View] = field(default_factory=dict)
    contexts: dict[str, np.ndarray] = field(default_factory=dict)
    pairs: list[Callable[[np.ndarray, np.ndarray], list[np.ndarray]]] = field(default_factory=list)

    def add(self, name: str, scores: View) -> None:
        """Add the scores of further terms."""
        self.views[name] = replace(scores, floor=FLOOR, ceiling=1).beside(self.views.get(name))

    def hint(self, name: str, values: View) -> None:
        self.hints[name] = values.beside(self.hints.get(name))

    def count(self, name: str, values: View) -> None:
        self.counts[name] = values.beside(self.counts.get(name))

    def add_dense(self, name: str, scores: np.ndarray, terms: np.ndarray) -> None:
        """`scores` has a column for each of `terms`."""
        columns, starts = np.tile(as_indices(terms), self.height), as_indices(np.arange(self.height + 1) * len(terms))
        shape = self.height, len(self.reference.ontology)
        self.add(name, View.of(sparse.csr_array((scores.ravel(), columns, starts), shape)))

    def context(self, name: str, aspect: AspectLabels) -> np.ndarray:
        shape = (len(self.reference.ontology.aspects), self.height)
        return self.contexts.setdefault(name, np.zeros(shape, dtype=np.float32))[aspect.index]


class Predictor(ABC):
    """All that it learns goes in `state`, which is what a model saves. `needs` names a field of `Batch`."""

    needs: str | None = None

    def __init__(self, name: str, reference: Reference, state: Bundle | None = None) -> None:
        self.name, self.reference, self.state = name, reference, state or Bundle()

    @property
    def fitted(self) -> np.ndarray:
        """Flags the training proteins whose labels it may use."""
        return self.state.arrays["fitted"]

    def fit(self, rows: np.ndarray, seed: int, threads: int = 1) -> None:
        """Learn from these training proteins. A later call has more of them."""
        self.state.arrays["fitted"] = np.isin(np.arange(len(self.reference.training)), rows)

    @abstractmethod
    def score(self, batch: Batch) -> Scored: ...
