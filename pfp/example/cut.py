"""Cuts the bundled example from the data folder of the benchmarks: python pfp/example/cut.py FOLDER"""

import gzip
import sys
from pathlib import Path

import numpy as np
import polars as pl

from pfp.data.loading import load_dataset
from pfp.data.ontology import Ontology
from pfp.data.proteins import load_proteins
from pfp.formats.annotations import read_annotations
from pfp.formats.fasta import as_fasta
from pfp.formats.text import read_text

HERE = Path(__file__).parent
TAXA = [83333, 83332, 208964, 93061, 85962, 71421]
PROTEINS_A_SPECIES = 500
SUBSETS = ("goslim_generic", "gocheck_do_not_annotate")


def write(name: str, text: str) -> None:
    (HERE / name).write_bytes(gzip.compress(text.encode(), mtime=0))


def names(data: Path) -> pl.DataFrame:
    """Gene names, and for E. coli the products."""
    genes = load_proteins([data / "swissprot-all/sequences.fasta.xz"])["id", "gene"]
    return genes.join(load_proteins([data / "ecoli/proteome.fasta.gz"])["id", "product"], on="id", how="left")


def links(release: Ontology, term: str) -> list[str]:
    """The term's lines of xrefs and subsets in a release that has them."""
    subsets = [name for name in SUBSETS if term in (release.ids[each] for each in release.subsets[name])]
    return [*(f"subset: {name}" for name in subsets), *(f"xref: {link}" for link in release.xrefs.get(term, ()))]


def main(data: Path) -> None:
    folder, obo = data / "bacteria19", data / "go-basic.obo.gz"
    release = Ontology.load(data / "wild/go-basic-2021.obo.xz")
    ontology = Ontology.load(obo)
    dataset = load_dataset([folder / "proteins.fasta.gz"], [folder / "annotations.tsv.gz"], ontology)
    random, taxa = np.random.default_rng(0), dataset.proteins["taxon"].to_numpy()
    drawn = [random.choice(np.flatnonzero(taxa == taxon), PROTEINS_A_SPECIES, replace=False) for taxon in TAXA]
    example = dataset.subset(np.sort(np.concatenate(drawn)))
    named = example.proteins.drop("gene", "product").join(names(data), on="id", how="left", maintain_order="left")
    parts = "word", "product", pl.format("OS={} OX={}", "organism", "taxon"), "GN=" + pl.col("gene")
    headers = named.select(pl.concat_str(parts, separator=" ", ignore_nulls=True)).to_series()
    write("proteins.fasta.gz", as_fasta(headers, example.proteins["sequence"]))

    rows = pl.concat(read_annotations(folder / "annotations.tsv.gz"))
    rows = rows.filter(pl.col("protein").is_in(example.proteins["id"].implode())).select("protein", "term")
    write("annotations.tsv.gz", rows.write_csv(separator="\t"))

    needed = {ontology.ids[index] for index in example.propagated.indices} | set(rows["term"])
    header, *stanzas = read_text(obo).strip().split("\n\n")
    kept = [header]
    for lines in (stanza.split("\n") for stanza in stanzas):
        if (term := lines[1].removeprefix("id: ")) in needed:
            relations = (line for line in lines if line.startswith("relationship:"))
            dangling = {line for line in relations if line.split()[2] not in needed}
            own = [line for line in lines if not line.startswith("def:") and line not in dangling]
            kept.append("\n".join([*own, *links(release, term)]))
    write("go.obo.gz", "\n\n".join(kept) + "\n")
    (HERE / "genome.gb.gz").write_bytes((data / "wild/refseq_NC_000932.gb.gz").read_bytes())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
