"""task=benchmark"""

from __future__ import annotations

import logging

import polars as pl

from pfp.cli.compose import Command
from pfp.cli.output import destination_of, inputs_of
from pfp.cli.terminal import show_table
from pfp.errors import SettingsError, require_choice
from pfp.formats.tsv import write_table
from pfp.workflows.benchmark import KINDS, aligned, build_sets, read_release, split_at

log = logging.getLogger(__name__)


def run(command: Command) -> None:
    keys, inputs = command.keys, inputs_of(command)
    require_choice("protein_binding", keys["protein_binding"], ("keep", "drop"))
    releases = [keys[key] for key in ("before", "after") if keys[key] is not None]
    dated = keys["date"] is not None
    if len(releases) + dated != 2:
        raise SettingsError("give two releases as before= and after=, or one GAF as after= with date=YYYY-MM-DD")
    ontology = inputs.ontology(keys["data"]["ontology"])
    rows = [read_release(release, ontology, keys["data"]["evidence"], inputs, dated) for release in releases]
    before, after = split_at(rows[0], str(keys["date"])) if dated else (aligned(rows[0], rows[1], inputs), rows[1])
    tables = build_sets(before, after, ontology, keys["protein_binding"] == "drop")
    out = destination_of(command).claim(inputs, [f"{name}.tsv" for name in tables])
    for name, table in tables.items():
        write_table(out / f"{name}.tsv", table, header=name != "IA", decimals=None)
    gains = pl.concat(tables[kind].with_columns(set=pl.lit(kind)) for kind in KINDS)
    sizes = gains.group_by("set", "aspect").agg(proteins=pl.col("protein").n_unique(), terms=pl.len())
    show_table(sizes.sort(pl.col("set").cast(pl.Enum(KINDS)), "aspect"), "Gains")
    log.info(f"Wrote {', '.join(f'{name}.tsv' for name in tables)} in {out}")
