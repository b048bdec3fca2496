"""k-mer frequencies as a scikit-learn transformer."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import product
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from pfp.evidence.kmer_counts import ALPHABET, kmer_frequencies


class KmerFrequencies(TransformerMixin, BaseEstimator):
    """Counts of each k-mer divided by sequence length, as a sparse matrix.

    A window that holds a letter outside the twenty amino acids counts for nothing.

    Parameters
    ----------
    k : int
        The length of a k-mer, from 1 to 5.

    Examples
    --------
    >>> KmerFrequencies(k=1).transform(["AACD"]).toarray()[0, :3].tolist()
    [0.5, 0.25, 0.25]
    """

    def __init__(self, k: int = 3) -> None:
        self.k = k

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        return self

    def transform(self, X: Iterable[str]) -> sparse.csr_array:
        return kmer_frequencies(X, self.k)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(["".join(kmer) for kmer in product(ALPHABET, repeat=self.k)], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags
