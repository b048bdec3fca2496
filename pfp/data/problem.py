"""Any binary problem, from a table of features with a label column."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.labels import LEFT_OUT
from pfp.errors import InputError
from pfp.formats.cells import is_missing
from pfp.formats.features import NAMES, FeatureTable, read_features
from pfp.formats.files import readable_name
from pfp.formats.layout import ColumnNames

log = logging.getLogger(__name__)

_POSITIVE_NAMES = ("1", "pos", "positive", "true", "yes", "+1", "t", "y")


@dataclass
class Problem:
    """Rows without a label are left out. `folds` holds the table's own, if it has any."""

    name: str
    ids: pl.Series
    features: sparse.csr_array
    labels: np.ndarray
    folds: pl.Series | None


def load_problem(path: Path, positive: str | None = None, columns: ColumnNames | None = None) -> Problem:
    """The rows are sorted by their content, so that their order in the file changes no fold and no score."""
    columns = columns or ColumnNames()
    table = read_features(path, columns)
    label, fold = (columns.one(path, key, NAMES[key], table.titles) for key in ("label", "fold"))
    if label is None:
        raise InputError.at(path, "no column is named label or class; name it with data.label")
    # Which of several columns names the rows changes no result.
    id_place = next(iter(columns.places("protein", NAMES["protein"], table.titles)), None)
    columns.note_use("protein", [] if id_place is None else [table.titles[id_place]])
    labels = _labels(table, label, positive)
    folds = None if fold is None else table.as_text(fold)
    if folds is not None and (folds.has_nulls() or folds.n_unique() < 2):
        raise InputError.at(path, f"column {table.titles[fold or 0]!r} must put every row in one of at least two folds")
    numbers = pl.int_range(1, len(labels) + 1, eager=True).cast(pl.String)
    ids = numbers if id_place is None else table.as_text(id_place).fill_null(numbers)
    features, _ = table.features([label, id_place, fold])
    order = _canonical_order(features, labels, folds)
    name = readable_name(path.name).split(".")[0]
    return Problem(
        name, ids.gather(order), features[order], labels[order], None if folds is None else folds.gather(order)
    )


def _labels(table: FeatureTable, place: int, positive: str | None) -> np.ndarray:
    cell = pl.first().str.to_lowercase().str.replace(r"^(-?\d+)[.,]0+$", "$1")
    cells = (
        table.as_text(place).to_frame().select(pl.when(~is_missing(pl.first()) | (cell == "-")).then(cell)).to_series()
    )
    values = cells.drop_nulls().unique().sort().to_list()
    usual = next((name for name in (*_POSITIVE_NAMES, "+") if name in values and len(values) == 2), None)
    chosen = usual if positive is None else str(positive).lower()
    if chosen not in values:
        problem = f"column {table.titles[place]!r} holds {', '.join(values[:5])}; choose one with data.positive"
        raise InputError.at(table.path, problem)
    if cells.has_nulls():
        log.info(f"{table.path}: {cells.null_count():,} rows have no label; they are scored, but not learnt from.")
    return (cells == chosen).cast(pl.Int8).fill_null(LEFT_OUT).to_numpy()


def _canonical_order(features: sparse.csr_array, labels: np.ndarray, folds: pl.Series | None) -> np.ndarray:
    features.sort_indices()
    values, places = np.split(features.data, features.indptr[1:-1]), np.split(features.indices, features.indptr[1:-1])
    names = [""] * len(labels) if folds is None else folds.to_list()
    keys = [(values[row].tobytes(), places[row].tobytes(), labels[row], names[row]) for row in range(len(labels))]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__))
