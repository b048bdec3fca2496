"""A whole study: prepare, fit what the cache lacks, collect."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import polars as pl

from pfp.errors import IncompleteError, PfpError, one_line
from pfp.store.atomic import storing
from pfp.store.cache import Cache
from pfp.store.runs import check_claim, reserved
from pfp.workflows.settings import File, thread_count
from pfp.workflows.study.collect import Collected, collect
from pfp.workflows.study.folder import TermFiles
from pfp.workflows.study.pieces import Pieces
from pfp.workflows.study.plan import Plan, Term
from pfp.workflows.study.prepare import prepare
from pfp.workflows.study.settings import Study
from pfp.workflows.study.worker import advance, work_on_cores


def sweep(plan: Plan, launch: Callable[[list[Term]], None]) -> Collected:
    """Finish what the cache allows here, `launch` jobs for the other terms, and collect whatever then exists."""
    for term in plan.terms:
        with storing(failure := TermFiles(plan.out, term.id).failure):
            failure.unlink(missing_ok=True)
    pieces = Pieces(plan)
    stopped = "its job was stopped"
    try:
        if pending := [term for term in plan.terms if not advance(pieces, term, "cached")]:
            launch(pending)
    except Exception as error:
        stopped = one_line(error) if isinstance(error, PfpError) else f"a job was lost ({one_line(error)[:200]})"
    check_claim(plan.out, plan.identity)
    return collect(plan.out, unfinished=stopped)


def run_study(
    study: Study, out: File | None = None, cache: File | None = None, threads: int | None = None
) -> pl.DataFrame:
    """Run a study on this machine, write its files in `out`, and return the rows of results.tsv."""
    cores = thread_count(threads)
    with reserved(folder := None if out is None else Path(out).expanduser()):
        plan = prepare(study, folder, Cache.at(cache), cores)
        collected = sweep(plan, lambda terms: work_on_cores(plan, [term.id for term in terms], cores))
    if collected.missing:
        raise IncompleteError("; ".join(f"{term}: {cause}" for term, cause in collected.missing.items()))
    return collected.results
