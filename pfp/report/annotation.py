"""The reports of a trained model and of its predictions."""

from __future__ import annotations

import polars as pl

from pfp.report.charts import Chart, Line, Panel
from pfp.report.page import Page, Part, Table
from pfp.workflows.annotation.model import Model
from pfp.workflows.annotation.outputs import FIRST_CALLS, Tally
from pfp.workflows.annotation.validation import STACK


def _about(model: Model) -> str:
    card = model.card
    return (
        f"The model {'stacks' if card['stacked'] else 'is'} {', '.join(model.predictors)}. "
        f"It was trained on {card['proteins']:,} proteins with pfp {card['pfp']}."
    )


def _validation(model: Model) -> list[Part]:
    figures = model.card["validation"]
    if not figures["calibration"]:
        return ["Too few proteins were held out to validate the model."]
    bins = pl.DataFrame(figures["calibration"]).partition_by("aspect", as_dict=True)
    lines = [
        Line(str(aspect), rows["score", "precision"].to_numpy().tolist()).styled(index)
        for index, ((aspect,), rows) in enumerate(bins.items())
    ]
    return [
        Table(
            "validation",
            pl.DataFrame(figures["scores"]),
            "On training proteins that neither the predictors nor the stack had seen.",
        ),
        Chart(
            "calibration",
            [Panel("", "Score", "Observed precision", [Line("", [[0, 0], [1, 1]]), *lines])],
            "Calibration on the same proteins. Newly studied proteins hold fewer terms, "
            "so fewer of their calls are confirmed.",
        ),
    ]


def model_page(model: Model) -> Page:
    answer = [_about(model)]
    if scores := model.card["validation"]["scores"]:
        means = dict(
            pl.DataFrame(scores).group_by("method", maintain_order=True).agg(pl.col("fmax").mean()).iter_rows()
        )
        stack, best = means.pop(STACK), max(means, key=means.__getitem__)
        answer.append(
            f"Its held-out Fmax, averaged over the aspects, is {stack:.3f}; {best}, its best predictor, "
            f"has {means[best]:.3f}."
        )
    return Page("How good is this model?", answer, {"Validation": _validation(model)})


def prediction_page(model: Model, tally: Tally, thresholds: dict[str, float]) -> Page:
    limits = ", ".join(f"{threshold} in {aspect}" for aspect, threshold in thresholds.items())
    answer = [
        f"{tally.called:,} of {tally.proteins:,} proteins have a call; no_call.tsv lists the others.",
        f"A call is a score of at least {limits}. A score estimates the chance that an annotated protein has the term.",
    ]
    sections: dict[str, list[Part]] = {
        "Calls": [
            Table(
                None,
                tally.first_calls,
                f"The most specific calls, up to {FIRST_CALLS:,}; most_specific.tsv holds them all.",
            )
        ],
        "Terms": [
            Table(
                "terms",
                tally.terms.sort("proteins", "term", descending=[True, False]),
                "How often each term is a most specific call.",
            )
        ],
        "Model": [_about(model), *_validation(model)],
    }
    return Page("What do these proteins do?", answer, sections)
