"""A training set of all the reviewed proteins that have annotations."""

from __future__ import annotations

import json
from datetime import date
from pathlib import Path

import polars as pl

from pfp.errors import InputError
from pfp.external import sites
from pfp.formats.fasta import as_fasta
from pfp.formats.swissprot import read_entries
from pfp.formats.tsv import write_table
from pfp.store.atomic import write_json, write_text
from pfp.workflows.settings import Data

SEQUENCES, ANNOTATIONS, TAXA = FILES = ("sequences.fasta", "annotations.tsv", "taxa.tsv")
CONSTRAINTS, RELEASES = "constraints", "releases.json"


def assemble(swissprot: Path, out: Path) -> int:
    """Writes `FILES`, and returns the number of proteins."""
    entries = pl.concat(read_entries(swissprot))
    kept = entries.filter(pl.col("annotations").list.len() > 0)
    if kept.is_empty():
        raise InputError.at(swissprot, "no entry has an annotation; fetch uniprot_sprot.dat.gz")
    tags = (f"{tag}=" + pl.col(name) for tag, name in {"OS": "organism", "OX": "taxon", "GN": "gene"}.items())
    header = pl.concat_str(
        pl.format("sp|{}|{}", "accession", "name"), "product", *tags, separator=" ", ignore_nulls=True
    )
    # The file does not name its release, which is the first after the last change of an entry.
    changed = entries["changed"].max()
    write_json(
        out / RELEASES, {"Downloaded": date.today()} | ({"Swiss-Prot": f"last changed {changed!s}"} if changed else {})
    )
    write_text(out / SEQUENCES, as_fasta(kept.select(header).to_series(), kept["sequence"]))
    write_table(
        out / ANNOTATIONS,
        kept.select("annotations", protein="accession")
        .explode("annotations")
        .select("protein", pl.col("annotations").struct.unnest()),
    )
    # Every taxon, so that a query's own is known even without the taxonomy.
    write_table(out / TAXA, entries["taxon", "domain"].unique("taxon", maintain_order=True))
    return len(kept)


def as_data(folder: Path) -> Data:
    """The keys that train on a folder of task=fetch what=training."""
    return Data(
        sequences=folder / SEQUENCES,
        annotations=folder / ANNOTATIONS,
        ontology=folder / sites.ONTOLOGY.file,
        taxa=folder / TAXA,
        taxonomy=folder / sites.TAXONOMY.file,
        constraints=folder / CONSTRAINTS,
    )


def releases(folder: Path) -> dict[str, str]:
    return json.loads((folder / RELEASES).read_bytes())
