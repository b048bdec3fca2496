"""Lists of term ids, one or more a line. Other text, and lines that start with `#` or `!`, are ignored."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from pfp.errors import InputError
from pfp.formats.cells import GO_ID, TERM_ID
from pfp.formats.files import Source, find_file
from pfp.formats.text import read_text

TermList = Source | Sequence[str]


def term_file(terms: TermList | None) -> Path | None:
    """The file that `terms` names, unless it is itself one id or a list of them."""
    if isinstance(terms, Path) or (isinstance(terms, str) and not re.fullmatch(TERM_ID, terms)):
        return find_file(terms)
    return None


def read_terms(terms: TermList) -> list[str]:
    if path := term_file(terms):
        text = re.sub(r"(?m)^[#!].*", "", read_text(path))
        terms = re.findall(GO_ID, text) or re.findall(TERM_ID, text)
    ids = [terms] if isinstance(terms, str) else terms
    if not isinstance(ids, Sequence) or not ids:
        raise InputError.at(path or "the list of terms", "found no term ids such as GO:0016301")
    return list(dict.fromkeys(str(term).upper().replace("_", ":") for term in ids))
