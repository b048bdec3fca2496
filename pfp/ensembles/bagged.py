"""Learners fitted on balanced bags of one term's proteins."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import process_time
from typing import Any, Self

import numpy as np

from pfp import _core
from pfp.data.labels import LEFT_OUT, POSITIVE
from pfp.ensembles.out_of_fold import Fold, out_of_fold
from pfp.errors import PfpError, one_line
from pfp.evidence.matrix import FeatureMatrix
from pfp.learners.bag import Bag, Queries
from pfp.learners.base import BagModel, Learner
from pfp.learners.foreign import as_learner
from pfp.store.digest import derive_seed

SHARED = "(shared)"


@dataclass
class LabelledRows:
    """A feature matrix, and for each of its rows POSITIVE, NEGATIVE or LEFT_OUT."""

    features: FeatureMatrix
    labels: np.ndarray

    def evidence_of(self, rows: np.ndarray) -> Queries:
        return Queries(self.features, rows)


def learners_on(features: str, learners: Mapping[str, Any], plain: str = "3mers") -> dict[str, Learner]:
    """On the set `plain` a learner keeps its own name, and elsewhere it is `name@set`."""
    return {
        name if features == plain else f"{name}@{features}": as_learner(name, each) for name, each in learners.items()
    }


@dataclass
class BaggedLearners:
    """Each learner's score is its mean over the bags, which they share with their indexes.

    Seeds derive from the `place`: the seed, the term and the fold. `seconds` is CPU time, by learner and for the
    indexes.
    """

    learners: Mapping[str, Learner]
    count: int
    bootstrap: bool
    place: tuple[Any, ...] = ()

    def __post_init__(self) -> None:
        self.models: dict[str, list[BagModel]] = {}
        self.seconds: dict[str, float] = defaultdict(float)
        self._by_column = any(learner.searches_splits for learner in self.learners.values())

    def for_fold(self, name: str | int) -> Self:
        return replace(self, place=(*self.place, name))

    def bags(self, data: LabelledRows, rows: np.ndarray) -> Iterator[Bag]:
        rows = rows[data.labels[rows] != LEFT_OUT]
        labels = data.labels[rows] == POSITIVE
        for number in range(self.count):
            drawn = _core.draw_bag(labels, self.bootstrap, derive_seed(*self.place, number))
            yield Bag(data.features, rows[drawn], labels[drawn])

    def fit(self, data: LabelledRows, rows: np.ndarray) -> Self:
        """`rows` are sorted, as int32."""
        self.models = {name: [] for name in self.learners}
        for number, bag in enumerate(self.bags(data, rows)):
            with self._running(SHARED):
                _ = self._by_column and bag.columns
            for name, learner in self.learners.items():
                with self._running(name):
                    self.models[name].append(learner.learn(bag, derive_seed(*self.place, number, name)))
        return self

    def score(self, queries: Queries) -> dict[str, np.ndarray]:
        scores = {}
        with self._running(SHARED):
            _ = self._by_column and queries.columns
        for name, models in self.models.items():
            with self._running(name):
                scores[name] = models[0].mean_score(models, queries).astype(np.float32)
                if not np.isfinite(scores[name]).all():
                    raise ValueError("its scores are not all finite")
        return scores

    def out_of_fold_scores(self, data: LabelledRows, folds: Iterable[Fold]) -> np.ndarray:
        """The test rows of one fold after another × the learners."""
        scores = (fitted.score(queries) for fitted, queries in out_of_fold(self, data, folds))
        return np.vstack([np.column_stack(list(each.values())) for each in scores])

    @contextmanager
    def _running(self, name: str) -> Iterator[None]:
        start = process_time()
        try:
            yield
        except Exception as error:
            raise PfpError(f"learner {name} failed: {one_line(error)}") from error
        self.seconds[name] += process_time() - start
