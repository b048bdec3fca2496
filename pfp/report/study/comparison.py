"""Studies side by side, on the terms that they share."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from pfp.report.colours import COLOURS
from pfp.report.page import PageTable, Part, Plot
from pfp.report.study.prose import question
from pfp.report.study.scores import ranking
from pfp.report.style import MARKERS, panels
from pfp.workflows.study.collect import Collected


def section(study: Collected, others: Sequence[Collected]) -> list[Part]:
    if not others:
        return []
    studies = {
        f"{number}: {each.out.resolve().name} ({each.record['settings']['folds']['kind']} folds)": each
        for number, each in enumerate([study, *others], start=1)
    }
    shared = set.intersection(*(set(each.summaries) for each in studies.values()))
    if not shared:
        return ["The studies have no finished term in common, so they cannot be compared."]
    means = [
        ranking(each.results.filter(pl.col("term").is_in(shared))).with_columns(study=pl.lit(name))
        for name, each in studies.items()
    ]
    table = pl.concat(means).pivot("study", index="method", values="fmax")
    figure, axes = panels(1, 1, 8, 1.4 + 0.2 * len(table) + 0.2 * len(studies))
    axis = axes[0, 0]
    for index, name in enumerate(studies):
        style = {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}
        axis.scatter(table[name].to_numpy(), table["method"], label=name, **style)
    axis.invert_yaxis()
    axis.grid(axis="y", color="#EEEEEE")
    axis.set(xlabel="Mean Fmax", axisbelow=True)
    figure.legend(loc="outside upper left")
    caption = f"Mean Fmax over the {len(shared):,} terms that all these studies finished."
    return [
        *(f"{name}. {question(each)}" for name, each in studies.items()),
        Plot("studies", figure, caption),
        PageTable("studies", table, caption),
    ]
