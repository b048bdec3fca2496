"""Training a model, from its settings and files."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Any, Self

import numpy as np

from pfp.data.constraints import TaxonConstraints
from pfp.data.dataset import Dataset
from pfp.data.labels import NEGATIVE, POSITIVE, term_labels
from pfp.ensembles.base_layer import BaseLayer
from pfp.errors import InputError, ProgramError, SettingsError, require_choice, require_choices, require_count
from pfp.evidence.clades import CladeInference
from pfp.evidence.embeddings import Embeddings
from pfp.evidence.expression import Expression
from pfp.evidence.hits import Hits
from pfp.evidence.known import Known
from pfp.evidence.search import REPRESENTATIVE, TWO_STAGES, Search, for_training, representatives
from pfp.external import diamond
from pfp.external.jobs import Runner
from pfp.model.classes import TERM_ENSEMBLE
from pfp.model.fitting import Fitting
from pfp.model.model import Model
from pfp.predictors.base import Predictor
from pfp.workflows.annotation.assembly import choose_predictors, offered_predictors, seeded, unfitted_model
from pfp.workflows.annotation.questions import FUNCTION, QUESTIONS
from pfp.workflows.folding import clade_groups, protein_groups
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Bags, Data, Tissues
from pfp.workflows.sources import TrainingEvidence, named_sources
from pfp.workflows.study.settings import ENSEMBLE_NAMES, FEATURE_NAMES, FoldScheme, Terms
from pfp.workflows.study.terms import chosen_terms

log = logging.getLogger(__name__)

FEWEST_PROTEINS = 100
# From this size, a second stage of search pays for the clustering that it needs.
LARGE_REFERENCE = 100_000
# Clades differ, so the stack sees them all. Proteins that are held out by chance are alike in any fold.
CLADE_FOLDS, OTHER_FOLDS = 10, 3


@dataclass(frozen=True)
class PerTerm:
    """The study's keys, for the predictor term_ensemble."""

    terms: Terms = field(default_factory=Terms)
    features: Sequence[str] = ("3mers",)
    learners: Mapping[str, Any] | None = None
    ensemble: str = "stack_lr"
    bags: Bags = field(default_factory=Bags)
    unannotated: str = "negative"

    def __post_init__(self) -> None:
        require_choice("ensemble", self.ensemble, ENSEMBLE_NAMES)
        require_choices("features", self.features, FEATURE_NAMES)
        require_choice("labels.unannotated", self.unannotated, ("negative", "drop"))


@dataclass(frozen=True)
class Training:
    """The keys of task=train."""

    data: Data = field(default_factory=Data)
    question: str = FUNCTION
    predictors: Sequence[str] | None = None
    own: Mapping[str, Predictor] = field(default_factory=dict)
    stack: bool = True
    held_out: int = 20_000
    folds: FoldScheme = field(default_factory=lambda: FoldScheme("auto"))
    filip: Tissues = field(default_factory=Tissues)
    per_term: PerTerm = field(default_factory=PerTerm)
    seed: int = 0

    def __post_init__(self) -> None:
        require_count("held_out", self.held_out, 30)
        require_choice("question", self.question, QUESTIONS)
        object.__setattr__(
            self, "data", replace(self.data, evidence=self.data.evidence or QUESTIONS[self.question].evidence)
        )
        if self.data.constraints and not self.data.taxonomy:
            raise SettingsError("data.constraints needs data.taxonomy, to tell which clades a taxon is in")
        if self.predictors is None and not diamond.is_installed() and Hits.kind not in named_sources(self.data):
            advice = "or name predictors that need no hits, with predictors=[...]"
            raise ProgramError(f"training needs DIAMOND, which is not on the PATH; {diamond.INSTALL}, {advice}")


