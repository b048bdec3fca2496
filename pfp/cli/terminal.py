"""Tables and progress in the terminal."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def show_table(rows: pl.DataFrame, title: str) -> None:
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for name, kind in rows.schema.items():
        table.add_column(name, justify="right" if kind.is_numeric() else "left")
    for row in rows.iter_rows():
        table.add_row(
            *(Text("" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell)) for cell in row)
        )
    # A narrow terminal would have names cut or folded. It is left to wrap the lines itself.
    Console(width=10_000).print(table)


@contextmanager
def progress(title: str, share_done: Callable[[], float]) -> Iterator[None]:
    """A bar with the time left, which polls `share_done`."""
    from rich.progress import Progress, TimeElapsedColumn

    columns: tuple[Any, ...] = (*Progress.get_default_columns(), "left,", TimeElapsedColumn(), "gone")
    bar = Progress(*columns, console=Console(stderr=True), auto_refresh=False, speed_estimate_period=3600)
    task, stop = bar.add_task(title, total=1), threading.Event()

    def poll() -> None:
        cost = 0.0
        # A slow shared file system is asked less often.
        while not stop.wait(0.5 + 50 * cost):
            start = time.monotonic()
            bar.update(task, completed=share_done(), refresh=True)
            cost = time.monotonic() - start

    with bar:
        threading.Thread(target=poll, daemon=True).start()
        try:
            yield
        finally:
            stop.set()
            bar.update(task, completed=share_done())
