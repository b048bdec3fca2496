"""task=predict beside a plain DIAMOND search: python benchmarks/predict.py FOLDER [PROTEINS]

FOLDER is that of genomes.py. The queries are distinct proteins of the families that its reference lacks. With PROTEINS,
only pfp is run, on so many: the same ones again and again, each time with a residue put in.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from measure import Cost, fasta, pfp, show
from peers import sensitive_search
from references import FAMILIES, swissprot


def predict(folder: Path, queries: pl.DataFrame, scratch: Path) -> Cost:
    given = f"query.sequences={fasta(queries, scratch / 'queries.fasta')}", f"out={scratch}/{len(queries)}"
    return pfp("task=predict", *(f"{key}={folder / key}" for key in ("model", "cache")), *given, "threads=2")


def variants(proteins: pl.DataFrame, count: int) -> pl.DataFrame:
    copies = (
        proteins.with_columns(pl.col("id") + f"_{copy}", pl.col("sequence").str.replace(f"^(.{{{copy}}})", "${1}W"))
        for copy in range(1, 3 + 2 * count // len(proteins))
    )
    return pl.concat(copies).unique("sequence", maintain_order=True).head(count)


def main(folder: Path, scratch: Path, count: int | None) -> None:
    new = swissprot().filter(pl.col("family").is_in(FAMILIES)).unique("sequence", keep="first", maintain_order=True)
    if count:
        cost = predict(folder, variants(new, count), scratch)
        return show([{"proteins": count, "minutes": cost.wall / 60, "a second": count / cost.wall, "GB": cost.peak_gb}])
    few, ours = (predict(folder, new.sample(size, seed=0), scratch) for size in (10, 4000))
    theirs = sensitive_search(scratch / "queries.fasta", folder, scratch / "hits.tsv")
    rows = {"pfp, 10": few, "pfp, 4,000": ours, "diamond --sensitive, 4,000": theirs}
    show([{"command": name, **cost._asdict(), "times as fast": theirs.wall / cost.wall} for name, cost in rows.items()])


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch), int(sys.argv[2]) if sys.argv[2:] else None)
