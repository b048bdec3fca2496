"""GAF 2.0 to 2.2: rows of 15 to 17 columns under optional `!` lines. The fifth is a term, and the ninth its aspect."""

from __future__ import annotations

from pathlib import Path

import polars as pl

from pfp.formats.cells import refuse
from pfp.formats.layout import Layout

_ORDER = ("", "protein", "", "qualifier", "term", "", "evidence", "", "aspect", "", "", "", "taxon", "date", "", "", "")


def _whole(source: str | Path, rows: pl.DataFrame) -> pl.DataFrame:
    is_cut_short = pl.any_horizontal(pl.col("protein", "term", "evidence", "aspect").is_null())
    refuse(source, rows, is_cut_short, "the row lacks columns that GAF requires; is the file cut short?")
    is_shifted = ~pl.col("aspect").str.contains("^[A-Za-z]$")
    refuse(source, rows, is_shifted, "GAF's ninth column is the aspect, such as F, and not {aspect}; mend the row")
    return rows.drop("aspect")


GAF = Layout(
    "GAF",
    ("protein", "term"),
    orders=(_ORDER,),
    signature=r"(?i)([^\t]*\t){4}[A-Z]+[:_]\d+\t[^\t]*\t[A-Z]{2,3}\t[^\t]*\t[PFC](\t|$)",
    ragged=True,
    tidy=_whole,
)
