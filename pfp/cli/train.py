"""task=train"""

from __future__ import annotations

import logging
from pathlib import Path

import polars as pl

from pfp.cli.arrays import runner_of
from pfp.cli.compose import Command, as_list
from pfp.cli.objects import build_objects
from pfp.cli.output import destination_of, inputs_of
from pfp.cli.terminal import show_table
from pfp.cli.workers import tie_workers
from pfp.errors import SettingsError
from pfp.model.classes import TERM_ENSEMBLE
from pfp.model.folder import check_vacant
from pfp.report.model import model_page
from pfp.store.atomic import storing
from pfp.workflows.annotation.example import example_training
from pfp.workflows.annotation.train import PerTerm, Trainer, Training
from pfp.workflows.destination import REPORT_FILES
from pfp.workflows.settings import Bags, Data, Tissues
from pfp.workflows.study.settings import FoldScheme, Terms

log = logging.getLogger(__name__)


def run(command: Command) -> None:
    keys, inputs, settings = command.keys, inputs_of(command), _settings(command)
    overwrite = keys["overwrite"] is True
    named = keys["model"] and check_vacant(Path(keys["model"]), overwrite)
    if named and command.out and command.out.resolve().is_relative_to(named):
        raise SettingsError("out must not be the model's folder; choose another out=")
    trainer = Trainer.from_files(settings, inputs, runner_of(command))
    out = destination_of(command).claim(inputs, REPORT_FILES)
    folder = named or check_vacant(out / "model", overwrite)
    with storing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    tie_workers(__name__)
    model = trainer.train()
    model.save(folder, overwrite)
    model_page(model).write(out)
    if scores := model.card["validation"]["scores"]:
        show_table(pl.DataFrame(scores).pivot("aspect", index="method", values="fmax"), "Fmax on held-out proteins")
    log.info(f"Wrote the model in {folder}, and report.html in {out}")


def _settings(command: Command) -> Training:
    keys, data = command.keys, command.section("data", Data)
    command.refuse("folds.outer", unless="task=study")
    predictors = None if keys["predictors"] is None else as_list(keys["predictors"])
    given = {
        "question": keys["question"],
        "predictors": predictors,
        "own": build_objects(command, "own"),
        "stack": keys["stack"] is not False,
        "held_out": keys["held_out"],
        "folds": command.section("folds", FoldScheme),
        "filip": command.section("filip", Tissues),
        "per_term": _per_term(command, TERM_ENSEMBLE in (predictors or ())),
        "seed": keys["seed"],
    }
    return example_training(data, **given) if data.is_empty else Training(data, **given)


def _per_term(command: Command, is_used: bool) -> PerTerm:
    keys = command.keys
    if not is_used:
        own_keys = ("terms", "labels", "features", "learners", "ensemble", "bags", "folds.inner")
        command.refuse(*own_keys, unless="term_ensemble is among the predictors")
        return PerTerm()
    if len(ensembles := as_list(keys["ensemble"])) != 1:
        raise SettingsError("a model holds one ensemble; name just one")
    return PerTerm(
        terms=command.section("terms", Terms),
        features=as_list(keys["features"]),
        learners=build_objects(command, "learners"),
        ensemble=ensembles[0],
        bags=command.section("bags", Bags),
        unannotated=keys["labels"]["unannotated"],
    )
