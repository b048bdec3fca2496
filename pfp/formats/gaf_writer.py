"""Calls as GAF 2.2, with the evidence code IEA."""

from __future__ import annotations

from datetime import date

import polars as pl

from pfp.formats.cells import UNIPROT_ACCESSION

UNIDENTIFIED_TAXON = 32644
_RELATIONS = {"molecular_function": "enables", "biological_process": "involved_in", "cellular_component": "located_in"}
_LETTERS = {"molecular_function": "F", "biological_process": "P", "cellular_component": "C"}


def as_gaf(calls: pl.DataFrame) -> str:
    """From the columns protein, term, aspect, is_complex, best_hit, product, gene and taxon."""
    protein, aspect = pl.col("protein"), pl.col("aspect")
    # GO annotates a UniProt entry, and names its isoform apart.
    entry = protein.str.extract(rf"^({UNIPROT_ACCESSION})-\d+$")
    relation = aspect.replace_strict(_RELATIONS, default="involved_in")
    columns = {
        "database": _database(protein),
        "id": pl.coalesce(entry, protein),
        "symbol": pl.coalesce(pl.col("gene").str.replace_all(r"[\s|]+", "_"), protein),
        "relation": pl.when("is_complex").then(pl.lit("part_of")).otherwise(relation),
        "term": pl.col("term"),
        "reference": pl.lit("pfp:prediction"),
        "evidence": pl.lit("IEA"),
        "with": _database(pl.col("best_hit")) + ":" + pl.col("best_hit").str.replace_all("[|,]", "_"),
        "aspect": aspect.replace_strict(_LETTERS, default="P"),
        "name": pl.col("product").str.replace_all(r"[\s|]+", " "),
        "synonyms": pl.lit(None, pl.String),
        "type": pl.lit("protein"),
        "taxon": "taxon:" + pl.col("taxon").fill_null(UNIDENTIFIED_TAXON).cast(pl.String),
        "date": pl.lit(f"{date.today():%Y%m%d}"),
        "assigned by": pl.lit("pfp"),
        "extension": pl.lit(None, pl.String),
        "isoform": pl.when(entry.is_not_null()).then("UniProtKB:" + protein),
    }
    lines = calls.with_columns(**columns)[list(columns)].write_csv(
        separator="\t", include_header=False, quote_style="never"
    )
    return f"!gaf-version: 2.2\n!generated-by: pfp\n!date-generated: {date.today()}\n{lines}"


def _database(ids: pl.Expr) -> pl.Expr:
    is_uniprot = ids.str.contains(rf"^(?:{UNIPROT_ACCESSION})(?:-\d+)?$")
    return pl.when(is_uniprot).then(pl.lit("UniProtKB")).otherwise(pl.lit("pfp"))
