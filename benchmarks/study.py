"""The whole study command against the scikit-learn loop, in CPU time a bag, from a cold cache.

python benchmarks/study.py bacteria19|swissprot [--terms ID ...] [--stackers] [--keep FOLDER]
"""

import argparse
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import polars as pl
from measure import DATA, DATASETS, ONTOLOGY, show, study
from sklearn_loop import fit_and_score
from stackers import compare_stackers
from threadpoolctl import threadpool_limits

from pfp.data.folds import Split
from pfp.ensembles.bagged import BaggedLearners, LabelledRows
from pfp.evidence.matrix import FeatureMatrix
from pfp.store.cache import Cache
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Data
from pfp.workflows.study.collect import read_study
from pfp.workflows.study.pieces import Pieces
from pfp.workflows.study.plan import Plan, Term
from pfp.workflows.study.prepare import prepare
from pfp.workflows.study.settings import Study, Terms

BAGS_A_TERM = 300


def default_terms(dataset: str) -> list[str]:
    if dataset == "swissprot":
        return (DATA / "swissprot-exp/paper_scale_terms.txt").read_text().split()[::20]
    # Two of each size class.
    return [line.split()[0] for line in (Path(__file__).parent / "bacteria19_terms.txt").read_text().splitlines()[::5]]


def loop_seconds(pieces: Pieces, features: FeatureMatrix, term: Term) -> float:
    """The mean over a term's bags, from one of pfp's own inner bags and one outer, weighted five to one."""
    labels, seconds = pieces.labels[term.row], []
    for split in (Split(0, 0), Split(1)):
        training, test = pieces.folds.rows(split)
        bagged = BaggedLearners({}, 1, False, (0, term.id, str(split)))
        bag = next(bagged.bags(LabelledRows(features, labels), training))
        rows, queries = features.csr[bag.rows], features.csr[test]
        start = process_time()
        fit_and_score(rows, bag.labels, queries)
        seconds.append(process_time() - start)
    return float(np.average(seconds, weights=[5, 1]))


def projected_hours(plan: Plan, fitting: np.ndarray, overhead: float, ensembles: float) -> float:
    """For the 277 terms on two cores: a log-log quadratic in positives for the bags, and twice the rest."""
    dataset = Inputs(plan.cache).dataset(Data(*DATASETS["swissprot"], ONTOLOGY))
    terms = dataset.ontology.indices((DATA / "swissprot-exp/paper_scale_terms.txt").read_text().split())
    sizes = np.log([term.positives for term in plan.terms])
    law = np.polynomial.Polynomial.fit(sizes, np.log(fitting), 2)
    bags = BAGS_A_TERM * np.exp(law(np.log(np.bincount(dataset.propagated.indices)[terms]))).sum()
    return (bags + 2 * overhead + len(terms) * 5 * ensembles) / 2 / 3600


def main(dataset: str, terms: list[str], stackers: bool, folder: Path) -> None:
    if (folder / "cache").exists():
        raise SystemExit("the cache must be cold; choose another folder")
    cost = study(DATASETS[dataset], terms, "ensemble=mean", f"out={folder}/out", f"cache={folder}/cache")
    settings = Study(Data(*DATASETS[dataset], ONTOLOGY), Terms(terms))
    plan = prepare(settings, folder / "plan", Cache.at(folder / "cache"), 1)
    pieces, features = Pieces(plan), FeatureMatrix(plan.cache.load(plan.bases[0].entry).sparse("rows"))
    seconds = pl.DataFrame([summary["seconds"] for summary in read_study(folder / "out").summaries.values()])
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        loop = [loop_seconds(pieces, features, term) for term in plan.terms]
        fitting = seconds.sum_horizontal() / BAGS_A_TERM
        show(
            [
                {"term": t.id, "positives": t.positives, "loop": s, "pfp fitting": f}
                for t, s, f in zip(plan.terms, loop, fitting, strict=True)
            ]
        )
        show((seconds.sum() / cost.cpu * 100).transpose(include_header=True, column_names=["% of the command"]))
        per_bag = cost.cpu / len(terms) / BAGS_A_TERM
        show([cost._asdict() | {"pfp a bag": per_bag, "loop a bag": np.mean(loop), "ratio": np.mean(loop) / per_bag}])
    if stackers:
        ensembles = compare_stackers(plan)
        if dataset == "swissprot":
            hours = projected_hours(plan, fitting.to_numpy(), cost.cpu - fitting.sum() * BAGS_A_TERM, ensembles)
            print(f"The paper's 277 terms would take {hours:.1f} hours on two cores.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", choices=DATASETS)
    parser.add_argument("--terms", nargs="+")
    parser.add_argument("--stackers", action="store_true", help="also set the ensembles against plain scikit-learn")
    parser.add_argument("--keep", type=Path, help="keep the cache and results here")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        main(
            options.dataset,
            options.terms or default_terms(options.dataset),
            options.stackers,
            options.keep or Path(scratch),
        )
