"""Locks that the system frees when their holder dies."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pfp.errors import StorageError
from pfp.store.atomic import storing

_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


@contextmanager
def locked(path: Path, wait: bool = True, marker_will_do: bool = False) -> Iterator[bool]:
    """Yields whether the lock is held.

    Where the file system has no `flock`, a marker file could stand in, but it outlives a job that is killed.
    """
    from filelock import FileLock, Timeout

    lock = FileLock(path, fallback_to_soft=marker_will_do)
    with storing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=wait)
        except Timeout:
            pass
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
            advice = "choose a folder on another file system, or have this one mounted with flock"
            raise StorageError(f"{path.parent} does not support flock; {advice}") from error
    try:
        yield lock.is_locked
    finally:
        lock.release()
