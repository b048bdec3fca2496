"""Settings that several workflows share. They mirror the keys in conf/, and import nothing heavy."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TypeVar

from pfp.errors import SettingsError, require_count

T = TypeVar("T")
File = str | PathLike[str]
EXAMPLE = Path(__file__).parent.parent / "example"
_PATHS = (
    "sequences",
    "annotations",
    "ontology",
    "id_map",
    "embeddings",
    "domains",
    "hits",
    "taxa",
    "scores",
    "features",
    "table",
)


@dataclass(frozen=True)
class Data:
    sequences: File | Sequence[File] | None = None
    annotations: File | Sequence[File] | None = None
    ontology: File | None = None
    evidence: str | Sequence[str] = "paper"
    id_map: File | None = None
    embeddings: File | None = None
    domains: File | None = None
    hits: File | None = None
    taxa: File | Sequence[File] | None = None
    scores: File | None = None
    features: File | None = None
    table: File | None = None
    label: str | None = None
    positive: str | None = None
    id: str | None = None
    fold: str | None = None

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
