"""Bakta's TSV of features. Terms stand among its other cross-references."""

from __future__ import annotations

from pfp.formats.annotations.plain import only_go_ids
from pfp.formats.layout import Layout

BAKTA = Layout(
    "Bakta's TSV",
    ("protein", "term"),
    {"protein": ("locustag",), "term": ("dbxrefs",)},
    marks=("dbxrefs",),
    tidy=only_go_ids,
)