class Trainer:
    """Making one reads and checks all the input; `train` then does the work."""

    @classmethod
    def from_files(cls, settings: Training, inputs: Inputs, runner: Runner) -> Self:
        return cls(settings, inputs.dataset(settings.data, keeps_electronic=True), inputs, runner)

    def __init__(self, settings: Training, dataset: Dataset, inputs: Inputs, runner: Runner) -> None:
        self.settings, self.inputs, self.runner = settings, inputs, runner
        self.question = QUESTIONS[settings.question]
        self.dataset = self._usable(dataset)
        self.gatherer = TrainingEvidence(self.dataset, settings.data, inputs, runner, settings.filip)
        self.predictors = self._predictors()
        self.sources = BaseLayer(self.predictors).sources
        self._refuse_unused()
        log.info(f"Predictors: {', '.join(self.predictors)}.")
        self.gatherer.read(self.sources)
        self.constraints = TaxonConstraints.none(dataset.ontology)
        if settings.data.constraints:
            self.constraints = TaxonConstraints.load(inputs.folder(settings.data.constraints), dataset.ontology)
        self.folds = self._folds()
        self._is_searched = Hits.kind in self.sources and Hits.kind not in self.gatherer.files
        self._is_large = self._is_searched and self.question.new_genomes and len(self.dataset) >= LARGE_REFERENCE
        # A large reference is grouped by the clusters that its search needs anyway.
        is_later = self._is_large and self.folds.kind == "cluster" and not self.folds.groups
        grouping = self.dataset, self.folds, settings.seed, inputs, self.gatherer.homologues
        self._groups = None if is_later else protein_groups(*grouping)

    def _usable(self, dataset: Dataset) -> Dataset:
        """Only term_ensemble learns from proteins without annotations."""
        annotated = np.flatnonzero(np.diff(dataset.direct.indptr))
        if (count := dataset.proteins["sequence"].gather(annotated).n_unique()) < FEWEST_PROTEINS:
            raise InputError(f"training needs {FEWEST_PROTEINS} annotated sequences, and has {count}")
        return dataset if TERM_ENSEMBLE in (self.settings.predictors or ()) else dataset.subset(annotated)

    def _predictors(self) -> dict[str, Predictor]:
        settings, offered = self.settings, offered_predictors(self.settings.own)
        at_hand = [Known.kind, *self.gatherer.files, *[Hits.kind] * diamond.is_installed()]
        at_hand += [Expression.kind] * (settings.filip.expression is not None)
        if settings.predictors is None:
            chosen = choose_predictors(offered, self.question.predictors, at_hand, are_required=False)
            if settings.own:
                chosen |= choose_predictors(offered, list(settings.own), at_hand, are_required=True)
        else:
            require_choices("predictors", settings.predictors, [*offered, TERM_ENSEMBLE])
            if TERM_ENSEMBLE in settings.predictors:
                offered[TERM_ENSEMBLE] = self._term_ensemble()
            chosen = choose_predictors(offered, settings.predictors, at_hand, are_required=True)
        if not settings.stack and len(chosen) > 1:
            raise SettingsError("stack=false makes a model of one predictor; name it with predictors=")
        return seeded(chosen, settings.seed, self.runner.threads_here)

    def _term_ensemble(self) -> Predictor:
        from pfp.ensembles.term_ensemble import TermEnsemble
        from pfp.learners.base import Learner

        given, ids = self.settings.per_term, self.dataset.ontology.ids
        for name, learner in (given.learners or {}).items():
            if not (isinstance(learner, Learner) and type(learner).__module__.startswith("pfp.")):
                raise SettingsError(f"the learner {name} cannot be saved without pickle; train with pfp's own learners")
        terms, drops = chosen_terms(self.dataset, given.terms), given.unannotated == "drop"
        for term, labels in zip(terms, term_labels(self.dataset, terms, drops), strict=True):
            if min((labels == POSITIVE).sum(), (labels == NEGATIVE).sum()) < 20:
                raise SettingsError(f"term_ensemble needs terms with 20 positives and 20 negatives, unlike {ids[term]}")
        return TermEnsemble(
            terms=[ids[term] for term in terms],
            features=list(given.features),
            ensemble=given.ensemble,
            n_bags=given.bags.count,
            bootstrap=given.bags.bootstrap,
            n_folds=self.settings.folds.inner,
            drops_unannotated=drops,
            study_seed=self.settings.seed,
            learners=given.learners,
        )

    def _refuse_unused(self) -> None:
        given = {name: f"data.{name}" for name in self.gatherer.files}
        given |= {Expression.kind: "filip.expression"} if self.settings.filip != Tissues() else {}
        for name, key in given.items():
            if name not in self.sources and not (name == Hits.kind and self.settings.folds.kind == "cluster"):
                raise SettingsError(
                    f"{key} is not used by any of the predictors; leave it out, or name one that needs it"
                )

    def _folds(self) -> FoldScheme:
        given = self.settings.folds
        if given.kind != "auto":
            return given
        if not (self.settings.data.taxonomy and self.question.new_genomes):
            return replace(given, kind="random")
        sizes = np.unique(clade_groups(self.dataset, self.settings.seed), return_counts=True)[1]
        if len(sizes) < CLADE_FOLDS or sizes.max() > len(self.dataset) / 2:
            log.info("The proteins are of too few clades to hold any out, so they are held out at random.")
            return replace(given, kind="random")
        return replace(given, kind="clade")

    def fitting(self) -> Fitting:
        """The model, with all its evidence but the held-out proteins' hits."""
        settings, dataset, evidence = self.settings, self.dataset, self.gatherer.evidence
        columns = {} if self._groups is None else {"group": self._groups}
        if self._is_large:
            clusters = representatives(dataset.proteins["sequence"], self.inputs.cache, self.runner.threads_here)
            columns = {"group": clusters, REPRESENTATIVE: clusters} | columns
        if any(each.fits_on_hits for each in self.predictors.values()):
            self.gatherer.search_all()
        evidence = evidence.computed()
        narrowed = {name: each.narrowed() for name, each in evidence.sources.items() if isinstance(each, Embeddings)}
        dataset = replace(dataset.with_columns(**columns), evidence=evidence.with_sources(narrowed))
        model = unfitted_model(dataset, self.predictors, settings.stack, self.question, settings.seed)
        model.constraints = self.constraints
        model.stages = TWO_STAGES if self._is_large else model.stages
        model.clade_inference = CladeInference() if self._knows_enough_clades() else None
        if self._is_searched:
            search = Search(dataset.proteins, for_training(model.stages), self.inputs.cache, self.runner)
            dataset.evidence.computers[Hits.kind] = search
        model.card = self._card()
        n_folds = CLADE_FOLDS if self.folds.kind in ("clade", "species") else OTHER_FOLDS
        return Fitting(
            model, np.arange(len(dataset)), settings.held_out, n_folds, settings.seed, self.runner.threads_here
        )

    def _knows_enough_clades(self) -> bool:
        """Hits tell a file's clade only if the reference could have pointed elsewhere."""
        domains = self.gatherer.evidence["lineage"].domains_of_life
        return Hits.kind in self.sources and int((domains.mean(axis=0) >= 0.005).sum()) > 1

    def _card(self) -> dict[str, Any]:
        """Without paths: a model is made to be moved and shared."""
        settings = self.settings
        return {
            "question": settings.question,
            "pfp": version("pfp"),
            "proteins": len(self.dataset),
            "ontology": self.dataset.ontology.version,
            "settings": {
                "evidence": settings.data.evidence,
                "folds": self.folds.kind,
                "held_out": settings.held_out,
                "seed": settings.seed,
            },
        }

    def train(self) -> Model:
        model = self.fitting().run()
        # The held-out proteins' hits are large, and a model does not keep them.
        model.dataset.evidence = model.dataset.evidence.without(
            *(name for name, kind in self.sources.items() if not kind.is_kept)
        )
        return model
