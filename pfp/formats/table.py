"""Tables whose columns are found by declaration: text files, Parquet files and data frames.

A known format is recognised by its signature. Another table is read by its header's names, and one without a header
has exactly the documented columns. No column's meaning is taken from its cells.
"""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from pfp.errors import InputError
from pfp.formats.cells import TERM_ID, is_number, refuse
from pfp.formats.frames import as_frame, frame_blocks
from pfp.formats.grid import MOST_TITLE_LINES, OVERLONG, Grid, Opening, TextLine, filled_width, split
from pfp.formats.layout import ColumnNames, Layout, places_named, plain_name
from pfp.formats.parquet import is_parquet, parquet_blocks, parquet_titles

log = logging.getLogger(__name__)

# Any column of numbers would pass for these, so a file's header must name them.
_NUMERIC_FIELDS = ("score", "weight")
_NO_SCORES = ("labels?|class|y|ytrue|true|truth",)


class Table:
    """A `source`, which is a path or a data frame, in one of the `known` layouts or else in the `plain` one.

    Making one finds the `layout`, the header's `titles` and the `places` of each field's columns. `what` names a data
    frame in messages.
    """

    def __init__(
        self,
        source: Any,
        plain: Layout,
        columns: ColumnNames | None = None,
        known: Sequence[Layout] = (),
        what: str = "the table",
    ) -> None:
        self.source: str | Path = source if isinstance(source, Path) else what
        self.layout, self.columns = plain, columns or ColumnNames()
        self.titles: list[str] = []
        self.places: dict[str, list[int]] = {}
        self._layouts = (*known, plain)
        self._grid: Grid | None = None
        if not isinstance(source, Path):
            frame = as_frame(source, what)
            self._frames = frame_blocks(frame)
            self._open_frame(frame.columns)
        elif is_parquet(source):
            self._frames = parquet_blocks(source)
            self._open_frame(parquet_titles(source))
        else:
            self._open_text(Opening(source))

    @property
    def unread(self) -> list[int]:
        """The places of the header's columns that hold no field."""
        read = {place for places in self.places.values() for place in places}
        return [place for place in range(len(self.titles)) if place not in read]

    def blocks(self, further: Sequence[int] = ()) -> Iterator[pl.DataFrame]:
        """Each row's `line` and its fields, null where empty. The `further` columns stand under their numbers.

        A file's cells are text, and a frame's keep their types.
        """
        wanted = sorted({*further, *(place for places in self.places.values() for place in places)})
        fields = {key: _joined(places) for key, places in self.places.items()}
        for cells in self._grid.columns(wanted) if self._grid else self._frame_columns(wanted):
            rows = self.layout.tidy(self.source, cells.select("line", "overlong", *map(str, further), **fields))
            if not self.layout.ragged:
                refuse(self.source, rows, pl.col("overlong"), OVERLONG if self.titles else self._headerless_advice())
            yield rows.drop("overlong")

    def read(self) -> pl.DataFrame:
        """All rows, with every field as text."""
        return pl.concat(self.blocks()).with_columns(pl.exclude("line").cast(pl.String))

    def _frame_columns(self, places: list[int]) -> Iterator[pl.DataFrame]:
        first = 1
        for frame in self._frames:
            cells = {str(place): pl.nth(place) for place in places}
            yield frame.select(**cells, overlong=False).with_row_index("line", first)
            first += len(frame)

    def _open_frame(self, titles: list[str]) -> None:
        if layout := self._layout_named(titles):
            self._place_by_name(layout, titles, in_frame=True)
        elif self._names_a_field(titles) or not len(self.layout.required) <= len(titles) <= len(self.layout.orders[0]):
            self._place_by_name(self.layout, titles, in_frame=True)
        else:
            self.places = _places(self.layout.orders[0][: len(titles)])

    def _open_text(self, opening: Opening) -> None:
        separator = opening.separators[0]
        first = _first_row(opening, separator)
        cells = split(first.text, separator) if first else []
        if found := self._header(opening):
            self._open_under(opening, *found)
        elif first and self._names_a_field(cells) and not _is_row(first, separator):
            self._open_under(opening, first, separator, self.layout)
        else:
            self._place_in_order(self._layout_signed(cells) or self.layout, filled_width(cells))
            width = next(len(order) for order in self.layout.orders if _places(order) == self.places)
            first_line = first.number if first else opening.lines[-1].number + 1
            self._grid = Grid(opening.path, separator, first_line, width)
            if titles := [line.number for line in opening.rows if line.number < first_line]:
                log.info(f"{self.source}: the text down to line {titles[-1]} is taken for a title.")

    def _header(self, opening: Opening) -> tuple[TextLine, str, Layout] | None:
        """The last line above the rows that names all the required fields of a layout."""
        above = []
        for line in opening.lines:
            if not line.is_comment and line not in opening.rows[: MOST_TITLE_LINES + 1]:
                break
            if not line.is_comment and _is_row_of_terms(line, opening.separators[0]):
                break
            above += [] if line.text.startswith("!") else [line]
        for separator in opening.separators:
            for line in sorted(above, key=lambda line: (line.is_comment, -line.number)):
                if layout := self._layout_named(split(line.text, separator)):
                    return line, separator, layout
        return None

    def _open_under(self, opening: Opening, header: TextLine, separator: str, layout: Layout) -> None:
        self._place_by_name(layout, opening.titles(header, separator))
        self._grid = Grid(opening.path, separator, header.number + 1, len(self.titles), header.text)
        # A row is commented out by a mark before its id. In a column that is not read, the mark may be just text.
        if 0 in self.unread:
            self._grid.full_comments = "refuse"

    def _layout_named(self, titles: list[str]) -> Layout | None:
        names = list(map(plain_name, titles))
        for layout in self._layouts:
            is_marked = all(places_named([mark], names) for mark in layout.marks)
            if layout.names and is_marked and all(self._named(layout, key, titles) for key in layout.required):
                return layout
        return None

    def _layout_signed(self, cells: list[str]) -> Layout | None:
        row = "\t".join(cells)
        return next((layout for layout in self._layouts if layout.signature and re.match(layout.signature, row)), None)

    def _named(self, layout: Layout, key: str, titles: list[str]) -> list[int]:
        return self.columns.places(key, layout.names.get(key, ()), titles)

    def _names_a_field(self, titles: list[str]) -> bool:
        return any(self._named(self.layout, key, titles) for key in self.layout.required)

    def _place_by_name(self, layout: Layout, titles: list[str], in_frame: bool = False) -> None:
        self.layout, self.titles = layout, titles
        for key in dict.fromkeys((*layout.names, *self._layouts[-1].names)):
            places = self._named(layout, key, titles)
            is_listed = key == "term" and len(places) > 1 and self.columns.is_named(key, titles[places[0]])
            if key in layout.joined or is_listed:
                self.columns.note_use(key, [titles[place] for place in places])
            else:
                self.columns.one(self.source, key, layout.names.get(key, ()), titles)
            self.places |= {key: places} if places else {}
        self._place_last(in_frame)
        for key in layout.required:
            if key not in self.places:
                problem = f"no column is named {key}; choose among {', '.join(titles[:12])} with columns.{key}"
                raise InputError.at(self.source, problem)

    def _place_last(self, in_frame: bool) -> None:
        """In a table of just the documented columns, of which all but one are named, the last is not in doubt."""
        for order in self.layout.orders:
            lacking = [key for key in order if key not in self.places]
            if len(order) != len(self.titles) or len(lacking) != 1 or len(self.unread) != 1:
                continue
            is_label = places_named(_NO_SCORES, [plain_name(self.titles[self.unread[0]])])
            if lacking[0] in _NUMERIC_FIELDS:
                is_clear = in_frame and not is_label and not self.columns.rules_out(lacking[0])
            else:
                is_clear = lacking[0] in self.layout.required
            if is_clear:
                self.places[lacking[0]] = self.unread

    def _place_in_order(self, layout: Layout, width: int) -> None:
        """A row that is too long or too short for the order is refused later, wherever it stands."""
        self.layout = layout
        order = next((order for order in layout.orders if len(order) == width), layout.orders[0])
        self.places = _places(order)

    def _headerless_advice(self) -> str:
        fields = ", ".join(key or "…" for key in self.layout.orders[0])
        return f"the row has too many cells: without a header they are {fields}; mend it, or name them in a header"


def _places(order: Sequence[str]) -> dict[str, list[int]]:
    return {key: [place] for place, key in enumerate(order) if key}


def _joined(places: list[int]) -> pl.Expr:
    if len(places) == 1:
        return pl.col(str(places[0]))
    return pl.concat_str(map(str, places), separator=" ", ignore_nulls=True).replace("", None)


def _is_row_of_terms(line: TextLine, separator: str) -> bool:
    return sum(map(bool, split(line.text, separator))) > 1 and re.search(TERM_ID, line.text) is not None


def _is_row(line: TextLine, separator: str) -> bool:
    return _is_row_of_terms(line, separator) or any(map(is_number, split(line.text, separator)))


def _first_row(opening: Opening, separator: str) -> TextLine | None:
    """Without a header, only a line of one cell can be a title. Any other is a row, however faulty."""
    for line in opening.rows:
        cells = split(line.text, separator)
        if sum(map(bool, cells)) > 1 or re.fullmatch(rf"\S+[\s,;]+(?:{TERM_ID}).*", line.text):
            return line
    return opening.rows[0] if opening.rows else None
