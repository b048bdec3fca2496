"""The thesis's CAFA3 entry: train, predict, filter and evaluate, each into a folder of its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from pfp.data.targets import Targets
from pfp.external.jobs import Runner
from pfp.formats.annotations import read_predictions
from pfp.formats.files import Sources
from pfp.formats.submissions import FILES, CafaEntry, submission
from pfp.model.model import Model
from pfp.store.cache import Cache
from pfp.store.runs import reserved
from pfp.workflows.annotation.predict import Predicting, Prediction, run_prediction
from pfp.workflows.annotation.queries import Query
from pfp.workflows.annotation.questions import CAFA
from pfp.workflows.annotation.train import Trainer, Training
from pfp.workflows.destination import Destination
from pfp.workflows.evaluation import score_methods, write_evaluation
from pfp.workflows.evaluation.benchmark import Truth
from pfp.workflows.evaluation.methods import find_methods
from pfp.workflows.evaluation.rules import preset_rules
from pfp.workflows.evaluation.scoring import Evaluation
from pfp.workflows.filip.filter import Filtered, Filtering, run_filter
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Data, File, Tissues, required, thread_count

PRESET = "cafa3"


@dataclass(frozen=True)
class Filip:
    """The keys of +experiment=filip."""

    data: Data
    tissues: Tissues
    query: Query = field(default_factory=Query)
    predictors: Sequence[str] = ("dcgo",)
    entry: CafaEntry = field(default_factory=CafaEntry)
    targets: Sources | None = None
    truth: Any = None
    known: Any = None
    seed: int = 0


@dataclass
class FilipEntry:
    """The entry's `files` in `out`, and what each step gave. The `evaluation` needs a truth."""

    out: Path
    files: list[str]
    model: Model
    prediction: Prediction
    filtered: Filtered
    evaluation: Evaluation | None


def filip(
    data: Mapping[str, Any],
    tissues: Mapping[str, Any],
    out: File,
    *,
    targets: Sources | None = None,
    query: Mapping[str, Any] | None = None,
    team: str = "pfp",
    truth: Any = None,
    known: Any = None,
    cache: File | None = None,
    threads: int | None = None,
) -> FilipEntry:
    """Make a CAFA3 entry in which model 1 is dcGO, and model 2 is dcGO filtered by tissue expression.

    Parameters
    ----------
    data : dict
        The keys under `data`: `sequences`, `annotations`, `ontology` and `domains`.
    tissues : dict
        The keys under `filip`: `expression`, `anatomy` and `links`, and optionally `samples`, `id_map` and `cutoff`.
    out : path
        The folder to write in.
    targets : path, optional
        CAFA's target FASTA.
    query : dict, optional
        The keys under `query`. By default the targets are annotated, with the domains of `data`.
    team : str
    truth, known : data frame or path, optional
        With these, both models are also evaluated.
    cache : path, optional
        By default, the user's cache folder.
    threads : int, optional
        By default, the cores that this job was given.

    Returns
    -------
    FilipEntry

    Examples
    --------
    >>> data = {"sequences": "my.fasta", "annotations": "my.gaf", "ontology": "go-basic.obo", "domains": "pfam.tsv"}
    >>> tissues = {"expression": "tpm.gct.gz", "anatomy": "uberon.obo", "links": "links.tsv"}
    >>> filip(data, tissues, "entry", targets="targets.fasta").files  # doctest: +SKIP
    """
    given = Data(**data), Tissues(**tissues), Query(**query or {})
    settings = Filip(*given, entry=CafaEntry(team), targets=targets, truth=truth, known=known)
    with reserved(folder := Path(out).expanduser()):
        inputs = Inputs(Cache.at(cache), id_map_source=settings.data.id_map)
        return run_filip(
            settings, inputs, Destination(folder, "filip", {"settings": repr(settings)}), thread_count(threads)
        )


def run_filip(settings: Filip, inputs: Inputs, destination: Destination, threads: int) -> FilipEntry:
    required(settings.query.sequences or settings.targets, "query.sequences", "the proteins to annotate")
    # The user's own sequences keep their ids until the entry is written, so that evidence and truth can name them.
    targets = None if settings.query.sequences else settings.targets
    domains = (settings.query.domains or settings.data.domains) if "dcgo" in settings.predictors else None
    predicting = Predicting(replace(settings.query, domains=domains), targets=targets)
    # All is read beforehand, so that a fault in some file does not wait for the training.
    queries, all_targets, runner = (
        predicting.queries(inputs, threads),
        inputs.targets(settings.targets),
        Runner(threads),
    )
    inputs.atlas(settings.tissues)
    training = Training(
        settings.data, CAFA, settings.predictors, stack=len(settings.predictors) > 1, seed=settings.seed
    )
    trainer = Trainer.from_files(training, inputs, runner)
    out = destination.claim(inputs, [FILES["cafa3"]])

    def step(task: str) -> tuple[Inputs, Destination]:
        return replace(inputs, paths=[]), Destination(out / task, task, {"entry": destination.identity})

    (model := trainer.train()).save(out / "model", overwrite=True)
    prediction = run_prediction(predicting, queries, model, *step("predict"), runner)
    plain, kept = (out / task / FILES["tsv"] for task in ("predict", "filter"))
    filtering = Filtering(
        plain,
        settings.data.ontology,
        settings.tissues,
        settings.truth,
        settings.known,
        targets=targets,
        seed=settings.seed,
    )
    filtered, evaluation = run_filter(filtering, *step("filter"), threads), None
    if settings.truth is not None:
        own_inputs, place = step("evaluate")
        truth, rules = (
            Truth(settings.truth, settings.known, evidence=settings.data.evidence or CAFA),
            preset_rules(PRESET, seed=settings.seed),
        )
        methods = find_methods([plain, kept], own_inputs)
        evaluation = score_methods(methods, truth, model.dataset.ontology, rules, own_inputs, threads)
        write_evaluation(evaluation, own_inputs, place)
    files = _write_entry(
        (plain, kept), queries.proteins, all_targets if targets is None else None, settings.entry.team, out
    )
    return FilipEntry(out, files, model, prediction, filtered, evaluation)


def _write_entry(
    models: Sequence[Path], queries: pl.DataFrame, targets: Targets | None, team: str, out: Path
) -> list[str]:
    """Each file of predictions is one model. Returns the files' names."""
    named = targets.of(queries) if targets else queries.with_columns(id="shown", target="shown")
    named, files = named.select("target", "taxon", protein="id"), list[str]()
    for number, path in enumerate(models, start=1):
        rows = pl.concat(read_predictions(path)).join(named, on="protein", maintain_order="left")
        with submission(out, "cafa3", CafaEntry(team, number)) as writer:
            writer.write(rows.with_columns(protein="target"))
        files += writer.files
    return files
