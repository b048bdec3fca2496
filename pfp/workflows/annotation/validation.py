"""How a model does on training proteins that neither its predictors nor its stack have seen."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.entries import values_at
from pfp.metrics.protein_centric import Sweep, Target, even_thresholds
from pfp.predictors.base import Batch, Reference, Scored
from pfp.workflows.annotation.model import Model

STACK = "stack"
USUAL_THRESHOLD = 0.4


def all_scores(model: Model, batch: Batch, threads: int) -> dict[str, sparse.csr_array]:
    """The stack's, and each predictor's own."""

    def by_method(part: Batch, evidence: Scored) -> dict[str, sparse.csr_array]:
        own = {name: view.matrix() for name, view in model.own_scores(evidence).items()}
        return {STACK: model.scores(part, evidence)} | own

    parts = list(model.from_evidence(by_method, batch, threads))
    return {name: sparse.vstack([part[name] for part in parts], format="csr") for name in parts[0]}


def calibration(scores: sparse.csr_array, truth: sparse.csr_array, reference: Reference) -> pl.DataFrame:
    """Observed precision in ten bins of score, for proteins with some truth in the term's aspect."""
    ontology, calls, known = reference.ontology, scores.tocoo(), truth.tocoo()
    annotated = np.zeros((truth.shape[0], len(ontology.aspects)), dtype=bool)
    annotated[known.row, ontology.aspect[known.col]] = True
    columns = {"aspect": np.array(ontology.aspects)[ontology.aspect[calls.col]], "score": calls.data}
    rows = pl.DataFrame(columns | {"precision": values_at(truth, calls.row, calls.col) > 0})
    rows = rows.filter(annotated[calls.row, ontology.aspect[calls.col]])
    bins = rows.group_by("aspect", (pl.col("score") * 10).floor().clip(0, 9).alias("bin"))
    return bins.agg(pl.col("score", "precision").mean().round(4), calls=pl.len()).sort("aspect", "bin").drop("bin")


def validate(model: Model, batch: Batch, rows: np.ndarray, threads: int) -> dict[str, Any]:
    """The card's `thresholds`, which give the highest Fmax, and its `validation`."""
    reference, ontology, grid = model.reference, model.reference.ontology, even_thresholds(100)
    scores, figures = all_scores(model, batch, threads), []
    thresholds = dict.fromkeys(ontology.aspects, USUAL_THRESHOLD)
    for aspect in reference.aspects:
        counted = (ontology.aspect == aspect.index) & ~ontology.is_root
        weights = np.column_stack([counted, counted * model.stack.state.arrays["terms"][:, 1]]).astype(np.float64)
        target = Target(aspect.labels[rows], sparse.csr_array((len(rows), len(ontology))), weights)
        members, name = target.relevant[:, 0] > 0, ontology.aspects[aspect.index]
        for method, matrix in scores.items() if members.any() else ():
            curves = Sweep(ontology.propagate(matrix), target, grid).curves(members)
            (fmax, wfmax), smin = curves["f"].max(axis=0).tolist(), float(curves["s"][:, 1].min())
            figures.append(
                {
                    "method": method,
                    "aspect": name,
                    "proteins": int(members.sum()),
                    "fmax": fmax,
                    "wfmax": wfmax,
                    "smin": smin,
                }
            )
            if method == STACK and fmax:
                thresholds[name] = float(grid[curves["f"][:, 0].argmax()])
    bins = calibration(scores[STACK], reference.labels[rows], reference)
    return {"thresholds": thresholds, "validation": {"scores": figures, "calibration": bins.to_dicts()}}
