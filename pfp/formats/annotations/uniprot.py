"""UniProt's TSV export, with any of its Gene Ontology columns."""

from __future__ import annotations

from pfp.formats.annotations.plain import only_go_ids
from pfp.formats.layout import Layout

UNIPROT = Layout(
    "UniProt's export",
    ("protein", "term"),
    {"protein": ("entry",), "term": ("geneontology.*",), "taxon": ("organismid",)},
    marks=("geneontology.*",),
    joined=("term",),
    tidy=only_go_ids,
)
