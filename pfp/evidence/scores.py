"""Another tool's predictions."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.ids import LEAST_COVERED, log_rows
from pfp.errors import InputError
from pfp.evidence.base import Evidence, Request
from pfp.formats.annotations import read_predictions


@dataclass
class OutsideScores(Evidence):
    """`scores` is proteins × terms, as the tool gave them."""

    kind = "scores"

    scores: sparse.csr_array

    @classmethod
    def load(cls, path: Path, request: Request) -> Self:
        given = pl.concat(read_predictions(path, request.columns))
        rows = request.ontology.resolve(request.matcher.join(path, given, "scores", is_sparse=True))
        known = rows.filter(pl.col("index") >= 0)
        if len(known) <= LEAST_COVERED * len(rows):
            raise InputError.at(path, "it has scores for nearly no term of the ontology; check the file")
        if len(known) < len(rows):
            log_rows(f"{path}, of those", len(known), {"name a term that the ontology lacks": len(rows) - len(known)})
        scores = request.ontology.matrix(known["row"], known["index"], len(request.proteins), known["score"])
        return cls(np.diff(scores.indptr) > 0, scores)
