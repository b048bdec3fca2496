"""The tables that pfp writes.

Text that a spreadsheet would run as a formula, or a reader take for a comment, gets a leading apostrophe. Reading
takes it off again.
"""

from __future__ import annotations

from pathlib import Path
from typing import IO

import polars as pl

from pfp.store.atomic import writing

_FORMULA = r"^'*[=+@#!-]"


def unescaped(cells: pl.Expr) -> pl.Expr:
    return cells.str.replace(r"^'('*[=+@#!-])", "$1")


def write_table(path: Path, rows: pl.DataFrame, header: bool = True, decimals: int | None = 6) -> None:
    with writing(path) as file:
        write_rows(file, rows, header, decimals)


def _has_formula(cells: pl.Series) -> bool:
    # These marks sort before the letters, with which most cells start.
    early = cells.filter(cells < "A")
    return len(early) > 0 and early.str.contains(_FORMULA).any()


def write_rows(file: IO[bytes], rows: pl.DataFrame, header: bool = True, decimals: int | None = None) -> None:
    """Only the rows that open the file get a header."""
    suspect = [column.name for column in rows if column.dtype == pl.String and _has_formula(column)]
    safe = rows.with_columns(pl.col(suspect).str.replace(_FORMULA, "'$0"))
    if decimals is not None:
        safe = safe.with_columns(pl.col(pl.Float64, pl.Float32).cast(pl.Float64).round(decimals).fill_nan(None))
    safe.write_csv(file, separator="\t", include_header=header and not file.tell())
