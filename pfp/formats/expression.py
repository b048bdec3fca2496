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
from pfp.formats.table import Table, is_number, numbers, refuse
from pfp.formats.text import head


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
        return not sizes and not cells[0].startswith(("01STAT", "02STAT")) and any(map(is_number, cells[1:]))

    table = Table(path, is_data, {}, "a gene and its TPM")
    titles = table.titles if not table.titles[:1] or "STAT:" not in table.titles[0] else _fantom_titles(path)
    if len(titles) != table.width:
        raise InputError.at(path, f"expected a header that names all {table.width} columns")
    numeric = [
        column
        for column in range(1, table.width)
        if 2 * sum(is_number(row[column]) for row in table.sample if len(row) > column) > len(table.sample)
    ]
    numeric = [column for column in numeric if not titles[column].lower().startswith("entrez")]
    ids, blocks = [], []
    for rows in table.blocks(**{str(column): column for column in range(table.width)}):
        cells = pl.col(map(str, numeric))
        values = rows.select(numbers(cells).cast(pl.Float32)).to_numpy()
        # Only a row with a gap or a negative number can be at fault.
        sound = (numbers(cells) >= 0).fill_null(cells.str.to_uppercase().is_in(MISSING)).fill_null(True)
        problem = "expected TPM, which is a number of 0 or more and not a logarithm"
        refuse(path, rows.filter(~(values >= 0).all(axis=1)), ~pl.all_horizontal(sound, True), problem)
        blocks.append(values)
        ids.append(rows.drop("line", *map(str, numeric)))
    expression = Expression(
        pl.concat(ids), [_sample_name(titles[column]) for column in numeric], np.concatenate(blocks)
    )
    tissue, value = (
        next((str(table.header.index(n)) for n in names if n in table.header), None)
        for names in (("tissue", "sample"), ("ntpm", "tpm", "tagspermillion"))
    )
    if tissue not in expression.ids.columns or value is None:
        return expression
    long = expression.ids.with_columns(tpm=expression.tpm[:, numeric.index(int(value))])
    wide = long.pivot(tissue, values="tpm", aggregate_function="mean")
    return Expression(wide[:, : long.width - 2], wide.columns[long.width - 2 :], wide[:, long.width - 2 :].to_numpy())


def _fantom_titles(path: Path) -> list[str]:
    return next((line.split("\t") for line in head(path) if line.startswith("00Annotation")), [])


def _sample_name(title: str) -> str:
    return unquote(title.removeprefix("tpm.")) if title.startswith("tpm.") else title
