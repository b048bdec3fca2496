"""model=swissprot: the standard model, built in the cache when it is first asked for."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Collection
from pathlib import Path

from pfp.errors import ProgramError
from pfp.external import diamond
from pfp.external.jobs import Runner
from pfp.model.folder import load_model
from pfp.model.model import Model
from pfp.model.stored import CARD
from pfp.store.cache import Cache
from pfp.workflows.annotation.questions import CAFA, FUNCTION
from pfp.workflows.inputs import Inputs
from pfp.workflows.progress import Progress, no_progress
from pfp.workflows.settings import File

log = logging.getLogger(__name__)

STANDARD = "swissprot"


def open_model(
    name: File,
    allow: Collection[str],
    question: str | None,
    url: str | None,
    cache: Cache,
    runner: Runner,
    progress: Progress = no_progress,
) -> Model:
    """The model in that folder, or the standard one. A folder of its name wins only if it holds a model."""
    if not is_standard(name):
        return load_model(name, allow)
    entry = f"models/{STANDARD}{'-cafa' * (question == CAFA)}"
    folder = cache.root / entry
    if not (folder / CARD).exists():
        with cache.lock(entry, wait=False) as is_free:
            if not is_free:
                log.info(f"Another job is building {folder}; waiting for it.")
        with cache.lock(entry):
            if not (folder / CARD).exists():
                _build(folder, question or FUNCTION, url, cache, runner, progress)
    return load_model(folder)


def is_standard(name: File) -> bool:
    return name == STANDARD and not Path(STANDARD, CARD).exists()


def _build(folder: Path, question: str, url: str | None, cache: Cache, runner: Runner, progress: Progress) -> None:
    from pfp.workflows import training_set
    from pfp.workflows.annotation.train import Trainer, Training
    from pfp.workflows.fetch import fetch

    if not diamond.is_installed():
        raise ProgramError(f"the standard model needs DIAMOND, which is not on the PATH; {diamond.INSTALL}")
    downloads, inputs = folder.with_name(f"{folder.name}.downloads"), Inputs(cache)
    log.info(
        f"Building the standard model in {folder}, once. This downloads Swiss-Prot (about 700 MB), NCBI's taxonomy "
        "(70 MB), and GO with its taxon constraints (35 MB), and trains for about ten minutes on two cores."
    )
    fetch("training", None, url, downloads, progress, needs_all=True)
    settings = Training(training_set.as_data(downloads), question)
    model = Trainer.from_files(settings, inputs, runner).train()
    model.card["releases"] = training_set.releases(downloads) | {"GO": model.dataset.ontology.version}
    model.save(folder)
    shutil.rmtree(downloads)
    log.info(f"Built {folder}. Delete that folder to build it anew, or copy it to a machine that is offline.")
