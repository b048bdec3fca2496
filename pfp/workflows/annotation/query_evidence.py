"""The evidence about queries that a model can use, and what it has to do without."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pfp.errors import InputError, ProgramError, SettingsError
from pfp.evidence.base import EvidenceSet, Request
from pfp.evidence.embeddings import Embedder, Embeddings
from pfp.evidence.expression import Expression
from pfp.evidence.hits import Hits
from pfp.evidence.known import Known
from pfp.evidence.tissues import TissueExpression
from pfp.external import diamond, esm
from pfp.external.jobs import Runner
from pfp.model.model import Model
from pfp.workflows.annotation.queries import Query
from pfp.workflows.annotation.questions import CAFA
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import File, Tissues
from pfp.workflows.sources import named_sources, names_language_model

log = logging.getLogger(__name__)

WITHOUT = "none"


class QueryEvidence:
    """Making one reads the files into `evidence`.

    Its computers give embeddings, and `is_searched` leaves hits to DIAMOND.
    """

    def __init__(
        self, model: Model, proteins: pl.DataFrame, query: Query, tissues: Tissues, inputs: Inputs, runner: Runner
    ) -> None:
        self.model, self.inputs, self.runner = model, inputs, runner
        self.evidence, self._reasons = EvidenceSet(proteins), dict[str, str]()
        self._notes: list[str] = []
        files, kinds = named_sources(query), model.base.sources
        for name in files.keys() - kinds.keys():
            if files[name] != WITHOUT:
                raise SettingsError(f"the model was trained without {name}; leave query.{name} out")
        if tissues != Tissues() and Expression.kind not in kinds:
            raise SettingsError("the model was trained without expression; leave the keys under filip out")
        self.is_searched = Hits.kind in kinds and Hits.kind not in files and diamond.is_installed()
        for name in kinds:
            self._gather(name, files.get(name), tissues)
        self._require_enough(files)
        if not (isinstance(query.known, str) and query.known == WITHOUT):
            self._gather_known(query.known)

    def _gather(self, name: str, file: File | None, tissues: Tissues) -> None:
        kind, proteins, dataset = self.model.base.sources[name], self.evidence.proteins, self.model.dataset
        if file == WITHOUT:
            return
        if kind is Expression and tissues != Tissues():
            self.evidence.sources[name] = TissueExpression(dataset.ontology, self.inputs.atlas(tissues)).levels(
                proteins["id"]
            )
        elif kind is Embeddings and (file is None or names_language_model(kind, file)):
            self._find_language_model(name, file)
        elif file is not None:
            path = self.inputs.file(file)
            self.evidence.sources[name] = found = kind.load(path, self._request(path))
            if isinstance(found, Embeddings) and found.width != dataset.evidence[name].width:
                raise SettingsError(self._advice(name))

    def _request(self, source: str | Path) -> Request:
        proteins, dataset = self.evidence.proteins, self.model.dataset
        for repeated in proteins.filter(pl.col("id").is_duplicated())["id"].head(1):
            raise InputError.at(
                source, f"it cannot tell the genomes' proteins named {repeated} apart; run each by itself"
            )
        return Request(proteins, dataset.proteins, dataset.ontology, self.inputs.columns, self.inputs.id_map)

    def _gather_known(self, given: Any) -> None:
        model, parts = self.model, []
        if model.weighs_known_terms and model.card["question"] == CAFA:
            parts.append(Known.in_reference(self.evidence.proteins, model.dataset, self.inputs.id_map))
            if count := int(parts[0].mask.sum()):
                log.info(f"{count:,} of {len(self.evidence):,} proteins are in the reference, and bring their terms.")
        if given is not None:
            codes = model.card.get("settings", {}).get("evidence", "all")
            parts.append(Known.read(self.inputs.annotations(given), self._request("query.known"), codes))
        if parts:
            self.evidence.sources[Known.kind] = self._usable(reduce(Known.joined, parts))

    def _usable(self, known: Known) -> Known:
        """Without what the model never learnt to weigh."""
        if not self.model.weighs_known_terms:
            self._notes.append("The model was trained without known terms, so they are marked, and are no evidence.")
        elif known.electronic.nnz and not self.model.dataset.electronic.nnz:
            self._notes.append(
                "The electronic terms of query.known are no evidence, since the model was trained without any. "
                "To use them, add such rows to data.annotations."
            )
            nothing = sparse.csr_array(known.labels.shape)
            return Known.of(known.labels, nothing, self.model.dataset.ontology, known.own_rows)
        return known

    def _advice(self, name: str) -> str:
        width = self.model.dataset.evidence[name].width
        return f"the model was trained with embeddings of width {width}; give query.{name} of the same kind"

    def _find_language_model(self, name: str, given: File | None) -> None:
        """It is trusted only if it gives the vectors that the model was trained on."""
        dataset, trained = self.model.dataset, self.model.dataset.evidence[name]
        if (source := given or esm.BY_WIDTH.get(trained.width)) is None:
            return
        embedded = np.flatnonzero(trained.mask)
        probes = np.sort(embedded[np.argsort(np.abs(dataset.lengths[embedded].astype(int) - 100))[:3]])
        try:
            ours = Embedder(str(source), self.inputs.cache, Runner(self.runner.threads_here)).of(
                dataset.proteins[probes]
            )
            if not trained.take(probes).resembles(ours):
                raise ProgramError(f"those of {source} differ")
        except ProgramError as error:
            if given or name not in self.model.optional_sources:
                raise ProgramError(f"{self._advice(name)}, or mend this: {error}") from error
            self._reasons[name] = f" ({error})"
        else:
            self.evidence.computers[name] = Embedder(str(source), self.inputs.cache, Runner(self.runner.threads))

    def _require_enough(self, files: Mapping[str, File]) -> None:
        """Without hits, a model needs some other evidence to say anything."""
        at_hand = {*self.evidence.sources, *self.evidence.computers, *[Hits.kind] * self.is_searched}
        for name, kind in self.model.base.sources.items():
            is_vital = name not in self.model.optional_sources or (name == Hits.kind and not at_hand)
            if name not in at_hand and is_vital:
                remedies = {
                    Hits: f"give query.{name}, or DIAMOND: {diamond.INSTALL}",
                    Expression: "give the keys under filip",
                }
                raise SettingsError(f"the model needs {name}; {remedies.get(kind, f'give query.{name}')}")

    def shortfalls(self) -> list[str]:
        """A sentence for each source that some proteins lack, with what that cost in validation."""
        costs = {
            row["source"]: row["with"] - row["without"] for row in self.model.card["validation"].get("without", ())
        }
        sentences, total = [*self._notes], len(self.evidence)
        for name in self.model.base.sources:
            is_computed = name in self.evidence.computers or (name == Hits.kind and self.is_searched)
            if not is_computed and (lacking := total - int(self.evidence.mask(name).sum())):
                cost = f" In validation, doing without cost {costs[name]:.3f} of Fmax." if name in costs else ""
                sentences.append(f"{lacking:,} of {total:,} proteins lack {name}{self._reasons.get(name, '')}.{cost}")
        return sentences
