"""Builds CAFA's no-, limited- and partial-knowledge benchmarks from annotations at two times."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.evidence_codes import AnnotationFilter, day_annotated
from pfp.data.ids import LEAST_COVERED, require_cover
from pfp.data.ontology import Ontology
from pfp.errors import InputError, SettingsError
from pfp.formats.cells import refuse
from pfp.metrics.accretion import information_accretion
from pfp.workflows.inputs import Inputs

log = logging.getLogger(__name__)

KINDS = ("NK", "LK", "PK")
PROTEIN_BINDING = "GO:0005515"


def read_release(
    sources: Any, ontology: Ontology, evidence: str | Sequence[str], inputs: Inputs, dated: bool = False
) -> pl.DataFrame:
    """Columns protein and index, and the `day` of the pair's first row, which must be known if it is `dated`."""
    kept, blocks, paths = AnnotationFilter(ontology, evidence), [], inputs.annotations(sources)
    day = day_annotated(pl.col("date"))
    for path in paths:
        for rows in kept.read([path], inputs.columns):
            refuse(path, rows, day.is_null() & dated, "expected a date such as 20130101, not {date}; give a dated GAF")
            blocks.append(rows.select("protein", "index", day=day))
    kept.require_rows(paths[0])
    log.info(f"{paths[0].name}: {kept.summary()}.")
    return pl.concat(blocks).group_by("protein", "index").agg(pl.col("day").min())


def aligned(before: pl.DataFrame, after: pl.DataFrame, inputs: Inputs) -> pl.DataFrame:
    """`before` under the ids that `after` uses. Refuses releases that share no proteins, or are swapped."""
    proteins = after.select(id=pl.col("protein").unique().sort())
    found = inputs.matcher(proteins, exact=True).match(before["protein"])
    surplus = before.join(found, on="protein", how="anti")["protein"]
    if len(found) < LEAST_COVERED * before["protein"].n_unique():
        require_cover("before", "annotations", found["row"].n_unique(), proteins["id"], surplus)
    found = found.with_columns(later=proteins["id"].gather(found["row"]))
    before = before.join(found, on="protein", how="left").select(
        "index", "day", protein=pl.coalesce("later", "protein")
    )
    if _is_swapped(before, after):
        raise InputError("before= seems to be the later release and after= the earlier; swap them")
    return before


def _is_swapped(before: pl.DataFrame, after: pl.DataFrame) -> bool:
    earlier, later = before["day"].max(), after["day"].max()
    if earlier is not None and later is not None and earlier != later:
        return str(earlier) > str(later)
    # Without dates: a later release adds more than it withdraws. A file of only the new rows withdraws nothing.
    shared = len(before.join(after, on=["protein", "index"], how="semi"))
    withdrawn, added = len(before) - shared, len(after) - shared
    return shared > added and withdrawn > 2 * added


def split_at(rows: pl.DataFrame, day: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    try:
        start = date.fromisoformat(day)
    except ValueError as error:
        raise SettingsError(f"date must be written YYYY-MM-DD, not {day!r}") from error
    if not rows["day"].min() < start <= rows["day"].max():  # type: ignore[operator]
        raise SettingsError(
            f"the annotations run from {rows['day'].min()!s} to {rows['day'].max()!s}; choose a date between"
        )
    return rows.filter(pl.col("day") < start), rows


def build_sets(
    before: pl.DataFrame, after: pl.DataFrame, ontology: Ontology, drop_binding: bool = False
) -> dict[str, pl.DataFrame]:
    """The tables NK, LK, PK, known and IA. A gain is a term that the protein's earlier terms do not imply."""
    proteins = pl.concat([before["protein"], after["protein"]]).unique().sort()
    ids, aspects = pl.Series(ontology.ids), pl.Series(ontology.aspects).gather(ontology.aspect)

    def matrix(rows: pl.DataFrame) -> sparse.csr_array:
        rows = rows.filter(~ontology.is_root[rows["index"].to_numpy()])
        return ontology.matrix(proteins.search_sorted(rows["protein"]), rows["index"], len(proteins))

    def table(held: sparse.csr_array) -> pl.DataFrame:
        rows, terms = held.nonzero()
        found = {"protein": proteins.gather(rows), "term": ids.gather(terms), "aspect": aspects.gather(terms)}
        return pl.DataFrame(found).sort("protein", "term")

    direct = matrix(before)
    implied = ontology.propagate(direct)
    known, gains = table(direct), table(matrix(after) > implied)
    if drop_binding and PROTEIN_BINDING in ontology.ids:
        binding = ids.gather(ontology.lineages(ontology.indices([PROTEIN_BINDING])).indices)
        gains = gains.filter(~pl.col("term").is_in(binding.implode()).all().over("protein", "aspect"))
    fresh = gains.join(known, on=["protein", "aspect"], how="anti", maintain_order="left")
    is_annotated = pl.col("protein").is_in(known["protein"].implode())
    accretion = pl.DataFrame({"term": ids, "ia": np.abs(information_accretion(implied, ontology))})
    return {
        "NK": fresh.filter(~is_annotated),
        "LK": fresh.filter(is_annotated),
        "PK": gains.join(known, on=["protein", "aspect"], how="semi", maintain_order="left"),
        "known": known,
        "IA": accretion.sort("term"),
    }
