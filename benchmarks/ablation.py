"""What the stack of annotation.py loses without each predictor: python benchmarks/ablation.py FOLDER

It uses that script's cache in FOLDER, and fits the stack anew for each row.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from annotation import TRAINING, newer_proteins, scored
from measure import show
from scipy import sparse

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


class KeepingEvidence(Trainer):
    """Keeps what each predictor said of the held-out proteins, so that stacks without it can be fitted later."""

    def fit_stack(self, rows: np.ndarray, batch: Batch) -> None:
        self.rows, self.evidence = rows, separate_evidence(self.model, batch)

    def scores_without(self, left_out: list[str], test_evidence: list) -> sparse.csr_array:
        model = self.model
        stack = Stack(model.reference, Bundle(dict(model.stack.state.arrays), model.stack.state.notes))

        def rest(said: dict):
            return merge([each for name, each in said.items() if name not in left_out])

        parts = (stack.candidates(rest(said), part) for part, said in self.evidence)
        stack.fit(self.rows, parts, derive_seed(0, "stack"), 2)
        smaller = Model(model.reference, model.predictors, stack, model.card)
        return sparse.vstack([smaller.scores(part, rest(said)) for part, said in test_evidence], format="csr")


if __name__ == "__main__":
    inputs, data = Inputs(Cache.at(Path(sys.argv[1], "cache"))), Data(**TRAINING)
    model = (trainer := KeepingEvidence(Training(data), inputs.dataset(data), inputs, 2)).train()
    evidence = separate_evidence(model, test := newer_proteins(model))
    groups = {name: [name] for name in model.predictors}
    groups["both on embeddings"] = ["embedding_knn", "embedding_network"]
    without = {label: trainer.scores_without(names, evidence) for label, names in groups.items()}
    summary = scored(without, model, test, resamples=0).summary
    show(summary.select(pl.col("method").alias("stack without"), "fmax", "wfmax", "smin"))
