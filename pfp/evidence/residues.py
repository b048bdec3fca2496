"""What a sequence's residues say by themselves: composition, hydropathy and complexity."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from pfp.evidence.kmer_counts import ALPHABET

# Kyte and Doolittle (1982), in the order of ALPHABET, and 0 for any other letter. In tenths, so that sums are exact.
_HYDROPATHY = np.array([18, 25, -35, -35, 28, -4, -32, 45, -39, 38, 19, -35, -16, -35, -45, -8, -7, 42, -9, -13, 0])
_CODES = np.full(256, len(ALPHABET), dtype=np.uint8)
_CODES[np.frombuffer(ALPHABET.encode(), np.uint8)] = np.arange(len(ALPHABET))


@dataclass
class Residues:
    """All sequences end to end: each residue's place in ALPHABET, its protein, and its position in that."""

    codes: np.ndarray
    owners: np.ndarray
    positions: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, sequences: pl.Series) -> Residues:
        lengths = sequences.str.len_bytes().to_numpy().astype(np.int32)
        codes = _CODES[np.frombuffer("".join(sequences).encode(), np.uint8)]
        owners = np.arange(len(lengths), dtype=np.int32).repeat(lengths)
        return cls(codes, owners, np.arange(len(codes), dtype=np.int32) - (lengths.cumsum() - lengths)[owners], lengths)

    def counts(self, first: int | None = None) -> np.ndarray:
        """Proteins × ALPHABET, within the `first` residues."""
        kept = slice(None) if first is None else self.positions < first
        width = len(ALPHABET) + 1
        counts = np.bincount(self.owners[kept] * width + self.codes[kept], minlength=len(self.lengths) * width)
        return counts.reshape(-1, width)[:, :-1]

    def hydropathy(self, window: int) -> np.ndarray:
        """For each residue, the mean over the window that ends there. Beyond the start, residues count as 0."""
        sums = np.append(0, _HYDROPATHY[self.codes].cumsum())
        ends = np.arange(1, len(sums))
        return (sums[ends] - sums[ends - np.minimum(self.positions + 1, window)]) / (10 * window)

    def highest(self, values: np.ndarray) -> np.ndarray:
        """Each protein's highest of one value a residue."""
        return np.maximum.reduceat(values, self.lengths.cumsum() - self.lengths)

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.owners, values, len(self.lengths))


def is_uninformative(sequences: pl.Series, fewest_residues: int, least_entropy: float) -> np.ndarray:
    """Flags sequences that are too short, mostly X, or of so few kinds of residue that they resemble anything.

    `least_entropy` is in bits a residue. Most proteins have over 4.
    """
    residues = Residues.of(sequences)
    counts = residues.counts()
    known = counts.sum(axis=1)
    shares = counts / np.maximum(known, 1)[:, None]
    entropy = -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1)
    return (known < fewest_residues) | (2 * known < residues.lengths) | (entropy < least_entropy)
