"""A model's folder. It holds arrays, Parquet and JSON, so that opening it runs no code from it.

`model.json` has the parameters of every part, and each part's file has what that part learnt.
"""

from __future__ import annotations

import json
import shutil
import uuid
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from pfp.data.constraints import TaxonConstraints
from pfp.data.dataset import Dataset
from pfp.data.ontology import Ontology
from pfp.data.taxonomy import Taxonomy
from pfp.ensembles.base_layer import BaseLayer
from pfp.ensembles.cooccurrence import Cooccurrence
from pfp.ensembles.stack import KnownStack, Stack
from pfp.ensembles.term_statistics import TermStatistics
from pfp.errors import InputError, ModelError, PfpError, SettingsError, StorageError
from pfp.evidence.base import EvidenceSet
from pfp.evidence.clades import CladeInference
from pfp.evidence.lineage import LINEAGE, Lineage
from pfp.evidence.search import REPRESENTATIVE, Stage
from pfp.formats.parquet import write_parquet
from pfp.model import format1
from pfp.model.calls import CallRules
from pfp.model.classes import class_name, predictor_class
from pfp.model.model import Model
from pfp.model.stored import CARD, FORMAT_VERSION, PROTEIN_COLUMNS, Stored
from pfp.store.arrays import read_bundle, write_bundle
from pfp.store.atomic import storing, write_json
from pfp.store.state import learnt, pack, parameters, restore, unpack

_PARTS: dict[str, Any] = {
    "stack": Stack,
    "known_stack": KnownStack,
    "statistics": TermStatistics,
    "cooccurrence": Cooccurrence,
    "calls": CallRules,
    "clade_inference": CladeInference,
}
_CARD_KEYS = ("question", "pfp", "proteins", "validation")


def save_model(model: Model, folder: str | PathLike[str], overwrite: bool) -> None:
    stored, folder = _stored(model), check_vacant(Path(folder), overwrite)
    draft, old = (folder.with_name(f".{folder.name}.{uuid.uuid4().hex[:8]}.tmp") for _ in range(2))
    try:
        _write(stored, draft)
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
    own = (CARD, "proteins.parquet", "taxonomy.parquet")
    is_model = (folder / CARD).exists() and all(path.name in own or path.suffix == ".safetensors" for path in present)
    if present and not is_model:
        raise StorageError(f"{folder} holds files that are not a model's; choose another model=")
    if present and not overwrite:
        raise StorageError(f"{folder} already holds a model; choose another model= or add overwrite=true")
    return folder


def load_model(folder: str | PathLike[str], allow: Collection[str] = ()) -> Model:
    """Open a model that any release of pfp saved.

    Parameters
    ----------
    folder : path
        The model's folder.
    allow : list of str
        The classes, as ``module.Class``, that may be imported if the model holds predictors that are not pfp's own.

    Returns
    -------
    Model

    Examples
    --------
    >>> model = load_model("my-model")  # doctest: +SKIP
    >>> model.calls.thresholds_  # doctest: +SKIP
    """
    folder = Path(folder).expanduser()
    try:
        card = json.loads((folder / CARD).read_bytes())
    except (OSError, ValueError) as error:
        raise InputError.at(
            folder, f"no model is here ({CARD} is missing or damaged); make one with task=train"
        ) from error
    with _naming_faults(folder):
        if card["format"] > FORMAT_VERSION:
            raise ModelError("a newer pfp wrote this model; upgrade pfp")
        stored = format1.migrated(folder, card) if card["format"] == 1 else _read(folder, card)
        allowed = (allow,) if isinstance(allow, str) else tuple(allow)
        return replace(_assembled(stored, allowed), origin=(folder.absolute(), allowed))


@contextmanager
def _naming_faults(folder: Path) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ModelError(f"{folder}: {error}") from error
    except PfpError:
        raise
    except KeyError as error:
        raise ModelError(f"{folder}: the model lacks {error}; copy it again, or train it again") from error
    except (ValueError, TypeError, AttributeError, IndexError) as error:
        raise ModelError(f"{folder}: the model is damaged ({error}); copy it again, or train it again") from error


