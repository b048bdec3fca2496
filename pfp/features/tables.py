"""A user's own features of proteins."""

from __future__ import annotations

from pathlib import Path

from scipy import sparse

from pfp.data.ids import IdMatcher, refuse_repeats
from pfp.errors import InputError
from pfp.formats.features import NAMES, read_features
from pfp.formats.layout import ColumnNames


def load_features(path: Path, matcher: IdMatcher, columns: ColumnNames) -> sparse.csr_array:
    """A row for each of the matcher's proteins."""
    table = read_features(path, columns)
    if (place := columns.one(path, "protein", NAMES["protein"], table.titles)) is None:
        raise InputError.at(path, "no column is named protein or id; name it with data.id")
    ids, features = table.as_text(place), table.features([place])
    if ids.is_duplicated().any():
        refuse_repeats(path, ids, features.toarray(), "rows")
    return features[matcher.require_all(path, matcher.places_in(path, ids, "features"), "features")]
