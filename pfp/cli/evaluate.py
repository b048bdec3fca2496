"""task=evaluate"""

from __future__ import annotations

import logging
from pathlib import Path

import polars as pl

from pfp.cli.compose import Command, as_list
from pfp.cli.output import destination_of, inputs_of
from pfp.cli.terminal import show_table
from pfp.report.evaluation import evaluation_page
from pfp.workflows.evaluation import find_baselines, score_methods, write_evaluation
from pfp.workflows.evaluation.benchmark import EVERYONE, Truth
from pfp.workflows.evaluation.gather import in_words
from pfp.workflows.evaluation.methods import find_methods
from pfp.workflows.evaluation.rules import preset_rules
from pfp.workflows.evaluation.scoring import Evaluation
from pfp.workflows.settings import required

log = logging.getLogger(__name__)

_RULES = ("preset", "step", "roots", "propagation", "max_terms", "mode", "norm", "resamples", "confidence", "seed")


def run(command: Command) -> None:
    keys, inputs = command.keys, inputs_of(command)
    rules = preset_rules(**{key: keys[key] for key in _RULES})
    if not rules.resamples:
        command.refuse("confidence", unless="there are resamples")
    data = keys["data"]
    baselines = find_baselines(
        as_list(keys["baselines"]), data["sequences"], data["annotations"], keys["query"]["sequences"]
    )
    if not baselines:
        command.refuse("data.sequences", "data.annotations", "query", unless="baselines are named")
    methods = {} if keys["predictions"] is None else find_methods(keys["predictions"], inputs)
    annotations = required(keys["truth"], "truth", "a table of proteins and terms")
    truth = Truth(annotations, keys["known"], keys["ia"], keys["groups"], keys["terms"], data["evidence"])
    result = score_methods(methods, truth, data["ontology"], rules, inputs, command.threads, baselines)
    present(result, write_evaluation(result, inputs, destination_of(command)), keys["preset"], keys["figures"])


def present(result: Evaluation, out: Path, preset: str, save_charts: bool) -> None:
    evaluation_page(result, preset).write(out, save_charts)
    for note in result.notes:
        log.info(note)
    for counts in result.counts.iter_rows(named=True):
        log.info(in_words(counts))
    overall = result.scores.filter(pl.col("subset") == EVERYONE).sort("aspect", "fmax", descending=[False, True])
    show_table(overall["method", "aspect", "fmax", "wfmax", "smin", "coverage"], f"Scores by {preset}")
    if preset == "cafa5":
        _show_kaggle_score(result)
    log.info(f"Wrote scores.tsv, curves.tsv and report.html in {out}")


def _show_kaggle_score(result: Evaluation) -> None:
    means = result.summary.filter(subset=EVERYONE).sort("wfmax", descending=True, maintain_order=True)
    if means["wfmax"].has_nulls():
        log.info("Kaggle's score weighs the terms; to get it, give ia=IA.tsv.")
    else:
        scores = [f"{score:.5f}" for score in means["wfmax"]]
        show_table(means.select("method").with_columns(pl.Series("Kaggle's score", scores)), "The mean weighted Fmax")
