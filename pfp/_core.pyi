"""The Rust core. Arrays are flat and contiguous; bad arguments raise ValueError or TypeError."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Flags: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.int32]
Singles: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Lists: TypeAlias = tuple[Indices, Indices]
# Each query's subjects, their weights, their terms, those terms' grades, and whether to take the highest or the sum.
Votes: TypeAlias = tuple[Lists, Singles, Lists, Singles | None, bool]
# Votes on different terms, a floor and a ceiling.
View: TypeAlias = tuple[Sequence[Votes], float, float]

def kmer_frequencies(sequences: Sequence[str], k: int) -> tuple[Singles, Indices, Indices]:
    """The data, indices and indptr of a CSR matrix."""

def draw_bag(labels: Flags, bootstrap: bool, seed: int) -> Indices:
    """Sorted positions of a balanced bag."""

def ranking_quality(labels: Flags, scores: Doubles) -> tuple[float, float, float, float]:
    """Fmax, its threshold, AUPRC and AUROC."""

def select_ensemble(labels: Flags, scores: Doubles, learners: int) -> list[int]:
    """CES's picks in order; `scores` holds one learner after another."""

def first_members(lists: Indices, height: int, query_rows: Indices, bags: Sequence[Indices]) -> Indices:
    """Bags × queries: the bag's first member in the query's neighbour list, or -1."""

def highest_places(values: Singles, starts: Indices, count: int) -> Indices:
    """Where each run's highest values are, at most `count` of them and highest first."""

def locate(stored: Lists, rows: Indices, terms: Indices) -> Indices:
    """Each pair's place among the entries of sorted lists, or -1."""

def mean_of_views(views: Sequence[View], shape: tuple[int, int], least: float) -> tuple[Doubles, Indices, Indices]:
    """A CSR matrix of the means that are above zero and at least `least`."""

def sample_views(views: Sequence[View], shape: tuple[int, int], wanted: Lists) -> Singles:
    """Views × wanted terms. The lists are for each query in turn, and may go round again."""

def collect_scores(
    rows: tuple[Indices, Indices, Doubles], shape: tuple[int, int], mean: bool, limit: int, threads: int
) -> tuple[Doubles, Indices, Indices]:
    """A CSR matrix from proteins, terms and scores: repeats merged, `limit` terms a protein, no zeros."""

def propagate(
    scored: Lists, scores: Doubles, parents: Lists, fill: bool, threads: int
) -> tuple[Doubles, Indices, Indices]:
    """A CSR matrix with scores passed up to parents. Lists are (indptr, indices)."""

def threshold_steps(
    scored: Lists, scores: Doubles, benchmark: tuple[Lists, Lists, Doubles], thresholds: Doubles, threads: int
) -> tuple[Indices, Indices, Doubles]:
    """Protein, threshold and 2 × 5 changes of each step, for truth, known terms and terms × 2 weights."""

class Matrix:
    def __init__(self, values: Singles, columns: Indices, starts: Indices, width: int) -> None: ...
    def products(self, rows: Indices, vectors: Singles, count: int) -> Singles:
        """Vectors × rows."""
    def nearest(
        self, references: Indices, scales: Singles, queries: Matrix, query_rows: Indices, count: int
    ) -> tuple[Indices, Singles]:
        """Queries × count: the references of highest cosine similarity, nearest first, and their scaled products."""

class QueryColumns:
    def __init__(self, matrix: Matrix, rows: Indices) -> None: ...
    def score(self, columns: Indices, thresholds: Singles, low: Indices, high: Indices, values: Doubles) -> Doubles:
        """Each row's sum over the leaves that it reaches."""

class SortedColumns:
    def __init__(self, matrix: Matrix, rows: Indices, labels: Flags) -> None: ...
    def rows_above(self, column: int, threshold: float) -> bytes:
        """A little-endian bitmap, in whole 8-byte words."""
    def stumps(self, weights: Doubles, targets: Doubles, records_only: bool) -> list[tuple[int, float, float]]:
        """Column, threshold and gain of each column's best stump, or of those that beat all before them."""
    def discretise(self) -> tuple[Indices, Singles, NDArray[np.uint32], NDArray[np.uint32]]:
        """Column, threshold, positives above and negatives above of each MDL cut, highest threshold first."""
    def random_tree(
        self, tries: int, bootstrap: bool, gini: bool, seed: int
    ) -> tuple[Indices, Singles, Indices, Indices, np.ndarray, np.ndarray]:
        """Each node's column, threshold, low child, high child, positives and rows."""

class CountedSearch:
    def __init__(self, sorted: SortedColumns, target: bool) -> None: ...
    def by_information(self, rows: bytes, smallest: int, count: int) -> list[tuple[int, float, float, int]]:
        """Column, threshold, gain and rows above, for the `count` columns of highest gain."""
    def by_foil(self, rows: bytes) -> tuple[int, float, bool] | None:
        """Column, threshold, and whether the rows above it are the ones to keep."""
