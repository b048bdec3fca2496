"""The words of a study's report: its question, its answer and its methods."""

from __future__ import annotations

from pathlib import PurePath

from pfp.metrics.statistics import ALPHA, FEWEST_TERMS, mean_interval, signed_rank_p
from pfp.report.study.departures import departures
from pfp.report.study.scores import of_method, ranking
from pfp.workflows.folding import SPECIES_POSITIVES
from pfp.workflows.study.collect import Collected

_QUESTIONS = {
    "random": "Which method best annotates proteins whose close homologues may already be annotated?",
    "cluster": "Which method best annotates protein families that it has never seen?",
    "species": "Which method best annotates a species that it has never seen?",
    "clade": "Which method best annotates a genome whose genus, family or order it has never seen?",
}


def question(study: Collected) -> str:
    settings = study.record["settings"]
    if settings["data"]["table"]:
        return f"Which method best predicts the label of {PurePath(settings['data']['table']).name}?"
    return _QUESTIONS[settings["folds"]["kind"]]


def warning(study: Collected) -> str:
    if not study.missing:
        return ""
    return (
        f"Partial results: {len(study.missing):,} of {len(study.record['terms']):,} terms are missing. "
        "PARTIAL.txt lists them."
    )


def answer(study: Collected) -> list[str]:
    order, count = ranking(study.results), len(study.summaries)
    winner, runner_up = order["method"][:2]
    won = of_method(study.results, winner)
    over = (
        f"a mean Fmax of {order['fmax'][0]:.3f} over {count:,} terms"
        if count > 1
        else f"an Fmax of {order['fmax'][0]:.3f}"
    )
    lines = [f"{winner} did best, with {over}."]
    rivals = {f"the runner-up, {runner_up}": (won["fmax"] - of_method(study.results, runner_up)["fmax"]).to_numpy()}
    if order["kind"][0] == "ensemble":
        rivals = {"each term's best base predictor": won["delta_fmax"].to_numpy()} | rivals
    for rival, gains in rivals.items():
        line = f"Against {rival}: {gains.mean():+.3f}, ahead on {(gains > 0).sum():,} of {count:,}"
        if (p_value := signed_rank_p(gains)) is not None:
            low, high = mean_interval(gains)
            verdict = "a clear difference" if p_value < ALPHA else "which chance could explain"
            line += f" (95% interval {low:+.3f} to {high:+.3f}; Wilcoxon p = {p_value:.2g}, {verdict})"
        lines.append(line + ".")
    if count < FEWEST_TERMS:
        return [*lines, f"With fewer than {FEWEST_TERMS} terms, no test can say how sure this is."]
    return [
        *lines,
        "The tests treat terms as independent and the winner as chosen beforehand, so they lean optimistic.",
    ]


def _folds(study: Collected) -> str:
    scheme, counts = study.record["settings"]["folds"], study.record["folds"]
    nested = f"nested cross-validation with {counts['outer']} outer and {counts['inner']} inner folds"
    if study.record["settings"]["data"]["table"]:
        return f"{nested}, the inner ones stratified"
    if scheme["kind"] == "species":
        return (
            f"leaving out one species at a time, where it had more than {SPECIES_POSITIVES} positives, "
            f"with {counts['inner']} inner folds of whole species"
        )
    if scheme["kind"] == "random":
        return f"{nested}, drawn at random with identical sequences kept together"
    if scheme["kind"] == "clade":
        return f"{nested}, with each genus, family or order kept together"
    origin = (
        "as given"
        if scheme["groups"]
        else f"single linkage at {scheme['identity']:.0%} identity over half the shorter sequence"
    )
    return f"{nested}, with each cluster of homologues ({origin}) kept together"


def methods(study: Collected) -> list[str]:
    record, settings = study.record, study.record["settings"]
    bags, sizes = settings["bags"], study.results["positives"].to_list()
    if settings["data"]["table"]:
        data = f"We studied a table of {record['proteins']:,} rows with {sizes[0]:,} positives."
    else:
        evidence = settings["data"]["evidence"]
        data = (
            f"We studied {len(study.summaries):,} GO terms with {min(sizes):,} to {max(sizes):,} positives among "
            f"{record['proteins']:,} proteins (evidence: "
            f"{evidence if isinstance(evidence, str) else ', '.join(evidence)}). "
            "Annotations were propagated over is_a and part_of. "
            "Proteins annotated directly to a term's ancestor were left "
            "out for that term, and those without annotations were "
            f"{'left out' if settings['unannotated'] == 'drop' else 'negatives'}. "
            f"The evidence for prediction was: {', '.join(settings['features'])}."
        )
    protocol = (
        f"{len(record['bases'])} base predictors ({', '.join(record['bases'])}) were compared by {_folds(study)}. "
        f"Each learner's score was its mean over {bags['count']} bags, balanced by undersampling"
        f"{' a bootstrap sample' * bags['bootstrap']}. "
        f"The ensembles ({', '.join(record['ensembles'])}) were fitted on the "
        "inner folds' scores. Fmax was taken over all thresholds of the pooled outer test scores. "
        f"We used pfp {record['versions']['pfp']} with scikit-learn {record['versions']['scikit-learn']} and "
        f"seed {settings['seed']}."
    )
    if beside := study.results.filter(kind="predictor")["method"].unique(maintain_order=True).to_list():
        protocol += f" Predictors of the whole ontology ({', '.join(beside)}) were fitted on the same outer folds."
    return [f"{data} {protocol}", departures(study), *record["notes"]]
