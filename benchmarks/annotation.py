"""Trains with the default settings on swissprot-exp and scores its test proteins, which nothing is tuned on.

python benchmarks/annotation.py FOLDER. The model is left in FOLDER/model.
"""

import re
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import polars as pl
from measure import DATA, DATASETS, ONTOLOGY, keys, pfp, show

from pfp import evaluate, load_model
from pfp.data.proteins import load_proteins
from pfp.data.taxa import taxon_domains
from pfp.features.embeddings import VectorFile
from pfp.formats.annotations import read_annotations
from pfp.predictors.base import Batch
from pfp.workflows.annotation.evidence import Sources
from pfp.workflows.annotation.model import Model
from pfp.workflows.annotation.validation import STACK, all_scores, calibration

SET = DATA / "swissprot-exp"
TRUTH = SET / "test_terms.tsv.gz"
TRAINING = dict(zip(("sequences", "annotations"), DATASETS["swissprot"], strict=True))
TRAINING |= {"ontology": ONTOLOGY, "embeddings": SET / "train_esm2_8m.npz", "taxa": SET / "taxa.tsv"}


def anonymous_gb() -> float:
    return int(re.search(r"AnonPages: +(\d+)", Path("/proc/meminfo").read_text())[1]) / 1e6


def train(folder: Path) -> None:
    """The memory of all its processes together is the rise in the machine's."""
    places, used = (f"{key}={folder / key}" for key in ("model", "out", "cache")), [anonymous_gb()]
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(pfp, "task=train", *keys("data", TRAINING), *places)
        while not wait([running], 0.5).done:
            used.append(anonymous_gb())
    show([{"minutes": running.result().wall / 60, "GB in all": max(used) - used[0]}])


def newer_proteins(model: Model) -> Batch:
    sources = Sources(
        model.reference.ontology, taxon_domains(TRAINING["taxa"]), 2, VectorFile(SET / "test_esm2_8m.npz")
    )
    test = sources.batch(load_proteins([SET / "test_sequences.fasta.gz"]))
    test.hits = sources.search(test.proteins, model.reference.training.proteins)
    return test


def scored(matrices: dict, model: Model, test: Batch, **options):
    ontology, tables = model.reference.ontology, {}
    for name, matrix in matrices.items():
        found = matrix.tocoo()
        columns = [test.proteins["id"].gather(found.row), pl.Series(ontology.ids).gather(found.col), found.data]
        tables[name] = pl.DataFrame(dict(zip(("protein", "term", "score"), columns, strict=True)))
    return evaluate(tables, TRUTH, ontology, ia=SET / "IA.tsv.gz", **options)


def accuracy(scores: dict, model: Model, test: Batch) -> None:
    best, identity = test.hits.best(1), np.zeros(len(test))
    identity[best.query] = best.identity
    bins = np.array(["no hit", "under 30%", "30-60%", "over 60%"])[np.digitize(identity, [1e-9, 0.3, 0.600001])]
    bacteria = test.proteins.filter(test.domains == 0).select("id", group=pl.lit("bacteria"))
    groups = pl.concat([test.proteins.select("id", group=bins), bacteria])
    result = scored(scores, model, test, groups=groups, confidence=0.99)
    by_aspect = result.scores.filter(subset="all").pivot("aspect", index="method", values="fmax")
    show(by_aspect.join(result.summary.filter(subset="all")["method", "fmax", "wfmax", "smin"], on="method"))
    rivals = result.comparisons.filter(method=STACK, measure="fmax").sort("difference")
    rivals, sizes = rivals.unique(["aspect", "subset"], keep="first"), groups.group_by(subset="group").len()
    stack = result.summary.filter(method=STACK)["subset", "fmax"].join(sizes, on="subset", how="left")
    show(stack.join(rivals.filter(aspect="mean")["subset", "other", "difference", "low", "high"], on="subset"))
    print("Bins and aspects with the stack wholly behind:", rivals.filter(pl.col("high") < 0).rows(), "\n")


def calibration_curves(scores: dict, model: Model, test: Batch) -> None:
    ontology = model.reference.ontology
    rows = ontology.resolve(pl.concat(read_annotations(TRUTH))).filter(pl.col("index") >= 0)
    truth = ontology.matrix(test.proteins["id"].search_sorted(rows["protein"]), rows["index"], len(test))
    curves = {
        "held out": pl.DataFrame(model.card["validation"]["calibration"]),
        "test": calibration(scores[STACK], ontology.propagate(truth), model.reference),
    }
    for name, curve in curves.items():
        worst = curve.filter(pl.col("calls") >= 200).select((pl.col("score") - pl.col("precision")).abs().max()).item()
        print(f"Calibration, {name}: at most {worst:.3f} off in a bin of 200 calls or more")
        curve = curve.with_columns(bin=(pl.col("score") * 10).cast(int))
        show(curve.pivot("bin", index="aspect", values="precision"))


if __name__ == "__main__":
    train(Path(sys.argv[1]))
    model = load_model(Path(sys.argv[1], "model"))
    scores = all_scores(model, test := newer_proteins(model), 2)
    accuracy(scores, model, test)
    calibration_curves(scores, model, test)
