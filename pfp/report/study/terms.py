"""The report's view of single terms."""

from __future__ import annotations

from typing import Any

import polars as pl

from pfp.data.ontology import SHORT_ASPECTS
from pfp.report.page import Explorer, PageTable, Part
from pfp.report.study.scores import IS_BASE, IS_ENSEMBLE
from pfp.workflows.study.collect import Collected

WEIGHT_NAMES = {"ces": "CES picks", "stack_lr": "stacker's weight"}


def section(study: Collected) -> list[Part]:
    def best(kind: pl.Expr, name: str) -> list[pl.Expr]:
        fmax = pl.col("fmax").filter(kind)
        return [
            pl.col("method").filter(kind).get(fmax.arg_max()).alias(f"best {name}"),
            fmax.max().alias(f"{name} fmax"),
        ]

    positives = pl.col("positives").first()
    table = study.results.group_by("term", maintain_order=True).agg(
        pl.col("name").first(),
        pl.col("aspect").first().replace(SHORT_ASPECTS),
        pl.col("level", "positives").first(),
        (2 * positives / (2 * positives + pl.col("negatives").first())).alias("guessing"),
        *best(IS_BASE, "base"),
        *best(IS_ENSEMBLE, "ensemble"),
        pl.col("delta_fmax").filter(IS_ENSEMBLE).max(),
    )
    weighed = [name for name in WEIGHT_NAMES if name in study.record["ensembles"]]
    details = {
        term: _details(study.summaries[term], marked, study.record["bases"], weighed)
        for term, *marked in table["term", "best ensemble", "best base"].rows()
    }
    columns = ["method", "fmax", "auprc", "auroc", *(WEIGHT_NAMES[name] for name in weighed)]
    caption = (
        "Guessing is the Fmax of calling every protein positive. Click a row for its curves, "
        "and for picks and weights averaged over the outer folds."
    )
    return [PageTable("terms", table, caption), Explorer({"columns": columns, "terms": details})]


def _details(summary: dict[str, Any], marked: list[str], bases: list[str], weighed: list[str]) -> dict[str, Any]:
    rows = []
    for method, quality in sorted(summary["quality"].items(), key=lambda item: -item[1]["fmax"]):
        weights = [
            round(summary["weights"][name][bases.index(method)], 3) if method in bases else "" for name in weighed
        ]
        rows.append([method, *(round(quality[key], 3) for key in ("fmax", "auprc", "auroc")), *weights])
    curves = {method: [round(1000 * value) for value in values] for method, values in summary["precision"].items()}
    return {"rows": rows, "curves": curves, "marked": marked}


def by_species(study: Collected) -> list[Part]:
    rows = [
        {"term": term, "species": species, "positives": tested["positives"], **tested["fmax"]}
        for term, summary in study.summaries.items()
        for species, tested in summary["species"].items()
    ]
    return [PageTable("species", pl.DataFrame(rows), "Each method's Fmax on each species that was left out.")]
