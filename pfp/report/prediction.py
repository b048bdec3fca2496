"""The report of an annotation."""

from __future__ import annotations

import numpy as np
import polars as pl

from pfp.data.entries import row_starts
from pfp.data.ontology import SHORT_ASPECTS, Ontology
from pfp.model.model import Model
from pfp.report.colours import COLOURS
from pfp.report.model import about_model, validation_parts
from pfp.report.page import Bars, Browser, Page, PageTable, Part
from pfp.workflows.annotation.outputs import Findings
from pfp.workflows.annotation.predict import Prediction

BARS_AN_ASPECT, MOST_COMPARED = 10, 30


def prediction_page(model: Model, result: Prediction) -> Page:
    limits = ", ".join(f"{threshold} in {aspect.replace('_', ' ')}" for aspect, threshold in result.thresholds.items())
    meaning = (
        "A call with the support homology rests on a hit in the reference, and one with the support model on other "
        f"evidence. It needs a score of at least {limits}. "
        "A score estimates the chance that an annotated protein has the term."
    )
    terms = result.found.calls.group_by("term", "name", "aspect").len("proteins")
    sections: dict[str, list[Part]] = {
        "Summary": [PageTable("genomes", result.genomes, "The proteins of each genome by support."), *_slim(result)],
        "Proteins": [_browser(result.found, model.dataset.ontology)],
        "Terms": [
            PageTable(
                "terms",
                terms.sort("proteins", "term", descending=[True, False]),
                "How often each term is a most specific call.",
            )
        ],
        "Model": [about_model(model), *validation_parts(model)],
    }
    return Page("What do these proteins do?", [result.headline, meaning, *result.notes], sections)


def _slim(result: Prediction) -> list[Part]:
    if result.slim.is_empty():
        return []
    # A genome's name must not be taken for another column's, or for a pattern.
    places = result.genomes.select("genome").with_row_index("place").head(MOST_COMPARED)
    slim = result.slim.join(places, on="genome").sort("place")
    slim = slim.with_columns(title=pl.format("{} ({})", "genome", pl.col("place") + 1))
    wide = slim.pivot("title", index=["aspect", "term", "name"], values="share").fill_null(0)
    titles = wide.columns[3:]
    wide = wide.sort(pl.sum_horizontal(pl.nth(range(3, wide.width))), "term", descending=[True, False])
    groups = {
        str(aspect).replace("_", " ").capitalize(): rows[["name", *titles[: len(COLOURS) - 1]]].head(BARS_AN_ASPECT)
        for (aspect,), rows in sorted(wide.partition_by("aspect", as_dict=True).items(), key=lambda item: item[0])
    }
    parts: list[Part] = [
        Bars(groups, "The commonest terms of the GO slim, as shares of all proteins. slim.tsv has them all.")
    ]
    if len(titles) > 1:
        parts.append(PageTable(None, wide, f"The whole slim, for up to {MOST_COMPARED} genomes."))
    return parts


def _browser(found: Findings, ontology: Ontology) -> Browser:
    called = ontology.resolve(found.calls.select("record", "term", score=_unless_known(found.calls)))
    used = np.unique(ontology.lineages(called["index"].unique().to_numpy()).indices)
    parents = ontology.parents[used][:, used]
    aspects = np.array([SHORT_ASPECTS.get(name, name) for name in ontology.aspects])[ontology.aspect]
    terms = pl.DataFrame({"id": ontology.ids, "name": ontology.names, "aspect": aspects})[used]
    lists = [each.tolist() for each in np.split(parents.indices, parents.indptr[1:-1])][: len(used)]
    height = len(found.proteins)
    proteins = found.proteins.select("protein", "genome", "description", "support", "name", "gene", "ec").with_columns(
        first_call=row_starts(called["record"].to_numpy(), height)[:-1],
        first_hit=row_starts(found.hits["record"].to_numpy(), height)[:-1],
    )
    return Browser(
        {
            "proteins": proteins,
            "terms": terms.with_columns(parents=pl.Series(lists, dtype=pl.List(pl.Int32))),
            "calls": called.select("score", term=np.searchsorted(used, called["index"])),
            "hits": found.hits.drop("record"),
        }
    )


def _unless_known(calls: pl.DataFrame) -> pl.Expr:
    """The page says of a call without a score that it is known."""
    return pl.when("new").then("score") if "new" in calls.columns else pl.col("score")
