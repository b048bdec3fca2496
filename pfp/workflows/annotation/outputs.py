"""The files of task=predict, written a block at a time."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from pfp.errors import InputError
from pfp.formats.coded import CodedTable
from pfp.formats.submissions import CafaEntry, submission
from pfp.formats.tsv import write_rows
from pfp.store.atomic import writing

VIEWS = ("most_specific.tsv", "no_call.tsv")
FIRST_CALLS = 1000


@dataclass
class Tally:
    """What a report shows of predictions that are too many to keep."""

    files: list[str] = field(default_factory=list)
    proteins: int = 0
    called: int = 0
    first_calls: pl.DataFrame = field(default_factory=pl.DataFrame)
    terms: pl.DataFrame = field(default_factory=pl.DataFrame)

    def add(self, proteins: pl.Series, calls: pl.DataFrame) -> None:
        self.proteins += len(proteins)
        self.called += calls["protein"].n_unique()
        self.first_calls = pl.concat([self.first_calls, calls], how="diagonal").head(FIRST_CALLS)
        counts = pl.concat([self.terms, calls.select("term", "name", "aspect", proteins=1)], how="diagonal_relaxed")
        self.terms = counts.group_by("term", "name", "aspect").sum()


def write_predictions(
    blocks: Iterable[tuple[pl.Series, CodedTable]], out: Path, format: str, entry: CafaEntry
) -> Tally:
    """`blocks` are those of `Annotator.annotate`."""
    tally = Tally()
    with (
        submission(out, format, entry) as writer,
        writing(out / VIEWS[0]) as specific,
        writing(out / VIEWS[1]) as silent,
    ):
        for proteins, rows in blocks:
            calls = rows.where("specific").without("called", "specific", "taxon").frame()
            uncalled = proteins.to_frame("protein").join(calls, on="protein", how="anti", maintain_order="left")
            write_rows(specific, calls)
            write_rows(silent, uncalled)
            writer.write_coded(rows)
            tally.add(proteins, calls)
        if not tally.proteins:
            raise InputError(
                "no query is among cafa.targets, by id or by entry name; use the targets as query.sequences"
            )
    tally.files = [*writer.files, *VIEWS]
    return tally
