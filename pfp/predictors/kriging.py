"""Ordinary kriging: weights under which close relatives, such as one gene in three rodents, count about once."""

from __future__ import annotations

import numpy as np

# The distance over which the likeness of two proteins' terms falls by a factor of e.
REACH = 0.6


def kriging_weights(distances: np.ndarray, overlaps: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each query's weights for its neighbours, which sum to 1 and may be negative, and how well they explain it.

    `distances` is a square matrix for each query, which stands first and its neighbours after it. `overlaps` is
    each neighbour's identity to the query, and `noise` the variance of its own terms.
    """
    aligned = np.sqrt(np.pad(overlaps, ((0, 0), (1, 0)), constant_values=1))
    # Half of the likeness needs an alignment. Two hits are taken to align as far as both do with the query.
    likeness = np.exp(distances / -REACH) * (0.5 + 0.5 * aligned[:, :, None] * aligned[:, None])
    among, with_query, diagonal = likeness[:, 1:, 1:], likeness[:, 1:, 0], np.arange(noise.shape[1])
    among[:, diagonal, diagonal] = 1 + noise
    free, level = np.linalg.solve(among, np.stack([with_query, np.ones_like(with_query)], axis=2)).transpose(2, 0, 1)
    weights = free + level * ((1 - free.sum(axis=1)) / level.sum(axis=1))[:, None]
    return weights, (weights * with_query).sum(axis=1)
