"""Swiss-Prot without some taxonomic families, and those families' proteins as new genomes."""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from measure import DATA, ONTOLOGY, keys

from pfp.data.proteins import load_proteins
from pfp.data.taxonomy import RANKS, Taxonomy
from pfp.formats.annotations import read_annotations
from pfp.formats.fasta import as_fasta

ALL, TAXONOMY = DATA / "swissprot-all", DATA / "taxonomy"
# Bacillaceae, Methanocaldococcaceae, Schizosaccharomycetaceae and Poaceae: those of genomes/.
FAMILIES = (186817, 196117, 4894, 4479)


@cache
def swissprot() -> pl.DataFrame:
    proteins = load_proteins([ALL / "sequences.fasta.xz"])
    clades = Taxonomy.load(TAXONOMY / "taxdump.tar.gz", {}).lineages(proteins["taxon"].fill_null(-1).to_numpy())
    return proteins.with_columns(family=clades[:, RANKS.index("family")])


@cache
def annotations() -> pl.DataFrame:
    return pl.concat(read_annotations(ALL / "annotations.tsv.xz"))["protein", "term", "evidence"]


def write_fasta(proteins: pl.DataFrame, path: Path) -> Path:
    path.write_text(as_fasta(proteins["word"] + " " + proteins["description"].fill_null(""), proteins["sequence"]))
    return path


def training_keys(folder: Path, families: tuple[int, ...] = FAMILIES, ontology: Path = ONTOLOGY) -> list[str]:
    """Writes the reference in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "annotations.tsv").exists():
        kept = swissprot().filter(~pl.col("family").is_in(families))
        write_fasta(kept, folder / "reference.fasta")
        rows = annotations().filter(pl.col("protein").is_in(kept["id"].implode()))
        rows.write_csv(folder / "annotations.tsv", separator="\t")
    files = {"sequences": folder / "reference.fasta", "annotations": folder / "annotations.tsv", "ontology": ontology}
    return keys("data", files | {"taxonomy": TAXONOMY / "taxdump.tar.gz", "constraints": TAXONOMY})


def decoys(proteins: pl.DataFrame, count: int, seed: int) -> dict[str, str]:
    """Half are real proteins shuffled after their first residue, and half are random, of 3 to 1,000 residues."""
    random, made = np.random.default_rng(seed), {}
    for number, sequence in enumerate(proteins["sequence"].sample(count // 2, seed=seed)):
        made[f"shuffled{number}"] = sequence[0] + "".join(random.permutation(list(sequence[1:])))
        made[f"random{number}"] = "".join(random.choice(list("ACDEFGHIKLMNPQRSTVWY"), random.integers(3, 1001)))
    return made
