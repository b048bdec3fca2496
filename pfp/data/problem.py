"""Any binary problem, from a table of features with a label column."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.labels import LEFT_OUT
from pfp.errors import InputError
from pfp.formats.arff import read_arff
from pfp.formats.columns import ID_NAMES, LABEL_NAMES, Columns, read_columns

_POSITIVE_NAMES = ("1", "pos", "positive", "true", "yes", "+1", "t", "y")


@dataclass
class Problem:
    """Rows without a label are left out. `folds` holds the table's own, if it has any."""

    name: str
    ids: pl.Series
    features: sparse.csr_array
    labels: np.ndarray
    folds: pl.Series | None


def read_feature_table(path: Path, *labels: str | None) -> Columns:
    return read_arff(path) if ".arff" in map(str.lower, path.suffixes) else read_columns(path, labels)


def load_problem(path: Path, label: str | None, positive: str | None, id: str | None, fold: str | None) -> Problem:
    table = read_feature_table(path, label, id, fold)
    label, id, fold = (table.find(label, LABEL_NAMES), table.find(id, ID_NAMES), table.find(fold, ("fold", "folds")))
    if label is None:
        raise InputError.at(path, "no column is named label or class; name it with data.label")
    cells = table.as_text(label).str.to_lowercase()
    values = cells.drop_nulls().unique().sort().to_list()
    usual = next((name for name in _POSITIVE_NAMES if name in values and len(values) == 2), None)
    if (positive := usual if positive is None else str(positive).lower()) not in values:
        raise InputError.at(path, f"column {label!r} holds {', '.join(values[:5])}; choose one with data.positive")
    folds = table.as_text(fold) if fold else None
    if folds is not None and (folds.has_nulls() or folds.n_unique() < 2):
        raise InputError.at(path, f"column {fold!r} must put every row in one of at least two folds")
    ids = table.as_text(id) if id else pl.int_range(1, len(cells) + 1, eager=True).cast(pl.String)
    labels = (cells == positive).cast(pl.Int8).fill_null(LEFT_OUT).to_numpy()
    return Problem(path.name.split(".")[0], ids, table.features([label, id, fold]), labels, folds)
