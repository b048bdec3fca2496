"""dcGO: terms associated with domains and supra-domains (Fang and Gough 2013)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from pfp.data.dataset import Dataset
from pfp.data.entries import values_at
from pfp.data.ontology import Ontology
from pfp.evidence.base import EvidenceSet
from pfp.evidence.domains import Domains, domain_matrix, vocabulary
from pfp.predictors.base import SCORE, Predictor, Scored
from pfp.predictors.shared.transfer import View


class Tests(NamedTuple):
    """For each feature and term that some protein holds together."""

    features: np.ndarray
    terms: np.ndarray
    holders: np.ndarray
    p_values: np.ndarray
    h_scores: np.ndarray


def _upper_tail(x: np.ndarray, n: np.ndarray, k: np.ndarray, m: np.ndarray) -> np.ndarray:
    """The hypergeometric P(≥ x), summed term by term for all tests at once; scipy's takes minutes here."""
    from scipy.special import gammaln

    factorials = gammaln(np.arange(n.max(initial=0) + 2) + 1.0)

    def choose(whole: np.ndarray, part: np.ndarray) -> np.ndarray:
        return factorials[whole] - factorials[part] - factorials[whole - part]

    # Sum the tail that falls away from the mean, where terms only shrink.
    upper = x * n > k * m
    at = np.where(upper, x, x - 1)
    total = np.zeros(len(x))
    live = np.flatnonzero(at >= np.maximum(0, k + m - n))
    at, n, k, m = at[live], n[live], k[live], m[live]
    mass = np.exp(choose(m, at) + choose(n - m, k - at) - choose(n, k))
    while len(live):
        total[live] += mass
        up = upper[live]
        rising = (m - at) * (k - at) / ((at + 1) * (n - m - k + at + 1))
        falling = at * (n - m - k + at) / ((m - at + 1) * (k - at + 1))
        mass, at = mass * np.where(up, rising, falling), at + np.where(up, 1, -1)
        more = mass > 1e-14 * total[live]
        live, mass, at, n, k, m = (values[more] for values in (live, mass, at, n, k, m))
    return np.where(upper, total, 1 - total).clip(0, 1)


def _z(x: np.ndarray, n: np.ndarray, k: np.ndarray, m: np.ndarray) -> np.ndarray:
    variance = k * (m / n) * (1 - m / n) * (n - k) / np.maximum(n - 1, 1)
    return (x - k * m / n) / np.sqrt(np.where(variance > 0, variance, np.inf))


def associate(features: sparse.csr_array, labels: sparse.csr_array, ontology: Ontology) -> Tests:
    """Test against all the given proteins and against those with a parent of the term, and keep the weaker result."""
    features, labels = features.astype(np.int32), labels.astype(np.int32)
    together = (features.T @ labels).tocoo()
    tested = ~ontology.is_root[together.col]
    feature, term, both = together.row[tested], together.col[tested], together.data[tested].astype(np.int64)
    parents = sparse.diags_array(labels.sum(axis=0) > 0, dtype=np.int32) @ ontology.parents.astype(np.int32)
    with_parent = (labels @ parents.T).sign()
    holders = labels.sum(axis=0).astype(np.int64)[term]
    overall = (both, np.full(len(both), labels.shape[0]), features.sum(axis=0).astype(np.int64)[feature], holders)
    within = (features.T @ with_parent).tocsr()
    relative = (
        both,
        with_parent.sum(axis=0).astype(np.int64)[term],
        values_at(within, feature, term).astype(np.int64),
        holders,
    )
    p_values = np.maximum(_upper_tail(*overall), _upper_tail(*relative))
    return Tests(feature, term, both, p_values, np.minimum(_z(*overall), _z(*relative)))


@dataclass
class DcGo(Predictor):
    """A protein's score is the sum of its features' h-scores, over the highest such sum below the root.

    No test passes for a rare domain, or for a term that most proteins have. So the stack also gets the share of a
    feature's holders that have the term, from `least_share` up, averaged over the protein's features. Holding a feature
    that an annotated protein has supports a call.
    """

    needs = Domains

    fdr: float = 0.001
    least_share: float = 0.02

    def fit(self, dataset: Dataset, rows: np.ndarray) -> Self:
        from scipy.stats import false_discovery_control

        super().fit(dataset, rows)
        ontology, known = dataset.ontology, dataset.evidence[self.source_name].architectures
        self.features_ = vocabulary(known[row] for row in rows)
        held = domain_matrix(known, self.features_)
        scores = shares = sparse.csr_array((len(self.features_), len(ontology)))
        self.holders_ = np.zeros((len(ontology.aspects), len(self.features_)), dtype=np.float32)
        for aspect in dataset.aspects:
            members = rows[aspect.annotated[rows] & (np.diff(held.indptr)[rows] > 0)]
            tests = associate(held[members], aspect.labels[members], ontology)
            kept = false_discovery_control(tests.p_values) < self.fdr
            scores += sparse.csr_array((tests.h_scores[kept], (tests.features[kept], tests.terms[kept])), scores.shape)
            self.holders_[aspect.index] = held[members].sum(axis=0)
            share = tests.holders / self.holders_[aspect.index, tests.features]
            kept = share >= self.least_share
            shares += sparse.csr_array((share[kept], (tests.features[kept], tests.terms[kept])), shares.shape)
        inherited = ontology.propagate(scores) @ sparse.diags_array(~ontology.is_root, dtype=np.float64)
        self.h_scores_ = inherited.sorted_indices().astype(np.float32)
        self.shares_ = shares.sorted_indices().astype(np.float32)
        return self

    def _held(self, evidence: EvidenceSet) -> sparse.csr_array:
        return domain_matrix(evidence[self.source_name].architectures, list(map(tuple, self.features_)))

    def score(self, evidence: EvidenceSet) -> Scored:
        ontology, held = self.dataset.ontology, self._held(evidence)
        scored, sums = Scored(len(evidence), ontology), (held @ self.h_scores_).tocoo()
        places = ontology.aspect[sums.col], sums.row
        highest = np.zeros((len(ontology.aspects), len(evidence)), dtype=np.float32)
        np.maximum.at(highest, places, sums.data)
        scored.add(SCORE, View.of(sparse.csr_array((sums.data / highest[places], sums.coords), sums.shape)))
        scored.contexts["strength"] = np.log1p(highest)

        shares, known = (held @ self.shares_).tocoo(), (self.holders_ > 0) @ held.T
        shares.data /= known[ontology.aspect[shares.col], shares.row]
        scored.add("share", View.of(shares.tocsr()))
        scored.contexts["holders"] = np.log1p(self.holders_) @ held.T / np.maximum(known, 1)
        scored.support["features"] = known.sum(axis=0)
        return scored

    def reasons(self, evidence: EvidenceSet, rows: np.ndarray, terms: np.ndarray) -> list[str | None]:
        """For each protein and term, the feature with the highest h-score, or failing that the highest share."""
        pairs = self._held(evidence)[rows].tocoo()
        h_scores, shares = (values_at(each, pairs.col, terms[pairs.row]) for each in (self.h_scores_, self.shares_))
        best = np.full(len(rows), -1)
        order = np.lexsort((shares, h_scores))[np.count_nonzero(h_scores + shares == 0) :]
        best[pairs.row[order]] = pairs.col[order]
        return ["+".join(self.features_[feature]) if feature >= 0 else None for feature in best.tolist()]
