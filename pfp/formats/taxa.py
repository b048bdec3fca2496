"""Taxa: a table of NCBI ids and their domains of life."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from pfp.formats.table import Table, refuse

_NAMES = {"taxon": ("taxon", "taxid", "taxonid"), "domain": ("domain", "superkingdom", "kingdom")}


def read_taxa(path: Path, domains: Iterable[str]) -> dict[int, str]:
    """Each taxon's domain, in lower case. Without a header, the column that holds `domains` is taken."""
    table = Table(
        path, lambda cells: len(cells) > 1 and any(map(str.isdigit, cells)), _NAMES, "a taxon id and its domain"
    )
    rows = table.read(
        taxon=table.pick("taxon", table.matching(r"^\d+$")),
        domain=table.pick("domain", table.matching(f"(?i)^({'|'.join(domains)})$")),
    )
    number = pl.col("taxon").cast(pl.Int64, strict=False)
    refuse(path, rows, number.is_null(), "{taxon} is not an NCBI taxon id; mend the row")
    return dict(rows.select(number, pl.col("domain").str.to_lowercase()).iter_rows())
