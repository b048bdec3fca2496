"""NCBI taxa and their domains of life."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from pfp.data.ids import IdMatcher, log_rows
from pfp.errors import InputError
from pfp.formats.layout import ColumnNames
from pfp.formats.taxa import read_taxa

# Each domain's own NCBI id.
DOMAINS = {"bacteria": 2, "archaea": 2157, "eukaryota": 2759}
_COMMON = {
    "bacteria": (
        *(287, 562, 632, 1280, 1352, 1423, 1773, 71421, 83332, 83333, 83334, 85962, 93061, 99287, 100226, 160488),
        *(170187, 171101, 208963, 208964, 224308, 242231, 243273, 243277, 246196, 257313, 269482, 272563, 272620),
        *(300267, 300852, 301447, 400667, 441771, 511145, 1111708),
    ),
    "archaea": (64091, 69014, 186497, 243232, 273057, 309800),
    "eukaryota": (
        *(3055, 3702, 4577, 4896, 4932, 6239, 7227, 7955, 8355, 9031, 9606, 9615, 9823, 9913, 9986, 10090, 10116),
        *(36329, 39947, 44689, 237561, 284812, 559292),
    ),
}


def known_domains() -> dict[int, int]:
    """The place in `DOMAINS` of each common taxon's domain of life."""
    return {taxon: place for place, name in enumerate(DOMAINS) for taxon in (DOMAINS[name], *_COMMON[name])}


def read_taxa_tables(
    paths: Sequence[Path], matcher: IdMatcher, columns: ColumnNames
) -> tuple[pl.Series, dict[int, int]]:
    """Each protein's taxon where a table gives one, and each known taxon's place in `DOMAINS`."""
    places = {name: place for place, name in enumerate(DOMAINS)}
    taxa, domains = pl.repeat(None, len(matcher.proteins), dtype=pl.Int64, eager=True), known_domains()
    for path in paths:
        rows = read_taxa(path, DOMAINS, columns)
        if "protein" in rows.columns:
            taxa = taxa.fill_null(lowest_taxa(matcher.join(path, rows, "a taxon"), len(taxa)))
            continue
        known = {taxon: places[name] for taxon, name in rows.iter_rows() if name in places}
        if not known:
            raise InputError.at(path, f"no row gives a taxon one of the domains {', '.join(DOMAINS)}; mend it")
        log_rows(path, len(known), {"are of no domain of life": len(rows) - len(known)})
        domains |= known
    return taxa, domains


def lowest_taxa(rows: pl.DataFrame, height: int) -> pl.Series:
    """For each protein, the `taxon` of the `rows` that have its `row`. Of several, the lowest id."""
    taxa = rows.group_by("row").agg(pl.col("taxon").min())
    return taxa["taxon"].clear(height).scatter(taxa["row"], taxa["taxon"])
