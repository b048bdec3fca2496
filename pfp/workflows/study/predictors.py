"""Predictors of the whole ontology in a study. Each is fitted once a split, for all terms, before the jobs start."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from time import process_time

import joblib
import numpy as np
from scipy import sparse

from pfp.data.dataset import Dataset
from pfp.data.folds import Folds, Split
from pfp.ensembles.base_layer import BaseLayer
from pfp.ensembles.out_of_fold import Fold, out_of_fold
from pfp.errors import require_choices
from pfp.evidence.base import Evidence
from pfp.evidence.lineage import LINEAGE
from pfp.model.fitting import Fitting
from pfp.model.validation import STACK
from pfp.predictors.base import Predictor
from pfp.store.arrays import Bundle
from pfp.store.cache import Cache
from pfp.store.digest import digest
from pfp.store.state import parameters
from pfp.workflows.annotation.assembly import choose_predictors, offered_predictors, seeded, unfitted_model
from pfp.workflows.annotation.questions import FUNCTION, QUESTIONS
from pfp.workflows.annotation.train import OTHER_FOLDS, Training
from pfp.workflows.study.bases import code_digests
from pfp.workflows.study.plan import ALGORITHM_VERSION, Method

log = logging.getLogger(__name__)

# Each method's predictors by name: itself, or for the stack those that it combines.
Members = dict[str, dict[str, Predictor]]


def chosen_members(names: Sequence[str], own: Mapping[str, Predictor], at_hand: Collection[str]) -> Members:
    """The stack is that of task=train with its default predictors, and the user's `own`."""
    offered = offered_predictors(own)
    require_choices("predictors", names, [*(name for name, each in offered.items() if each.proposes_terms), STACK])
    single = [name for name in names if name != STACK]
    members = {
        name: {name: each}
        for name, each in (choose_predictors(offered, single, at_hand, True) if single else {}).items()
    }
    if STACK in names:
        choose_predictors(offered, ["alignment_knn"], at_hand, are_required=True)
        members[STACK] = choose_predictors(
            offered, [*QUESTIONS[FUNCTION].predictors, *own], at_hand, are_required=False
        )
    return members


def sources_of(members: Members) -> dict[str, type[Evidence]]:
    return {source: kind for group in members.values() for source, kind in BaseLayer(group).sources.items()}


@dataclass
class CrossFitter:
    """Puts each method's scores for a split in the cache, as these `terms` × the split's test rows."""

    dataset: Dataset
    folds: Folds
    terms: list[int]
    cache: Cache
    seed: int
    threads: int

    def methods(self, members: Members, splits: Iterable[Split]) -> list[Method]:
        methods, splits = [], list(splits)
        for name, given in members.items():
            group = seeded(given, self.seed, self.threads)
            key = self._key(name, group)
            methods.append(method := Method(name, None, f"predicted/{digest(key, self.terms)}", key))
            log.info(f"Cross-fitting {name} on {len(splits)} splits.")
            for split in splits:
                self.cache.get(method.scores_of(split), partial(self._scores, name, group, split))
        return methods

    @cached_property
    def _data_digest(self) -> str:
        dataset = self.dataset
        labels = dataset.direct, dataset.ontology.parents, dataset.ontology.ids
        return digest(joblib.hash((labels, dataset.groups, vars(self.folds))), dataset.proteins["sequence"].to_list())

    def _key(self, name: str, group: dict[str, Predictor]) -> str:
        sources = [self.dataset.evidence[source].values_by_name() for source in (LINEAGE, *BaseLayer(group).sources)]
        settings = [(type(each).__qualname__, parameters(each)) for each in group.values()]
        return digest(
            ALGORITHM_VERSION, name, self._data_digest, joblib.hash((sources, settings)), code_digests(group.values())
        )

    def _scores(self, name: str, group: dict[str, Predictor], split: Split) -> Bundle:
        fold, start = Fold(str(split), *self.folds.rows(split)), process_time()
        if name == STACK:
            scores = self._stacked(group, fold)
        else:
            ((base, evidence),) = out_of_fold(BaseLayer(group), self.dataset, [fold])
            scores = base.term_scores(evidence, self.terms, self.threads)[name]
        return Bundle(notes={"seconds": process_time() - start}).put_sparse("scores", sparse.csr_array(scores.T))

    def _stacked(self, group: dict[str, Predictor], fold: Fold) -> np.ndarray:
        unfitted = unfitted_model(self.dataset, group, True, QUESTIONS[FUNCTION], self.seed)
        model = Fitting(
            unfitted, fold.training, Training.held_out, OTHER_FOLDS, self.seed, self.threads
        ).run_for_scores()
        parts = model.base.map(model.scores, self.dataset.evidence_of(fold.test), self.threads)
        return np.vstack([part[:, self.terms].toarray() for part in parts], dtype=np.float32)
