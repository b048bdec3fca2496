"""NCBI's gene2go. Its GO_term is a name, and its proteins are Entrez genes."""

from __future__ import annotations

from pfp.formats.annotations.plain import NAMES
from pfp.formats.layout import Layout

GENE2GO = Layout(
    "gene2go", ("protein", "term"), NAMES | {"protein": ("geneid",), "term": ("goid",)}, marks=("taxid", "goterm")
)
