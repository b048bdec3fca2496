"""A study's feature sets, put in the cache for its jobs to map, and the learners on each."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import joblib
import sklearn

from pfp.ensembles.bagged import learners_on
from pfp.evidence.base import EvidenceSet
from pfp.evidence.feature_sets import KINDS, feature_columns, feature_matrix
from pfp.evidence.matrix import FeatureMatrix
from pfp.store.arrays import Bundle
from pfp.store.cache import Cache
from pfp.store.digest import digest, file_digest
from pfp.workflows.study.plan import ALGORITHM_VERSION, Method


def _bundle(matrix: FeatureMatrix) -> Bundle:
    return Bundle({"inverse_lengths": matrix.inverse_lengths}).put_sparse("rows", matrix.csr)


def store_matrix(cache: Cache, matrix: FeatureMatrix) -> str:
    """Returns the name of the cache entry."""
    bundle = _bundle(matrix)
    cache.get(name := f"features/{digest(bundle.notes, *bundle.arrays.values())}", lambda: bundle)
    return name


def store_features(name: str, evidence: EvidenceSet, cache: Cache) -> str:
    """Returns the name of the cache entry."""
    if name in KINDS:
        return store_matrix(cache, feature_matrix(name, evidence, feature_columns(name, evidence)))
    entry = f"features/{digest(ALGORITHM_VERSION, name, evidence.proteins['sequence'].to_list())}"
    cache.get(entry, lambda: _bundle(feature_matrix(name, evidence, None)))
    return entry


def code_digests(objects: Iterable[Any]) -> list[str]:
    """Those of the modules that hold a user's own classes."""
    own = {type(each) for each in objects if not type(each).__module__.startswith(("pfp.", "sklearn."))}
    files = (Path(getattr(inspect.getmodule(kind), "__file__", None) or "") for kind in own)
    return sorted(file_digest(file) for file in files if file.is_file())


def _fingerprint(estimator: Any) -> list[str]:
    """Its resolved parameters and, for a user's own class, the code."""
    parts = [part for part in (estimator, *estimator.get_params().values()) if hasattr(part, "fit")]
    return [joblib.hash(sklearn.clone(estimator)), sklearn.__version__, *code_digests(parts)]


def learner_methods(learners: Mapping[str, Any], features: str, entry: str, plain: str) -> list[Method]:
    """Each learner on the feature set in that cache `entry`."""
    named = zip(learners_on(features, learners, plain).items(), learners.values(), strict=True)
    return [Method(name, learner, entry, digest(name, entry, _fingerprint(given))) for (name, learner), given in named]
