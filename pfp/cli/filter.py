"""task=filter"""

from __future__ import annotations

import logging

from pfp.cli.compose import Command
from pfp.cli.output import destination_of, inputs_of
from pfp.formats.submissions import CafaEntry
from pfp.report.filip import filter_page
from pfp.workflows.filip.filter import Filtered, Filtering, run_filter
from pfp.workflows.settings import Tissues

log = logging.getLogger(__name__)


def run(command: Command) -> None:
    keys = command.keys
    if keys["truth"] is None:
        command.refuse("known", unless="truth is given")
    if keys["format"] != "cafa3":
        command.refuse("cafa.team", "cafa.model", unless="format=cafa3")
    settings = Filtering(
        predictions=keys["predictions"],
        ontology=keys["data"]["ontology"],
        tissues=command.section("filip", Tissues),
        truth=keys["truth"],
        known=keys["known"],
        format=keys["format"],
        entry=CafaEntry(keys["cafa"]["team"], keys["cafa"]["model"]),
        targets=keys["cafa"]["targets"],
        seed=keys["seed"],
    )
    present(run_filter(settings, inputs_of(command), destination_of(command), command.threads), settings.tissues.cutoff)


def present(result: Filtered, cutoff: float) -> None:
    page = filter_page(result, cutoff)
    page.write(result.out)
    for what, mapped, of in result.finder.mapped().iter_rows():
        log.info(f"{what[0].upper()}{what[1:]}: {mapped:,} of {of:,}.")
    log.info("\n".join([*page.answer, f"Wrote {', '.join(result.files)} and report.html in {result.out}"]))
