"""Rows of a protein and a term: annotations and predictions, in a plain table or as another tool wrote them.

Each module declares one format. Any of them serves for both purposes.
"""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from pfp.errors import InputError
from pfp.formats.annotations import blast2go, plain
from pfp.formats.annotations.bakta import BAKTA
from pfp.formats.annotations.biomart import BIOMART
from pfp.formats.annotations.deepfri import DEEPFRI
from pfp.formats.annotations.doubts import NO, YES, blocks_without_doubt
from pfp.formats.annotations.eco import go_codes
from pfp.formats.annotations.eggnog import EGGNOG
from pfp.formats.annotations.gaf import GAF
from pfp.formats.annotations.gene2go import GENE2GO
from pfp.formats.annotations.gpad import GPAD_1, GPAD_2
from pfp.formats.annotations.hpo import HPO
from pfp.formats.annotations.interproscan import INTERPROSCAN
from pfp.formats.annotations.pannzer import PANNZER
from pfp.formats.annotations.quickgo import QUICKGO
from pfp.formats.annotations.trinotate import TRINOTATE
from pfp.formats.annotations.uniprot import UNIPROT
from pfp.formats.cells import TERM_ID, is_missing, numbers, refuse, term_id, with_taxon_ids
from pfp.formats.layout import ColumnNames, Layout, places_named, plain_name
from pfp.formats.table import Table

log = logging.getLogger(__name__)

_KNOWN = (
    *(GAF, GPAD_2, GPAD_1, INTERPROSCAN, QUICKGO, GENE2GO, BIOMART, TRINOTATE, UNIPROT, HPO, EGGNOG, BAKTA, PANNZER),
    *(DEEPFRI, plain.BY_ASPECT),
)
_OPTIONAL = ("evidence", "qualifier", "negation", "label", "taxon", "date")
# Columns that may stand beside predictions without a score, since they cannot be one.
_DESCRIPTIVE = ("(go)?(term)?name|aspect|namespace|ontology|description|(gene)?symbol|gene|genome",)


def read_annotations(
    source: Any, columns: ColumnNames | None = None, what: str = "annotations"
) -> Iterator[pl.DataFrame]:
    """Blocks with the columns line, protein, term, evidence, negated, taxon and date (as text).

    A row is negated by NOT, by a label of 0 or by a score of 0. `source` is a path or a data frame.
    """
    table = _open(source, plain.ANNOTATIONS, columns, what)
    is_plain = table.layout in (plain.ANNOTATIONS, plain.BY_ASPECT)
    blocks = _one_term_a_row(table, blocks_without_doubt(table) if is_plain else table.blocks())
    return (_as_annotations(table.source, rows) for rows in blocks)


def read_predictions(
    source: Any, columns: ColumnNames | None = None, what: str = "predictions"
) -> Iterator[pl.DataFrame]:
    """Blocks with the columns line, protein, term and score. In a format without scores, each row scores 1."""
    table = _open(source, plain.PREDICTIONS, columns, what)
    if table.layout is plain.PREDICTIONS and "score" not in table.places and not table.columns.rules_out("score"):
        for place in (*table.unread, *table.places.get("label", ())):
            if not places_named(_DESCRIPTIVE, [plain_name(title := table.titles[place])]):
                advice = f"name it with columns.score, as in columns.score={title}, or give columns.score=none"
                raise InputError.at(table.source, f"no column is named score; {advice}")
    for key in ("label", "taxon", "date"):
        table.places.pop(key, None)
    return _as_predictions(table, _one_term_a_row(table, table.blocks()))


def _open(source: Any, layout: Layout, columns: ColumnNames | None, what: str) -> Table:
    if isinstance(source, Path) and blast2go.SUFFIX in map(str.lower, source.suffixes[-2:]):
        layout = blast2go.BLAST2GO
    return Table(source, layout, columns, _KNOWN, what)


