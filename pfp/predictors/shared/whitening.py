"""Whitening. A language model's dimensions are so correlated that a few directions would drown the rest."""

from __future__ import annotations

import numpy as np

from pfp.evidence.embeddings import principal_axes


def whitening(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A mean and a basis: `(vectors - mean) @ basis` has uncorrelated columns with a variance of about 1."""
    mean, axes, variances = principal_axes(vectors)
    # Faint directions are mostly noise, the more so with few vectors.
    damping = 0.02 + vectors.shape[1] / len(vectors)
    return mean, (axes / np.sqrt(variances + damping)).astype(np.float32)


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """In place."""
    vectors /= np.sqrt(np.vecdot(vectors, vectors))[:, None] + np.float32(1e-20)
    return vectors
