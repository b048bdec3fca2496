"""Writes that a reader sees whole or not at all."""

from __future__ import annotations

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import IO, Any

from pfp.errors import StorageError


@contextmanager
def storing(path: Path) -> Iterator[None]:
    """Turn a failure of the file system into one clear line."""
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"cannot write {path}: {error.strerror or error}; free some space or choose another folder"
        ) from error


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder. A failure to write in it must not pass for one of the output folder, whose files are open."""
    try:
        with TemporaryDirectory(prefix="pfp-") as name:
            yield Path(name)
    except OSError as error:
        advice = "free some space there, or set TMPDIR to another folder"
        raise StorageError(f"cannot write in {gettempdir()}: {error.strerror or error}; {advice}") from error


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    with storing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with writing(path) as file:
        file.write(content)


def write_text(path: Path, text: str) -> None:
    # A path that is not UTF-8 becomes escapes, which JSON reads back.
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False, default=str) + "\n")
