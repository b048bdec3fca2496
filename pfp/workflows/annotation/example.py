"""Training on the bundled example."""

from __future__ import annotations

import logging
from typing import Any

from pfp.external import diamond
from pfp.external.jobs import Runner
from pfp.model.model import Model
from pfp.store.cache import Cache
from pfp.workflows.annotation.questions import FUNCTION
from pfp.workflows.annotation.train import Trainer, Training
from pfp.workflows.inputs import Inputs, or_example
from pfp.workflows.settings import Data

log = logging.getLogger(__name__)

WITHOUT_DIAMOND = ("naive_lineage", "composition", "kmer_network")


def example_training(data: Data, predictors: Any = None, **settings: Any) -> Training:
    """It runs without DIAMOND too."""
    if predictors is None and not diamond.is_installed():
        log.info(f"Without DIAMOND the example's model knows next to nothing; {diamond.INSTALL}.")
        predictors = WITHOUT_DIAMOND
    return Training(or_example(data), predictors=predictors, **settings)


def example_model(question: str | None, cache: Cache, seed: int, threads: int) -> Model:
    settings, inputs = example_training(Data(), question=question or FUNCTION, seed=seed), Inputs(cache)
    return Trainer.from_files(settings, inputs, Runner(threads)).train()
