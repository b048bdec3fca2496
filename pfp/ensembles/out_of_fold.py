"""The one loop that scores proteins with predictors that never saw their labels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np


class Fold(NamedTuple):
    """Sorted rows to fit on and to score. Seeds derive from its `name`, never from the order of work."""

    name: str | int
    training: np.ndarray
    test: np.ndarray


class FoldSource(Protocol):
    """A Dataset, or one term's LabelledRows."""

    def evidence_of(self, rows: np.ndarray) -> Any: ...


class Fittable(Protocol):
    """A BaseLayer of predictors or, as the quick path for one term, learners that share their bags."""

    def for_fold(self, name: str | int) -> Self: ...

    def fit(self, data: Any, rows: np.ndarray) -> Self: ...


F = TypeVar("F", bound=Fittable)


def out_of_fold(template: F, data: FoldSource, folds: Iterable[Fold]) -> Iterator[tuple[F, Any]]:
    """For each fold, a copy of `template` fitted on its training rows, and the evidence that the copy is to score."""
    for fold in folds:
        yield template.for_fold(fold.name).fit(data, fold.training), data.evidence_of(fold.test)
