"""Hits from DIAMOND.

DIAMOND's time follows the size of the reference, and a large one is very redundant. So a quick search of all of it
finds the close relatives, and a sensitive search of one representative of each cluster finds the distant ones.
"""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import polars as pl

from pfp.evidence.hits import SIGNIFICANT, Hits
from pfp.external import diamond
from pfp.external.jobs import Job, Runner
from pfp.store.arrays import Bundle, read_bundle
from pfp.store.cache import Cache
from pfp.store.digest import digest

log = logging.getLogger(__name__)

# Sequences at a time: enough to pay for DIAMOND's start, and few enough to resume from.
LARGEST_PIECE = 10_000
REPRESENTATIVE = "representative"
CLUSTER_IDENTITY = 50


@dataclass(frozen=True)
class Stage:
    """A search at one of DIAMOND's sensitivities, against all the reference or only its representatives.

    With `below`, it takes only the queries that have no hit yet with that share of their residues in common.
    """

    sensitivity: str
    n_hits: int
    representatives_only: bool = False
    indexes_queries: bool = False
    below: float | None = None
    evalue: float = SIGNIFICANT


ONE_STAGE = (Stage("more-sensitive", 100),)
TWO_STAGES = (
    Stage("default", 100, indexes_queries=True),
    Stage("very-sensitive", 50, representatives_only=True, indexes_queries=True, below=0.35, evalue=0.1),
)


def for_training(stages: tuple[Stage, ...]) -> tuple[Stage, ...]:
    """A held-out protein's best hits are its own clade's, which are hidden later. So its search must go deeper."""
    return tuple(replace(stage, n_hits=stage.n_hits * (1 if stage.below else 2), below=None) for stage in stages)


def as_if_searched(hits: Hits, stages: tuple[Stage, ...], lengths: np.ndarray) -> Hits:
    """Of the hits that such a deeper search left, those that the `stages` themselves would have found."""
    is_kept = np.zeros(len(hits.query), dtype=bool)
    for number, stage in enumerate(stages):
        own = np.flatnonzero(hits.stage == number)
        is_searched = _is_wanted(stage, hits.where(is_kept), lengths)[hits.query[own]]
        is_kept[own] = is_searched & (hits.where(hits.stage == number).ranks < stage.n_hits)
    return hits.where(is_kept)


def _is_wanted(stage: Stage, earlier: Hits, lengths: np.ndarray) -> np.ndarray:
    return earlier.highest(earlier.query_identity(lengths)) < (np.inf if stage.below is None else stage.below)


def sequence_digest(sequences: pl.Series) -> str:
    return digest(sequences.hash().to_numpy(), pl.__version__, diamond.version())


def representatives(sequences: pl.Series, cache: Cache, threads: int) -> np.ndarray:
    """For each sequence, the row of the one that stands for its cluster."""

    def cluster() -> Bundle:
        log.info(f"Clustering {len(sequences):,} sequences with DIAMOND.")
        database = _database(sequences, cache, threads)
        return Bundle({"rows": diamond.cluster(database, len(sequences), CLUSTER_IDENTITY, threads)})

    return cache.get(f"clusters/{CLUSTER_IDENTITY}-{sequence_digest(sequences)}", cluster).arrays["rows"]


def _database(sequences: pl.Series, cache: Cache, threads: int) -> Path:
    name = f"diamond/{sequence_digest(sequences)}"
    path = cache.root / f"{name}.dmnd"
    with cache.lock(name):
        if not diamond.is_database(path, len(sequences)):
            diamond.make_database(sequences, path, threads)
    return path


@dataclass(frozen=True)
class PreparedSearch:
    """For each stage, its database and the reference's row for each sequence in it.

    It is small enough to send to a job.
    """

    stages: tuple[Stage, ...]
    databases: tuple[Path, ...]
    rows: tuple[np.ndarray, ...]
    residues: int
    threads: int

    def of(self, proteins: pl.DataFrame) -> Hits:
        """Identical sequences are searched once."""
        distinct = proteins.select(pl.col("sequence").unique(maintain_order=True))
        rows = self._of_distinct(distinct["sequence"]).rows()
        copies = (
            proteins.select("sequence").with_row_index("copy").join(distinct.with_row_index("query"), on="sequence")
        )
        rows = rows.join(copies.select("copy", pl.col("query").cast(pl.Int32)), on="query")
        return Hits.from_rows(rows.with_columns(query="copy"), len(proteins))

    def _of_distinct(self, sequences: pl.Series) -> Hits:
        hits, lengths = Hits.none(len(sequences)), sequences.str.len_bytes().to_numpy()
        for number, (stage, database, subjects) in enumerate(zip(self.stages, self.databases, self.rows, strict=True)):
            queries = np.flatnonzero(_is_wanted(stage, hits, lengths)).astype(np.int32)
            options = stage.sensitivity, stage.n_hits, stage.evalue, stage.indexes_queries, self.residues
            found = diamond.search(sequences.gather(queries), database, *options, threads=self.threads)
            found = found.with_columns(
                query=queries[found["query"].to_numpy()], subject=subjects[found["subject"].to_numpy()]
            )
            earlier = hits.rows()
            new = found.join(earlier, on=["query", "subject"], how="anti").with_columns(stage=pl.lit(number, pl.UInt8))
            hits = Hits.from_rows(pl.concat([earlier, new.select(earlier.columns)]), len(sequences))
        return hits


