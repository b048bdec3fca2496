"""The base predictors across terms: their diversity, and their cost against their contribution."""

from __future__ import annotations

import numpy as np
import polars as pl

from pfp.report.page import PageTable, Part, Plot
from pfp.report.study.scores import ranking
from pfp.report.study.terms import WEIGHT_NAMES
from pfp.report.style import BLUE, panels
from pfp.workflows.study.collect import Collected


def section(study: Collected) -> list[Part]:
    names, summaries = study.record["bases"], list(study.summaries.values())
    correlation = np.mean([summary["correlation"] for summary in summaries], axis=0)
    table = pl.DataFrame(
        {"method": names, "CPU seconds": [sum(each["seconds"][name] for each in summaries) for name in names]}
    )
    table = table.join(ranking(study.results).select("method", "fmax"), on="method", maintain_order="left")
    for ensemble in reversed(WEIGHT_NAMES):
        if ensemble in study.record["ensembles"]:
            weights = np.mean([summary["weights"][ensemble] for summary in summaries], axis=0)
            table = table.with_columns(pl.Series(WEIGHT_NAMES[ensemble], weights))

    size = 1.6 + 0.22 * len(names)
    figure, axes = panels(1, 3, 5 + size, max(size - 0.4, 2.2), width_ratios=[size, 2.2, 2.2], sharey=True)
    similarity, cost, contribution = axes[0]
    image = similarity.imshow(correlation, vmin=0, vmax=1, cmap="cividis", aspect="auto")
    figure.colorbar(image, ax=similarity, shrink=0.7)
    similarity.set_xticks(range(len(names)), names, rotation=90)
    similarity.set_yticks(range(len(names)), names)
    similarity.set_title("Correlation of scores")
    for axis, column in ((cost, "CPU seconds"), (contribution, table.columns[-1])):
        axis.barh(range(len(names)), table[column], color=BLUE)
        axis.set_title(column[0].upper() + column[1:])
    pairs = pl.DataFrame({"method": names}).hstack(pl.DataFrame(correlation.round(3), names))
    return [
        Plot(
            "learners", figure, "How alike the base predictors' scores are, what each costs, and what it contributes."
        ),
        PageTable("learners", table, "Cost in total; Fmax, weights and picks as means over terms."),
        PageTable("correlation", pairs, "Pearson's correlation of out-of-fold scores, averaged over terms."),
    ]
