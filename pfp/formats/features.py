"""Tables of features, as text with a header, Parquet or ARFF. Every column is data, unless it is named as an id."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from pfp.errors import InputError
from pfp.formats.arff import is_arff, read_arff
from pfp.formats.grid import Opening
from pfp.formats.layout import ColumnNames, plain_name
from pfp.formats.parquet import is_parquet, parquet_titles
from pfp.formats.wide import ID_NAMES, id_places, open_wide, read_wide, read_wide_parquet

log = logging.getLogger(__name__)

NAMES = {"protein": ID_NAMES, "label": ("label|class|cls|outcome", "y"), "fold": ("folds?",)}
# Between a text column's name and one of its values.
VALUE_MARK = " is "
# Fewer rows than this could count upwards by chance.
_FEWEST_NUMBERED_ROWS = 20


@dataclass
class FeatureTable:
    """`values` has a column for each of `titles`; it is empty for those that are in `text`."""

    path: Path
    titles: list[str]
    values: sparse.csr_array
    text: dict[int, pl.Series]

    def as_text(self, place: int) -> pl.Series:
        if place in self.text:
            return self.text[place]
        values = pl.Series(self.values[:, [place]].toarray()[:, 0])
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")

    def features(self, without: Sequence[int | None]) -> tuple[sparse.csr_array, list[str]]:
        """The other columns as numbers, less any ids, and their names. A text column gives one for each value."""
        ids = [place for place in id_places(self.titles) if place not in without]
        if ids:
            log.info(f"{self.path}: {', '.join(repr(self.titles[place]) for place in ids)} are ids, not features.")
        places = sorted(set(range(len(self.titles))) - {*without, *ids})
        numeric = [place for place in places if place not in self.text]
        if 0 in numeric:
            self._refuse_row_numbers()
        parts, names = [self.values[:, numeric]], [self.titles[place] for place in numeric]
        for place in places:
            if place in self.text and self.text[place].count():
                indicators = self._indicators(place)
                parts.append(sparse.csr_array(indicators.to_numpy().astype(np.float32)))
                names += indicators.columns
        matrix = sparse.hstack(parts, format="csr")
        if not matrix.shape[1] or np.isinf(matrix.data).any():
            raise InputError.at(self.path, "expected columns of finite numbers to learn from")
        return matrix, names

    def _indicators(self, place: int) -> pl.DataFrame:
        title, cells = self.titles[place], self.text[place]
        if cells.n_unique() > max(20, len(cells) / 2):
            raise InputError.at(self.path, f"column {title!r} is free text; remove it or name it as data.id")
        values = cells.rename(title).str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
        return values.to_dummies(separator=VALUE_MARK)

    def _refuse_row_numbers(self) -> None:
        """Tables are often sorted by class, which the row's number would then give away."""
        first = np.sort(self.values[:, [0]].toarray()[:, 0])
        if len(first) >= _FEWEST_NUMBERED_ROWS and (np.diff(first) == 1).all():
            raise InputError.at(
                self.path, f"column {self.titles[0]!r} numbers the rows; remove it or name it as data.id"
            )


def read_features(path: Path, columns: ColumnNames) -> FeatureTable:
    if is_arff(path):
        return FeatureTable(path, *read_arff(path))
    if is_parquet(path):
        titles = parquet_titles(path)
        table = read_wide_parquet(path, titles, _text_places(titles, columns))
    else:
        given = [plain_name(name) for key in NAMES for name in columns.given.get(key, ())]
        titles, grid = open_wide(Opening(path), [*ID_NAMES, *NAMES["label"], *given])
        table = read_wide(grid, titles, _text_places(titles, columns))
    return FeatureTable(path, table.titles, sparse.csr_array(table.values), table.text)


def _text_places(titles: list[str], columns: ColumnNames) -> list[int]:
    named = (place for key, patterns in NAMES.items() for place in columns.places(key, patterns, titles))
    return sorted({*id_places(titles), *named})
