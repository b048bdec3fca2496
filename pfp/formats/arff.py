"""Weka's ARFF, dense or sparse. Numeric attributes become numbers, all others text; `?` is a missing value.

A row may end in a weight, such as `, {2}`, which pfp does not use. `%` starts a comment.
"""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from pfp.errors import InputError
from pfp.formats.parquet import is_parquet
from pfp.formats.text import blocks, head, plain_suffix

log = logging.getLogger(__name__)

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"{_QUOTED}|[^,\s]+")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*")
_WEIGHT = re.compile(r"(?<=[,\s}])\s*\{\s*[\d.eE+-]+\s*\}$")


def is_arff(path: Path) -> bool:
    if plain_suffix(path) == ".arff":
        return True
    return not is_parquet(path) and any(line.lower().startswith("@attribute") for line in head(path))


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that is not empty, without its comment, and its number."""
    for first, text in blocks(path):
        for number, line in enumerate(text.split("\n"), first):
            if "%" in line and (before := _BEFORE_COMMENT.match(line)):
                line = before[0]
            if line.strip():
                yield number, line.strip()


def _cells(text: str) -> list[str]:
    if "'" in text or '"' in text:
        return [cell[1:-1] if cell[0] in "'\"" else cell for cell in _CELL.findall(text)]
    return text.replace(",", " ").split()


def read_arff(path: Path) -> tuple[list[str], sparse.csr_array, dict[int, pl.Series]]:
    """The attributes' names, their numbers, and the cells of those that are text, by their places."""
    head(path)
    lines = _lines(path)
    names: list[str] = []
    # What a sparse row means by leaving out each attribute that is not numeric.
    defaults: dict[int, str | None] = {}
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if found := _ATTRIBUTE.match(line):
            if found[2].split()[0].lower() not in ("numeric", "real", "integer"):
                defaults[len(names)] = next(iter(_cells(found[2].strip("{}"))), None) if found[2][0] == "{" else None
            names.append(found[1].strip("'\""))
        elif names:
            raise InputError.at(path, "expected @attribute or @data", number)

    texts: list[list[str | None]] = []
    columns, values, weighted = [], [], 0
    for number, line in lines:
        if line.endswith("}") and (weight := _WEIGHT.search(line)):
            line, weighted = line[: weight.start()], weighted + 1
        try:
            row = _row(line, len(names))
            texts.append([row.pop(index, default) for index, default in defaults.items()])
            numbers = np.array([cell or "nan" for cell in row.values()], dtype=np.float32)
        except ValueError as error:
            raise InputError.at(path, f"{error}; mend the row", number) from error
        columns.append(np.fromiter(row, np.int32, len(row))[numbers != 0])
        values.append(numbers[numbers != 0])
    if not names or not texts:
        raise InputError.at(path, "found no @attribute lines with rows of @data under them")
    starts = np.cumsum([0, *map(len, values)])
    matrix = sparse.csr_array((np.concatenate(values), np.concatenate(columns), starts), (len(texts), len(names)))
    if weighted:
        log.info(f"{path}: the weights of {weighted:,} rows are not used, since pfp balances its bags.")
    text = {index: pl.Series([row[place] for row in texts], dtype=pl.String) for place, index in enumerate(defaults)}
    return names, matrix, text


def _row(line: str, width: int) -> dict[int, str | None]:
    if line[0] == "{":
        cells = _cells(line[1 : line.rindex("}")])
        row = dict(zip(map(int, cells[::2]), cells[1::2], strict=True))
        if not all(0 <= index < width for index in row):
            raise ValueError(f"an index is outside the {width} attributes")
    else:
        row = dict(enumerate(_cells(line)))
        if len(row) != width:
            raise ValueError(f"expected {width} values, found {len(row)}")
    return {index: None if cell == "?" else cell for index, cell in row.items()}
