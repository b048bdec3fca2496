"""The sets of features that learners take, by the names that `features` gives them."""

from __future__ import annotations

from typing import Any

import numpy as np

from pfp.errors import InputError
from pfp.evidence.base import Evidence, EvidenceSet
from pfp.evidence.domains import Domains, domain_matrix, vocabulary
from pfp.evidence.embeddings import Embeddings
from pfp.evidence.features import Features
from pfp.evidence.hits import Hits
from pfp.evidence.kmer_counts import kmer_frequencies
from pfp.evidence.matrix import FeatureMatrix

# Not a matrix: it stands for the alignment predictors.
ALIGNMENT = "alignment"
# The evidence behind each set other than k-mers.
KINDS: dict[str, type[Evidence]] = {"embeddings": Embeddings, "domains": Domains, "table": Features, ALIGNMENT: Hits}


def feature_columns(name: str, evidence: EvidenceSet) -> list[Any] | None:
    """What the set's columns stand for, if that depends on the proteins."""
    if name == "domains":
        return vocabulary(evidence[Domains.kind].architectures)
    return evidence[Features.kind].names if name == "table" else None


def feature_matrix(name: str, evidence: EvidenceSet, columns: list[Any] | None) -> FeatureMatrix:
    if name not in KINDS:
        return FeatureMatrix(kmer_frequencies(evidence.proteins["sequence"], int(name[0])))
    source = evidence[KINDS[name].kind]
    if len(absent := np.flatnonzero(~source.mask)):
        problem = f"{len(absent):,} of {len(evidence):,} proteins have no {source.kind}"
        example = evidence.proteins["id"][int(absent[0])]
        raise InputError(f"{problem}, such as {example}; learners need every sequence's, under the same id")
    if name == "domains":
        return FeatureMatrix(domain_matrix(source.architectures, list(map(tuple, columns or ()))))
    return FeatureMatrix(source.columns(columns) if name == "table" else source.vectors.astype(np.float32))
