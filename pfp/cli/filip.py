"""+experiment=filip"""

from __future__ import annotations

import logging

from pfp.cli import evaluate, filter
from pfp.cli.compose import Command, as_list
from pfp.cli.output import destination_of, inputs_of
from pfp.formats.submissions import CafaEntry
from pfp.report.model import model_page
from pfp.report.prediction import prediction_page
from pfp.workflows.annotation.queries import Query
from pfp.workflows.filip.entry import PRESET, Filip, run_filip
from pfp.workflows.settings import Data, Tissues

log = logging.getLogger(__name__)


def run(command: Command) -> None:
    keys = command.keys
    command.refuse("cafa.model", unless="task=predict")
    if keys["truth"] is None:
        command.refuse("known", unless="truth is given")
    settings = Filip(
        data=command.section("data", Data),
        tissues=command.section("filip", Tissues),
        query=command.section("query", Query),
        predictors=as_list(keys["predictors"]),
        entry=CafaEntry(keys["cafa"]["team"]),
        targets=keys["cafa"]["targets"],
        truth=keys["truth"],
        known=keys["known"],
        seed=keys["seed"],
    )
    result = run_filip(settings, inputs_of(command), destination_of(command), command.threads)
    model_page(result.model).write(result.out / "train")
    prediction_page(result.model, result.prediction).write(result.prediction.out)
    filter.present(result.filtered, settings.tissues.cutoff)
    if result.evaluation:
        evaluate.present(result.evaluation, result.out / "evaluate", PRESET, save_charts=False)
    log.info(f"Wrote {', '.join(result.files) or 'no file, as no query is a target,'} in {result.out}")
