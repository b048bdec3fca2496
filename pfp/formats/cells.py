"""What a cell of text may stand for: a number, a term, a taxon, or nothing."""

from __future__ import annotations

import re
from pathlib import Path
from unicodedata import normalize

import polars as pl

from pfp.errors import InputError

TERM_ID = r"\b[A-Za-z]+:[0-9]+\b|\b(?i:GO|HP)_[0-9]{7}\b"
GO_ID = r"(?i)\bGO[:_][0-9]{7}\b"
UNIPROT_ACCESSION = r"[OPQ][0-9][A-Z0-9]{3}[0-9]|[A-NR-Z][0-9](?:[A-Z][A-Z0-9]{2}[0-9]){1,2}"
MISSING = ("NA", "N/A", "#N/A", "<NA>", "NAN", "NULL", "?", "-", ".")


def is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?", normalize("NFKC", cell)) is not None


def is_missing(cells: pl.Expr) -> pl.Expr:
    return cells.is_null() | cells.str.to_uppercase().is_in(MISSING)


def whole_number_ids(cells: pl.Expr) -> pl.Expr:
    """`100.0` as `100`: pandas and spreadsheets save ids that are numbers so."""
    return cells.cast(pl.String).str.replace(r"^([0-9]+)[.,]0+$", "$1")


def term_id(cells: pl.Expr) -> pl.Expr:
    return cells.str.to_uppercase().str.replace("_", ":", literal=True)


def numbers(cells: pl.Expr, small: bool = False) -> pl.Expr:
    """Null where a cell is no number. A comma is a decimal comma.

    Unless the numbers are known to be `small`, 1,234 counts only in a column where another comma can be nothing else.
    In such a column, 1.234 does not count.
    """
    values = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).fill_nan(None)
    if small:
        return values
    comma_groups = cells.str.contains(r"^-?[1-9][0-9]{0,2},[0-9]{3}$")
    point_groups = cells.str.contains(r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$")
    has_decimal_commas = (cells.str.contains(",", literal=True) & ~comma_groups & values.is_not_null()).any()
    is_doubtful = pl.when(has_decimal_commas).then(point_groups).otherwise(comma_groups)
    return pl.when(~is_doubtful).then(values)


def taxon_ids(cells: pl.Expr) -> pl.Expr:
    """Null where a cell is no NCBI id. Of GAF's `taxon:1|taxon:2` the first is the protein's own."""
    digits = cells.str.extract(
        r"(?i)^(?:(?:NCBI)?taxon[:_])?([0-9]{1,9}|[0-9]{1,3}(?:,[0-9]{3}){1,2})(?:\.0+)?(?:\||$)"
    )
    return digits.str.replace_all(",", "", literal=True).cast(pl.Int64)


def with_taxon_ids(source: str | Path, rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with their `taxon` as a number. A name gives no taxon, and a garbled number is refused."""
    taxon = pl.col("taxon")
    is_garbled = taxon.str.contains(r"(?i)^(?:(?:NCBI)?taxon[:_])?\p{N}") & taxon_ids(taxon).is_null()
    refuse(source, rows, is_garbled, "{taxon} is not an NCBI taxon id such as 83333; mend it")
    return rows.with_columns(taxon_ids(taxon))


def refuse(source: str | Path, rows: pl.DataFrame, wrong: pl.Expr, problem: str) -> None:
    """Raise for the first row that is `wrong`. `problem` may name its cells, as in "{score} is too high"."""
    for row in rows.filter(wrong).head(1).iter_rows(named=True):
        cells = {name: repr(str(value)[:60]) if value is not None else "nothing" for name, value in row.items()}
        raise InputError.at(source, problem.format(**cells), row["line"])


def refuse_conflicts(source: str | Path, rows: pl.DataFrame, key: str, value: str) -> None:
    """Raise if one `key` has two values: which of them won would depend on the order of the rows."""
    differs = pl.col(value).ne_missing(pl.col(value).first().over(key))
    refuse(source, rows, differs, f"{{{key}}} has another {value} in an earlier row; keep one of the two")
