"""DeepFRI's CSV of predictions. Its EC numbers are skipped."""

from __future__ import annotations

from pfp.formats.annotations.plain import only_go_ids
from pfp.formats.layout import Layout

DEEPFRI = Layout(
    "DeepFRI's predictions",
    ("protein", "term", "score"),
    {"protein": ("protein",), "term": ("gotermecnumber",), "score": ("score",)},
    marks=("gotermecnumber",),
    tidy=only_go_ids,
)
