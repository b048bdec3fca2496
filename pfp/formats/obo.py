"""OBO ontologies, parsed by goatools."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pfp.errors import InputError
from pfp.formats.text import blocks, head, read_text

_WANTED = (
    r"\[\w+\]|(?:id|name|namespace|alt_id|is_a|is_obsolete|replaced_by|data-version|default-namespace): .*"
    r"|relationship: (?:part_of|BFO:0000050) .*"
)
_SYNONYM = r'synonym: "(.*)" (EXACT|RELATED|BROAD|NARROW)'
_OTHER = ("[Typedef]", "[Instance]")


@dataclass
class Obo:
    """goatools' term records, obsolete ones included, and the release."""

    terms: list[Any]
    version: str


def read_obo(path: Path) -> Obo:
    from goatools.obo_parser import OBOReader

    head(path)
    with TemporaryDirectory() as folder:
        # goatools opens only plain files, and spends most of its time on lines that pfp has no use for.
        plain = Path(folder, "ontology.obo")
        lines = "\n".join(line for _, text in blocks(path) for line in re.findall(rf"\n[ \t]*({_WANTED})", "\n" + text))
        stanzas = [stanza for stanza in lines.replace("\n[", "\n\n[").split("\n\n") if not stanza.startswith(_OTHER)]
        plain.write_text("\n\n".join(stanzas), encoding="locale", errors="replace")
        reader = OBOReader(str(plain), optional_attrs={"relationship", "replaced_by"})
        try:
            terms = list(reader)
        except (AssertionError, IndexError, ValueError) as error:
            raise InputError.at(path, "a stanza is malformed; download the ontology again") from error
    if not terms:
        raise InputError.at(path, "found no [Term]; give an OBO file such as go-basic.obo")
    return Obo(terms, reader.data_version or "")


def find_in_terms(path: Path, pattern: str) -> list[tuple[str, ...]]:
    """The term and the groups of each match in its stanza, for lines that goatools does not read."""
    terms = ((re.search(r"\nid: (\S+)", stanza), stanza) for stanza in read_text(path).split("\n["))
    return [(term[1], *found.groups()) for term, stanza in terms if term for found in re.finditer(pattern, stanza)]


def read_synonyms(path: Path) -> list[tuple[str, ...]]:
    """Each synonym's term, text and scope."""
    return find_in_terms(path, _SYNONYM)
