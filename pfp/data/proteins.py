"""Proteins with their sequences."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from pfp.errors import InputError
from pfp.formats.fasta import read_fasta

log = logging.getLogger(__name__)

_MOST_NAMED = 10


def load_proteins(paths: Sequence[Path]) -> pl.DataFrame:
    """One row a protein, sorted by id so that the order of files and entries does not matter."""
    blocks = [block.with_columns(file=number) for number, path in enumerate(paths) for block in read_fasta(path)]
    rows = pl.concat(blocks)
    name_other_records(rows, "set aside")
    rows = rows.filter(pl.col("not_protein").is_null()).unique(["id", "sequence"], keep="first", maintain_order=True)
    for row in rows.filter(~pl.col("id").is_first_distinct()).head(1).iter_rows(named=True):
        problem = f"{row['id']} names two different sequences; make the ids unique"
        raise InputError.at(paths[row["file"]], problem, row["line"])
    if rows.is_empty():
        raise InputError.at(paths[0], "no record is a protein; give a protein FASTA file")
    return rows.drop("file", "line", "not_protein").sort("id")


def name_other_records(records: pl.DataFrame, fate: str) -> None:
    """Say which records of a FASTA file are not proteins, and that they are `fate`."""
    for (kind,), part in records.drop_nulls("not_protein").group_by("not_protein", maintain_order=True):
        rest = f" and {len(part) - _MOST_NAMED:,} more" if len(part) > _MOST_NAMED else ""
        log.info(f"Not a protein but {kind}, and so {fate}: {', '.join(part['id'].head(_MOST_NAMED))}{rest}.")