def _stored(model: Model) -> Stored:
    dataset, base = model.dataset, model.base
    owners = {"statistics": base, "cooccurrence": base}
    parts = {name: part for name in _PARTS if (part := getattr(owners.get(name, model), name))}
    predictors = {
        name: {"class": class_name(each), "parameters": parameters(each)} for name, each in base.predictors.items()
    }
    kept = {name: dataset.evidence[name].values_by_name() for name, kind in base.sources.items() if kind.is_kept}
    card = {
        "predictors": predictors,
        "parts": {name: parameters(part) for name, part in parts.items()},
        "stages": list(map(parameters, model.stages)),
        "optional_sources": model.optional_sources,
    }
    states = {name: learnt(part) for name, part in parts.items()}
    states |= {f"predictor-{name}": learnt(predictor) for name, predictor in base.predictors.items()}
    states["reference"] = {"direct": dataset.direct, "evidence": kept, "constraints": vars(model.constraints)}
    if model.known_stack:
        states["known_stack"]["electronic"] = dataset.electronic
    columns = [name for name in (*PROTEIN_COLUMNS, REPRESENTATIVE) if name in dataset.proteins.columns]
    return Stored(card | model.card, dataset.ontology, dataset.proteins[columns], dataset.taxonomy.nodes, states)


def _assembled(stored: Stored, allow: Collection[str]) -> Model:
    card, states = stored.card, stored.states
    dataset = Dataset(stored.proteins, stored.ontology, states["reference"]["direct"], Taxonomy(stored.taxonomy))
    if "known_stack" in card["parts"]:
        dataset.electronic = states["known_stack"]["electronic"]
    predictors = {}
    for name, entry in card["predictors"].items():
        kind = predictor_class(entry["class"], allow)
        predictors[name] = restore(kind, entry["parameters"], states[f"predictor-{name}"])
        predictors[name].dataset = dataset
    parts = {name: restore(_PARTS[name], given, states[name]) for name, given in card["parts"].items()}
    base = BaseLayer(predictors, parts.get("statistics"), parts.get("cooccurrence"), dataset)
    kept = {name: base.sources[name](**values) for name, values in states["reference"]["evidence"].items()}
    dataset.evidence = EvidenceSet(dataset.proteins, kept | {LINEAGE: Lineage.of(dataset.taxa, dataset.taxonomy)})
    _require_whole(card, parts, len(predictors))
    return Model(
        dataset,
        base,
        parts.get("stack"),
        parts["calls"],
        TaxonConstraints(**states["reference"]["constraints"]),
        tuple(restore(Stage, given, {}) for given in card["stages"]),
        parts.get("clade_inference"),
        card["optional_sources"],
        {key: value for key, value in card.items() if key not in Stored.STRUCTURE},
        known_stack=parts.get("known_stack"),
    )


def _require_whole(card: dict[str, Any], parts: dict[str, Any], n_predictors: int) -> None:
    needed = ("stack", "statistics", "cooccurrence") if n_predictors > 1 or "statistics" in parts else ()
    for key in (*(key for key in _CARD_KEYS if key not in card), *(name for name in needed if name not in parts)):
        raise KeyError(key)


def _write(stored: Stored, folder: Path) -> None:
    write_bundle(folder / "ontology.safetensors", stored.ontology.to_bundle())
    for name, state in stored.states.items():
        try:
            write_bundle(folder / f"{name}.safetensors", pack(state))
        except TypeError as error:
            raise SettingsError(f"{name} cannot be saved: {error}; keep what it learns in arrays") from error
    sums = {}
    for name, table in {"proteins": stored.proteins, "taxonomy": stored.taxonomy}.items():
        sums[name] = zlib.crc32(write_parquet(folder / f"{name}.parquet", table, is_small=True))
    write_json(folder / CARD, {"format": FORMAT_VERSION} | stored.card | {"checksums": sums})


def _read(folder: Path, card: dict[str, Any]) -> Stored:
    names = ["reference", *card["parts"], *(f"predictor-{name}" for name in card["predictors"])]
    states = {name: unpack(read_bundle(folder / f"{Path(name).name}.safetensors")) for name in names}
    ontology = Ontology.from_bundle(read_bundle(folder / "ontology.safetensors"))
    proteins, taxonomy = (
        _table(folder / f"{name}.parquet", card["checksums"][name]) for name in ("proteins", "taxonomy")
    )
    return Stored(card, ontology, proteins, taxonomy, states)


def _table(path: Path, checksum: int) -> pl.DataFrame:
    content = path.read_bytes() if path.is_file() else b""
    if zlib.crc32(content) != checksum:
        raise InputError.at(path, "the file is missing or damaged; copy it again")
    return pl.read_parquet(content)
