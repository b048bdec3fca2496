"""Alignment hits in BLAST's tabular format (`-outfmt 6`), which DIAMOND, MMseqs2 and Foldseek also write.

Of its twelve columns pfp needs query, subject, identity, alignment length and bit score. A table of just those five,
in that order, will do, and so will any table whose header names them. A search that found nothing leaves no rows.
"""

from __future__ import annotations

from pathlib import Path

import polars as pl

from pfp.formats.cells import numbers, refuse
from pfp.formats.layout import ColumnNames, Layout
from pfp.formats.table import Table
from pfp.formats.text import is_blank

_FIELDS = ("query", "subject", "identity", "length", "bits")
_LAYOUT = Layout(
    "hits",
    _FIELDS,
    {
        "query": ("query", "q|qseqid|qacc(ver)?|query(id|accver)"),
        "subject": ("subject", "s|sseqid|sacc(ver)?|subject(id|accver)|target"),
        "identity": ("identity", "pident|percentidentity", "fident"),
        "length": ("length", "alnlen|alignmentlength"),
        "bits": ("bits", "bitscore"),
        "first": ("qstart",),
        "last": ("qend",),
        "evalue": ("evalue",),
    },
    orders=((*_FIELDS[:4], "", "", "first", "last", "", "", "evalue", "bits"), _FIELDS),
)
_SCHEMA = dict.fromkeys(_FIELDS[:2], pl.String) | dict.fromkeys((*_FIELDS[2:], "span", "evalue"), pl.Float64)


def read_hits(path: Path, columns: ColumnNames | None = None) -> pl.DataFrame:
    """Columns query, subject, identity (0 to 1), length, bits, span (in the query) and evalue (null if not given)."""
    if is_blank(path):
        return pl.DataFrame(schema=_SCHEMA)
    table = Table(path, _LAYOUT, columns)
    rows = pl.concat(_checked(path, rows) for rows in table.blocks())
    # MMseqs2 and Foldseek write a fraction. No search reports only hits of 1% or less.
    is_percent = (rows["identity"] > 1).any()
    return rows.with_columns(pl.col("identity") / (100 if is_percent else 1))


def _checked(path: Path, rows: pl.DataFrame) -> pl.DataFrame:
    absent = {name: None for name in ("first", "last", "evalue") if name not in rows.columns}
    rows = rows.with_columns(**absent).with_columns(pl.exclude("line").cast(pl.String))
    refuse(path, rows, pl.any_horizontal(pl.col("query", "subject").is_null()), "an id is missing; mend the row")
    identity = numbers(pl.col("identity").str.strip_suffix("%"), small=True)
    rows = rows.with_columns(identity, numbers(pl.col("length", "bits")))
    is_length = (pl.col("length") > 0) & (pl.col("length") % 1 == 0)
    is_sound = pl.col("identity").is_between(0, 100) & is_length & (pl.col("bits") >= 0) & pl.col("bits").is_finite()
    problem = "identity, length or bit score is not a fitting number; hits have BLAST's 12 columns (-outfmt 6), or 5"
    refuse(path, rows, ~is_sound.fill_null(False), problem)
    span = (numbers(pl.col("last")) - numbers(pl.col("first"))).abs() + 1
    evalue = numbers(pl.col("evalue"), small=True)
    return rows.select(*_FIELDS, span=span.fill_null(pl.col("length")), evalue=evalue).cast(_SCHEMA)  # type: ignore[arg-type]
