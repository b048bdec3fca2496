"""CAFA's targets: headers such as `>T96060000001 1433B_HUMAN`, whose id holds the taxon."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from pfp.data.ids import IdMatcher
from pfp.formats.fasta import read_fasta


def taxon_of_target(ids: pl.Expr) -> pl.Expr:
    return ids.str.extract(r"^T([0-9]{1,9})[0-9]{7}$").cast(pl.Int64)


class Targets:
    def __init__(self, paths: Sequence[Path], id_map: pl.DataFrame | None = None) -> None:
        rows = pl.concat(block.select("id", "second_word", "taxon") for path in paths for block in read_fasta(path))
        self.table = rows.rename({"id": "target", "second_word": "alias"}).with_columns(
            taxon=pl.coalesce(taxon_of_target(pl.col("target")), "taxon")
        )
        self._matcher = IdMatcher(self.table.select(id="target", entry_name="alias"), id_map)

    def of(self, proteins: pl.DataFrame) -> pl.DataFrame:
        """Columns id, target, alias and taxon, for those of `proteins` that are a target by id or by entry name."""
        names = proteins.select("id", protein=pl.concat_list("id", "entry_name")).explode("protein").drop_nulls()
        found = names.join(self._matcher.match(names["protein"]), on="protein").sort("row").unique("id", keep="first")
        return found.select("id").hstack(self.table[found["row"]])
