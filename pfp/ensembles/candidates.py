"""Each protein's likeliest terms, described by all that the predictors say about them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar

import numpy as np
from scipy import sparse

from pfp.data.entries import best_in_rows, row_starts
from pfp.data.ontology import Ontology
from pfp.data.taxa import DOMAINS
from pfp.ensembles.companions import Companions
from pfp.predictors.base import FLOOR, UNKNOWN, Batch, Scored
from pfp.predictors.transfer import Transfer, View, mean_of, sample

MOST_CANDIDATES = 250
LEAST_BLEND = 0.008
T = TypeVar("T")


@dataclass
class Candidates:
    """Pairs of one of `height` proteins and a term of one aspect, and a column for each of their features."""

    height: int
    rows: np.ndarray
    terms: np.ndarray
    columns: list[np.ndarray]


def merge(parts: Sequence[Scored]) -> Scored:
    merged = Scored(parts[0].height, parts[0].reference)
    for part in parts:
        merged.views |= part.views
        merged.hints |= part.hints
        merged.counts |= part.counts
        merged.contexts |= part.contexts
        merged.pairs += part.pairs
    return merged


def _log_odds(scores: np.ndarray) -> np.ndarray:
    odds = scores + FLOOR
    odds /= 1 + 10 * FLOOR - scores
    return np.log(odds, out=odds)


def _by_name(named: dict[str, T]) -> list[T]:
    return [named[name] for name in sorted(named)]


def describe(scored: Scored, batch: Batch, term_features: np.ndarray, companions: Companions) -> dict[int, Candidates]:
    """By aspect. `term_features` has a row for every term of the ontology."""
    ontology, height, aspects = scored.reference.ontology, len(batch), [each.index for each in scored.reference.aspects]
    views, hints, counts = map(_by_name, (scored.views, scored.hints, scored.counts))
    likely, ranks = _likeliest(views, ontology)
    aspect_of = ontology.aspect.take(likely.col).astype(np.int32)
    for within in (True, False):
        expected = (companions.expected(likely, (aspect_of == aspect) == within, aspect) for aspect in aspects)
        views.append(reduce(View.beside, expected))
    relatives = [
        Transfer(likely.row, likely.col, ontology.children, height).highest(1 - likely.data),
        Transfer(likely.row, likely.col, ontology.parents, height).highest(likely.data),
    ]

    # From here on, pairs stand in groups: by aspect, and then by protein.
    order = np.argsort(aspect_of, kind="stable")
    rows, terms, own = likely.row[order], likely.col[order], likely.data[order]
    groups = aspect_of[order] * height + rows
    starts = row_starts(groups, len(ontology.aspects) * height)
    said = sample([*views, *relatives, *hints, *counts], groups, terms, rounds=len(ontology.aspects))
    viewed, (doubt_of_parents, best_child), hinted, counted = np.split(said, np.cumsum([len(views), 2, len(hints)]))
    scores = [*viewed, own, 1 - doubt_of_parents, best_child]
    columns = [
        *scores,
        *map(_log_odds, scores),
        *hinted,
        *np.log(1 + counted),
        np.log(1 + ranks[order], dtype=np.float32),
        *term_features.T.take(terms, axis=1),
        *np.repeat(_about_groups(scored, batch, groups, own), np.diff(starts), axis=1),
        *(values for features in scored.pairs for values in features(rows, terms)),
    ]
    spans = {aspect: slice(starts[aspect * height], starts[(aspect + 1) * height]) for aspect in aspects}
    return {
        aspect: Candidates(height, rows[span], terms[span], [column[span] for column in columns])
        for aspect, span in spans.items()
    }


def _about_groups(scored: Scored, batch: Batch, groups: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Features × aspects and proteins."""
    aspects = len(scored.reference.ontology.aspects)
    domains = (batch.domains == domain for domain in range(len(DOMAINS)))
    origin = np.tile([batch.taxa != UNKNOWN, *domains, np.log(batch.lengths)], aspects)
    highest = np.zeros(aspects * len(batch), dtype=np.float32)
    np.maximum.at(highest, groups, own)
    total = np.log1p(np.bincount(groups, own, len(highest)))
    return np.array([*map(np.ravel, _by_name(scored.contexts)), *origin, highest, total], dtype=np.float32)


def _likeliest(views: list[View], ontology: Ontology) -> tuple[sparse.coo_array, np.ndarray]:
    """The views' propagated mean for each protein's best terms, and their ranks in their aspect."""
    blend = ontology.propagate(mean_of(views, LEAST_BLEND)).tocoo()
    scores = (blend.data * ~ontology.is_root.take(blend.col)).astype(np.float32)
    starts = ontology.aspect_starts(blend)
    # A parent stands before its child, and so wins a tie: every kept term has its parents.
    best, sizes = best_in_rows(starts, scores, MOST_CANDIDATES), np.diff(starts).clip(max=MOST_CANDIDATES)
    ranks = np.full(len(scores), -1, dtype=np.int32)
    ranks[best] = np.arange(len(best)) - np.repeat(sizes.cumsum() - sizes, sizes)
    kept = np.flatnonzero((ranks >= 0) & (scores > 0))
    return sparse.coo_array((scores[kept], (blend.row[kept], blend.col[kept])), blend.shape), ranks[kept]
