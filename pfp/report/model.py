"""The report of a trained model."""

from __future__ import annotations

import polars as pl

from pfp.model.model import Model
from pfp.model.validation import STACK
from pfp.report.charts import Chart, Line, Panel
from pfp.report.page import Page, PageTable, Part

_QUESTIONS = {"function": "what a protein does", "cafa": "what experiments will show about a protein next"}
_HELD_OUT = {
    "clade": "Each was held out with its whole genus, family or order.",
    "cluster": "Each was held out with its homologues.",
    "species": "Each was held out with its species.",
    "random": "They were drawn at random, so their relatives stayed in the reference. A new genome will score lower.",
}
_TABLES = {
    "calls": "The calls at the model's thresholds. Coverage is the share of proteins that have one.",
    "by_identity": "Fmax, averaged over the aspects, by identity to the nearest reference protein.",
    "by_taxon": "The same by taxon.",
    "known": "Fmax of the terms that were hidden: all of a protein's (NK), all in the aspect (LK), or some there (PK).",
    "without": "Mean Fmax with each source of evidence and without it.",
}


def about_model(model: Model) -> str:
    card = model.card
    releases = "".join(f" {name}: {release}." for name, release in card.get("releases", {}).items())
    return (
        f"The model predicts {_QUESTIONS[card['question']]}. It {'stacks' if model.stack else 'is'} "
        f"{', '.join(model.predictors)}, and was trained on {card['proteins']:,} proteins "
        f"with pfp {card['pfp']}.{releases}"
    )


def validation_parts(model: Model) -> list[Part]:
    figures = model.card["validation"]
    if not figures["calibration"]:
        return ["Too few proteins were held out to validate the model."]
    bins = pl.DataFrame(figures["calibration"]).partition_by("aspect", as_dict=True)
    lines = [
        Line(str(aspect), rows["score", "precision"].to_numpy().tolist()).styled(index)
        for index, ((aspect,), rows) in enumerate(bins.items())
    ]
    how = _HELD_OUT[model.card.get("settings", {}).get("folds", "random")]
    caption = f"On training proteins that neither the predictors nor the stack had seen. {how}"
    return [
        PageTable("validation", pl.DataFrame(figures["scores"]), caption),
        *(
            PageTable(f"validation_{name}", pl.DataFrame(figures[name]), text)
            for name, text in _TABLES.items()
            if figures.get(name)
        ),
        Chart(
            "calibration",
            [Panel("", "Score", "Observed precision", [Line("", [[0, 0], [1, 1]]), *lines])],
            "Calibration on the same proteins. Newly studied proteins hold fewer terms, "
            "so fewer of their calls are confirmed.",
        ),
    ]


def model_page(model: Model) -> Page:
    answer = [about_model(model)]
    if scores := model.card["validation"]["scores"]:
        means = dict(
            pl.DataFrame(scores).group_by("method", maintain_order=True).agg(pl.col("fmax").mean()).iter_rows()
        )
        stack, best = means.pop(STACK), max(means, key=means.__getitem__)
        answer.append(
            f"Its held-out Fmax, averaged over the aspects, is {stack:.3f}; {best}, the best single predictor, "
            f"has {means[best]:.3f}."
        )
    return Page("How good is this model?", answer, {"Validation": validation_parts(model)})
