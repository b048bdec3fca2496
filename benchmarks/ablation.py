"""What the stack of genomes.py loses in validation without each predictor: python benchmarks/ablation.py FOLDER

It uses that script's reference and cache in FOLDER, and fits the stack anew for each row.
"""

import sys
from dataclasses import replace
from pathlib import Path

import polars as pl
from measure import show
from references import training_keys

from pfp.external.jobs import Runner
from pfp.model.fitting import Fitting, Parts
from pfp.model.validation import STACK, HeldOut, validate
from pfp.store.cache import Cache
from pfp.workflows.annotation.train import Trainer, Training
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Data


def fmax_without(left_out: str, fitting: Fitting, parts: Parts) -> float:
    def smaller(part: HeldOut) -> HeldOut:
        kept = {name: each for name, each in part.model.predictors.items() if name != left_out}
        return replace(part, model=replace(part.model, base=replace(part.model.base, predictors=kept)))

    parts = Parts(list(map(smaller, parts.stack)), list(map(smaller, parts.calibration)), smaller(parts.validation))
    fitting.fit_stack(parts)
    fitting.fit_calls(parts)
    return pl.DataFrame(validate(parts.validation, 2)["scores"]).filter(method=STACK)["fmax"].mean()


if __name__ == "__main__":
    inputs = Inputs(Cache.at(Path(sys.argv[1], "cache")))
    settings = Training(
        Data(**dict(word.removeprefix("data.").split("=") for word in training_keys(Path(sys.argv[1]))))
    )
    fitting = Trainer.from_files(settings, inputs, Runner(2)).fitting()
    parts = fitting.held_out(fitting.holdout())
    show(
        [
            {"without": name, "fmax": f"{fmax_without(name, fitting, parts):.4f}"}
            for name in ("nothing", *fitting.model.predictors)
        ]
    )
