"""Choosing predictors by name, and putting a model together from them, still unfitted."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from pfp.data.constraints import TaxonConstraints
from pfp.data.dataset import Dataset
from pfp.ensembles.base_layer import BaseLayer
from pfp.ensembles.cooccurrence import Cooccurrence
from pfp.ensembles.term_statistics import TermStatistics
from pfp.errors import SettingsError
from pfp.evidence.expression import Expression
from pfp.evidence.hits import Hits
from pfp.evidence.search import ONE_STAGE
from pfp.external.diamond import INSTALL
from pfp.model.model import Model
from pfp.model.validation import STACK
from pfp.predictors.base import Predictor
from pfp.predictors.catalogue import PREDICTORS
from pfp.store.digest import derive_seed
from pfp.workflows.annotation.questions import Question


def offered_predictors(own: Mapping[str, Predictor]) -> dict[str, Predictor]:
    """pfp's predictors with their defaults, and the user's `own`, which may replace them."""
    for name, predictor in own.items():
        if not isinstance(predictor, Predictor):
            raise SettingsError(f"own.{name} must be a subclass of pfp.Predictor, not {type(predictor).__name__}")
        if not re.fullmatch(r"\w+", name, re.ASCII) or name in (STACK, "protein", "term", "score", "name", "label"):
            raise SettingsError(f"a predictor cannot be named {name!r}; choose another word")
    return {name: kind() for name, kind in PREDICTORS.items()} | dict(own)


def choose_predictors(
    offered: Mapping[str, Predictor], names: Sequence[str], at_hand: Collection[str], are_required: bool
) -> dict[str, Predictor]:
    """Each once for every source `at_hand` of the kind that it needs. On the source `kind.word` it is `name@word`."""
    chosen: dict[str, Predictor] = {}
    for name in (name for name in offered if name in names):
        found = _on_sources(name, offered[name], at_hand)
        if are_required and not found:
            lacking = next(source for source in offered[name].sources if source not in at_hand)
            special = {Hits.kind: f"data.hits or DIAMOND; {INSTALL}", Expression.kind: "filip.expression"}
            raise SettingsError(f"the predictor {name} needs {special.get(lacking, f'data.{lacking}')}")
        chosen |= found
    if not any(predictor.proposes_terms for predictor in chosen.values()):
        raise SettingsError(f"{', '.join(chosen)} only weighs what other predictors propose; name one of those too")
    return chosen


def _on_sources(name: str, predictor: Predictor, at_hand: Collection[str]) -> dict[str, Predictor]:
    found = {name: predictor} if all(source in at_hand for source in predictor.sources) else {}
    if predictor.needs and not predictor.source:
        for source in at_hand:
            kind, _, word = source.partition(".")
            if word and kind == predictor.needs.kind:
                found[f"{name}@{word}"] = replace(predictor, source=source)
    return found


def seeded(predictors: Mapping[str, Predictor], seed: int, threads: int) -> dict[str, Predictor]:
    """Unfitted copies."""
    return {
        name: replace(predictor, random_state=derive_seed(seed, name) % 2**31, n_jobs=threads)
        for name, predictor in predictors.items()
    }


def unfitted_model(
    dataset: Dataset, predictors: dict[str, Predictor], is_stacked: bool, question: Question, seed: int
) -> Model:
    """It has no constraints, and searches in one stage."""
    base = BaseLayer(predictors, TermStatistics(), Cooccurrence()) if is_stacked else BaseLayer(predictors)
    random_state = derive_seed(seed, STACK) % 2**30
    stack = replace(question.stack, random_state=random_state) if is_stacked else None
    optional = [
        source
        for source in base.sources
        if any(each.proposes_terms and source not in each.sources for each in predictors.values())
    ]
    return Model(
        dataset,
        base,
        stack,
        replace(question.calls),
        TaxonConstraints.none(dataset.ontology),
        ONE_STAGE,
        None,
        optional,
        known_stack=replace(question.known_stack, random_state=random_state) if base.on_known else None,
    )
