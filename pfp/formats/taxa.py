"""Tables about taxa: each taxon's domain of life, or each protein's taxon, as in Kaggle's train_taxonomy.tsv."""

from __future__ import annotations

from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path

import polars as pl

from pfp.formats.cells import is_missing, refuse, refuse_conflicts, with_taxon_ids
from pfp.formats.layout import PROTEIN_NAMES, TAXON_NAMES, ColumnNames, Layout
from pfp.formats.table import Table

_DOMAINS = Layout(
    "domains of life",
    ("taxon", "domain"),
    {"taxon": TAXON_NAMES, "domain": ("domain", "superkingdom", "kingdom")},
    orders=(("taxon", "domain"),),
    signature=r"\d[^\t]*\t\D",
)
_PROTEINS = Layout(
    "proteins' taxa",
    ("protein", "taxon"),
    {"protein": PROTEIN_NAMES, "taxon": TAXON_NAMES},
    orders=(("protein", "taxon"),),
)


def read_taxa(path: Path, domains: Collection[str], columns: ColumnNames | None = None) -> pl.DataFrame:
    """Columns taxon and either protein or domain, which is in lower case."""
    rows = Table(path, _PROTEINS, columns, [_DOMAINS]).read()
    rows = with_taxon_ids(path, rows.filter(~is_missing(pl.col("taxon"))).with_columns(given="taxon"))
    refuse(path, rows, pl.col("taxon").is_null(), "{given} is not an NCBI taxon id such as 83333; mend the row")
    if "domain" not in rows.columns:
        refuse(path, rows, pl.col("protein").is_null(), "the protein is missing; mend the row")
        refuse_conflicts(path, rows, "protein", "taxon")
        return rows.select("protein", "taxon").unique(maintain_order=True)
    name = pl.col("domain").str.normalize("NFKC").str.to_lowercase()
    # Viruses belong to no domain, but a near miss must not pass for such a name.
    others = set(rows.select(name.drop_nulls()).to_series()) - set(domains)
    misspelt = [other for other in others if get_close_matches(other, domains, cutoff=0.75)]
    refuse(path, rows, name.is_in(misspelt), f"{{domain}} is no domain of life; write one of {', '.join(domains)}")
    rows = rows.with_columns(name)
    refuse_conflicts(path, rows, "taxon", "domain")
    return rows.select("taxon", "domain").unique(maintain_order=True)
