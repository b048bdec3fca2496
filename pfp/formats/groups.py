"""A table that gives each protein a group, such as its species or its cluster. Kaggle's taxonomy file is one."""

from __future__ import annotations

from typing import Any

import polars as pl

from pfp.formats.cells import is_missing, refuse
from pfp.formats.layout import PROTEIN_NAMES, TAXON_NAMES, ColumnNames, Layout
from pfp.formats.table import Table

_GROUP_NAMES = ("group", "|".join(("cluster(id)?|subset|species|organism|representative", *TAXON_NAMES)))
_LAYOUT = Layout(
    "groups",
    ("protein", "group"),
    {"protein": (*PROTEIN_NAMES, "member"), "group": _GROUP_NAMES},
    orders=(("protein", "group"),),
)


def read_groups(source: Any, columns: ColumnNames | None = None) -> pl.DataFrame:
    """Columns line, protein and group. A row without a group is skipped."""
    table = Table(source, _LAYOUT, columns, what="groups")
    rows = table.read()
    refuse(table.source, rows, pl.col("protein").is_null(), "the protein is missing; mend the row")
    return rows.filter(~is_missing(pl.col("group"))).unique(["protein", "group"], keep="first", maintain_order=True)
