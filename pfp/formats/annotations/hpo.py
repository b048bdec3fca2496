"""HPO's genes_to_phenotype.txt and phenotype_to_genes.txt. Their proteins are Entrez genes.

The frequency may be an HPO id too. One of 0, or the id for Excluded, says that the phenotype is absent.
"""

from __future__ import annotations

from pathlib import Path

import polars as pl

from pfp.formats.annotations.gene2go import with_gene_numbers
from pfp.formats.layout import Layout


def _with_exclusions(source: str | Path, rows: pl.DataFrame) -> pl.DataFrame:
    rows = with_gene_numbers(source, rows)
    if "frequency" not in rows.columns:
        return rows
    is_excluded = pl.col("frequency").cast(pl.String).str.contains(r"^(0/\d+|0%|HP:0040285)$")
    return rows.with_columns(negation=pl.when(is_excluded).then(pl.lit("NOT"))).drop("frequency")


HPO = Layout(
    "HPO's gene table",
    ("protein", "term"),
    {"protein": ("ncbigeneid", "genesymbol"), "term": ("hpoid",), "frequency": ("frequency",)},
    marks=("hpoid", "hponame"),
    tidy=_with_exclusions,
)
