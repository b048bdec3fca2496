"""The pool of local workers."""

from __future__ import annotations

import os
import signal
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module

import polars as pl
from joblib import Parallel, delayed, register_parallel_backend
from joblib.parallel import LokyBackend
from omegaconf import DictConfig


def _follow(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    # On Ctrl-C the parent stops its pool, and says so once.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def tie_workers() -> None:
    """They would otherwise outlive a command that was killed.

    Hydra's launcher takes no initializer, so the backend does.
    """
    register_parallel_backend("loky", partial(LokyBackend, initializer=_follow, initargs=(os.getpid(),)))


def one_thread_each() -> None:
    """Processes started from now on inherit this."""
    pl.thread_pool_size()  # Settles this process's own pool first.
    os.environ.update(dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"))


def _load(module: str) -> None:
    import_module(module)


@contextmanager
def warming_up(workers: int, module: str, launcher: DictConfig) -> Iterator[None]:
    """Start the pool that Hydra's joblib launcher will reuse, so that it loads `module` in the meantime."""
    tie_workers()
    one_thread_each()
    options = {key: launcher[key] for key in ("prefer", "require", "temp_folder", "max_nbytes", "mmap_mode")}
    pool = Parallel(workers, backend="loky", batch_size=1, return_as="generator", **options)
    loading = pool(delayed(_load)(module) for _ in range(workers))
    try:
        yield
    except BaseException:
        # An error in the input need not wait for the workers to start.
        with warnings.catch_warnings(action="ignore"):
            loading.close()
        raise
    list(loading)
