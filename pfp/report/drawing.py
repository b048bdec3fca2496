"""A picture as strokes, dots and labels, measured in pixels from the top left. A page shows it as SVG."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DOT_RADIUS = 4
# So that a pixel is a point, in which matplotlib measures lines and letters.
_PIXELS_PER_INCH = 72


class Stroke(NamedTuple):
    points: np.ndarray
    colour: str
    width: float = 1
    dashes: Sequence[int] = ()

    @property
    def path(self) -> str:
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in self.points.tolist())


class Dot(NamedTuple):
    x: float
    y: float
    colour: str


class Label(NamedTuple):
    """Its `anchor`, the start, middle or end of its baseline, is at x and y."""

    x: float
    y: float
    text: str
    anchor: str = "middle"
    size: int = 11
    is_upright: bool = False


@dataclass
class Drawing:
    width: float
    height: float
    strokes: list[Stroke] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    def figure(self) -> Figure:
        """The same picture, to be saved as PNG or PDF."""
        from matplotlib.figure import Figure

        figure = Figure((self.width / _PIXELS_PER_INCH, self.height / _PIXELS_PER_INCH))
        canvas = figure.add_axes((0, 0, 1, 1), xlim=(0, self.width), ylim=(self.height, 0))
        canvas.set_axis_off()
        for points, colour, width, dashes in self.strokes:
            canvas.plot(
                *points.T, color=colour, linewidth=width, dashes=[each / width for each in dashes] or (None, None)
            )
        for x, y, colour in self.dots:
            canvas.plot(x, y, "o", color=colour, markersize=2 * DOT_RADIUS)
        for x, y, text, anchor, size, is_upright in self.labels:
            side = {"start": "left", "middle": "center", "end": "right"}[anchor]
            canvas.text(
                x, y, text, ha=side, size=size, rotation=90 * is_upright, rotation_mode="anchor", parse_math=False
            )
        return figure
