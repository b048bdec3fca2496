"""Annotating queries: search the distinct sequences, place each genome, then score a piece at a time."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from math import ceil
from pathlib import Path

import numpy as np
import polars as pl

from pfp.data.taxonomy import UNKNOWN
from pfp.ensembles.base_layer import BATCH_PROTEINS
from pfp.errors import SettingsError
from pfp.evidence.base import EvidenceSet
from pfp.evidence.hits import Hits
from pfp.evidence.lineage import LINEAGE, Lineage
from pfp.evidence.search import SavedHits, Search
from pfp.external.jobs import Job, Runner
from pfp.formats.term_list import read_terms, term_file
from pfp.model.model import Model
from pfp.store.cache import Cache
from pfp.store.digest import digest
from pfp.workflows.annotation.origins import given_taxa, lineages
from pfp.workflows.annotation.pieces import Piece, PieceScorer
from pfp.workflows.annotation.queries import Query, QuerySet
from pfp.workflows.annotation.query_evidence import QueryEvidence
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Tissues

log = logging.getLogger(__name__)

BATCHES_A_PIECE = 12
_MOST_NAMED = 10


class Annotator:
    """Making one reads and checks the evidence.

    `annotate` then fills `clades` with what it inferred for each genome.
    """

    def __init__(
        self,
        model: Model,
        queries: QuerySet,
        query: Query,
        inputs: Inputs,
        runner: Runner,
        threshold: float | None = None,
        tissues: Tissues | None = None,
    ) -> None:
        self.model, self.cache, self.runner, ontology = model, inputs.cache, runner, model.dataset.ontology
        if threshold is not None and not (isinstance(threshold, int | float) and 0 < threshold <= 1):
            raise SettingsError(f"threshold must be above 0 and at most 1, not {threshold!r}")
        self.thresholds = {aspect: threshold or own for aspect, own in model.calls.thresholds_.items()}
        queries.records = queries.records.with_columns(
            taxon=given_taxa(queries.records, query.taxon, model.dataset.taxonomy)
        )
        self.allowed = np.full(len(ontology), query.terms is None)
        if query.terms is not None:
            inputs.optional(term_file(query.terms))
            self.allowed[ontology.lineages(ontology.indices(read_terms(query.terms))).indices] = True
        self.gathered = QueryEvidence(model, queries.proteins, query, tissues or Tissues(), inputs, runner)
        self.clades: dict[str, str] = {}

    def annotate(self, folder: Path) -> list[Piece]:
        """Pieces that an earlier try left in the `folder` are not done again."""
        evidence = self.gathered.evidence
        for sentence in self.gathered.shortfalls():
            log.info(sentence)
        searched, places = self._search(folder) if self.gathered.is_searched else (None, np.arange(len(evidence)))
        lineage, self.clades = lineages(self.model, evidence.proteins, self._hits(searched, places), places)
        self._say_clades()
        evidence = EvidenceSet(
            evidence.proteins["id", "shown", "record", "sequence"], evidence.sources, evidence.computers
        )
        evidence = evidence.with_sources({LINEAGE: lineage})
        scorer = PieceScorer(self.model, self.thresholds, self.allowed, searched, self.runner.threads)
        pieces, jobs = [], []
        # Whole batches, so that how the work is split changes no score.
        for batches in self.runner.pieces(ceil(len(evidence) / BATCH_PROTEINS), BATCHES_A_PIECE):
            rows = np.arange(batches[0] * BATCH_PROTEINS, min((batches[-1] + 1) * BATCH_PROTEINS, len(evidence)))
            pieces.append(piece := Piece(folder / f"{rows[0]}-{rows[-1]}"))
            jobs.append(Job(partial(scorer.score, evidence.take(rows), places[rows], piece), piece.is_done))
        self.runner.run("Scoring", jobs)
        return pieces

    @contextmanager
    def kept_pieces(self, run: str) -> Iterator[list[Piece]]:
        """The cache keeps them until the block ends well, so that the `run` of this identity can go on after a kill."""
        work = f"pieces/{digest(run, self.model.card, version('pfp'))}"
        with self.cache.lock(work):
            yield self.annotate(self.cache.root / work)
            shutil.rmtree(self.cache.root / work)

    def _search(self, folder: Path) -> tuple[SavedHits, np.ndarray]:
        """The hits of the distinct sequences, and each protein's place among those."""
        sequences = self.gathered.evidence.proteins.select("sequence")
        distinct = sequences.unique(maintain_order=True)
        places = sequences.join(distinct.with_row_index("place"), on="sequence", maintain_order="left")["place"]
        log.info(f"Searching {len(distinct):,} distinct sequences with DIAMOND.")
        search = Search(self.model.dataset.proteins, self.model.stages, self.cache, self.runner)
        with ThreadPoolExecutor(1) as helper:
            # DIAMOND starts on one core. Meanwhile a trial builds the model's indexes on another.
            helper.submit(self._try_out, distinct.head(1))
            return search.saved(distinct, Cache(folder)), places.to_numpy().astype(np.int64)

    def _try_out(self, protein: pl.DataFrame) -> None:
        lineage = Lineage.of(np.array([UNKNOWN]), self.model.dataset.taxonomy)
        self.model.base.score(EvidenceSet(protein, {LINEAGE: lineage, Hits.kind: Hits.none(1)}))

    def _hits(self, searched: SavedHits | None, places: np.ndarray) -> Iterator[tuple[Hits, np.ndarray]]:
        """In pieces, each with the lengths of its sequences."""
        evidence = self.gathered.evidence
        if searched:
            lengths = np.split(evidence.lengths[np.unique(places, return_index=True)[1]], searched.starts[1:])
            yield from ((searched.piece(number), each) for number, each in enumerate(lengths))
        elif Hits.kind in evidence.sources:
            yield evidence[Hits.kind], evidence.lengths

    def _say_clades(self) -> None:
        for genome, clade in list(self.clades.items())[:_MOST_NAMED]:
            log.info(f"{genome}: the clade inferred from the hits is {clade}. If you know better, give query.taxon.")
        if len(self.clades) > _MOST_NAMED:
            log.info(f"The clades of {len(self.clades) - _MOST_NAMED:,} more genomes are in the report.")
