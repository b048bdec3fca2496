"""Wide tables of features, as CSV, TSV or Parquet. Text tables need a header."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from pfp.errors import InputError
from pfp.formats.parquet import is_parquet, parquet_blocks
from pfp.formats.table import PROTEIN_NAMES, Table, is_number, numbers, plain_name, refuse

ID_NAMES = (*PROTEIN_NAMES, "seqid", "name", "sample", "")
LABEL_NAMES = ("label", "class", "cls", "y", "outcome")
MISSING = ("NA", "N/A", "NAN", "NULL", "?")


@dataclass
class Columns:
    """`values` has a column for each of `names`; it is empty for those that are in `text`."""

    path: Path
    names: list[str]
    values: sparse.csr_array
    text: dict[str, pl.Series]

    def find(self, wanted: str | None, usual: Sequence[str]) -> str | None:
        """The column that the user named, or else the first with a usual name."""
        plain = {plain_name(name): name for name in reversed(self.names)}
        if wanted is None:
            return next((plain[name] for name in usual if name in plain), None)
        if wanted not in self.names and plain_name(wanted) not in plain:
            raise InputError.at(self.path, f"there is no column {wanted!r}; its last are {', '.join(self.names[-5:])}")
        return wanted if wanted in self.names else plain[plain_name(wanted)]

    def as_text(self, name: str) -> pl.Series:
        if name in self.text:
            return self.text[name]
        values = pl.Series(self.values[:, [self.names.index(name)]].toarray()[:, 0])
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")

    def features(self, without: Sequence[str | None]) -> sparse.csr_array:
        """The other columns as numbers, with one column for each value of a text column."""
        numeric = [index for index, name in enumerate(self.names) if name not in without and name not in self.text]
        parts = [self.values[:, numeric]]
        for name, cells in self.text.items():
            if name not in without and cells.count():
                if cells.n_unique() > max(20, len(cells) / 2):
                    raise InputError.at(self.path, f"column {name!r} is free text; remove it or name it as data.id")
                parts.append(sparse.csr_array(cells.str.to_lowercase().to_dummies().to_numpy().astype(np.float32)))
        matrix = sparse.hstack(parts, format="csr")
        if not matrix.shape[1] or np.isinf(matrix.data).any():
            raise InputError.at(self.path, "expected columns of finite numbers to learn from")
        return matrix


def read_columns(path: Path, labels: Sequence[str | None] = ()) -> Columns:
    """Id columns and those in `labels` stay text, so that 007 is not 7."""
    parts, texts = [], []
    keep_text = {*ID_NAMES, *(plain_name(name) for name in labels if name)}
    for rows in parquet_blocks(path) if is_parquet(path) else _text_blocks(path, keep_text):
        words = [name for name, kind in rows.schema.items() if not kind.is_numeric() or plain_name(name) in keep_text]
        texts.append({name: rows[name].cast(pl.String).str.strip_suffix(".0") for name in words})
        rows = rows.with_columns(pl.lit(0).alias(name) for name in words)
        parts.append(sparse.csr_array(rows.cast(pl.Float32).to_numpy()))
    text = {name: pl.concat([block[name] for block in texts]) for name in texts[0]}
    return Columns(path, rows.columns, sparse.vstack(parts, format="csr"), text)


def _text_blocks(path: Path, keep_text: set[str]) -> list[pl.DataFrame]:
    usual = {"id": ID_NAMES, "label": LABEL_NAMES}
    table = Table(path, lambda row: sum(map(bool, row)) > 1 and any(map(is_number, row[1:])), usual, "numbers", True)
    names = table.titles
    if len(names) != table.width or len(set(names)) != len(names):
        raise InputError.at(path, f"expected a header that gives each of the {table.width} columns its own name")
    cells = {name: [row[index] for row in table.sample if len(row) > index] for index, name in enumerate(names)}
    numeric = [
        f"c{index}"
        for index, name in enumerate(names)
        if plain_name(name) not in keep_text
        and 2 * sum(is_number(cell) or cell.upper() in ("", *MISSING) for cell in cells[name]) > len(cells[name])
    ]
    converted = []
    for rows in table.blocks(**{f"c{index}": index for index in range(table.width)}):
        given = pl.col(numeric)
        wrong = numbers(given).is_null() & ~given.str.to_uppercase().is_in(MISSING)
        refuse(
            path, rows, pl.any_horizontal(wrong, False), "expected plain numbers, with no text or thousands separator"
        )
        rows = rows.with_columns(numbers(given)).drop("line")
        converted.append(rows.rename(dict(zip(rows.columns, names, strict=True))))
    return converted
