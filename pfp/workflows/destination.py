"""The output folder of a job other than a study."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pfp.store import runs
from pfp.store.digest import digest
from pfp.workflows.inputs import Inputs

REPORT_FILES = ("report.html", "figures/*", "tables/*")
# These change where and how a run is made and shown, and none of its numbers.
_INCIDENTAL = ("out", "cache", "threads", "figures", "overwrite", "cluster", "url")


@dataclass
class Destination:
    """`out` is None for a new folder. `config` is recorded there, and with the inputs gives the run's `identity`."""

    out: Path | None
    task: str
    config: dict[str, Any]
    identity: str = ""

    def claim(self, inputs: Inputs, outputs: Sequence[str]) -> Path:
        """The folder, unless it holds another run's `outputs`. Call this when every input has been opened."""
        inputs.columns.require_used()
        checksums = runs.checksums(inputs.paths)
        self.identity = digest(
            {key: each for key, each in self.config.items() if key not in _INCIDENTAL}, list(checksums.values())
        )
        return runs.claim(self.out, self.task, self.identity, outputs, inputs=checksums, config=self.config)
