"""Id maps: each row lists ids of one protein or gene, in any columns. A header matches nothing."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import polars as pl

from pfp.errors import InputError
from pfp.formats.cells import is_missing
from pfp.formats.frames import as_frame
from pfp.formats.grid import Grid, Opening
from pfp.formats.parquet import is_parquet, parquet_blocks


def read_id_map(source: Any) -> pl.DataFrame:
    """Columns row and id, of a path or a data frame."""
    if isinstance(source, Path) and not is_parquet(source):
        rows = pl.concat(Grid(source, Opening(source).separators[0], first_line=1, width=0).rows())
    else:
        frame = pl.concat(parquet_blocks(source)) if isinstance(source, Path) else as_frame(source, "id_map")
        rows = frame.select(cells=pl.concat_list(pl.all().cast(pl.String))).with_row_index("line")
    ids = rows.explode("cells").select(row="line", id=pl.col("cells").str.extract_all(r"[^;,\s]+")).explode("id")
    ids = ids.filter(~is_missing(pl.col("id")))
    if not ids["row"].is_duplicated().any():
        name = source if isinstance(source, Path) else "id_map"
        raise InputError.at(name, "no row has two ids; give a table whose rows list the ids of one protein")
    return ids
