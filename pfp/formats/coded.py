"""Tables of millions of rows and few distinct cells, each of which is turned into text only once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from typing import IO

import numpy as np
import polars as pl

from pfp import _core
from pfp.formats.tsv import write_rows


@dataclass
class Cells:
    """The `values` that a column may hold, which must be free of line breaks."""

    values: pl.Series

    @cached_property
    def lines(self) -> tuple[bytes, np.ndarray]:
        """Their text, and where each line starts."""
        write_rows(file := BytesIO(), self.values.to_frame("cell"), header=False)
        ends = np.flatnonzero(np.frombuffer(text := file.getvalue(), np.uint8) == ord("\n"))
        return text, np.append(0, ends + 1).astype(np.int32)


@dataclass
class CodedTable:
    """A column is its cells, and each row's place among them."""

    columns: dict[str, tuple[Cells, np.ndarray]]

    def without(self, *names: str) -> CodedTable:
        return CodedTable({name: column for name, column in self.columns.items() if name not in names})

    def where(self, flag: str) -> CodedTable:
        cells, codes = self.columns[flag]
        rows = np.flatnonzero(cells.values.to_numpy().take(codes))
        return CodedTable({name: (cells, codes[rows]) for name, (cells, codes) in self.columns.items()})

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame({name: cells.values.gather(codes) for name, (cells, codes) in self.columns.items()})

    def write(self, file: IO[bytes]) -> None:
        """As `write_rows` would write the frame."""
        write_rows(file, pl.DataFrame(schema=list(self.columns)))
        columns = [(*cells.lines, np.ascontiguousarray(codes, np.int32)) for cells, codes in self.columns.values()]
        file.write(_core.join_cells(columns).data)
        file.flush()
