"""Nucleotide FASTA, through Biopython."""

from __future__ import annotations

import re
from io import StringIO
from pathlib import Path

from Bio import SeqIO
from Bio.SeqRecord import SeqRecord

from pfp.errors import InputError


def parse_contigs(text: str, path: Path) -> dict[str, SeqRecord]:
    """By id. A title above the first header is skipped."""
    contigs = {}
    for record in SeqIO.parse(StringIO(text[("\n" + text).find("\n>") :]), "fasta"):
        if record.id in contigs:
            raise InputError.at(path, f"{record.id} is the id of an earlier sequence; make the ids unique")
        if re.search("[EFILPQ]", str(record.seq[:1000]).upper()):
            raise InputError.at(path, f"{record.id} is not DNA; give proteins as query.sequences")
        record.description = record.description.removeprefix(record.id).strip()
        contigs[record.id] = record
    return contigs
