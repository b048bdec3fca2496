"""Annotation from Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from pfp.errors import require_choice
from pfp.external.jobs import Runner
from pfp.formats.fasta import as_fasta
from pfp.formats.files import Sources
from pfp.formats.layout import ColumnNames
from pfp.model.model import Model
from pfp.predictors.base import Predictor
from pfp.store.atomic import scratch_folder
from pfp.store.cache import Cache
from pfp.store.runs import reserved
from pfp.workflows.annotation.annotator import Annotator
from pfp.workflows.annotation.outputs import shown_rows
from pfp.workflows.annotation.predict import Predicting, Prediction, require_question, run_prediction
from pfp.workflows.annotation.queries import Query, read_queries
from pfp.workflows.annotation.questions import CAFA, FUNCTION
from pfp.workflows.annotation.standard import open_model
from pfp.workflows.destination import Destination
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Data, File, Tissues, thread_count, with_further

Columns = Mapping[str, str | Sequence[str]]


def train(
    sequences: Sources,
    annotations: Any,
    ontology: File,
    *,
    experiment: str | None = None,
    predictors: Sequence[str] | None = None,
    own: Mapping[str, Predictor] | None = None,
    stack: bool = True,
    folds: str = "auto",
    held_out: int = 20_000,
    columns: Columns | None = None,
    seed: int = 0,
    cache: File | None = None,
    threads: int | None = None,
    **data: Any,
) -> Model:
    """Train a model, as task=train does.

    Parameters
    ----------
    sequences : path or list of paths
        Protein FASTA.
    annotations : path, list of paths or data frame
        GAF, or any table of proteins and terms.
    ontology : path
        An OBO file.
    experiment : "cafa", optional
        To predict what experiments will show next, in place of what a protein does.
    predictors : list of str, optional
        By default, the usual ones whose evidence is at hand, and your `own`.
    own : dict of Predictor by name, optional
    stack : bool
        False makes a model of one predictor, with its scores as they are.
    folds : {"auto", "random", "cluster", "clade", "species"}
        How held-out proteins are kept from their relatives.
    held_out : int
        The most proteins that the stack learns from and is validated on.
    columns : dict, optional
        The column of each field that a table leaves in doubt.
    seed : int
    cache : path, optional
        By default, the user's cache folder.
    threads : int, optional
        By default, the cores that this job was given.
    **data
        The further keys under `data`, such as `evidence`, `taxonomy`, `constraints` and `embeddings`.

    Returns
    -------
    Model
        Not yet saved.

    Examples
    --------
    >>> train("my.fasta", "my.gaf", "go-basic.obo", evidence="experimental").save("my-model")  # doctest: +SKIP
    """
    from pfp.workflows.annotation.train import Trainer, Training
    from pfp.workflows.study.settings import FoldScheme

    given = with_further(Data, data | {"sequences": sequences, "annotations": annotations, "ontology": ontology})
    settings = Training(
        given, _question(experiment) or FUNCTION, predictors, own or {}, stack, held_out, FoldScheme(folds), seed=seed
    )
    inputs = Inputs(Cache.at(cache), ColumnNames(columns), given.id_map)
    return Trainer.from_files(settings, inputs, Runner(thread_count(threads))).train()


def _question(experiment: str | None) -> str | None:
    if experiment is not None:
        require_choice("experiment", experiment, [CAFA])
    return experiment


def annotate(
    model: Model | File,
    sequences: Sources | Mapping[str, str] | None = None,
    *,
    experiment: str | None = None,
    threshold: float | None = None,
    filip: Tissues | None = None,
    id_map: Any = None,
    columns: Columns | None = None,
    cache: File | None = None,
    threads: int | None = None,
    **query: Any,
) -> pl.DataFrame:
    """Score proteins against terms.

    Parameters
    ----------
    model : Model or path
        Or "swissprot" for the standard model.
    sequences : path, list of paths, or dict of sequences by id
        Or leave this out and give `genome`.
    experiment : "cafa", optional
        To insist on a model that was trained for that.
    threshold : float, optional
        The score that makes a call. By default, the model's own for each aspect.
    filip : Tissues, optional
        For a model that was trained with expression.
    id_map : path or data frame, optional
        Its rows list ids of one protein.
    columns, cache, threads : optional
        As for `train`.
    **query
        The further keys under `query`, such as `genome`, `taxon` and `embeddings`.

    Returns
    -------
    polars.DataFrame
        The rows of predictions.tsv.

    Examples
    --------
    >>> annotate("swissprot", {"mine": "MKVLAAGIVGLPNVGKSTLFNAL"}, taxon="bacteria")  # doctest: +SKIP
    """
    inputs, runner = Inputs(Cache.at(cache), ColumnNames(columns), id_map), Runner(thread_count(threads))
    with scratch_folder() as folder:
        if isinstance(sequences, Mapping):
            (path := folder / "sequences").write_text(as_fasta(sequences, sequences.values()), "utf-8")
            sequences = path
        given = with_further(Query, query | {"sequences": sequences})
        queries = read_queries(given, inputs, runner.threads)
        model = _opened(model, experiment, inputs, runner)
        pieces = Annotator(model, queries, given, inputs, runner, threshold, filip).annotate(folder)
        return pl.concat(shown_rows(piece.read("rows"), queries) for piece in pieces)


def _opened(model: Model | File, experiment: str | None, inputs: Inputs, runner: Runner) -> Model:
    question = _question(experiment)
    model = model if isinstance(model, Model) else open_model(model, (), question, None, inputs.cache, runner)
    require_question(model, question)
    return model


def predict(
    model: Model | File,
    out: File,
    *,
    format: str | Sequence[str] = "tsv",
    experiment: str | None = None,
    threshold: float | None = None,
    slim: str | None = None,
    cache: File | None = None,
    threads: int | None = None,
    **query: Any,
) -> Prediction:
    """Annotate genomes, and write the files of task=predict but for its report.

    Parameters
    ----------
    model : Model or path
        Or "swissprot" for the standard model.
    out : path
        The folder to write in.
    format : str or list of str
        Any of tsv, gaf, gff3, genbank, gmt, topgo, kaggle and cafa3.
    slim : str, optional
        An OBO file, or a subset of the model's ontology.
    experiment, threshold, cache, threads : optional
        As for `annotate`.
    **query
        The keys under `query`, among them `sequences` or `genome`.

    Returns
    -------
    Prediction
        Its `proteins` are the rows of proteins.tsv.

    Examples
    --------
    >>> predict("swissprot", "annotated", genome="my.gbk", format=["genbank", "gmt"]).proteins  # doctest: +SKIP
    """
    formats = [format] if isinstance(format, str) else format
    settings = Predicting(with_further(Query, query), formats, threshold=threshold, slim=slim)
    inputs, runner = Inputs(Cache.at(cache)), Runner(thread_count(threads))
    with reserved(folder := Path(out).expanduser()):
        queries = settings.queries(inputs, runner.threads)
        model = _opened(model, experiment, inputs, runner)
        config = {"settings": repr(settings), "model": model.card}
        return run_prediction(settings, queries, model, inputs, Destination(folder, "predict", config), runner)
