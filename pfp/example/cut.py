"""Cuts the bundled example from the bacteria19 data: python pfp/example/cut.py BACTERIA19_FOLDER GO_OBO"""

import gzip
import sys
from pathlib import Path

import numpy as np
import polars as pl

from pfp.data.dataset import load_dataset
from pfp.data.ontology import Ontology
from pfp.formats.annotations import read_annotations
from pfp.formats.fasta import as_fasta
from pfp.formats.text import read_text

HERE = Path(__file__).parent
TAXA = [83333, 83332, 208964, 93061, 85962, 71421]
PROTEINS_A_SPECIES = 500


def write(name: str, text: str) -> None:
    (HERE / name).write_bytes(gzip.compress(text.encode(), mtime=0))


def main(folder: Path, obo: Path) -> None:
    ontology = Ontology.load(obo)
    dataset = load_dataset([folder / "proteins.fasta.gz"], [folder / "annotations.tsv.gz"], ontology)
    random, taxa = np.random.default_rng(0), dataset.proteins["taxon"].to_numpy()
    drawn = [random.choice(np.flatnonzero(taxa == taxon), PROTEINS_A_SPECIES, replace=False) for taxon in TAXA]
    example = dataset.subset(np.sort(np.concatenate(drawn)))
    headers = example.proteins.select(pl.format("{} OS={} OX={}", "word", "organism", "taxon")).to_series()
    write("proteins.fasta.gz", as_fasta(headers, example.proteins["sequence"]))

    rows = pl.concat(read_annotations(folder / "annotations.tsv.gz"))
    rows = rows.filter(pl.col("protein").is_in(example.proteins["id"].implode())).select("protein", "term")
    write("annotations.tsv.gz", rows.write_csv(separator="\t"))

    needed = {ontology.ids[index] for index in example.propagated.indices} | set(rows["term"])
    header, *stanzas = read_text(obo).strip().split("\n\n")
    kept = [header]
    for lines in (stanza.split("\n") for stanza in stanzas):
        if lines[1].removeprefix("id: ") in needed:
            links = (line for line in lines if line.startswith("relationship:"))
            dangling = {line for line in links if line.split()[2] not in needed}
            kept.append("\n".join(line for line in lines if not line.startswith("def:") and line not in dangling))
    write("go.obo.gz", "\n\n".join(kept) + "\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
