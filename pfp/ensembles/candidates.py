"""Each protein's likeliest terms, described by all that the predictors say about them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pfp.data.entries import ranks_in_rows, values_at
from pfp.data.ontology import Ontology
from pfp.data.taxa import DOMAINS
from pfp.ensembles.companions import Companions
from pfp.predictors.base import FLOOR, UNKNOWN, Batch, Scored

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


def _log_odds(scores: np.ndarray) -> np.ndarray:
    return np.log((scores + FLOOR) / (1 + 10 * FLOOR - scores))


def describe(scored: Scored, batch: Batch, term_features: np.ndarray, companions: Companions) -> dict[int, Candidates]:
    """By aspect. `term_features` has a row for every term of the ontology."""
    ontology, views = scored.reference.ontology, [scored.views[name] for name in sorted(scored.views)]
    likely, ranks = _likeliest(views, ontology)
    domains = (batch.domains == domain for domain in range(len(DOMAINS)))
    origin, found = [batch.taxa != UNKNOWN, *domains, np.log(batch.lengths)], {}
    for aspect in (each.index for each in scored.reference.aspects):
        inside = ontology.aspect[likely.col] == aspect
        rows, terms, own = likely.row[inside], likely.col[inside], likely.data[inside]
        beside = [companions.expected(likely, among, aspect) for among in (inside, ~inside)]
        scores = [values_at(view, rows, terms) for view in (*views, *beside)]
        scores += [own, *_relatives(rows, terms, own, len(batch), ontology.parents)]
        highest = np.zeros(len(batch), dtype=np.float32)
        np.maximum.at(highest, rows, own)
        about_protein = [scored.contexts[name][aspect] for name in sorted(scored.contexts)]
        about_protein += [*origin, highest, np.log1p(np.bincount(rows, own, len(batch)))]
        columns = [
            *scores,
            *map(_log_odds, scores),
            *(values_at(scored.hints[name], rows, terms) for name in sorted(scored.hints)),
            np.log1p(ranks[inside]),
            *term_features[terms].T,
            *np.repeat(np.array(about_protein, dtype=np.float32), np.bincount(rows, minlength=len(batch)), axis=1),
            *(values for features in scored.pairs for values in features(rows, terms)),
        ]
        found[aspect] = Candidates(len(batch), rows, terms, np.array(columns, dtype=np.float32).T)
    return found


def _likeliest(views: list[sparse.csr_array], ontology: Ontology) -> tuple[sparse.coo_array, np.ndarray]:
    """The views' propagated mean for each protein's best terms, and their ranks in their aspect."""
    mean = sum(views[1:], views[0]) / len(views)
    mean.data[mean.data < LEAST_BLEND] = 0
    mean.eliminate_zeros()
    blend = ontology.propagate(mean).tocoo()
    scores = (blend.data * ~ontology.is_root[blend.col]).astype(np.float32)
    # A parent stands before its child, and so wins a tie: every kept term has its parents.
    ranks = ranks_in_rows(blend.row * len(ontology.aspects) + ontology.aspect[blend.col], scores)
    kept = (ranks < MOST_CANDIDATES) & (scores > 0)
    return sparse.coo_array((scores[kept], (blend.row[kept], blend.col[kept])), blend.shape), ranks[kept]


def _relatives(
    rows: np.ndarray, terms: np.ndarray, own: np.ndarray, height: int, parents: sparse.csr_array
) -> list[np.ndarray]:
    """The lowest score among a term's parents, and the highest among its children."""
    edges = parents[terms].tocoo()
    numbers = sparse.csr_array((np.arange(1, len(rows) + 1), (rows, terms)), (height, parents.shape[0]))
    parent = values_at(numbers, rows[edges.row], edges.col) - 1
    child, parent = edges.row[parent >= 0], parent[parent >= 0]
    lowest, highest = np.ones_like(own), np.zeros_like(own)
    np.minimum.at(lowest, child, own[parent])
    np.maximum.at(highest, parent, own[child])
    return [lowest, highest]
