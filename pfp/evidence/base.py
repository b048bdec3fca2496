"""What every kind of evidence has in common, and the named sources of some proteins together."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.ids import IdMatcher
from pfp.data.ontology import Ontology
from pfp.formats.layout import ColumnNames


@dataclass
class Request:
    """For which `proteins` to load evidence. `reference` are the training proteins, which hits name."""

    proteins: pl.DataFrame
    reference: pl.DataFrame
    ontology: Ontology
    columns: ColumnNames = field(default_factory=ColumnNames)
    id_map: pl.DataFrame | None = None

    @cached_property
    def matcher(self) -> IdMatcher:
        return IdMatcher(self.proteins, self.id_map)


@dataclass
class Evidence(ABC):
    """One source's values for some proteins. A subclass is a dataclass, and a kind of evidence.

    Its further fields are arrays or sparse matrices with a row for each protein, or plain values that all share.

    Parameters
    ----------
    mask : ndarray of bool
        Flags the proteins that have any.

    Attributes
    ----------
    kind : str
        Its key under `data` and `query`.
    is_kept : bool
        Whether a model keeps its training proteins' values.

    Examples
    --------
    >>> @dataclass
    ... class Listed(Evidence):
    ...     kind = "listed"
    ...
    ...     @classmethod
    ...     def load(cls, path, request):
    ...         return cls(request.matcher.places_in(path, pl.Series(path.read_text().split()), "a line") >= 0)
    """

    kind: ClassVar[str]
    is_kept: ClassVar[bool] = False

    mask: np.ndarray

    @classmethod
    @abstractmethod
    def load(cls, path: Path, request: Request) -> Self:
        """What the file says about the requested proteins."""

    def take(self, rows: np.ndarray) -> Self:
        """The evidence about the sorted `rows`."""
        values = vars(self).items()
        return replace(
            self, **{name: each[rows] for name, each in values if isinstance(each, np.ndarray | sparse.sparray)}
        )

    def values_by_name(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}


class Computer(Protocol):
    """Works evidence out from sequences, which is slow enough to do only on demand."""

    def of(self, proteins: pl.DataFrame) -> Evidence: ...


@dataclass
class EvidenceSet:
    """`proteins` and the `sources` of evidence about them, by name. Those in `computers` can be worked out.

    A source's name is its kind, or for a further one of that kind, the kind, a dot and a word.
    """

    proteins: pl.DataFrame
    sources: dict[str, Any] = field(default_factory=dict)
    computers: dict[str, Computer] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.proteins)

    def __getitem__(self, name: str) -> Any:
        return self.sources[name]

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.proteins["sequence"].str.len_bytes().to_numpy()

    def mask(self, name: str) -> np.ndarray:
        return self.sources[name].mask if name in self.sources else np.zeros(len(self), dtype=bool)

    def take(self, rows: np.ndarray) -> EvidenceSet:
        """The sorted `rows`."""
        return EvidenceSet(
            self.proteins[rows], {name: each.take(rows) for name, each in self.sources.items()}, self.computers
        )

    def with_sources(self, sources: dict[str, Any]) -> EvidenceSet:
        return EvidenceSet(self.proteins, self.sources | sources, self.computers)

    def without(self, *names: str) -> EvidenceSet:
        return EvidenceSet(self.proteins, {name: each for name, each in self.sources.items() if name not in names})

    def computed(self) -> EvidenceSet:
        """With every source that can be worked out."""
        lacking = {name: computer for name, computer in self.computers.items() if name not in self.sources}
        return self.with_sources({name: computer.of(self.proteins) for name, computer in lacking.items()})
