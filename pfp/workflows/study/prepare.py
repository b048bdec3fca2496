"""From settings to a plan: read and check everything, before any fitting."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn import config_context

from pfp.data.dataset import Dataset
from pfp.data.folds import Folds, Split
from pfp.data.labels import NEGATIVE, POSITIVE, term_labels
from pfp.data.problem import load_problem
from pfp.errors import SettingsError
from pfp.evidence.feature_sets import ALIGNMENT, KINDS
from pfp.evidence.hits import Hits
from pfp.evidence.matrix import FeatureMatrix
from pfp.evidence.scores import OutsideScores
from pfp.external import diamond
from pfp.external.jobs import Runner
from pfp.formats.layout import ColumnNames
from pfp.formats.term_list import term_file
from pfp.learners import NearestNeighbour, paper_learners
from pfp.predictors.catalogue import ALIGNMENT_PREDICTORS
from pfp.store import runs
from pfp.store.arrays import Bundle
from pfp.store.cache import Cache
from pfp.store.digest import digest
from pfp.workflows.folding import FoldCheck, protein_folds, table_folds
from pfp.workflows.inputs import Inputs, or_example
from pfp.workflows.settings import EXAMPLE, Tissues
from pfp.workflows.sources import TrainingEvidence, named_sources
from pfp.workflows.study import folder
from pfp.workflows.study.bases import learner_methods, store_features, store_matrix
from pfp.workflows.study.context import study_context
from pfp.workflows.study.focus import in_focus
from pfp.workflows.study.plan import ALGORITHM_VERSION, Method, Plan, Term
from pfp.workflows.study.predictors import CrossFitter, Members, chosen_members, sources_of
from pfp.workflows.study.settings import ENSEMBLE_NAMES, Study, Terms
from pfp.workflows.study.terms import chosen_terms

log = logging.getLogger(__name__)

# A term's id, name, aspect and level, and its labels.
_Candidate = tuple[tuple[str, str, str, int | None], np.ndarray]


@dataclass
class _Material:
    """What a study is made of, whether it came from proteins or from a table."""

    ids: pl.Series
    folds: Folds
    fold_names: list[str]
    terms: list[Term]
    labels: np.ndarray
    bases: list[Method]
    predictors: list[Method] = field(default_factory=list)
    dataset: Dataset | None = None


def prepare(study: Study, out: Path | None, store: Cache, threads: int, config: dict[str, Any] | None = None) -> Plan:
    """`config` is recorded with the run."""
    if study.data.is_empty and study.terms == Terms():
        study = replace(study, terms=replace(study.terms, only=EXAMPLE / "terms.txt"))
    study = replace(study, data=or_example(study.data))
    learners = paper_learners() if study.learners is None else study.learners
    study, inputs = replace(study, learners=learners), Inputs(store, _column_names(study), study.data.id_map)
    if not learners and ALIGNMENT not in study.features:
        raise SettingsError("learners is empty; name at least one")
    _refuse_unused_data(study)
    material = _from_table(study, inputs) if study.data.table else _from_proteins(study, inputs, threads)
    inputs.columns.require_used()
    bases, predictors = material.bases, material.predictors
    ensembles = [name for name in ENSEMBLE_NAMES if name in study.ensembles]
    in_focus(study.focus, [*(each.name for each in (*bases, *predictors)), *ensembles])
    shared = Bundle(
        vars(material.folds) | {"labels": material.labels},
        {"ids": material.ids.to_list(), "folds": material.fold_names},
    )
    labels = f"labels/{digest(shared.notes, *shared.arrays.values())}"
    store.get(labels, lambda: shared)
    splits = len(list(material.folds.splits(0)))
    identity = digest(
        labels, [term.key for term in material.terms], [each.key for each in (*bases, *predictors)], ensembles
    )
    out = runs.claim(
        out,
        "study",
        identity,
        folder.OUTPUTS,
        inputs=runs.checksums(inputs.paths),
        settings=asdict(replace(study, learners=None, own={}))
        | {key: {name: _in_full(each) for name, each in getattr(study, key).items()} for key in ("learners", "own")},
        config=config,
        proteins=len(material.ids),
        folds={"outer": len(material.fold_names), "inner": splits - 1},
        notes=material.dataset.notes if material.dataset else [],
        terms=[{key: getattr(term, key) for key in folder.TERM_COLUMNS} for term in material.terms],
        bases=[base.name for base in bases],
        ensembles=ensembles,
    )
    if material.dataset:
        folder.write_context(out, study_context(material.dataset, [term.id for term in material.terms]))
    log.info(f"Terms: {len(material.terms):,}. Base predictors: {len(bases)}. Ensembles: {len(ensembles)}.")
    return Plan(
        cache=store,
        out=out,
        identity=identity,
        labels=labels,
        terms=material.terms,
        bases=bases,
        predictors=predictors,
        ensembles=ensembles,
        bags=study.bags,
        seed=study.seed,
        pieces_a_fold=splits + 1,
        list_neighbours=_lists_pay(study, material)
        and any(isinstance(base.learner, NearestNeighbour) for base in bases),
        by_species=study.folds.kind == "species",
    )


def _in_full(method: Any) -> str:
    """With its defaults too, which a later release may change."""
    with config_context(print_changed_only=False):
        return repr(method)


def _column_names(study: Study) -> ColumnNames:
    data = study.data
    own = {"label": data.label, "protein": data.id, "fold": data.fold}
    return ColumnNames(dict(study.columns) | {key: name for key, name in own.items() if name is not None})


def _refuse_unused_data(study: Study) -> None:
    has_table = study.data.table is not None
    if has_table and (study.predictors or study.own or named_sources(study.data)):
        raise SettingsError("data.table is a whole problem; leave out predictors and the keys for evidence")
    uses = {
        ("label", "positive", "fold"): (has_table, "data.table is given"),
        ("id",): (has_table or study.data.features is not None, "data.table or data.features is given"),
        ("sequences", "annotations", "ontology", "id_map", "taxa", "taxonomy"): (
            not has_table,
            "data.table is left out",
        ),
        ("constraints",): (False, "task=train"),
    }
    for keys, (is_used, condition) in uses.items():
        for key in keys:
            if not is_used and getattr(study.data, key) is not None:
                raise SettingsError(f"data.{key} is not used unless {condition}; leave it out")


def _lists_pay(study: Study, material: _Material) -> bool:
    """Listing neighbours compares all pairs once; without lists, each bag's own rows meet each protein once a fold."""
    bag_rows = sum(len(term.folds) * min(term.positives, term.negatives) for term in material.terms) * study.bags.count
    return 0.75 * bag_rows > len(material.ids)


