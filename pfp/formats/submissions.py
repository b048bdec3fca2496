"""Predictions as pfp's TSV, GAF 2.2, a Kaggle submission or a CAFA3 entry, written a block at a time.

Kaggle: `submission.tsv`, no header, three significant figures. CAFA3: `TEAM_MODEL_TAXON.txt`, two decimals,
between AUTHOR and MODEL lines and END. Both take at most 1,500 terms a protein and no score of 0.
GAF has no scores, so it holds only the most specific calls, with the evidence code IEA.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import IO

import polars as pl

from pfp.errors import InputError, SettingsError, require_choice
from pfp.formats.coded import CodedTable
from pfp.formats.text import head, plain_stem
from pfp.formats.tsv import write_rows
from pfp.store.atomic import Syncer, writing
from pfp.store.runs import RECORD, read_record

FILES = {"tsv": "predictions.tsv", "gaf": "predictions.gaf", "kaggle": "submission.tsv", "cafa3": "*_[123]_*.txt"}
MOST_TERMS = 1500
UNIDENTIFIED_TAXON = 32644
_RELATIONS = {"molecular_function": "enables", "biological_process": "involved_in", "cellular_component": "located_in"}
_LETTERS = {"molecular_function": "F", "biological_process": "P", "cellular_component": "C"}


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
    """TSV takes any rows. Other formats take whole proteins: protein, term, score and taxon.

    GAF also needs aspect and specific.
    """

    def __init__(self, out: Path, format: str, entry: CafaEntry, files: ExitStack) -> None:
        self.out, self.format, self.entry, self._stack = out, format, entry, files
        self.files: dict[str, IO[bytes]] = {}
        self.syncer = Syncer()

    def _file(self, name: str, opening: str = "") -> IO[bytes]:
        if name not in self.files:
            self.files[name] = self._stack.enter_context(writing(self.out / name))
            self.files[name].write(opening.encode())
        return self.files[name]

    def write_coded(self, rows: CodedTable) -> None:
        if self.format == "tsv":
            rows.without("taxon").write(file := self._file(FILES["tsv"]))
            self.syncer.start(file)
        else:
            self.write(rows.frame())

    def write(self, rows: pl.DataFrame) -> None:
        if self.format == "tsv":
            write_rows(file := self._file(FILES["tsv"]), rows)
            self.syncer.start(file)
        elif self.format == "gaf":
            opening = f"!gaf-version: 2.2\n!generated-by: pfp\n!date-generated: {date.today()}\n"
            self._file(FILES["gaf"], opening).write(_plain(_gaf(rows)))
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
    require_choice("format", format, FILES)
    with ExitStack() as files:
        yield (writer := Writer(out, format, entry, files))
        writer.syncer.wait()
        for file in writer.files.values() if format == "cafa3" else ():
            file.write(b"END\n")


def _plain(rows: pl.DataFrame, decimals: int | None = None) -> bytes:
    options = {"include_header": False, "quote_style": "never", "float_precision": decimals, "float_scientific": False}
    return rows.write_csv(separator="\t", **options).encode()  # type: ignore[call-overload]


def _best(rows: pl.DataFrame, rounded: pl.Expr) -> pl.DataFrame:
    rows = rows.filter(pl.col("score").rank("ordinal", descending=True).over("protein") <= MOST_TERMS)
    return rows.select("protein", "term", rounded, "taxon").filter(pl.col("score") > 0)


def _gaf(rows: pl.DataFrame) -> pl.DataFrame:
    protein, aspect, blank = pl.col("protein"), pl.col("aspect"), pl.lit(None, pl.String)
    is_uniprot = protein.str.contains(r"^([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})$")
    columns = [
        pl.when(is_uniprot).then(pl.lit("UniProtKB")).otherwise(pl.lit("pfp")),
        protein,
        protein,
        aspect.replace_strict(_RELATIONS, default="involved_in"),
        pl.col("term"),
        pl.lit("pfp:prediction"),
        pl.lit("IEA"),
        blank,
        aspect.replace_strict(_LETTERS, default="P"),
        blank,
        blank,
        pl.lit("protein"),
        "taxon:" + pl.col("taxon").fill_null(UNIDENTIFIED_TAXON).cast(pl.String),
        pl.lit(f"{date.today():%Y%m%d}"),
        pl.lit("pfp"),
        blank,
        blank,
    ]
    return rows.filter("specific").select(column.alias(str(place)) for place, column in enumerate(columns))
