"""One look for all figures."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cycler import cycler
from matplotlib import rc_context
from matplotlib.figure import Figure

from pfp.report.colours import COLOURS

BLUE, VERMILION, GREY = COLOURS[0], COLOURS[3], "#777777"
MARKERS = ("o", "s", "^", "D", "v", "P", "X")

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.frameon": False,
    "pdf.fonttype": 42,
    # Names come from users' files, and a dollar sign in one is not mathematics.
    "text.parse_math": False,
}


@contextmanager
def styled() -> Iterator[None]:
    with rc_context(_STYLE):
        yield


def panels(rows: int, columns: int, width: float, height: float, **options: Any) -> tuple[Figure, Any]:
    """A figure and its grid of axes. Call it, and draw, inside `styled`."""
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)
