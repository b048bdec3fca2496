"""Delimited text as people save it, parted into cells. What the cells mean is not decided here.

Cells are parted by tabs, commas, semicolons, bars or spaces. Empty rows, comments and repeats of the header are
skipped. A comment is a line that starts with `#` or `!`.
"""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

import polars as pl

from pfp.errors import InputError
from pfp.formats.text import blocks, head
from pfp.formats.tsv import unescaped

MOST_TITLE_LINES = 12
OVERLONG = "the row has more cells than the table has columns; mend it, and look for a decimal comma between commas"
_COMMENT = r'"?[#!]'
# How a spreadsheet saves a cell of several lines.
_QUOTED_LINES = re.compile(r'"(?<=\t")[^"\t\n]*\n[^"\t]*"(?=[\t\n])')
# Enough to find the separator. No column's meaning is taken from them.
_OPENING_ROWS = 200


class TextLine(NamedTuple):
    number: int
    text: str

    @property
    def is_comment(self) -> bool:
        return re.match(_COMMENT, self.text) is not None


def split(line: str, separator: str) -> list[str]:
    """The cells of one line, without padding or quotes."""
    if separator == " ":
        cells = re.findall(r'"[^"]*"|\S+', line)
    elif separator in ",;" and '"' in line:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            cells = [line]
    else:
        cells = line.split(separator)
    return [cell.strip(' "\t\xa0') for cell in cells]


