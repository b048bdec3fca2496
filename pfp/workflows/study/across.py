"""Figures that need all terms' out-of-fold scores together."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from pfp.formats.parquet import scanning
from pfp.metrics.protein_centric import Sweep, Target, even_thresholds
from pfp.store.arrays import Bundle
from pfp.workflows.study.collect import Collected
from pfp.workflows.study.folder import TermFiles

# The paper's Table 1 counts terms by their annotations in an organism.
ANNOTATION_BINS = {"1–10": 1, "11–100": 11, "101–500": 101, "over 500": 501}


@dataclass
class AcrossTerms:
    study: Collected
    context: Bundle

    @cached_property
    def finished(self) -> np.ndarray:
        return np.array([term["id"] in self.study.summaries for term in self.study.record["terms"]])

    def column(self, name: str, terms: np.ndarray) -> np.ndarray:
        """Terms × proteins, for the terms at these places among the finished."""
        ids = list(self.study.summaries)
        columns = []
        for term in terms:
            with scanning(TermFiles(self.study.out, ids[term]).scores) as table:
                columns.append(table.select(pl.col(name).fill_null(0)).collect().to_series().to_numpy())
        return np.array(columns)

    @cached_property
    def truth(self) -> np.ndarray:
        return self.column("label", np.arange(self.finished.sum())).astype(bool)

    def protein_centric(self, threads: int) -> pl.DataFrame:
        """Fmax and Smin within the studied terms, over the proteins that have one of them."""
        aspects = np.array([term["aspect"] for term in self.study.record["terms"]])[self.finished]
        rows = []
        for aspect in np.unique(aspects):
            terms = np.flatnonzero(aspects == aspect)
            places = np.flatnonzero(self.finished)[terms]
            lineages = self.context.sparse("lineages")[places][:, places].tocoo()
            proteins = np.flatnonzero(self.truth[terms].any(axis=0))
            truth = sparse.csr_array(self.truth[terms][:, proteins].T)
            weights = np.column_stack([np.ones(len(terms)), self.context.arrays["accretion"][places]])
            target = Target(truth, sparse.csr_array(truth.shape), weights)
            for method in self.study.results["method"].unique(maintain_order=True):
                scores = self.column(method, terms).take(proteins, axis=1)
                for term, ancestor in zip(lineages.row, lineages.col, strict=True):
                    np.maximum(scores[ancestor], scores[term], out=scores[ancestor])
                curves = Sweep(_every_entry(scores.T), target, even_thresholds(100), threads).curves(proteins >= 0)
                rows.append((method, str(aspect), len(proteins), curves["f"][:, 0].max(), curves["s"][:, 1].min()))
        return pl.DataFrame(rows, ["method", "aspect", "proteins", "fmax", "smin"], orient="row")


def _every_entry(dense: np.ndarray) -> sparse.csr_array:
    height, width = dense.shape
    columns, starts = (np.tile(np.arange(width, dtype=np.int32), height), np.arange(height + 1, dtype=np.int32) * width)
    return sparse.csr_array((np.ascontiguousarray(dense, np.float64).ravel(), columns, starts), dense.shape)


def organisms(context: Bundle) -> pl.DataFrame:
    """Proteins in each organism, and the studied terms by their number of positives in it."""
    counts = context.arrays["positives_by_species"]
    bins = np.searchsorted(list(ANNOTATION_BINS.values()), counts, side="right") - 1
    table = {"organism": context.notes["species"], "proteins": context.arrays["species_sizes"]}
    table |= {f"terms with {name}": (bins == index).sum(axis=1) for index, name in enumerate(ANNOTATION_BINS)}
    return pl.DataFrame(table).sort("proteins", "organism", descending=[True, False])
