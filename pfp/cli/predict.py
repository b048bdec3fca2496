"""task=predict"""

from __future__ import annotations

import logging
from dataclasses import replace

from pfp.cli.arrays import runner_of
from pfp.cli.compose import Command, as_list
from pfp.cli.output import destination_of, inputs_of
from pfp.cli.terminal import progress
from pfp.errors import SettingsError
from pfp.formats.submissions import CafaEntry
from pfp.report.prediction import prediction_page
from pfp.workflows.annotation.predict import Predicting, run_prediction
from pfp.workflows.annotation.queries import Query
from pfp.workflows.annotation.standard import STANDARD, open_model
from pfp.workflows.settings import EXAMPLE, Tissues

log = logging.getLogger(__name__)

_EXAMPLE_FORMATS = ("tsv", "gaf", "gff3", "genbank", "gmt", "topgo")


def run(command: Command) -> None:
    keys, inputs, runner, settings = command.keys, inputs_of(command), runner_of(command), _settings(command)
    queries = settings.queries(inputs, command.threads)
    if keys["model"] is None:
        from pfp.workflows.annotation.example import example_model

        model = example_model(settings.question, inputs.cache, keys["seed"], command.threads)
    else:
        given = str(keys["model"]), as_list(keys["allow"]), settings.question, keys["url"]
        model = open_model(*given, inputs.cache, runner, progress)
    result = run_prediction(settings, queries, model, inputs, destination_of(command), runner)
    prediction_page(model, result).write(result.out)
    log.info(f"Thresholds: {', '.join(f'{aspect} {threshold}' for aspect, threshold in result.thresholds.items())}.")
    log.info(f"{result.headline}\nWrote {', '.join(result.files)} and report.html in {result.out}")


def _settings(command: Command) -> Predicting:
    keys, query = command.keys, command.section("query", Query)
    formats = None if keys["format"] is None else as_list(keys["format"])
    if "cafa3" not in (formats or ()):
        command.refuse("cafa.team", "cafa.model", unless="format=cafa3")
    if keys["model"] != STANDARD:
        command.refuse("url", unless=f"model={STANDARD}")
    if keys["model"] is None:
        if replace(query, taxon=None, terms=None) != Query() or keys["cafa"]["targets"] or command.is_on_slurm:
            raise SettingsError(
                f"model is missing; give model={STANDARD} for the standard one, or a folder from task=train"
            )
        query, formats = replace(query, genome=EXAMPLE / "genome.gb.gz"), formats or list(_EXAMPLE_FORMATS)
    return Predicting(
        query=query,
        formats=["tsv"] if formats is None else formats,
        question=keys["question"],
        threshold=keys["threshold"],
        slim=keys["slim"] and str(keys["slim"]),
        tissues=command.section("filip", Tissues),
        entry=CafaEntry(keys["cafa"]["team"], keys["cafa"]["model"]),
        targets=keys["cafa"]["targets"],
    )
