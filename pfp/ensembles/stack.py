"""The stack over the whole ontology: small networks for each aspect, shared by all its terms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from pfp.data.dataset import Dataset
from pfp.data.entries import values_at
from pfp.ensembles.base_layer import BaseLayer
from pfp.ensembles.candidates import Candidates, describe, likeliest, log_odds, require_absent
from pfp.ensembles.rescaling import rescaled
from pfp.ensembles.unknowns import Unknowns
from pfp.evidence.base import EvidenceSet
from pfp.evidence.known import Known
from pfp.predictors.base import Scored
from pfp.predictors.shared.networks import Layers, NetworkFit, fit_networks, network_outputs, new_network
from pfp.predictors.shared.transfer import View
from pfp.store.state import NOT_SAVED


class StackExamples(NamedTuple):
    """Candidates in one `situation` for the stack to learn from.

    Their `proteins` are rows of the dataset.
    """

    situation: int
    proteins: np.ndarray
    weights: np.ndarray
    labels: np.ndarray
    features: np.ndarray


class Outcomes(NamedTuple):
    scores: np.ndarray
    labels: np.ndarray


@dataclass
class Stack:
    """It learns from out-of-fold scores. Its own are calibrated, and never exceed a parent's.

    It holds the names of its `features_` and of the `proposers_`, the scores whose mean picks each protein's
    `n_candidates` in an aspect. So what else a later release computes cannot move its scores.

    With a `highest_cut`, each protein's scores are `rescaled` for CAFA's measures before they are calibrated. To save
    memory, it learns from only a sample of the candidates whose blend is under `sampled_below`.
    """

    takes_known: ClassVar[bool] = False

    widths: Sequence[int] = (64, 32)
    n_networks: int = 2
    schedule: Sequence[Sequence[float]] = ((2e-3, 3), (5e-4, 2), (1e-4, 1))
    penalty: float = 0.6
    n_candidates: int = 250
    least_blend: float = 0.008
    odds_floor: float = 0.002
    fewest_terms: int = 5
    calibration_bins: int = 40
    highest_cut: float | None = None
    random_state: int = 0
    sampled_below: float = field(default=0, metadata=NOT_SAVED)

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
        unknowns = Unknowns(evidence, scored.ontology, self.takes_known)
        likely, ranks = likeliest(views, self.least_blend, share, self.n_candidates, scored.ontology, unknowns)
        return describe(likely, ranks, scored, unknowns, base, self.odds_floor)

    def _inputs(self, candidates: Candidates, aspect: int) -> np.ndarray:
        of_zero = float(log_odds(np.float32(0), self.odds_floor))  # type: ignore[arg-type]
        fillers = {name: of_zero for name in self.features_ if name.endswith(".odds")}
        return candidates.matrix(self.features_, candidates.span(aspect), fillers)

    def examples(self, candidates: Candidates, rows: np.ndarray, dataset: Dataset) -> list[StackExamples]:
        """`rows` are the scored proteins'. An aspect learns only from those that have a term to find in it."""
        found, unknowns = [], candidates.unknowns
        to_find = unknowns.to_find(dataset, rows)
        random = np.random.default_rng([self.random_state, *rows[:1]])
        for aspect in dataset.aspects:
            span = candidates.span(aspect.index)
            places, features = candidates.rows[span], self._inputs(candidates, aspect.index).astype(np.float16)
            labels = values_at(aspect.labels, rows[places], candidates.terms[span]) > 0
            situations, counts = unknowns.situations[aspect.index, places], to_find[aspect.index, places]
            shares = (candidates.features["blend.score"][span] / max(self.sampled_below, 1e-9)).clip(0.1, 1)
            is_drawn = random.random(len(shares)) < shares
            is_used = is_drawn & (counts > 0) & self._is_fair(candidates, span, rows, dataset)
            # CAFA's measures count every protein alike, however many terms it has. Calibration undoes the bias.
            weights = (1 / np.maximum(counts, self.fewest_terms) / shares).astype(np.float32)
            for situation in np.unique(situations).tolist():
                kept = is_used & (situations == situation)
                found.append(StackExamples(situation, rows[places[kept]], weights[kept], labels[kept], features[kept]))
        return found

    def _is_fair(self, candidates: Candidates, span: slice, rows: np.ndarray, dataset: Dataset) -> np.ndarray | bool:
        """Which candidates' labels can be learnt from."""
        return True

    def fit(self, examples: Iterable[StackExamples], threads: int) -> Self:
        parts: dict[int, list[StackExamples]] = defaultdict(list)
        for each in examples:
            parts[each.situation].append(each)
        self.networks_: dict[int, list[Layers]] = {}
        self.calibration_: dict[int, np.ndarray] = {}
        for situation in sorted(parts):
            self._fit_situation(situation, parts.pop(situation), threads)
        return self

    def _fit_situation(self, situation: int, parts: list[StackExamples], threads: int) -> None:
        proteins = np.concatenate([each.proteins for each in parts])
        weights = np.concatenate([each.weights for each in parts])
        labels = np.concatenate([each.labels for each in parts])
        if labels.all() or not labels.any():
            return
        features = np.concatenate([each.features for each in parts], dtype=np.float32)
        parts.clear()
        mean, scale = _standardise(features)
        weights /= weights.mean()
        batch_size, fits = int(np.clip(len(labels) // 150, 2, 1024)), {}
        # A protein's terms are far from independent. With few proteins, the networks would learn each by heart.
        penalty = self.penalty * batch_size / len(np.unique(proteins))
        for number in range(self.n_networks):
            network = new_network(self.widths, penalty, batch_size, self.random_state + number)
            fits[number] = NetworkFit(network, features, labels, self.schedule, weights)
        self.networks_[situation] = [on_raw_inputs(each, mean, scale) for each in fit_networks(fits, threads).values()]

    def outcomes(self, scored: Scored, evidence: EvidenceSet, rows: np.ndarray, base: BaseLayer) -> dict[int, Outcomes]:
        """Its scores in each situation, and which are true if the proteins are these `rows` of the dataset."""
        found, dataset = self.score(scored, evidence, base).tocoo(), base.dataset
        unknowns = Unknowns(evidence, dataset.ontology, self.takes_known)
        cells = dataset.ontology.aspect[found.col], found.row
        is_sound = unknowns.holds(found.row, found.col) & ~dataset.ontology.is_root[found.col]
        is_sound &= unknowns.to_find(dataset, rows)[cells] > 0
        labels = values_at(dataset.propagated, rows[found.row], found.col) > 0
        flags = {situation: is_sound & (unknowns.situations[cells] == situation) for situation in self.networks_}
        return {situation: Outcomes(found.data[kept], labels[kept]) for situation, kept in flags.items()}

    def calibrate(self, batches: Sequence[dict[int, Outcomes]]) -> None:
        """On the outcomes, before any calibration, of proteins that it was not fitted on."""
        for situation in self.networks_ if batches else ():
            scores, labels = map(np.concatenate, zip(*(batch[situation] for batch in batches), strict=True))
            if len(scores):
                self.calibration_[situation] = _calibration(scores, labels, self.calibration_bins)

    def score(self, scored: Scored, evidence: EvidenceSet, base: BaseLayer) -> sparse.csr_array:
        """Proteins × terms. The proteins of the other stack have none."""
        candidates, ontology = self.candidates(scored, evidence, base), scored.ontology
        chances = ontology.matrix(candidates.rows, candidates.terms, scored.height, self._chances(candidates))
        scores, unknowns = ontology.propagate(chances), candidates.unknowns
        rows, terms = np.repeat(np.arange(scored.height), np.diff(scores.indptr)), scores.indices
        aspects = ontology.aspect.take(terms)
        if self.highest_cut:
            is_open = unknowns.holds(rows, terms) & ~ontology.is_root.take(terms)
            groups = (rows * len(ontology.aspects) + aspects)[is_open]
            scores.data[is_open] = rescaled(scores.data[is_open], groups, self.highest_cut)
        situations = self._situations(unknowns)[aspects, rows]
        # Calibration never falls, so no term overtakes its parent.
        for situation, line in self.calibration_.items():
            scores.data[situations == situation] = np.interp(scores.data[situations == situation], *line)
        return scores

    def _chances(self, candidates: Candidates) -> np.ndarray:
        chances, situations = np.zeros(len(candidates.rows)), self._situations(candidates.unknowns)
        for aspect in np.unique(candidates.aspects).tolist():
            span, inputs = candidates.span(aspect), self._inputs(candidates, aspect)
            of_pairs = situations[aspect, candidates.rows[span]]
            for situation in self.networks_.keys() & set(np.unique(of_pairs).tolist()):
                # A slice spares a copy.
                places = slice(None) if (flags := of_pairs == situation).all() else flags
                outputs = [network_outputs(layers, inputs[places])[:, 0] for layers in self.networks_[situation]]
                chances[span][places] = np.mean(outputs, axis=0)
        return chances

    def _situations(self, unknowns: Unknowns) -> np.ndarray:
        """Little data may have held no example of one of an aspect's two situations. The other then stands in."""
        situations, n_aspects = unknowns.situations, len(unknowns.situations)
        return np.where(
            np.isin(situations, list(self.networks_)), situations, (situations + n_aspects) % (2 * n_aspects)
        )

    def learnt_aspects(self, n_aspects: int) -> set[int]:
        return {situation % n_aspects for situation in self.networks_}


@dataclass
class KnownStack(Stack):
    """The stack for proteins that have known terms. An aspect of which some is known has networks of its own."""

    takes_known: ClassVar[bool] = True

    # The most proteins that it learns from, each in every situation.
    n_proteins: int = field(default=20_000, metadata=NOT_SAVED)

    def _is_fair(self, candidates: Candidates, span: slice, rows: np.ndarray, dataset: Dataset) -> np.ndarray | bool:
        """Some sources drop an electronic row once it is confirmed. Those that they list would seem never to be."""
        if dataset.lists_confirmed_electronic:
            return True
        places, terms = candidates.rows[span], candidates.terms[span]
        is_shown = values_at(candidates.unknowns.evidence[Known.kind].electronic, places, terms) > 0
        return ~is_shown | (values_at(dataset.electronic, rows[places], terms) == 0)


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
