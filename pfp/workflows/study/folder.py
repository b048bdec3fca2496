"""The files in a study's output folder that jobs write and the report reads."""

from __future__ import annotations

import json
import os
import re
import socket
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from pfp.formats.parquet import parquet_titles, write_parquet
from pfp.store.arrays import Bundle, read_bundle, write_bundle
from pfp.store.atomic import storing, write_json, write_text

OUTPUTS = ("results*.tsv", "report.html", "terms/*.parquet", "terms/*.json", "figures/*", "tables/*")
TERM_COLUMNS = ("id", "name", "aspect", "level", "positives", "negatives")
_SUMMARY_KEYS = {"positives", "negatives", "quality", "precision", "correlation", "weights", "seconds", "species"}
_CONTEXT = "context.safetensors"


def write_context(out: Path, context: Bundle) -> None:
    write_bundle(out / _CONTEXT, context)


def read_context(out: Path) -> Bundle | None:
    return read_bundle(out / _CONTEXT) if (out / _CONTEXT).exists() else None


@dataclass(frozen=True)
class TermFiles:
    out: Path
    term: str

    def _path(self, folder: str, suffix: str) -> Path:
        return self.out / folder / (re.sub(r"[^\w.-]", "_", self.term) + suffix)

    @property
    def scores(self) -> Path:
        return self._path("terms", ".parquet")

    @property
    def summary(self) -> Path:
        return self._path("terms", ".json")

    @property
    def log(self) -> Path:
        return self._path("logs", ".log")

    @property
    def failure(self) -> Path:
        return self._path("logs", ".failed")

    def finish(self, scores: pl.DataFrame, summary: dict[str, Any]) -> None:
        write_parquet(self.scores, scores)
        write_json(self.summary, summary)

    def read_summary(self) -> dict[str, Any] | None:
        """None unless the term is finished, and both of its files are whole."""
        try:
            parquet_titles(self.scores)
            summary = json.loads(self.summary.read_bytes())
        except (OSError, ValueError):
            return None
        return summary if isinstance(summary, dict) and summary.keys() >= _SUMMARY_KEYS else None

    @property
    def is_damaged(self) -> bool:
        return self.summary.exists() and not self.read_summary()

    def note(self, text: str) -> None:
        with storing(self.log):
            self.log.parent.mkdir(exist_ok=True)
            with self.log.open("a", encoding="utf-8") as file:
                file.write(f"{datetime.now():%F %T} {socket.gethostname()}:{os.getpid()} {text}\n")

    def pieces_noted(self) -> int:
        return self.log.read_bytes().count(b" fitted ") if self.log.exists() else 0

    def fail(self, cause: str, details: str) -> None:
        self.note(f"failed\n{details}")
        write_text(self.failure, cause)

    def cause(self) -> str | None:
        return self.failure.read_text("utf-8") if self.failure.exists() else None
