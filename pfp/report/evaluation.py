"""The report of an evaluation."""

from __future__ import annotations

from typing import Any

import polars as pl

from pfp.report.charts import Chart, Line, Panel
from pfp.report.page import Page, PageTable, Part
from pfp.workflows.evaluation.benchmark import EVERYONE
from pfp.workflows.evaluation.scoring import MEAN, Evaluation

# More lines than this cannot be told apart; the tables hold every method.
MOST_METHODS = 14
_OVERALL = pl.col("subset") == EVERYONE


def evaluation_page(result: Evaluation, preset: str) -> Page:
    weighted = "ws" in result.curves.columns
    measure = "wfmax" if weighted and preset == "cafa5" else "fmax"
    order = result.summary.filter(_OVERALL).sort(measure, descending=True, maintain_order=True)
    methods, rules = order["method"].head(MOST_METHODS).to_list(), result.rules
    ru, mi, smin = ("wru", "wmi", "smin") if weighted else ("ru", "mi", "unweighted_smin")
    unit = "bits" if weighted else "terms"
    curves: list[Part] = [
        _curves(result, methods, "precision_recall", {"recall": "Recall", "precision": "Precision"}, "fmax"),
        _curves(
            result, methods, "ru_mi", {ru: f"Remaining uncertainty ({unit})", mi: f"Misinformation ({unit})"}, smin
        ),
    ]
    shown = [
        "method",
        "aspect",
        "subset",
        "proteins",
        "fmax",
        "fmax_low",
        "fmax_high",
        "fmax_threshold",
        "wfmax",
        "smin",
        "coverage",
    ]
    protocol = (
        f"Preset {preset}: thresholds {rules.step} apart, roots: {rules.roots}, propagation by {rules.propagation}, "
        f"repeated rows merged by {rules.duplicates}, {rules.mode} mode. "
        f"Intervals are {rules.confidence:.0%} percentiles of "
        f"{rules.resamples:,} resamples of the proteins, shared between methods, "
        "with the threshold chosen anew in each."
    )
    term_centric = result.scores["method", "aspect", "subset", "terms", "term_fmax", "term_auprc", "term_auroc"]
    sections: dict[str, list[Part]] = {
        "Scores": [
            *([_intervals(result, methods)] if rules.resamples else []),
            PageTable(None, result.scores[shown], "From scores.tsv."),
        ],
        "Curves": curves,
        "Comparisons": [PageTable(None, result.comparisons, "The first method less the other, from comparisons.tsv.")]
        * bool(len(result.comparisons)),
        "Term-centric scores": [
            PageTable(None, term_centric, "Means over the terms in terms.tsv: those with 10 positives or more.")
        ],
        "Input": [PageTable(None, result.counts, "What became of each method's rows."), *result.notes],
        "Methods": [protocol],
    }
    return Page("How well do these predictions match the truth?", _answer(result, order, measure), sections)


def _answer(result: Evaluation, order: pl.DataFrame, measure: str) -> list[str]:
    best, name = order.row(0, named=True), {"fmax": "an Fmax", "wfmax": "a weighted Fmax"}[measure]
    line = (
        f"{best['method']} {'did best, with' if len(order) > 1 else 'has'} {name} of {best[measure]:.3f}, "
        "averaged over the aspects"
    )
    if best[f"{measure}_low"] is None:
        return [line + "."]
    lines = [
        f"{line} ({result.rules.confidence:.0%} interval {best[f'{measure}_low']:.3f} to "
        f"{best[f'{measure}_high']:.3f})."
    ]
    pair = order["method"].head(2).to_list()
    between = pl.col("method").is_in(pair) & pl.col("other").is_in(pair)
    for gap in result.comparisons.filter(_OVERALL, between, aspect=MEAN, measure=measure).iter_rows(named=True):
        low, high = (gap["low"], gap["high"]) if gap["method"] == pair[0] else (-gap["high"], -gap["low"])
        verdict = "a clear difference" if low > 0 else "which chance could explain"
        lines.append(f"It leads {pair[1]} by {abs(gap['difference']):.3f} ({low:+.3f} to {high:+.3f}), {verdict}.")
    return lines


def _by_aspect(result: Evaluation, methods: list[str]) -> dict[str, list[dict[str, Any]]]:
    rows = {(row["aspect"], row["method"]): row for row in result.scores.filter(_OVERALL).iter_rows(named=True)}
    return {aspect: [rows[aspect, method] for method in methods] for aspect, _ in rows}


def _curves(result: Evaluation, methods: list[str], name: str, axes: dict[str, str], best: str) -> Chart:
    panels, (x_label, y_label) = [], axes.values()
    for aspect, rows in _by_aspect(result, methods).items():
        lines = []
        for index, row in enumerate(rows):
            curve = result.curves.filter(_OVERALL, pl.col("coverage") > 0, method=row["method"], aspect=aspect)
            marks = curve.filter(threshold=row[f"{best}_threshold"]).select(*axes).to_numpy().tolist()
            points = curve.select(pl.col(*axes).round(4)).unique(maintain_order=True).to_numpy().tolist()
            lines.append(Line(row["method"], points, marks[0] if marks else None).styled(index))
        panel = Panel(aspect, x_label, y_label, lines)
        if best != "fmax":
            # Misinformation soars at low thresholds, far from the best points.
            reach = 1.05 * max((x for line in lines for x, _ in line.points), default=1) or 1
            panel.x_range = (0, reach)
            panel.y_range = (0, max([2 * reach, *(1.2 * line.mark[1] for line in lines if line.mark)]))
        panels.append(panel)
    return Chart(name, panels, f"A dot marks each method's {'Fmax' if best == 'fmax' else 'Smin'}.")


def _intervals(result: Evaluation, methods: list[str]) -> Chart:
    panels = []
    for aspect, rows in _by_aspect(result, methods).items():
        spans = [(row["fmax_low"] or 0, row["fmax_high"] or 0) for row in rows]
        lines = [
            Line(row["method"], [[low, -index], [high, -index]], [row["fmax"], -index]).styled(index)
            for index, (row, (low, high)) in enumerate(zip(rows, spans, strict=True))
        ]
        extent = max(0, min(low for low, _ in spans) - 0.02), min(1, max(high for _, high in spans) + 0.02)
        panels.append(Panel(aspect, "Fmax", "", lines, extent, (-len(rows), 1)))
    return Chart("fmax", panels, f"Fmax, with {result.rules.confidence:.0%} intervals.")
