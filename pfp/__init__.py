"""Protein function prediction with heterogeneous ensembles."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pfp.data.ontology import Ontology as Ontology
    from pfp.ensembles.heterogeneous import HeterogeneousEnsemble as HeterogeneousEnsemble
    from pfp.evidence.base import Evidence as Evidence
    from pfp.evidence.kmers import KmerFrequencies as KmerFrequencies
    from pfp.model.folder import load_model as load_model
    from pfp.predictors.base import Predictor as Predictor
    from pfp.workflows.annotation.api import annotate as annotate
    from pfp.workflows.annotation.api import predict as predict
    from pfp.workflows.annotation.api import train as train
    from pfp.workflows.annotation.entry import enter_cafa as enter_cafa
    from pfp.workflows.evaluation import evaluate as evaluate
    from pfp.workflows.filip.entry import filip as filip
    from pfp.workflows.filip.filter import filter_by_tissue as filter_by_tissue

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "Evidence": "pfp.evidence.base",
    "HeterogeneousEnsemble": "pfp.ensembles.heterogeneous",
    "KmerFrequencies": "pfp.evidence.kmers",
    "Ontology": "pfp.data.ontology",
    "Predictor": "pfp.predictors.base",
    "annotate": "pfp.workflows.annotation.api",
    "predict": "pfp.workflows.annotation.api",
    "train": "pfp.workflows.annotation.api",
    "enter_cafa": "pfp.workflows.annotation.entry",
    "load_model": "pfp.model.folder",
    "evaluate": "pfp.workflows.evaluation",
    "filip": "pfp.workflows.filip.entry",
    "filter_by_tissue": "pfp.workflows.filip.filter",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("pfp")
    if name not in _HOMES:
        raise AttributeError(f"module 'pfp' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
