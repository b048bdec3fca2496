"""A study's settings."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pfp.errors import SettingsError, require_choice, require_choices, require_count
from pfp.workflows.settings import Bags, Data, File

ENSEMBLE_NAMES = ("mean", "ces", *(f"stack_{name}" for name in ("lr", "nb", "rf", "sgd", "ab", "lb", "dt", "knn")))
FEATURE_NAMES = (*(f"{k}mers" for k in range(1, 6)), "embeddings", "domains", "table", "alignment")


@dataclass(frozen=True)
class Terms:
    only: File | Sequence[str] | None = None
    min_positives: int = 201
    max_positives: int | None = None
    aspects: Sequence[str] = ("MF", "BP")

    def __post_init__(self) -> None:
        object.__setattr__(self, "aspects", (self.aspects,) if isinstance(self.aspects, str) else tuple(self.aspects))
        require_count("terms.min_positives", self.min_positives, 1)
        if self.max_positives is not None:
            require_count("terms.max_positives", self.max_positives, self.min_positives)


@dataclass(frozen=True)
class FoldScheme:
    kind: str = "random"
    outer: int = 5
    inner: int = 5
    identity: float = 0.3
    groups: File | None = None

    def __post_init__(self) -> None:
        require_choice("folds", self.kind, ("random", "species", "cluster", "clade", "auto"))
        require_count("folds.outer", self.outer, 2, 100)
        require_count("folds.inner", self.inner, 2, 100)
        if not isinstance(self.identity, int | float) or not 0 <= self.identity <= 1:
            raise SettingsError(f"folds.identity must be a fraction such as 0.3, not {self.identity!r}")


@dataclass(frozen=True)
class Study:
    """`learners` maps names to scikit-learn classifiers; the default is the paper's twelve.

    `predictors` are of the whole ontology, and so are the user's `own`, by name. The report sets each method in
    `focus` against all the others.
    """

    data: Data = field(default_factory=Data)
    terms: Terms = field(default_factory=Terms)
    folds: FoldScheme = field(default_factory=FoldScheme)
    bags: Bags = field(default_factory=Bags)
    unannotated: str = "negative"
    features: Sequence[str] = ("3mers",)
    learners: Mapping[str, Any] | None = None
    ensembles: Sequence[str] = ENSEMBLE_NAMES
    seed: int = 0
    columns: Mapping[str, str | Sequence[str] | None] = field(default_factory=dict)
    predictors: Sequence[str] = ()
    own: Mapping[str, Any] = field(default_factory=dict)
    focus: Sequence[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "data", replace(self.data, evidence=self.data.evidence or "paper"))
        require_choice("labels.unannotated", self.unannotated, ("negative", "drop"))
        require_count("seed", self.seed, 0)
        require_choices("ensemble", self.ensembles, ENSEMBLE_NAMES)
        require_choices("features", self.features, FEATURE_NAMES)
        require_choice("folds", self.folds.kind, ("random", "species", "cluster", "clade"))
        taken = [*ENSEMBLE_NAMES, "protein", "fold", "label"]
        for kind, names in {"predictor": {*self.own, *self.predictors}, "learner": self.learners or ()}.items():
            for name in names:
                if not re.fullmatch(r"\w+", name) or name in taken:
                    raise SettingsError(f"a {kind} cannot be named {name!r}; choose another word")
            taken += names
