"""+experiment=cafa without a task"""

from __future__ import annotations

import logging

from pfp.cli.arrays import runner_of
from pfp.cli.compose import Command, as_list
from pfp.cli.output import destination_of, inputs_of
from pfp.cli.terminal import show_table
from pfp.cli.workers import tie_workers
from pfp.errors import require_choice
from pfp.formats.submissions import CafaEntry
from pfp.report.model import model_page
from pfp.workflows.annotation.entry import Entering, run_entry
from pfp.workflows.annotation.queries import Query
from pfp.workflows.annotation.questions import CAFA
from pfp.workflows.settings import Data

log = logging.getLogger(__name__)


def run(command: Command) -> None:
    keys, formats = command.keys, as_list(command.keys["format"])
    require_choice("question", keys["question"], [CAFA])
    if "cafa3" not in formats:
        command.refuse("cafa.team", "cafa.model", unless="format=cafa3")
    settings = Entering(
        folder=keys["cafa"]["folder"],
        data=command.section("data", Data),
        query=command.section("query", Query),
        formats=formats,
        entry=CafaEntry(keys["cafa"]["team"], keys["cafa"]["model"]),
        targets=keys["cafa"]["targets"],
        held_out=keys["held_out"],
        seed=keys["seed"],
    )
    tie_workers(__name__)
    result = run_entry(settings, inputs_of(command), destination_of(command), runner_of(command))
    model_page(result.model).write(result.out)
    if len(result.validation):
        table = result.validation.pivot("aspect", index="situation", values="fmax")
        show_table(table, "Fmax of hidden terms, on held-out proteins")
    log.info(f"Wrote {', '.join(result.files)}, the model and report.html in {result.out}")