def _one_term_a_row(table: Table, blocks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    protein, cell, termless = pl.col("protein"), pl.col("term"), 0
    advice = "mend the row, or name the column of terms in a header or with columns.term"
    for rows in blocks:
        rows = rows.with_columns(protein.cast(pl.String))
        if not plain.are_go_ids(rows["term"]):
            text = cell.list.join(" ") if rows.schema["term"] == pl.List else cell.cast(pl.String)
            rows = rows.with_columns(text).with_columns(
                terms=cell.str.extract_all(TERM_ID).list.unique(maintain_order=True)
            )
            has_terms = (pl.col("terms").list.len() > 0).fill_null(False)
            is_blank = is_missing(cell) | (cell.str.to_lowercase() == "none")
            refuse(
                table.source, rows, ~has_terms & ~is_blank, f"{{term}} is not a term id such as GO:0016301; {advice}"
            )
            is_unparted = protein.str.contains(rf"[\s,;](?:{TERM_ID})")
            refuse(table.source, rows, is_unparted, "{protein} is a protein and a term in one cell; mend the row")
            termless += rows.select((~has_terms).sum()).item()
            rows = rows.filter(has_terms).explode("terms").with_columns(term=term_id(pl.col("terms"))).drop("terms")
        refuse(table.source, rows, protein.is_null(), "the protein is missing; mend the row")
        yield rows
    if termless or table.layout.title != plain.ANNOTATIONS.title:
        log.info(f"{table.source}: read as {table.layout.title}{f'; {termless:,} rows hold no term' * bool(termless)}.")


def _as_annotations(source: str | Path, rows: pl.DataFrame) -> pl.DataFrame:
    is_zero = pl.lit(False)
    if "score" in rows.columns:
        is_zero = numbers(pl.col("score").cast(pl.String), small=True) == 0
    rows = _with_optional_fields(rows)
    label = pl.col("label")
    is_garbled = ~is_missing(label) & ~label.str.contains(YES) & ~label.str.contains(NO)
    refuse(source, rows, is_garbled, "the label must be 1 or 0, not {label}; mend the row, or give columns.label=none")
    return with_taxon_ids(source, rows).select(
        "line",
        "protein",
        "term",
        evidence=go_codes(pl.col("evidence")),
        negated=_is_denied() | is_zero.fill_null(False) | ~label.str.contains(YES).fill_null(False),
        taxon="taxon",
        date="date",
    )


def _with_optional_fields(rows: pl.DataFrame) -> pl.DataFrame:
    defaults = dict.fromkeys(_OPTIONAL, None) | {"label": "1"}
    absent = {key: pl.lit(value, pl.String) for key, value in defaults.items() if key not in rows.columns}
    rows = rows.with_columns(**absent).with_columns(pl.col(_OPTIONAL).cast(pl.String))
    return rows.with_columns(evidence=pl.when(~is_missing(pl.col("evidence"))).then("evidence"))


def _is_denied() -> pl.Expr:
    says_not = pl.any_horizontal(pl.col("qualifier", "negation").str.normalize("NFKC").str.contains(r"(?i)\bNOT(\b|_)"))
    return says_not.fill_null(False) | pl.col("negation").str.contains(YES).fill_null(False)


def _as_predictions(table: Table, blocks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    denied, has_scores = 0, False
    first_unscored = None
    for rows in blocks:
        if {"qualifier", "negation", "evidence"} & set(rows.columns):
            count, rows = len(rows), _with_optional_fields(rows)
            rows = rows.filter(~_is_denied() & go_codes(pl.col("evidence")).ne_missing("ND"))
            denied += count - len(rows)
        if "score" not in rows.columns:
            rows = rows.with_columns(score=1.0)
        elif not table.titles:
            # Without a header, either every row has a score or none has.
            has_scores |= rows["score"].count() > 0
            if first_unscored is None and rows["score"].has_nulls():
                first_unscored = rows.filter(pl.col("score").is_null()).head(1)
            if has_scores and first_unscored is not None:
                _with_checked_scores(table.source, pl.concat([first_unscored, rows]))
            rows = rows if has_scores else rows.with_columns(score=1.0)
        yield _with_checked_scores(table.source, rows)
    if denied:
        log.info(f"{table.source}: {denied:,} rows with NOT or ND are no predictions.")


def _with_checked_scores(source: str | Path, rows: pl.DataFrame) -> pl.DataFrame:
    score = pl.col("score")
    # A float32 stands for its shortest decimal, or 0.7 would miss the threshold 0.7.
    exact = score.cast(pl.String) if rows.schema["score"] == pl.Float32 else score
    rows = rows.with_columns(value=exact.cast(pl.Float64, strict=False))
    is_sound = pl.col("value").is_between(0, 1).fill_null(False)
    if not rows.select(is_sound.all()).item():
        rows = rows.with_columns(value=numbers(score.cast(pl.String), small=True))
        refuse(source, rows, ~is_sound, "the score must be a number from 0 to 1, not {score}")
    return rows.select("line", "protein", "term", score="value")
