"""NCBI's gene2go. Its GO_term is a name, and its proteins are Entrez genes."""

from __future__ import annotations

from pathlib import Path

import polars as pl

from pfp.formats.annotations.plain import NAMES
from pfp.formats.cells import whole_number_ids
from pfp.formats.layout import Layout


def with_gene_numbers(source: str | Path, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(whole_number_ids(pl.col("protein")))


GENE2GO = Layout(
    "gene2go",
    ("protein", "term"),
    NAMES | {"protein": ("geneid",), "term": ("goid",)},
    marks=("taxid", "goterm"),
    tidy=with_gene_numbers,
)
