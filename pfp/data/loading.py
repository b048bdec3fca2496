"""From files of sequences and annotations to a dataset."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pfp.data.dataset import Dataset
from pfp.data.evidence_codes import AnnotationFilter, day_annotated, way_obtained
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
    keeps_electronic: bool = False,
) -> Dataset:
    """`annotations` are files or data frames, and `taxa` tables of proteins' taxa or of taxa's domains of life."""
    proteins, columns = load_proteins(sequences), columns or ColumnNames()
    matcher = IdMatcher(proteins, id_map)
    kept = AnnotationFilter(ontology, evidence, keeps_electronic=keeps_electronic)
    source = annotations[0] if isinstance(annotations[0], Path) else "annotations"
    rows, electronic = _read(kept.read(annotations, columns), matcher)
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
        f"Annotations: {kept.summary()}{f'; {len(surplus):,} of those used name no sequence' * bool(len(surplus))}.",
        f"Proteins: {len(proteins):,} sequences; {matched:,} of {annotated:,} annotated proteins found one.",
    ]
    given_taxa, domains_of_life = read_taxa_tables(taxa, matcher, columns)
    taxon = given_taxa.fill_null(proteins["taxon"]).fill_null(lowest_taxa(found, len(proteins)))
    pairs = found.group_by("row", "index").agg(pl.col("way").bitwise_or(), pl.col("day").min())
    direct = ontology.matrix(pairs["row"], pairs["index"], len(proteins), pairs["way"]).astype(np.uint8)
    dated = pairs.filter(pl.col("day") > 0)
    dataset = Dataset(
        proteins.with_columns(taxon=taxon),
        ontology,
        direct,
        Taxonomy.load(taxdump, domains_of_life),
        notes=notes,
        electronic=ontology.matrix(electronic["row"], electronic["index"], len(proteins)).astype(np.uint8),
        days=ontology.matrix(dated["row"], dated["index"], len(proteins), dated["day"]).astype(np.int32),
    )
    dataset = _without_bare_isoforms(dataset)
    for note in dataset.notes:
        log.info(note)
    return dataset


def _read(blocks: Iterable[pl.DataFrame], matcher: IdMatcher) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows that make labels, and each electronic one's protein `row` and term `index`."""
    way, day = way_obtained(pl.col("evidence")), day_annotated(pl.col("date")).cast(pl.Int32)
    labels, electronic = [], [pl.DataFrame(schema={"row": pl.Int32, "index": pl.Int32})]
    for block in blocks:
        if "is_electronic" in block.columns:
            # All of GOA is far too large to keep until the end.
            others, block = block.filter("is_electronic"), block.filter(is_electronic=False)
            electronic.append(others.join(matcher.match(others["protein"]), on="protein")["row", "index"])
        labels.append(block.select("protein", "index", "taxon", way=way, day=day))
    return pl.concat(labels), pl.concat(electronic)


def _without_bare_isoforms(dataset: Dataset) -> Dataset:
    """GO annotates the canonical protein, so its isoforms would pass for negatives that look just like it."""
    ids = dataset.proteins["id"]
    is_isoform = ids.str.extract(r"^([A-Z]\d[A-Z\d]{4,8})-\d+$").is_in(ids.implode()).fill_null(False).to_numpy()
    bare = is_isoform & (np.diff(dataset.direct.indptr) == 0)
    if not bare.any():
        return dataset
    dataset.notes.append(f"Set aside {bare.sum():,} isoforms that have no annotations of their own.")
    return dataset.subset(np.flatnonzero(~bare))
