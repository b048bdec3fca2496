"""Training: predictors on most proteins, the stack on their scores for the rest, then the predictors on all."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from typing import Any

import numpy as np

from pfp.data.dataset import Dataset
from pfp.data.labels import POSITIVE, term_labels
from pfp.ensembles.catalogue import ENSEMBLES
from pfp.ensembles.heterogeneous import HeterogeneousEnsemble
from pfp.ensembles.stack import Stack
from pfp.ensembles.term_ensemble import TermEnsemble
from pfp.errors import InputError, SettingsError, require_choice, require_count
from pfp.external import diamond
from pfp.features.homology import Hits
from pfp.features.tissues import TissueExpression
from pfp.learners.base import Learner
from pfp.predictors.base import Batch, Reference
from pfp.store.arrays import Bundle
from pfp.store.digest import derive_seed, digest
from pfp.workflows.annotation import holdout
from pfp.workflows.annotation.catalogue import EVIDENCE_KEYS, choose_predictors, predictor_kind
from pfp.workflows.annotation.evidence import HITS_A_QUERY, Sources
from pfp.workflows.annotation.model import Model
from pfp.workflows.annotation.validation import validate
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Bags, Data, Tissues
from pfp.workflows.study.settings import Terms
from pfp.workflows.study.terms import chosen_terms

log = logging.getLogger(__name__)

FEWEST_PROTEINS = 100


@dataclass(frozen=True)
class Training:
    """`terms`, `learners`, `ensemble` and `bags` are for the predictor term_ensemble."""

    data: Data = field(default_factory=Data)
    predictors: Sequence[str] | None = None
    stack: bool = True
    held_out: int = 20_000
    filip: Tissues = field(default_factory=Tissues)
    terms: Terms = field(default_factory=Terms)
    learners: Mapping[str, Any] | None = None
    ensemble: str = "stack_lr"
    bags: Bags = field(default_factory=Bags)
    seed: int = 0

    def __post_init__(self) -> None:
        require_count("held_out", self.held_out, 30)
        require_choice("ensemble", self.ensemble, ENSEMBLES)


class Trainer:
    """Making one reads and checks all the input; `train` then does the work."""

    def __init__(self, settings: Training, dataset: Dataset, inputs: Inputs, threads: int) -> None:
        self.settings, self.inputs, data = settings, inputs, settings.data
        self.dataset = dataset = dataset.subset(np.flatnonzero(np.diff(dataset.direct.indptr)))
        if dataset.sequence_groups.max() + 1 < FEWEST_PROTEINS:
            raise InputError(
                f"training needs {FEWEST_PROTEINS} annotated sequences, and has {dataset.sequence_groups.max() + 1}"
            )
        at_hand = {need for need, key in EVIDENCE_KEYS.items() if getattr(data, key)} | (
            {"hits"} if diamond.is_installed() else set()
        )
        names = choose_predictors(
            settings.predictors, at_hand | ({"expression"} if settings.filip.expression else set())
        )
        if not settings.stack and len(names) > 1:
            raise SettingsError("stack=false makes a model of one predictor; name it with predictors=")
        needs = {predictor_kind(name).needs for name in names}
        self.sources = Sources(dataset.ontology, dataset.domains_of_life, threads, inputs)
        for need in needs - {None, "embeddings", "expression"}:
            setattr(self.sources, str(need), inputs.optional(getattr(data, EVIDENCE_KEYS[str(need)])))
        if "embeddings" in needs:
            self.sources.embeddings = inputs.embedder(str(data.embeddings), threads)
        if "expression" in needs:
            self.sources.expression = TissueExpression(dataset.ontology, inputs.atlas(settings.filip))
        log.info(f"Predictors: {', '.join(names)}.")
        if settings.predictors is None and "hits" not in at_hand:
            log.info("DIAMOND is not on the PATH, so the model has no alignment predictors and will be far weaker.")
        per_term = self._per_term() if "term_ensemble" in names else {}
        training = self.sources.batch(dataset.proteins)
        reference = Reference(dataset.ontology, training, dataset.propagated)
        self.model = Model(
            reference,
            {name: predictor_kind(name)(name, reference) for name in names},
            Stack(reference),
            {"stacked": bool(settings.stack)},
        )
        if isinstance(ensemble := self.model.predictors.get("term_ensemble"), TermEnsemble):
            vars(ensemble).update(per_term, twins=dataset.sequence_groups)

    def _per_term(self) -> dict[str, Any]:
        settings, ontology = self.settings, self.dataset.ontology
        for name, learner in (settings.learners or {}).items():
            if not (isinstance(learner, Learner) and type(learner).__module__.startswith("pfp.")):
                raise SettingsError(f"the learner {name} cannot be saved without pickle; train with pfp's own learners")
        terms = chosen_terms(self.dataset, settings.terms)
        labels = dict(zip(terms, term_labels(self.dataset, terms), strict=True))
        small = [
            ontology.ids[term] for term, each in labels.items() if min((each == POSITIVE).sum(), (each == 0).sum()) < 20
        ]
        if small:
            raise SettingsError(f"term_ensemble needs terms with 20 positives and 20 negatives, unlike {small[0]}")
        template = HeterogeneousEnsemble(
            settings.learners, settings.ensemble, settings.bags.count, settings.bags.bootstrap
        )
        return {"labels": labels, "template": template}

    def held_out(self) -> tuple[np.ndarray, list[tuple[np.ndarray, Batch]]]:
        """The rows for the predictors; and the rows for the stack and for validation, each with their batch."""
        random, training = (
            np.random.default_rng(derive_seed(self.settings.seed, "held out")),
            self.model.reference.training,
        )
        fitting, stacking, checking = holdout.split(self.dataset.sequence_groups, self.settings.held_out, random)
        held = np.union1d(stacking, checking)
        batch = training.take(held)
        if "hits" in self.model.needs:
            batch.hits = self._hits(batch, training)
        parts = [batch.take(np.searchsorted(held, rows)) for rows in (stacking, checking)]
        return fitting, [(stacking, holdout.like_queries(parts[0], len(training), random)), (checking, parts[1])]

    def _hits(self, batch: Batch, training: Batch) -> Hits:
        if self.sources.hits:
            return self.sources.search(batch.proteins, training.proteins)
        log.info(f"Searching {len(batch):,} held-out proteins with DIAMOND.")
        key = digest(
            batch.proteins["sequence"].to_list(),
            training.proteins["sequence"].to_list(),
            HITS_A_QUERY,
            diamond.version(),
        )
        found = self.inputs.cache.get(
            f"hits/{key}", lambda: Bundle(vars(self.sources.search(batch.proteins, training.proteins)))
        )
        return Hits(**found.arrays)

    def fit_predictors(self, rows: np.ndarray) -> None:
        log.info(f"Fitting the predictors on {len(rows):,} proteins.")
        for name, predictor in self.model.predictors.items():
            predictor.fit(rows, derive_seed(self.settings.seed, name), self.sources.threads)

    def fit_stack(self, rows: np.ndarray, batch: Batch) -> None:
        log.info(f"Fitting the stack on {len(rows):,} held-out proteins.")
        stack = self.model.stack
        parts = self.model.from_evidence(lambda part, said: stack.candidates(said, part), batch, self.sources.threads)
        stack.fit(rows, parts, derive_seed(self.settings.seed, "stack"), self.sources.threads)

    def train(self) -> Model:
        model, settings = self.model, self.settings
        fitting, (stacking, checking) = self.held_out()
        self.fit_predictors(fitting)
        model.stack.note_terms(fitting)
        if settings.stack:
            self.fit_stack(*stacking)
        model.card |= validate(model, checking[1], checking[0], self.sources.threads)
        self.fit_predictors(everyone := np.arange(len(model.reference.training)))
        model.stack.companions.fit(model.reference, everyone)
        model.card |= {
            "pfp": version("pfp"),
            "proteins": len(model.reference.training),
            "ontology": model.reference.ontology.version,
            # Without paths: a model is made to be moved and shared.
            "settings": asdict(replace(settings, data=Data(), learners=None, terms=Terms(), filip=Tissues()))
            | {"data": {"evidence": settings.data.evidence}},
            "domains_of_life": {str(taxon): domain for taxon, domain in self.sources.domains.items()},
        }
        return model
