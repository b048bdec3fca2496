"""Trains with +experiment=cafa on swissprot-exp and scores its test proteins, which nothing is tuned on.

python benchmarks/annotation.py FOLDER. It trains with embeddings and without, and leaves both models in FOLDER.
"""

import sys
from pathlib import Path

import polars as pl
from measure import DATA, DATASETS, ONTOLOGY, keys, pfp, show
from references import decoys

from pfp import annotate, evaluate, load_model
from pfp.data.proteins import load_proteins
from pfp.evidence.base import EvidenceSet, Request
from pfp.evidence.embeddings import Embeddings
from pfp.evidence.lineage import LINEAGE, Lineage
from pfp.evidence.search import Search
from pfp.external.jobs import Runner
from pfp.formats.annotations import read_annotations
from pfp.model.model import Model
from pfp.model.validation import STACK, SUPPORTED, all_scores, calibration, identity_bins
from pfp.store.cache import Cache

SET = DATA / "swissprot-exp"
TRUTH = SET / "test_terms.tsv.gz"
TRAINING = dict(zip(("sequences", "annotations"), DATASETS["swissprot"], strict=True))
TRAINING |= {"ontology": ONTOLOGY, "taxa": SET / "taxa.tsv"}


def train(folder: Path, name: str, **more: Path) -> Model:
    if not (folder / name).exists():
        places = f"model={folder / name}", f"out={folder / name}-report", f"cache={folder}/cache"
        cost = pfp("task=train", "+experiment=cafa", *keys("data", TRAINING | more), *places)
        show([{"model": name, "minutes": cost.wall / 60, "GB": cost.peak_gb}])
    return load_model(folder / name)


def newer_proteins(model: Model, folder: Path) -> EvidenceSet:
    proteins, dataset = load_proteins([SET / "test_sequences.fasta.gz"]), model.dataset
    sources = {
        LINEAGE: Lineage.of(proteins["taxon"].fill_null(-1).to_numpy(), dataset.taxonomy),
        "hits": Search(dataset.proteins, model.stages, Cache(folder / "cache"), Runner(2)).of(proteins),
        "embeddings": Embeddings.load(SET / "test_esm2_8m.npz", Request(proteins, dataset.proteins, dataset.ontology)),
    }
    return EvidenceSet(proteins, sources)


def scored(matrices: dict, model: Model, test: EvidenceSet, **options):
    ontology, tables = model.dataset.ontology, {}
    for name, matrix in matrices.items():
        found = matrix.tocoo()
        columns = [test.proteins["id"].gather(found.row), pl.Series(ontology.ids).gather(found.col), found.data]
        tables[name] = pl.DataFrame(dict(zip(("protein", "term", "score"), columns, strict=True)))
    return evaluate(tables, TRUTH, ontology, ia=SET / "IA.tsv.gz", **options)


def accuracy(scores: dict, model: Model, test: EvidenceSet) -> None:
    best = test["hits"].best(1)
    bins = identity_bins(best.highest(best.identity))
    bacteria = test.proteins.filter(test[LINEAGE].domains_of_life[:, 0]).select("id", group=pl.lit("bacteria"))
    groups = pl.concat([test.proteins.select("id", group=bins), bacteria])
    result = scored(scores, model, test, groups=groups, confidence=0.99)
    by_aspect = result.scores.filter(subset="all").pivot("aspect", index="method", values="fmax")
    show(by_aspect.join(result.summary.filter(subset="all")["method", "fmax", "wfmax", "smin"], on="method"))
    rivals = result.comparisons.filter(method=STACK, measure="fmax").sort("difference")
    rivals, sizes = rivals.unique(["aspect", "subset"], keep="first"), groups.group_by(subset="group").len()
    stack = result.summary.filter(method=STACK)["subset", "fmax"].join(sizes, on="subset", how="left")
    show(stack.join(rivals.filter(aspect="mean")["subset", "other", "difference", "low", "high"], on="subset"))
    print("Bins and aspects with the stack wholly behind:", rivals.filter(pl.col("high") < 0).rows(), "\n")


def calibration_curves(scores: dict, model: Model, test: EvidenceSet) -> None:
    ontology = model.dataset.ontology
    rows = ontology.resolve(pl.concat(read_annotations(TRUTH))).filter(pl.col("index") >= 0)
    truth = ontology.matrix(test.proteins["id"].search_sorted(rows["protein"]), rows["index"], len(test))
    curves = {
        "held out": pl.DataFrame(model.card["validation"]["calibration"]),
        "test": calibration(scores[STACK], ontology.propagate(truth), ontology),
    }
    for name, curve in curves.items():
        worst = curve.filter(pl.col("calls") >= 200).select((pl.col("score") - pl.col("precision")).abs().max()).item()
        print(f"Calibration, {name}: at most {worst:.3f} off in a bin of 200 calls or more")
        curve = curve.with_columns(bin=(pl.col("score") * 10).cast(int))
        show(curve.pivot("bin", index="aspect", values="precision"))


def false_calls(model: Model, test: EvidenceSet, folder: Path) -> None:
    """The decoys' embeddings are computed."""
    rows = annotate(model, decoys(test.proteins, 1000, seed=1), cache=folder / "cache")
    show([{"decoys": 1000, "with a call": rows.filter("called")["protein"].n_unique()}])


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    model = train(folder, "model", embeddings=SET / "train_esm2_8m.npz")
    scores = all_scores(model, test := newer_proteins(model, folder), 2)
    del scores[SUPPORTED]
    accuracy(scores, model, test)
    calibration_curves(scores, model, test)
    models = {"trained with embeddings": model, "trained without": train(folder, "plain")}
    without = {
        name: all_scores(each, test.without("embeddings"), 2, with_own=False)[STACK] for name, each in models.items()
    }
    show(scored(without, model, test, resamples=0).summary.select("method", fmax_without_embeddings="fmax"))
    false_calls(model, test, folder)
