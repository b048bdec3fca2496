"""Finding input files."""

from __future__ import annotations

import glob
import logging
import os
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from pfp.errors import InputError
from pfp.formats.text import plain_suffix

log = logging.getLogger(__name__)

Source = str | PathLike[str]
Sources = Source | Sequence[Source]
_MOST_NAMED = 20


def find_file(source: Source) -> Path:
    path = Path(source).expanduser()
    if not path.is_file():
        problem = "expected a regular file" if path.exists() else "no such file"
        raise InputError.at(path, f"{problem}; check the path")
    return path


def readable_name(path: Source) -> str:
    """A name in another encoding than UTF-8 cannot stand in a table or a page as it is."""
    return os.fsencode(path).decode(errors="replace")


def each_source(sources: Sources) -> list[Path]:
    return [Path(source).expanduser() for source in ([sources] if isinstance(sources, str | PathLike) else sources)]


def find_files(sources: Sources, skip: Sequence[str] = ()) -> list[Path]:
    """The files that a file, a folder, a glob or a list of them names. In a folder, `skip` are foreign suffixes."""
    found = []
    for path in each_source(sources):
        if path.is_dir():
            files = _in_folder(path, skip)
        elif not path.exists() and glob.has_magic(str(path)):
            files = [find_file(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207
        else:
            files = [find_file(path)]
        if not files:
            raise InputError.at(path, "no files found; check the path")
        found += sorted(files)
    if not found:
        raise InputError("the list of files is empty; name at least one")
    return list(dict.fromkeys(found))


def _in_folder(folder: Path, skip: Sequence[str]) -> list[Path]:
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    files = [entry for entry in entries if entry.is_file() and plain_suffix(entry) not in skip]
    if skipped := [entry.name + "/" * entry.is_dir() for entry in sorted(set(entries) - set(files))]:
        rest = f" and {len(skipped) - _MOST_NAMED:,} more" if len(skipped) > _MOST_NAMED else ""
        log.info(f"{folder}: skipped {', '.join(skipped[:_MOST_NAMED])}{rest}.")
    return files
