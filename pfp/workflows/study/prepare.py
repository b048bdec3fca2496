"""From settings to a plan: read and check everything, before any fitting."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pfp.data.dataset import Dataset
from pfp.data.folds import Folds
from pfp.data.labels import NEGATIVE, POSITIVE, term_labels
from pfp.data.problem import load_problem
from pfp.errors import SettingsError
from pfp.features.homology import Hits, all_against_all
from pfp.formats.layout import ColumnNames
from pfp.formats.term_list import term_file
from pfp.learners import NearestNeighbour, paper_learners
from pfp.store import runs
from pfp.store.arrays import Bundle
from pfp.store.cache import Cache
from pfp.store.digest import digest
from pfp.workflows.inputs import Inputs, or_example
from pfp.workflows.settings import EXAMPLE
from pfp.workflows.study import folder
from pfp.workflows.study.context import study_context
from pfp.workflows.study.evidence import base_predictors, store_evidence, store_matrix
from pfp.workflows.study.folding import FoldCheck, protein_folds, table_folds
from pfp.workflows.study.plan import ALGORITHM_VERSION, Plan, Term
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
    evidence: dict[str, str]
    dataset: Dataset | None = None


def prepare(study: Study, out: Path | None, store: Cache, threads: int, config: dict[str, Any] | None = None) -> Plan:
    """`config` is recorded with the run."""
    if study.data.is_empty and study.terms == Terms():
        study = replace(study, terms=replace(study.terms, only=EXAMPLE / "terms.txt"))
    study = replace(study, data=or_example(study.data))
    _refuse_unused_data(study)
    inputs, learners = (
        Inputs(store, _column_names(study), study.data.id_map),
        paper_learners() if study.learners is None else study.learners,
    )
    material = _from_table(study, inputs) if study.data.table else _from_proteins(study, inputs, threads)
    inputs.columns.require_used()
    bases = base_predictors(learners, material.evidence, "table" if study.data.table else "3mers")
    if not bases:
        raise SettingsError("learners is empty; name at least one")
    ensembles = [name for name in ENSEMBLE_NAMES if name in study.ensembles]
    shared = Bundle(
        vars(material.folds) | {"labels": material.labels},
        {"ids": material.ids.to_list(), "folds": material.fold_names},
    )
    labels = f"labels/{digest(shared.notes, *shared.arrays.values())}"
    store.get(labels, lambda: shared)
    splits = len(list(material.folds.splits(0)))
    identity = digest(labels, [term.key for term in material.terms], [base.key for base in bases], ensembles)
    out = runs.claim(
        out,
        "study",
        identity,
        folder.OUTPUTS,
        inputs=runs.checksums(inputs.paths),
        settings=asdict(replace(study, learners=None))
        | {"learners": {name: repr(each) for name, each in learners.items()}},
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
        ensembles=ensembles,
        bags=study.bags,
        seed=study.seed,
        pieces_a_fold=splits + 1,
        list_neighbours=_lists_pay(study, material)
        and any(isinstance(base.learner, NearestNeighbour) for base in bases),
        by_species=study.folds.kind == "species",
    )


def _column_names(study: Study) -> ColumnNames:
    data = study.data
    own = {"label": data.label, "protein": data.id, "fold": data.fold}
    return ColumnNames(dict(study.columns) | {key: name for key, name in own.items() if name is not None})


def _refuse_unused_data(study: Study) -> None:
    features, has_table = study.features, study.data.table is not None
    aligns = "alignment" in features or (study.folds.kind == "cluster" and study.folds.groups is None)
    uses = {
        ("embeddings",): ("embeddings" in features, "features has embeddings"),
        ("domains",): ("domains" in features, "features has domains"),
        ("features",): ("table" in features, "features has table"),
        ("hits",): (aligns, "features has alignment, or folds=cluster"),
        ("label", "positive", "fold"): (has_table, "data.table is given"),
        ("id",): (has_table or "table" in features, "data.table or data.features is given"),
        ("sequences", "annotations", "ontology", "id_map", "taxa"): (not has_table, "data.table is left out"),
    }
    for keys, (is_used, condition) in uses.items():
        for key in keys:
            if not is_used and getattr(study.data, key) is not None:
                raise SettingsError(f"data.{key} is not used unless {condition}; leave it out")


def _lists_pay(study: Study, material: _Material) -> bool:
    """Listing neighbours compares all pairs once; without lists, each bag row meets each protein once a fold."""
    bag_rows = sum(len(term.folds) * min(term.positives, term.negatives) for term in material.terms) * study.bags.count
    return 1.3 * bag_rows > len(material.ids)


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
    return _Material(problem.ids, folds, names, terms, labels, {"table": store_matrix(inputs.cache, problem.features)})


def _from_proteins(study: Study, inputs: Inputs, threads: int) -> _Material:
    inputs.optional(term_file(study.terms.only))
    dataset = inputs.dataset(study.data)
    candidates = list(_candidates(dataset, study))

    @cache
    def hits() -> Hits:
        if study.data.hits is None:
            return all_against_all(dataset.proteins["sequence"], inputs.cache, threads)
        matcher = inputs.matcher(dataset.proteins)
        return Hits.read(inputs.file(study.data.hits), matcher, matcher, inputs.columns)

    folds, names = protein_folds(dataset, study.folds, study.seed, inputs, hits)
    terms, labels = _terms(candidates, folds, study, strict=study.terms.only is not None)
    evidence = {
        name: store_evidence(name, dataset.proteins, study.data, inputs, hits, threads) for name in study.features
    }
    return _Material(dataset.proteins["id"], folds, names, terms, labels, evidence, dataset)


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
