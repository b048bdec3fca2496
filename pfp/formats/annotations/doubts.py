"""A safeguard for plain tables: a column that pfp would pass over, although it could say which rows count."""

from __future__ import annotations

from collections.abc import Iterator

import polars as pl

from pfp.errors import InputError
from pfp.formats.annotations.eco import EVIDENCE_CODES
from pfp.formats.table import Table

YES, NO = r"(?i)^(\+?1(\.0+)?|true|t|yes|y|pos|positive)$", r"(?i)^(0(\.0+)?|-1|false|f|no|n|neg|negative)$"
_CODE = rf"^({'|'.join(EVIDENCE_CODES)}|ECO:\d+)$"
# For each field: what every filled cell of such a column matches, and what at least one does.
_SIGNS = {
    "label": (r"(?i)^(-?1|0|[01]\.0+|true|false|yes|no|NA)$", NO),
    "qualifier": (r"^(NOT\b.*|[a-z_|-]+)$", r"^NOT\b"),
    "evidence": (_CODE, _CODE),
}


def blocks_without_doubt(table: Table) -> Iterator[pl.DataFrame]:
    """The table's blocks. Such a column is refused after the last, so that the order of rows cannot matter."""
    open_fields = [key for key in _SIGNS if key not in table.places and not table.columns.rules_out(key)]
    suspects = {(key, place): False for key in open_fields for place in table.unread}
    for rows in table.blocks(table.unread):
        for key, place in list(suspects):
            column = rows[str(place)]
            cells = pl.Series(["nested"]) if column.dtype.is_nested() else column.unique().drop_nulls().cast(pl.String)
            every, some = _SIGNS[key]
            if cells.str.contains(every).all():
                suspects[key, place] |= bool(cells.str.contains(some).any())
            else:
                del suspects[key, place]
        yield rows.drop(map(str, table.unread))
    for (key, place), is_telling in suspects.items():
        if is_telling:
            title = table.titles[place]
            advice = f"give columns.{key}={title} if it is, and columns.{key}=none if not"
            raise InputError.at(table.source, f"the column {title!r} could be the {key}; {advice}")
