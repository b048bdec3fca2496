"""task=train"""

from __future__ import annotations

import logging
from pathlib import Path

import polars as pl

from pfp.cli.compose import Command, as_list
from pfp.cli.learners import build_learners
from pfp.cli.output import destination_of, inputs_of
from pfp.cli.terminal import show_table
from pfp.cli.workers import tie_workers
from pfp.errors import SettingsError
from pfp.report.annotation import model_page
from pfp.store.atomic import storing
from pfp.workflows.annotation.model import check_vacant
from pfp.workflows.annotation.train import Trainer, Training
from pfp.workflows.destination import REPORT_FILES
from pfp.workflows.inputs import or_example
from pfp.workflows.settings import Bags, Data, Tissues
from pfp.workflows.study.settings import Terms

log = logging.getLogger(__name__)


def run(command: Command) -> None:
    keys, inputs = command.keys, inputs_of(command)
    if len(ensembles := as_list(keys["ensemble"])) != 1:
        raise SettingsError("a model holds one ensemble; name just one")
    settings = Training(
        data=or_example(command.section("data", Data)),
        predictors=None if keys["predictors"] is None else as_list(keys["predictors"]),
        stack=keys["stack"] is not False,
        filip=command.section("filip", Tissues),
        held_out=keys["held_out"],
        terms=command.section("terms", Terms),
        learners=build_learners(keys["learners"]),
        ensemble=ensembles[0],
        bags=command.section("bags", Bags),
        seed=keys["seed"],
    )
    overwrite = keys["overwrite"] is True
    named = keys["model"] and check_vacant(Path(keys["model"]), overwrite)
    trainer = Trainer(settings, inputs.dataset(settings.data), inputs, command.threads)
    if named and command.out and command.out.resolve().is_relative_to(named):
        raise SettingsError("out must not be the model's folder; choose another out=")
    if "term_ensemble" not in trainer.model.predictors:
        command.refuse("terms", "learners", "ensemble", "bags", unless="term_ensemble is among the predictors")
    out = destination_of(command).claim(inputs, REPORT_FILES)
    folder = named or check_vacant(out / "model", overwrite)
    with storing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    tie_workers()
    model = trainer.train()
    model.save(folder, overwrite)
    model_page(model).write(out)
    if scores := model.card["validation"]["scores"]:
        show_table(pl.DataFrame(scores).pivot("aspect", index="method", values="fmax"), "Fmax on held-out proteins")
    log.info(f"Wrote the model in {folder}, and report.html in {out}")
