"""The pieces of a training or a prediction as a SLURM array, with the settings of Hydra's launcher."""

from __future__ import annotations

import logging
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
from omegaconf import OmegaConf

from pfp.cli.compose import Command
from pfp.errors import PfpError, ProgramError, one_line, require_count
from pfp.external import slurm
from pfp.external.jobs import Job, Runner
from pfp.store.cache import Cache

log = logging.getLogger(__name__)

# Arrays in a row that may finish no piece.
MOST_FRUITLESS = 3
# submitit takes these as they are, and the launcher's other settings under the prefix slurm_.
_GENERIC = (
    "timeout_min",
    "cpus_per_task",
    "gpus_per_node",
    "tasks_per_node",
    "mem_gb",
    "nodes",
    "name",
    "stderr_to_stdout",
)
_NOT_PASSED = ("_target_", "submitit_folder", "max_num_timeout")


def runner_of(command: Command) -> Runner:
    if not command.is_on_slurm:
        command.refuse("cluster", unless="hydra/launcher=submitit_slurm")
        return Runner(command.threads)
    require_count("cluster.jobs", most := command.keys["cluster"]["jobs"], 1)
    launcher = command.hydra.launcher
    given: Any = OmegaConf.to_container(
        OmegaConf.masked_copy(launcher, [key for key in launcher if key not in _NOT_PASSED])
    )
    given["name"] = "pfp" if "${" in str(given["name"]) else given["name"]
    settings = {key if key in _GENERIC else f"slurm_{key}": value for key, value in given.items() if value is not None}
    folder = Cache.at(command.keys["cache"]).root / "jobs"
    return ArrayRunner(launcher.cpus_per_task or 1, command.threads, min(most, slurm.largest_array()), folder, settings)


@dataclass
class ArrayRunner(Runner):
    """What a task that was lost leaves undone is submitted again. Logs stay in `folder` only if that does not help."""

    local_threads: int
    most_tasks: int
    folder: Path
    settings: dict[str, Any]

    @property
    def threads_here(self) -> int:
        return self.local_threads

    def pieces(self, count: int, largest: int) -> list[np.ndarray]:
        """Enough for every task, unless they would be too small to be worth one."""
        return super().pieces(count, int(np.clip(ceil(count / self.most_tasks), max(1, largest // 100), largest)))

    def run(self, title: str, jobs: Sequence[Job]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        logs = Path(mkdtemp(dir=self.folder))
        waiting, fruitless = [job for job in jobs if not job.is_done()], 0
        while waiting:
            if fruitless == MOST_FRUITLESS:
                raise ProgramError(f"{title} is stopped every time, perhaps for lack of memory or time (logs: {logs})")
            tasks = min(len(waiting), self.most_tasks)
            log.info(f"{title}: {len(waiting)} of {len(jobs)} pieces go to {tasks} array tasks.")
            self._submit_and_wait([waiting[start::tasks] for start in range(tasks)], logs)
            before, waiting = len(waiting), [job for job in waiting if not job.is_done()]
            fruitless = fruitless + 1 if len(waiting) == before else 0
        shutil.rmtree(logs, ignore_errors=True)

    def _submit_and_wait(self, shares: list[list[Job]], logs: Path) -> None:
        import submitit

        logging.getLogger("submitit").setLevel(logging.ERROR)
        executor = submitit.AutoExecutor(logs, cluster="slurm")
        executor.update_parameters(**self.settings)
        try:
            with slurm.outside_any_job():
                tasks = executor.map_array(_work, shares, [logs / "error"] * len(shares))
        except submitit.core.utils.FailedJobError as error:
            raise ProgramError(f"SLURM refused the jobs: {str(error).splitlines()[0]}") from error
        array, start = tasks[0].job_id.partition("_")[0], time.monotonic()
        try:
            while slurm.is_queued([array]):
                time.sleep(slurm.pause_after(time.monotonic() - start))
        except BaseException:
            slurm.cancel(array)
            raise
        if (logs / "error").exists():
            raise PfpError((logs / "error").read_text("utf-8"))


def _work(jobs: list[Job], error_file: Path) -> None:
    """A fault that would come again is left in the `error_file`."""
    try:
        Runner(1).run("Task", jobs)
    except PfpError as error:
        error_file.write_text(one_line(error), "utf-8")
