"""Wide tables, in which every column is data: features, embeddings and expression, as text or Parquet.

A column holds numbers or text, never both. Text files need a header, apart from embeddings.
"""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from pfp.errors import InputError
from pfp.formats.cells import is_missing, is_number, numbers, refuse
from pfp.formats.grid import MOST_TITLE_LINES, OVERLONG, Grid, Opening, TextLine, filled_width, split
from pfp.formats.layout import PROTEIN_NAMES, places_named, plain_name
from pfp.formats.parquet import parquet_blocks

log = logging.getLogger(__name__)

# What pandas, R and spreadsheets call the column in which they number the rows.
ROW_NUMBER_NAMES = r"|unnamed\d+|index(level\d+)?|idx|level0|row(id|no|names?|num|number)?"
ID_NAMES = (*PROTEIN_NAMES, "name|sample(id)?|identifier|ids", ROW_NUMBER_NAMES)
_TOTAL = r"(?i)^((grand )?totals?|sum):?$"


@dataclass
class WideTable:
    """`values` is rows × `titles`, with NaN where a number is missing. A column in `text` is 0 there."""

    path: Path
    titles: list[str]
    lines: np.ndarray
    values: np.ndarray
    text: dict[int, pl.Series]


def id_places(titles: Sequence[str], patterns: Sequence[str] = ID_NAMES) -> list[int]:
    return places_named(["|".join(patterns)], list(map(plain_name, titles)))


def open_wide(opening: Opening, usual: Sequence[str]) -> tuple[list[str], Grid]:
    """The header's titles and the rows under it. It is the line with a `usual` name, or else the first full one."""
    separator = opening.separators[0]
    if not opening.rows:
        raise InputError.at(opening.path, "found only comments; check the download or export")
    widths = Counter(filled_width(split(line.text, separator)) for line in opening.rows[-5:])
    width = max(widths, key=lambda width: (widths[width], width))
    comments = [line for line in opening.lines if line.number < opening.rows[0].number]
    full = []
    for line in [*comments[-1:], *opening.rows[: MOST_TITLE_LINES + 1]]:
        cells = split(line.text, separator)
        if sum(map(bool, cells)) < (width if line.is_comment else width - 1) or len(cells) < 2:
            continue
        if any(cells[place] for place in id_places(cells, usual)):
            full = [line]
            break
        full += [] if line.is_comment else [line]
        if full and any(map(is_number, cells[1:])):
            break
    return _under(opening, full[0] if full else opening.rows[0])


def _under(opening: Opening, header: TextLine) -> tuple[list[str], Grid]:
    titles = opening.titles(header, opening.separators[0])
    return titles, Grid(opening.path, opening.separators[0], header.number + 1, len(titles), header.text, "keep")


def read_wide(
    grid: Grid, titles: list[str], as_text: Sequence[int], skip: Callable[[pl.Expr], pl.Expr] | None = None
) -> WideTable:
    """The columns `as_text` stay text, so that 007 is not 7. `skip` flags rows by their first cell."""
    blocks = [_block(grid.path, rows, titles, as_text) for rows in _whole_rows(grid, skip)]
    if not blocks:
        raise InputError.at(grid.path, "found no rows under the header; check the download or export")
    lines = np.concatenate([block.lines for block in blocks])
    values = np.concatenate([block.values for block in blocks])
    text = {}
    for place in sorted({place for block in blocks for place in block.text}):
        parts = [
            block.text.get(place, pl.repeat(None, len(block.lines), dtype=pl.String, eager=True)) for block in blocks
        ]
        text[place] = pl.concat([part.rename("cell") for part in parts])
        if place not in as_text:
            _refuse_mixture(grid.path, titles[place], lines, values[:, place], text[place])
        values[:, place] = 0
    return _without_extra_rows(WideTable(grid.path, titles, lines, values, text))


def _without_extra_rows(table: WideTable) -> WideTable:
    """Without rows in which every cell is missing, and without a row that is named as the total and is the total."""
    if not table.text:
        return table
    text = pl.DataFrame({str(place): cells for place, cells in table.text.items()})
    numeric = np.setdiff1d(np.arange(len(table.titles)), list(table.text))
    is_extra = text.select(pl.all_horizontal(is_missing(pl.all()))).to_series().to_numpy(writable=True)
    is_extra[is_extra] = np.isnan(table.values[is_extra][:, numeric]).all(axis=1)
    is_named = text.select(pl.any_horizontal(pl.all().str.contains(_TOTAL))).to_series()
    if is_named.sum() == 1:
        row, values = is_named.arg_true()[0], np.nan_to_num(table.values[:, numeric]).astype(np.float64)
        rounding = 1e-3 * np.abs(values).sum(axis=0)
        is_extra[row] = (np.abs(values.sum(axis=0) - 2 * values[row]) <= rounding).all()
    if not is_extra.any():
        return table
    log.info(f"{table.path}: {is_extra.sum():,} rows hold totals or nothing, such as line {table.lines[is_extra][0]}.")
    kept = {place: cells.filter(~is_extra) for place, cells in table.text.items()}
    return WideTable(table.path, table.titles, table.lines[~is_extra], table.values[~is_extra], kept)


