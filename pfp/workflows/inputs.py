"""From settings to files and what they hold, noting every file that was read."""

from __future__ import annotations

import logging
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from pfp.data.dataset import Dataset
from pfp.data.evidence_codes import evidence_codes
from pfp.data.ids import IdMatcher
from pfp.data.loading import load_dataset
from pfp.data.ontology import Ontology
from pfp.data.targets import Targets
from pfp.formats import fasta
from pfp.formats.files import Source, Sources, each_source, find_file, find_files
from pfp.formats.id_map import read_id_map
from pfp.formats.layout import ColumnNames
from pfp.formats.submissions import written_predictions
from pfp.store.cache import Cache
from pfp.workflows.settings import Data, Tissues, required

if TYPE_CHECKING:
    from pfp.evidence.tissues import Atlas

log = logging.getLogger(__name__)

_NOT_DATA = (".obo", ".md", ".json", ".html", ".pdf", ".png", ".log")


def or_example(data: Data) -> Data:
    if not data.is_empty:
        return data
    log.info("No input was given, so this runs on the bundled example.")
    return data.with_example()


def is_path(source: Any) -> bool:
    """Whether it names files, as opposed to being a data frame."""
    return isinstance(source, str | PathLike) or (isinstance(source, list | tuple) and all(map(is_path, source)))


@dataclass
class Inputs:
    """What all of a run's inputs share: the user's names for `columns`, and the file or frame of `data.id_map`."""

    cache: Cache
    columns: ColumnNames = field(default_factory=ColumnNames)
    id_map_source: Any = None
    paths: list[Path] = field(default_factory=list)

    @cached_property
    def id_map(self) -> pl.DataFrame | None:
        return None if self.id_map_source is None else read_id_map(self.table(self.id_map_source))

    def matcher(self, proteins: pl.DataFrame, exact: bool = False) -> IdMatcher:
        return IdMatcher(proteins, self.id_map, exact)

    def file(self, source: Source) -> Path:
        self.paths.append(find_file(source))
        return self.paths[-1]

    def folder(self, source: Source) -> Path:
        """A folder, all of whose files count as read, or else one file."""
        if not (path := Path(source).expanduser()).is_dir():
            return self.file(source)
        self.paths += sorted(each for each in path.iterdir() if each.is_file())
        return path

    def optional(self, source: Source | None) -> Path | None:
        return None if source is None else self.file(source)

    def table(self, source: Any) -> Any:
        """One file, or a data frame as it is."""
        return self.file(source) if is_path(source) else source

    def files(self, sources: Sources, skip: tuple[str, ...] = ()) -> list[Path]:
        found = find_files(sources, (*skip, *_NOT_DATA))
        self.paths += found
        return found

    def sequences(self, sources: Sources) -> list[Path]:
        return self.files(sources, skip=(".gaf", ".tsv", ".csv"))

    def annotations(self, sources: Any) -> list[Any]:
        """Files of annotations or predictions, or a data frame. A folder that pfp wrote stands for its predictions."""
        if not is_path(sources):
            return [sources]
        named = [file for source in each_source(sources) for file in written_predictions(source) or [source]]
        return self.files(named, skip=fasta.SUFFIXES)

    def targets(self, sources: Sources | None) -> Targets | None:
        return Targets(self.sequences(sources), self.id_map) if sources else None

    def ontology(self, source: Source | None) -> Ontology:
        path = self.file(required(source, "data.ontology", "an OBO file such as go-basic.obo"))
        return Ontology.load(path, self.cache)

    def atlas(self, tissues: Tissues) -> Atlas:
        from pfp.evidence.tissues import Atlas

        expression = self.file(required(tissues.expression, "filip.expression", "a table of TPM"))
        anatomy = self.file(required(tissues.anatomy, "filip.anatomy", "Uberon as OBO"))
        links = self.file(required(tissues.links, "filip.links", "a table of GO and Uberon terms"))
        return Atlas(expression, anatomy, links, self.optional(tissues.samples), self._genes(tissues), self.columns)

    def _genes(self, tissues: Tissues) -> pl.DataFrame | None:
        """The rows of filip.id_map and of data.id_map together."""
        if tissues.id_map is None:
            return self.id_map
        own = read_id_map(self.file(tissues.id_map))
        if self.id_map is None:
            return own
        return pl.concat([own, self.id_map.with_columns(pl.col("row") + own["row"].max() + 1)])

    def dataset(self, data: Data, keeps_electronic: bool = False) -> Dataset:
        evidence = data.evidence or "paper"
        evidence_codes(evidence)
        sequences = self.sequences(required(data.sequences, "data.sequences", "protein FASTA"))
        annotations = self.annotations(required(data.annotations, "data.annotations", "a GAF file or a table"))
        ontology = self.ontology(data.ontology)
        taxa = self.files(data.taxa) if data.taxa else []
        taxdump = self.folder(data.taxonomy) if data.taxonomy else None
        options = self.id_map, self.columns, taxa, taxdump, keeps_electronic
        return load_dataset(sequences, annotations, ontology, evidence, *options)
