"""How a study's cost grows: python benchmarks/scaling.py cores|proteins|bags"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from measure import DATASETS, ONTOLOGY, show, study
from threadpoolctl import threadpool_limits

from pfp.data.dataset import Dataset
from pfp.data.labels import LEFT_OUT, POSITIVE, term_labels
from pfp.data.loading import load_dataset
from pfp.data.ontology import Ontology
from pfp.ensembles.bagged import BaggedLearners, LabelledRows
from pfp.evidence.kmers import KmerFrequencies
from pfp.evidence.matrix import FeatureMatrix
from pfp.formats.fasta import as_fasta
from pfp.learners import paper_learners


def swissprot() -> Dataset:
    sequences, annotations = DATASETS["swissprot"]
    return load_dataset([sequences], [annotations], Ontology.load(ONTOLOGY))


def term_of_size(dataset: Dataset, positives: int) -> int:
    """The smallest term with at least that many."""
    counts = np.bincount(dataset.propagated.indices)
    return int(np.where(counts >= positives, counts, counts.max()).argmin())


def cores(folder: Path) -> None:
    """One core against two, on one large term and on four small ones; then a rerun from the cache."""
    sweeps = {
        "one large term": ["GO:0016491"],
        "four small terms": ["GO:0006260", "GO:0006457", "GO:0016853", "GO:0051301"],
    }
    rows = []
    for name, terms in sweeps.items():
        runs = {"one core": (1, "one"), "two cores": (2, "two"), "cached rerun": (2, "two")}
        seconds = {
            run: study(
                DATASETS["bacteria19"],
                terms,
                f"threads={threads}",
                f"cache={folder / name / cache}",
                f"out={folder / name / run}",
            ).wall
            for run, (threads, cache) in runs.items()
        }
        rows.append({"sweep": name, **seconds, "speed-up": seconds["one core"] / seconds["two cores"]})
    show(rows)


def proteins(folder: Path) -> None:
    """All of swissprot-exp against a tenth of it that keeps the term's positives, and so its bag size."""
    dataset = swissprot()
    term = term_of_size(dataset, 250)
    labels = next(term_labels(dataset, [term]))
    order = np.lexsort((np.random.default_rng(0).random(len(labels)), labels != POSITIVE))
    rows = []
    for size in (len(labels) // 10, len(labels)):
        part, files = (dataset.subset(np.sort(order[:size])), (folder / f"{size}.fasta", folder / f"{size}.tsv"))
        files[0].write_text(as_fasta(part.proteins["id"], part.proteins["sequence"]))
        held = part.direct.tocoo()
        ids = part.proteins["id"].gather(held.row)
        pl.DataFrame({"protein": ids, "term": np.array(dataset.ontology.ids)[held.col]}).write_csv(files[1])
        cost = study(files, [dataset.ontology.ids[term]], f"cache={folder}/{size}", f"out={folder}/{size}/out")
        rows.append({"proteins": size, **cost._asdict()})
    show(rows)


def bags(folder: Path) -> None:
    """CPU seconds to fit one inner bag, by the size of the term."""
    dataset, rows = swissprot(), []
    features = FeatureMatrix(KmerFrequencies().transform(dataset.proteins["sequence"]))
    _ = features.inverse_lengths, features.core
    for positives in (250, 500, 1000, 2000, 4000, 10000):
        labels = next(term_labels(dataset, [term_of_size(dataset, positives)]))
        training = features.all_rows[(np.random.default_rng(0).random(len(labels)) < 0.64) & (labels != LEFT_OUT)]
        with threadpool_limits(1):
            seconds = BaggedLearners(paper_learners(), 2, False).fit(LabelledRows(features, labels), training).seconds
        rows.append(
            {
                "positives": (labels == POSITIVE).sum(),
                "seconds": sum(seconds.values()) / 2,
                "dearest": max(seconds, key=seconds.get),
            }
        )
    show(rows)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        {"cores": cores, "proteins": proteins, "bags": bags}[sys.argv[1]](Path(scratch))
