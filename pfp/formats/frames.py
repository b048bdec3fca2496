"""Data frames that users pass in place of files."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import polars as pl

from pfp.errors import InputError


def as_frame(frame: Any, what: str) -> pl.DataFrame:
    """A polars frame of a polars or pandas frame, or of a dict of columns."""
    if isinstance(frame, pl.DataFrame):
        return frame
    if not hasattr(frame, "items"):
        raise InputError(f"{what} must be a data frame or a path, not {type(frame).__name__}")
    columns = [_series(str(name), values) for name, values in frame.items()]
    if len({column.name for column in columns}) < len(columns):
        raise InputError(f"{what} has two columns of one name; rename one of them")
    return pl.DataFrame(columns)


def frame_blocks(frame: pl.DataFrame, rows: int = 1 << 20) -> Iterator[pl.DataFrame]:
    return (frame.slice(start, rows) for start in range(0, max(len(frame), 1), rows))


def _series(name: str, values: Any) -> pl.Series:
    if getattr(getattr(values, "dtype", None), "kind", "O") in "fiu":
        return pl.Series(name, values.to_numpy() if hasattr(values, "to_numpy") else values, nan_to_null=True)
    # pandas marks missing text with NaN or NA.
    return pl.Series(name, [None if str(value) in ("nan", "<NA>") else value for value in values], strict=False)
