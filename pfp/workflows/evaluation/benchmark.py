"""The truth that all methods are scored against."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.evidence_codes import AnnotationFilter
from pfp.data.ids import LEAST_USED, IdMatcher, require_cover, without_prefix
from pfp.data.ontology import Ontology
from pfp.errors import InputError
from pfp.formats.accretion import read_accretion
from pfp.formats.groups import read_groups
from pfp.formats.term_list import TermList, read_terms, term_file
from pfp.metrics.protein_centric import Target
from pfp.workflows.evaluation.rules import Rules
from pfp.workflows.inputs import Inputs, is_path

EVERYONE = "all"
# Releases of GO differ by a few terms in a hundred. Weights that lack more of the truth's were made for other terms.
MOST_UNWEIGHTED = 0.2


@dataclass(frozen=True)
class Truth:
    """The tables that define a benchmark, each a path or a data frame, and the `evidence` codes that count."""

    annotations: Any
    known: Any = None
    ia: Any = None
    groups: Any = None
    terms: TermList | None = None
    evidence: str | Sequence[str] = "cafa"


@dataclass
class Aspect:
    """`rows` are the benchmark's proteins that have something to find in this aspect."""

    name: str
    rows: np.ndarray
    target: Target


@dataclass
class Benchmark:
    """`subsets` holds the sorted rows of each group, and `weighted` says whether accretion was given."""

    ontology: Ontology
    proteins: pl.Series
    matcher: IdMatcher
    aspects: dict[int, Aspect]
    subsets: dict[str, np.ndarray]
    weighted: bool
    notes: list[str]


def build_benchmark(truth: Truth, ontology: Ontology, rules: Rules, inputs: Inputs) -> Benchmark:
    rows, summary = _annotations(truth.annotations, "truth", truth, ontology, inputs)
    proteins = _distinct_proteins(rows["protein"])
    matcher, notes = inputs.matcher(proteins.to_frame("id"), exact=True), [f"Truth: {summary}."]
    true = _propagated(rows.join(matcher.match(rows["protein"]), on="protein"), ontology, len(proteins))
    known = sparse.csr_array(true.shape) if truth.known is None else _known(truth, ontology, matcher, inputs, notes)
    weights = np.column_stack([_counted(truth.terms, ontology, inputs, notes), np.zeros(len(ontology))])
    if truth.ia is not None:
        weights[:, 1] = _accretion(truth.ia, ontology, true, weights[:, 0] > 0, inputs, notes)
    weights[ontology.is_root] *= {"exclude": [0, 0], "weightless": [1, 0], "count": [1, 1]}[rules.roots]
    aspects = {}
    for index, name in enumerate(ontology.aspects):
        everyone = Target(true, known, weights * (ontology.aspect == index)[:, None])
        if len(members := np.flatnonzero(everyone.relevant[:, 0])):
            aspects[index] = Aspect(name, members, Target(true[members], known[members], everyone.weights))
    if not aspects:
        raise InputError("the truth holds nothing to find: all its terms are roots, known, or outside terms=")
    subsets = {EVERYONE: np.arange(len(proteins))} | _groups(truth.groups, matcher, inputs, notes)
    return Benchmark(ontology, proteins, matcher, aspects, subsets, truth.ia is not None, notes)


def _name(source: Any, key: str) -> str:
    return str(source) if is_path(source) else key


def _annotations(source: Any, key: str, truth: Truth, ontology: Ontology, inputs: Inputs) -> tuple[pl.DataFrame, str]:
    kept = AnnotationFilter(ontology, truth.evidence, replace=False)
    rows = pl.concat(
        rows.select("protein", "index") for rows in kept.read(inputs.annotations(source), inputs.columns, key)
    )
    kept.require_rows(_name(source, key))
    return rows, kept.summary()


def _distinct_proteins(ids: pl.Series) -> pl.Series:
    """Files of two formats may name one protein with a prefix and without."""
    distinct, protein = ids.unique().sort().to_frame("protein"), pl.col("protein")
    has_twin = (without_prefix(protein) != protein) & without_prefix(protein).is_in(protein.implode())
    return distinct.filter(~has_twin).to_series()


