"""Scoring a piece of the queries, here or in a job elsewhere, and the files that it leaves."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pfp.evidence.base import EvidenceSet
from pfp.evidence.embeddings import Embeddings
from pfp.evidence.hits import Hits
from pfp.evidence.search import SavedHits
from pfp.formats.parquet import write_parquet
from pfp.model.folder import load_model
from pfp.model.model import Model
from pfp.workflows.annotation.proteins import HIT_COLUMNS, SHOWN_HITS, ProteinDescriber
from pfp.workflows.annotation.questions import FUNCTION
from pfp.workflows.annotation.rows import RowMaker

# A protein with a hit that shares this much of its residues has the same calls with an embedding as without.
CLOSE_IDENTITY = 0.5
_TABLES = ("rows", "hits", "proteins")


@dataclass(frozen=True)
class Piece:
    """Some proteins' tables: their `rows` of predictions.tsv, their best `hits`, and the `proteins` themselves."""

    stem: Path

    def _path(self, table: str) -> Path:
        return self.stem.with_name(f"{self.stem.name}.{table}.parquet")

    def is_done(self) -> bool:
        return all(self._path(table).exists() for table in _TABLES)

    def save(self, **tables: pl.DataFrame) -> None:
        for name in _TABLES:
            write_parquet(self._path(name), tables[name])

    def read(self, table: str) -> pl.DataFrame:
        return pl.read_parquet(self._path(table), glob=False)


@dataclass
class PieceScorer:
    """`searched` has the hits of the distinct sequences. A job is sent where the model lies, and opens it there."""

    model: Model
    thresholds: dict[str, float]
    allowed: np.ndarray
    searched: SavedHits | None
    threads: int

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, (self.model.origin, self.thresholds, self.allowed, self.searched, self.threads)

    @cached_property
    def _makers(self) -> tuple[RowMaker, ProteinDescriber]:
        return RowMaker(self.model, self.thresholds, self.allowed), ProteinDescriber(self.model.dataset)

    def score(self, evidence: EvidenceSet, places: np.ndarray, piece: Piece) -> None:
        """`places` are those of the proteins among the distinct sequences."""
        evidence = evidence.with_sources({Hits.kind: self.searched.at(places)} if self.searched else {})
        evidence, (maker, describer) = self._with_embeddings(evidence), self._makers
        batches = list(self.model.base.map(maker.rows, evidence, self.threads))
        rows, support = pl.concat(each for each, _ in batches), np.concatenate([each for _, each in batches])
        hits = describer.hits(evidence)
        proteins = describer.proteins(evidence, support, rows.filter("called"), hits)
        shown = hits.filter(pl.int_range(pl.len()).over("record") < SHOWN_HITS).select("record", *HIT_COLUMNS)
        piece.save(rows=rows, hits=shown, proteins=proteins)

    def _with_embeddings(self, evidence: EvidenceSet) -> EvidenceSet:
        """Computed only where they can change a call."""
        for name, embedder in evidence.computers.items():
            is_wanted, hits = np.ones(len(evidence), dtype=bool), evidence.sources.get(Hits.kind)
            if hits and self.model.card["question"] == FUNCTION and name in self.model.optional_sources:
                is_wanted = hits.highest(hits.query_identity(evidence.lengths)) < CLOSE_IDENTITY
            found = embedder.of(evidence.proteins.filter(is_wanted))
            assert isinstance(found, Embeddings)
            evidence = evidence.with_sources({name: replace(found, mask=is_wanted)})
        return evidence


_opened = lru_cache(1)(load_model)


def _reopened(origin: tuple[Path, tuple[str, ...]], *fields: Any) -> PieceScorer:
    return PieceScorer(_opened(*origin), *fields)
