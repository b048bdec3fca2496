"""Predictions: rows of a protein, a term and a score from 0 to 1.

That covers pfp's TSV, Kaggle's (whose `Text` rows are skipped), CAFA3's (whose AUTHOR, MODEL, KEYWORDS, ACCURACY
and END lines are skipped) and Parquet. Columns are found by name, or else stand in that order.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from pfp.formats.frames import named_columns
from pfp.formats.parquet import is_parquet, parquet_blocks
from pfp.formats.table import PROTEIN_NAMES, TERM_ID, TERM_NAMES, Table, is_number, numbers, refuse

NAMES = {
    "protein": PROTEIN_NAMES,
    "term": TERM_NAMES,
    "score": ("score", "probability", "prob", "confidence", "prediction", "value"),
}
_CAFA_WORDS = ("AUTHOR", "MODEL", "KEYWORDS", "ACCURACY", "END")


def _is_data(cells: list[str]) -> bool:
    scored = len(cells) == 3 and is_number(cells[2])
    return cells[0].upper() not in _CAFA_WORDS and (scored or any(re.fullmatch(TERM_ID, cell) for cell in cells))


def read_predictions(path: Path) -> Iterator[pl.DataFrame]:
    """Blocks with the columns line, protein, term and score."""
    if is_parquet(path):
        first = 1
        for rows in parquet_blocks(path):
            yield checked(path, named_columns(rows, NAMES, str(path)).with_row_index("line", first))
            first += len(rows)
        return
    table = Table(path, _is_data, NAMES, "a protein, a term and a score")
    term = table.pick("term", [*table.matching(f"^(?:{TERM_ID})$"), 1])
    protein = table.pick("protein", [int(term == 0)])
    score = table.pick("score", [column for column in range(3) if column not in (protein, term)])
    for rows in table.uncut_blocks("score", protein=protein, term=term, score=score):
        yield checked(path, rows)


def checked(source: str | Path, rows: pl.DataFrame) -> pl.DataFrame:
    """Rows with their scores as numbers, and without those that are no predictions."""
    protein, term, text = pl.col("protein"), pl.col("term"), pl.col("score")
    # A float32 stands for its shortest decimal, or 0.7 would miss the threshold 0.7.
    exact = text.cast(pl.String) if rows.schema["score"] == pl.Float32 else text
    rows = rows.with_columns(protein.cast(pl.String), term.cast(pl.String), value=exact.cast(pl.Float64, strict=False))
    sound = pl.col("value").is_between(0, 1) & protein.is_not_null() & term.is_not_null() & (term != "Text")
    if not rows.select(sound.all(ignore_nulls=False)).item():
        framing = protein.str.to_uppercase().str.extract(r"^(\w+)").is_in(_CAFA_WORDS) & ~term.str.contains(
            TERM_ID
        ).fill_null(False)
        rows = rows.filter(~framing.fill_null(False) & term.str.to_lowercase().ne_missing("text"))
        rows = rows.with_columns(value=numbers(text.cast(pl.String), small=True))
        refuse(source, rows, protein.is_null() | term.is_null(), "expected a protein, a term and a score; mend the row")
        refuse(source, rows, ~sound.fill_null(False), "the score must be a number from 0 to 1, not {score}")
    return rows.select("line", "protein", "term", score="value")
