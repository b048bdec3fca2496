"""Proteins with their sequences, and the ids by which other files may name them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from pfp.errors import InputError
from pfp.formats.fasta import read_fasta


def load_proteins(paths: Sequence[Path]) -> pl.DataFrame:
    """One row a protein, sorted by id so that the order of files and entries does not matter."""
    blocks = [block.with_columns(file=pl.lit(str(path))) for path in paths for block in read_fasta(path)]
    rows = pl.concat(blocks).unique(["id", "sequence"], keep="first", maintain_order=True)
    for row in rows.filter(~pl.col("id").is_first_distinct()).head(1).iter_rows(named=True):
        raise InputError.at(row["file"], f"{row['id']} names two different sequences; make the ids unique", row["line"])
    return rows.drop("file", "line").sort("id")


def other_ids(path: Path, proteins: pl.DataFrame) -> InputError:
    """A file that says nothing about any of many proteins must be using other ids."""
    return InputError.at(path, f"it names none of the proteins, such as {proteins['id'][0]}; use the same ids")


def bare_id(ids: pl.Expr) -> pl.Expr:
    """Without case, database prefix or version."""
    accession = ids.str.to_uppercase().str.replace(
        r"^(?:SP|TR|GI\|\d+\|[A-Z]+)\|([^|]+).*|^UNIPROT(?:KB)?:(.+)", "$1$2"
    )
    return accession.str.replace(r"^([A-Z][A-Z_]*\d{5,})\.\d+$", "$1")


class IdMatcher:
    """Finds proteins by id, by header word, by entry name, or through an id map.

    Failing those, case, versions and a UniProt isoform's suffix are ignored. A spelling that fits several
    proteins finds none, except through the id map, where one gene may have many proteins.
    """

    def __init__(self, proteins: pl.DataFrame, id_map: pl.DataFrame | None = None) -> None:
        numbered = proteins.with_row_index("row").with_columns(pl.col("row").cast(pl.Int32))
        columns = [name for name in ("word", "entry_name") if name in proteins.columns]
        names = numbered.unpivot(["id", *columns], index="row", value_name="key").drop("variable").drop_nulls()
        self._exact = numbered.select("row", key="id").unique("key", keep="first")
        self._loose = names.with_columns(key=bare_id(pl.col("key"))).unique().unique("key", keep="none")
        self._mapped = self._loose.clear()
        if id_map is not None:
            links = id_map.select(link="row", key=bare_id(pl.col("id")))
            targets = links.join(self._loose, on="key").select("link", "row")
            self._mapped = links.join(targets, on="link").select("row", "key").unique()

    def match(self, ids: pl.Series) -> pl.DataFrame:
        """Columns protein and row, for each distinct id that finds a protein."""
        protein = pl.col("protein")
        isoform = bare_id(protein).str.replace(r"^([A-Z]\d[A-Z\d]{3}\d(?:[A-Z\d]{4})?)-\d+$", "$1")
        left, found = ids.unique().to_frame("protein"), []
        for key, keys in (
            (protein, self._exact),
            (bare_id(protein), self._loose),
            (bare_id(protein), self._mapped),
            (isoform, self._loose),
        ):
            found.append(left.with_columns(key=key).join(keys, on="key").select("protein", "row"))
            if (left := left.join(found[-1], on="protein", how="anti")).is_empty():
                break
        return pl.concat(found)

    def rows_of(self, ids: pl.Series, source: Path, what: str) -> np.ndarray:
        """The row of every one of `ids`, where `source` must cover them all."""
        rows = ids.to_frame("protein").join(self.match(ids), on="protein", how="left", maintain_order="left")
        if len(absent := rows.filter(pl.col("row").is_null())):
            problem = f"{len(absent):,} of {len(ids):,} proteins have no {what}, such as {absent['protein'][0]}"
            raise InputError.at(source, f"{problem}; cover every sequence, with the same ids")
        return rows["row"].to_numpy()
