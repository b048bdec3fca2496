"""A study's feature sets and hits, put in the cache for its jobs to map."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import polars as pl
import sklearn
from scipy import sparse

from pfp.features.domains import domain_matrix, load_architectures, vocabulary
from pfp.features.homology import Hits, among_copies
from pfp.features.kmers import KmerFrequencies
from pfp.features.matrix import FeatureMatrix
from pfp.features.tables import load_features
from pfp.learners.foreign import as_learner
from pfp.predictors import alignment
from pfp.store.arrays import Bundle
from pfp.store.cache import Cache
from pfp.store.digest import digest, file_digest
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Data, required
from pfp.workflows.study.plan import ALGORITHM_VERSION, Base


def _store(cache: Cache, bundle: Bundle) -> str:
    name = f"features/{digest(bundle.notes, *bundle.arrays.values())}"
    cache.get(name, lambda: bundle)
    return name


def _bundle(values: Any) -> Bundle:
    matrix = FeatureMatrix(values)
    return Bundle({"inverse_lengths": matrix.inverse_lengths}).put_sparse("rows", matrix.csr)


def store_matrix(cache: Cache, values: Any) -> str:
    return _store(cache, _bundle(values))


def store_evidence(
    name: str, proteins: pl.DataFrame, data: Data, inputs: Inputs, hits: Callable[[], Hits], threads: int
) -> str:
    """Returns the name of the cache entry."""
    if name == "alignment":
        return _store(
            inputs.cache,
            Bundle(
                vars(hits() if data.hits else among_copies(hits(), proteins["sequence"]))
                | {"lengths": proteins["sequence"].str.len_bytes().to_numpy()}
            ),
        )
    if name.endswith("mers"):
        sequences = proteins["sequence"].to_list()
        entry = f"features/{digest(ALGORITHM_VERSION, name, sequences)}"
        inputs.cache.get(entry, lambda: _bundle(KmerFrequencies(int(name[0])).transform(sequences)))
        return entry
    values: np.ndarray | sparse.csr_array
    if name == "embeddings":
        source = required(data.embeddings, "data.embeddings", "a file of embeddings or the name of a model")
        values = inputs.embedder(source, threads).of(proteins)
    elif name == "domains":
        found = load_architectures(
            inputs.file(required(data.domains, "data.domains", "a file of domains")),
            inputs.matcher(proteins),
            inputs.columns,
        )
        values = domain_matrix(found, vocabulary(found))
    else:
        path = inputs.file(required(data.features, "data.features", "a table"))
        values = load_features(path, inputs.matcher(proteins), inputs.columns)
    return store_matrix(inputs.cache, values)


def _fingerprint(estimator: Any) -> list[str]:
    """Its resolved parameters and, for a user's own class, the code."""
    parts = [estimator, *estimator.get_params().values()]
    own = {
        type(part)
        for part in parts
        if hasattr(part, "fit") and not type(part).__module__.startswith(("pfp.", "sklearn."))
    }
    files = (Path(getattr(inspect.getmodule(kind), "__file__", None) or "") for kind in own)
    return [
        joblib.hash(sklearn.clone(estimator)),
        sklearn.__version__,
        *sorted(file_digest(file) for file in files if file.is_file()),
    ]


def base_predictors(learners: Mapping[str, Any], entries: Mapping[str, str], plain: str) -> list[Base]:
    """Each learner on each feature set. On the set `plain` it keeps its own name, elsewhere it is `name@set`."""
    bases = []
    for features, entry in entries.items():
        if features == "alignment":
            bases += [Base(method, None, entry, digest(method, entry)) for method in alignment.METHODS]
            continue
        for name, estimator in learners.items():
            learner, full_name = (as_learner(name, estimator), name if features == plain else f"{name}@{features}")
            bases.append(Base(full_name, learner, entry, digest(full_name, entry, _fingerprint(estimator))))
    return bases
