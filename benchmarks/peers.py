"""The peers on genomes, written apart from pfp's own predictors: the best hit, and alignment kNN."""

from pathlib import Path

import polars as pl
from measure import Cost, run

from pfp import Ontology

_COLUMNS = ("protein", "hit", "identity", "length", "bits", "query_length", "hit_length")


def sensitive_search(queries: Path, folder: Path, out: Path) -> Cost:
    """`diamond blastp --sensitive -k 50` against the reference in `folder`."""
    if not (database := folder / "reference.dmnd").exists():
        run("diamond", "makedb", "--in", folder / "reference.fasta", "--db", database, "--threads", 2)
    fields = ("qseqid", "sseqid", "pident", "length", "bitscore", "qlen", "slen")
    options = ("--sensitive", "-k", 50, "--threads", 2, "--outfmt", 6, *fields)
    return run("diamond", "blastp", "--query", queries, "--db", database, "--out", out, *options)


def read_hits(path: Path) -> pl.DataFrame:
    hits = pl.read_csv(path, separator="\t", has_header=False, new_columns=_COLUMNS, infer_schema_length=None)
    return hits.with_columns(pl.col("protein", "hit").str.replace(r"^sp\|([^|]+).*", "$1"))


def propagated(rows: pl.DataFrame, ontology: Ontology) -> pl.DataFrame:
    """Columns protein, term and aspect, with every ancestor."""
    rows = ontology.resolve(rows["protein", "term"]).filter(pl.col("index") >= 0)
    terms = rows["index"].unique()
    pairs = ontology.lineages(terms.to_numpy()).tocoo()
    ancestors = {"index": terms.gather(pairs.row), "term": pl.Series(ontology.ids).gather(pairs.col)}
    ancestors = pl.DataFrame(ancestors | {"aspect": pl.Series(ontology.aspects).gather(ontology.aspect[pairs.col])})
    return rows.drop("term").join(ancestors, on="index")["protein", "term", "aspect"].unique()


def peer_predictions(hits: pl.DataFrame, annotations: pl.DataFrame, ontology: Ontology) -> dict[str, pl.DataFrame]:
    labels = propagated(annotations.filter(pl.col("protein").is_in(hits["hit"].implode())), ontology).rename(
        {"protein": "hit"}
    )
    weight = pl.col("bits") * pl.col("identity") * pl.col("length") / pl.max_horizontal("query_length", "hit_length")
    voters = hits.with_columns(weight=weight).join(labels["hit", "aspect"].unique(), on="hit")
    voters = voters.with_columns(score=pl.col("weight") / pl.col("weight").sum().over("protein", "aspect"))
    best = (
        voters.sort("bits", "hit", descending=True).unique(["protein", "aspect"], keep="first").with_columns(score=1.0)
    )
    return {
        name: rows.join(labels, on=["hit", "aspect"])
        .group_by("protein", "term")
        .agg(pl.col("score").sum().round(6).clip(0, 1))
        for name, rows in {"best hit": best, "alignment kNN": voters}.items()
    }
