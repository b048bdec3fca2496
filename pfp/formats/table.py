"""Delimited tables as people save them.

Cells are parted by tabs, commas, semicolons, bars or spaces. A header is optional, and title lines may stand
above it. Empty rows, rows that start with `#` or `!`, and repeats of the header are skipped.
"""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from pfp.errors import InputError
from pfp.formats.text import blocks, head

# Header names, without case, spaces or punctuation.
PROTEIN_NAMES = (
    *("protein", "proteinid", "entryid", "entry", "accession", "uniprot", "uniprotid", "target", "targetid"),
    *("query", "dbobjectid", "id", "gene", "geneid"),
)
TERM_NAMES = ("term", "terms", "termid", "go", "goid", "goids", "goterm", "goterms", "gotermid", "geneontologyids")
TERM_ID = r"\b[A-Za-z]+:\d+\b|\b(?i:GO)_\d{7}\b"
GO_ID = r"(?i)\bGO[:_]\d{7}\b"
_SAMPLE_ROWS = 200


def plain_name(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).lower()


def is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", cell) is not None


def term_id(cells: pl.Expr) -> pl.Expr:
    return cells.str.to_uppercase().str.replace("_", ":", literal=True)


def _split(line: str, separator: str) -> list[str]:
    if separator in ",;":
        cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True), [])
    else:
        cells = line.split(None if separator == " " else separator)
    return [cell.strip(' "\t\xa0') for cell in cells]


def _content(lines: Sequence[str]) -> list[str]:
    return list(islice((line for line in lines if line.strip(" \t,;") and line[0] not in "#!"), _SAMPLE_ROWS))


def _separator(lines: Sequence[str]) -> str:
    if 2 * sum("\t" in line.strip() for line in lines) >= len(lines):
        return "\t"

    def evenness(separator: str) -> tuple[float, bool, int]:
        width, rows = Counter(len(_split(line, separator)) for line in lines).most_common(1)[0]
        return min(rows / len(lines), 0.5) * (width > 1), separator in ",;", width * (separator != "|")

    return max(",; |", key=evenness)


