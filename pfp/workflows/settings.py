"""Settings that several workflows share. They mirror the keys in conf/, and import nothing heavy."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from pfp.errors import SettingsError, require_count

T = TypeVar("T")
File = str | PathLike[str]
EXAMPLE = Path(__file__).parent.parent / "example"
# The keys under data and query that give evidence. Each takes one file, a list of files, or files by name.
SOURCE_KEYS = ("hits", "embeddings", "domains", "scores", "features")
Files = File | Sequence[File] | Mapping[str, File] | None
_PATHS = ("sequences", "annotations", "ontology", "id_map", "taxa", "taxonomy", "constraints", "table", *SOURCE_KEYS)


@dataclass(frozen=True)
class Data:
    """The keys under data. `further` has those for a user's own kinds of evidence."""

    sequences: File | Sequence[File] | None = None
    annotations: File | Sequence[File] | None = None
    ontology: File | None = None
    evidence: str | Sequence[str] | None = None
    id_map: File | None = None
    embeddings: Files = None
    domains: Files = None
    hits: Files = None
    taxa: File | Sequence[File] | None = None
    scores: Files = None
    features: Files = None
    table: File | None = None
    label: str | None = None
    positive: str | None = None
    id: str | None = None
    fold: str | None = None
    taxonomy: File | None = None
    constraints: File | None = None
    further: Mapping[str, Files] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        return all(getattr(self, name) is None for name in _PATHS)

    def with_example(self) -> Data:
        names = {"sequences": "proteins.fasta.gz", "annotations": "annotations.tsv.gz", "ontology": "go.obo.gz"}
        return replace(self, **{key: EXAMPLE / name for key, name in names.items()})  # type: ignore[arg-type]


@dataclass(frozen=True)
class Bags:
    count: int = 10
    bootstrap: bool = False

    def __post_init__(self) -> None:
        require_count("bags.count", self.count, 1, 1000)
        if not isinstance(self.bootstrap, bool):
            raise SettingsError(f"bags.bootstrap must be true or false, not {self.bootstrap!r}")


@dataclass(frozen=True)
class Tissues:
    expression: File | None = None
    samples: File | None = None
    anatomy: File | None = None
    links: File | None = None
    id_map: File | None = None
    cutoff: float = 50

    def __post_init__(self) -> None:
        if not isinstance(self.cutoff, int | float) or not self.cutoff >= 0:
            raise SettingsError(f"filip.cutoff must be a TPM of 0 or more, not {self.cutoff!r}")


def with_further(settings: type[T], keys: Mapping[str, Any]) -> T:
    """A Data or a Query, in which the keys that it lacks are `further` ones."""
    known = [each.name for each in fields(settings)]  # type: ignore[arg-type]
    further = {key: value for key, value in keys.items() if key not in known}
    return settings(**{key: value for key, value in keys.items() if key in known} | {"further": further})


def required(value: T | None, key: str, what: str) -> T:
    if value is None or (isinstance(value, str) and not value):
        raise SettingsError(f"{key} is missing; set it to {what}")
    return value


def thread_count(threads: int | None) -> int:
    """By default, the cores that this job was given."""
    if threads is None:
        from joblib import cpu_count

        return min(cpu_count(), int(os.environ.get("SLURM_CPUS_PER_TASK", 1 << 20)))
    require_count("threads", threads, 1, 4096)
    return threads
