"""task=evaluate"""

from __future__ import annotations

import logging

import polars as pl

from pfp.cli.compose import Command
from pfp.cli.output import REPORT_FILES, claim
from pfp.cli.terminal import show_table
from pfp.formats.term_list import term_file
from pfp.formats.tsv import write_table
from pfp.report.evaluation import evaluation_page
from pfp.store.cache import Cache
from pfp.workflows.evaluation import evaluate, method_files
from pfp.workflows.evaluation.benchmark import EVERYONE
from pfp.workflows.evaluation.rules import preset_rules
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import required

log = logging.getLogger(__name__)

_RULES = ("preset", "step", "roots", "propagation", "max_terms", "mode", "norm", "resamples", "confidence", "seed")
_TABLES = ("scores", "summary", "curves", "terms", "comparisons", "counts")


def run(command: Command) -> None:
    keys, inputs = command.keys, Inputs(Cache.at(command.keys["cache"]))
    rules = {key: keys[key] for key in _RULES}
    preset_rules(**rules)
    methods = method_files(required(keys["predictions"], "predictions", "a file or a folder of them"))
    inputs.paths += methods.values()
    truth = inputs.annotations(required(keys["truth"], "truth", "a table of proteins and terms"))
    known = None if keys["known"] is None else inputs.annotations(keys["known"])
    ia, groups = inputs.optional(keys["ia"]), inputs.optional(keys["groups"])
    inputs.optional(term_file(keys["terms"]))
    ontology = inputs.file(required(keys["data"]["ontology"], "data.ontology", "an OBO file such as go-basic.obo"))
    options = {"known": known, "terms": keys["terms"], "evidence": keys["data"]["evidence"], "threads": command.threads}
    result = evaluate(methods, truth, ontology, ia=ia, groups=groups, cache=inputs.cache.root, **options, **rules)

    out = claim(command, inputs, [*(f"{name}.tsv" for name in _TABLES), *REPORT_FILES])
    for name, table in result.tables.items():
        write_table(out / f"{name}.tsv", table, decimals=9)
    evaluation_page(result, keys["preset"]).write(out, save_charts=keys["figures"])
    for note in result.notes:
        log.info(note)
    for counts in result.counts.iter_rows(named=True):
        log.info(f"{counts.pop('method')}: {', '.join(f'{name} {count:,}' for name, count in counts.items())}.")
    overall = result.scores.filter(pl.col("subset") == EVERYONE).sort("aspect", "fmax", descending=[False, True])
    show_table(overall["method", "aspect", "fmax", "wfmax", "smin", "coverage"], f"Scores by {keys['preset']}")
    log.info(f"Wrote scores.tsv, curves.tsv and report.html in {out}")
