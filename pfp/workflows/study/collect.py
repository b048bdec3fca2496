"""Gathers a study's finished terms into results.tsv and the report. It needs only the output folder."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from pfp.errors import InputError
from pfp.formats.tsv import write_table
from pfp.store.atomic import storing, write_text
from pfp.store.runs import RECORD, read_record
from pfp.workflows.study.folder import TermFiles

PARTIAL = "PARTIAL.txt"
_RECORD_KEYS = {"terms", "bases", "ensembles", "settings", "versions", "proteins", "folds", "notes"}
RESULTS_SCHEMA = {
    **dict.fromkeys(("term", "name", "aspect"), pl.String),
    **dict.fromkeys(("level", "positives", "negatives"), pl.Int64),
    **dict.fromkeys(("method", "kind"), pl.String),
    **dict.fromkeys(("fmax", "auprc", "auroc"), pl.Float64),
}


@dataclass
class Collected:
    """`summaries` are those of the finished terms; `missing` gives the cause for each of the others."""

    out: Path
    record: dict[str, Any]
    summaries: dict[str, dict[str, Any]]
    missing: dict[str, str]
    results: pl.DataFrame


def read_study(out: Path, unfinished: str = "not finished yet") -> Collected:
    record = read_record(out)
    if record["task"] != "study":
        raise InputError.at(out, f"this holds a run of task={record['task']}; give the out= of a study")
    if lacking := _RECORD_KEYS - record.keys():
        raise InputError.at(out / RECORD, f"it lacks the key {min(lacking)}; run the study's command again")
    summaries, missing, rows = {}, {}, []
    for term in record["terms"]:
        files = TermFiles(out, term["id"])
        if not (summary := files.read_summary()):
            cause = files.cause()
            missing[term["id"]] = f"{cause} (log: {files.log})" if cause else unfinished
            if files.is_damaged:
                missing[term["id"]] = f"{files.scores} or {files.summary.name} beside it is missing or damaged"
            continue
        summaries[term["id"]] = summary
        about = (
            term["id"],
            term["name"],
            term["aspect"] or None,
            term["level"],
            summary["positives"],
            summary["negatives"],
        )
        for method, quality in summary["quality"].items():
            kind = "base" if method in record["bases"] else "ensemble" if method in record["ensembles"] else "predictor"
            rows.append((*about, method, kind, quality["fmax"], quality["auprc"], quality["auroc"]))
    best_base = pl.col("fmax").filter(pl.col("kind") == "base").max().over("term")
    results = pl.DataFrame(rows, RESULTS_SCHEMA, orient="row").with_columns(delta_fmax=pl.col("fmax") - best_base)
    return Collected(out, record, summaries, missing, results)


def collect(out: Path, unfinished: str = "not finished yet") -> Collected:
    """Write results.tsv. While terms are missing, PARTIAL.txt stands beside it and lists them."""
    study = read_study(out, unfinished)
    if study.missing:
        lines = [f"Partial results: {len(study.missing)} of {len(study.record['terms'])} terms are missing."]
        write_text(
            out / PARTIAL, "\n".join([*lines, *(f"{term}\t{cause}" for term, cause in study.missing.items()), ""])
        )
    if study.summaries:
        write_table(out / "results.tsv", study.results)
    if not study.missing:
        with storing(out / PARTIAL):
            (out / PARTIAL).unlink(missing_ok=True)
    return study
