"""Proteins, their annotations and the ontology, joined."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.evidence import AnnotationFilter
from pfp.data.ids import IdMatcher
from pfp.data.ontology import Ontology
from pfp.data.proteins import load_proteins
from pfp.data.taxa import known_domains, lowest_taxa, read_taxa_tables
from pfp.errors import InputError
from pfp.formats.layout import ColumnNames

log = logging.getLogger(__name__)

# Fewer matches than this share, of annotated ids and of sequences alike, means that the files do not belong together.
LEAST_MATCHED = 0.25


@dataclass
class Dataset:
    """`direct` is proteins × terms as annotated; `notes` say what was kept and dropped."""

    proteins: pl.DataFrame
    ontology: Ontology
    direct: sparse.csr_array
    notes: list[str] = field(default_factory=list)
    domains_of_life: dict[int, int] = field(default_factory=known_domains)

    @cached_property
    def propagated(self) -> sparse.csr_array:
        return self.ontology.propagate(self.direct)

    @cached_property
    def sequence_groups(self) -> np.ndarray:
        """The same number for identical sequences."""
        return self.proteins["sequence"].rank("dense").to_numpy().astype(np.int32) - 1

    def subset(self, rows: np.ndarray) -> Dataset:
        return replace(self, proteins=self.proteins[rows], direct=self.direct[rows])


def load_dataset(
    sequences: Sequence[Path],
    annotations: Sequence[Any],
    ontology: Ontology,
    evidence: str | Sequence[str] = "paper",
    id_map: pl.DataFrame | None = None,
    columns: ColumnNames | None = None,
    taxa: Sequence[Path] = (),
) -> Dataset:
    """`annotations` are files or data frames, and `taxa` tables of proteins' taxa or of taxa's domains of life."""
    proteins, columns = load_proteins(sequences), columns or ColumnNames()
    matcher, kept = IdMatcher(proteins, id_map), AnnotationFilter(ontology, evidence)
    source = annotations[0] if isinstance(annotations[0], Path) else "annotations"
    rows = pl.concat(block.select("protein", "index", "taxon") for block in kept.read(annotations, columns))
    kept.require_rows(source)
    found = rows.join(matcher.match(rows["protein"]), on="protein")
    surplus = rows.join(found.select(pl.col("protein").unique()), on="protein", how="anti")["protein"]
    annotated, matched = rows["protein"].n_unique(), found["protein"].n_unique()
    if max(matched / annotated, found["row"].n_unique() / len(proteins)) < LEAST_MATCHED:
        raise InputError.at(
            source,
            f"only {matched:,} of {annotated:,} annotated ids (such as {surplus.min()!s}) match a sequence "
            f"(such as {proteins['id'][0]}); use the same ids or give data.id_map",
        )
    notes = [
        f"Ontology: {len(ontology):,} terms{f' of {ontology.version}' if ontology.version else ''}.",
        f"Annotations: {kept.summary()}{f'; {len(surplus):,} of the kept name no sequence' * bool(len(surplus))}.",
        f"Proteins: {len(proteins):,} sequences; {matched:,} of {annotated:,} annotated proteins found one.",
    ]
    given_taxa, domains_of_life = read_taxa_tables(taxa, matcher, columns)
    taxon = given_taxa.fill_null(proteins["taxon"]).fill_null(lowest_taxa(found, len(proteins)))
    direct = ontology.matrix(found["row"], found["index"], len(proteins))
    dataset = _without_bare_isoforms(
        Dataset(proteins.with_columns(taxon=taxon), ontology, direct, notes, domains_of_life)
    )
    for note in dataset.notes:
        log.info(note)
    return dataset


def _without_bare_isoforms(dataset: Dataset) -> Dataset:
    """GO annotates the canonical protein, so its isoforms would pass for negatives that look just like it."""
    ids = dataset.proteins["id"]
    is_isoform = ids.str.extract(r"^([A-Z]\d[A-Z\d]{4,8})-\d+$").is_in(ids.implode()).fill_null(False).to_numpy()
    bare = is_isoform & (np.diff(dataset.direct.indptr) == 0)
    if not bare.any():
        return dataset
    dataset.notes.append(f"Set aside {bare.sum():,} isoforms that have no annotations of their own.")
    return dataset.subset(np.flatnonzero(~bare))
