"""Expression in TPM: a row for each gene, transcript or peak.

Columns of text hold ids, and columns of numbers are samples. That covers GCT, as GTEx publishes it, and FANTOM5's
peak tables. A long table, with columns named tissue and TPM as the Human Protein Atlas has them, is turned wide.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from pfp.errors import InputError
from pfp.formats.columns import MISSING
from pfp.formats.table import PROTEIN_NAMES, Table, is_number, numbers, refuse
from pfp.formats.text import head

_ID_NAMES = (*PROTEIN_NAMES, "name", "description", "ensembl", "symbol", "transcriptid", "00annotation")


@dataclass
class Expression:
    """`tpm` is rows × samples, NaN where missing."""

    ids: pl.DataFrame
    samples: list[str]
    tpm: np.ndarray


def read_expression(path: Path) -> Expression:
    is_gct = any(line.startswith("#1.") for line in head(path, 256)[:3])

    def is_data(cells: list[str]) -> bool:
        sizes = is_gct and all(map(str.isdigit, filter(None, cells)))
        return not sizes and any(map(is_number, cells))

    table = Table(path, is_data, {"id": _ID_NAMES}, "a gene and its TPM", headed=True)
    if len(table.titles) != table.width:
        raise InputError.at(path, f"expected a header that names all {table.width} columns")
    numeric = [column for column in range(table.width) if _is_sample(table, column)]
    if len(numeric) in (0, table.width):
        raise InputError.at(path, "expected a column of ids and a column of TPM for each sample")
    cells, ids, blocks = pl.col(map(str, numeric)), [], []
    for rows in table.blocks(**{str(column): column for column in range(table.width)}):
        # FANTOM5 puts each sample's totals above the peaks.
        rows = rows.filter(~pl.col("0").str.contains(r"^\d\dSTAT:").fill_null(False))
        values = rows.select(cells.cast(pl.Float64, strict=False).cast(pl.Float32)).to_numpy(writable=True)
        # Few rows need more than a cast.
        odd, blank = np.flatnonzero(np.isnan(values).any(axis=1)), np.zeros(values.shape, dtype=bool)
        odd_rows = rows[odd]
        values[odd] = odd_rows.select(numbers(cells).cast(pl.Float32)).to_numpy()
        blank[odd] = odd_rows.select(cells.is_null() | cells.str.to_uppercase().is_in(MISSING)).to_numpy()
        faulty = ~(blank | (np.isfinite(values) & (values >= 0))).all(axis=1)
        problem = "expected TPM: a number of 0 or more, with no thousands separator, and not a logarithm"
        refuse(path, rows.filter(faulty), pl.lit(True), problem)
        blocks.append(values)
        ids.append(rows.drop("line", *map(str, numeric)))
    samples = [_sample_name(table.titles[column]) for column in numeric]
    expression = Expression(pl.concat(ids), samples, np.concatenate(blocks))
    tissue, value = (
        next((table.header.index(name) for name in names if name in table.header), -1)
        for names in (("tissue", "sample"), ("ntpm", "tpm", "tagspermillion"))
    )
    if str(tissue) not in expression.ids.columns or value not in numeric:
        return expression
    long = expression.ids.with_columns(tpm=expression.tpm[:, numeric.index(value)])
    wide = long.pivot(str(tissue), values="tpm", aggregate_function="mean")
    return Expression(wide[:, : long.width - 2], wide.columns[long.width - 2 :], wide[:, long.width - 2 :].to_numpy())


def _is_sample(table: Table, column: int) -> bool:
    """Whole numbers are ids if they stand first, or under the name of one."""
    cells = [row[column] for row in table.sample if len(row) > column and is_number(row[column])]
    may_be_ids = column == 0 or table.header[column].startswith("entrez") or table.header[column] in _ID_NAMES
    return 2 * len(cells) > len(table.sample) and not (may_be_ids and all(map(str.isdigit, cells)))


def _sample_name(title: str) -> str:
    return unquote(title.removeprefix("tpm.")) if title.startswith("tpm.") else title
