"""Each protein's likeliest terms, described by all that the predictors say about them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pfp.data.entries import values_at
from pfp.data.taxa import DOMAINS
from pfp.predictors.base import FLOOR, UNKNOWN, Batch, Reference, Scored

MOST_CANDIDATES = 250
LEAST_BLEND = 0.008


@dataclass
class Candidates:
    """Pairs of one of `height` proteins and a term of one aspect, with a row of features each."""

    height: int
    rows: np.ndarray
    terms: np.ndarray
    features: np.ndarray


def merge(parts: Sequence[Scored]) -> Scored:
    merged = Scored(parts[0].height, parts[0].reference)
    for part in parts:
        merged.views |= part.views
        merged.hints |= part.hints
        merged.contexts |= part.contexts
        merged.pairs += part.pairs
    return merged


def _log(scores: np.ndarray) -> np.ndarray:
    return np.log(scores + FLOOR) - np.log(1 + 10 * FLOOR - scores)


def describe(scored: Scored, batch: Batch, reference: Reference, term_features: np.ndarray) -> dict[int, Candidates]:
    """By aspect. `term_features` has a row for every term of the ontology."""
    ontology, views = reference.ontology, [scored.views[name] for name in sorted(scored.views)]
    mean = (sum(views[1:], views[0]) / len(views)).astype(np.float64)
    mean.data[mean.data < LEAST_BLEND] = 0
    mean.eliminate_zeros()
    blend = ontology.propagate(mean).tocoo()
    origin = [
        batch.taxa != UNKNOWN,
        *(batch.domains == domain for domain in range(len(DOMAINS))),
        np.log(batch.lengths),
    ]
    found = {}
    for aspect in reference.aspects:
        inside = np.flatnonzero((ontology.aspect[blend.col] == aspect.index) & ~ontology.is_root[blend.col])
        # A stable sort puts a parent before a child of equal score, so every kept term has its parents.
        inside = inside[np.argsort(2.0 * blend.row[inside] - blend.data[inside].astype(np.float32), kind="stable")]
        ranks = np.arange(len(inside)) - np.searchsorted(blend.row[inside], blend.row[inside])
        order = np.argsort(inside[ranks < MOST_CANDIDATES])
        inside, ranks = inside[ranks < MOST_CANDIDATES][order], ranks[ranks < MOST_CANDIDATES][order]
        rows, terms, own = blend.row[inside], blend.col[inside], blend.data[inside]

        scores = [
            *(values_at(view, rows, terms) for view in views),
            own,
            *_relatives(rows, terms, own, len(batch), ontology.parents),
        ]
        highest = np.zeros(len(batch))
        np.maximum.at(highest, rows, own)
        about_protein = [scored.contexts[name][aspect.index] for name in sorted(scored.contexts)]
        about_protein += [*origin, highest, np.log1p(np.bincount(rows, own, len(batch)))]
        columns = [
            *scores,
            *map(_log, scores),
            *(values_at(scored.hints[name], rows, terms) for name in sorted(scored.hints)),
            np.log1p(ranks),
            *term_features[terms].T,
            *(each[rows] for each in about_protein),
        ]
        columns += [values for features in scored.pairs for values in features(rows, terms)]
        found[aspect.index] = Candidates(len(batch), rows, terms, np.array(columns, dtype=np.float32).T)
    return found


def _relatives(
    rows: np.ndarray, terms: np.ndarray, own: np.ndarray, height: int, parents: sparse.csr_array
) -> list[np.ndarray]:
    """The lowest score among a term's parents, and the highest among its children."""
    edges = parents[terms].tocoo()
    numbers = sparse.csr_array((np.arange(1, len(rows) + 1), (rows, terms)), (height, parents.shape[0]))
    parent = values_at(numbers, rows[edges.row], edges.col) - 1
    child, parent = edges.row[parent >= 0], parent[parent >= 0]
    lowest, highest = np.ones(len(rows)), np.zeros(len(rows))
    np.minimum.at(lowest, child, own[parent])
    np.maximum.at(highest, parent, own[child])
    return [lowest, highest]
