"""Streams of blocks, worked on in order and in bounded memory."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import polars as pl

T = TypeVar("T")
R = TypeVar("R")


@contextmanager
def reading_ahead(items: Iterable[T], threads: int, depth: int = 8) -> Iterator[Iterator[T]]:
    """Given a thread to spare, it starts at once and stays at most `depth` items ahead."""
    rest = iter(items)
    if threads == 1:
        yield rest
        return
    reader = ThreadPoolExecutor(1)
    waiting = deque(reader.submit(next, rest, None) for _ in range(depth))

    def drain() -> Iterator[T]:
        while (item := waiting.popleft().result()) is not None:
            waiting.append(reader.submit(next, rest, None))
            yield item

    try:
        yield drain()
    finally:
        reader.shutdown(cancel_futures=True)


def map_ahead(work: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    waiting: deque[Future[R]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def joined(blocks: Iterable[pl.DataFrame], size: Callable[[pl.DataFrame], float], least: int) -> Iterator[pl.DataFrame]:
    """Blocks joined until their sizes add up to `least`."""
    waiting, total = [], 0.0
    for block in blocks:
        waiting.append(block)
        if (total := total + size(block)) >= least:
            yield pl.concat(waiting)
            waiting, total = [], 0.0
    if waiting:
        yield pl.concat(waiting)
