"""From `data.*` settings to a dataset, noting every file that was read."""

from __future__ import annotations

import logging
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from pfp.data.dataset import Dataset, load_dataset
from pfp.data.evidence import evidence_codes
from pfp.data.ontology import Ontology
from pfp.data.targets import Targets
from pfp.formats import fasta, vectors
from pfp.formats.text import Source, Sources, find_file, find_files
from pfp.store.cache import Cache
from pfp.workflows.settings import Data, Tissues, required

if TYPE_CHECKING:
    from pfp.features.embeddings import Embedder, VectorFile
    from pfp.features.tissues import TissueExpression

log = logging.getLogger(__name__)

_NOT_DATA = (".obo", ".md", ".json", ".html")


def or_example(data: Data) -> Data:
    if not data.is_empty:
        return data
    log.info("No input was given, so this runs on the bundled example.")
    return data.with_example()


@dataclass
class Inputs:
    cache: Cache
    paths: list[Path] = field(default_factory=list)

    def file(self, source: Source) -> Path:
        self.paths.append(find_file(source))
        return self.paths[-1]

    def optional(self, source: Source | None) -> Path | None:
        return None if source is None else self.file(source)

    def files(self, sources: Sources, skip: tuple[str, ...] = ()) -> list[Path]:
        found = find_files(sources, (*skip, *_NOT_DATA))
        self.paths += found
        return found

    def sequences(self, sources: Sources) -> list[Path]:
        return self.files(sources, skip=(".gaf", ".tsv", ".csv"))

    def annotations(self, sources: Sources) -> list[Path]:
        return self.files(sources, skip=fasta.SUFFIXES)

    def targets(self, sources: Sources | None) -> Targets | None:
        return Targets(self.sequences(sources)) if sources else None

    def ontology(self, source: Source | None) -> Ontology:
        return Ontology.load(
            self.file(required(source, "data.ontology", "an OBO file such as go-basic.obo")), self.cache
        )

    def embedder(self, source: Source, threads: int) -> VectorFile | Embedder:
        """`source` is a file of embeddings, or else a model's name or folder."""
        from pfp.features.embeddings import Embedder, VectorFile

        if Path(source).suffix.lower() in vectors.SUFFIXES or Path(source).is_file():
            return VectorFile(self.file(source))
        return Embedder(str(source), self.cache, threads)

    def tissue_files(self, tissues: Tissues) -> tuple[Path, Path, Path, Path | None, Path | None]:
        """What an `Atlas` reads."""
        wanted = {"expression": "a table of TPM", "anatomy": "Uberon as OBO", "links": "a table of GO and Uberon terms"}
        paths = [self.file(required(getattr(tissues, key), f"filip.{key}", what)) for key, what in wanted.items()]
        return paths[0], paths[1], paths[2], self.optional(tissues.samples), self.optional(tissues.id_map)

    def expression(self, tissues: Tissues, ontology: Ontology) -> TissueExpression:
        from pfp.features.tissues import Atlas, TissueExpression

        return TissueExpression(ontology, Atlas(*self.tissue_files(tissues)))

    def dataset(self, data: Data) -> Dataset:
        evidence_codes(data.evidence)
        sequences = self.sequences(required(data.sequences, "data.sequences", "protein FASTA"))
        annotations = self.annotations(required(data.annotations, "data.annotations", "a GAF file or a table"))
        return load_dataset(
            sequences, annotations, self.ontology(data.ontology), data.evidence, self.optional(data.id_map)
        )
