"""The report of a study."""

from __future__ import annotations

from collections.abc import Sequence

from pfp.report.page import Page, PageTable
from pfp.report.study import comparison, focus, learners, paper, prose, terms
from pfp.report.study.scores import ranking
from pfp.report.style import styled
from pfp.workflows.study.across import AcrossTerms, organisms
from pfp.workflows.study.collect import Collected
from pfp.workflows.study.focus import focus_of
from pfp.workflows.study.folder import read_context

__all__ = ["ranking", "write_study_report"]


def write_study_report(
    study: Collected, others: Sequence[Collected] = (), threads: int = 1, names: Sequence[str] = ()
) -> list[str]:
    """Write report.html, figures/ and tables/ in the study's folder, with `others` set beside it.

    Returns what it says of the methods in focus, which `names` may choose.
    """
    chosen = focus_of(study, names)
    verdicts = [line for method in chosen for line in focus.answer(study.results, method)]
    page = Page(prose.question(study), [*prose.answer(study), *verdicts], warning=prose.warning(study))
    with styled():
        page.sections = {f"Is {method} better?": focus.section(study.results, method) for method in chosen}
        page.sections |= {
            "Ranking": [
                PageTable(
                    "ranking",
                    ranking(study.results),
                    "Means over terms. ΔFmax is against each term's best base predictor.",
                )
            ],
            "Gain by term size": paper.gains(study.results, chosen),
            "Rank tests": paper.rank_tests(study.results, chosen),
            "GO levels": paper.levels(study.results),
            "Terms": terms.section(study),
            "Learners": learners.section(study),
            "Other studies": comparison.section(study, others),
        }
    if context := read_context(study.out):
        if study.record["settings"]["folds"]["kind"] == "species":
            page.sections["Species"] = terms.by_species(study)
        else:
            caption = (
                "CAFA's measures on the out-of-fold scores, within the studied terms, over the proteins that have one."
            )
            scores = (
                AcrossTerms(study, context).protein_centric(threads).sort("aspect", "fmax", descending=[False, True])
            )
            page.sections["Protein-centric scores"] = [PageTable("protein_centric", scores, caption)]
        caption = "Proteins in each organism, and the studied terms by their number of positives in it."
        page.sections["Organisms"] = [PageTable("organisms", organisms(context), caption)]
    page.sections["Methods"] = [*prose.methods(study)]
    page.write(study.out)
    return verdicts
