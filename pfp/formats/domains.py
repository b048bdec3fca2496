"""Protein domains with positions.

- InterProScan's TSV. Its member databases overlap, so only Pfam rows are read when there are any.
- HMMER's `--domtblout`, whose `# Program:` line tells hmmscan from hmmsearch. Domains with an independent E-value
  over 0.01 are skipped.
- A table of protein, domain, start and end.
"""

from __future__ import annotations

import logging
import re
from pathlib import Path

import polars as pl

from pfp.errors import InputError
from pfp.formats.annotations import interproscan
from pfp.formats.cells import numbers, refuse
from pfp.formats.layout import PROTEIN_NAMES, ColumnNames, Layout
from pfp.formats.parquet import is_parquet
from pfp.formats.table import Table
from pfp.formats.text import head, read_text

log = logging.getLogger(__name__)

HIGHEST_EVALUE = 0.01
_FIELDS = ("protein", "domain", "start", "end")
_PLAIN = Layout(
    "domains",
    _FIELDS,
    {
        "protein": PROTEIN_NAMES,
        "domain": ("domain", "domain(id|acc)|hmmacc|pfam(id|acc)?|signature(accession)?", "family|hmmname"),
        "start": ("start", "from|begin|env(elope)?(start|from)"),
        "end": ("end", "stop|to|env(elope)?(end|to)"),
    },
    orders=(_FIELDS,),
)
_INTERPROSCAN = Layout(
    "InterProScan's TSV",
    _FIELDS,
    orders=(("protein", "", "", "source", "domain", "", "start", "end", *[""] * 7),),
    signature=interproscan.SIGNATURE,
)
# Two names, each with its accession and length, and then sixteen numbers.
_HMMER_ROW = r"(\S+\s+\S+\s+\d+\s+){2}([-+.\de]+\s+){15}[.\d]+(\s|$)"


def read_domains(path: Path, columns: ColumnNames | None = None) -> pl.DataFrame:
    """Columns protein, domain (without its version), start and end."""
    is_hmmer = not is_parquet(path) and any(
        re.match(rf"#\s*Program:\s*hmm|{_HMMER_ROW}", line) for line in head(path)[:50]
    )
    rows = _read_hmmer(path) if is_hmmer else _read_table(path, columns)
    rows = rows.with_columns(numbers(pl.col("start", "end")), pl.col("domain").str.replace(r"^(PF\d+)\.\d+$", "$1"))
    is_sound = (pl.col("start") <= pl.col("end")) & pl.all_horizontal(pl.col("start", "end") % 1 == 0)
    is_sound &= pl.col("protein").is_not_null() & pl.col("domain").is_not_null()
    problem = "expected a protein, a domain, a start and an end after it, as plain whole numbers; mend the row"
    refuse(path, rows, ~is_sound.fill_null(False), problem)
    return rows.select(_FIELDS).unique(maintain_order=True)


def _read_table(path: Path, columns: ColumnNames | None) -> pl.DataFrame:
    rows = Table(path, _PLAIN, columns, [_INTERPROSCAN]).read()
    if "source" not in rows.columns:
        return rows
    pfam = rows.filter((pl.col("source").str.to_lowercase() == "pfam") | pl.col("domain").str.contains(r"^PF\d{5}\b"))
    if 0 < len(pfam) < len(rows):
        log.info(f"{path}: {len(rows) - len(pfam):,} rows of other databases than Pfam are not used.")
    return pfam if len(pfam) else rows


def _read_hmmer(path: Path) -> pl.DataFrame:
    text = read_text(path)
    programs = set(re.findall(r"(?m)^#\s*Program:\s*(\S+)", text))
    if programs not in ({"hmmscan"}, {"hmmsearch"}):
        advice = "end it with one line, '# Program: hmmscan' or '# Program: hmmsearch'"
        raise InputError.at(path, f"it does not say which of HMMER's programs wrote it; {advice}")
    # hmmscan's targets are the profiles, and hmmsearch's queries are.
    protein, profile = (3, 0) if programs == {"hmmscan"} else (0, 3)
    places = {"protein": protein, "name": profile, "accession": profile + 1, "evalue": 12, "start": 19, "end": 20}
    lines = pl.DataFrame({"text": text.split("\n")}).with_row_index("line", 1)
    cells = pl.col("text").str.extract_all(r"\S+")
    rows = lines.filter(pl.col("text").str.contains(r"^\s*[^#\s]")).select(
        "line", **{name: cells.list.get(place, null_on_oob=True) for name, place in places.items()}
    )
    evalue = numbers(pl.col("evalue"), small=True)
    refuse(path, rows, evalue.is_null(), "this is not a row of HMMER's --domtblout; mend it")
    kept = rows.filter(evalue <= HIGHEST_EVALUE)
    if len(kept) < len(rows):
        log.info(f"{path}: {len(rows) - len(kept):,} rows with an E-value over {HIGHEST_EVALUE} are not used.")
    return kept.with_columns(domain=pl.coalesce(pl.col("accession").replace("-", None), "name"))
