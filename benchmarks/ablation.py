"""What the stack of annotation.py loses without each predictor: python benchmarks/ablation.py FOLDER

It uses that script's model and cache in FOLDER, and fits the stack anew for each row, with one network to save time.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from annotation import TRAINING, newer_proteins, scored
from measure import show
from scipy import sparse

from pfp import load_model
from pfp.ensembles import stack
from pfp.ensembles.candidates import merge
from pfp.ensembles.stack import Stack
from pfp.predictors.base import Batch
from pfp.store.arrays import Bundle
from pfp.store.cache import Cache
from pfp.store.digest import derive_seed
from pfp.workflows.annotation.model import Model
from pfp.workflows.annotation.train import Trainer, Training
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Data


def separate_evidence(model: Model, batch: Batch) -> list:
    parts = map(batch.take, np.array_split(np.arange(len(batch)), 1 + len(batch) // 512))
    return [(part, {name: each.score(part) for name, each in model.predictors.items()}) for part in parts]


def scores_without(left_out: list[str], rows: np.ndarray, held_out: list, test: list) -> sparse.csr_array:
    def rest(said: dict):
        return merge([each for name, each in said.items() if name not in left_out])

    # As in training, the stack learns with the terms of the fitted proteins and scores with those of all.
    learner = Stack(model.reference, Bundle(dict(early.state.arrays), early.state.notes))
    learner.fit(rows, (learner.candidates(rest(said), part) for part, said in held_out), derive_seed(0, "stack"), 2)
    learner.companions = model.stack.companions
    smaller = Model(model.reference, model.predictors, learner, model.card)
    return sparse.vstack([smaller.scores(part, rest(said)) for part, said in test], format="csr")


if __name__ == "__main__":
    inputs, data = Inputs(Cache.at(Path(sys.argv[1], "cache"))), Data(**TRAINING)
    trainer, model = Trainer(Training(data), inputs.dataset(data), inputs, 2), load_model(Path(sys.argv[1], "model"))
    fitting, ((rows, batch), _) = trainer.held_out()
    trainer.fit_predictors(fitting)
    (early := trainer.model.stack).note_terms(fitting)
    evidence = separate_evidence(trainer.model, batch), separate_evidence(model, test := newer_proteins(model))
    groups = {"nothing": [], **{name: [name] for name in model.predictors}}
    groups["both on embeddings"], stack.NETWORKS = ["embedding_knn", "embedding_network"], 1
    without = {label: scores_without(names, rows, *evidence) for label, names in groups.items()}
    summary = scored(without, model, test, resamples=0).summary
    show(summary.select(pl.col("method").alias("stack without"), "fmax", "wfmax", "smin"))
