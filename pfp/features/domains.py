"""Domain architectures, and their domains and supra-domains as features."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.proteins import IdMatcher, other_ids
from pfp.formats.domains import read_domains

Architecture = tuple[str, ...]


def architectures(domains: pl.DataFrame, proteins: pl.DataFrame) -> list[Architecture]:
    """Each protein's domains in order along its sequence."""
    rows = domains.join(IdMatcher(proteins).match(domains["protein"]), on="protein").drop("protein").unique()
    ordered = dict(rows.sort("start", "end", "domain").group_by("row").agg("domain").iter_rows())
    return [tuple(ordered.get(row, ())) for row in range(len(proteins))]


def load_architectures(path: Path, proteins: pl.DataFrame, strict: bool = True) -> list[Architecture]:
    """With `strict`, some protein must have a domain."""
    if not any(found := architectures(read_domains(path), proteins)) and strict:
        raise other_ids(path, proteins)
    return found


def runs(architecture: Architecture) -> set[Architecture]:
    size = len(architecture)
    return {architecture[start:end] for start in range(size) for end in range(start + 1, size + 1)}


def vocabulary(known: Iterable[Architecture]) -> list[Architecture]:
    """Single domains, and the longer runs that occur in more than one architecture."""
    counts = Counter(run for architecture in set(known) for run in runs(architecture))
    return sorted(run for run, count in counts.items() if len(run) == 1 or count > 1)


def domain_matrix(proteins: Sequence[Architecture], features: Sequence[Architecture]) -> sparse.csr_array:
    """Ones where a protein holds a feature."""
    number = {feature: index for index, feature in enumerate(features)}
    held = {each: sorted(number[run] for run in runs(each) if run in number) for each in set(proteins)}
    columns = np.array([column for each in proteins for column in held[each]], dtype=np.int32)
    starts = np.cumsum([0, *(len(held[each]) for each in proteins)], dtype=np.int32)
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), (len(proteins), len(features)))
