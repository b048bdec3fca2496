"""eggNOG-mapper's annotations, of version 1 or 2. Its score is the seed's bit score, and says nothing of a term.

Version 2.0 leaves its last five columns out of the header.
"""

from __future__ import annotations

from pfp.formats.annotations.plain import only_go_ids
from pfp.formats.layout import Layout

EGGNOG = Layout(
    "eggNOG-mapper's annotations",
    ("protein", "term"),
    {"protein": ("query|queryname",), "term": ("gos|goterms",)},
    marks=("seed(eggnog)?ortholog",),
    ragged=True,
    tidy=only_go_ids,
)