def _from_table(study: Study, inputs: Inputs) -> _Material:
    data = study.data
    if study.terms.only or list(study.features) != list(Study.features):
        raise SettingsError("data.table is a whole problem; leave out terms and features")
    problem = load_problem(inputs.file(str(data.table)), data.positive, inputs.columns)
    folds, names = table_folds(problem, study.folds, study.seed)
    terms, labels = _terms([((problem.name, problem.name, "", None), problem.labels)], folds, study, strict=True)
    log.info(
        f"Table: {problem.features.shape[0]:,} rows, {problem.features.shape[1]:,} features, "
        f"{terms[0].positives:,} positives."
    )
    entry = store_matrix(inputs.cache, FeatureMatrix(problem.features))
    return _Material(
        problem.ids, folds, names, terms, labels, learner_methods(study.learners or {}, "table", entry, "table")
    )


def _from_proteins(study: Study, inputs: Inputs, threads: int) -> _Material:
    files = named_sources(study.data)
    aligners, members = _whole_ontology(study, list(files))
    sources = {KINDS[name].kind: KINDS[name] for name in study.features if name in KINDS} | sources_of(members)
    _refuse_unused_sources(study, files.keys() - sources.keys())
    inputs.optional(term_file(study.terms.only))
    dataset = inputs.dataset(study.data)
    candidates = list(_candidates(dataset, study))

    gatherer = TrainingEvidence(dataset, study.data, inputs, Runner(threads), Tissues())
    gatherer.read(sources)
    folds, names, groups = protein_folds(dataset, study.folds, study.seed, inputs, gatherer.homologues)
    terms, labels = _terms(candidates, folds, study, strict=study.terms.only is not None)
    if Hits.kind in sources:
        gatherer.search_all()
    evidence = gatherer.evidence.computed().without()
    if aligners or members:
        dataset = replace(dataset.with_columns(group=groups), evidence=evidence)

    fitter = CrossFitter(
        dataset, folds, dataset.ontology.indices([term.id for term in terms]), inputs.cache, study.seed, threads
    )
    outer, bases = sorted({fold for term in terms for fold in term.folds}), []
    for name in study.features:
        if name == ALIGNMENT:
            bases += fitter.methods(aligners, (split for fold in outer for split in folds.splits(fold)))
        else:
            bases += learner_methods(study.learners or {}, name, store_features(name, evidence, inputs.cache), "3mers")
    return _Material(
        dataset.proteins["id"], folds, names, terms, labels, bases, fitter.methods(members, map(Split, outer)), dataset
    )


