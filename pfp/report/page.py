"""The parts of a report, and the one self-contained page that all tasks write."""

from __future__ import annotations

import gzip
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
from jinja2 import Environment, PackageLoader

import pfp
from pfp.formats.tsv import write_table
from pfp.report.charts import ABOVE, HEIGHT, LEFT, WIDTH, Chart, Panel
from pfp.report.colours import COLOURS
from pfp.store.atomic import write_bytes, write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Beyond this the page shows the first rows, and the TSV file holds them all.
MOST_ROWS = 5000
DOTS_PER_INCH = 150


@dataclass
class PageTable:
    """Sortable, and searchable when long. It is also saved as tables/NAME.tsv, unless it has no name."""

    name: str | None
    rows: pl.DataFrame
    caption: str = ""


@dataclass
class Plot:
    """Also saved as figures/NAME.png and figures/NAME.pdf."""

    name: str
    figure: Figure
    caption: str


@dataclass
class Explorer:
    """Details that open for the row chosen in the table before it, by that row's first cell."""

    details: dict[str, Any]


@dataclass
class Browser:
    """Tables for browser.js, by name. They are packed, so that a page of many genomes stays small."""

    tables: dict[str, pl.DataFrame]


@dataclass
class Bars:
    """Each of the `groups` has a title, and rows of a label and then a share for each series."""

    groups: dict[str, pl.DataFrame]
    caption: str


Part = str | PageTable | Plot | Chart | Explorer | Browser | Bars


@dataclass
class Page:
    """`answer` comes first, and `warning` above even that."""

    title: str
    answer: Sequence[str]
    sections: dict[str, list[Part]] = field(default_factory=dict)
    warning: str = ""

    def write(self, out: Path, save_charts: bool = False) -> None:
        environment = Environment(loader=PackageLoader("pfp.report", "."), autoescape=True, trim_blocks=True)
        environment.filters["cell"] = _cell
        environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
        sections = {
            title: [_render(part, out, save_charts) for part in parts]
            for title, parts in self.sections.items()
            if parts
        }
        page = environment.get_template("page.html").render(page=self, sections=sections, version=pfp.__version__)
        write_text(out / "report.html", page)


def _cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 1e-3 else f"{value:.3f}"
    return str(value)


def _render(part: Part, out: Path, save_charts: bool) -> dict[str, Any]:
    if isinstance(part, str):
        return {"text": part}
    if isinstance(part, Explorer):
        frame = Chart("", [Panel("", "Recall", "Precision", [])], "").drawing()
        return {
            "details": part.details,
            "drawing": frame,
            "axes": {"x": LEFT, "y": ABOVE, "width": WIDTH, "height": HEIGHT},
        }
    if isinstance(part, Browser):
        tables = (f'"{name}":{rows.select(pl.all().implode()).write_ndjson()}' for name, rows in part.tables.items())
        return {"packed": b64encode(gzip.compress(f"{{{','.join(tables)}}}".encode(), 3, mtime=0)).decode()}
    if isinstance(part, Bars):
        return {"bars": part, "colours": COLOURS}
    if isinstance(part, PageTable):
        if part.name:
            write_table(out / "tables" / f"{part.name}.tsv", part.rows, decimals=None)
        numeric = [kind.is_numeric() for kind in part.rows.dtypes]
        return {"table": part, "numeric": numeric, "rows": part.rows.head(MOST_ROWS).rows()}
    if isinstance(part, Chart):
        drawing = part.drawing()
        if save_charts:
            _save(drawing.figure(), out / "figures" / part.name)
        return {"chart": part, "drawing": drawing}
    image = b64encode(_save(part.figure, out / "figures" / part.name)).decode()
    return {"plot": part, "image": image, "width": part.figure.get_figwidth() * 100}


def _save(figure: Figure, stem: Path) -> bytes:
    """Returns the PNG."""
    from pfp.report.style import styled

    for suffix in ("pdf", "png"):
        with styled():
            figure.savefig(image := BytesIO(), format=suffix, dpi=DOTS_PER_INCH)
        write_bytes(stem.with_suffix(f".{suffix}"), image.getvalue())
        # The layout is settled; working it out again would double the time.
        figure.set_layout_engine("none")
    return image.getvalue()
