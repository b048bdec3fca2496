"""Neural networks: trained by scikit-learn, and then kept as plain arrays."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count, takewhile
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from pfp import _core

if TYPE_CHECKING:
    from sklearn.neural_network import MLPClassifier

Key = TypeVar("Key")


def new_network(layers: tuple[int, ...], penalty: float, batch_size: int, seed: int) -> MLPClassifier:
    # Scoring needs none of scikit-learn, which takes a second to import.
    from sklearn.neural_network import MLPClassifier

    return MLPClassifier(
        layers, alpha=penalty, batch_size=batch_size, random_state=seed, n_iter_no_change=10**6, warm_start=True
    )


@dataclass
class Lesson:
    """A network, what it is to learn, and so many epochs at each learning rate. A trained network goes on.

    Each epoch adds fresh `noise` to the inputs, which serves in place of the dropout that scikit-learn lacks.
    """

    network: MLPClassifier
    X: np.ndarray
    y: np.ndarray | sparse.csr_array
    stages: Sequence[tuple[float, int]]
    weights: np.ndarray | None = None
    noise: float = 0

    def give(self) -> MLPClassifier:
        network, y = self.network, self.y.toarray() if isinstance(self.y, sparse.csr_array) else self.y
        random = np.random.default_rng(network.random_state)
        for rate, epochs in self.stages:
            for together in [1] * epochs if self.noise else [epochs]:
                X = self.X + self.noise * random.standard_normal(self.X.shape, np.float32) if self.noise else self.X
                network.set_params(learning_rate_init=rate, max_iter=together, random_state=random.integers(2**31))
                network.fit(X, y, sample_weight=self.weights)
        return network


def train_networks(lessons: dict[Key, Lesson], threads: int) -> dict[Key, MLPClassifier]:
    """A thread each, largest first, which gives one result for any number of them."""
    order = sorted(lessons, key=lambda key: -np.prod(lessons[key].y.shape))
    # Never in the main thread, where scikit-learn would swallow Ctrl-C and return a half-trained network.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=UserWarning),
        ThreadPool(threads) as pool,
    ):
        trained = pool.map_async(Lesson.give, [lessons[key] for key in order], chunksize=1)
        # Under polars' signal handler, Ctrl-C does not end a wait that has no time limit.
        while not trained.ready():
            trained.wait(0.2)
        return dict(zip(order, trained.get(), strict=True))


def layer_arrays(network: MLPClassifier, prefix: str) -> dict[str, np.ndarray]:
    layers = {"weights": network.coefs_, "bias": network.intercepts_}
    return {
        f"{prefix}.{kind}{depth}": array.astype(np.float32)
        for kind in layers
        for depth, array in enumerate(layers[kind])
    }


def product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """One row alone would take another BLAS routine, and other rounding."""
    return (np.repeat(rows, 2, axis=0) @ matrix)[:1] if len(rows) == 1 else rows @ matrix


class Trained:
    """The network that `layer_arrays` kept under `prefix`. With `units`, it standardises its inputs by those."""

    def __init__(
        self, arrays: dict[str, np.ndarray], prefix: str, units: tuple[np.ndarray, np.ndarray] | None = None
    ) -> None:
        depths = takewhile(lambda depth: f"{prefix}.weights{depth}" in arrays, count())
        layers = [(arrays[f"{prefix}.weights{depth}"], arrays[f"{prefix}.bias{depth}"]) for depth in depths]
        if units:
            (mean, scale), (weights, bias) = units, layers[0]
            layers[0] = weights / scale[:, None], bias - (mean / scale) @ weights
        self._core = _core.Network([(weights.ravel(), bias) for weights, bias in layers])

    def outputs(self, columns: Iterable[np.ndarray]) -> np.ndarray:
        """Rows × outputs."""
        inputs = [np.ascontiguousarray(column, np.float32) for column in columns]
        return self._core.outputs(inputs).reshape(len(inputs[0]), -1)