def _whole_ontology(study: Study, files: list[str]) -> tuple[Members, Members]:
    """The predictors that features=[alignment] makes bases, and those that only stand beside the other methods."""
    at_hand = [*files, *[Hits.kind] * diamond.is_installed()]
    aligners = chosen_members(ALIGNMENT_PREDICTORS, {}, at_hand) if ALIGNMENT in study.features else {}
    has_scores = any(name.partition(".")[0] == OutsideScores.kind for name in files)
    names = list(dict.fromkeys([*study.predictors, *study.own, *["outside"] * has_scores]))
    members = chosen_members(names, study.own, at_hand) if names else {}
    aligners = {name: aligners[name] for name in aligners if name in ALIGNMENT_PREDICTORS}
    return aligners, {name: group for name, group in members.items() if name not in aligners}


def _refuse_unused_sources(study: Study, unused: set[str]) -> None:
    if study.folds.kind == "cluster" and study.folds.groups is None:
        unused -= {Hits.kind}
    sets = {kind.kind: name for name, kind in KINDS.items()}
    for name in sorted(unused):
        condition = f"features has {sets[name]}, or " if name in sets else ""
        raise SettingsError(f"data.{name} is not used unless {condition}one of the predictors needs it; leave it out")


def _candidates(dataset: Dataset, study: Study) -> Iterator[_Candidate]:
    ontology, indices = dataset.ontology, chosen_terms(dataset, study.terms)
    for index, labels in zip(indices, term_labels(dataset, indices, study.unannotated == "drop"), strict=True):
        aspect = ontology.aspects[ontology.aspect[index]]
        yield (ontology.ids[index], ontology.names[index], aspect, int(ontology.level[index])), labels


def _terms(candidates: Iterable[_Candidate], folds: Folds, study: Study, strict: bool) -> tuple[list[Term], np.ndarray]:
    """A term that is too small for the folds is an error if the user named it, and is otherwise skipped."""
    check = FoldCheck(folds, study.folds.kind == "species")
    protocol = digest(ALGORITHM_VERSION, study.seed, asdict(study.bags), *vars(folds).values())
    terms: list[Term] = []
    rows, skipped = [], []
    for about, labels in candidates:
        positives, negatives = int((labels == POSITIVE).sum()), int((labels == NEGATIVE).sum())
        if usable := check.usable(labels):
            terms.append(Term(*about, positives, negatives, len(terms), usable, digest(protocol, about[0], labels)))
            rows.append(labels)
        else:
            skipped.append(f"{about[0]} ({positives} positives, {negatives} negatives)")
    if skipped and (strict or not terms):
        raise SettingsError(
            f"{skipped[0]} is too small for {study.folds.kind} folds; choose a larger term or other folds"
        )
    if skipped:
        log.info(f"Skipped {len(skipped)} terms that are too small for the folds, such as {skipped[0]}.")
    return terms, np.array(rows)
