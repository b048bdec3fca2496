"""pfp's ten ensembles against the eight stackers as plain scikit-learn classes, on one outer fold of each term."""

import warnings
from time import process_time

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from measure import show
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from pfp.data.folds import Split
from pfp.data.labels import LEFT_OUT
from pfp.ensembles.catalogue import ENSEMBLES
from pfp.learners.foreign import seeded
from pfp.metrics.term_centric import quality
from pfp.workflows.study.pieces import Pieces
from pfp.workflows.study.plan import Plan, Term

PLAIN = {
    "stack_lr": LogisticRegression(),
    "stack_nb": GaussianNB(),
    "stack_rf": RandomForestClassifier(200, max_depth=2, bootstrap=False),
    "stack_sgd": SGDClassifier(loss="log_loss"),
    "stack_ab": AdaBoostClassifier(),
    "stack_lb": GradientBoostingClassifier(),
    "stack_dt": DecisionTreeClassifier(),
    "stack_knn": KNeighborsClassifier(),
}


def one_fold(plan: Plan, term: Term) -> list[dict]:
    pieces, sets = Pieces(plan), []
    for split in pieces.folds.splits(0):
        piece, labels = (pieces.base(term, split, "cached"), pieces.labels[term.row][pieces.folds.rows(split)[1]])
        scores = np.column_stack([piece.arrays[base.key] for base in plan.bases]).astype(np.float64)
        sets.append((scores[labels != LEFT_OUT], labels[labels != LEFT_OUT]))
    assert split == Split(0)
    (scores, labels), (test, truth) = map(np.concatenate, zip(*sets[:-1], strict=True)), sets[-1]
    rows = []
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for side, ensembles in (("pfp", ENSEMBLES), ("plain", PLAIN)):
            for name, ensemble in ensembles.items():
                start = process_time()
                predicted = seeded(ensemble, 0).fit(scores, labels).predict_proba(test)[:, 1]
                rows.append(
                    {
                        "side": side,
                        "method": name,
                        "seconds": process_time() - start,
                        "fmax": quality(truth, predicted).fmax,
                    }
                )
    return rows


def compare_stackers(plan: Plan) -> None:
    rows = pl.DataFrame(
        [row for rows in Parallel(-1)(delayed(one_fold)(plan, term) for term in plan.terms) for row in rows]
    )
    means = rows.group_by("side", "method", maintain_order=True).mean()
    show(means.pivot("side", index="method"))
    shared = pl.col("fmax").filter(pl.col("method").is_in(list(PLAIN)))
    show(means.group_by("side", maintain_order=True).agg(pl.col("seconds").sum(), shared.mean()))
