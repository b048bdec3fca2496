"""Alignment hits between proteins, and the clusters that they form."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.ids import LEAST_USED, IdMatcher, log_rows, require_cover
from pfp.external import diamond
from pfp.formats.hits import read_hits
from pfp.formats.layout import ColumnNames
from pfp.store.arrays import Bundle
from pfp.store.cache import Cache
from pfp.store.digest import digest


@dataclass
class Hits:
    """One hit a pair, sorted by query and then by falling bit score. `identity` is of the aligned `length`."""

    query: np.ndarray
    subject: np.ndarray
    identity: np.ndarray
    length: np.ndarray
    bits: np.ndarray

    @classmethod
    def none(cls) -> Hits:
        return cls(*np.empty((2, 0), np.int32), *np.empty((3, 0), np.float32))

    @classmethod
    def from_rows(cls, rows: pl.DataFrame) -> Hits:
        rows = rows.sort("query", "bits", "subject", "identity", "length", descending=[False, True, False, True, True])
        rows = rows.unique(["query", "subject"], keep="first", maintain_order=True)
        return cls(*(rows[column.name].to_numpy() for column in fields(cls)))

    @classmethod
    def read(cls, path: Path, queries: IdMatcher, subjects: IdMatcher, columns: ColumnNames | None = None) -> Hits:
        """The hits of a table that lie between these proteins."""
        rows = read_hits(path, columns)
        found = rows.with_row_index("line")
        for side, matcher in {"query": queries, "subject": subjects}.items():
            numbers = matcher.closest(found[side]).rename({"protein": side})
            surplus = found.join(numbers, on=side, how="anti")[side]
            # Most proteins may well have no hit, unless most hits have no protein either.
            if len(found) - len(surplus) < LEAST_USED * len(found):
                require_cover(path, f"hits as a {side}", len(numbers), matcher.proteins["id"], surplus)
            found = found.join(numbers, on=side).drop(side).rename({"row": side})
        used = found["line"].n_unique()
        log_rows(path, used, {"name other proteins": len(rows) - used})
        return cls.from_rows(found)

    def where(self, kept: np.ndarray) -> Hits:
        places = np.flatnonzero(kept)
        return Hits(*(values[places] for values in vars(self).values()))

    def best(self, most: int) -> Hits:
        """Each query's first `most` hits."""
        return self.where(np.arange(len(self.query)) - np.searchsorted(self.query, self.query) < most)


def all_against_all(sequences: pl.Series, cache: Cache, threads: int) -> Hits:
    """Hits among the first holders of each sequence. `among_copies` gives those of all proteins.

    Every hit is kept, so dropping a fold's proteins leaves what a search of the other folds would find.
    """
    firsts = np.flatnonzero(sequences.is_first_distinct()).astype(np.int32)
    distinct = sequences.gather(firsts).to_list()

    def search() -> Bundle:
        return Bundle(vars(Hits.from_rows(diamond.search(distinct, distinct, 0, threads))))

    hits = Hits(**cache.get(f"hits/{digest(distinct, diamond.version())}", search).arrays)
    return replace(hits, query=firsts[hits.query], subject=firsts[hits.subject])


def among_copies(hits: Hits, sequences: pl.Series) -> Hits:
    """Each hit again for every further copy of its query and of its subject."""
    copies = sequences.to_frame("sequence").with_row_index("copy").cast({"copy": pl.Int32})
    copies = copies.select("copy", first=pl.col("copy").first().over("sequence"))
    rows = pl.DataFrame(vars(hits))
    for side in ("query", "subject"):
        rows = rows.join(copies, left_on=side, right_on="first").drop(side).rename({"copy": side})
    return Hits.from_rows(rows)


def homologue_pairs(hits: Hits, lengths: np.ndarray, identity: float) -> tuple[np.ndarray, np.ndarray]:
    """Proteins that align at `identity` or more over at least half of the shorter one."""
    shorter = np.minimum(lengths[hits.query], lengths[hits.subject])
    close = (hits.identity >= np.float32(identity)) & (hits.length >= shorter / 2)
    return hits.query[close], hits.subject[close]


def clusters(first: np.ndarray, second: np.ndarray, twins: np.ndarray) -> np.ndarray:
    """Single linkage over the given pairs of proteins, and over identical sequences."""
    from scipy.sparse.csgraph import connected_components

    links = sparse.coo_array((np.ones(len(first), bool), (twins[first], twins[second])), shape=(len(twins),) * 2)
    return connected_components(links, directed=False)[1][twins]
