"""The rows of predictions.tsv: each score with its term's name and its evidence."""

from __future__ import annotations

import numpy as np
import polars as pl

from pfp.data.entries import best_in_rows, row_starts
from pfp.predictors.base import Batch, Scored
from pfp.predictors.dcgo import DcGo
from pfp.predictors.transfer import Transfer, sample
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
        order = best_in_rows(ontology.aspect_starts(found), found.data, len(ontology))
        order = order[self.allowed[found.col[order]]]
        rows, terms, scores = found.row[order], found.col[order], found.data[order]
        called = scores >= self.thresholds[terms]
        children = Transfer(rows[called], terms[called], ontology.parents, len(batch)).total(scores[called])
        own = self.model.own_scores(evidence)
        implied, *said = sample([children, *own.values()], rows, terms)
        term, name, aspect = self.terms[terms]
        columns = {"protein": batch.proteins["shown"].gather(rows), "term": term, "score": scores, "name": name}
        columns |= {"aspect": aspect, "called": called, "specific": called & (implied == 0)}
        if batch.hits is not None:
            columns |= self._best_hits(batch, rows, terms)
        if isinstance(dcgo := self.model.predictors.get("dcgo"), DcGo):
            columns["domain"] = pl.Series(dcgo.reasons(batch, rows, terms), dtype=pl.String)
        columns |= {name: values.astype(np.float64).round(3) for name, values in zip(own, said, strict=True)}
        return pl.DataFrame(columns | {"taxon": batch.proteins["taxon"].gather(rows)})

    def _best_hits(self, batch: Batch, rows: np.ndarray, terms: np.ndarray) -> dict[str, pl.Series]:
        """For each protein and term, the strongest hit that has the term."""
        hits, reference = batch.hits, self.model.reference
        assert hits is not None
        # Hits are sorted best first, so counting from the end makes the best the highest.
        ends = row_starts(hits.query, len(batch))[1:]
        carried = Transfer(hits.query, hits.subject, reference.labels, len(batch))
        (from_end,) = sample([carried.highest(ends[hits.query] - np.arange(len(hits.query)))], rows, terms)
        best = pl.Series(ends[rows] - from_end.astype(np.int32)).set(pl.Series(from_end == 0), None)
        return {
            "best_hit": reference.training.proteins["id"].gather(hits.subject).gather(best),
            "identity": pl.Series(hits.identity.astype(np.float64).round(3)).gather(best),
        }
