"""What a study's jobs need to know. It is small: the large arrays lie in the cache, under the names here."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from pfp.data.folds import Split
from pfp.learners.base import Learner
from pfp.store.cache import Cache
from pfp.workflows.settings import Bags

# Raise this with any change to the scores of a learner or an ensemble, so that no cache serves the old ones.
ALGORITHM_VERSION = 4


@dataclass(frozen=True)
class Term:
    """`row` is its place among the labels, `folds` its outer folds, and `key` hashes its labels, folds and bags."""

    id: str
    name: str
    aspect: str
    level: int | None
    positives: int
    negatives: int
    row: int
    folds: tuple[int, ...]
    key: str

    @property
    def cost(self) -> int:
        """Roughly proportional to the time that it takes."""
        return len(self.folds) * (min(self.positives, self.negatives) + 100)


@dataclass(frozen=True)
class Method:
    """A learner on the features in a cache `entry` or, without one, a predictor whose scores are there.

    `key` hashes all that its scores depend on, apart from the term.
    """

    name: str
    learner: Learner | None
    entry: str
    key: str

    def scores_of(self, split: Split) -> str:
        """A predictor's entry for the split."""
        return f"{self.entry}/{split}"


@dataclass(frozen=True)
class Plan:
    """The ensembles combine the `bases`. The `predictors` only stand beside them."""

    cache: Cache
    out: Path
    identity: str
    labels: str
    terms: list[Term]
    bases: list[Method]
    predictors: list[Method]
    ensembles: list[str]
    bags: Bags
    seed: int
    pieces_a_fold: int
    list_neighbours: bool
    by_species: bool
