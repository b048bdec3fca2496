"""Taxa: a table of NCBI ids and their domains of life."""

from __future__ import annotations

from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from pfp.formats.table import Table, refuse

_NAMES = {"taxon": ("taxon", "taxid", "taxonid"), "domain": ("domain", "superkingdom", "kingdom")}


def read_taxa(path: Path, domains: Collection[str]) -> dict[int, str]:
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
    name = pl.col("domain").str.to_lowercase()
    # Viruses belong to no domain, but a near miss must not pass for such a name.
    others = set(rows.select(name.drop_nulls()).to_series()) - set(domains)
    misspelt = [other for other in others if get_close_matches(other, domains, cutoff=0.75)]
    refuse(path, rows, name.is_in(misspelt), f"{{domain}} is no domain of life; write one of {', '.join(domains)}")
    return dict(rows.select(number, name).iter_rows())
