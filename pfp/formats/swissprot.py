"""Swiss-Prot's flat file: entries that end in `//`, each line under a two-letter code."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pfp.errors import InputError
from pfp.formats.text import blocks

_ENTRY = re.compile(
    r"ID   (\S+).*?\nAC   (\w+).*?\nOC   (\w+).*?\nOX   NCBI_TaxID=(\d+).*\nSQ   [^\n]*\n(.*)", re.DOTALL
)
_ANNOTATION = re.compile(r"\nDR   GO; (GO:\d+);.*; ([A-Z]+):")


class SwissProtEntry(NamedTuple):
    """`annotations` are terms with their evidence codes, and `domain` is the first rank of the lineage."""

    name: str
    accession: str
    domain: str
    taxon: str
    sequence: str
    annotations: list[tuple[str, str]]


def read_entries(path: Path) -> Iterator[SwissProtEntry]:
    rest = ""
    for _, text in blocks(path):
        *entries, rest = (rest + text).split("\n//\n")
        for entry in entries:
            if not (found := _ENTRY.match(entry)):
                raise InputError.at(path, "this is not Swiss-Prot's flat file; fetch uniprot_sprot.dat.gz")
            yield SwissProtEntry(
                found[1], found[2], found[3], found[4], "".join(found[5].split()), _ANNOTATION.findall(entry)
            )
    if rest.strip():
        raise InputError.at(path, "the last entry is cut short; fetch the file again")
