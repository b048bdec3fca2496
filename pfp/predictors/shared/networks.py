"""Neural networks: trained by scikit-learn, and then kept as plain arrays."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

if TYPE_CHECKING:
    from sklearn.neural_network import MLPClassifier

Key = TypeVar("Key")
# Each layer's weights, as inputs × outputs, and its biases.
Layers = list[list[np.ndarray]]


def new_network(widths: Sequence[int], penalty: float, batch_size: int, seed: int) -> MLPClassifier:
    # Scoring needs none of scikit-learn, which takes a second to import.
    from sklearn.neural_network import MLPClassifier

    # A generator, unlike a seed, shuffles each epoch anew.
    random = np.random.RandomState(seed)
    return MLPClassifier(
        tuple(widths), alpha=penalty, batch_size=batch_size, max_iter=1, random_state=random, warm_start=True
    )


@dataclass
class NetworkFit:
    """A network, what it is to learn, and a `schedule` of so many epochs at each learning rate.

    A trained network goes on. Each epoch adds fresh `noise` to the inputs, in place of the dropout that scikit-learn
    lacks.
    """

    network: MLPClassifier
    X: np.ndarray
    y: np.ndarray | sparse.csr_array
    schedule: Sequence[Sequence[float]]
    weights: np.ndarray | None = None
    noise: float = 0

    def run(self) -> Layers:
        network = self.network
        y = self.y.toarray() if isinstance(self.y, sparse.csr_array) else self.y
        random = np.random.default_rng(network.random_state.randint(2**31))
        for rate, epochs in self.schedule:
            network.set_params(learning_rate_init=rate)
            for epoch in range(int(epochs)):
                X = self.X + self.noise * random.standard_normal(self.X.shape, np.float32) if self.noise else self.X
                # fit starts Adam at the new rate, and partial_fit keeps its moments.
                step = network.partial_fit if epoch else network.fit
                step(X, y, sample_weight=self.weights)
        layers = zip(network.coefs_, network.intercepts_, strict=True)
        return [[weights.astype(np.float32), biases.astype(np.float32)] for weights, biases in layers]


def fit_networks(fits: dict[Key, NetworkFit], threads: int) -> dict[Key, Layers]:
    """A thread each, largest first, which gives one result for any number of them."""
    order = sorted(fits, key=lambda key: -np.prod(fits[key].y.shape))
    # Never in the main thread, where scikit-learn would swallow Ctrl-C and return a half-trained network.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=UserWarning),
        ThreadPool(threads) as pool,
    ):
        trained = pool.map_async(NetworkFit.run, [fits[key] for key in order], chunksize=1)
        # Under polars' signal handler, Ctrl-C does not end a wait that has no time limit.
        while not trained.ready():
            trained.wait(0.2)
        return dict(zip(order, trained.get(), strict=True))


def network_outputs(layers: Layers, inputs: np.ndarray) -> np.ndarray:
    """Rows × outputs, through rectified hidden layers and a sigmoid."""
    for depth, (weights, biases) in enumerate(layers):
        inputs = (np.maximum(inputs, 0, out=inputs) if depth else inputs) @ weights
        inputs += biases
    return 0.5 + 0.5 * np.tanh(inputs / 2)
