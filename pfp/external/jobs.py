"""Where the pieces of a long job run. The command line adds SLURM."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

log = logging.getLogger(__name__)


@dataclass
class Job:
    """`run` saves its result, after which `is_done` says so. Both must survive pickling."""

    run: Callable[[], object]
    is_done: Callable[[], bool]


@dataclass
class Runner:
    """Runs jobs here, one after another, each on `threads`."""

    threads: int

    @property
    def threads_here(self) -> int:
        """For the work between jobs."""
        return self.threads

    def pieces(self, count: int, largest: int) -> list[np.ndarray]:
        """`count` items in as few pieces as can be."""
        return np.array_split(np.arange(count), max(1, ceil(count / largest)))

    def run(self, title: str, jobs: Sequence[Job]) -> None:
        """Those that are not done yet."""
        waiting, start = [job for job in jobs if not job.is_done()], time.monotonic()
        if len(waiting) < len(jobs) and len(jobs) > 1:
            log.info(f"{title}: {len(jobs) - len(waiting)} of {len(jobs)} pieces were done before.")
        for done, job in enumerate(waiting, start=1):
            job.run()
            if done < len(waiting):
                left = (time.monotonic() - start) / done * (len(waiting) - done) / 60
                log.info(f"{title}: {done} of {len(waiting)} pieces done, about {ceil(left)} min left.")
