"""Ordinary kriging: weights under which close relatives, such as one gene in three rodents, count about once."""

from __future__ import annotations

import numpy as np


def kriging_weights(
    distances: np.ndarray, overlaps: np.ndarray, noise: np.ndarray, reach: float, aligned_share: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's weights for its neighbours, which sum to 1 and may be negative, and how well they explain it.

    `distances` is a square matrix for each query, which stands first and its neighbours after it. `overlaps` is
    each neighbour's identity to the query, and `noise` the variance of its own terms. The likeness of two proteins'
    terms falls by a factor of e over a distance of `reach`, and its `aligned_share` needs an alignment.
    """
    aligned = np.sqrt(np.pad(overlaps, ((0, 0), (1, 0)), constant_values=1))
    # Two hits are taken to align as far as both do with the query.
    alignment = 1 - aligned_share + aligned_share * aligned[:, :, None] * aligned[:, None]
    likeness = np.exp(distances / -reach) * alignment
    among, with_query, diagonal = likeness[:, 1:, 1:], likeness[:, 1:, 0], np.arange(noise.shape[1])
    among[:, diagonal, diagonal] = 1 + noise
    free, level = np.linalg.solve(among, np.stack([with_query, np.ones_like(with_query)], axis=2)).transpose(2, 0, 1)
    weights = free + level * ((1 - free.sum(axis=1)) / level.sum(axis=1))[:, None]
    return weights, (weights * with_query).sum(axis=1)
