"""Annotations carried over from alignment hits."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from pfp.features.homology import Hits
from pfp.predictors.base import AspectLabels, Batch, Predictor, Scored
from pfp.predictors.transfer import Transfer, View

METHODS = ("blast", "diamond_score", "alignment_knn")
MOST_HITS = 50


def transfer(
    method: str, hits: Hits, labels: sparse.csr_array, query_lengths: np.ndarray, subject_lengths: np.ndarray
) -> View:
    """Scores of queries × terms from `hits`, which must hold only subjects whose `labels` may be used.

    `blast` is the highest identity of a hit with the term, and `diamond_score` the bit-score share of those
    hits. `alignment_knn` also weighs a hit by its identities over the longer sequence's length.
    """
    carried = Transfer(hits.query, hits.subject, labels, len(query_lengths))
    if method == "blast":
        return carried.highest(hits.identity)
    weights = hits.bits.astype(np.float64)
    if method == "alignment_knn":
        weights *= overall_identity(hits, query_lengths, subject_lengths)
    return carried.share(weights)


def overall_identity(hits: Hits, query_lengths: np.ndarray, subject_lengths: np.ndarray) -> np.ndarray:
    return hits.identity * hits.length / np.maximum(query_lengths[hits.query], subject_lengths[hits.subject])


class Alignment(Predictor):
    """One of `METHODS`, in each aspect over the hits that are annotated in it."""

    needs = "hits"

    def score(self, batch: Batch) -> Scored:
        assert batch.hits is not None
        reference, scored = self.reference, Scored(len(batch), self.reference)
        for aspect in reference.aspects:
            hits = batch.hits.where((self.fitted & aspect.annotated)[batch.hits.subject]).best(MOST_HITS)
            scored.add(self.name, transfer(self.name, hits, aspect.labels, batch.lengths, reference.lengths))
            overall = overall_identity(hits, batch.lengths, reference.lengths)
            closeness = {"identity": hits.identity, "overall_identity": overall, "bits": np.log1p(hits.bits)}
            for name, values in closeness.items():
                # ufunc.at is slow unless both types are the same.
                np.maximum.at(scored.context(name, aspect), hits.query, values.astype(np.float32))
            scored.context("hits", aspect)[:] = np.log1p(np.bincount(hits.query, minlength=len(batch)))
            if self.name == "alignment_knn":
                carried = Transfer(hits.query, hits.subject, aspect.labels, len(batch))
                weights = np.sqrt(hits.bits) * overall * self._likeness(aspect, batch, hits)
                scored.add("alignment_alike", carried.share(weights))
                scored.hint("best_overall_identity", carried.highest(overall))
                scored.hint("best_bits", carried.highest(closeness["bits"]))
                scored.count("hits_with_term", carried.total(np.ones(len(overall))))
        return scored

    def _likeness(self, aspect: AspectLabels, batch: Batch, hits: Hits) -> np.ndarray:
        """How like a query's a hit's annotations should be: curators' habits follow the organism."""
        taxon, domain = batch.origins(hits.query).shared_with(self.reference.training.origins(hits.subject))
        return aspect.sparseness[hits.subject] * (1 + domain + 4 * taxon)
