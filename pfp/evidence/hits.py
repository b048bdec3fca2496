"""Alignment hits of proteins against the training proteins."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from pfp.data.ids import LEAST_USED, IdMatcher, log_rows, require_cover
from pfp.evidence.base import Evidence, Request
from pfp.formats.hits import read_hits

# Weaker hits may sway a score, but are not shown, and give no name and no clade.
SIGNIFICANT = 0.001
_COLUMNS = {
    **dict.fromkeys(("query", "subject"), pl.Int32),
    **dict.fromkeys(("identity", "length", "bits", "span"), pl.Float32),
    "evalue": pl.Float64,
    "stage": pl.UInt8,
}


@dataclass
class Hits(Evidence):
    """One hit a pair, sorted by query and then by falling bit score. A query that was searched may have none.

    `identity` is a share of the alignment's `length`, and `span` counts the query's residues in it. `stage` numbers
    the search that found the hit.
    """

    kind = "hits"

    query: np.ndarray
    subject: np.ndarray
    identity: np.ndarray
    length: np.ndarray
    bits: np.ndarray
    span: np.ndarray
    evalue: np.ndarray
    stage: np.ndarray

    @classmethod
    def from_rows(cls, rows: pl.DataFrame, height: int) -> Self:
        """For `height` queries."""
        order = {"query": False, "bits": True, "subject": False, "stage": False, "identity": True, "length": True}
        rows = rows.sort(list(order), descending=list(order.values()))
        rows = rows.unique(["query", "subject"], keep="first", maintain_order=True)
        return cls(np.ones(height, dtype=bool), *(rows[name].cast(kind).to_numpy() for name, kind in _COLUMNS.items()))

    @classmethod
    def none(cls, height: int) -> Self:
        return cls.from_rows(pl.DataFrame(schema=_COLUMNS), height)

    @classmethod
    def load(cls, path: Path, request: Request) -> Self:
        rows = read_hits(path, request.columns)
        found = rows.with_row_index("line")
        for side, matcher in {
            "query": request.matcher,
            "subject": IdMatcher(request.reference, request.id_map),
        }.items():
            numbers = matcher.closest(found[side]).rename({"protein": side})
            surplus = found.join(numbers, on=side, how="anti")[side]
            # Most proteins may well have no hit, unless most hits have no protein either.
            if len(found) - len(surplus) < LEAST_USED * len(found):
                require_cover(path, f"hits as a {side}", len(numbers), matcher.proteins["id"], surplus)
            found = found.join(numbers, on=side).drop(side).rename({"row": side})
        used = found["line"].n_unique()
        log_rows(path, used, {"name other proteins": len(rows) - used})
        return cls.from_rows(found.with_columns(stage=0), len(request.proteins))

    def rows(self) -> pl.DataFrame:
        return pl.DataFrame({name: getattr(self, name) for name in _COLUMNS})

    def take(self, rows: np.ndarray) -> Self:
        starts, ends = (np.searchsorted(self.query, rows.astype(np.int32), side) for side in ("left", "right"))
        counts = ends - starts
        places = np.arange(counts.sum()) + np.repeat(starts - (counts.cumsum() - counts), counts)
        return replace(
            self._at(places), mask=self.mask[rows], query=np.arange(len(rows), dtype=np.int32).repeat(counts)
        )

    def spread(self, rows: np.ndarray, height: int) -> Self:
        """As the hits of the sorted `rows` among `height` proteins, of which the others were not searched."""
        return replace(self, mask=np.isin(np.arange(height), rows), query=rows.astype(np.int32)[self.query])

    def where(self, kept: np.ndarray) -> Self:
        return self._at(np.flatnonzero(kept))

    def _at(self, places: np.ndarray) -> Self:
        return replace(self, **{name: getattr(self, name)[places] for name in _COLUMNS})

    @property
    def ranks(self) -> np.ndarray:
        """Each hit's place among its query's, from 0."""
        return np.arange(len(self.query)) - np.searchsorted(self.query, self.query)

    def significant(self) -> Self:
        return self.where(~(self.evalue > SIGNIFICANT))

    def best(self, most: int) -> Self:
        """Each query's first `most` hits."""
        return self.where(self.ranks < most)

    def overall_identity(self, query_lengths: np.ndarray, subject_lengths: np.ndarray) -> np.ndarray:
        """Identical residues as a share of the longer sequence."""
        return self.identity * self.length / np.maximum(query_lengths[self.query], subject_lengths[self.subject])

    def query_identity(self, query_lengths: np.ndarray) -> np.ndarray:
        """Identical residues as a share of the query, which for a fragment is as high as for the whole."""
        return self.identity * self.length / query_lengths[self.query]

    def highest(self, values: np.ndarray) -> np.ndarray:
        """Each query's highest of its hits' `values`, or 0."""
        highest = np.zeros(len(self.mask), dtype=np.float32)
        # ufunc.at is slow unless both types are the same.
        np.maximum.at(highest, self.query, values.astype(np.float32))
        return highest
