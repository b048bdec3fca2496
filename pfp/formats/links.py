"""Tables that tie something to an Uberon term: a sample, or a GO term. Rows without an Uberon term are skipped."""

from __future__ import annotations

import re
from pathlib import Path

import polars as pl

from pfp.errors import InputError
from pfp.formats.obo import find_in_terms
from pfp.formats.table import GO_ID, Table, term_id

UBERON_ID = r"(?i)\bUBERON[:_]\d{7}\b"


def _read(path: Path, left: str | None, expected: str) -> pl.DataFrame:
    table = Table(
        path,
        lambda cells: any(re.search(UBERON_ID, cell) for cell in cells),
        {"key": ("sample", "tissue", "smtsd")},
        expected,
    )
    tissue = table.matching(UBERON_ID)[0]
    key = table.pick("key", [int(tissue == 0)]) if left is None else next(iter(table.matching(left)), None)
    if key is None:
        raise InputError.at(path, f"found no rows of {expected}")
    rows = table.read(key=key, tissue=tissue).select(
        "key", tissue=term_id(pl.col("tissue").str.extract(f"({UBERON_ID})"))
    )
    return rows.drop_nulls().unique(maintain_order=True)


def read_samples(path: Path) -> pl.DataFrame:
    """Columns key (the sample) and tissue."""
    return _read(path, None, "a sample and its Uberon term")


def read_links(path: Path) -> pl.DataFrame:
    """Columns key (the GO term) and tissue, from a table or from the logical definitions in GO's OBO edit file."""
    if ".obo" not in path.suffixes:
        rows = _read(path, GO_ID, "a GO term and its Uberon term")
        return rows.with_columns(key=term_id(pl.col("key").str.extract(f"({GO_ID})"))).drop_nulls()
    pairs = find_in_terms(path, r"\n(?:intersection_of|relationship): \S+ (UBERON:\d+)")
    return pl.DataFrame(pairs, {"key": pl.String, "tissue": pl.String}, orient="row").unique(maintain_order=True)
