"""A finished study with made-up scores: python tests/made_up_study.py OUT TERMS PROTEINS"""

import sys
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy import sparse
from scipy.special import expit

from pfp.ensembles.bagged import SHARED
from pfp.learners import paper_learners
from pfp.store import runs
from pfp.store.arrays import Bundle
from pfp.workflows.study import folder
from pfp.workflows.study.settings import ENSEMBLE_NAMES, Study
from pfp.workflows.study.summary import summarise


def make_up(out, count, proteins, first_name="term 0"):
    random, bases = np.random.default_rng(0), list(paper_learners())
    sizes = np.minimum(np.exp(random.uniform(4.5, 7.7, count)), proteins / 2)
    labels = (random.random((count, proteins)) < sizes[:, None] / proteins).astype(np.int8)
    plan = SimpleNamespace(
        bases=[SimpleNamespace(name=name, key=name) for name in bases],
        predictors=[],
        ensembles=ENSEMBLE_NAMES,
        by_species=False,
    )
    folds = SimpleNamespace(outer=np.zeros(proteins, dtype=int))
    pieces = SimpleNamespace(
        plan=plan, folds=folds, labels=labels, ids=[f"P{row}" for row in range(proteins)], fold_names=["1"]
    )
    aspects = ("molecular_function", "biological_process")
    terms = [
        {
            "id": f"GO:{row:07}",
            "name": f"term {row}" if row else first_name,
            "aspect": aspects[row % 2],
            "level": 1 + row % 7,
        }
        for row in range(count)
    ]
    about = {
        "proteins": proteins,
        "folds": {"outer": 5, "inner": 5},
        "notes": [],
        "bases": bases,
        "ensembles": ENSEMBLE_NAMES,
    }
    settings = asdict(Study()) | {"learners": {name: repr(each) for name, each in paper_learners().items()}}
    runs.claim(out, "study", "made up", folder.OUTPUTS, inputs={}, settings=settings, terms=terms, **about)
    context = {
        "species_sizes": np.array([proteins]),
        "positives_by_species": labels.sum(axis=1)[None],
        "accretion": np.ones(count),
    }
    folder.write_context(
        out, Bundle(context, {"species": ["Made up"]}).put_sparse("lineages", sparse.eye_array(count, format="csr"))
    )
    names = [*bases, *ENSEMBLE_NAMES]
    for row, term in enumerate(terms):
        skill = np.linspace(1, 2.2, len(names)) + random.normal(0, 0.15, len(names))
        scores = expit(random.standard_normal((len(names), proteins), np.float32) + skill[:, None] * labels[row] - 1)
        weights = {f"{name}.weights": random.random(len(bases)) for name in ("ces", "stack_lr")}
        piece = Bundle(dict(zip(names, scores, strict=True)) | weights, dict.fromkeys([*names, SHARED], 1.0))
        folder.TermFiles(out, term["id"]).finish(
            *summarise(pieces, SimpleNamespace(row=row, folds=(0,)), {0: [piece]}, {0: piece})
        )


if __name__ == "__main__":
    make_up(Path(sys.argv[1]), *map(int, sys.argv[2:]))
