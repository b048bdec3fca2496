"""Alignment hits in BLAST's tabular format (`-outfmt 6`), which DIAMOND and MMseqs2 also write.

Of its twelve columns pfp reads query, subject, percent identity, alignment length and bit score. A table of
just those five, in that order, will do.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from pfp.errors import InputError
from pfp.formats.table import Table, is_number, numbers, refuse


def read_hits(path: Path) -> Iterator[pl.DataFrame]:
    """Blocks with the columns query, subject, identity (0 to 1), length and bits."""
    table = Table(path, lambda cells: len(cells) > 4 and is_number(cells[2]), {}, "BLAST tabular hits (-outfmt 6)")
    if 5 < table.width < 12:
        raise InputError.at(path, f"hits have 12 columns or 5, not {table.width}; search with -outfmt 6")
    # MMseqs2 writes identity as a fraction.
    whole = 100 if any(float(row[2].replace(",", ".")) > 1 for row in table.sample if is_number(row[2])) else 1
    for rows in table.blocks(query=0, subject=1, identity=2, length=3, bits=min(table.width - 1, 11)):
        rows = rows.with_columns(numbers(pl.col("identity", "length", "bits")).cast(pl.Float32))
        sound = pl.col("identity").is_between(0, whole) & (pl.col("length") > 0) & (pl.col("bits") >= 0)
        refuse(path, rows, pl.any_horizontal(pl.col("query", "subject").is_null()), "an id is missing; mend the row")
        refuse(
            path, rows, ~sound.fill_null(False), "identity, length or bit score is not a fitting number; mend the row"
        )
        yield rows.drop("line").with_columns(pl.col("identity") / whole)
