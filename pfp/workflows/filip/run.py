"""Filters predictions, a block at a time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from pfp.errors import InputError
from pfp.formats.submissions import Entry, submission
from pfp.formats.tsv import write_rows, write_table
from pfp.store.atomic import writing
from pfp.workflows.filip.sieve import Sieve, is_dropped

OUTPUTS = ("removed.tsv", "samples.tsv")


@dataclass
class Filtered:
    """`watched` holds the measured rows of the proteins that were asked for, under the ids that were asked for."""

    files: list[str]
    rows: int
    removed: int
    watched: pl.DataFrame


def filter_rows(
    measured: Iterable[pl.DataFrame],
    sieve: Sieve,
    cutoff: float,
    out: Path,
    format: str,
    entry: Entry,
    watch: Sequence[str] = (),
) -> Filtered:
    """`measured` are the blocks of `sieve.measure`."""
    total, removed, watched, waiting = 0, 0, [], list[pl.DataFrame]()
    with submission(out, format, entry) as writer, writing(out / OUTPUTS[0]) as losses:
        for rows in measured:
            dropped = rows["tpm"].to_frame().select(is_dropped(cutoff)).to_series()
            lost = rows["protein", "term", "score", "tissue", "tpm"].filter(dropped)
            why = sieve.expression.tissues[lost["tissue"]].with_columns(tpm=lost["tpm"], cutoff=cutoff)
            write_rows(losses, lost["protein", "term", "score"].hstack(why))
            total, removed = total + len(rows), removed + len(lost)
            # A submission's limit of terms needs all of a protein's rows, wherever they stand.
            if format == "tsv":
                writer.write(rows["protein", "term", "score"].filter(~dropped))
            else:
                waiting.append(rows["protein", "term", "score", "place"].filter(~dropped))
            if watch:
                asked = pl.when(pl.col("given").is_in(watch)).then("given").otherwise("protein")
                watched.append(rows.with_columns(protein=asked).filter(pl.col("protein").is_in(watch)))
        for what, mapped, of in sieve.mapped().iter_rows():
            if not mapped:
                raise InputError(f"there are no {what} among {of:,}; check filip.id_map, filip.links and the ids")
        if waiting:
            kept = pl.concat(waiting)
            writer.write(kept.with_columns(taxon=sieve.proteins["taxon"].gather(kept["place"])))
    write_table(out / OUTPUTS[1], sieve.expression.samples)
    return Filtered([*writer.files, *OUTPUTS], total, removed, pl.concat(watched) if watched else pl.DataFrame())
