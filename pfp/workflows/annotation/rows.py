"""The rows of predictions.tsv: each score with its term's name and its evidence."""

from __future__ import annotations

import numpy as np
import polars as pl

from pfp.data.entries import values_at
from pfp.predictors.base import Batch, Scored
from pfp.predictors.dcgo import DcGo
from pfp.predictors.transfer import Transfer
from pfp.workflows.annotation.model import Model


class RowMaker:
    """`thresholds` make a call in each aspect, and `allowed` flags the terms that may appear."""

    def __init__(self, model: Model, thresholds: dict[str, float], allowed: np.ndarray) -> None:
        self.model, self.allowed, ontology = model, allowed, model.reference.ontology
        self.thresholds = np.array([thresholds[aspect] for aspect in ontology.aspects])[ontology.aspect]
        aspects = pl.Series(ontology.aspects).gather(ontology.aspect)
        self.terms = pl.DataFrame({"term": ontology.ids, "name": ontology.names, "aspect": aspects})

    def rows(self, batch: Batch, evidence: Scored) -> pl.DataFrame:
        """By protein and aspect, then by falling score, and a parent before its child."""
        ontology, found = self.model.reference.ontology, self.model.scores(batch, evidence).tocoo()
        groups = found.row * len(ontology.aspects) + ontology.aspect[found.col]
        order = np.argsort(2.0 * groups - found.data, kind="stable")
        order = order[self.allowed[found.col[order]]]
        rows, terms, scores = found.row[order], found.col[order], found.data[order]
        called = scores >= self.thresholds[terms]
        implied = ontology.matrix(rows[called], terms[called], len(batch)) @ ontology.parents
        term, name, aspect = self.terms[terms]
        columns = {"protein": batch.proteins["shown"].gather(rows), "term": term, "score": scores, "name": name}
        columns |= {"aspect": aspect, "called": called, "specific": called & (values_at(implied, rows, terms) == 0)}
        if batch.hits is not None:
            columns |= self._best_hits(batch, rows, terms)
        if isinstance(dcgo := self.model.predictors.get("dcgo"), DcGo):
            columns["domain"] = pl.Series(dcgo.reasons(batch, rows, terms), dtype=pl.String)
        for predictor, view in self.model.own_scores(evidence).items():
            columns[predictor] = values_at(view, rows, terms).astype(np.float64).round(3)
        return pl.DataFrame(columns | {"taxon": batch.proteins["taxon"].gather(rows)})

    def _best_hits(self, batch: Batch, rows: np.ndarray, terms: np.ndarray) -> dict[str, pl.Series]:
        """For each protein and term, the strongest hit that has the term."""
        hits, reference = batch.hits, self.model.reference
        assert hits is not None
        # Hits are sorted best first, so counting from the end makes the best the highest.
        count = len(hits.query)
        ranks = Transfer(hits.query, hits.subject, reference.labels, len(batch)).highest(np.arange(count, 0, -1))
        best = pl.Series(count - values_at(ranks, rows, terms).astype(np.int64)).replace(count, None)
        return {
            "best_hit": reference.training.proteins["id"].gather(hits.subject).gather(best),
            "identity": pl.Series(hits.identity.astype(np.float64).round(3)).gather(best),
        }
