"""A finished term: its out-of-fold scores as a table, and the figures that the report needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from pfp.data.folds import Split
from pfp.data.labels import LEFT_OUT, POSITIVE
from pfp.ensembles.bagged import SHARED
from pfp.metrics.term_centric import precision_at_recalls, quality
from pfp.store.arrays import Bundle
from pfp.workflows.study.pieces import Pieces
from pfp.workflows.study.plan import Term

CURVE_POINTS = 40


def summarise(
    pieces: Pieces, term: Term, bases: Mapping[int, Sequence[Bundle]], ensembles: Mapping[int, Bundle]
) -> tuple[pl.DataFrame, dict[str, Any]]:
    """`bases` and `ensembles` hold the pieces of each outer fold."""
    plan, outer, labels = pieces.plan, pieces.folds.outer, pieces.labels[term.row]
    keys = {base.name: base.key for base in plan.bases}
    scores = {name: np.zeros(len(labels), dtype=np.float32) for name in (*keys, *plan.ensembles)}
    predicted = {method.name: np.zeros(len(labels), dtype=np.float32) for method in plan.predictors}
    for fold in term.folds:
        rows = np.flatnonzero(outer == fold)
        for name, column in scores.items():
            column[rows] = bases[fold][-1].arrays[keys[name]] if name in keys else ensembles[fold].arrays[name]
        for method in plan.predictors:
            predicted[method.name][rows] = pieces.predicted(method, term, Split(fold))[0]
    scores |= predicted
    tested = np.isin(outer, term.folds)
    counted = tested & (labels != LEFT_OUT)
    table = pl.DataFrame({"protein": pieces.ids, "fold": pl.Series(pieces.fold_names).gather(outer), "label": labels})
    table = table.with_columns(pl.col("label").replace(LEFT_OUT, None), **scores).filter(tested)

    truth, kept = labels[counted] == POSITIVE, {name: column[counted] for name, column in scores.items()}
    all_bases = [piece for fold in bases.values() for piece in fold]
    seconds = {name: sum(piece.notes[key] for piece in all_bases) for name, key in (keys | {SHARED: SHARED}).items()}
    with np.errstate(invalid="ignore", divide="ignore"):
        correlation = np.atleast_2d(np.corrcoef([kept[name] for name in keys]))
    summary = {
        "positives": int(truth.sum()),
        "negatives": int((~truth).sum()),
        "quality": {name: quality(truth, column)._asdict() for name, column in kept.items()},
        "precision": {
            name: precision_at_recalls(truth, column, CURVE_POINTS).round(3).tolist() for name, column in kept.items()
        },
        "correlation": np.nan_to_num(correlation).round(4).tolist(),
        "weights": {
            name: np.mean([piece.arrays[f"{name}.weights"] for piece in ensembles.values()], axis=0).tolist()
            for name in plan.ensembles
            if f"{name}.weights" in ensembles[term.folds[0]].arrays
        },
        "seconds": seconds | {name: sum(piece.notes[name] for piece in ensembles.values()) for name in plan.ensembles},
        "species": {},
    }
    for fold in term.folds if plan.by_species else ():
        inside = outer[counted] == fold
        fmax = {name: quality(truth[inside], column[inside]).fmax for name, column in kept.items()}
        summary["species"][pieces.fold_names[fold]] = {"positives": int(truth[inside].sum()), "fmax": fmax}
    return table, summary
