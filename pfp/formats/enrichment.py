"""Annotations for enrichment tools. Neither format has a header.

GMT has a line for each term: its id, its name and its proteins, parted by tabs. topGO's map, which `readMappings`
reads, has a line for each protein: its id, a tab, and its terms parted by a comma and a space.
"""

from __future__ import annotations

import polars as pl


def _text(lines: pl.DataFrame) -> str:
    return "".join(f"{line}\n" for line in lines.to_series())


def as_gmt(rows: pl.DataFrame) -> str:
    """From the columns protein, term and name."""
    sets = rows.group_by("term", "name").agg(pl.col("protein").str.join("\t")).sort("term")
    return _text(sets.select(pl.concat_str("term", "name", "protein", separator="\t")))


def as_topgo_map(rows: pl.DataFrame) -> str:
    """From the columns protein and term."""
    proteins = rows.group_by("protein", maintain_order=True).agg(pl.col("term").str.join(", "))
    return _text(proteins.select(pl.concat_str("protein", "term", separator="\t")))