def _whole_rows(grid: Grid, skip: Callable[[pl.Expr], pl.Expr] | None) -> Iterator[pl.DataFrame]:
    cells = pl.col("cells")
    for rows in grid.rows():
        if skip:
            rows = rows.filter(~skip(cells.list.first()).fill_null(False))
        if not (rows["cells"].list.len() == grid.width).all():
            refuse(grid.path, rows, cells.list.slice(grid.width).list.join("") != "", OVERLONG)
            refuse(grid.path, rows, cells.list.len() < grid.width, "the row has fewer cells than the header; mend it")
            rows = rows.with_columns(cells.list.head(grid.width))
        if len(rows):
            yield rows


def _block(path: Path, rows: pl.DataFrame, titles: list[str], as_text: Sequence[int]) -> WideTable:
    """All cells are converted as one long column, since polars pays for each column that it touches."""
    width, cells = len(titles), rows["cells"].explode().rename("cell")
    values = cells.cast(pl.Float32, strict=False).to_numpy(writable=True).reshape(-1, width)
    text = {place: cells.gather_every(width, place).replace("", None) for place in as_text}
    values[:, list(as_text)] = 0
    unsettled = np.flatnonzero(np.isnan(values).any(axis=0))
    if len(unsettled):
        flat = (np.arange(len(values))[:, None] * width + unsettled).ravel()
        odd = pl.DataFrame({"cell": cells.gather(flat).replace("", None), "column": flat % width})
        number = numbers(pl.col("cell")).over("column").cast(pl.Float32)
        odd = odd.with_columns(number=number, is_text=number.is_null() & ~is_missing(pl.col("cell")))
        values[:, unsettled] = odd["number"].to_numpy().reshape(len(values), -1)
        for place in odd.filter("is_text")["column"].unique():
            column = odd.filter(column=place)
            text[place] = column.select(pl.when("is_text").then("cell")).to_series()
    return WideTable(path, titles, rows["line"].to_numpy(), values, text)


def _refuse_mixture(path: Path, title: str, lines: np.ndarray, values: np.ndarray, cells: pl.Series) -> None:
    rows, cell = pl.DataFrame({"line": lines, "cell": cells}), pl.col("cell")
    # Such as 41%, $3, 5 mg, (0.2) and 1,234.5: one column for each would hide that they are amounts.
    is_amount = cell.str.contains(r"^\P{L}*\p{N}\P{L}*( \p{L}{1,3})?$")
    is_wrong = cell.is_not_null() if not np.isnan(values).all() else is_amount
    shown = re.sub(r"[{}]", "", title)
    problem = f"{{cell}} in the column {shown!r} is no plain number; write it without text, unit or thousands separator"
    refuse(path, rows, is_wrong, problem)


def read_wide_parquet(path: Path, titles: list[str], as_text: Sequence[int]) -> WideTable:
    """A column of lists of numbers becomes a column for each place in them."""
    frame = pl.concat(parquet_blocks(path))
    blocks, names, text = [], [], {}
    for place, column in enumerate(frame):
        if isinstance(column.dtype, pl.List | pl.Array):
            blocks.append(_unnested(path, column))
            names += [f"{column.name}[{index}]" for index in range(blocks[-1].shape[1])]
            continue
        if column.dtype.is_nested():
            raise InputError.at(path, f"the column {column.name!r} is nested; give numbers or text")
        if place in as_text or not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
            text[len(names)] = _as_text(column)
            column = pl.zeros(len(frame), eager=True)
        blocks.append(column.cast(pl.Float32).to_numpy()[:, None])
        names.append(titles[place])
    return WideTable(path, names, np.arange(1, len(frame) + 1), np.hstack(blocks), text)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def _unnested(path: Path, column: pl.Series) -> np.ndarray:
    try:
        lists = column.cast(pl.List(pl.Float32))
        return lists.list.to_array(len(lists[0])).to_numpy()
    except (pl.exceptions.PolarsError, IndexError, TypeError) as error:
        raise InputError.at(path, f"the column {column.name!r} must hold lists of numbers of one length") from error
