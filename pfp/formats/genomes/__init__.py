"""Genomes with their genes, as Biopython's records: GenBank, GFF3 and contigs."""

from __future__ import annotations

from pathlib import Path

from pfp.formats.text import head

GENBANK, GFF3, FASTA = "GenBank", "GFF3", "FASTA"


def genome_format(path: Path) -> str | None:
    """By its first lines."""
    for line in head(path, 1 << 16):
        if line.startswith("LOCUS "):
            return GENBANK
        if line.startswith(">"):
            return FASTA
        if line.startswith("##gff-version") or (line.count("\t") == 8 and not line.startswith("#")):
            return GFF3
    return None
