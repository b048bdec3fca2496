"""Annotation from Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from pfp.formats.fasta import as_fasta
from pfp.formats.files import Sources
from pfp.store.cache import Cache
from pfp.workflows.annotation.model import Model
from pfp.workflows.annotation.predict import Annotator, Query
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Data, File, Tissues, thread_count


def train(
    sequences: Sources,
    annotations: Sources,
    ontology: File,
    *,
    predictors: Sequence[str] | None = None,
    seed: int = 0,
    cache: File | None = None,
    threads: int | None = None,
    **data: Any,
) -> Model:
    """The model of task=train, not yet saved. `data` are the further keys under data."""
    from pfp.workflows.annotation.train import Trainer, Training

    inputs, settings = (
        Inputs(Cache.at(cache)),
        Training(Data(sequences, annotations, ontology, **data), predictors, seed=seed),
    )
    return Trainer(settings, inputs.dataset(settings.data), inputs, thread_count(threads)).train()


def annotate(
    model: Model,
    sequences: Sources | Mapping[str, str],
    *,
    threshold: float | None = None,
    filip: Tissues | None = None,
    cache: File | None = None,
    threads: int | None = None,
    **query: Any,
) -> pl.DataFrame:
    """The rows of predictions.tsv, for FASTA files or a dict of sequences by id. `query` are the keys under query."""
    inputs = Inputs(Cache.at(cache))
    annotator = Annotator(model, Query(**query), inputs, thread_count(threads), threshold, filip)
    with TemporaryDirectory() as folder:
        if isinstance(sequences, Mapping):
            (path := Path(folder, "sequences")).write_text(as_fasta(sequences, sequences.values()), "utf-8")
            sequences = path
        return pl.concat(rows.without("taxon").frame() for _, rows in annotator.annotate(inputs.sequences(sequences)))
