"""What embeddings add on the genomes, where swissprot-exp has them: python benchmarks/genomes_embedded.py FOLDER

FOLDER is that of genomes.py. Only a seventh of the reference has a vector.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from genomes import SET
from measure import DATA, ONTOLOGY, pfp, show
from references import training_keys

from pfp import annotate, evaluate
from pfp.data.proteins import load_proteins

VECTORS = DATA / "swissprot-exp/train_esm2_8m.npz"

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if not (folder / "embedded").exists():
        places = f"model={folder}/embedded", f"out={folder}/embedded-report", f"cache={folder}/cache"
        show([pfp("task=train", *training_keys(folder), f"data.embeddings={VECTORS}", *places)._asdict()])
    queries = load_proteins([SET / "proteins.fasta.gz"]).filter(pl.col("id").is_in(np.load(VECTORS)["ids"].tolist()))
    (path := folder / "embedded.fasta").write_text(
        "".join(f">{a} OX={b}\n{c}\n" for a, b, c in queries["id", "taxon", "sequence"].rows())
    )
    runs = {
        "trained without": ("model", {}),
        "trained with, given none": ("embedded", {"embeddings": "none"}),
        "with embeddings": ("embedded", {"embeddings": VECTORS}),
    }
    rows = {
        name: annotate(folder / model, path, cache=folder / "cache", **more) for name, (model, more) in runs.items()
    }
    truth = pl.read_csv(SET / "truth.tsv.gz", separator="\t").filter(pl.col("protein").is_in(queries["id"].implode()))
    result = evaluate(
        {name: each["protein", "term", "score"] for name, each in rows.items()}, truth, ONTOLOGY, evidence="all"
    )
    show(result.summary.select("method", "fmax", proteins=len(queries)))
