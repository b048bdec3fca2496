"""Each learner's test AUROC beside Weka's, over three bags and ten seeds: python benchmarks/weka_parity.py"""

import numpy as np
import polars as pl
from measure import DATA, DATASETS, show

from pfp.data.proteins import load_proteins
from pfp.evidence.kmers import KmerFrequencies
from pfp.learners import C45, Part, paper_learners
from pfp.learners.foreign import seeded
from pfp.metrics.term_centric import quality

WEKA_NAMES = {
    "nb": "NaiveBayes",
    "lr": "Logistic",
    "sgd": "SGD",
    "vp": "VotedPerceptron",
    "ab": "AdaBoostM1",
    "c45": "J48",
    "lb": "LogitBoost",
    "rt": "RandomTree",
    "rf": "RandomForest",
    "ripper": "JRip",
    "part": "PART",
    "knn": "IBk",
}


def parity(learners: dict) -> pl.DataFrame:
    """Weka's mean is over the bags on which it finished."""
    proteins, rows = load_proteins([DATASETS["bacteria19"][0]]), []
    for path in sorted(DATA.glob("weka/*_bag.tsv.gz")):
        bag, test = (
            pl.read_csv(file, separator="\t", infer_schema_length=None).join(
                proteins, left_on="protein", right_on="id", maintain_order="left"
            )
            for file in (path, path.with_name(path.name.replace("bag", "test")))
        )
        X, queries = (KmerFrequencies().transform(table["sequence"]) for table in (bag, test))
        for name, learner in learners.items():
            column = WEKA_NAMES[name.split()[0]]
            seeds = range(10 if "random_state" in learner.get_params() else 1)
            scores = [
                seeded(learner, seed).fit(X, bag["label"].to_numpy()).predict_proba(queries)[:, 1] for seed in seeds
            ]
            ours = np.mean([quality(test["label"], each).auroc for each in scores])
            rows.append((name, ours, quality(test["label"], test[column]).auroc if column in test else None))
    return pl.DataFrame(rows, ["learner", "pfp", "weka"], orient="row").group_by("learner", maintain_order=True).mean()


if __name__ == "__main__":
    show(
        parity(
            paper_learners()
            | {"c45 without shortlist": C45(shortlist=None), "part without shortlist": Part(shortlist=None)}
        )
    )
