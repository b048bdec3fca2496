"""A trained model, and its folder: JSON and arrays, so that opening one runs no code."""

from __future__ import annotations

import json
import shutil
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl
from scipy import sparse
from threadpoolctl import threadpool_limits

from pfp.data.ontology import Ontology
from pfp.data.taxa import DOMAINS
from pfp.ensembles.candidates import merge
from pfp.ensembles.stack import Stack, published
from pfp.errors import InputError, StorageError
from pfp.predictors.base import Batch, Predictor, Reference, Scored
from pfp.predictors.transfer import View
from pfp.store.arrays import Bundle, read_bundle, write_bundle
from pfp.store.atomic import storing, write_json
from pfp.workflows.annotation.catalogue import PREDICTORS, predictor_kind
from pfp.workflows.settings import File
from pfp.workflows.streams import map_ahead

FORMAT_VERSION = 1
CARD = "model.json"
BATCH_PROTEINS = 384
T = TypeVar("T")


@dataclass
class Model:
    """`card` holds the settings, each aspect's threshold for a call, and the validation figures."""

    reference: Reference
    predictors: dict[str, Predictor]
    stack: Stack
    card: dict[str, Any]

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.predictors)} on {len(self.reference.training):,} proteins>"

    @property
    def needs(self) -> set[str]:
        return {predictor.needs for predictor in self.predictors.values() if predictor.needs}

    @cached_property
    def seen_in(self) -> np.ndarray:
        """Domains of life × terms: whether a training protein of that domain has the term."""
        members = self.reference.training.domains == np.arange(len(DOMAINS))[:, None]
        return (members.astype(np.float32) @ self.reference.labels) > 0

    def from_evidence(self, use: Callable[[Batch, Scored], T], batch: Batch, threads: int) -> Iterator[T]:
        """What `use` makes of what the predictors say, for a few proteins at a time."""

        def work(rows: np.ndarray) -> T:
            part = batch.take(rows)
            return use(part, merge([predictor.score(part) for predictor in self.predictors.values()]))

        # Equal parts, and an even number of them, so that threads finish together.
        parts = np.array_split(np.arange(len(batch)), 2 * ceil(len(batch) / BATCH_PROTEINS / 2))
        with threadpool_limits(1):
            yield from map_ahead(work, filter(len, parts), threads)

    def own_scores(self, evidence: Scored) -> dict[str, View]:
        """Those of each predictor that scores terms by itself."""
        return {name: evidence.views[name] for name in self.predictors if name in evidence.views}

    def scores(self, batch: Batch, evidence: Scored) -> sparse.csr_array:
        """The stack's scores, less the terms that were never seen in a protein's domain of life."""
        if self.card["stacked"]:
            scores = self.stack.score(self.stack.candidates(evidence, batch), len(batch))
        else:
            (own,) = self.own_scores(evidence).values()
            scores = published(self.reference.ontology.propagate(own.matrix()), self.reference.ontology)
        # The last row is for an unknown domain; it and a domain without training proteins rule nothing out.
        allowed = np.vstack([self.seen_in | ~self.seen_in.any(axis=1, keepdims=True), np.ones_like(self.seen_in[:1])])
        scores.data *= allowed[np.repeat(batch.domains, np.diff(scores.indptr)), scores.indices]
        scores.eliminate_zeros()
        return scores

    def save(self, folder: File, overwrite: bool = False) -> None:
        """The folder appears whole or not at all."""
        folder = check_vacant(Path(folder), overwrite)
        draft, old = (folder.with_name(f".{folder.name}.{uuid.uuid4().hex[:8]}.tmp") for _ in range(2))
        training = self.reference.training
        proteins = Bundle(
            {"taxa": training.taxa, "domains": training.domains},
            training.proteins["id", "sequence"].to_dict(as_series=False),
        )
        proteins.put_sparse("labels", self.reference.labels.astype(bool))
        if training.embeddings is not None:
            proteins.arrays["embeddings"] = training.embeddings
        parts = {"ontology": self.reference.ontology.to_bundle(), "proteins": proteins, "stack": self.stack.state}
        try:
            for name, bundle in (parts | {name: each.state for name, each in self.predictors.items()}).items():
                write_bundle(draft / f"{name}.safetensors", bundle)
            write_json(draft / CARD, {"format": FORMAT_VERSION, "predictors": list(self.predictors)} | self.card)
            with storing(folder):
                if check_vacant(folder, overwrite).exists():
                    folder.rename(old)
                draft.rename(folder)
            shutil.rmtree(old, ignore_errors=True)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def check_vacant(folder: Path, overwrite: bool) -> Path:
    """A model may go where nothing is, or with `overwrite` where nothing but a model is."""
    folder = folder.expanduser().resolve()
    present = list(folder.iterdir()) if folder.is_dir() else [folder] * folder.exists()
    is_model = (folder / CARD).exists() and all(path.name == CARD or path.suffix == ".safetensors" for path in present)
    if present and not is_model:
        raise StorageError(f"{folder} holds files that are not a model's; choose another model=")
    if present and not overwrite:
        raise StorageError(f"{folder} already holds a model; choose another model= or add overwrite=true")
    return folder


def load_model(folder: File) -> Model:
    """Open a model that task=train wrote."""
    folder = Path(folder).expanduser()
    try:
        card = json.loads((folder / CARD).read_bytes())
        if card["format"] > FORMAT_VERSION or not set(card["predictors"]) <= set(PREDICTORS):
            raise InputError.at(folder, "a newer pfp wrote this model; upgrade pfp")
        parts = {
            name: read_bundle(folder / f"{name}.safetensors")
            for name in ("ontology", "proteins", "stack", *card["predictors"])
        }
        proteins = parts["proteins"]
        table = pl.DataFrame({name: proteins.notes[name] for name in ("id", "sequence")})
        training = Batch(table, proteins.arrays["taxa"], proteins.arrays["domains"], proteins.arrays.get("embeddings"))
        reference = Reference(Ontology.from_bundle(parts["ontology"]), training, proteins.sparse("labels"))
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError.at(
            folder, f"no model is here ({CARD} is missing or damaged); make one with task=train"
        ) from error
    predictors = {name: predictor_kind(name)(name, reference, parts[name]) for name in card["predictors"]}
    return Model(reference, predictors, Stack(reference, parts["stack"]), card)
