"""Finding a prokaryote's genes with Pyrodigal (Larralde 2022; Hyatt et al. 2010)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyrodigal
from Bio.SeqFeature import AfterPosition, BeforePosition, SeqFeature, SimpleLocation
from Bio.SeqRecord import SeqRecord

from pfp.errors import SettingsError

# With less to learn from, Prodigal's ready models do better.
FEWEST_BASES = 100_000
# Most prokaryotes code with nine tenths of their bases. One that reads TGA as tryptophan seems to use far fewer.
LEAST_DENSITY, CLEAR_GAIN = 0.8, 0.05


def find_genes(contigs: Sequence[SeqRecord], genetic_code: int | None) -> None:
    """Add a CDS to the records for each. By default the genetic code is 11, or 4 if that fits much better."""
    if genetic_code and genetic_code not in pyrodigal.TRANSLATION_TABLES:
        raise SettingsError(
            f"Prodigal does not know the genetic code {genetic_code}; choose another query.genetic_code"
        )
    sequences = [str(contig.seq) for contig in contigs]
    found, density = _genes(sequences, genetic_code)
    if not genetic_code and density < LEAST_DENSITY and sum(map(len, sequences)) >= FEWEST_BASES:
        other, other_density = _genes(sequences, 4)
        found = other if other_density > density + CLEAR_GAIN else found
    for contig, genes in zip(contigs, found, strict=True):
        for gene in genes:
            start = BeforePosition(gene.begin - 1) if gene.partial_begin else gene.begin - 1
            location = SimpleLocation(start, AfterPosition(gene.end) if gene.partial_end else gene.end, gene.strand)
            contig.features.append(
                SeqFeature(location, "CDS", qualifiers={"transl_table": [str(gene.translation_table)]})
            )


def _genes(sequences: list[str], genetic_code: int | None) -> tuple[list[Any], float]:
    """Each sequence's genes, and the share of the bases that they take."""
    size = sum(map(len, sequences))
    is_trained = size >= (pyrodigal.MIN_SINGLE_GENOME if genetic_code else FEWEST_BASES)
    finder = pyrodigal.GeneFinder(meta=not is_trained, mask=True)
    if is_trained:
        finder.train(*sequences, translation_table=genetic_code or 11)  # type: ignore[call-overload]
    found = list(map(finder.find_genes, sequences))
    return found, sum(gene.end - gene.begin + 1 for genes in found for gene in genes) / max(size, 1)
