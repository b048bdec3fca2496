"""The predictors that a model can hold, by name. A saved model names these and never a class."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pfp.errors import SettingsError, require_choices
from pfp.predictors import alignment
from pfp.predictors.base import Predictor
from pfp.predictors.dcgo import DcGo
from pfp.predictors.embedding_knn import EmbeddingKnn
from pfp.predictors.expression import Expression
from pfp.predictors.naive import Naive
from pfp.predictors.networks import EmbeddingNetwork, KmerNetwork
from pfp.predictors.outside import Outside

_KINDS: dict[str, type[Predictor]] = {
    "naive": Naive,
    "naive_taxon": Naive,
    **dict.fromkeys(alignment.METHODS, alignment.Alignment),
    "embedding_knn": EmbeddingKnn,
    "embedding_network": EmbeddingNetwork,
    "kmer_network": KmerNetwork,
    "dcgo": DcGo,
    "expression": Expression,
    "outside": Outside,
}
PREDICTORS = (*_KINDS, "term_ensemble")
# The key, under data or query, that supplies each kind of evidence. Expression comes from the keys under filip.
EVIDENCE_KEYS = {"hits": "hits", "embeddings": "embeddings", "architectures": "domains", "outside": "scores"}


def predictor_kind(name: str) -> type[Predictor]:
    if name in _KINDS:
        return _KINDS[name]
    # It alone needs scikit-learn to score, which takes a second to import.
    from pfp.ensembles.term_ensemble import TermEnsemble

    return TermEnsemble


def choose_predictors(wanted: Sequence[str] | None, at_hand: Collection[str]) -> list[str]:
    usable = [name for name in PREDICTORS if predictor_kind(name).needs in (None, *at_hand)]
    if wanted is None:
        return [name for name in usable if name != "term_ensemble"]
    require_choices("predictors", wanted, PREDICTORS)
    for name in set(wanted) - set(usable):
        key = EVIDENCE_KEYS.get(str(predictor_kind(name).needs))
        source = f"data.{key}{' or DIAMOND on the PATH' * (key == 'hits')}" if key else "filip.expression"
        raise SettingsError(f"the predictor {name} needs {source}")
    if set(wanted) == {"expression"}:
        raise SettingsError("expression only weighs what other predictors propose; name one of those too")
    return [name for name in usable if name in wanted]
