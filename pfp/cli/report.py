"""task=report, and the end of a study."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from pfp.cli.compose import Command, as_list
from pfp.cli.terminal import show_table
from pfp.errors import IncompleteError
from pfp.workflows.settings import required
from pfp.workflows.study.collect import Collected, collect, read_study
from pfp.workflows.study.focus import focus_of

log = logging.getLogger(__name__)


def present(study: Collected, others: Sequence[Collected], threads: int, focus: Sequence[str] = ()) -> None:
    from pfp.report.study import ranking, write_study_report

    if study.summaries:
        verdicts = write_study_report(study, others, threads, focus)
        is_shown = (pl.int_range(pl.len()) < 12) | pl.col("method").is_in(focus_of(study, focus))
        show_table(ranking(study.results).filter(is_shown), "The best methods, by their means over the terms")
        for line in verdicts:
            log.info(line)
        log.info(f"Wrote results.tsv and report.html in {study.out}")
    if study.missing:
        causes: dict[str, list[str]] = {}
        for term, cause in study.missing.items():
            causes.setdefault(cause, []).append(term)
        for cause, terms in causes.items():
            log.info(f"{' '.join(terms)}: {cause}")
        count = f"{len(study.missing):,} of {len(study.record['terms']):,}"
        raise IncompleteError(f"the results are partial: {count} terms are missing; the study's command resumes them")


def run(command: Command) -> None:
    studies = [read_study(Path(other).expanduser()) for other in as_list(command.keys["compare"])]
    study = collect(required(command.out, "out", "the folder of a study"))
    present(study, studies, command.threads, [str(name) for name in as_list(command.keys["focus"])])
