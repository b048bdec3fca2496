"""model=swissprot from an empty cache, against a local mirror, and again without it.

python benchmarks/standard_model.py FOLDER. The mirror is filled from swissprot-all and a release of GO that has xrefs.
"""

import shutil
import sys
from pathlib import Path

import polars as pl
from measure import DATA, pfp, show
from mirror import serving, swissprot_file
from references import TAXONOMY, annotations, swissprot

from pfp.data.proteins import load_proteins
from pfp.formats.text import read_text

PROTEOME = DATA / "ecoli/proteome.fasta.gz"


def fill(site: Path) -> None:
    site.mkdir(parents=True)
    for file in TAXONOMY.iterdir():
        shutil.copyfile(file, site / file.name)
    (site / "go-basic.obo").write_text(read_text(DATA / "wild/go-basic-2021.obo.xz"))
    proteins = swissprot().drop("product").join(load_proteins([PROTEOME])["id", "product"], on="id", how="left")
    (site / "uniprot_sprot.dat.gz").write_bytes(swissprot_file(proteins, annotations()))


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    fill(folder / "site")
    command = "task=predict", "model=swissprot", f"query.sequences={PROTEOME}", f"cache={folder}/cache"
    with serving(folder / "site") as mirror:
        first = pfp(*command, f"url={mirror.address}/uniprot_sprot.dat.gz", f"out={folder}/first")
    later = pfp(*command, f"out={folder}/later")
    size = sum(file.stat().st_size for file in (folder / "cache/models/swissprot").iterdir())
    show([{"run": "first", **first._asdict(), "model MB": size / 1e6}, {"run": "later", **later._asdict()}])
    show(pl.read_csv(folder / "later/tables/genomes.tsv", separator="\t"))
