"""The whole study command against the scikit-learn loop, in CPU time a bag, from a cold cache.

python benchmarks/study.py bacteria19|swissprot|embeddings|table [--terms ID ...] [--stackers] [--keep FOLDER]
"""

import argparse
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import polars as pl
from measure import DATA, DATASETS, ONTOLOGY, Cost, pfp, show, study
from sklearn.datasets import make_classification
from sklearn.preprocessing import scale
from sklearn_loop import fit_and_score
from stackers import compare_stackers
from threadpoolctl import threadpool_limits

from pfp.data.folds import Split
from pfp.ensembles.bagged import BaggedLearners, LabelledRows
from pfp.evidence.matrix import FeatureMatrix
from pfp.store.cache import Cache
from pfp.workflows.settings import Data
from pfp.workflows.study.collect import read_study
from pfp.workflows.study.pieces import Pieces
from pfp.workflows.study.plan import Term
from pfp.workflows.study.prepare import prepare
from pfp.workflows.study.settings import Study, Terms

BAGS_A_TERM = 300


def default_terms(case: str) -> list[str]:
    if case == "bacteria19":
        # Two of each size class.
        return [
            line.split()[0] for line in (Path(__file__).parent / "bacteria19_terms.txt").read_text().splitlines()[::5]
        ]
    terms = (DATA / "swissprot-exp/paper_scale_terms.txt").read_text().split()
    return terms[::20] if case == "swissprot" else terms[10::50]


def made_up_table(path: Path) -> Path:
    """5,000 rows and 100 columns, of which 20 tell of the label. A fifth of the rows are positive."""
    X, y = make_classification(5000, 100, n_informative=20, weights=[0.8], flip_y=0.05, random_state=0)
    pl.DataFrame(X).with_columns(label=y).write_csv(path)
    return path


def run_case(case: str, terms: list[str], folder: Path) -> tuple[Cost, Study]:
    common = "ensemble=mean", f"out={folder}/out", f"cache={folder}/cache"
    if case == "table":
        table = made_up_table(folder / "table.csv")
        return pfp("+experiment=stacking", "-m", f"data.table={table}", *common), Study(Data(table=table))
    if case == "embeddings":
        files, vectors = DATASETS["swissprot"], DATA / "swissprot-exp/train_esm2_8m.npz"
        cost = study(files, terms, "features=[embeddings]", f"data.embeddings={vectors}", *common)
        return cost, Study(Data(*files, ONTOLOGY, embeddings=vectors), Terms(terms), features=["embeddings"])
    return study(DATASETS[case], terms, *common), Study(Data(*DATASETS[case], ONTOLOGY), Terms(terms))


def loop_seconds(pieces: Pieces, features: FeatureMatrix, term: Term) -> float:
    """The mean over a term's bags, from one of pfp's own inner bags and one outer, weighted five to one."""
    labels, seconds = pieces.labels[term.row], []
    matrix = features.csr if features.dense is None else scale(features.dense)
    for split in (Split(0, 0), Split(1)):
        training, test = pieces.folds.rows(split)
        bagged = BaggedLearners({}, 1, False, (0, term.id, str(split)))
        bag = next(bagged.bags(LabelledRows(features, labels), training))
        rows, queries = matrix[bag.rows], matrix[test]
        start = process_time()
        fit_and_score(rows, bag.labels, queries)
        seconds.append(process_time() - start)
    return float(np.average(seconds, weights=[5, 1]))


def main(case: str, terms: list[str], stackers: bool, folder: Path) -> None:
    if (folder / "cache").exists():
        raise SystemExit("the cache must be cold; choose another folder")
    folder.mkdir(exist_ok=True)
    cost, settings = run_case(case, terms, folder)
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
        per_bag = cost.cpu / len(plan.terms) / BAGS_A_TERM
        show([cost._asdict() | {"pfp a bag": per_bag, "loop a bag": np.mean(loop), "ratio": np.mean(loop) / per_bag}])
    if stackers:
        compare_stackers(plan)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", choices=[*DATASETS, "embeddings", "table"])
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