class Table:
    """`is_data` tells a row of data from titles and the header; `names` are each field's header names.

    A table that is `headed` must have a header, whose names may all be the user's own.
    """

    def __init__(
        self,
        path: Path,
        is_data: Callable[[list[str]], bool],
        names: Mapping[str, Sequence[str]],
        expected: str,
        headed: bool = False,
    ) -> None:
        self.path, self._names = path, names
        lines = head(path)
        self.separator = _separator(_content(lines))
        # The header's cells as they stand: the line that names a known column, or else the last before the data.
        self.titles: list[str] = []
        known = {name for options in names.values() for name in options if name}
        header_line = None
        for number, line in enumerate(lines, start=1):
            cells = _split(line, self.separator)
            if any(cells) and line[0] not in "#!" and is_data(cells):
                break
            named = len(known.intersection(map(plain_name, cells)))
            if any(cells) and line[0] != "!" and (named or (headed and not header_line)):
                self.titles = cells
                # Under a certain header a faulty row is an error, not one more title.
                header_line = (
                    number if named > 1 or (named and headed and self._is_wide(cells, lines[number:])) else None
                )
        else:
            raise InputError.at(path, f"found no rows of {expected}")
        self._first_line = header_line + 1 if header_line else number
        self.sample = [_split(line, self.separator) for line in _content(lines[number - 1 :]) or [line]]
        self.width = max(map(len, self.sample))
        # R leaves the column of row names out of the header.
        if len(self.titles) == min(map(len, self.sample)) - 1 and (self.sample[0][0] == "1" or headed):
            self.titles = ["", *self.titles]
        self.header = [plain_name(title) for title in self.titles]

    def _is_wide(self, cells: list[str], below: list[str]) -> bool:
        return len(cells) > 1 and all(len(_split(line, self.separator)) <= len(cells) for line in _content(below)[:3])

    def named(self, field: str) -> int | None:
        return next((self.header.index(name) for name in self._names[field] if name in self.header), None)

    def matching(self, pattern: str) -> list[int]:
        """The columns in which a cell of the first rows holds `pattern`, most often first."""
        found = Counter(index for row in self.sample for index, cell in enumerate(row) if re.search(pattern, cell))
        return [index for index, _ in found.most_common()]

    def pick(self, field: str, candidates: Sequence[int]) -> int:
        """The column of that name, or else the first of `candidates`."""
        if (column := self.named(field)) is not None:
            return column
        if not candidates:
            raise InputError.at(self.path, f"found no {field} column; name it {self._names[field][0]} in a header")
        return candidates[0]

    def blocks(self, **columns: int) -> Iterator[pl.DataFrame]:
        """The columns as text under these names, null where empty, and each row's `line`."""
        wanted = sorted({0, *columns.values()})
        width = max(self.width, wanted[-1] + 1)
        separator = "\t" if self.separator == " " else self.separator
        for first, text in blocks(self.path):
            if self.separator == " ":
                text = _spaces_to_tabs(text)
            text = text.replace("\xa0", " ")
            untidy = " " in text or '"' in text
            if separator in ",;" and untidy:
                text = re.sub(r"(?m)^[#!].*", "", text)
            try:
                # A made-up header fixes the width, whatever the block's first line holds.
                cells = pl.read_csv(
                    (separator.join(map(str, range(width))) + "\n" + text).encode(),
                    separator=separator,
                    quote_char='"' if separator in ",;" else None,
                    infer_schema=False,
                    columns=wanted,
                    truncate_ragged_lines=True,
                )
            except pl.exceptions.PolarsError as error:
                raise InputError.at(self.path, "quotes do not pair up; save the table with tabs") from error
            if untidy:
                cells = cells.with_columns(pl.all().str.strip_chars(' "').replace("", None))
            keep = pl.any_horizontal(pl.col(map(str, wanted)).is_not_null()) & (pl.col("line") >= self._first_line)
            if "#" in text or "!" in text:
                keep &= ~pl.col("0").str.contains("^[#!]").fill_null(False)
            if titled := {c: self.titles[c] or None for c in wanted if c < len(self.titles)}:
                keep &= pl.any_horizontal(pl.col(str(c)).ne_missing(title) for c, title in titled.items())
            cells = cells.with_row_index("line", first).filter(keep)
            yield cells.select("line", **{name: pl.col(str(column)) for name, column in columns.items()})

    def uncut_blocks(self, number: str, **columns: int) -> Iterator[pl.DataFrame]:
        """The blocks, unless a decimal comma between commas has cut the column `number` in two."""
        if self.separator != "," or len(self.header) > columns[number] + 1:
            yield from self.blocks(**columns)
            return
        for rows in self.blocks(**columns, spill=columns[number] + 1):
            cut = pl.all_horizontal(pl.col(number, "spill").str.contains(r"^\d+$"))
            refuse(self.path, rows, cut, "the number seems to have a decimal comma; use a point, or tabs between cells")
            yield rows.drop("spill")

    def read(self, **columns: int) -> pl.DataFrame:
        return pl.concat(self.blocks(**columns))


def _spaces_to_tabs(text: str) -> str:
    text = text.replace(" ", "\t")
    if "\t\t" in text or "\n\t" in text or text[0] == "\t":
        text = re.sub(r"(?m)^\t+|(?<=\t)\t+", "", text)
    return text


def refuse(source: str | Path, rows: pl.DataFrame, wrong: pl.Expr, problem: str) -> None:
    """Raise for the first row that is `wrong`. `problem` may name its cells, as in "{score} is too high"."""
    for row in rows.filter(wrong).head(1).iter_rows(named=True):
        cells = {name: repr(str(value)[:60]) if value is not None else "nothing" for name, value in row.items()}
        raise InputError.at(source, problem.format(**cells), row["line"])


def numbers(cells: pl.Expr, small: bool = False) -> pl.Expr:
    """Null where a cell is no number. A comma is a decimal comma.

    Unless the numbers are known to be `small`, 1,234 counts only in a column where another comma can be nothing else.
    """
    values = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).fill_nan(None)
    grouped = cells.str.contains(r"^-?[1-9]\d{0,2},\d{3}$")
    proven = (cells.str.contains(",", literal=True) & ~grouped).any()
    return values if small else pl.when(proven | ~grouped).then(values)
