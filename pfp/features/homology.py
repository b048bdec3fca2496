"""Alignment hits between proteins, and the clusters that they form."""

from __future__ import annotations

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.proteins import IdMatcher
from pfp.errors import InputError
from pfp.external import diamond
from pfp.formats.hits import read_hits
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
        rows = rows.sort("query", "bits", "subject", "identity", descending=[False, True, False, True])
        rows = rows.unique(["query", "subject"], keep="first", maintain_order=True)
        return cls(*(rows[column.name].to_numpy() for column in fields(cls)))

    @classmethod
    def read(cls, path: Path, queries: pl.DataFrame, subjects: pl.DataFrame) -> Hits:
        """The hits of a table that lie between these proteins."""
        sides, blocks = {"query": IdMatcher(queries), "subject": IdMatcher(subjects)}, []
        for rows in read_hits(path):
            for side, matcher in sides.items():
                rows = rows.join(matcher.match(rows[side]), left_on=side, right_on="protein")
                rows = rows.drop(side).rename({"row": side})
            blocks.append(rows)
        if not any(map(len, blocks)):
            raise InputError.at(path, "no hit joins two of the given proteins; search with the same ids")
        return cls.from_rows(pl.concat(blocks))

    def where(self, kept: np.ndarray) -> Hits:
        places = np.flatnonzero(kept)
        return Hits(*(values[places] for values in vars(self).values()))

    def best(self, most: int) -> Hits:
        """Each query's first `most` hits."""
        return self.where(np.arange(len(self.query)) - np.searchsorted(self.query, self.query) < most)


def all_against_all(proteins: pl.DataFrame, table: Path | None, cache: Cache, threads: int) -> Hits:
    """Every hit is kept, so dropping a fold's proteins leaves what a search of the other folds would find."""
    if table:
        return Hits.read(table, proteins, proteins)
    sequences = proteins["sequence"].to_list()

    def search() -> Bundle:
        return Bundle(vars(Hits.from_rows(diamond.search(sequences, sequences, 0, threads))))

    return Hits(**cache.get(f"hits/{digest(sequences, diamond.version())}", search).arrays)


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
