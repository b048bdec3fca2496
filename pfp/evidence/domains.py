"""Domain architectures, and their domains and supra-domains as features."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from pfp.evidence.base import Evidence, Request
from pfp.formats.domains import read_domains

Architecture = tuple[str, ...]


@dataclass
class Domains(Evidence):
    """`architectures` are each protein's domains, in order along its sequence."""

    kind = "domains"

    architectures: list[Architecture]

    def __post_init__(self) -> None:
        self.architectures = list(map(tuple, self.architectures))

    @classmethod
    def load(cls, path: Path, request: Request) -> Self:
        rows = request.matcher.join(path, read_domains(path, request.columns), "domains")
        ordered = dict(rows.sort("start", "end", "domain").group_by("row").agg("domain").iter_rows())
        # The file lists what a search found. A protein that it leaves out has no domain, which says something too.
        height = len(request.proteins)
        return cls(np.ones(height, dtype=bool), [ordered.get(row, ()) for row in range(height)])

    def take(self, rows: np.ndarray) -> Domains:
        return Domains(self.mask[rows], [self.architectures[row] for row in rows])


def vocabulary(known: Iterable[Architecture]) -> list[Architecture]:
    """Single domains, and the longer runs that occur in more than one architecture."""
    features: list[Architecture] = []
    places, length = [(each, start) for each in set(known) for start in range(len(each))], 1
    # Only a run that several architectures share can grow into one that they do.
    while places:
        holders = defaultdict(set)
        for each, start in places:
            holders[each[start : start + length]].add(id(each))
        features += (run for run, held_by in holders.items() if length == 1 or len(held_by) > 1)
        places = [
            (each, start)
            for each, start in places
            if start + length < len(each) and len(holders[each[start : start + length]]) > 1
        ]
        length += 1
    return sorted(features)


def domain_matrix(proteins: Sequence[Architecture], features: Sequence[Architecture]) -> sparse.csr_array:
    """Ones where a protein holds a feature of a `vocabulary`."""
    number = {feature: index for index, feature in enumerate(features)}

    def runs(each: Architecture) -> Iterator[Architecture]:
        for start in range(len(each)):
            yield from takewhile(number.__contains__, (each[start : end + 1] for end in range(start, len(each))))

    held = {each: sorted({number[run] for run in runs(each)}) for each in set(proteins)}
    columns = np.array([column for each in proteins for column in held[each]], dtype=np.int32)
    starts = np.cumsum([0, *(len(held[each]) for each in proteins)], dtype=np.int32)
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), (len(proteins), len(features)))
