"""The plain table of proteins and terms, whoever wrote it.

A cell may hold several terms, with any text between them. Without a header, annotations are protein and term, with
the aspect after them or not: that is CAFA's truth, and topGO's map. Predictions are then protein, term and score,
which is Kaggle's format. Its `Text` rows are skipped, and so are the lines that frame a CAFA3 entry.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import polars as pl

from pfp.formats.cells import GO_ID, TERM_ID, refuse
from pfp.formats.layout import PROTEIN_NAMES, TAXON_NAMES, TERM_NAMES, Layout

NAMES = {
    "protein": PROTEIN_NAMES,
    "term": TERM_NAMES,
    "score": ("score", "scores|probability|proba?|confidence|predictions?|pred|value|y(pred|score|prob|proba)"),
    "evidence": ("evidence", "(go)?(term)?evidence(code|type)?|code", "eco(id|code)?"),
    "qualifier": ("qualifiers?", "relation"),
    "negation": ("negat(ion|ed)|not",),
    "label": ("called", "labels?|y|ytrue|(is)?(true|positive)|truth"),
    "taxon": TAXON_NAMES,
    "date": ("date",),
}
ASPECTS = r"(?i)^([FPC]|(MF|BP|CC)O?|molecular.function|biological.process|cellular.component)$"
CAFA3_LINE = r"(?i)^(AUTHOR|MODEL|KEYWORDS|ACCURACY|END)(\s|$)"


def are_go_ids(terms: pl.Series) -> bool:
    """A quick check, which spares clean blocks of millions of rows the slower ones."""
    is_text = terms.dtype == pl.String and not terms.has_nulls()
    return is_text and bool(terms.str.starts_with("GO:").all() and (terms.str.len_bytes() == 10).all())


def only_go_ids(source: str | Path, rows: pl.DataFrame) -> pl.DataFrame:
    """For formats whose cells hold other ids and free text beside GO's."""
    return rows.with_columns(pl.col("term").cast(pl.String).str.extract_all(GO_ID).list.join(" ").replace("", None))


def _with_checked_aspect(source: str | Path, rows: pl.DataFrame) -> pl.DataFrame:
    if "aspect" not in rows.columns:
        return rows
    problem = "{aspect} is no aspect: without a header the cells are protein, term and aspect; name them in a header"
    refuse(source, rows, ~pl.col("aspect").cast(pl.String).str.contains(ASPECTS), problem)
    return rows.drop("aspect")


def _without_framing(source: str | Path, rows: pl.DataFrame) -> pl.DataFrame:
    if are_go_ids(rows["term"]):
        return rows
    protein, term = pl.col("protein").cast(pl.String), pl.col("term").cast(pl.String).fill_null("")
    is_framing = protein.str.contains(CAFA3_LINE).fill_null(False) & ~term.str.contains(TERM_ID)
    return rows.filter(~is_framing & (term.str.to_lowercase() != "text"))


ANNOTATIONS = Layout(
    "a table", ("protein", "term"), NAMES, orders=(("protein", "term", "aspect"),), tidy=_with_checked_aspect
)
PREDICTIONS = replace(ANNOTATIONS, orders=(("protein", "term", "score"),), tidy=_without_framing)
BY_ASPECT = replace(
    ANNOTATIONS,
    title="a table with a column for each aspect",
    names=NAMES | {"term": ("(go)?((mf|bp|cc)o?|molecularfunction|biologicalprocess|cellularcomponent)",)},
    marks=("(go)?(mfo?|molecularfunction)", "(go)?(bpo?|biologicalprocess)"),
    joined=("term",),
)
