"""One method of a study against each of the others."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from pfp.errors import SettingsError
from pfp.learners import paper_learners
from pfp.workflows.study.collect import Collected

BETTER, WORSE, UNCLEAR, UNTESTED = "better", "worse", "no clear difference", "too few terms"


def in_focus(names: Sequence[str], methods: Sequence[str]) -> list[str]:
    """The `methods` of these names. A name also stands for that method on each set of features, or on each source."""
    for name in names:
        if not any(name in (method, method.partition("@")[0]) for method in methods):
            raise SettingsError(f"focus={name} is no method of this study; choose from {', '.join(methods)}")
    return [method for method in methods if method in names or method.partition("@")[0] in names]


def focus_of(study: Collected, names: Sequence[str] = ()) -> list[str]:
    """Without `names`, the study's own focus, or else the methods that the user brought."""
    settings, methods = study.record["settings"], study.results["method"].unique(maintain_order=True).to_list()
    if names := names or settings.get("focus", ()):
        return in_focus(names, methods)
    own = (*added_learners(study), *settings.get("own", ()), "outside")
    return [method for method in methods if method.partition("@")[0] in own]


def added_learners(study: Collected) -> list[str]:
    """The names of those that are not among the paper's twelve."""
    usual = {name: type(learner).__name__ for name, learner in paper_learners().items()}
    return [
        name
        for name, given in study.record["settings"]["learners"].items()
        if given.partition("(")[0] != usual.get(name)
    ]


def gains_of(results: pl.DataFrame, focus: str) -> pl.DataFrame:
    """The other methods' rows, each with the `gain` in Fmax that the focus has over it on that term."""
    own = results.filter(method=focus).select("term", own="fmax")
    others = results.filter(pl.col("method") != focus).join(own, on="term", maintain_order="left")
    return others.with_columns(gain=pl.col("own") - pl.col("fmax"))


def paired_tests(results: pl.DataFrame, focus: str) -> pl.DataFrame:
    """A row for each other method, the strongest first: Wilcoxon's test over the terms, corrected for their number."""
    from pfp.metrics.statistics import ALPHA, corrected, mean_interval, signed_rank_p

    rows = []
    for (rival, kind), part in gains_of(results, focus).partition_by("method", "kind", as_dict=True).items():
        gains = part["gain"].to_numpy()
        p_value = signed_rank_p(gains)
        low, high = (None, None) if p_value is None else mean_interval(gains)
        # The test goes by the ranks of the differences, and so must its direction.
        unequal = pl.Series(gains[gains != 0])
        lean = (unequal.abs().rank() * unequal.sign()).sum()
        rows.append((rival, kind, gains.mean(), low, high, (gains > 0).sum(), (gains < 0).sum(), p_value, lean))
    schema = {"against": pl.String, "kind": pl.String, **dict.fromkeys(("gain", "low", "high"), pl.Float64)}
    schema |= {"ahead": pl.Int64, "behind": pl.Int64, "p": pl.Float64, "lean": pl.Float64}
    table = pl.DataFrame(rows, schema, orient="row")
    table = table.with_columns(corrected_p=pl.Series(corrected(table["p"].to_list()), dtype=pl.Float64))
    verdict = (
        pl.when(pl.col("p").is_null())
        .then(pl.lit(UNTESTED))
        .when(pl.col("corrected_p") >= ALPHA)
        .then(pl.lit(UNCLEAR))
        .when(pl.col("lean") > 0)
        .then(pl.lit(BETTER))
        .otherwise(pl.lit(WORSE))
    )
    return table.with_columns(verdict=verdict).drop("lean").sort("gain", maintain_order=True)
