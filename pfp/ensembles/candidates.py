"""Each protein's likeliest terms, described by name by all that the first layer says about them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

from pfp.data.entries import best_in_rows
from pfp.data.ontology import Ontology
from pfp.data.taxa import DOMAINS
from pfp.data.taxonomy import VIRUSES
from pfp.ensembles.base_layer import BaseLayer
from pfp.ensembles.unknowns import Unknowns
from pfp.errors import ModelError
from pfp.evidence.base import EvidenceSet
from pfp.evidence.lineage import LINEAGE
from pfp.predictors.base import Scored
from pfp.predictors.shared.transfer import Transfer, View, mean_of, sample

Columns = dict[str, np.ndarray]


@dataclass
class Candidates:
    """Pairs of a protein's row and a term, by aspect and then by protein, and a column for each feature.

    The features of `absent` predictors are not there, and count as those of a protein without evidence would.
    """

    rows: np.ndarray
    terms: np.ndarray
    aspects: np.ndarray
    features: Columns
    absent: set[str]
    unknowns: Unknowns

    def span(self, aspect: int) -> slice:
        return slice(*np.searchsorted(self.aspects, [aspect, aspect + 1]))

    def matrix(self, names: Sequence[str], span: slice, fillers: dict[str, float]) -> np.ndarray:
        """Pairs × the named features."""
        columns = np.empty((len(names), span.stop - span.start), dtype=np.float32)
        for column, name in zip(columns, names, strict=True):
            if name not in self.features:
                require_absent(name, self.absent)
            column[:] = self.features[name][span] if name in self.features else fillers.get(name, 0)
        return columns.T


def require_absent(name: str, absent: set[str]) -> None:
    """Raise unless the feature is lacking because its predictor had no evidence."""
    if name.partition(".")[0] not in absent:
        raise ModelError(f"the model needs the feature {name}, which this release does not compute; train it again")


def likeliest(
    views: list[View], least: float, share: float, most: int, ontology: Ontology, unknowns: Unknowns
) -> tuple[sparse.coo_array, np.ndarray]:
    """The blend of each protein's `most` best `unknowns` in each aspect, and their ranks there.

    The blend is the propagated mean of the `views`, from `least` up. They are this `share` of those that it is over,
    and the others are 0.
    """
    blend = ontology.propagate(mean_of(views, least / share)).tocoo()
    scores = (share * blend.data * ~ontology.is_root.take(blend.col)).astype(np.float32)
    scores *= unknowns.holds(blend.row, blend.col)
    starts = ontology.aspect_starts(blend)
    # A parent stands before its child, and so wins a tie: every kept term has its parents.
    best, sizes = best_in_rows(starts, scores, most), np.diff(starts).clip(max=most)
    ranks = np.full(len(scores), -1, dtype=np.int32)
    ranks[best] = np.arange(len(best)) - np.repeat(sizes.cumsum() - sizes, sizes)
    kept = np.flatnonzero((ranks >= 0) & (scores > 0))
    return sparse.coo_array((scores[kept], (blend.row[kept], blend.col[kept])), blend.shape), ranks[kept]


def log_odds(scores: np.ndarray, floor: float) -> np.ndarray:
    """Finite at 0 and at 1."""
    return np.log((scores + np.float32(floor)) / (np.float32(1 + 10 * floor) - scores))


def describe(
    likely: sparse.coo_array, ranks: np.ndarray, scored: Scored, unknowns: Unknowns, base: BaseLayer, floor: float
) -> Candidates:
    """The `likely` terms with their features. Each score comes with its log odds, under its name and `.odds`."""
    assert base.statistics is not None
    aspect_of = scored.ontology.aspect.take(likely.col).astype(np.int32)
    order = np.argsort(aspect_of, kind="stable")
    rows, terms, aspects, blend = likely.row[order], likely.col[order], aspect_of[order], likely.data[order]
    groups = aspects * scored.height + rows

    def at_pairs(views: dict[str, View]) -> Columns:
        values: Any = sample(list(views.values()), groups, terms, rounds=len(scored.ontology.aspects)) if views else []
        return dict(zip(views, values, strict=True))

    views = scored.scores | _cooccurring("cooccurrence", likely, base)
    if unknowns.are_of_known:
        views |= _cooccurring("with_known", unknowns.known.tocoo(), base)
        likely = (likely + unknowns.known).astype(np.float32).tocoo()
    scores = at_pairs(views | _relatives(likely, scored.ontology))
    scores |= {"blend.score": blend, "blend.lowest_parent": 1 - scores.pop("blend.doubt_of_parents")}
    by_group = scored.contexts | _about_blend(groups, blend, scored)
    features = {
        **scores,
        **{f"{name}.odds": log_odds(values, floor) for name, values in scores.items()},
        **at_pairs(scored.hints),
        **{name: np.log1p(values) for name, values in at_pairs(scored.counts).items()},
        "blend.rank": np.log1p(ranks[order], dtype=np.float32),
        **{f"term.{name}": values.take(terms) for name, values in base.statistics.columns_.items()},
        **{name: values.take(groups) for name, values in by_group.items()},
        **{name: values.take(rows) for name, values in _about_proteins(unknowns.evidence, base).items()},
        **{name: feature(rows, terms) for name, feature in scored.pairs.items()},
    }
    return Candidates(rows, terms, aspects, features, scored.absent, unknowns)


def _cooccurring(prefix: str, likely: sparse.coo_array, base: BaseLayer) -> dict[str, View]:
    """How often each term goes with the protein's `likely` terms, in its own aspect and in the others."""
    assert base.cooccurrence is not None
    views, aspect_of = {}, base.dataset.ontology.aspect.take(likely.col)
    for name, is_within in {f"{prefix}.within": True, f"{prefix}.across": False}.items():
        aspects = base.cooccurrence.shares_
        parts = (base.cooccurrence.expected(likely, (aspect_of == each) == is_within, each) for each in aspects)
        views[name] = reduce(View.beside, parts)
    return views


def _relatives(likely: sparse.coo_array, ontology: Ontology) -> dict[str, View]:
    height = likely.shape[0]
    return {
        "blend.doubt_of_parents": Transfer(likely.row, likely.col, ontology.children, height).highest(1 - likely.data),
        "blend.best_child": Transfer(likely.row, likely.col, ontology.parents, height).highest(likely.data),
    }


def _about_blend(groups: np.ndarray, blend: np.ndarray, scored: Scored) -> Columns:
    """Its highest and its sum, for each aspect and protein."""
    highest = np.zeros(len(scored.ontology.aspects) * scored.height, dtype=np.float32)
    np.maximum.at(highest, groups, blend)
    return {"blend.highest": highest, "blend.total": np.log1p(np.bincount(groups, blend, len(highest)))}


def _about_proteins(evidence: EvidenceSet, base: BaseLayer) -> Columns:
    assert base.statistics is not None
    lineage = evidence[LINEAGE]
    return {
        "protein.length": np.log(evidence.lengths),
        "protein.taxon_known": np.isin(lineage.taxa, base.statistics.taxa_),
        "protein.lineage_depth": lineage.depth,
        "protein.virus": lineage.clades[:, 0] == VIRUSES,
        **{f"protein.{name}": flags for name, flags in zip(DOMAINS, lineage.domains_of_life.T, strict=True)},
        **{f"has.{name}": evidence.mask(name) for name in base.sources},
    }
