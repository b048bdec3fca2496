"""Each way in which a study differs from the paper, from the settings that it was run with."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pfp.learners import paper_learners
from pfp.learners.logistic import TOLERANCE
from pfp.workflows.study.collect import Collected
from pfp.workflows.study.focus import added_learners
from pfp.workflows.study.settings import ENSEMBLE_NAMES

# The paper's values, which are Weka's defaults.
_WEKA: dict[str, dict[str, Any]] = {
    "AdaBoost": {"rounds": 10},
    "LogitBoost": {"rounds": 10},
    "C45": {"confidence": 0.25, "min_leaf": 2},
    "Part": {"confidence": 0.25, "min_leaf": 2},
    "RandomTree": {"tries": None},
    "RandomForest": {"trees": 10, "tries": None},
    "Ripper": {"optimisations": 2},
    "VotedPerceptron": {"epochs": 1},
}
# The first release recorded only what differed from these.
_UNRECORDED = {"C": 10.0, "alpha": 1e-4, "shortlist": 8}
_SCALED = "sparse rows are scaled to unit length, and dense columns standardised"
_LAPLACE = "leaves and rules score with Laplace's correction"


def departures(study: Collected) -> str:
    learners = study.record["settings"]["learners"]
    holders = defaultdict(list)
    for name, given in learners.items():
        for clause in _of_learner(given):
            holders[clause].append(name)
    clauses = [*_of_protocol(study), *_of_methods(study, learners)]
    clauses += [f"{clause} ({', '.join(names)})" for clause, names in holders.items()]
    return (
        f"The protocol is that of Wang et al. (2018), with these departures: {'; '.join(clauses)}. "
        "Better-scaled learners raise the best base predictor, and so lower ΔFmax."
    )


def _listed(words: list[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else words[0]


def _of_protocol(study: Collected) -> Iterator[str]:
    settings, folds = study.record["settings"], study.record["folds"]
    if settings["data"]["table"]:
        yield "the data are a table of features with one label, not proteins and terms"
    else:
        yield "folds are shared between terms and keep identical sequences together"
        if settings["folds"]["kind"] in ("cluster", "clade"):
            yield f"folds keep each {settings['folds']['kind']} together"
        if settings["data"]["evidence"] != "paper":
            yield "the evidence codes are not the paper's"
        if settings["unannotated"] == "drop":
            yield "proteins without annotations are left out, not negatives"
        if settings["features"] != ["3mers"]:
            yield f"the features are {_listed(settings['features'])}, not 3-mers alone"
        if (study.results["positives"] <= 200).any():
            yield "some terms have 200 positives or fewer"
        if set(study.results["aspect"]) - {"molecular_function", "biological_process"}:
            yield "some terms are neither molecular functions nor biological processes"
    if folds["inner"] != 5 or (folds["outer"] != 5 and settings["folds"]["kind"] != "species"):
        yield f"there are {folds['outer']} outer and {folds['inner']} inner folds, not 5 and 5"
    if settings["bags"]["count"] != 10:
        yield f"the number of bags is {settings['bags']['count']}, not 10"
    if settings["bags"]["bootstrap"]:
        yield "each bag is drawn from a bootstrap sample, as in LargeGOPred's code"


def _of_methods(study: Collected, learners: dict[str, str]) -> Iterator[str]:
    kept = [name for name in learners if name not in added_learners(study)]
    ensembles = study.record["ensembles"]
    if lacking := [name for name in (*paper_learners(), *ENSEMBLE_NAMES) if name not in (*kept, *ensembles)]:
        yield f"the study leaves out the paper's {_listed(lacking)}"
    if added := [f"{name} ({given.partition('(')[0]})" for name, given in learners.items() if name not in kept]:
        yield f"it adds {_listed(added)}"
    if "stack_lb" in ensembles:
        yield "stack_lb is gradient boosting on histograms of 63 bins, with a ridge penalty"
    if "stack_lr" in ensembles:
        yield "stack_lr is solved by Newton's method"


def _of_learner(recorded: str) -> Iterator[str]:
    """`recorded` is the learner as Python would build it."""
    kind = recorded.partition("(")[0]
    if kind not in {type(learner).__name__ for learner in paper_learners().values()}:
        return
    given = _UNRECORDED | _parameters(recorded)
    match kind:
        case "NaiveBayes":
            yield "naive Bayes works on features discretised by MDL"
        case "Logistic":
            passes = f" or after {given['epochs']} passes" if "epochs" in given else ""
            yield _SCALED
            yield f"logistic regression has C = {given['C']:g}, and stops at a tolerance of {TOLERANCE}{passes}"
        case "LinearSGD":
            yield _SCALED
            yield f"SGD makes {given.get('epochs', 5)} passes, not 500, with a ridge penalty of {given['alpha']:g}"
        case "VotedPerceptron":
            yield _SCALED
            yield "the voted perceptron predicts in the averaged form"
        case "AdaBoost":
            yield "stumps are chosen by Gini impurity"
        case "C45" | "Part":
            if given["shortlist"] is not None:
                yield f"the gain ratio chooses among a shortlist of the {given['shortlist']} columns of highest gain"
            if kind == "C45":
                yield "there is no subtree raising"
            yield _LAPLACE
        case "RandomTree" | "RandomForest" | "Ripper":
            yield _LAPLACE
        case "NearestNeighbour":
            yield "nearness is cosine similarity"
    for name, usual in _WEKA.get(kind, {}).items():
        if given.get(name, usual) != usual:
            yield f"{name} is {given[name]}"


def _parameters(recorded: str) -> dict[str, Any]:
    """Those that are plain values, as written."""
    try:
        call = ast.parse(recorded, mode="eval").body
    except SyntaxError:
        return {}
    assert isinstance(call, ast.Call)
    return {str(each.arg): each.value.value for each in call.keywords if isinstance(each.value, ast.Constant)}
