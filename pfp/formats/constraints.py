"""GO's taxon constraints, as the folder src/taxon_constraints of its repository has them.

`only_in_taxon.tsv` and `never_in_taxon.tsv` name a term and a taxon. The taxon may be a union of others, which
`go-taxon-groupings.obo` defines.
"""

from __future__ import annotations

from pathlib import Path

import polars as pl

from pfp.errors import InputError
from pfp.formats.cells import GO_ID, refuse, term_id
from pfp.formats.layout import Layout
from pfp.formats.obo import read_obo
from pfp.formats.table import Table

ONLY, NEVER, UNIONS = FILES = ("only_in_taxon.tsv", "never_in_taxon.tsv", "go-taxon-groupings.obo")
_LAYOUT = Layout(
    "taxon constraints",
    ("term", "taxon"),
    {"term": ("definedclass", "term"), "taxon": ("taxon",)},
    orders=(("term", "taxon"),),
    ragged=True,
)


def read_constraints(folder: Path) -> pl.DataFrame:
    """Columns term, is_only and taxa: the term is found only in those taxa, or never in any of them."""
    if lacking := [name for name in FILES if not (folder / name).is_file()]:
        raise InputError.at(folder, f"it lacks {lacking[0]}; task=fetch what=training downloads GO's taxon constraints")
    members = read_obo(folder / UNIONS, ("union_of",)).ids("union_of").select(_plain(pl.all()))
    unions = dict(members.group_by("term").agg("union_of").iter_rows())
    parts = []
    for name in (ONLY, NEVER):
        rows = Table(folder / name, _LAYOUT).read().with_columns(_plain(pl.col("taxon")))
        is_known = pl.col("taxon").str.contains("^[0-9]{1,9}$") | pl.col("taxon").is_in(list(unions))
        is_sound = (is_known & pl.col("term").str.contains(f"^{GO_ID}$")).fill_null(False)
        refuse(folder / name, rows, ~is_sound, f"expected a term, and a taxon or a union that {UNIONS} defines")
        taxa = pl.Series([sorted(_members(taxon, unions)) for taxon in rows["taxon"]], dtype=pl.List(pl.Int64))
        parts.append(rows.select(term_id(pl.col("term")), is_only=name == ONLY, taxa=taxa))
    return pl.concat(parts)


def _plain(taxa: pl.Expr) -> pl.Expr:
    """GO writes both NCBITaxon:Union_0000004 and NCBITaxon_Union:0000004."""
    return taxa.str.replace(r"(?i)^NCBITaxon[:_]", "").str.replace(r"(?i)^Union[:_]", "union ")


def _members(taxon: str, unions: dict[str, list[str]]) -> set[int]:
    found, waiting = set(), [taxon]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += unions.get(name, ())
    return {int(name) for name in found if name.isdecimal()}
