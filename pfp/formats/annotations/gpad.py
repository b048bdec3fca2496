"""GPAD: rows of twelve columns, of which the fourth is a term and the sixth an ECO code.

Version 1.1 starts with the database, the id and the qualifier. Version 2.0 starts with the id, prefix and all, then
NOT or nothing, then the id of a relation. The last column may give GO's own code, as in `go_evidence=IDA`.
"""

from __future__ import annotations

from pathlib import Path

import polars as pl

from pfp.formats.cells import refuse
from pfp.formats.layout import Layout

_REST = ("term", "", "evidence", "", "", "date", "", "", "properties")
_TERM_AND_ECO = r"[A-Z]+[:_]\d+\t[^\t]*\tECO[:_]\d+"


def _with_go_codes(source: str | Path, rows: pl.DataFrame) -> pl.DataFrame:
    has_eco = pl.col("evidence").str.contains(r"(?i)^ECO[:_]").fill_null(False)
    refuse(source, rows, ~has_eco, "GPAD's sixth column is an ECO code, and not {evidence}; is the file cut short?")
    stated = pl.col("properties").str.extract(r"\bgo_evidence=(\w+)")
    return rows.with_columns(evidence=pl.coalesce(stated, "evidence")).drop("properties")


GPAD_2 = Layout(
    "GPAD 2.0",
    ("protein", "term"),
    orders=(("protein", "negation", "", *_REST),),
    signature=rf"(?i)[^\t]+\t(NOT)?\t[^\t]*\t{_TERM_AND_ECO}",
    tidy=_with_go_codes,
)
GPAD_1 = Layout(
    "GPAD 1.1",
    ("protein", "term"),
    orders=(("", "protein", "qualifier", *_REST),),
    signature=rf"(?i)[^\t]+\t[^\t]+\t[^\t]*\t{_TERM_AND_ECO}",
    tidy=_with_go_codes,
)
