"""The rows of predictions.tsv: each score with its term's name and its evidence."""

from __future__ import annotations

import numpy as np
import polars as pl

from pfp.data.entries import best_in_rows, row_starts, values_at
from pfp.data.ontology import Ontology
from pfp.evidence.base import EvidenceSet
from pfp.evidence.hits import Hits
from pfp.evidence.known import Known
from pfp.model.calls import MODEL, NONE
from pfp.model.model import Model
from pfp.predictors.base import Scored
from pfp.predictors.dcgo import DcGo
from pfp.predictors.shared.transfer import Transfer, sample

# GO's rules 5 and 8: these say too little to be annotated to directly.
_TOO_GENERAL, _TOO_GENERAL_SUBSET = ("GO:0005488", "GO:0005515"), "gocheck_do_not_annotate"


def may_be_annotated(ontology: Ontology) -> np.ndarray:
    flags = ~pl.Series(ontology.ids).is_in(_TOO_GENERAL).to_numpy()
    flags[ontology.subsets.get(_TOO_GENERAL_SUBSET, [])] = False
    return flags


class RowMaker:
    """`thresholds` make a call in each aspect, and `allowed` flags the terms that may appear."""

    def __init__(self, model: Model, thresholds: dict[str, float], allowed: np.ndarray) -> None:
        self.model, self.allowed, self.ontology = model, allowed, model.dataset.ontology
        self.thresholds = np.array([thresholds[aspect] for aspect in self.ontology.aspects])[self.ontology.aspect]
        self.is_annotatable = may_be_annotated(self.ontology)
        self.terms, self.names, self.aspects = map(
            pl.Series, (self.ontology.ids, self.ontology.names, self.ontology.aspects)
        )

    def rows(self, evidence: EvidenceSet, scored: Scored) -> tuple[pl.DataFrame, np.ndarray]:
        """The rows, each with its protein's `record`, and each protein's place in SUPPORTS.

        They go by protein and aspect, then by falling score, and a parent before its child.
        """
        found = self.model.scores(evidence, scored).tocoo()
        order = best_in_rows(self.ontology.aspect_starts(found), found.data, len(self.ontology))
        order = order[self.allowed.take(found.col.take(order))]
        rows, terms, scores = (each.take(order) for each in (found.row, found.col, found.data))
        known = evidence.sources.get(Known.kind)
        is_known = values_at(known.labels, rows, terms) > 0 if known else np.zeros(len(rows), dtype=bool)
        support = self.model.calls.support(evidence, scored, self.model.predictors)
        called = is_known | ((scores >= self.thresholds.take(terms)) & (support[rows] != NONE))
        called, specific, support = self._calls(rows, terms, called, support)
        columns = {
            "protein": evidence.proteins["shown"].gather(rows),
            "term": self.terms.gather(terms),
            "score": _thousandths(scores),
            "name": self.names.gather(terms),
            "aspect": self.aspects.gather(self.ontology.aspect.take(terms)),
            "called": called,
            "specific": specific,
        }
        if known:
            columns["new"] = ~is_known
        if Hits.kind in self.model.base.sources:
            columns |= self._best_hits(evidence.sources.get(Hits.kind) or Hits.none(len(evidence)), rows, terms)
        if isinstance(dcgo := self.model.predictors.get("dcgo"), DcGo):
            reasons = [None] * len(rows) if "dcgo" in scored.absent else dcgo.reasons(evidence, rows, terms)
            columns["domain"] = pl.Series(reasons, dtype=pl.String)
        own = self.model.base.own_scores(scored)
        columns |= dict(zip(own, map(_thousandths, sample(list(own.values()), rows, terms)), strict=True))
        return pl.DataFrame(columns | {"record": evidence.proteins["record"].gather(rows)}), support

    def _calls(
        self, rows: np.ndarray, terms: np.ndarray, called: np.ndarray, support: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which rows stay calls, which of those are the most specific that GO allows, and each protein's support."""
        named = called & self.is_annotatable.take(terms)
        parents = Transfer(rows[named], terms[named], self.ontology.parents, len(support)).highest(np.ones(named.sum()))
        specific = named & (values_at(self.ontology.propagate(parents.matrix()), rows, terms) == 0)
        # "Protein binding" alone is no annotation.
        is_annotated = (
            np.bincount(rows[specific if self.model.calls.needs_support else called], minlength=len(support)) > 0
        )
        return called & is_annotated[rows], specific, np.where(is_annotated, support.clip(MODEL), NONE)

    def _best_hits(self, hits: Hits, rows: np.ndarray, terms: np.ndarray) -> dict[str, pl.Series]:
        """For each protein and term, the strongest hit that has the term."""
        dataset, height = self.model.dataset, len(hits.mask)
        hits = hits.significant()
        # Hits are sorted best first, so counting from the end makes the best the highest.
        ends = row_starts(hits.query, height)[1:]
        from_end = ends[hits.query] - np.arange(len(hits.query))
        views = [
            Transfer(hits.query, hits.subject, aspect.labels, height).highest(from_end) for aspect in dataset.aspects
        ]
        best_from_end = sample(views, rows, terms).max(axis=0).astype(np.int32)
        best = pl.Series(np.where(best_from_end > 0, ends.take(rows) - best_from_end, -1)).replace(-1, None)
        subjects = pl.Series(hits.subject).gather(best)
        return {
            "best_hit": dataset.proteins["id"].gather(subjects),
            "identity": _thousandths(hits.identity).gather(best),
        }


def _thousandths(shares: np.ndarray) -> pl.Series:
    return pl.Series(np.rint(shares * np.float64(1000)) / 1000)
