"""From the keys under `data` or `query` to named sources of evidence."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from pfp.data.dataset import Dataset
from pfp.errors import SettingsError
from pfp.evidence.base import Evidence, EvidenceSet, Request
from pfp.evidence.embeddings import Embedder, Embeddings
from pfp.evidence.expression import Expression
from pfp.evidence.hits import Hits
from pfp.evidence.lineage import LINEAGE, Lineage
from pfp.evidence.search import all_against_all, among_copies
from pfp.evidence.tissues import TissueExpression
from pfp.external.jobs import Runner
from pfp.formats import vectors
from pfp.formats.text import plain_suffix
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import SOURCE_KEYS, Data, File, Tissues


def named_sources(settings: Any) -> dict[str, File]:
    """The file of each source that a Data or a Query gives.

    A key takes one file, a list, or a dict of files by name.
    """
    found: dict[str, File] = {}
    for kind, given in ({key: getattr(settings, key) for key in SOURCE_KEYS} | dict(settings.further)).items():
        if isinstance(given, Mapping):
            found |= {f"{kind}.{name}": file for name, file in given.items()}
        elif isinstance(given, list | tuple):
            found |= {f"{kind}.{number}" if number > 1 else kind: file for number, file in enumerate(given, start=1)}
        elif given is not None:
            found[kind] = given
    for name in found:
        if not re.fullmatch(r"\w+(\.\w+)?", name, re.ASCII):
            raise SettingsError(f"a source cannot be named {name!r}; use letters, digits and _")
    return found


def names_language_model(kind: type[Evidence], source: File) -> bool:
    """Embeddings come from a file, or else from the model of that name or in that folder."""
    return kind is Embeddings and plain_suffix(Path(source)) not in vectors.SUFFIXES and not Path(source).is_file()


class TrainingEvidence:
    """Gathers the evidence about a dataset's own proteins."""

    def __init__(self, dataset: Dataset, data: Data, inputs: Inputs, runner: Runner, tissues: Tissues) -> None:
        self.dataset, self.inputs, self.runner, self.tissues = dataset, inputs, runner, tissues
        self.files = named_sources(data)
        self.request = Request(dataset.proteins, dataset.proteins, dataset.ontology, inputs.columns, inputs.id_map)
        self.evidence = EvidenceSet(dataset.proteins, {LINEAGE: Lineage.of(dataset.taxa, dataset.taxonomy)})

    def read(self, kinds: Mapping[str, type[Evidence]]) -> None:
        """Those of the sources that are in files. What a language model gives is left to be computed."""
        for name, kind in kinds.items():
            if name in self.evidence.sources:
                continue
            if kind is Expression:
                expression = TissueExpression(self.dataset.ontology, self.inputs.atlas(self.tissues))
                self.evidence.sources[name] = expression.levels(self.dataset.proteins["id"])
            elif name in self.files and names_language_model(kind, self.files[name]):
                self.evidence.computers[name] = Embedder(str(self.files[name]), self.inputs.cache, self.runner)
            elif name in self.files:
                self.evidence.sources[name] = kind.load(self.inputs.file(self.files[name]), self.request)
            elif name != Hits.kind:
                raise SettingsError(f"data.{name} is missing; set it to a file of {kind.kind}")

    @cached_property
    def _among_distinct(self) -> Hits:
        return all_against_all(self.dataset.proteins["sequence"], self.inputs.cache, self.runner)

    def homologues(self) -> Hits:
        """Hits among all the proteins, in which one may stand for its identical copies."""
        self.read({Hits.kind: Hits})
        return self.evidence[Hits.kind] if Hits.kind in self.files else self._among_distinct

    def search_all(self) -> None:
        """Give every protein all its hits, unless a file did."""
        if Hits.kind not in self.files:
            self.evidence.sources[Hits.kind] = among_copies(self._among_distinct, self.dataset.proteins["sequence"])
