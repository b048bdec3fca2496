"""Protein function prediction with heterogeneous ensembles."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pfp.data.ontology import Ontology as Ontology
    from pfp.ensembles.heterogeneous import HeterogeneousEnsemble as HeterogeneousEnsemble
    from pfp.features.kmers import KmerFrequencies as KmerFrequencies
    from pfp.workflows.annotation.api import annotate as annotate
    from pfp.workflows.annotation.api import train as train
    from pfp.workflows.annotation.model import load_model as load_model
    from pfp.workflows.evaluation import evaluate as evaluate
    from pfp.workflows.filip.filter import filter_by_tissue as filter_by_tissue

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "HeterogeneousEnsemble": "pfp.ensembles.heterogeneous",
    "KmerFrequencies": "pfp.features.kmers",
    "Ontology": "pfp.data.ontology",
    "annotate": "pfp.workflows.annotation.api",
    "train": "pfp.workflows.annotation.api",
    "load_model": "pfp.workflows.annotation.model",
    "evaluate": "pfp.workflows.evaluation",
    "filter_by_tissue": "pfp.workflows.filip.filter",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("pfp")
    if name not in _HOMES:
        raise AttributeError(f"module 'pfp' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
