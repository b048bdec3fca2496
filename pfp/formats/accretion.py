"""Information accretion as CAFA publishes it: a term and a number a row."""

from __future__ import annotations

import re
from pathlib import Path

import polars as pl

from pfp.formats.table import TERM_ID, TERM_NAMES, Table, numbers, refuse, term_id

NAMES = {"term": TERM_NAMES, "ia": ("ia", "informationaccretion", "weight", "ic")}


def read_accretion(path: Path) -> pl.DataFrame:
    table = Table(
        path, lambda cells: any(re.fullmatch(TERM_ID, cell) for cell in cells), NAMES, "a term and its weight"
    )
    term = table.pick("term", table.matching(TERM_ID))
    return checked(path, pl.concat(table.uncut_blocks("ia", term=term, ia=table.pick("ia", [term + 1]))))


def checked(source: str | Path, rows: pl.DataFrame) -> pl.DataFrame:
    weight = numbers(pl.col("ia").cast(pl.String), small=True)
    sound = weight.is_finite() & (weight >= -1e-9) & pl.col("term").is_not_null()
    refuse(source, rows, ~sound.fill_null(False), "expected a term and a weight of 0 or more, not {ia}")
    return rows.select(term=term_id(pl.col("term").cast(pl.String)), ia=weight.clip(0))
