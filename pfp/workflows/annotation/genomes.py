"""The files of query.genome: which belong together, their proteins, and the same files with what was found added."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import polars as pl
from Bio.SeqRecord import SeqRecord

from pfp.errors import InputError
from pfp.formats.files import Sources
from pfp.formats.genomes import FASTA, GENBANK, GFF3, genome_format
from pfp.formats.genomes.contigs import parse_contigs
from pfp.formats.genomes.genbank import add_qualifiers, as_genbank, read_genbank
from pfp.formats.genomes.genes import Additions, genes_of
from pfp.formats.genomes.gff3 import Gff3, as_gff3, has_sequences, read_gff3
from pfp.formats.text import plain_stem, plain_suffix, read_text
from pfp.store.atomic import write_text
from pfp.store.cache import Cache
from pfp.store.digest import digest, file_digest
from pfp.workflows.inputs import Inputs

log = logging.getLogger(__name__)

# What annotation tools write beside a genome.
_OTHER_SUFFIXES = (
    ".faa",
    ".pep",
    ".ffn",
    ".fsa",
    ".tsv",
    ".csv",
    ".txt",
    ".tbl",
    ".sqn",
    ".err",
    ".fai",
    ".embl",
    ".svg",
    ".gaf",
)
_DNA_SUFFIXES = (".fna", ".fa", ".fasta", ".fas")
_SCHEMA = dict.fromkeys(("id", "word", "description", "product", "gene", "sequence"), pl.String) | {"taxon": pl.Int64}


@dataclass(frozen=True)
class GenomeFiles:
    """`path` is of this `format`.

    A GFF3 may have its sequences in `fasta`, and contigs have their genes in `called`.
    """

    path: Path
    format: str
    genetic_code: int | None
    fasta: Sequence[Path] = ()
    called: Path | None = None

    def with_genes(self, cache: Cache) -> GenomeFiles:
        if self.format != FASTA:
            return self
        called = (
            cache.root / "genes" / f"{digest(file_digest(self.path), self.genetic_code, version('pyrodigal'))}.gff3"
        )
        if not called.exists():
            from pfp.external.prodigal import find_genes

            log.info(f"{self.path}: finding genes with Pyrodigal.")
            contigs = [each for each in parse_contigs(read_text(self.path), self.path).values() if len(each)]
            if not contigs:
                raise InputError.at(self.path, "it holds no sequence; check the file")
            find_genes(contigs, self.genetic_code)
            write_text(called, replace(as_gff3(contigs, "Pyrodigal"), sequences="").text())
        return replace(self, called=called)

    def _read(self) -> tuple[list[SeqRecord], Gff3 | None]:
        if self.format == GENBANK:
            return read_genbank(self.path), None
        gff = read_gff3(self.called, [self.path]) if self.called else read_gff3(self.path, self.fasta)
        return gff.records, gff

    def proteins(self) -> pl.DataFrame:
        rows = []
        for gene in genes_of(self._read()[0]):
            product = " ".join((gene.qualifier("product") or "").split()) or None
            word = gene.qualifier("locus_tag") or gene.id
            if sequence := gene.protein(self.path, self.genetic_code):
                rows.append((gene.id, word, product, product, gene.qualifier("gene"), sequence, gene.taxon))
        if not rows:
            advice = "" if self.called else ", or give its sequence as FASTA for its genes to be found"
            raise InputError.at(self.path, f"it has no coding sequence; check the file{advice}")
        return pl.DataFrame(rows, _SCHEMA, orient="row")

    def as_genbank(self, found: Mapping[str, Additions]) -> str:
        records, gff = self._read()
        for gene in genes_of(records):
            if gff:
                gene.feature.qualifiers["translation"] = [gene.protein(self.path, self.genetic_code)]
            if gene.id in found:
                add_qualifiers(gene.feature, found[gene.id])
        return as_genbank(records)

    def as_gff3(self, found: Mapping[str, Additions]) -> str:
        records, gff = self._read()
        gff = gff or as_gff3(records, GENBANK)
        if self.called:
            gff.sequences = as_gff3(records, FASTA).sequences
        for gene in genes_of(records):
            if gene.id in found:
                gff.add(gene.feature, found[gene.id])
        return gff.text()


def find_genomes(sources: Sources, genetic_code: int | None, inputs: Inputs) -> list[GenomeFiles]:
    """Each GFF3 that lacks its sequences is given them."""
    files = [GenomeFiles(path, _format(path), genetic_code) for path in inputs.files(sources, skip=_OTHER_SUFFIXES)]
    genomes = _without_other_formats(files)
    lacking = [each for each in genomes if each.format == GFF3 and not has_sequences(each.path)]
    contigs = [each.path for each in files if each.format == FASTA]
    # One GFF3 with nothing but FASTA files, which may have other names, as Ensembl's do.
    if len(lacking) == 1 and len(contigs) == len(files) - 1 > 0:
        return [replace(lacking[0], fasta=contigs)]
    return [replace(each, fasta=[_fasta_beside(each.path, inputs)]) if each in lacking else each for each in genomes]


def _without_other_formats(files: list[GenomeFiles]) -> list[GenomeFiles]:
    """Files that differ only in their suffix and their format are one genome. Of those, the richest is kept."""
    formats: dict[Path, list[str]] = {}
    stems = [each.path.with_name(plain_stem(each.path)) for each in files]
    for stem, each in zip(stems, files, strict=True):
        formats.setdefault(stem, []).append(each.format)
    richest = {stem: min(found, key=(GENBANK, GFF3, FASTA).index) for stem, found in formats.items()}
    for stem in (stem for stem, found in formats.items() if len(set(found)) > 1):
        log.info(f"{stem}: its files are one genome, whose genes are read from the {richest[stem]}.")
    return [each for stem, each in zip(stems, files, strict=True) if each.format == richest[stem]]


def _format(path: Path) -> str:
    if not (format := genome_format(path)):
        raise InputError.at(path, "this is neither GenBank, GFF3 nor FASTA; give one of those as query.genome")
    return format


def _fasta_beside(gff: Path, inputs: Inputs) -> Path:
    for path in sorted(gff.parent.iterdir()):
        if plain_stem(path) == plain_stem(gff) and plain_suffix(path) in _DNA_SUFFIXES:
            return inputs.file(path)
    raise InputError.at(
        gff, f"it has no sequences; put {plain_stem(gff)}.fna beside it, or give query.genome=[GFF3,FASTA]"
    )
