"""Expression in TPM: a row for each gene, transcript or peak.

- GCT 1.2 has two columns of ids. GCT 1.3 says on its second line how many columns and rows of annotation it has.
- In FANTOM5's peak tables the samples are the columns whose names start with `tpm.`.
- A long table, with columns named tissue and TPM as the Human Protein Atlas has them, is turned wide.
- In any other table, the columns of text and those named as ids are ids, and the rest are samples.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from pfp.errors import InputError
from pfp.formats.cells import refuse
from pfp.formats.grid import Grid, Opening, split
from pfp.formats.layout import ColumnNames, plain_name
from pfp.formats.wide import ID_NAMES, ROW_NUMBER_NAMES, WideTable, id_places, open_wide, read_wide

_ID_NAMES = (*ID_NAMES, "description|ensembl.*|entrez.*|hgnc(id)?|transcript(id)?s?|00annotation")
_LONG_NAMES = {"tissue": ("tissue", "sample"), "tpm": ("ntpm", "tpm", "tagspermillion")}
# Columns of numbers that quantifiers write beside the samples.
_NO_SAMPLES = "(gene|effective)?length|width|start|end"
# A sample's TPM sum to a million, whose logarithm is under 20. Among a few genes, low values prove nothing.
_HIGHEST_LOGARITHM, _FEWEST_GENES = 20, 20


@dataclass
class ExpressionTable:
    """`tpm` is rows × samples, NaN where missing."""

    ids: pl.DataFrame
    samples: list[str]
    tpm: np.ndarray


def read_expression(path: Path, columns: ColumnNames | None = None) -> ExpressionTable:
    table = _read(path, columns or ColumnNames())
    highest = np.nan_to_num(table.tpm).max()
    if len(table.tpm) >= _FEWEST_GENES and highest <= _HIGHEST_LOGARITHM:
        raise InputError.at(
            path, f"its highest value is {highest:.3g}, so it seems to be on a log scale; give plain TPM"
        )
    return table


def _read(path: Path, columns: ColumnNames) -> ExpressionTable:
    opening = Opening(path)
    if any(re.match(r'"?#1[.,][23]\b', line.text) for line in opening.lines[:3]):
        return _read_gct(opening)
    titles, grid = open_wide(opening, _ID_NAMES)
    if plain_name(titles[0]) == "00annotation":
        return _read_peaks(grid, titles)
    tissue, value = (columns.one(path, key, names, titles) for key, names in _LONG_NAMES.items())
    ids = columns.places("protein", (), titles) + id_places(titles, _ID_NAMES)
    columns.note_use("protein", [titles[place] for place in ids])
    if tissue is not None and value is not None:
        table = read_wide(grid, titles, [place for place in range(len(titles)) if place != value])
        return _turned_wide(table, [place for place in ids if place != tissue] or [0], tissue, value)
    table = read_wide(grid, titles, ids)
    lengths = id_places(titles, [_NO_SAMPLES])
    return _expression(table, [place for place in range(len(titles)) if place not in (*table.text, *lengths)])


def _read_gct(opening: Opening) -> ExpressionTable:
    separator = opening.separators[0]
    version = next(line for line in opening.lines if re.match(r'"?#1[.,]', line.text))
    lines = [line for line in opening.lines if line.number > version.number]
    sizes = re.findall(r"[0-9]+", lines[0].text) if len(lines) > 2 else []
    if len(sizes) not in (2, 4):
        raise InputError.at(opening.path, "GCT's second line gives its numbers of rows and columns; mend it")
    height, samples, row_notes, column_notes = map(int, sizes if len(sizes) == 4 else [*sizes, 1, 0])
    titles = split(lines[1].text, separator)[: 1 + row_notes + samples + 1]
    titles = titles[:-1] if not titles[-1] else titles
    if len(titles) != 1 + row_notes + samples or len(lines) < 2 + column_notes:
        raise InputError.at(
            opening.path, f"the header lacks the {samples:,} samples that line 2 counts", lines[1].number
        )
    grid = Grid(opening.path, separator, lines[1 + column_notes].number + 1, len(titles), lines[1].text, "keep")
    table = read_wide(grid, titles, range(1 + row_notes))
    if len(table.lines) < height:
        raise InputError.at(
            opening.path, f"it has {len(table.lines):,} of the {height:,} rows that line 2 counts; is it cut short?"
        )
    # An annotation such as a length must not pass for a gene's number.
    ids = {0, *id_places(titles[: 1 + row_notes], _ID_NAMES)}
    table.text = {place: cells for place, cells in table.text.items() if place in ids or place > row_notes}
    return _expression(table, list(range(1 + row_notes, len(titles))))


def _read_peaks(grid: Grid, titles: list[str]) -> ExpressionTable:
    samples = [place for place, title in enumerate(titles) if title.lower().startswith("tpm.")]
    names = [unquote(title[4:]) if place in samples else title for place, title in enumerate(titles)]
    ids = sorted(set(range(len(titles))) - set(samples))
    # Each sample's totals stand above the peaks.
    table = read_wide(grid, names, ids, skip=lambda first: first.str.contains(r"^\d\dSTAT:"))
    # hg19's table parts a peak's ids with commas, and hg38's with spaces.
    table.text |= {place: table.text[place].str.replace_all(" ", ",") for place in ids if titles[place].endswith("_id")}
    return _expression(table, samples)


def _expression(table: WideTable, samples: list[int]) -> ExpressionTable:
    for place in set(samples) & table.text.keys():
        rows = pl.DataFrame({"line": table.lines, "cell": table.text[place]})
        refuse(table.path, rows, pl.col("cell").is_not_null(), "expected TPM, not {cell}; mend the row")
    if not samples or not table.text:
        raise InputError.at(
            table.path, "expected a column of ids, named gene or id, and a column of TPM for each sample"
        )
    tpm = table.values[:, samples]
    is_faulty = pl.Series((np.isinf(tpm) | (tpm < 0)).any(axis=1))
    problem = "expected TPM: a finite number of 0 or more, and not a logarithm"
    refuse(table.path, pl.DataFrame({"line": table.lines}), pl.lit(is_faulty), problem)
    row_numbers = id_places(table.titles, [ROW_NUMBER_NAMES])
    places = [
        place for place in table.text if place not in row_numbers or not table.text[place].str.contains(r"^\d+$").all()
    ]
    ids = pl.DataFrame({str(place): table.text[place] for place in places or table.text})
    return ExpressionTable(ids, [table.titles[place] for place in samples], tpm)


def _turned_wide(table: WideTable, ids: list[int], tissue: int, value: int) -> ExpressionTable:
    tissues = table.text[tissue]
    table.text = {place: cells for place, cells in table.text.items() if place in (*ids, value)}
    long = _expression(table, [value])
    rows = long.ids.with_columns(tissue=tissues, tpm=long.tpm[:, 0]).drop_nulls("tissue")
    wide = rows.pivot("tissue", values="tpm", aggregate_function="mean", sort_columns=True)
    width = long.ids.width
    return ExpressionTable(wide[:, :width], wide.columns[width:], wide[:, width:].to_numpy())
