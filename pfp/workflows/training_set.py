"""A training set of reviewed proteins with experimental annotations."""

from __future__ import annotations

from pathlib import Path

import polars as pl

from pfp.data.evidence import EVIDENCE_SETS
from pfp.errors import InputError
from pfp.formats.fasta import as_fasta
from pfp.formats.swissprot import read_entries
from pfp.formats.tsv import write_table
from pfp.store.atomic import write_text

FILES = ("sequences.fasta", "annotations.tsv", "taxa.tsv")


def assemble(swissprot: Path, out: Path) -> int:
    """Writes `FILES`, and returns the number of proteins."""
    sequences, annotations, taxa = {}, [], {}
    for entry in read_entries(swissprot):
        if kept := [(entry.accession, *row) for row in entry.annotations if row[1] in EVIDENCE_SETS["cafa"]]:
            sequences[f"sp|{entry.accession}|{entry.name} OX={entry.taxon}"] = entry.sequence
            annotations += kept
        # Every taxon, so that a query's own is known even without annotations.
        taxa[entry.taxon] = entry.domain.lower()
    if not sequences:
        raise InputError.at(swissprot, "no entry has an experimental annotation; fetch uniprot_sprot.dat.gz")
    write_text(out / FILES[0], as_fasta(sequences, sequences.values()))
    write_table(out / FILES[1], pl.DataFrame(annotations, ["protein", "term", "evidence"], orient="row"))
    write_table(out / FILES[2], pl.DataFrame(list(taxa.items()), ["taxon", "domain"], orient="row"))
    return len(sequences)
