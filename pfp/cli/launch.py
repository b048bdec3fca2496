"""A study's jobs as a Hydra multirun over groups of terms."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from datetime import datetime
from functools import partial
from importlib import import_module
from pathlib import Path

from hydra import initialize_config_module
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig

from pfp.cli.arguments import quoted
from pfp.cli.compose import CONFIG_MODULE, CONFIG_NAME, Command, is_plain
from pfp.cli.terminal import progress
from pfp.cli.workers import one_thread_each, tie_workers
from pfp.errors import ProgramError, StorageError, require_count
from pfp.external import slurm
from pfp.workflows.study.folder import TermFiles
from pfp.workflows.study.plan import Plan, Term
from pfp.workflows.study.worker import share_out, work, work_on_cores

log = logging.getLogger(__name__)

_REPORT_MODULES = ("pfp.report.study", "matplotlib.backends.backend_pdf", "fontTools.subset")


def launch(command: Command, plan: Plan, terms: list[Term]) -> None:
    launcher = command.hydra.runtime.choices["hydra/launcher"]
    folder = plan.out / "jobs" / f"{datetime.now():%Y-%m-%d-%H%M%S}"
    overrides = [each for each in command.overrides if not is_plain(each)]
    overrides.append(f"hydra.sweep.dir={quoted(str(folder))}")
    if launcher == "joblib":
        # One job a core, each of which helps the others when its own terms are done.
        jobs, job = command.threads, partial(work, plan, help_others=True)
        overrides.insert(0, f"hydra.launcher.n_jobs={jobs}")
    else:
        require_count("cluster.jobs", most := command.keys["cluster"]["jobs"], 1)
        jobs = min(len(terms), most, slurm.largest_array() if launcher == "submitit_slurm" else 1)
        cores = command.hydra.launcher.get("cpus_per_task") or command.threads
        job = partial(work_on_cores, plan, cores=cores)
    groups = (",".join(quoted(term.id) for term in share) for share in share_out(terms, jobs))
    overrides.append("term=" + ",".join(f"[{group}]" for group in groups))
    tie_workers(__name__)
    one_thread_each()

    with progress("Fitting", partial(_share_done, plan, terms)):
        if launcher == "submitit_slurm":
            log.info(f"The jobs go on if you stop this; collect them at any time with: pfp task=report out={plan.out}")
            with slurm.outside_any_job():
                _follow_queue(partial(_multirun, job, overrides), folder / "slurm")
        else:
            # The report's libraries load while the jobs run.
            threading.Thread(target=lambda: list(map(import_module, _REPORT_MODULES))).start()
            _multirun(job, overrides)


def _job(do: Callable[[list[str]], None], config: DictConfig) -> StorageError | None:
    """Hydra would print an error that a job raises, with all its overrides, so the job returns it."""
    try:
        do(list(config.term))
    except StorageError as error:
        return error
    return None


def _multirun(job: Callable[[list[str]], None], overrides: list[str]) -> None:
    with initialize_config_module(CONFIG_MODULE, version_base=None):
        hydra = GlobalHydra.instance().hydra
        assert hydra is not None
        (results,) = hydra.multirun(CONFIG_NAME, partial(_job, job), overrides, with_log_configuration=False)
    for result in results:
        if result.return_value:
            raise result.return_value


def _follow_queue(multirun: Callable[[], None], folder: Path) -> None:
    """Wait until the array has left the queue.

    Hydra alone would return at the first job that fails, and without accounting never notice one that was killed.
    """
    outcome: Future[None] = Future()

    def submit() -> None:
        try:
            multirun()
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    logging.getLogger("submitit").setLevel(logging.ERROR)
    threading.Thread(target=submit, daemon=True).start()
    start = time.monotonic()
    while True:
        pause = slurm.pause_after(time.monotonic() - start)
        if outcome.done():
            time.sleep(pause)
        elif wait([outcome], pause).done and outcome.exception() is None:
            return
        arrays = {path.name.split("_")[0] for path in folder.glob("[0-9]*") if path.is_dir()}
        if not arrays and outcome.done():
            raise ProgramError(f"SLURM refused the jobs: {str(outcome.exception()).splitlines()[0]}")
        if arrays and not slurm.is_queued(arrays):
            if outcome.done() and isinstance(error := outcome.exception(), StorageError):
                raise error
            raise ProgramError(f"its job was stopped, perhaps for lack of memory or time (logs: {folder})")


def _share_done(plan: Plan, terms: list[Term]) -> float:
    def share(term: Term) -> float:
        files = TermFiles(plan.out, term.id)
        if files.summary.exists() or files.failure.exists():
            return 1
        return min(0.99, files.pieces_noted() / (len(term.folds) * plan.pieces_a_fold))

    return sum(term.cost * share(term) for term in terms) / sum(term.cost for term in terms)