def _propagated(rows: pl.DataFrame, ontology: Ontology, height: int) -> sparse.csr_array:
    return ontology.propagate(ontology.matrix(rows["row"], rows["index"], height))


def _known(truth: Truth, ontology: Ontology, matcher: IdMatcher, inputs: Inputs, notes: list[str]) -> sparse.csr_array:
    rows, summary = _annotations(truth.known, "known", truth, ontology, inputs)
    found = rows.join(matcher.match(rows["protein"]), on="protein")
    surplus = rows.join(found, on="protein", how="anti")["protein"]
    if len(rows) - len(surplus) < LEAST_USED * len(rows):
        require_cover(
            _name(truth.known, "known"), "known terms", found["row"].n_unique(), matcher.proteins["id"], surplus
        )
    notes.append(
        f"Known: {summary}; {len(surplus):,} of those used name other proteins. "
        f"{found['row'].n_unique():,} proteins of the truth have some."
    )
    return _propagated(found, ontology, len(matcher.proteins))


def _in_ontology(
    rows: pl.DataFrame, name: str, statuses: list[str], ontology: Ontology, notes: list[str]
) -> pl.DataFrame:
    found = ontology.resolve(rows).filter(pl.col("status").is_in(statuses))
    if found.is_empty():
        raise InputError.at(name, "none of its terms is in the ontology; use files of the same ontology")
    notes.append(f"{name}: used {len(found):,} of {len(rows):,} terms; the rest are not current in the ontology.")
    return found


def _counted(terms: TermList | None, ontology: Ontology, inputs: Inputs, notes: list[str]) -> np.ndarray:
    """1 for each term that counts."""
    if terms is None:
        return np.ones(len(ontology))
    name = str(inputs.optional(term_file(terms)) or "terms")
    found = _in_ontology(pl.DataFrame({"term": read_terms(terms)}), name, ["current", "alt"], ontology, notes)
    return np.isin(np.arange(len(ontology)), found["index"]).astype(np.float64)


def _accretion(
    source: Any, ontology: Ontology, true: sparse.csr_array, counted: np.ndarray, inputs: Inputs, notes: list[str]
) -> np.ndarray:
    name = _name(source, "ia")
    found = _in_ontology(read_accretion(inputs.table(source), inputs.columns), name, ["current"], ontology, notes)
    weights = np.full(len(ontology), np.nan)
    weights[found["index"].to_numpy()] = found["weight"].to_numpy()
    needed = counted & ~ontology.is_root & (np.bincount(true.indices, minlength=len(ontology)) > 0)
    for index, aspect in enumerate(ontology.aspects):
        terms = np.flatnonzero(needed & (ontology.aspect == index))
        lacking = terms[np.isnan(weights[terms])]
        if len(lacking) > MOST_UNWEIGHTED * len(terms):
            problem = f"it has no weight for {len(lacking):,} of the truth's {len(terms):,} terms in {aspect}"
            raise InputError.at(name, f"{problem}, such as {ontology.ids[lacking[0]]}; give one for every term")
    if unweighted := np.isnan(weights[needed]).sum():
        notes.append(f"{name}: {unweighted:,} of the truth's {needed.sum():,} terms have no weight, and weigh 0.")
    return np.nan_to_num(weights) * counted


def _groups(source: Any, matcher: IdMatcher, inputs: Inputs, notes: list[str]) -> dict[str, np.ndarray]:
    if source is None:
        return {}
    name = _name(source, "groups")
    rows = matcher.join(name, read_groups(inputs.table(source), inputs.columns), "a group", is_sparse=True)
    if rows.is_empty() or EVERYONE in rows["group"]:
        raise InputError.at(name, f"it must name at least one group, and none {EVERYONE!r}; mend it")
    notes.append(f"Groups: {rows['row'].n_unique():,} of {len(matcher.proteins):,} proteins are in one.")
    members = rows.group_by("group").agg(pl.col("row").unique().sort()).sort("group")
    return {group: np.array(rows) for group, rows in members.iter_rows()}
