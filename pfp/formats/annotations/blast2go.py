"""Blast2GO's .annot file: a sequence, a term or an EC number, and on some rows a description.

Its suffix is its signature.
"""

from __future__ import annotations

from pathlib import Path

import polars as pl

from pfp.formats.layout import Layout

SUFFIX = ".annot"


def _without_enzymes(source: str | Path, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(term=pl.when(~pl.col("term").str.contains("(?i)^EC:")).then("term"))


BLAST2GO = Layout(
    "Blast2GO's annotations", ("protein", "term"), orders=(("protein", "term", ""),), tidy=_without_enzymes
)
