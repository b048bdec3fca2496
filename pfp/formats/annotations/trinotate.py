"""Trinotate's report. The terms from BLASTX, BLASTP and Pfam are all read, for the gene."""

from __future__ import annotations

from pfp.formats.annotations.plain import only_go_ids
from pfp.formats.layout import Layout

TRINOTATE = Layout(
    "Trinotate's report",
    ("protein", "term"),
    {"protein": ("geneid",), "term": ("geneontology(blast[xp]?|pfam)",)},
    marks=("transcriptid", "geneontology(blast[xp]?|pfam)"),
    joined=("term",),
    tidy=only_go_ids,
)
