"""How a long job lets its caller show progress."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

# From a title and a function that gives the share done, to a context in which that is shown.
Progress = Callable[[str, Callable[[], float]], AbstractContextManager[None]]


def no_progress(title: str, share_done: Callable[[], float]) -> AbstractContextManager[None]:
    return nullcontext()
