"""The analyses of Wang et al. 2018: gains by size class, rank tests, and GO levels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from pfp.metrics.statistics import ALPHA, FEWEST_TERMS, corrected, rank_test, signed_rank_p
from pfp.report.page import PageTable, Part, Plot
from pfp.report.study.scores import BEST_BASE, IS_BASE, IS_ENSEMBLE, by_size, contest, of_method, ranking
from pfp.report.style import BLUE, GREY, VERMILION, panels

_RANK_LABELS = {"label_fmt_left": "{label} ({rank:.1f}) ", "label_fmt_right": " ({rank:.1f}) {label}"}
_SIZES = {"very small": "up to 200", "small": "201–500", "medium": "501–1,000", "large": "over 1,000"}


def _boxes(axis: Any, groups: list[np.ndarray], labels: list[Any], orientation: str = "vertical") -> None:
    axis.boxplot(
        groups,
        tick_labels=labels,
        orientation=orientation,
        patch_artist=True,
        widths=0.6,
        boxprops={"facecolor": "#CFE5F3", "edgecolor": BLUE},
        medianprops={"color": BLUE, "linewidth": 2},
        flierprops={"markersize": 2.5, "markeredgecolor": GREY},
    )


def gains(results: pl.DataFrame, focus: Sequence[str]) -> list[Part]:
    """A method in `focus` is set against the best of the other base predictors."""
    methods = ranking(results).filter(IS_ENSEMBLE | pl.col("method").is_in(focus))["method"].to_list()
    is_rival = IS_BASE & ~pl.col("method").is_in(focus)
    against_others = (pl.col("fmax") - pl.col("fmax").filter(is_rival).max()).over("term")
    gain = pl.when(~IS_ENSEMBLE).then(against_others).fill_null(pl.col("delta_fmax"))
    caption = "Each ensemble's Fmax less that of the term's best base predictor."
    if set(methods) - set(results.filter(IS_ENSEMBLE)["method"]):
        caption += " A method in focus is set against the best of the others."
    return by_term_size(results.with_columns(gain=gain), methods, "gain_by_size", caption, "ensemble")


def by_term_size(
    results: pl.DataFrame, methods: list[str], stem: str, caption: str, title: str = "against"
) -> list[Part]:
    """The column `gain` of each of the methods, in each size class."""
    if results["term"].n_unique() < 2:
        return []
    classes, order, rows = by_size(results), methods[::-1], []
    figure, axes = panels(
        1, len(classes), min(10, 2.5 + 3 * len(classes)), 1.3 + 0.27 * len(order), sharex=True, sharey=True
    )
    for axis, (name, part) in zip(axes[0], classes.items(), strict=True):
        groups = [of_method(part, method)["gain"].to_numpy() for method in order]
        axis.axvline(0, color=GREY, linewidth=0.8)
        _boxes(axis, groups, order, "horizontal")
        axis.set(title=f"{name}: {len(groups[0]):,} terms\n{_SIZES[name]} positives", xlabel="ΔFmax")
        for method, gain in zip(order[::-1], groups[::-1], strict=True):
            rows.append((name, method, len(gain), np.median(gain), gain.mean(), int((gain > 0).sum())))
    table = pl.DataFrame(rows, ["size", title, "terms", "median", "mean", "terms ahead"], orient="row")
    return [Plot(stem, figure, caption), PageTable(stem, table, "ΔFmax by size class.")]


def rank_tests(results: pl.DataFrame, focus: Sequence[str]) -> list[Part]:
    classes = by_size(results)
    groups = {"all": results} | (classes if len(classes) > 1 else {})
    contests = {name: contest(part, focus) for name, part in groups.items()}
    return critical_differences(contests, focus or [BEST_BASE], "critical_difference", "rank_tests")


def critical_differences(
    contests: dict[str, pl.DataFrame], marked: Sequence[str], figure_name: str, table_name: str
) -> list[Part]:
    """Each contest is Fmax as terms × methods."""
    tests = {name: test for name, table in contests.items() if (test := rank_test(table.to_numpy(), table.columns))}
    parts: list[Part] = []
    if skipped := [name for name in contests if name not in tests]:
        parts.append(
            f"Too few terms or methods for Friedman's test on {' and '.join(skipped)} terms: "
            f"it needs {FEWEST_TERMS} terms and 3 contestants that differ."
        )
    if not tests:
        return parts
    from scikit_posthocs import critical_difference_diagram

    figure, axes = panels(len(tests), 1, 8, (1.1 + 0.13 * contests["all"].width) * len(tests))
    rows = []
    for axis, (name, test) in zip(axes[:, 0], tests.items(), strict=True):
        colours = {method: VERMILION if method in marked else BLUE for method in test.mean_ranks}
        critical_difference_diagram(test.mean_ranks, test.pairwise, ax=axis, color_palette=colours, **_RANK_LABELS)
        axis.set_title(
            f"{name}: {len(contests[name]):,} terms, Friedman p = {test.p_value:.2g}, "
            f"critical difference {test.critical_difference:.2f}"
        )
        about = (len(contests[name]), test.p_value, test.critical_difference)
        rows += [
            (name, method, rank, *about) for method, rank in sorted(test.mean_ranks.items(), key=lambda item: item[1])
        ]
    columns = ["size", "method", "mean rank", "terms", "Friedman p", "critical difference"]
    caption = f"Mean ranks, best on the left. A bar joins methods that Nemenyi's test does not tell apart at {ALPHA}."
    return [
        *parts,
        Plot(figure_name, figure, caption),
        PageTable(table_name, pl.DataFrame(rows, columns, orient="row")),
    ]


def levels(results: pl.DataFrame) -> list[Part]:
    ensembles = ranking(results).filter(IS_ENSEMBLE)["method"]
    method = "stack_lr" if "stack_lr" in ensembles else ensembles[0]
    terms = of_method(results, method).drop_nulls("level")
    if len(terms) < 2:
        return []
    groups = terms.sort("level").partition_by("level")
    p_values = [signed_rank_p(group["delta_fmax"].to_numpy()) for group in groups]
    table = (
        terms.group_by("level")
        .agg(pl.len().alias("terms"), pl.col("positives", "fmax", "delta_fmax").median())
        .sort("level")
    )
    table = table.with_columns(
        p=pl.Series(p_values, dtype=pl.Float64), corrected_p=pl.Series(corrected(p_values), dtype=pl.Float64)
    )
    labels = [
        f"{level}{'*' if p is not None and p < ALPHA else ''}" for level, p in table["level", "corrected_p"].rows()
    ]

    figure, axes = panels(2, 2, 9, 5.4)
    axes[0, 0].bar(table["level"].cast(pl.String), table["terms"])
    axes[0, 0].set(ylabel="Terms", xlabel="GO level")
    axes[0, 0].locator_params(axis="y", integer=True)
    titles = {"positives": "Positives", "fmax": f"Fmax of {method}", "delta_fmax": f"ΔFmax of {method}"}
    for axis, (column, title) in zip(axes.flat[1:], titles.items(), strict=True):
        ticks = labels if column == "delta_fmax" else table["level"].to_list()
        _boxes(axis, [group[column].to_numpy() for group in groups], ticks)
        axis.set(ylabel=title, xlabel="GO level")
    axes[1, 1].axhline(0, color=GREY, linewidth=0.8)
    caption = (
        "Medians, and Wilcoxon's test of ΔFmax with Benjamini and Hochberg's correction. "
        f"Levels with fewer than {FEWEST_TERMS} terms have too few for a test."
    )
    return [
        Plot(
            "go_levels",
            figure,
            f"Terms by their shortest is_a path from the root. A star marks a corrected p under {ALPHA}.",
        ),
        PageTable("go_levels", table, caption),
    ]
