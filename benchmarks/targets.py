"""A CAFA's worth of targets: python benchmarks/targets.py FOLDER [PROTEINS]

FOLDER is that of lafa.py. The targets are its training proteins, with their known terms, and for the rest proteins of
swissprot-all, with their electronic ones. Those others get made-up embeddings: a training protein's, with noise.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from measure import fasta, pfp, show
from references import swissprot

from pfp import load_model


def write_targets(folder: Path, count: int, scratch: Path) -> list[str]:
    dataset, random = load_model(folder / "lafa").dataset, np.random.default_rng(0)
    columns = ["id", "taxon", "sequence"]
    others = swissprot().join(dataset.proteins, on="id", how="anti")[columns].sample(fraction=1, shuffle=True, seed=0)
    pool = pl.concat([dataset.proteins[columns].with_row_index("row"), others], how="diagonal")
    targets = pool.unique("sequence", keep="first", maintain_order=True).head(count)
    rows = targets["row"].fill_null(pl.Series(random.integers(len(dataset), size=count))).to_numpy()
    vectors = dataset.evidence["embeddings"].at(rows)
    vectors += targets["row"].is_null().to_numpy()[:, None] * random.normal(0, vectors.std(axis=0) / 2, vectors.shape)
    np.savez(scratch / "targets.npz", ids=targets["id"].to_list(), embeddings=vectors.astype(np.float16))
    files = {"sequences": fasta(targets, scratch / "targets.fasta"), "embeddings": scratch / "targets.npz"}
    return [f"query.{key}={path}" for key, path in (files | {"known": folder / "electronic.tsv"}).items()]


if __name__ == "__main__":
    folder, count = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 200_000
    with TemporaryDirectory() as scratch:
        query, out = write_targets(folder, count, Path(scratch)), Path(scratch, "out")
        places = f"model={folder}/lafa", f"cache={folder}/cache", f"out={out}"
        cost = pfp("task=predict", "+experiment=cafa", "format=kaggle", *query, *places)
        size = (out / "submission.tsv").stat().st_size / 1e9
        show([{"targets": count, "minutes": cost.wall / 60, "GB": cost.peak_gb, "submission's GB": size}])
