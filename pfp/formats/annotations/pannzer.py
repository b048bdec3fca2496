"""PANNZER2's GO.out and anno.out. A term is its bare number, and its score the positive predictive value.

anno.out also has rows for descriptions, gene names and EC numbers.
"""

from __future__ import annotations

from pathlib import Path

import polars as pl

from pfp.formats.layout import Layout


def _with_prefix(source: str | Path, rows: pl.DataFrame) -> pl.DataFrame:
    # A spreadsheet drops the leading zeros.
    number = pl.col("term").cast(pl.String).str.extract(r"^([0-9]{1,7})$").str.zfill(7)
    rows = rows.with_columns(term=pl.coalesce("GO:" + number, pl.col("term").cast(pl.String)))
    if "type" in rows.columns:
        return rows.with_columns(term=pl.when(pl.col("type").str.contains("(?i)^(MF|BP|CC)_")).then("term")).drop(
            "type"
        )
    return rows


PANNZER = Layout(
    "PANNZER2's output",
    ("protein", "term", "score"),
    {"protein": ("qpid",), "term": ("goid", "id"), "score": ("(argot)?ppv", ".+ppv"), "type": ("type",)},
    marks=("qpid",),
    tidy=_with_prefix,
)
