"""+experiment=filip: train, predict, filter and evaluate, each into a folder of its own."""

from __future__ import annotations

import logging

from pfp.cli import evaluate, filter, predict, train
from pfp.cli.compose import Command, as_list
from pfp.cli.output import destination_of, inputs_of
from pfp.data.proteins import load_proteins
from pfp.formats.submissions import FILES
from pfp.workflows.filip.entry import write_entry
from pfp.workflows.settings import Tissues, required

log = logging.getLogger(__name__)


def run(command: Command) -> None:
    keys, inputs = command.keys, inputs_of(command)
    queries = required(
        keys["query"]["sequences"] or keys["cafa"]["targets"], "query.sequences", "the proteins to annotate"
    )
    proteins, targets = load_proteins(inputs.sequences(queries)), inputs.targets(keys["cafa"]["targets"])
    # Read once beforehand, so that a fault in these files does not wait for the training.
    inputs.atlas(command.section("filip", Tissues))
    out, predictors = destination_of(command).claim(inputs, [FILES["cafa3"]]), as_list(keys["predictors"])
    model, own_queries = str(out / "model"), keys["query"]["sequences"] is not None
    # The user's own sequences keep their ids until the entry is written, so that evidence and truth can name them.
    cafa = {"targets": None} if own_queries else {}
    domains = (keys["query"]["domains"] or keys["data"]["domains"]) if "dcgo" in predictors else None
    plain, filtered = out / "predict" / FILES["tsv"], out / "filter" / FILES["tsv"]

    train.run(command.for_task("train", out=str(out / "train"), model=model, overwrite=True, stack=len(predictors) > 1))
    predict.run(command.for_task("predict", out=str(plain.parent), model=model, query={"domains": domains}, cafa=cafa))
    filter.run(command.for_task("filter", out=str(filtered.parent), predictions=str(plain), cafa=cafa))
    if keys["truth"]:
        evaluate.run(command.for_task("evaluate", out=str(out / "evaluate"), predictions=[str(plain), str(filtered)]))

    files = write_entry((plain, filtered), proteins, keys["query"]["taxon"], targets, keys["cafa"]["team"], out)
    log.info(f"Wrote {', '.join(files) or 'no file, as no query is a target,'} in {out}")
