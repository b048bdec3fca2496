"""Sequences that cannot have a function, which show how much evidence chance alone gives."""

from __future__ import annotations

import numpy as np
import polars as pl


def decoy_sequences(sequences: pl.Series, random: np.random.Generator) -> pl.Series:
    """Each with its residues shuffled after the first, which keeps its length and its composition."""
    decoys = []
    for sequence in sequences:
        residues = np.frombuffer(sequence.encode(), np.uint8)
        decoys.append(sequence[0] + random.permutation(residues[1:]).tobytes().decode())
    return pl.Series("sequence", decoys, dtype=pl.String)
