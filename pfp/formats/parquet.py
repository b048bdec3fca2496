"""Parquet, read a block at a time and written whole."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import polars as pl

from pfp.errors import InputError
from pfp.store.atomic import write_bytes


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


@contextmanager
def scanning(path: Path) -> Iterator[pl.LazyFrame]:
    try:
        # polars takes only names that are UTF-8.
        with path.open("rb") as file:
            yield pl.scan_parquet(file)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError.at(path, "this is not a whole Parquet file; write it again") from error


def parquet_titles(path: Path) -> list[str]:
    with scanning(path) as table:
        return table.collect_schema().names()


def parquet_blocks(path: Path, cells: int = 1 << 22) -> Iterator[pl.DataFrame]:
    with scanning(path) as table:
        height = table.select(pl.len()).collect().item()
        step = max(1, cells // max(1, len(table.collect_schema())))
        for start in range(0, max(height, 1), step):
            yield table.slice(start, step).collect()


def write_parquet(path: Path, rows: pl.DataFrame, is_small: bool = False) -> bytes:
    """Quickly, or else so that it `is_small`. Returns the file's content."""
    # polars reports a full disk as an error of its own, so it writes to memory.
    rows.write_parquet(
        buffer := BytesIO(), compression="zstd" if is_small else "lz4", statistics=False, row_group_size=1 << 16
    )
    write_bytes(path, content := buffer.getvalue())
    return content
