"""How a model does on training proteins that neither its predictors nor its stack have seen."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.dataset import Dataset
from pfp.data.entries import values_at
from pfp.data.ontology import Ontology
from pfp.data.taxonomy import RANKS
from pfp.ensembles.base_layer import BaseLayer
from pfp.evidence.base import EvidenceSet
from pfp.evidence.hiding import SITUATIONS, Hide
from pfp.evidence.hits import Hits
from pfp.evidence.known import Known, term_counts
from pfp.evidence.lineage import LINEAGE, lowest_clades
from pfp.metrics.accretion import information_accretion
from pfp.metrics.protein_centric import Curves, Sweep, Target, even_thresholds
from pfp.model.calls import NONE
from pfp.model.model import Model
from pfp.predictors.base import Scored
from pfp.predictors.naive import Naive

STACK, BASELINE, SUPPORTED = "stack", "naive", "(supported)"
# For an aspect with nothing to choose a threshold on.
USUAL_THRESHOLD = 0.5
IDENTITY_BINS = {"no hit": 0, "under 30%": 1e-9, "30–60%": 0.3, "over 60%": 0.600001}
FEWEST_PROTEINS = 20
T = TypeVar("T")
_GRID = even_thresholds(100)


@dataclass
class HeldOut:
    """`rows` of the dataset, their `evidence` as queries, and a `model` whose predictors were not fitted on them."""

    model: Model
    rows: np.ndarray
    evidence: EvidenceSet

    def where(self, flags: np.ndarray) -> HeldOut:
        return HeldOut(self.model, self.rows[flags], self.evidence.take(np.flatnonzero(flags)))

    def without(self, *names: str) -> HeldOut:
        return replace(self, evidence=self.evidence.without(*names))

    def hidden(self, hide: Hide, random: np.random.Generator) -> HeldOut:
        """With what `hide` leaves of their annotations as their known terms."""
        known = hide(self.model.dataset, self.rows, random)
        return replace(self, evidence=self.evidence.with_sources({Known.kind: known}))

    def map(self, use: Callable[[EvidenceSet, Scored, np.ndarray], T], threads: int) -> Iterator[T]:
        """As the base layer's, with each batch's rows."""
        numbered = replace(self.evidence, proteins=self.evidence.proteins.with_columns(row=self.rows))
        return self.model.base.map(
            lambda part, scored: use(part, scored, part.proteins["row"].to_numpy()), numbered, threads
        )


def all_scores(model: Model, evidence: EvidenceSet, threads: int, with_own: bool = True) -> dict[str, sparse.csr_array]:
    """The stack's scores; those of them that have the support for a call; and each predictor's own."""

    def by_method(part: EvidenceSet, scored: Scored) -> dict[str, sparse.csr_array]:
        scores = model.scores(part, scored)
        is_supported = model.calls.support(part, scored, model.predictors) != NONE
        own = model.base.own_scores(scored) if with_own else {}
        supported = sparse.csr_array(scores * is_supported[:, None])
        supported.eliminate_zeros()
        return {STACK: scores, SUPPORTED: supported} | {name: view.matrix() for name, view in own.items()}

    parts = list(model.base.map(by_method, evidence, threads))
    if not parts:
        return dict.fromkeys((STACK, SUPPORTED), sparse.csr_array((0, len(model.dataset.ontology))))
    return {name: sparse.vstack([part[name] for part in parts], format="csr") for name in parts[0]}


@dataclass
class Judge:
    """Scores predictions for these `rows` of a dataset, in each aspect over those with a term to find in it."""

    dataset: Dataset
    rows: np.ndarray
    accretion: np.ndarray | float = 0
    known: sparse.csr_array | None = None

    def sweeps(self, scores: sparse.csr_array) -> dict[str, Sweep]:
        ontology, sweeps = self.dataset.ontology, {}
        propagated = ontology.propagate(scores)
        known = sparse.csr_array(scores.shape) if self.known is None else self.known
        for aspect in self.dataset.aspects:
            counted = (ontology.aspect == aspect.index) & ~ontology.is_root
            weights = np.column_stack([counted, counted * self.accretion]).astype(np.float64)
            target = Target(aspect.labels[self.rows], known, weights)
            if target.relevant[:, 0].any():
                sweeps[ontology.aspects[aspect.index]] = Sweep(propagated, target, _GRID)
        return sweeps


def _curves(sweeps: dict[str, Sweep], among: np.ndarray | bool = True) -> dict[str, Curves]:
    members = {name: (sweep.target.relevant[:, 0] > 0) & among for name, sweep in sweeps.items()}
    return {name: sweep.curves(members[name]) for name, sweep in sweeps.items() if members[name].any()}


def _mean_fmax(sweeps: dict[str, Sweep], among: np.ndarray | bool = True) -> float:
    return float(np.mean([curves["f"][:, 0].max() for curves in _curves(sweeps, among).values()] or [0]))


def choose_thresholds(parts: Sequence[HeldOut], threads: int) -> dict[str, float]:
    """Each aspect's threshold for a call."""
    model, rows = parts[0].model, np.concatenate([part.rows for part in parts])
    scores = [all_scores(part.model, part.evidence, threads, with_own=False)[SUPPORTED] for part in parts]
    thresholds = dict.fromkeys(model.dataset.ontology.aspects, USUAL_THRESHOLD)
    for name, curves in _curves(Judge(model.dataset, rows).sweeps(sparse.vstack(scores, format="csr"))).items():
        if curves["f"].any():
            thresholds[name] = model.calls.threshold(curves, _GRID)
    return thresholds


