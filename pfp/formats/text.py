"""Reading files as UTF-8 text, plain or compressed."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator
from pathlib import Path

from xopen import xopen

from pfp.errors import InputError

MAX_LINE, MAX_LINES = 1 << 24, 2_000_000_000
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
_WORKBOOKS = (".xlsx", ".xlsm", ".ods")
_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def _uncompressed(path: Path) -> Path:
    return Path(path.stem) if path.suffix.lower() in _COMPRESSED else path


def plain_suffix(path: Path) -> str:
    """The last suffix that is not a compressor's, in lower case."""
    return _uncompressed(path).suffix.lower()


def plain_stem(path: Path) -> str:
    """The name without that suffix or a compressor's."""
    return _uncompressed(path).stem


def blocks(path: Path, size: int = 1 << 23) -> Iterator[tuple[int, str]]:
    """Whole lines of about `size` characters, and the number of the first. Every line ends in a line feed."""
    line = 1
    for text in _pieces(path, size):
        if len(text) - text.rfind("\n", 0, -1) > MAX_LINE:
            raise InputError.at(path, f"a line is longer than the limit of {MAX_LINE:,} characters")
        if "\0" in text:
            raise InputError.at(path, "this is not UTF-8 text; save it as UTF-8")
        first, line = line, line + text.count("\n")
        if line - 1 > MAX_LINES:
            raise InputError.at(path, f"it has more than the limit of {MAX_LINES:,} lines; split the file")
        yield first, text if text.endswith("\n") else text + "\n"


def _pieces(path: Path, size: int) -> Iterator[str]:
    try:
        _refuse_archives(path)
        with xopen(path, "rt", encoding="utf-8-sig", threads=0) as file:
            while text := file.read(size):
                yield unicodedata.normalize("NFC", text + file.readline(MAX_LINE))
    except UnicodeDecodeError as error:
        raise InputError.at(path, "this is not UTF-8 text; save it as UTF-8") from error
    except (InputError, MemoryError):
        raise
    # Each decompressor has exceptions of its own.
    except Exception as error:
        raise InputError.at(path, f"cannot be read ({error}); check that it is whole and readable") from error


def _refuse_archives(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(4)
    if path.suffix.lower() in _WORKBOOKS or start == _OLD_WORKBOOK:
        raise InputError.at(path, "this is a spreadsheet's workbook; export the sheet as CSV or TSV")
    if start == _ZIP:
        raise InputError.at(path, "this is a zip file; unpack it, and give the file inside")


def read_text(path: Path) -> str:
    return "".join(text for _, text in blocks(path))


def is_blank(path: Path) -> bool:
    return not any(text.strip() for _, text in blocks(path, 1 << 16))


def head(path: Path, size: int = 1 << 21) -> list[str]:
    """The first lines. Refuses a file that is empty or a web page."""
    text = next(blocks(path, size), (1, ""))[1]
    if not text.strip(' \n\t,;|"\xa0'):
        raise InputError.at(path, "the file is empty; check the download or export")
    if text.lstrip()[:20].lower().startswith(("<!doctype", "<html", "<?xml")):
        raise InputError.at(path, "this is a web page, not data; download the file again")
    return text.split("\n")[:-1]
