"""The rows of predictions.tsv: each score with its term's name and its evidence."""

from __future__ import annotations

import numpy as np
import polars as pl

from pfp.data.entries import best_in_rows, row_starts
from pfp.formats.coded import Cells, CodedTable
from pfp.predictors.base import Batch, Scored
from pfp.predictors.dcgo import DcGo
from pfp.predictors.transfer import Transfer, sample
from pfp.workflows.annotation.model import Model

_THOUSANDTHS = Cells(pl.Series([*(count / 1000 for count in range(1001)), None]))
_FLAGS = Cells(pl.Series([False, True]))


class RowMaker:
    """`thresholds` make a call in each aspect, and `allowed` flags the terms that may appear."""

    def __init__(self, model: Model, thresholds: dict[str, float], allowed: np.ndarray) -> None:
        self.model, self.allowed, ontology = model, allowed, model.reference.ontology
        self.thresholds = np.array([thresholds[aspect] for aspect in ontology.aspects])[ontology.aspect]
        self.terms, self.names, self.aspects = (
            Cells(pl.Series(each)) for each in (ontology.ids, ontology.names, ontology.aspects)
        )
        self.subjects = Cells(model.reference.training.proteins["id"].extend_constant(None, 1))

    def rows(self, batch: Batch, evidence: Scored) -> CodedTable:
        """By protein and aspect, then by falling score, and a parent before its child."""
        ontology, found = self.model.reference.ontology, self.model.scores(batch, evidence).tocoo()
        order = best_in_rows(ontology.aspect_starts(found), found.data, len(ontology))
        order = order[self.allowed.take(found.col.take(order))]
        rows, terms, scores = (each.take(order) for each in (found.row, found.col, found.data))
        called = scores >= self.thresholds.take(terms)
        children = Transfer(rows[called], terms[called], ontology.parents, len(batch)).total(scores[called])
        own = self.model.own_scores(evidence)
        implied, *said = sample([children, *own.values()], rows, terms)
        columns = {
            "protein": (Cells(batch.proteins["shown"]), rows),
            "term": (self.terms, terms),
            "score": (_THOUSANDTHS, _thousandths(scores)),
            "name": (self.names, terms),
            "aspect": (self.aspects, ontology.aspect.take(terms)),
            "called": (_FLAGS, called.view(np.uint8)),
            "specific": (_FLAGS, (called & (implied == 0)).view(np.uint8)),
        }
        if batch.hits is not None:
            columns |= self._best_hits(batch, rows, terms)
        if isinstance(dcgo := self.model.predictors.get("dcgo"), DcGo):
            columns["domain"] = (
                Cells(pl.Series(dcgo.reasons(batch, rows, terms), dtype=pl.String)),
                np.arange(len(rows)),
            )
        columns |= {name: (_THOUSANDTHS, _thousandths(values)) for name, values in zip(own, said, strict=True)}
        return CodedTable(columns | {"taxon": (Cells(batch.proteins["taxon"]), rows)})

    def _best_hits(self, batch: Batch, rows: np.ndarray, terms: np.ndarray) -> dict[str, tuple[Cells, np.ndarray]]:
        """For each protein and term, the strongest hit that has the term."""
        hits, reference = batch.hits, self.model.reference
        assert hits is not None
        # Hits are sorted best first, so counting from the end makes the best the highest.
        ends = row_starts(hits.query, len(batch))[1:]
        carried = Transfer(hits.query, hits.subject, reference.labels, len(batch))
        (from_end,) = sample([carried.highest(ends[hits.query] - np.arange(len(hits.query)))], rows, terms)
        best = np.where(from_end > 0, ends.take(rows) - from_end.astype(np.int32), -1)
        found = {"best_hit": (self.subjects, hits.subject), "identity": (_THOUSANDTHS, _thousandths(hits.identity))}
        # The last of either's cells is empty.
        return {name: (cells, np.append(codes, len(cells.values) - 1)[best]) for name, (cells, codes) in found.items()}


def _thousandths(shares: np.ndarray) -> np.ndarray:
    return np.rint(shares * np.float64(1000)).astype(np.int32)