def filled_width(cells: Sequence[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return next((len(cells) - place for place, cell in enumerate(reversed(cells)) if cell), 0)


class Opening:
    """The first `lines` of a file that are not empty. Its `rows` are those that are not comments either.

    `separators` are those that could part its cells, the likeliest first.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lines = [TextLine(number, text) for number, text in enumerate(head(path), 1) if text.strip(' \t,;|"\xa0')]
        self.rows = list(islice((line for line in self.lines if not line.is_comment), _OPENING_ROWS))
        self.separators = _separators([line.text for line in self.rows or self.lines[-1:]])

    def titles(self, header: TextLine, separator: str) -> list[str]:
        """The header's cells, one for each column."""
        titles = split(header.text, separator)
        titles = titles[: filled_width(titles)]
        below = [split(line.text, separator) for line in self.rows if line.number > header.number][:20]
        # R leaves the column of row names out of the header.
        if below and all(len(cells) == len(titles) + 1 for cells in below) and any(cells[-1] for cells in below):
            return ["", *titles]
        return titles


def _separators(lines: Sequence[str]) -> list[str]:
    unquoted = [re.sub(r'"[^"]*"', "_", line) for line in lines]
    parted = [line for line in unquoted if re.search(r"[\t,; ]", line)]
    if any("\t" in line.strip() for line in parted) and 2 * sum("\t" in line for line in parted) >= len(parted):
        return ["\t"]
    # A title's words must not outvote a short table.
    if unquoted and "\t" in unquoted[-1].strip():
        return ["\t"]

    def evenness(separator: str) -> float:
        counts = Counter(len(line.split()) - 1 if separator == " " else line.count(separator) for line in unquoted)
        rows = max((rows for count, rows in counts.items() if count), default=0)
        return min(rows / max(len(lines), 1), 0.5)

    def likelihood(separator: str) -> tuple[float, bool, bool, int]:
        # In `P1;0,5` and in `P1,GO:1;GO:2`, the first mark parts cells and the second stands inside one.
        comes_first = sum(re.sub(r"[^,;]", "", line).startswith(separator) for line in unquoted[-20:])
        return evenness(separator), separator in ",;", separator == " ", comes_first

    return sorted(filter(evenness, ",; |"), key=likelihood, reverse=True) or ["\t"]


@dataclass
class Grid:
    """The rows of a file from its `first_line` on, in `width` columns.

    `full_comments` says what to do with a line that starts like a comment and has a cell for every column.
    """

    path: Path
    separator: str
    first_line: int
    width: int
    header: str | None = None
    full_comments: Literal["skip", "keep", "refuse"] = "skip"

    def columns(self, places: Sequence[int]) -> Iterator[pl.DataFrame]:
        """Blocks with each row's `line`, the cells at `places` under their numbers, and whether it is `overlong`."""
        spare = [self.width, self.width + 1]
        wanted = sorted({*places, *spare})
        separator = "\t" if self.separator == " " else self.separator
        # A made-up header fixes the width, whatever the block's first line holds.
        header = separator.join(map(str, range(self.width + 2))) + "\n"
        for first, text in self._blocks():
            try:
                cells = pl.read_csv(
                    (header + text).encode(),
                    separator=separator,
                    quote_char='"' if separator in ",;" else None,
                    infer_schema=False,
                    columns=wanted,
                    truncate_ragged_lines=True,
                )
            except pl.exceptions.PolarsError as error:
                raise InputError.at(self.path, "quotes do not pair up; save the table with tabs") from error
            if _is_untidy(text):
                cells = cells.with_columns(_tidied(pl.all()))
            is_filled = pl.any_horizontal(pl.exclude("line").is_not_null())
            cells = cells.with_row_index("line", first).filter(is_filled)
            is_overlong = pl.any_horizontal(pl.col(map(str, spare)).is_not_null())
            yield cells.select("line", *map(str, places), overlong=is_overlong)

    def rows(self) -> Iterator[pl.DataFrame]:
        """Blocks with each row's `line` and the list of its `cells`. This is for tables of thousands of columns."""
        separator = "\t" if self.separator == " " else self.separator
        for first, text in self._blocks():
            lines = pl.DataFrame({"cells": text.split("\n")}).with_row_index("line", first)
            lines = lines.filter(pl.col("cells").str.contains(r'[^\s,;|"]'))
            if separator in ",;" and '"' in text:
                cells = pl.Series([split(line, separator) for line in lines["cells"]], dtype=pl.List(pl.String))
            else:
                cells = lines["cells"].str.split(separator)
            if _is_untidy(text):
                cells = cells.list.eval(_tidied(pl.element()))
            yield lines.with_columns(cells=cells)

    def _blocks(self) -> Iterator[tuple[int, str]]:
        """Text in which the lines to skip are empty, so that the others keep their numbers."""
        for first, text in blocks(self.path):
            if first < self.first_line:
                text = "".join(text.split("\n", self.first_line - first)[self.first_line - first :])
                first = self.first_line
            if self.header and self.header in text:
                text = re.sub(rf"(?m)^\ufeff?{re.escape(self.header)}$", "", text)
            if "#" in text or "!" in text:
                text = self._without_comments(first, text)
            if self.separator == "\t" and '"' in text:
                text = _QUOTED_LINES.sub(lambda cell: cell[0].replace("\n", " "), text)
            if self.separator == " ":
                text = _spaces_to_tabs(text)
            yield first, text.replace("\xa0", " ")

    def _without_comments(self, first: int, text: str) -> str:
        def replacement(comment: re.Match[str]) -> str:
            if self.full_comments == "skip" or len(split(comment[0], self.separator)) != self.width:
                return ""
            if self.full_comments == "keep":
                return "" if re.match(r"[#!]+ ", comment[0]) else comment[0]
            problem = "this could be a comment or a row; delete the line, or the mark that it starts with"
            raise InputError.at(self.path, problem, first + text.count("\n", 0, comment.start()))

        return re.sub(rf"(?m)^{_COMMENT}.*", replacement, text)


def _is_untidy(text: str) -> bool:
    return " " in text or '"' in text or "'" in text


def _tidied(cells: pl.Expr) -> pl.Expr:
    unquoted = cells.str.strip_chars(" \t").str.replace(r'^"(.*)"$', "$1").str.replace_all('""', '"', literal=True)
    return unescaped(unquoted.str.strip_chars(" ")).replace("", None)


def _spaces_to_tabs(text: str) -> str:
    if '"' in text:
        return "\n".join("\t".join(split(line, " ")) for line in text.split("\n"))
    text = text.replace(" ", "\t")
    if "\t\t" in text or "\n\t" in text or text.startswith("\t"):
        text = re.sub(r"(?m)^\t+|(?<=\t)\t+", "", text)
    return text
