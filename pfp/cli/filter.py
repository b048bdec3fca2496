"""task=filter"""

from __future__ import annotations

import logging
from contextlib import ExitStack
from itertools import chain, starmap

from pfp.cli.compose import Command
from pfp.cli.output import REPORT_FILES, claim
from pfp.errors import require_choice
from pfp.features.tissues import Atlas, TissueExpression
from pfp.formats.annotations import read_annotations
from pfp.formats.predictions import read_predictions
from pfp.formats.submissions import FILES, Entry
from pfp.report.filip import filter_page
from pfp.store.cache import Cache
from pfp.workflows.evaluation.benchmark import build_benchmark
from pfp.workflows.evaluation.rules import Rules
from pfp.workflows.filip.analysis import analyse
from pfp.workflows.filip.run import OUTPUTS, filter_rows
from pfp.workflows.filip.sieve import Sieve
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Tissues, required
from pfp.workflows.streams import reading_ahead

log = logging.getLogger(__name__)


def run(command: Command) -> None:
    keys, inputs = command.keys, Inputs(Cache.at(command.keys["cache"]))
    tissues, entry = command.section("filip", Tissues), Entry(keys["cafa"]["team"], keys["cafa"]["model"])
    require_choice("format", keys["format"], ("tsv", "kaggle", "cafa3"))
    paths = inputs.files(required(keys["predictions"], "predictions", "the file to filter"))
    with ExitStack() as threads:
        # The predictions are read while the other files are, and measured while they are written.
        blocks = chain.from_iterable(map(read_predictions, paths))
        blocks_ahead = threads.enter_context(reading_ahead(blocks, command.threads, depth=24))
        atlas = threads.enter_context(
            reading_ahead(starmap(Atlas, [inputs.tissue_files(tissues)]), command.threads, depth=1)
        )
        ontology, rules, benchmark = inputs.ontology(keys["data"]["ontology"]), Rules(seed=keys["seed"]), None
        sieve = Sieve(TissueExpression(ontology, next(atlas)), ontology, inputs.targets(keys["cafa"]["targets"]))
        measured = threads.enter_context(reading_ahead(sieve.measure(blocks_ahead), command.threads, depth=2))
        if keys["truth"]:
            truth, known = (
                keys[key] and [rows for path in inputs.annotations(keys[key]) for rows in read_annotations(path)]
                for key in ("truth", "known")
            )
            benchmark = build_benchmark(ontology, truth, known, None, None, None, "cafa", rules)
        out = claim(command, inputs, [FILES[keys["format"]], *OUTPUTS, *REPORT_FILES])
        watch = benchmark.proteins.to_list() if benchmark else []
        done = filter_rows(measured, sieve, tissues.cutoff, out, keys["format"], entry, watch)
    analysis = analyse(done.watched, benchmark, rules, tissues.cutoff, command.threads) if benchmark else None
    page = filter_page(sieve, tissues.cutoff, done.rows, done.removed, analysis)
    page.write(out)
    for what, mapped, of in sieve.mapped().iter_rows():
        log.info(f"{what[0].upper()}{what[1:]}: {mapped:,} of {of:,}.")
    log.info("\n".join([*page.answer, f"Wrote {', '.join(done.files)} and report.html in {out}"]))
