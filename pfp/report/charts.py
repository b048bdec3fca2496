"""Line charts. They are laid out here, which spares a quick task the cost of matplotlib."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from pfp.report.colours import COLOURS
from pfp.report.drawing import Dot, Drawing, Label, Stroke

# In pixels: a panel's axes, and the margins around them.
WIDTH, HEIGHT, LEFT, RIGHT, ABOVE, BELOW = 270, 220, 48, 17, 24, 41
_LEGEND_ROW, _LEGEND_SAMPLE, _LETTER = 18, 26, 7
_MOST_TICKS = 6
_DASHES: tuple[list[int], ...] = ([], [6, 3], [2, 2], [8, 2, 2, 2])


@dataclass
class Line:
    """Points as [x, y], and one to `mark`. An unnamed line stays out of the legend."""

    name: str
    points: list[list[float]]
    mark: list[float] | None = None
    colour: str = "#BBBBBB"
    dashes: list[int] = field(default_factory=list)

    def styled(self, index: int) -> Line:
        self.colour, self.dashes = (COLOURS[index % len(COLOURS)], _DASHES[index // len(COLOURS) % len(_DASHES)])
        return self


@dataclass
class Panel:
    """Axes span `x_range` and `y_range`. Without a `y_label`, y only parts the lines and has no scale."""

    title: str
    x_label: str
    y_label: str
    lines: list[Line]
    x_range: tuple[float, float] = (0, 1)
    y_range: tuple[float, float] = (0, 1)

    def draw(self, drawing: Drawing, left: float, top: float) -> None:
        """With the top left corner of its axes there."""
        low, high = np.transpose([self.x_range, self.y_range])
        right, bottom = left + WIDTH, top + HEIGHT

        def placed(points: list[list[float]]) -> np.ndarray:
            shares = ((np.reshape(points, (-1, 2)) - low) / (high - low)).clip(0, 1)
            return shares * [WIDTH, -HEIGHT] + [left, bottom]

        for tick in _ticks(*self.x_range):
            drawing.strokes.append(rule := Stroke(placed([[tick, low[1]], [tick, high[1]]]), "#eee"))
            drawing.labels.append(Label(rule.points[0, 0], bottom + 15, f"{tick:g}"))
        for tick in _ticks(*self.y_range) if self.y_label else ():
            drawing.strokes.append(rule := Stroke(placed([[low[0], tick], [high[0], tick]]), "#eee"))
            drawing.labels.append(Label(left - 5, rule.points[0, 1] + 4, f"{tick:g}", "end"))
        drawing.strokes.append(Stroke(np.array([[left, top], [left, bottom], [right, bottom]]), "#333"))
        drawing.labels += [
            Label(left + WIDTH / 2, top - 10, self.title, size=13),
            Label(left + WIDTH / 2, bottom + 32, self.x_label),
            Label(left - 36, top + HEIGHT / 2, self.y_label, is_upright=True),
        ]
        for line in self.lines:
            drawing.strokes.append(Stroke(placed(line.points), line.colour, 2 if line.name else 1, line.dashes))
            drawing.dots += [Dot(x, y, line.colour) for x, y in placed([line.mark] if line.mark else [])]


def _ticks(low: float, high: float) -> np.ndarray:
    """Round numbers in that range."""
    steps = 10 ** np.floor(np.log10((high - low) / _MOST_TICKS)) * np.array([1, 2, 5, 10])
    step = steps[(high - low) / steps <= _MOST_TICKS][0]
    return np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1) * step + 0.0


@dataclass
class Chart:
    name: str
    panels: list[Panel]
    caption: str

    def drawing(self) -> Drawing:
        """The panels side by side, under the legend of the first."""
        pitch = LEFT + WIDTH + RIGHT
        drawing = Drawing(pitch * len(self.panels), 0)
        top = self._draw_legend(drawing) + ABOVE
        for place, panel in enumerate(self.panels):
            panel.draw(drawing, place * pitch + LEFT, top)
        drawing.height = top + HEIGHT + BELOW
        return drawing

    def _draw_legend(self, drawing: Drawing) -> float:
        """Returns its height."""
        x, y = drawing.width, 0
        for line in (line for panel in self.panels[:1] for line in panel.lines if line.name):
            size = _LEGEND_SAMPLE + _LETTER * len(line.name) + 20
            x, y = (x, y) if x + size <= drawing.width else (LEFT, y + _LEGEND_ROW)
            drawing.strokes.append(
                Stroke(np.array([[x, y - 9], [x + _LEGEND_SAMPLE, y - 9]]), line.colour, 2, line.dashes)
            )
            drawing.labels.append(Label(x + _LEGEND_SAMPLE + 4, y - 5, line.name, "start", size=12))
            x += size
        return y
