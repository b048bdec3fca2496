"""NCBI's taxonomy: taxdump.tar.gz, or the folder that it unpacks to. Cells are parted by a tab, a bar and a tab."""

from __future__ import annotations

import tarfile
import zlib
from pathlib import Path

import polars as pl

from pfp.errors import InputError

_COLUMNS = {
    "nodes.dmp": {"taxon": 0, "parent": 2, "rank": 4},
    "names.dmp": {"taxon": 0, "name": 2, "kind": 6},
    "merged.dmp": {"taxon": 0, "parent": 2},
}


def read_taxdump(path: Path) -> pl.DataFrame:
    """Columns taxon, parent, rank and name. An id that was merged into another stands under it, with neither."""
    try:
        files = _contents(path)
        tables = {name: _table(content, _COLUMNS[name]) for name, content in files.items() if content}
        names = tables["names.dmp"].filter(kind="scientific name").drop("kind")
        nodes = tables["nodes.dmp"].join(names, on="taxon", how="left")
        nodes = pl.concat([nodes, tables.get("merged.dmp", nodes.clear())], how="diagonal")
        return nodes.cast({"taxon": pl.Int64, "parent": pl.Int64})
    except (OSError, EOFError, KeyError, zlib.error, tarfile.TarError, pl.exceptions.PolarsError) as error:
        raise InputError.at(
            path, "expected NCBI's taxdump.tar.gz, with nodes.dmp and names.dmp; download it again"
        ) from error


def _contents(path: Path) -> dict[str, bytes]:
    if path.is_dir():
        return {name: (path / name).read_bytes() for name in _COLUMNS if (path / name).exists()}
    files = {}
    with tarfile.open(path) as archive:
        for member in archive:
            if (name := Path(member.name).name) in _COLUMNS and (file := archive.extractfile(member)):
                files[name] = file.read()
    return files


def _table(content: bytes, columns: dict[str, int]) -> pl.DataFrame:
    options = {"separator": "\t", "quote_char": None, "infer_schema": False, "truncate_ragged_lines": True}
    cells = pl.read_csv(content, has_header=False, columns=list(columns.values()), **options)  # type: ignore[arg-type]
    return cells.rename(dict(zip(cells.columns, columns, strict=True))).drop_nulls("taxon")
