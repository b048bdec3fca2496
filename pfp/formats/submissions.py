"""Predictions as pfp's TSV, a Kaggle submission or a CAFA3 entry, written a block at a time.

Kaggle: `submission.tsv`, no header, three significant figures. CAFA3: `TEAM_MODEL_TAXON.txt`, two decimals,
between AUTHOR and MODEL lines and END. Both take at most 1,500 terms a protein and no score of 0.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import polars as pl

from pfp.errors import InputError, SettingsError, require_choice
from pfp.formats.text import head, plain_stem
from pfp.formats.tsv import write_rows
from pfp.store.atomic import writing
from pfp.store.runs import RECORD, read_record

FILES = {"tsv": "predictions.tsv", "gaf": "predictions.gaf", "kaggle": "submission.tsv", "cafa3": "*_[123]_*.txt"}
MOST_TERMS = 1500
SCORE_FORMATS = ("tsv", "kaggle", "cafa3")


@dataclass(frozen=True)
class CafaEntry:
    """Who submits to CAFA3."""

    team: str = "pfp"
    model: int = 1

    def __post_init__(self) -> None:
        require_choice("cafa.model", self.model, (1, 2, 3))
        if not re.fullmatch(r"[A-Za-z0-9]+", str(self.team)):
            raise SettingsError(f"cafa.team may hold only letters and digits, not {self.team!r}")


def entry_name(path: Path) -> str | None:
    """TEAM_MODEL, if the file is part of a CAFA3 entry."""
    found = re.fullmatch(r"(.+_[123])_(\d+|[A-Z]+)(_go)?", plain_stem(path))
    is_entry = found and any(line.upper().startswith("AUTHOR") for line in head(path, 4096)[:10])
    return found[1] if found and is_entry else None


def written_predictions(folder: Path) -> list[Path]:
    """The files of predictions, if pfp wrote some in this folder. Of several formats, the one that says most."""
    if not (folder / RECORD).is_file():
        return []
    outputs = read_record(folder).get("outputs", ())
    patterns = (FILES[format] for format in ("tsv", "kaggle", "cafa3", "gaf") if FILES[format] in outputs)
    return next(filter(None, (sorted(folder.glob(pattern)) for pattern in patterns)), [])


class Writer:
    """TSV takes any rows. Other formats take whole proteins: protein, term, score and taxon."""

    def __init__(self, out: Path, format: str, entry: CafaEntry, files: ExitStack) -> None:
        self.out, self.format, self.entry, self._stack = out, format, entry, files
        self.files: dict[str, IO[bytes]] = {}

    def _file(self, name: str, opening: str = "") -> IO[bytes]:
        if name not in self.files:
            self.files[name] = self._stack.enter_context(writing(self.out / name))
            self.files[name].write(opening.encode())
        return self.files[name]

    def write(self, rows: pl.DataFrame) -> None:
        if self.format == "tsv":
            write_rows(self._file(FILES["tsv"]), rows)
        elif self.format == "kaggle":
            self._file(FILES["kaggle"]).write(_plain(_best(rows, pl.col("score").round_sig_figs(3)).drop("taxon")))
        else:
            for protein in rows.filter(pl.col("taxon").is_null())["protein"].head(1):
                raise InputError(
                    f"CAFA3 files go by taxon, and that of {protein} is unknown; give cafa.targets or a taxon"
                )
            for (taxon,), part in _best(rows, pl.col("score").round(2)).partition_by("taxon", as_dict=True).items():
                opening = f"AUTHOR {self.entry.team}\nMODEL {self.entry.model}\n"
                file = self._file(f"{self.entry.team}_{self.entry.model}_{taxon}.txt", opening)
                file.write(_plain(part.drop("taxon"), 2))


@contextmanager
def submission(out: Path, format: str, entry: CafaEntry) -> Iterator[Writer]:
    """No file appears unless all of it was written."""
    require_choice("format", format, SCORE_FORMATS)
    with ExitStack() as files:
        yield (writer := Writer(out, format, entry, files))
        for file in writer.files.values() if format == "cafa3" else ():
            file.write(b"END\n")


def _plain(rows: pl.DataFrame, decimals: int | None = None) -> bytes:
    options = {"include_header": False, "quote_style": "never", "float_precision": decimals, "float_scientific": False}
    return rows.write_csv(separator="\t", **options).encode()  # type: ignore[call-overload]


def _best(rows: pl.DataFrame, rounded: pl.Expr) -> pl.DataFrame:
    rows = rows.filter(pl.col("score").rank("ordinal", descending=True).over("protein") <= MOST_TERMS)
    return rows.select("protein", "term", rounded, "taxon").filter(pl.col("score") > 0)
