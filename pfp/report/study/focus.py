"""Is my method better? One method against each of the others."""

from __future__ import annotations

import re

import polars as pl

from pfp.metrics.statistics import ALPHA, FEWEST_TERMS
from pfp.report.page import PageTable, Part
from pfp.report.study import paper
from pfp.workflows.study.focus import BETTER, UNCLEAR, UNTESTED, WORSE, gains_of, paired_tests

_CLAIMS = {BETTER: "is better than", WORSE: "is worse than", UNCLEAR: "cannot be told apart from"}
_AGAINST = {
    BETTER: "{focus} beats {against}",
    WORSE: "{focus} loses to {against}",
    UNCLEAR: "{focus} is not shown to beat {against}, or to lose to it",
    UNTESTED: "{focus} against {against}",
}


def answer(results: pl.DataFrame, focus: str) -> list[str]:
    """Against all the others, and in figures against the best learner and against logistic regression."""
    tests = paired_tests(results, focus)
    names = {verdict: tests.filter(verdict=verdict)["against"].to_list() for verdict in _CLAIMS}
    lines = [f"{focus} {claim} {', '.join(names[verdict])}." for verdict, claim in _CLAIMS.items() if names[verdict]]
    learners = tests.filter(kind="base")
    for row in learners.filter((pl.int_range(pl.len()) == 0) | (pl.col("against") == "lr")).iter_rows(named=True):
        line = f"{_AGAINST[row['verdict']].format(focus=focus, **row)}: {row['gain']:+.3f} in mean Fmax, "
        line += f"ahead on {row['ahead']:,} of {results['term'].n_unique():,} terms"
        if row["p"] is not None:
            line += f" (95% interval {row['low']:+.3f} to {row['high']:+.3f}; Wilcoxon p = {row['p']:.2g}, "
            line += f"or {row['corrected_p']:.2g} corrected for {len(tests)} comparisons)"
        lines.append(line + ".")
    return lines


def section(results: pl.DataFrame, focus: str) -> list[Part]:
    tests, stem = paired_tests(results, focus), "focus_" + re.sub(r"\W", "_", focus)
    caption = (
        f"The Fmax of {focus} less each other method's: the mean over terms with Student's 95% interval, the terms on "
        f"which it is ahead and behind, and Wilcoxon's two-sided test, which needs {FEWEST_TERMS} terms. A verdict "
        f"needs a p under {ALPHA} after Benjamini and Hochberg's correction. Related terms are not independent, so "
        "the tests lean optimistic."
    )
    everyone = results.pivot("method", index="term", values="fmax").drop("term")
    return [
        PageTable(stem, tests, caption),
        *paper.by_term_size(
            gains_of(results, focus),
            tests["against"].to_list(),
            f"{stem}_by_size",
            f"The Fmax of {focus} less that of each other method.",
        ),
        *paper.critical_differences({"all": everyone}, [focus], f"{stem}_critical_difference", f"{stem}_ranks"),
    ]
