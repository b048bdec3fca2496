"""The questions to SLURM that submitit does not ask."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pfp.errors import ProgramError

# SLURM's own default.
_USUAL_ARRAY_SIZE = 1001
_USERS_OWN = r"SLURM_(CONF|CONF_SERVER|CLUSTERS|JWT)|SBATCH_.*"


def largest_array() -> int:
    if not shutil.which("sbatch"):
        raise ProgramError("sbatch is not on the PATH; run this on the cluster's login node")
    config = subprocess.run(["scontrol", "show", "config"], capture_output=True, text=True).stdout
    limits = re.findall(r"(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)", config)
    return max(1, min(map(int, limits), default=_USUAL_ARRAY_SIZE))


def is_queued(jobs: Iterable[str]) -> bool:
    """Whether any of the jobs is pending or running. A controller that does not answer counts as yes."""
    done = subprocess.run(["squeue", "--noheader", "--jobs", ",".join(jobs)], capture_output=True, text=True)
    return "Invalid job id" not in done.stderr if done.returncode else bool(done.stdout.strip())


def pause_after(seconds: float) -> float:
    """How long to wait before asking again: a long job need not trouble the controller often."""
    return min(60, 2 + seconds / 20)


def cancel(job: str) -> None:
    subprocess.run(["scancel", job], capture_output=True)


@contextmanager
def outside_any_job() -> Iterator[None]:
    """Jobs submitted from inside an allocation would inherit its cores and memory, and then fail to start."""
    from submitit.helpers import clean_env

    # These are the user's own choices, and no allocation sets them.
    chosen = {name: value for name, value in os.environ.items() if re.fullmatch(_USERS_OWN, name)}
    with clean_env():
        os.environ.update(chosen)
        yield
