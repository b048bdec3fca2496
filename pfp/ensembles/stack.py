"""The stack over the whole ontology: small networks for each aspect, shared by all its terms."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from pfp.data.dataset import AspectLabels, Dataset
from pfp.data.entries import values_at
from pfp.ensembles.base_layer import BaseLayer
from pfp.ensembles.candidates import Candidates, describe, likeliest, log_odds, require_absent
from pfp.evidence.base import EvidenceSet
from pfp.predictors.base import Scored
from pfp.predictors.shared.networks import Layers, NetworkFit, fit_networks, network_outputs, new_network
from pfp.predictors.shared.transfer import View


class StackExamples(NamedTuple):
    """Candidates of one aspect for the stack to learn from: their `proteins` are rows of the dataset."""

    aspect: int
    proteins: np.ndarray
    terms: np.ndarray
    features: np.ndarray


@dataclass
class Stack:
    """It learns from out-of-fold scores. Its own are calibrated, and never exceed a parent's.

    It holds the names of its `features_` and of the `proposers_`, the scores whose mean picks each protein's
    `n_candidates` in an aspect. So what else a later release computes cannot move its scores.
    """

    widths: Sequence[int] = (64, 32)
    n_networks: int = 2
    schedule: Sequence[Sequence[float]] = ((2e-3, 3), (5e-4, 2), (1e-4, 1))
    penalty: float = 0.6
    n_candidates: int = 250
    least_blend: float = 0.008
    odds_floor: float = 0.002
    fewest_terms: int = 5
    calibration_bins: int = 40
    random_state: int = 0

    def name_features(self, scored: Scored, evidence: EvidenceSet, base: BaseLayer) -> None:
        """Take the names from proteins among which every predictor has some to score."""
        self.proposers_ = list(scored.scores)
        self.features_ = list(self.candidates(scored, evidence, base).features)

    def candidates(self, scored: Scored, evidence: EvidenceSet, base: BaseLayer) -> Candidates:
        for name in set(self.proposers_) - scored.scores.keys():
            require_absent(name, scored.absent)
        views = [scored.scores[name] for name in self.proposers_ if name in scored.scores]
        views = views or [View.of(sparse.csr_array((scored.height, len(scored.ontology))))]
        share = len(views) / len(self.proposers_)
        likely, ranks = likeliest(views, self.least_blend, share, self.n_candidates, scored.ontology)
        return describe(likely, ranks, scored, evidence, base, self.odds_floor)

    def _inputs(self, candidates: Candidates, aspect: int) -> np.ndarray:
        of_zero = float(log_odds(np.float32(0), self.odds_floor))  # type: ignore[arg-type]
        fillers = {name: of_zero for name in self.features_ if name.endswith(".odds")}
        return candidates.matrix(self.features_, candidates.span(aspect), fillers)

    def examples(self, candidates: Candidates, rows: np.ndarray, dataset: Dataset) -> list[StackExamples]:
        """`rows` are the scored proteins'. An aspect learns only from those annotated in it: of others, nothing is
        known.
        """
        found = []
        for aspect in dataset.aspects:
            span = candidates.span(aspect.index)
            proteins = rows[candidates.rows[span]]
            kept = aspect.annotated[proteins]
            features = self._inputs(candidates, aspect.index).astype(np.float16)[kept]
            found.append(StackExamples(aspect.index, proteins[kept], candidates.terms[span][kept], features))
        return found

    def fit(self, examples: Iterable[StackExamples], dataset: Dataset, threads: int) -> Self:
        parts: dict[int, list[StackExamples]] = {aspect.index: [] for aspect in dataset.aspects}
        for each in examples:
            parts[each.aspect].append(each)
        self.networks_: dict[int, list[Layers]] = {}
        self.calibration_: dict[int, np.ndarray] = {}
        for aspect in dataset.aspects:
            self._fit_aspect(aspect, parts.pop(aspect.index), threads)
        return self

    def _fit_aspect(self, aspect: AspectLabels, parts: list[StackExamples], threads: int) -> None:
        proteins = np.concatenate([each.proteins for each in parts])
        labels = values_at(aspect.labels, proteins, np.concatenate([each.terms for each in parts])) > 0
        if labels.all() or not labels.any():
            return
        features = np.concatenate([each.features for each in parts], dtype=np.float32)
        parts.clear()
        mean, scale = _standardise(features)
        # CAFA's measures count every protein alike, however many terms it has. Calibration undoes the bias.
        weights = aspect.sparseness(proteins, self.fewest_terms).astype(np.float32)
        weights /= weights.mean()
        batch_size, fits = int(np.clip(len(labels) // 150, 2, 1024)), {}
        # A protein's terms are far from independent. With few proteins, the networks would learn each by heart.
        penalty = self.penalty * batch_size / len(np.unique(proteins))
        for number in range(self.n_networks):
            network = new_network(self.widths, penalty, batch_size, self.random_state + number)
            fits[number] = NetworkFit(network, features, labels, self.schedule, weights)
        self.networks_[aspect.index] = [
            on_raw_inputs(each, mean, scale) for each in fit_networks(fits, threads).values()
        ]

    def calibrate(self, scores: sparse.csr_array, rows: np.ndarray, dataset: Dataset) -> None:
        """`scores` are its own before any calibration, for `rows` that it was not fitted on."""
        found = scores.tocoo()
        for aspect in dataset.aspects:
            kept = (dataset.ontology.aspect[found.col] == aspect.index) & aspect.annotated[rows[found.row]]
            kept &= ~dataset.ontology.is_root[found.col]
            if kept.any():
                labels = values_at(aspect.labels, rows[found.row[kept]], found.col[kept]) > 0
                self.calibration_[aspect.index] = _calibration(found.data[kept], labels, self.calibration_bins)

    def score(self, scored: Scored, evidence: EvidenceSet, base: BaseLayer) -> sparse.csr_array:
        """Proteins × terms."""
        candidates = self.candidates(scored, evidence, base)
        scores = np.zeros(len(candidates.rows))
        for aspect, networks in self.networks_.items():
            inputs = self._inputs(candidates, aspect)
            raw = np.mean([network_outputs(layers, inputs)[:, 0] for layers in networks], axis=0)
            # Calibration never falls, so it may come before propagation.
            is_calibrated = aspect in self.calibration_
            scores[candidates.span(aspect)] = np.interp(raw, *self.calibration_[aspect]) if is_calibrated else raw
        return scored.ontology.propagate(
            scored.ontology.matrix(candidates.rows, candidates.terms, scored.height, scores)
        )


def _standardise(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In place. Returns each feature's mean and scale.

    What the networks have hardly seen, such as another domain of life, must not seem a huge input. So a flag is never
    stretched much, and a feature that is constant here counts for nothing.
    """
    low, high = features.min(axis=0), features.max(axis=0)
    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    features -= mean
    spread = np.sqrt(np.einsum("ij,ij->j", features, features) / len(features)) + np.float32(0.01)
    scale = np.where(low == high, np.inf, np.maximum(spread, np.minimum(high - low, 1) / 4)).astype(np.float32)
    features /= scale
    return mean, scale


def on_raw_inputs(layers: Layers, mean: np.ndarray, scale: np.ndarray) -> Layers:
    """The network that gives, for raw inputs, what this one gives for standardised ones."""
    (weights, biases), *rest = layers
    return [[weights / scale[:, None], biases - (mean / scale) @ weights], *rest]


def _calibration(scores: np.ndarray, labels: np.ndarray, n_bins: int) -> np.ndarray:
    """Points of a rising line from raw score to observed precision."""
    from sklearn.isotonic import IsotonicRegression

    bins = np.unique((np.sqrt(scores) * n_bins).astype(int), return_inverse=True)[1]
    sizes = np.bincount(bins)
    means = np.bincount(bins, scores) / sizes
    # Made-up calls that are just as precise as they claim steady the bins that hold little.
    observed = (np.bincount(bins, labels) + 200 * means) / (sizes + 200)
    precision = IsotonicRegression().fit_transform(means, observed, sample_weight=sizes)
    return np.array([np.r_[0, means, 1], np.r_[0, precision, max(precision[-1], 0.999)]])
