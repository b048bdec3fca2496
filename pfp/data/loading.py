"""From files of sequences and annotations to a dataset."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pfp.data.dataset import Dataset
from pfp.data.evidence_codes import AnnotationFilter, way_obtained
from pfp.data.ids import IdMatcher
from pfp.data.ontology import Ontology
from pfp.data.proteins import load_proteins
from pfp.data.taxa import lowest_taxa, read_taxa_tables
from pfp.data.taxonomy import Taxonomy
from pfp.errors import InputError
from pfp.formats.layout import ColumnNames

log = logging.getLogger(__name__)

# Fewer matches than this share, of annotated ids and of sequences alike, means that the files do not belong together.
LEAST_MATCHED = 0.25


def load_dataset(
    sequences: Sequence[Path],
    annotations: Sequence[Any],
    ontology: Ontology,
    evidence: str | Sequence[str] = "paper",
    id_map: pl.DataFrame | None = None,
    columns: ColumnNames | None = None,
    taxa: Sequence[Path] = (),
    taxdump: Path | None = None,
) -> Dataset:
    """`annotations` are files or data frames, and `taxa` tables of proteins' taxa or of taxa's domains of life."""
    proteins, columns = load_proteins(sequences), columns or ColumnNames()
    matcher, kept = IdMatcher(proteins, id_map), AnnotationFilter(ontology, evidence)
    source = annotations[0] if isinstance(annotations[0], Path) else "annotations"
    way = way_obtained(pl.col("evidence"))
    rows = pl.concat(block.select("protein", "index", "taxon", way=way) for block in kept.read(annotations, columns))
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
    pairs = found.group_by("row", "index").agg(pl.col("way").bitwise_or())
    direct = ontology.matrix(pairs["row"], pairs["index"], len(proteins), pairs["way"]).astype(np.uint8)
    taxonomy = Taxonomy.load(taxdump, domains_of_life)
    dataset = _without_bare_isoforms(
        Dataset(proteins.with_columns(taxon=taxon), ontology, direct, taxonomy, notes=notes)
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
