"""Finding input files and reading them as UTF-8 text, plain or compressed."""

from __future__ import annotations

import glob
import lzma
import zlib
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

from xopen import xopen

from pfp.errors import InputError

MAX_LINE, MAX_LINES = 1 << 24, 2_000_000_000
_WORKBOOKS = (".xlsx", ".xlsm", ".ods")

Source = str | PathLike[str]
Sources = Source | Sequence[Source]


def find_file(source: Source) -> Path:
    path = Path(source).expanduser()
    if not path.is_file():
        problem = "expected a regular file" if path.exists() else "no such file"
        raise InputError.at(path, f"{problem}; check the path")
    return path


def find_files(sources: Sources, skip: Sequence[str] = ()) -> list[Path]:
    """The files that a file, a folder, a glob or a list of them names. In a folder, `skip` are foreign suffixes."""
    found = []
    for source in [sources] if isinstance(sources, str | PathLike) else sources:
        path = Path(source).expanduser()
        if path.is_dir():
            files = [file for file in path.iterdir() if file.is_file() and not file.name.startswith(".")]
            files = [file for file in files if not set(skip) & {suffix.lower() for suffix in file.suffixes[-2:]}]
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


def blocks(path: Path, size: int = 1 << 23) -> Iterator[tuple[int, str]]:
    """Whole lines of about `size` characters, and the number of the first. Every line ends in a line feed."""
    if path.suffix.lower() in _WORKBOOKS:
        raise InputError.at(path, "this is a spreadsheet's workbook; export the sheet as CSV or TSV")
    line = 1
    try:
        with xopen(path, "rt", encoding="utf-8-sig", threads=0) as file:
            while text := file.read(size):
                text += file.readline(MAX_LINE)
                if len(text) - text.rfind("\n", 0, -1) > MAX_LINE:
                    raise InputError.at(path, f"a line is longer than the limit of {MAX_LINE:,} characters")
                if "\0" in text:
                    raise InputError.at(path, "this is not UTF-8 text; save it as UTF-8")
                first, line = line, line + text.count("\n")
                if line - 1 > MAX_LINES:
                    raise InputError.at(path, f"it has more than the limit of {MAX_LINES:,} lines; split the file")
                yield first, text if text.endswith("\n") else text + "\n"
    except UnicodeDecodeError as error:
        raise InputError.at(path, "this is not UTF-8 text; save it as UTF-8") from error
    except InputError:
        raise
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        raise InputError.at(path, f"cannot be read ({error}); check that it is whole and readable") from error


def read_text(path: Path) -> str:
    return "".join(text for _, text in blocks(path))


def head(path: Path, size: int = 1 << 21) -> list[str]:
    """The first lines. Refuses a file that is empty or a web page."""
    text = next(blocks(path, size), (1, ""))[1]
    if not text.strip():
        raise InputError.at(path, "the file is empty; check the download or export")
    if text.lstrip()[:20].lower().startswith(("<!doctype", "<html", "<?xml")):
        raise InputError.at(path, "this is a web page, not data; download the file again")
    return text.split("\n")[:-1]
