"""Multi-label networks, one an aspect, on embeddings or on 3-mers."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from pfp.data.taxa import DOMAINS
from pfp.features.kmer_counts import kmer_frequencies
from pfp.features.matrix import FeatureMatrix
from pfp.features.whitening import whitening
from pfp.predictors.base import UNKNOWN, Batch, Predictor, Scored
from pfp.predictors.layers import Lesson, Trained, layer_arrays, new_network, product, train_networks
from pfp.predictors.transfer import View

COMMON_TAXA = 24


def blur_origin(batch: Batch, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Taxa and domains, of which some are made unknown, as they are for many queries."""
    chance = random.random(len(batch))
    return np.where(chance < 0.12, UNKNOWN, batch.taxa), np.where(chance < 0.06, UNKNOWN, batch.domains)


class Network(Predictor):
    """It also sees the protein's length and origin. Terms with too few positives are left to the other predictors."""

    width: int
    fewest_positives: int
    penalty: float
    noise: float
    # Learning rates and epochs. A second fit, on more proteins, goes on from the first with all but the first stage.
    stages: tuple[tuple[float, int], ...]

    @abstractmethod
    def _vectors(self, batch: Batch) -> np.ndarray: ...

    @cached_property
    def _networks(self) -> dict[int, Any]:
        return {}

    def _inputs(self, vectors: np.ndarray, batch: Batch, taxa: np.ndarray, domains: np.ndarray) -> np.ndarray:
        arrays = self.state.arrays
        origin = np.column_stack([taxa[:, None] == arrays["taxa"], domains[:, None] == np.arange(len(DOMAINS))])
        parts = [product(vectors - arrays["mean"], arrays["basis"]), 3.0 * origin, 2 * np.log(batch.lengths / 400)]
        return np.column_stack(parts).astype(np.float32)

    def fit(self, rows: np.ndarray, seed: int, threads: int = 1) -> None:
        super().fit(rows, seed, threads)
        training, arrays = self.reference.training, self.state.arrays
        vectors = self._vectors(training)
        taxa, counts = np.unique(training.taxa[training.taxa != UNKNOWN], return_counts=True)
        arrays |= {"taxa": taxa[np.argsort(-counts, kind="stable")[:COMMON_TAXA]]}
        arrays["mean"], arrays["basis"] = whitening(vectors)
        inputs = self._inputs(vectors, training, *blur_origin(training, np.random.default_rng(seed)))
        lessons = {}
        for aspect in self.reference.aspects:
            members = rows[aspect.annotated[rows]]
            labels, key = aspect.labels[members], f"{aspect.index}.terms"
            resumed = aspect.index in self._networks
            if not resumed:
                fewest = min(self.fewest_positives, max(3, len(members) // 200))
                terms = np.flatnonzero(np.bincount(labels.indices, minlength=labels.shape[1]) >= fewest)
                if len(terms) < 2:
                    continue
                arrays[key] = terms
                size = int(np.clip(len(members) // 100, min(16, len(members)), 256))
                width = min(self.width, 64 + len(members) // 20)
                self._networks[aspect.index] = new_network((width,), self.penalty, size, seed)
            targets = labels[:, arrays[key]].astype(bool)
            lessons[aspect.index] = Lesson(
                self._networks[aspect.index], inputs[members], targets, self.stages[resumed:], noise=self.noise
            )
        self._networks |= train_networks(lessons, threads)
        for index, network in self._networks.items():
            arrays |= layer_arrays(network, str(index))
        vars(self).pop("_trained", None)

    @cached_property
    def _trained(self) -> list[tuple[Trained, np.ndarray]]:
        """Each network and its terms."""
        arrays, aspects = self.state.arrays, [each.index for each in self.reference.aspects]
        return [(Trained(arrays, str(each)), arrays[f"{each}.terms"]) for each in aspects if f"{each}.terms" in arrays]

    def score(self, batch: Batch) -> Scored:
        scored = Scored(len(batch), self.reference)
        scored.add(self.name, View.of(sparse.csr_array((len(batch), len(self.reference.ontology)))))
        inputs = self._inputs(self._vectors(batch), batch, batch.taxa, batch.domains)
        for network, terms in self._trained:
            scored.add_dense(self.name, network.outputs(inputs.T), terms)
        return scored


class EmbeddingNetwork(Network):
    needs = "embeddings"
    width, fewest_positives, stages = 768, 50, ((2e-3, 12), (5e-4, 3), (1e-4, 1))
    penalty, noise = 0.1, 0.4

    def _vectors(self, batch: Batch) -> np.ndarray:
        assert batch.embeddings is not None
        return batch.embeddings


class KmerNetwork(Network):
    """On the leading singular vectors of the 3-mer frequencies."""

    width, fewest_positives, stages = 192, 150, ((2e-3, 4), (3e-4, 1))
    penalty, noise = 0.3, 0
    COMPONENTS, SAMPLE = 96, 10_000

    def _kmers(self, batch: Batch) -> sparse.csr_array:
        # The roots of frequencies have a length of about 1.
        return kmer_frequencies(batch.proteins["sequence"]).sqrt()

    def fit(self, rows: np.ndarray, seed: int, threads: int = 1) -> None:
        if "components" not in self.state.arrays:
            from sklearn.decomposition import TruncatedSVD

            sample = self._kmers(self.reference.training.take(rows[:: 1 + len(rows) // self.SAMPLE]))
            basis = TruncatedSVD(min(self.COMPONENTS, 1 + sample.shape[0] // 30), n_iter=3, random_state=seed)
            basis.fit(sample)
            self.state.arrays["components"] = np.ascontiguousarray(basis.components_, np.float32)
        super().fit(rows, seed, threads)

    def _vectors(self, batch: Batch) -> np.ndarray:
        kmers, basis = FeatureMatrix(self._kmers(batch)), self.state.arrays["components"]
        return kmers.core.products(kmers.all_rows, basis.ravel(), len(basis)).reshape(len(basis), -1).T
