"""The proteins to annotate, genome by genome."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from pfp.data.proteins import name_other_records
from pfp.data.targets import Targets
from pfp.errors import InputError, SettingsError
from pfp.formats.cells import refuse
from pfp.formats.fasta import read_fasta
from pfp.formats.files import readable_name
from pfp.formats.genomes import GENBANK, GFF3, genome_format
from pfp.formats.term_list import TermList
from pfp.formats.text import plain_stem
from pfp.store.streams import map_ahead
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import File, Files

if TYPE_CHECKING:
    from pfp.workflows.annotation.genomes import GenomeFiles

_COLUMNS = ("id", "word", "entry_name", "description", "product", "gene", "taxon", "sequence", "not_protein", "genome")


@dataclass(frozen=True)
class Query:
    """The keys under query. `further` has those for a user's own kinds of evidence."""

    sequences: File | Sequence[File] | None = None
    genome: File | Sequence[File] | None = None
    genetic_code: int | None = None
    embeddings: Files = None
    domains: Files = None
    hits: Files = None
    scores: Files = None
    features: Files = None
    taxon: int | str | None = None
    terms: TermList | None = None
    known: Any = None
    further: Mapping[str, Files] = field(default_factory=dict)


@dataclass
class QuerySet:
    """Every record, in the order of the files. Its `genome` is a key of `genomes`, which has None for protein FASTA.

    `shown` is the id that the output gives it, and `not_protein` says why it cannot be annotated.
    """

    records: pl.DataFrame
    genomes: dict[str, GenomeFiles | None]

    @property
    def proteins(self) -> pl.DataFrame:
        """Each with the number of its `record`."""
        return self.records.with_row_index("record").filter(pl.col("not_protein").is_null())


def read_queries(query: Query, inputs: Inputs, threads: int, targets: Targets | None = None) -> QuerySet:
    """With `targets`, only those, under their ids."""
    paths = inputs.sequences(query.sequences) if query.sequences else []
    tables, files = list(map(_read_proteins, paths)), list(_genome_files(query, inputs, threads))
    tables += [each.proteins() for each in files]
    if not tables:
        raise SettingsError("query.sequences is missing; set it to protein FASTA, or give query.genome")
    names = genome_names([*paths, *(each.path for each in files)])
    blank = pl.DataFrame(schema=dict.fromkeys(("entry_name", "not_protein"), pl.String))
    named = (table.with_columns(genome=pl.lit(name)) for table, name in zip(tables, names, strict=True))
    records = pl.concat([blank, *named], how="diagonal").select(*_COLUMNS, shown="id")
    name_other_records(records, "not annotated")
    if records["not_protein"].null_count() == 0:
        raise InputError.at(paths[0], "no record is a protein; give a protein FASTA file")
    genomes = dict(zip(names, [*[None] * len(paths), *files], strict=True))
    return QuerySet(records if targets is None else _as_targets(records, targets), genomes)


def _read_proteins(path: Path) -> pl.DataFrame:
    if (format := genome_format(path)) in (GENBANK, GFF3):
        raise InputError.at(path, f"this is {format}, not protein FASTA; give it as query.genome")
    rows = pl.concat(read_fasta(path))
    refuse(path, rows, ~pl.col("id").is_first_distinct(), "{id} is the id of an earlier sequence; make the ids unique")
    return rows


def _genome_files(query: Query, inputs: Inputs, threads: int) -> list[GenomeFiles]:
    if not query.genome:
        if query.genetic_code is not None:
            raise SettingsError("query.genetic_code is not used unless query.genome is given; leave it out")
        return []
    from pfp.formats.genomes.genes import GENETIC_CODES
    from pfp.workflows.annotation.genomes import find_genomes

    if query.genetic_code not in (None, *GENETIC_CODES):
        raise SettingsError(
            f"query.genetic_code must be the number of one of NCBI's tables, not {query.genetic_code!r}"
        )
    found = find_genomes(query.genome, query.genetic_code, inputs)
    return list(map_ahead(lambda genome: genome.with_genes(inputs.cache), found, threads))


def genome_names(paths: Sequence[Path]) -> list[str]:
    """The files' names without suffixes, or whatever more tells them apart. Each can be a folder's name."""
    forms = (plain_stem, lambda path: f"{path.absolute().parent.name}_{plain_stem(path)}", lambda path: path.name)
    for form in forms:
        names = [re.sub(r"[/\\\x00-\x1f]|^\.", "_", readable_name(form(path))) for path in paths]
        if len({name.lower() for name in names}) == len(names):
            return names
    return [f"{number}_{name}" for number, name in enumerate(names, start=1)]


def _as_targets(records: pl.DataFrame, targets: Targets) -> pl.DataFrame:
    """Evidence may name a target by its id or its entry name."""
    found = records.join(targets.of(records), on="id", suffix="_of_target", maintain_order="left")
    if found.is_empty():
        raise InputError("no query is among cafa.targets, by id or by entry name; use the targets as query.sequences")
    return found.with_columns(
        shown="target", taxon=pl.coalesce("taxon_of_target", "taxon"), entry_name=pl.coalesce("entry_name", "alias")
    )
