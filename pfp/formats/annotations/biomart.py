"""Ensembl BioMart's export, with the attribute GO term accession.

Of its ids the protein's is read, or else the gene's. A transcript that codes for no protein has no such id.
"""

from __future__ import annotations

from pathlib import Path

import polars as pl

from pfp.formats.annotations.plain import NAMES
from pfp.formats.layout import Layout

_IDS = (
    "proteinstableid|ensemblp(rotein|eptide)id",
    "proteinstableidversion",
    "uniprot(kb)?swissprot(id|accession)?",
    "genestableid|ensemblgeneid",
    "genestableidversion",
    "transcriptstableid|ensembltranscriptid",
    "transcriptstableidversion",
    "genename",
)


def _with_ids(source: str | Path, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(term=pl.when(pl.col("protein").is_not_null()).then("term"))


BIOMART = Layout(
    "BioMart's export",
    ("protein", "term"),
    {
        "protein": _IDS,
        "term": ("gotermaccession", "goid", "goslimgoaaccessions"),
        "evidence": ("gotermevidencecode|golinkagetype",),
        "taxon": NAMES["taxon"],
    },
    marks=("gotermaccession|goslimgoaaccessions|ensembl(gene|peptide|transcript)id",),
    tidy=_with_ids,
)
