"""The thesis's CAFA3 entry: each file of predictions is one model."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from pfp.data.targets import Targets
from pfp.formats.annotations import read_predictions
from pfp.formats.submissions import CafaEntry, submission


def write_entry(
    models: Sequence[Path], queries: pl.DataFrame, taxon: object, targets: Targets | None, team: str, out: Path
) -> list[str]:
    """Returns the files' names. `taxon`, if it is an NCBI id, serves the queries whose header gives none."""
    usual = pl.lit(str(taxon)).cast(pl.Int64, strict=False)
    queries = queries.with_columns(target="id", taxon=pl.coalesce("taxon", usual))
    named, files = (targets.of(queries) if targets else queries).select("target", "taxon", protein="id"), list[str]()
    for number, path in enumerate(models, start=1):
        rows = pl.concat(read_predictions(path)).join(named, on="protein", maintain_order="left")
        with submission(out, "cafa3", CafaEntry(team, number)) as writer:
            writer.write(rows.with_columns(protein="target"))
        files += writer.files
    return files
