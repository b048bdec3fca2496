"""A CAFA entry as one job: train, validate, predict and write the submission."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from pfp.errors import InputError, require_choices
from pfp.evidence.embeddings import Embeddings
from pfp.external.jobs import Runner
from pfp.formats.cafa_folder import CafaFolder, read_cafa_folder
from pfp.formats.files import Sources, each_source
from pfp.formats.submissions import FILES, SCORE_FORMATS, CafaEntry
from pfp.formats.tsv import write_table
from pfp.model.folder import load_model
from pfp.model.model import Model
from pfp.model.stored import CARD
from pfp.store.cache import Cache
from pfp.store.runs import reserved
from pfp.workflows.annotation.annotator import Annotator
from pfp.workflows.annotation.outputs import write_scores
from pfp.workflows.annotation.predict import Predicting
from pfp.workflows.annotation.queries import Query
from pfp.workflows.annotation.query_evidence import WITHOUT
from pfp.workflows.annotation.questions import CAFA
from pfp.workflows.annotation.train import Trainer, Training
from pfp.workflows.destination import REPORT_FILES, Destination
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Data, File, required, thread_count
from pfp.workflows.sources import named_sources, names_language_model

log = logging.getLogger(__name__)

MODEL, VALIDATION = "model", "validation.tsv"


@dataclass(frozen=True)
class Entering:
    """The keys of +experiment=cafa without a task. Those under data and query win over the `folder`'s files."""

    folder: File | None
    data: Data = field(default_factory=Data)
    query: Query = field(default_factory=Query)
    formats: Sequence[str] = ("kaggle",)
    entry: CafaEntry = field(default_factory=CafaEntry)
    targets: Sources | None = None
    held_out: int = Training.held_out
    seed: int = 0

    def __post_init__(self) -> None:
        require_choices("format", self.formats, SCORE_FORMATS)


@dataclass
class Submission:
    """The entry's `files` in `out`, its `model`, and its Fmax on held-out proteins as NK, LK and PK."""

    out: Path
    files: list[str]
    model: Model
    validation: pl.DataFrame


def enter_cafa(
    folder: File,
    out: File,
    *,
    data: Mapping[str, Any] | None = None,
    query: Mapping[str, Any] | None = None,
    held_out: int = 20_000,
    seed: int = 0,
    cache: File | None = None,
    threads: int | None = None,
) -> Submission:
    """Train on a CAFA's data, and write the submission for its targets.

    Parameters
    ----------
    folder : path
        Kaggle's data, or one release of LAFA's.
    out : path
        The folder to write in.
    data, query : dict, optional
        Further keys under `data` and `query`, such as `embeddings`.
    held_out, seed, cache, threads : optional
        As for `train`.

    Returns
    -------
    Submission

    Examples
    --------
    >>> enter_cafa("cafa-6-protein-function-prediction", "entry").validation  # doctest: +SKIP
    """
    settings = Entering(folder, Data(**data or {}), Query(**query or {}), held_out=held_out, seed=seed)
    inputs = Inputs(Cache.at(cache), id_map_source=settings.data.id_map)
    with reserved(place := Path(out).expanduser()):
        destination = Destination(place, CAFA, {"settings": repr(settings)})
        return run_entry(settings, inputs, destination, Runner(thread_count(threads)))


def run_entry(settings: Entering, inputs: Inputs, destination: Destination, runner: Runner) -> Submission:
    data, query = _completed(settings)
    formats = list(dict.fromkeys(settings.formats))
    # A fault in some file should not wait for the training.
    queries = Predicting(query, formats, targets=settings.targets).queries(inputs, runner.threads_here)
    for file in named_sources(query).values():
        if file != WITHOUT and not (file == query.embeddings and names_language_model(Embeddings, file)):
            inputs.file(file)
    trainer = Trainer.from_files(Training(data, CAFA, held_out=settings.held_out, seed=settings.seed), inputs, runner)
    out = destination.claim(inputs, [*(FILES[each] for each in formats), MODEL, VALIDATION, *REPORT_FILES])
    if not (out / MODEL / CARD).exists():
        trainer.train().save(out / MODEL)
    del trainer
    model = load_model(out / MODEL)
    write_table(out / VALIDATION, validation := pl.DataFrame(model.card["validation"]["known"]))
    with Annotator(model, queries, query, inputs, runner).kept_pieces(destination.identity) as pieces:
        _, files = write_scores(pieces, queries, formats, settings.entry, out)
    return Submission(out, [*files, VALIDATION], model, validation)


def _completed(settings: Entering) -> tuple[Data, Query]:
    """Training reads the targets' known terms too, which is how the model learns to weigh electronic ones."""
    data, query = settings.data, settings.query
    if data.sequences is None:
        required(settings.folder, "cafa.folder", "the folder of Kaggle's or LAFA's data, or give task=train or predict")
    folder = None if settings.folder is None else Path(settings.folder).expanduser()
    found = read_cafa_folder(folder) if folder else CafaFolder()
    if folder:
        log.info(f"{folder}: found {', '.join(path.name for path in vars(found).values() if path) or 'nothing'}.")

    def needed(given: Any, file: Path | None, name: str, key: str) -> Any:
        if folder and not (given or file):
            raise InputError.at(folder, f"it holds no {name}; give the whole download, or {key}")
        return given or required(file, key, name)

    known = query.known or found.goa
    annotations = each_source(needed(data.annotations, found.annotations, "train_terms.tsv", "data.annotations"))
    data = replace(
        data,
        sequences=needed(data.sequences, found.sequences, "train_sequences.fasta", "data.sequences"),
        annotations=annotations + ([] if known in (None, WITHOUT) else each_source(known)),
        ontology=needed(data.ontology, found.ontology, "go-basic.obo", "data.ontology"),
        taxa=data.taxa or found.taxa,
    )
    targets = needed(query.sequences or settings.targets, found.targets, "FASTA of targets", "query.sequences")
    return data, replace(query, sequences=targets, known=known)
