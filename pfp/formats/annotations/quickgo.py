"""QuickGO's TSV export. Its first column is the database, and its GO TERM is an id."""

from __future__ import annotations

from pfp.formats.annotations.plain import NAMES
from pfp.formats.layout import Layout

QUICKGO = Layout(
    "QuickGO's export",
    ("protein", "term"),
    NAMES | {"protein": ("geneproductid",), "term": ("goterm", "goid")},
    marks=("geneproductid",),
)