def validate(part: HeldOut, threads: int) -> dict[str, list[dict[str, Any]]]:
    """The tables of the model's card."""
    model, dataset = part.model, part.model.dataset
    accretion = information_accretion(dataset.propagated[:: 1 + len(dataset) // 50_000], dataset.ontology)
    judge, scores = Judge(dataset, part.rows, accretion), all_scores(model, part.evidence, threads)
    if BASELINE not in scores and len(part.rows):
        baseline = BaseLayer({BASELINE: Naive()}).fit(dataset, model.base.rows)
        scores[BASELINE] = baseline.own_scores(baseline.score(part.evidence))[BASELINE].matrix()
    calls = judge.sweeps(scores.pop(SUPPORTED))
    sweeps = {method: judge.sweeps(matrix) for method, matrix in scores.items()}
    lacking = []
    for name in model.optional_sources:
        without = all_scores(model, part.without(name).evidence, threads, with_own=False)[STACK]
        lacking.append(
            {"source": name, "with": _mean_fmax(sweeps[STACK]), "without": _mean_fmax(judge.sweeps(without))}
        )
    return {
        "scores": [row for method, each in sweeps.items() for row in _method_rows(method, each)],
        "calls": _call_rows(calls, model.calls.thresholds_),
        "calibration": calibration(scores[STACK], dataset.propagated[part.rows], dataset.ontology).to_dicts(),
        "by_identity": _group_rows("identity", _identity_groups(part.evidence), sweeps),
        "by_taxon": _group_rows("taxon", _taxon_groups(part), sweeps),
        "without": lacking,
        "known": _known_rows(part, scores[STACK], accretion, threads) if model.known_stack else [],
    }


def _known_rows(part: HeldOut, unaided: sparse.csr_array, accretion: np.ndarray, threads: int) -> list[dict[str, Any]]:
    """Fmax in each of CAFA's situations, with the known terms and `unaided` by them."""
    dataset, rows = part.model.dataset, []
    for situation, hide in SITUATIONS.items():
        hidden = part.hidden(hide, np.random.default_rng(0))
        known = hidden.evidence[Known.kind].labels
        counts, judge = term_counts(known, dataset.ontology), Judge(dataset, part.rows, accretion, known)
        is_in = {"NK": counts == 0, "LK": (counts == 0) & counts.any(axis=0), "PK": counts > 0}[situation]
        aided = all_scores(part.model, hidden.evidence, threads, with_own=False)[STACK]
        sweeps, without = judge.sweeps(aided), judge.sweeps(unaided)
        for aspect, sweep in sweeps.items():
            members = is_in[dataset.ontology.aspects.index(aspect)] & (sweep.target.relevant[:, 0] > 0)
            if members.any():
                fmax, wfmax = sweep.curves(members)["f"].max(axis=0).tolist()
                row = {
                    "situation": situation,
                    "aspect": aspect,
                    "proteins": int(members.sum()),
                    "fmax": fmax,
                    "wfmax": wfmax,
                }
                rows.append(row | {"fmax_without_known": float(without[aspect].curves(members)["f"][:, 0].max())})
    return rows


def _method_rows(method: str, sweeps: dict[str, Sweep]) -> list[dict[str, Any]]:
    rows = []
    for aspect, curves in _curves(sweeps).items():
        (fmax, wfmax), smin = curves["f"].max(axis=0).tolist(), float(curves["s"][:, 1].min())
        proteins = int(np.count_nonzero(sweeps[aspect].target.relevant[:, 0]))
        rows.append(
            {"method": method, "aspect": aspect, "proteins": proteins, "fmax": fmax, "wfmax": wfmax, "smin": smin}
        )
    return rows


def _call_rows(sweeps: dict[str, Sweep], thresholds: dict[str, float]) -> list[dict[str, Any]]:
    rows = []
    for aspect, curves in _curves(sweeps).items():
        place = np.searchsorted(_GRID, thresholds[aspect])
        measures = {name: float(curves[name][place, 0]) for name in ("precision", "recall", "coverage")}
        rows.append({"aspect": aspect, "threshold": thresholds[aspect]} | measures)
    return rows


def _group_rows(title: str, groups: dict[str, np.ndarray], sweeps: dict[str, dict[str, Sweep]]) -> list[dict[str, Any]]:
    """Each method's mean Fmax in each group of proteins that is large enough."""
    return [
        {title: name, "proteins": int(flags.sum())}
        | {method: _mean_fmax(each, flags) for method, each in sweeps.items()}
        for name, flags in groups.items()
        if flags.sum() >= FEWEST_PROTEINS
    ]


def identity_bins(identity: np.ndarray) -> np.ndarray:
    """The name of each best hit's bin."""
    return np.array(list(IDENTITY_BINS))[np.digitize(identity, list(IDENTITY_BINS.values())) - 1]


def _identity_groups(evidence: EvidenceSet) -> dict[str, np.ndarray]:
    if Hits.kind not in evidence.sources:
        return {}
    best = evidence[Hits.kind].significant().best(1)
    bins = identity_bins(best.highest(best.identity))
    return {name: bins == name for name in IDENTITY_BINS}


def _taxon_groups(part: HeldOut) -> dict[str, np.ndarray]:
    """The domains of life, the kingdoms, and the ten commonest taxa."""
    lineage, groups = part.evidence[LINEAGE], dict[str, np.ndarray]()
    for taxa, most in (
        (lineage.clades[:, 0], 4),
        (lowest_clades(lineage.clades[:, : RANKS.index("phylum")]), 8),
        (lineage.taxa, 10),
    ):
        ids, sizes = np.unique(taxa[taxa > 0], return_counts=True)
        ids = ids[np.argsort(-sizes, kind="stable")[:most]]
        names = part.model.dataset.taxonomy.names(ids)
        for taxon, name in zip(ids, names, strict=True):
            # A protein without a kingdom falls back on its domain, which has its row already.
            groups.setdefault(name or f"taxon {taxon}", taxa == taxon)
    return groups


def calibration(scores: sparse.csr_array, truth: sparse.csr_array, ontology: Ontology) -> pl.DataFrame:
    """Observed precision in ten bins of score, for proteins with some truth in the term's aspect."""
    calls, known = scores.tocoo(), truth.tocoo()
    annotated = np.zeros((truth.shape[0], len(ontology.aspects)), dtype=bool)
    annotated[known.row, ontology.aspect[known.col]] = True
    columns = {"aspect": np.array(ontology.aspects)[ontology.aspect[calls.col]], "score": calls.data}
    rows = pl.DataFrame(columns | {"precision": values_at(truth, calls.row, calls.col) > 0})
    rows = rows.filter(annotated[calls.row, ontology.aspect[calls.col]])
    bins = rows.group_by("aspect", (pl.col("score") * 10).floor().clip(0, 9).alias("bin"))
    return bins.agg(pl.col("score", "precision").mean().round(4), calls=pl.len()).sort("aspect", "bin").drop("bin")
