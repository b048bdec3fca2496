"""What every predictor takes and gives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from pfp.data.dataset import Dataset
from pfp.data.ontology import Ontology
from pfp.evidence.base import Evidence, EvidenceSet
from pfp.predictors.shared.transfer import View
from pfp.store.state import NOT_SAVED

# The name of a predictor's own score, among all that it says.
SCORE = "score"
PairFeature = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass
class Scored:
    """What is said about `height` proteins, all of it by name.

    Attributes
    ----------
    scores
        Proteins × terms, from 0 to 1. They propose terms to the stack. A predictor's own is named SCORE.
    hints, counts
        Proteins × terms, which describe a term without proposing it. The stack takes the logarithm of a count.
    contexts
        Aspects × proteins, which tell the stack how far to trust the scores.
    pairs
        Functions from the rows and terms of some pairs to a value for each.
    support
        For each protein, how much evidence there is about that very protein.
    absent
        The predictors that had no evidence about any of these proteins.
    """

    height: int
    ontology: Ontology
    scores: dict[str, View] = field(default_factory=dict)
    hints: dict[str, View] = field(default_factory=dict)
    counts: dict[str, View] = field(default_factory=dict)
    contexts: dict[str, np.ndarray] = field(default_factory=dict)
    pairs: dict[str, PairFeature] = field(default_factory=dict)
    support: dict[str, np.ndarray] = field(default_factory=dict)
    absent: set[str] = field(default_factory=set)

    def add(self, name: str, scores: View) -> None:
        """Add the scores of further terms."""
        self.scores[name] = scores.beside(self.scores.get(name))

    def add_dense(self, name: str, scores: np.ndarray, terms: np.ndarray) -> None:
        """`scores` has a column for each of `terms`."""
        columns = np.tile(terms.astype(np.int32), self.height)
        starts = np.arange(self.height + 1, dtype=np.int32) * np.int32(len(terms))
        self.add(name, View.of(sparse.csr_array((scores.ravel(), columns, starts), (self.height, len(self.ontology)))))

    def hint(self, name: str, values: View) -> None:
        self.hints[name] = values.beside(self.hints.get(name))

    def count(self, name: str, values: View) -> None:
        self.counts[name] = values.beside(self.counts.get(name))

    def context(self, name: str, aspect: int | slice, values: np.ndarray) -> None:
        shape = (len(self.ontology.aspects), self.height)
        self.contexts.setdefault(name, np.zeros(shape, dtype=np.float32))[aspect] = values

    def include(self, prefix: str, part: Scored, rows: np.ndarray, floor: float) -> None:
        """Add all that one predictor said about the sorted `rows`, each name under its `prefix`."""
        for name, view in part.scores.items():
            self.scores[f"{prefix}.{name}"] = replace(view.spread(rows, self.height), floor=floor, ceiling=1)
        self.hints |= {f"{prefix}.{name}": view.spread(rows, self.height) for name, view in part.hints.items()}
        self.counts |= {f"{prefix}.{name}": view.spread(rows, self.height) for name, view in part.counts.items()}
        self.contexts |= {f"{prefix}.{name}": self._spread(values, rows) for name, values in part.contexts.items()}
        self.pairs |= {f"{prefix}.{name}": self._spread_pairs(each, rows) for name, each in part.pairs.items()}
        for values in part.support.values():
            self.support[prefix] = self._spread(values, rows)

    def _spread(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        spread = np.zeros((*values.shape[:-1], self.height), dtype=np.float32)
        spread[..., rows] = values
        return spread

    def _spread_pairs(self, feature: PairFeature, present: np.ndarray) -> PairFeature:
        places = self._spread(np.arange(1, len(present) + 1), present).astype(np.int32) - 1
        return lambda rows, terms: feature(places[rows].clip(0), terms) * (places[rows] >= 0)


@dataclass(kw_only=True)
class Predictor(ABC):
    """Turns evidence into scores of proteins against terms.

    A subclass is a dataclass of its parameters, which a saved model holds. As in scikit-learn, what `fit` learns goes
    in attributes that end in `_`. They may hold arrays, sparse matrices, numbers and text, and lists and dicts of
    those.

    Parameters
    ----------
    source : str, optional
        The name of the source to use, if there are several of the kind that it `needs`.
    floor : float
        Scores under this count as 0.
    least_support : float
        Evidence must exceed this to support a call, whatever decoys show.
    random_state, n_jobs : int
        Training sets both.

    Attributes
    ----------
    needs : subclass of Evidence, or None
        `score` is only ever given proteins that have this evidence.
    is_slow : bool
        Whether fitting takes so long that training should do it for only one fold.
    fits_on_hits : bool
        Whether `fit` needs the hits of the training proteins themselves, which are otherwise not searched for.
    proposes_terms : bool
        Whether it has a score of its own.

    Examples
    --------
    >>> @dataclass
    ... class Frequency(Predictor):
    ...     def fit(self, dataset, rows):
    ...         self.shares_ = dataset.propagated[rows].mean(axis=0)
    ...         return self
    ...
    ...     def score(self, evidence):
    ...         return np.tile(self.shares_, (len(evidence), 1))
    """

    needs: ClassVar[type[Evidence] | None] = None
    is_slow: ClassVar[bool] = False
    fits_on_hits: ClassVar[bool] = False
    proposes_terms: ClassVar[bool] = True

    source: str | None = None
    floor: float = 0.002
    least_support: float = 0
    random_state: int = 0
    n_jobs: int = field(default=1, metadata=NOT_SAVED)

    @property
    def source_name(self) -> str:
        return self.source or (self.needs.kind if self.needs else "")

    @property
    def sources(self) -> dict[str, type[Evidence]]:
        """The kind of each source that it needs."""
        return {self.source_name: self.needs} if self.needs else {}

    def fit(self, dataset: Dataset, rows: np.ndarray) -> Self:
        """Learn from these `rows` of the dataset, and from no other protein's labels."""
        self.dataset = dataset
        self.fitted_ = np.zeros(len(dataset), dtype=bool)
        self.fitted_[rows] = True
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)
        return self

    @abstractmethod
    def score(self, evidence: EvidenceSet) -> Scored | np.ndarray | sparse.sparray:
        """A matrix of proteins × the ontology's terms, from 0 to 1, or a Scored that says more. Threads share this."""
