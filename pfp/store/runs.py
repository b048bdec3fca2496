"""A run's output folder, and `run.json`, its record of what was run."""

from __future__ import annotations

import json
import platform
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from pfp.errors import InputError, StorageError
from pfp.store.atomic import storing, write_json
from pfp.store.digest import file_digest
from pfp.store.locks import locked

FORMAT_VERSION = 1
RECORD = "run.json"
_PACKAGES = ("pfp", "numpy", "scipy", "scikit-learn", "polars", "goatools")


def new_folder(task: str) -> Path:
    stem = f"{task}-{datetime.now():%Y-%m-%d-%H%M%S}"
    folders = (Path("multirun", f"{stem}-{number}" if number > 1 else stem) for number in count(1))
    while True:
        with storing(folder := next(folders)):
            try:
                folder.mkdir(parents=True)
            except FileExistsError:
                if folder.parent.is_dir():
                    continue
                raise
        return folder


@contextmanager
def reserved(out: Path | None) -> Iterator[None]:
    """Keep other runs out of `out` for as long as this one lives."""
    if out is None:
        yield
        return
    made, lock = [folder for folder in (out, *out.parents) if not folder.exists()], out / ".lock"
    try:
        with locked(lock, wait=False, marker_will_do=True) as is_held:
            if not is_held:
                raise StorageError(f"another run is using {out}, and holds {lock.name} there; choose another out=")
            try:
                yield
            finally:
                lock.unlink(missing_ok=True)
    finally:
        # A run that was refused leaves no empty folder.
        for folder in made:
            with suppress(OSError):
                folder.rmdir()


def checksums(inputs: Iterable[Path]) -> dict[str, str]:
    return {str(path.absolute()): file_digest(path) for path in inputs}


def read_record(out: Path) -> dict[str, Any]:
    try:
        record = json.loads((out / RECORD).read_bytes())
        newer = record["format"] > FORMAT_VERSION
        if not newer and not {"task", "identity"} <= record.keys():
            raise KeyError("task")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError.at(out, f"no run of pfp is here ({RECORD} is missing or damaged); check out=") from error
    if newer:
        raise InputError.at(out, "a newer pfp wrote this run; upgrade pfp")
    return record


def check_claim(out: Path, identity: str) -> None:
    """A folder without results yet may have been claimed anew while a sweep was at work."""
    if read_record(out)["identity"] != identity:
        raise StorageError(f"a different run has taken {out}; run this one again with another out=")


def claim(out: Path | None, task: str, identity: str, outputs: Sequence[str], **record: Any) -> Path:
    """Record a run in `out`, unless that holds `outputs` of another run or of the user's own.

    `record["inputs"]` maps each input file to its checksum; none of them may be among the outputs.
    """
    out = (out or new_folder(task)).absolute()
    earlier = read_record(out) if (out / RECORD).exists() else {}
    taken = [path for pattern in (*earlier.get("outputs", ()), *outputs) for path in out.glob(pattern)]
    inputs = {Path(path).resolve() for path in record["inputs"]}
    if taken and earlier.get("identity") != identity:
        raise StorageError(f"{out} holds {taken[0].relative_to(out)} from a different run; choose another out=")
    if clash := next((path for pattern in outputs for path in out.glob(pattern) if path.resolve() in inputs), None):
        raise StorageError(f"{clash} is an input and would be overwritten; choose another out=")
    versions = {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
    head = {"format": FORMAT_VERSION, "task": task, "identity": identity, "outputs": list(outputs)}
    write_json(out / RECORD, head | {"versions": versions} | record)
    return out
