"""Tables that tie something to an Uberon term: a sample, or a GO term. Rows without an Uberon term are skipped."""

from __future__ import annotations

from pathlib import Path

import polars as pl

from pfp.formats.cells import GO_ID, TERM_ID, is_missing, refuse, term_id
from pfp.formats.layout import TERM_NAMES, ColumnNames, Layout
from pfp.formats.obo import is_obo, read_obo
from pfp.formats.table import Table

UBERON_ID = r"(?i)\bUBERON[:_][0-9]{7}\b"
_UBERON_NAMES = ("uberon", "uberon(id|ids|code|term)|smubrid")
_SAMPLES = Layout(
    "samples",
    ("sample", "uberon"),
    {"sample": ("sample", "sample(id|name)|smtsd|tissuesitedetail", "tissue"), "uberon": _UBERON_NAMES},
    orders=(("sample", "uberon"),),
)
_LINKS = Layout(
    "links", ("term", "uberon"), {"term": TERM_NAMES, "uberon": _UBERON_NAMES}, orders=(("term", "uberon"),)
)


def read_samples(path: Path, columns: ColumnNames | None = None) -> pl.DataFrame:
    """Columns sample and tissue."""
    rows = _with_tissues(path, Table(path, _SAMPLES, columns).read())
    refuse(path, rows, pl.col("sample").is_null(), "the sample is missing; mend the row")
    return rows.select("sample", "tissue").unique(maintain_order=True)


def read_links(path: Path, columns: ColumnNames | None = None) -> pl.DataFrame:
    """Columns term and tissue, from a table or from the logical definitions in GO's OBO edit file."""
    if is_obo(path):
        tags = read_obo(path, ("intersection_of", "relationship")).tags
        rows = tags.select("term", tissue=pl.col("value").str.extract(r"^\S+ (UBERON:\d+)")).drop_nulls()
    else:
        rows = Table(path, _LINKS, columns).read()
        term = pl.col("term").str.extract(f"({GO_ID})")
        refuse(
            path,
            rows,
            term.is_null() & pl.col("uberon").is_not_null(),
            "{term} is not a term id such as GO:0007420; mend the row",
        )
        rows = _with_tissues(path, rows).select(term_id(term), "tissue")
    return rows.unique(maintain_order=True)


def _with_tissues(path: Path, rows: pl.DataFrame) -> pl.DataFrame:
    cell = pl.col("uberon")
    # GTEx gives its cell lines the ids of another ontology.
    is_garbled = ~is_missing(cell) & ~cell.str.contains(rf"{TERM_ID}|\b[A-Z]+_\d+\b|{UBERON_ID}")
    refuse(path, rows, is_garbled, "{uberon} is not an id such as UBERON:0000955; mend the row")
    rows = rows.with_columns(tissue=cell.str.extract_all(UBERON_ID)).explode("tissue").drop_nulls("tissue")
    return rows.with_columns(term_id(pl.col("tissue")))
