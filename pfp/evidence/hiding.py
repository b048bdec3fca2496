"""Training proteins as they might have been known earlier, with some of their annotations still to come."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import polars as pl

from pfp.data.dataset import Dataset
from pfp.data.entries import values_at
from pfp.evidence.known import Known

# The chance that an aspect is hidden whole, beside the one that surely is.
FURTHER_ASPECT = 0.2
# Of an aspect that stays known, one annotation is hidden, and each time another with this chance.
FURTHER_ANNOTATION = 0.4
# The share of proteins that are shown without their electronic terms, as many queries are.
WITHOUT_ELECTRONIC = 0.3


def hide_protein(dataset: Dataset, rows: np.ndarray, random: np.random.Generator) -> Known:
    """No knowledge: at most the electronic terms are left."""
    return _known(_annotations(dataset, rows, random).clear(), dataset, rows, random)


def hide_aspects(dataset: Dataset, rows: np.ndarray, random: np.random.Generator) -> Known:
    """Limited knowledge: the newest aspect is hidden, now and then another, and the newest annotations of the rest."""
    annotations = _annotations(dataset, rows, random)
    aspects = annotations.group_by("row", "aspect").agg(pl.col("day").min()).sort("row", "aspect")
    aspects = aspects.with_columns(day=pl.col("day") + random.random(len(aspects)), lot=random.random(len(aspects)))
    left = aspects.filter(pl.col("day") < pl.col("day").max().over("row"), pl.col("lot") >= FURTHER_ASPECT)
    annotations = annotations.join(left, on=["row", "aspect"], how="semi", maintain_order="left")
    return _known(_without_newest(annotations, random), dataset, rows, random)


def hide_annotations(dataset: Dataset, rows: np.ndarray, random: np.random.Generator) -> Known:
    """Partial knowledge: the newest annotations of each aspect are hidden."""
    return _known(_without_newest(_annotations(dataset, rows, random), random), dataset, rows, random)


Hide = Callable[[Dataset, np.ndarray, np.random.Generator], Known]
SITUATIONS: dict[str, Hide] = {"NK": hide_protein, "LK": hide_aspects, "PK": hide_annotations}


def _annotations(dataset: Dataset, rows: np.ndarray, random: np.random.Generator) -> pl.DataFrame:
    """By protein and aspect, the newest first. Lots order those of one day, or without a date."""
    direct = dataset.direct[rows].tocoo()
    columns = {
        "row": direct.row,
        "term": direct.col,
        "aspect": dataset.ontology.aspect[direct.col],
        "day": values_at(dataset.days, rows[direct.row], direct.col).astype(np.int32),
        "lot": random.random(direct.nnz),
    }
    return pl.DataFrame(columns).sort("row", "aspect", "day", "lot", descending=[False, False, True, False])


def _without_newest(annotations: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """Each aspect keeps at least its oldest annotation."""
    drawn = annotations.with_columns(count=random.geometric(1 - FURTHER_ANNOTATION, len(annotations)))
    n_hidden = pl.min_horizontal(pl.col("count").first(), pl.len() - 1)
    return drawn.filter((pl.int_range(pl.len()) >= n_hidden).over("row", "aspect"))


def _known(annotations: pl.DataFrame, dataset: Dataset, rows: np.ndarray, random: np.random.Generator) -> Known:
    labels = dataset.ontology.matrix(annotations["row"], annotations["term"], len(rows))
    electronic = (dataset.electronic[rows] * (random.random((len(rows), 1)) >= WITHOUT_ELECTRONIC)).tocsr()
    electronic.eliminate_zeros()
    return Known.of(labels, electronic, dataset.ontology)
