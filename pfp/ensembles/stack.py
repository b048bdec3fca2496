"""The stack over the whole ontology: small networks for each aspect, shared by all its terms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy import sparse

from pfp.data.entries import values_at
from pfp.data.ontology import Ontology
from pfp.ensembles.candidates import Candidates, describe
from pfp.ensembles.companions import Companions
from pfp.metrics.accretion import information_accretion
from pfp.predictors.base import AspectLabels, Batch, Reference, Scored
from pfp.predictors.layers import Lesson, Trained, layer_arrays, new_network, train_networks
from pfp.store.arrays import Bundle

LAYERS, NETWORKS = (64, 32), 2
STAGES = ((2e-3, 3), (5e-4, 2), (1e-4, 1))
CALIBRATION_BINS = 40
LEAST_SCORE = 0.01


class Stack:
    """Its scores are calibrated, and never exceed a parent's."""

    def __init__(self, reference: Reference, state: Bundle | None = None) -> None:
        self.reference, self.state = reference, state or Bundle()
        self.companions = Companions(self.state)

    def note_terms(self, rows: np.ndarray) -> None:
        """Describe each term from the labels of these training proteins."""
        ontology, labels = self.reference.ontology, self.reference.labels[rows]
        counts = np.bincount(labels.indices, minlength=len(ontology))
        children = np.bincount(ontology.parents.indices, minlength=len(ontology))
        columns = [
            np.log1p(counts),
            information_accretion(labels, ontology),
            np.minimum(ontology.level, 15),
            np.log1p(children),
        ]
        self.state.arrays["terms"] = np.array(columns, dtype=np.float32).T
        self.companions.fit(self.reference, rows)

    def candidates(self, scored: Scored, batch: Batch) -> dict[int, Candidates]:
        return describe(scored, batch, self.state.arrays["terms"], self.companions)

    def fit(self, rows: np.ndarray, parts: Iterable[dict[int, Candidates]], seed: int, threads: int) -> None:
        """`rows` are training proteins that the predictors were not fitted on, and `parts` their candidates in turn."""
        arrays, lessons, examples = self.state.arrays, {}, {}
        for aspect, (proteins, terms, features) in _examples(rows, parts, self.reference.aspects):
            key = str(aspect.index)
            labels = values_at(aspect.labels, proteins, terms) > 0
            if labels.all() or not labels.any():
                continue
            arrays[f"{key}.mean"] = features.mean(axis=0, dtype=np.float64).astype(np.float32)
            features -= arrays[f"{key}.mean"]
            squares = np.einsum("ij,ij->j", features, features)
            arrays[f"{key}.scale"] = np.sqrt(squares / len(features)) + np.float32(0.01)
            features /= arrays[f"{key}.scale"]
            # CAFA's measures count every protein alike, however many terms it has. Calibration undoes the bias.
            weights = aspect.sparseness[proteins] / aspect.sparseness[proteins].mean()
            size, weights = int(np.clip(len(labels) // 150, 2, 1024)), weights.astype(np.float32)
            for number in range(NETWORKS):
                network = new_network(LAYERS, 0.01, size, seed + number)
                lessons[f"{key}.{number}"] = Lesson(network, features, labels, STAGES, weights)
            examples[aspect.index] = proteins, terms, features, labels
        for name, network in train_networks(lessons, threads).items():
            arrays |= layer_arrays(network, name)
        for index, (proteins, terms, features, labels) in examples.items():
            blocks = np.array_split(features, 1 + len(labels) // 10**4)
            raw = np.concatenate([self._raw(index, list(block.T), standard=True) for block in blocks])
            consistent = self._consistent(proteins, terms, raw, len(self.reference.training))
            arrays[f"{index}.calibration"] = _calibration(values_at(consistent, proteins, terms), labels)

    def score(self, candidates: dict[int, Candidates], height: int) -> sparse.csr_array:
        arrays, parts = self.state.arrays, [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))]
        for aspect, found in candidates.items():
            if f"{aspect}.mean" in arrays and len(found.rows):
                raw = self._raw(aspect, found.columns)
                # Calibration never falls, so it may come before propagation.
                parts.append((found.rows, found.terms, np.interp(raw, *arrays[f"{aspect}.calibration"])))
        rows, terms, scores = map(np.concatenate, zip(*parts, strict=True))
        return published(self._consistent(rows, terms, scores, height), self.reference.ontology)

    def _raw(self, aspect: int, columns: Sequence[np.ndarray], standard: bool = False) -> np.ndarray:
        arrays = self.state.arrays
        units = None if standard else (arrays[f"{aspect}.mean"], arrays[f"{aspect}.scale"])
        networks = (Trained(arrays, f"{aspect}.{number}", units) for number in range(NETWORKS))
        return np.mean([network.outputs(columns)[:, 0] for network in networks], axis=0)

    def _consistent(self, rows: np.ndarray, terms: np.ndarray, scores: np.ndarray, height: int) -> sparse.csr_array:
        ontology = self.reference.ontology
        return ontology.propagate(sparse.csr_array((scores, (rows, terms)), (height, len(ontology))))


def published(scores: sparse.csr_array, ontology: Ontology) -> sparse.csr_array:
    """To three decimals, without roots and the faintest scores."""
    scores.data = scores.data.round(3)
    scores.data[(scores.data < LEAST_SCORE) | ontology.is_root.take(scores.indices)] = 0
    scores.eliminate_zeros()
    return scores


def _examples(
    rows: np.ndarray, parts: Iterable[dict[int, Candidates]], aspects: Sequence[AspectLabels]
) -> Iterator[tuple[AspectLabels, list[np.ndarray]]]:
    """An aspect learns only from proteins annotated in it: of the others, nothing is known."""
    pieces: dict[int, list[tuple[np.ndarray, ...]]] = {aspect.index: [] for aspect in aspects}
    for part in parts:
        for aspect in aspects:
            found = part[aspect.index]
            kept = aspect.annotated[rows[found.rows]]
            features = np.array(found.columns, dtype=np.float32).T[kept]
            pieces[aspect.index].append((rows[found.rows[kept]], found.terms[kept], features))
        rows = rows[found.height :]
    for aspect in aspects:
        yield aspect, list(map(np.concatenate, zip(*pieces.pop(aspect.index), strict=True)))


def _calibration(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Points of a rising line from raw score to observed precision."""
    from sklearn.isotonic import IsotonicRegression

    bins = np.unique((np.sqrt(scores) * CALIBRATION_BINS).astype(int), return_inverse=True)[1]
    sizes = np.bincount(bins)
    means = np.bincount(bins, scores) / sizes
    # A few made-up calls that are just as precise as they claim steady the bins that hold little.
    precision = IsotonicRegression().fit_transform(
        means, (np.bincount(bins, labels) + 20 * means) / (sizes + 20), sample_weight=sizes
    )
    return np.array([np.r_[0, means, 1], np.r_[0, precision, max(precision[-1], 0.999)]])
