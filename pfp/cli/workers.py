"""The pool of local workers."""

from __future__ import annotations

import gc
import os
import signal
import threading
import time
from functools import partial
from importlib import import_module

import polars as pl
from joblib import register_parallel_backend
from joblib.parallel import LokyBackend

from pfp.store.memory import collection_paused


def _start_worker(parent: int, module: str) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    # On Ctrl-C the parent stops its pool, and says so once.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    with collection_paused():
        import_module(module)
        gc.freeze()


def tie_workers(module: str) -> None:
    """They would otherwise outlive a command that was killed. Each first imports the `module` of its work.

    Hydra's launcher takes no initializer, so the backend does.
    """
    register_parallel_backend("loky", partial(LokyBackend, initializer=_start_worker, initargs=(os.getpid(), module)))


def one_thread_each() -> None:
    """Processes started from now on inherit this."""
    pl.thread_pool_size()  # Settles this process's own pool first.
    os.environ.update(dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"))
    # glibc would hand each bag's large arrays back to the system, and fetch them anew for the next.
    os.environ.update(MALLOC_MMAP_MAX_="0", MALLOC_TRIM_THRESHOLD_=str(2**30))
    # Large pages suit the jumps through those arrays.
    os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
