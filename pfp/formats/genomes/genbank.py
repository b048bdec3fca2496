"""GenBank, through Biopython.

Terms are added as /db_xref and EC numbers as /EC_number. A product or a gene is added where there is none; beside
another one, it stands in a /note.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from io import StringIO
from pathlib import Path

from Bio import BiopythonParserWarning, BiopythonWarning, SeqIO
from Bio.SeqFeature import SeqFeature
from Bio.SeqRecord import SeqRecord

from pfp.errors import InputError, one_line
from pfp.formats.genomes.genes import Additions
from pfp.formats.text import read_text


def read_genbank(path: Path) -> list[SeqRecord]:
    text = read_text(path)
    if not text.rstrip().endswith("//"):
        raise InputError.at(path, "the last record is cut short; download the file again")
    try:
        with warnings.catch_warnings(action="ignore", category=BiopythonParserWarning):
            records = list(SeqIO.parse(StringIO(text), "genbank"))
    except (ValueError, AssertionError, IndexError) as error:
        raise InputError.at(path, f"this is not valid GenBank ({one_line(error)[:120]}); mend it") from error
    for record in records:
        for feature in record.features:
            if feature.location is None:
                raise InputError.at(path, f"a {feature.type} of {record.id} has no valid location; mend it")
    return records


def add_qualifiers(feature: SeqFeature, found: Additions) -> None:
    added = {"db_xref": list(found.terms), "EC_number": list(found.ec), "note": []}
    for key, name in {"product": found.product, "gene": found.gene}.items():
        if name and key not in feature.qualifiers:
            added[key] = [name]
        elif name and name.lower() not in map(str.lower, feature.qualifiers[key]):
            added["note"].append(f"pfp {key}: {name}")
    for key, values in added.items():
        if values:
            given = feature.qualifiers.get(key, [])
            feature.qualifiers[key] = [*given, *(value for value in values if value not in given)]


def as_genbank(records: Iterable[SeqRecord]) -> str:
    # Long names, which assemblers give, stretch the LOCUS line as NCBI now allows.
    with warnings.catch_warnings(action="ignore", category=BiopythonWarning):
        for record in records:
            record.annotations.setdefault("molecule_type", "DNA")
        SeqIO.write(records, text := StringIO(), "genbank")
    return text.getvalue()
