"""CAFA's two baselines, trained on the spot."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from pfp.data.ids import IdMatcher, require_cover
from pfp.data.loading import load_dataset
from pfp.data.ontology import Ontology
from pfp.data.proteins import load_proteins
from pfp.ensembles.base_layer import BaseLayer
from pfp.errors import require_choices
from pfp.evidence.base import EvidenceSet
from pfp.evidence.hits import Hits
from pfp.evidence.search import ONE_STAGE, Search
from pfp.external.jobs import Runner
from pfp.formats.files import Sources
from pfp.predictors.base import Predictor, Scored
from pfp.predictors.blast import Blast
from pfp.predictors.naive import Naive
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import required

_PREDICTORS: dict[str, Predictor] = {"naive": Naive(floor=0.001), "blast": Blast(n_hits=ONE_STAGE[0].n_hits)}


@dataclass(frozen=True)
class Baselines:
    """Those of these `names`, trained on `sequences` and `annotations`, and run on the `queries`."""

    names: Sequence[str]
    sequences: Sources | None
    annotations: Any
    queries: Sources | None

    def __post_init__(self) -> None:
        require_choices("baselines", self.names, _PREDICTORS)
        required(self.sequences, "data.sequences", "the FASTA that the baselines are trained on")
        required(self.annotations, "data.annotations", "the annotations that the baselines are trained on")
        required(self.queries, "query.sequences", "the FASTA of the truth's proteins")

    def predictions(
        self, truth: IdMatcher, ontology: Ontology, evidence: str | Sequence[str], inputs: Inputs, threads: int
    ) -> dict[str, Iterator[pl.DataFrame]]:
        """Each one's rows for those of the queries that are in the `truth`."""
        assert self.sequences is not None
        files = inputs.sequences(self.sequences), inputs.annotations(self.annotations)
        dataset = load_dataset(*files, ontology, evidence, inputs.id_map, inputs.columns)
        dataset = dataset.subset(np.flatnonzero(np.diff(dataset.direct.indptr)))
        dataset.evidence, queries = EvidenceSet(dataset.proteins), EvidenceSet(self._queries(truth, inputs))
        if "blast" in self.names:
            queries.sources[Hits.kind] = Search(dataset.proteins, ONE_STAGE, inputs.cache, Runner(threads)).of(
                queries.proteins
            )
        layers = {name: BaseLayer({name: replace(_PREDICTORS[name])}) for name in self.names}
        return {
            name: _rows(layer.fit(dataset, np.arange(len(dataset))), queries, threads) for name, layer in layers.items()
        }

    def _queries(self, truth: IdMatcher, inputs: Inputs) -> pl.DataFrame:
        """Under the truth's ids."""
        assert self.queries is not None
        proteins = load_proteins(paths := inputs.sequences(self.queries))
        found = (
            inputs.matcher(proteins).match(truth.proteins["id"]).unique("protein", keep="first", maintain_order=True)
        )
        require_cover(paths[0], "sequences", len(found), truth.proteins["id"], proteins["id"])
        return proteins[found["row"]].with_columns(id=found["protein"])


def _rows(layer: BaseLayer, queries: EvidenceSet, threads: int) -> Iterator[pl.DataFrame]:
    terms = pl.Series(layer.dataset.ontology.ids)

    def rows(batch: EvidenceSet, scored: Scored) -> pl.DataFrame:
        (own,) = layer.own_scores(scored).values()
        found = own.matrix().tocoo()
        return pl.DataFrame(
            {"protein": batch.proteins["id"].gather(found.row), "term": terms.gather(found.col), "score": found.data}
        )

    return layer.map(rows, queries, threads)
