"""Gathers the evidence about proteins that predictors need."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.ontology import Ontology
from pfp.external import diamond
from pfp.features.domains import load_architectures
from pfp.features.embeddings import Embedder, VectorFile
from pfp.features.homology import Hits
from pfp.features.tissues import TissueExpression
from pfp.formats.annotations import read_predictions
from pfp.predictors.base import UNKNOWN, Batch
from pfp.workflows.inputs import Inputs

# More than a predictor takes, since each aspect passes over the hits that are not annotated in it.
HITS_A_QUERY = 100


@dataclass
class Sources:
    """Where evidence comes from. `domains` maps taxa to their domain of life."""

    ontology: Ontology
    domains: dict[int, int]
    threads: int
    inputs: Inputs
    embeddings: VectorFile | Embedder | None = None
    architectures: Path | None = None
    outside: Path | None = None
    hits: Path | None = None
    expression: TissueExpression | None = None

    def batch(self, proteins: pl.DataFrame) -> Batch:
        """Everything but the hits."""
        taxa = proteins["taxon"].fill_null(UNKNOWN).to_numpy()
        batch = Batch(proteins, taxa, np.array([self.domains.get(taxon, UNKNOWN) for taxon in taxa.tolist()]))
        if self.embeddings:
            batch.embeddings = self.embeddings.of(proteins)
        if self.architectures:
            batch.architectures = load_architectures(
                self.architectures, self.inputs.matcher(proteins), self.inputs.columns
            )
        if self.outside:
            batch.outside = self._outside_scores(self.outside, proteins)
        if self.expression:
            batch.expression = self.expression.levels(proteins["id"])
        return batch

    def search(self, queries: pl.DataFrame, training: pl.DataFrame) -> Hits:
        if self.hits:
            return Hits.read(
                self.hits, self.inputs.matcher(queries), self.inputs.matcher(training), self.inputs.columns
            )
        return Hits.from_rows(diamond.search(queries["sequence"], training["sequence"], HITS_A_QUERY, self.threads))

    def _outside_scores(self, path: Path, proteins: pl.DataFrame) -> sparse.csr_array:
        rows = self.inputs.matcher(proteins).join(
            path, pl.concat(read_predictions(path, self.inputs.columns)), "scores", True
        )
        rows = self.ontology.resolve(rows).filter(pl.col("index") >= 0)
        return self.ontology.matrix(rows["row"], rows["index"], len(proteins), rows["score"])
