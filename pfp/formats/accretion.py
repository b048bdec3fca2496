"""Information accretion as CAFA publishes it: a term and its weight."""

from __future__ import annotations

from typing import Any

import polars as pl

from pfp.formats.cells import TERM_ID, numbers, refuse, refuse_conflicts, term_id
from pfp.formats.layout import TERM_NAMES, ColumnNames, Layout
from pfp.formats.table import Table

_LAYOUT = Layout(
    "information accretion",
    ("term", "weight"),
    {"term": TERM_NAMES, "weight": ("ia", "informationaccretion|weights?|ic")},
    orders=(("term", "weight"),),
)


def read_accretion(source: Any, columns: ColumnNames | None = None) -> pl.DataFrame:
    """Columns term and weight."""
    table = Table(source, _LAYOUT, columns, what="ia")
    rows, weight = table.read(), numbers(pl.col("weight"), small=True)
    is_term = pl.col("term").str.contains(f"^(?:{TERM_ID})$").fill_null(False)
    refuse(table.source, rows, ~is_term, "{term} is not a term id such as GO:0016301; mend the row")
    is_weight = (weight.is_finite() & (weight >= -1e-9)).fill_null(False)
    refuse(table.source, rows, ~is_weight, "expected a weight of 0 or more, not {weight}; mend the row")
    rows = rows.with_columns(term_id(pl.col("term")), weight.clip(0))
    refuse_conflicts(table.source, rows, "term", "weight")
    return rows.select("term", "weight").unique(maintain_order=True)
