"""A user's own features of proteins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from pfp.data.ids import refuse_repeats
from pfp.errors import InputError
from pfp.evidence.base import Evidence, Request
from pfp.formats.features import NAMES, VALUE_MARK, read_features


@dataclass
class Features(Evidence):
    """`values` is proteins × `names`, with NaN where a number is missing."""

    kind = "features"

    values: sparse.csr_array
    names: list[str]

    @classmethod
    def load(cls, path: Path, request: Request) -> Self:
        table = read_features(path, request.columns)
        if (place := request.columns.one(path, "protein", NAMES["protein"], table.titles)) is None:
            raise InputError.at(path, "no column is named protein or id; name it with columns.protein")
        ids, (values, names) = table.as_text(place), table.features([place])
        if ids.is_duplicated().any():
            refuse_repeats(path, ids, values.toarray(), "rows")
        places = request.matcher.places_in(path, ids, "features")
        return cls(places >= 0, values[places.clip(0)], names)

    def columns(self, names: Sequence[str]) -> sparse.csr_array:
        """The features that a predictor was fitted on. A value of a text column that no protein has here is 0."""
        places = {name: place for place, name in enumerate(self.names)}
        if lacking := [name for name in names if name not in places and VALUE_MARK not in name]:
            raise InputError(
                f"the model was trained with the feature {lacking[0]!r}; add that column to query.features"
            )
        padded = sparse.hstack([self.values, sparse.csr_array((len(self.mask), 1), dtype=np.float32)], format="csr")
        return padded[:, [places.get(name, len(self.names)) for name in names]]
