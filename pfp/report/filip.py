"""The report of the tissue filter."""

from __future__ import annotations

import numpy as np
import polars as pl

from pfp.report.charts import Chart, Line, Panel
from pfp.report.page import Page, PageTable, Part
from pfp.workflows.filip.analysis import Analysis
from pfp.workflows.filip.filter import Filtered

_AXIS = "log10(1 + TPM)"


def filter_page(result: Filtered, cutoff: float) -> Page:
    finder, analysis = result.finder, result.analysis
    levels = finder.levels.tpm[:, :-2]
    levels = levels[~np.isnan(levels)]
    highest = max(4.0, np.log10(1 + levels.max(initial=0)))
    edges = np.linspace(0, highest, 41)
    counts = np.bincount((np.log10(1 + levels) * (40 / highest)).astype(np.uint8).clip(max=39), minlength=40)
    shares, mark = counts / max(len(levels), 1), float(np.log10(1 + cutoff))
    lines = [
        Line("Proteins in tissues", np.column_stack([edges.repeat(2)[1:-1], shares.repeat(2)]).tolist()).styled(0),
        Line("Cut-off", [[mark, 0], [mark, 1]]).styled(1),
    ]
    panel = Panel("", _AXIS, "Share", lines, (0, float(edges[-1])), (0, 1.1 * float(shares.max()) or 1))
    caption = (
        "Mean TPM of each protein in each linked tissue; tissues with the same samples count once. "
        f"{(levels > cutoff).sum() / max(len(levels), 1):.0%} are above the cut-off."
    )
    answer = [f"{result.removed:,} of {result.rows:,} predictions were dropped, at a cut-off of {cutoff:g} TPM."]
    sections: dict[str, list[Part]] = {
        "Expression": [Chart("tpm", [panel], caption)],
        "Mapping": [
            PageTable("mapped", finder.mapped()),
            PageTable(
                None, finder.expression.samples, "From samples.tsv, which filip.samples takes back once reviewed."
            ),
        ],
    }
    if analysis:
        for row in analysis.effect.filter(pl.col("aspect").is_in(analysis.dropped["aspect"].to_list())).iter_rows(
            named=True
        ):
            answer.append(
                f"In {row['aspect']}, Fmax went from {row['before']:.4f} to {row['after']:.4f} (paired 95% "
                f"interval {row['low']:+.4f} to {row['high']:+.4f})."
            )
        sections = {"Effect": _effect(analysis)} | sections
    return Page("What does tissue expression rule out?", answer, sections)


def _effect(analysis: Analysis) -> list[Part]:
    panels = []
    for (aspect,), rows in analysis.sweep.partition_by("aspect", as_dict=True).items():
        points = rows.select((1 + pl.col("cutoff")).log10(), "fmax").to_numpy()
        span = float(points[:, 1].min()) - 0.005, float(points[:, 1].max()) + 0.005
        panels.append(
            Panel(
                str(aspect),
                f"Cut-off, {_AXIS}",
                "Fmax",
                [Line("Filtered", points.tolist()).styled(0)],
                (0, float(points[-1, 0])),
                span,
            )
        )
    return [
        PageTable("effect", analysis.effect, "Fmax before and after, with a paired interval over proteins."),
        PageTable(
            "dropped",
            analysis.dropped,
            "Dropped predictions that were true, and the chance that random deletion of as many drops as few.",
        ),
        Chart("cutoffs", panels, "Fmax by cut-off. Choosing the cut-off here would be tuning on the test proteins."),
        PageTable("cutoffs", analysis.sweep),
    ]