@dataclass
class Search:
    """Searches proteins against the `reference`, in pieces that the cache keeps."""

    reference: pl.DataFrame
    stages: tuple[Stage, ...]
    cache: Cache
    runner: Runner

    @cached_property
    def prepared(self) -> PreparedSearch:
        sequences, everyone = self.reference["sequence"], np.arange(len(self.reference), dtype=np.int32)
        rows = [
            np.unique(self.reference[REPRESENTATIVE]).astype(np.int32) if stage.representatives_only else everyone
            for stage in self.stages
        ]
        subsets = (sequences if each is everyone else sequences.gather(each) for each in rows)
        databases = tuple(_database(subset, self.cache, self.runner.threads_here) for subset in subsets)
        residues = int(sequences.str.len_bytes().sum())
        return PreparedSearch(self.stages, databases, tuple(rows), residues, self.runner.threads)

    def of(self, proteins: pl.DataFrame) -> Hits:
        return self.saved(proteins, self.cache).at(np.arange(len(proteins)))

    def saved(self, proteins: pl.DataFrame, cache: Cache) -> SavedHits:
        """Search those pieces that this `cache` lacks."""
        search, pieces = self.prepared, self.runner.pieces(len(proteins), LARGEST_PIECE)
        about, names, jobs = (repr(self.stages), [database.name for database in search.databases]), [], []
        for piece in pieces:
            queries = proteins.select("sequence")[piece]
            names.append(name := f"hits/{digest(about, sequence_digest(queries['sequence']))}")
            if not cache.load(name):
                cache.path(name).unlink(missing_ok=True)
            jobs.append(Job(partial(_search_piece, search, queries, cache, name), cache.path(name).exists))
        self.runner.run("Searching", jobs)
        return SavedHits(cache, names, np.cumsum([0, *map(len, pieces[:-1])]))


def _search_piece(search: PreparedSearch, queries: pl.DataFrame, cache: Cache, name: str) -> None:
    cache.get(name, lambda: Bundle(search.of(queries).values_by_name()))


@dataclass(frozen=True)
class SavedHits:
    """The hits of some queries, in pieces under these `names`. `starts` has each piece's first query."""

    cache: Cache
    names: list[str]
    starts: np.ndarray

    def piece(self, number: int) -> Hits:
        return Hits(**read_bundle(self.cache.path(self.names[number])).arrays)

    def at(self, places: np.ndarray) -> Hits:
        """The hits of the queries at these places, in any order and with repeats."""
        numbers, parts = np.searchsorted(self.starts, places, side="right") - 1, [Hits.none(0).rows()]
        for number in np.unique(numbers):
            rows = np.flatnonzero(numbers == number).astype(np.int32)
            found = self.piece(number).take(places[rows] - self.starts[number])
            parts.append(replace(found, query=rows[found.query]).rows())
        table = pl.concat(parts).sort("query", maintain_order=True)
        return Hits(np.ones(len(places), dtype=bool), **{column.name: column.to_numpy() for column in table})


def all_against_all(sequences: pl.Series, cache: Cache, runner: Runner) -> Hits:
    """Hits among the first holders of each sequence. `among_copies` gives those of all proteins.

    Every hit is kept, so dropping a fold's proteins leaves what a search of the other folds would find.
    """
    firsts = np.flatnonzero(sequences.is_first_distinct()).astype(np.int32)
    distinct = sequences.gather(firsts).to_frame()
    hits = Search(distinct, (replace(ONE_STAGE[0], n_hits=0),), cache, runner).of(distinct)
    return replace(
        hits, mask=np.ones(len(sequences), dtype=bool), query=firsts[hits.query], subject=firsts[hits.subject]
    )


def among_copies(hits: Hits, sequences: pl.Series) -> Hits:
    """Each hit again for every further copy of its query and of its subject."""
    copies = sequences.to_frame("sequence").with_row_index("copy").cast({"copy": pl.Int32})
    copies = copies.select("copy", first=pl.col("copy").first().over("sequence"))
    rows = hits.rows()
    for side in ("query", "subject"):
        rows = rows.join(copies, left_on=side, right_on="first").drop(side).rename({"copy": side})
    return Hits.from_rows(rows, len(sequences))
