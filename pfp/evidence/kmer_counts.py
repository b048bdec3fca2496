"""k-mer frequencies, without scikit-learn, whose import would cost a prediction a second."""

from __future__ import annotations

from collections.abc import Iterable

from scipy import sparse

from pfp import _core
from pfp.errors import InputError, require_count

ALPHABET = "ACDEFGHIKLMNPQRSTVWY"
MAX_K = 5


def kmer_frequencies(sequences: Iterable[str], k: int = 3) -> sparse.csr_array:
    require_count("k", k, 1, MAX_K)
    if isinstance(sequences, str):
        raise InputError("expected a list of sequences, not one string")
    listed = list(sequences)
    return sparse.csr_array(_core.kmer_frequencies(listed, k), shape=(len(listed), len(ALPHABET) ** k))
