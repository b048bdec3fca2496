"""Protein domains with positions.

- InterProScan's TSV. Its member databases overlap, so only Pfam rows are read when there are any.
- HMMER's `--domtblout`, from hmmsearch or hmmscan. Domains with an independent E-value over 0.01 are skipped.
- A table with a header that names the columns protein, domain, start and end.
"""

from __future__ import annotations

import re
from pathlib import Path

import polars as pl

from pfp.formats.table import PROTEIN_NAMES, Table, is_number, numbers, refuse
from pfp.formats.text import head, read_text

_NAMES = {
    "protein": PROTEIN_NAMES,
    "domain": ("domain", "domainid", "hmmacc", "pfam", "pfamid", "signature", "family"),
    "start": ("start", "from", "begin", "envstart", "envelopestart"),
    "end": ("end", "stop", "to", "envend", "envelopeend"),
}


def read_domains(path: Path) -> pl.DataFrame:
    """Columns protein, domain (without its version), start and end."""
    cells = next((line.split() for line in head(path) if line.strip() and line[0] != "#"), [])
    rows = _read_hmmer(path) if len(cells) > 21 and all(map(is_number, cells[5:22])) else _read_table(path)
    rows = rows.with_columns(numbers(pl.col("start", "end")), pl.col("domain").str.replace(r"^(PF\d+)\.\d+$", "$1"))
    sound = (pl.col("start") <= pl.col("end")) & pl.all_horizontal(pl.col("start", "end") % 1 == 0)
    sound &= pl.col("protein").is_not_null() & pl.col("domain").is_not_null()
    problem = "expected a protein, a domain, a start and an end after it, as plain whole numbers; mend the row"
    refuse(path, rows, ~sound.fill_null(False), problem)
    return rows.select("protein", "domain", "start", "end").unique(maintain_order=True)


def _read_table(path: Path) -> pl.DataFrame:
    table = Table(
        path, lambda cells: len(cells) > 3 and sum(map(is_number, cells)) > 1, _NAMES, "domains with positions"
    )
    if table.width >= 11 and re.fullmatch(r"[0-9a-fA-F]{32}", table.sample[0][1]):
        rows = table.read(protein=0, source=3, domain=4, start=6, end=7)
        pfam = rows.filter(pl.col("source").str.to_lowercase() == "pfam")
        return pfam if len(pfam) else rows
    plain = table.width == len(_NAMES) and not table.header
    return table.read(**{name: table.pick(name, [place] * plain) for place, name in enumerate(_NAMES)})


def _read_hmmer(path: Path) -> pl.DataFrame:
    lines = read_text(path).split("\n")
    rows = pl.DataFrame({"text": lines}).with_row_index("line", 1).filter(pl.col("text").str.contains(r"^[^#\s]"))
    cells = pl.col("text").str.extract_all(r"\S+")
    places = {"target": 0, "target_id": 1, "query": 3, "query_id": 4, "evalue": 12, "start": 19, "end": 20}
    rows = rows.select("line", **{name: cells.list.get(place, null_on_oob=True) for name, place in places.items()})
    # hmmscan's targets are the profiles; hmmsearch's queries are.
    scanned = any("hmmscan" in line for line in lines[-12:] if line[:1] == "#") or (rows["target_id"] != "-").any()
    protein, profile = ("query", "target") if scanned else ("target", "query")
    rows = rows.filter((numbers(pl.col("evalue")) <= 0.01).fill_null(True))
    return rows.with_columns(protein=protein, domain=pl.coalesce(pl.col(f"{profile}_id").replace("-", None), profile))
