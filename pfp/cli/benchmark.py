"""task=benchmark"""

from __future__ import annotations

import logging

import polars as pl

from pfp.cli.compose import Command
from pfp.cli.output import claim
from pfp.cli.terminal import show_table
from pfp.errors import SettingsError, require_choice
from pfp.formats.tsv import write_table
from pfp.store.cache import Cache
from pfp.workflows.benchmark import KINDS, build_sets, read_release, split_at
from pfp.workflows.inputs import Inputs

log = logging.getLogger(__name__)


def run(command: Command) -> None:
    keys, inputs = command.keys, Inputs(Cache.at(command.keys["cache"]))
    require_choice("protein_binding", keys["protein_binding"], ("keep", "drop"))
    releases = [inputs.annotations(keys[key]) for key in ("before", "after") if keys[key] is not None]
    dated = keys["date"] is not None
    if len(releases) + dated != 2:
        raise SettingsError("give two releases as before= and after=, or one GAF as after= with date=YYYY-MM-DD")
    ontology = inputs.ontology(keys["data"]["ontology"])
    rows = [read_release(paths, ontology, keys["data"]["evidence"], dated) for paths in releases]
    before, after = split_at(rows[0], str(keys["date"])) if dated else rows
    tables = build_sets(before, after, ontology, keys["protein_binding"] == "drop")
    out = claim(command, inputs, [f"{name}.tsv" for name in tables])
    for name, table in tables.items():
        write_table(out / f"{name}.tsv", table, header=name != "IA", decimals=None)
    gains = pl.concat(tables[kind].with_columns(set=pl.lit(kind)) for kind in KINDS)
    sizes = gains.group_by("set", "aspect").agg(proteins=pl.col("protein").n_unique(), terms=pl.len())
    show_table(sizes.sort(pl.col("set").cast(pl.Enum(KINDS)), "aspect"), "Gains")
    log.info(f"Wrote {', '.join(f'{name}.tsv' for name in tables)} in {out}")
