"""task=predict"""

from __future__ import annotations

import logging
from pathlib import Path

from pfp.cli.compose import Command
from pfp.cli.output import destination_of, inputs_of
from pfp.errors import SettingsError, require_choice
from pfp.formats.submissions import FILES, CafaEntry
from pfp.report.annotation import prediction_page
from pfp.workflows.annotation.model import CARD, load_model
from pfp.workflows.annotation.outputs import VIEWS, write_predictions
from pfp.workflows.annotation.predict import Annotator, Query
from pfp.workflows.destination import REPORT_FILES
from pfp.workflows.settings import Tissues, required

log = logging.getLogger(__name__)


def run(command: Command) -> None:
    keys, inputs = command.keys, inputs_of(command)
    query, entry = command.section("query", Query), CafaEntry(keys["cafa"]["team"], keys["cafa"]["model"])
    require_choice("format", keys["format"], FILES)
    sequences = query.sequences or keys["cafa"]["targets"]
    if keys["model"] is not None:
        paths = inputs.sequences(required(sequences, "query.sequences", "the protein FASTA to annotate"))
        model = load_model(keys["model"])
        inputs.file(Path(keys["model"], CARD))
    elif sequences or any((query.embeddings, query.domains, query.hits, query.scores)):
        raise SettingsError(
            "model is missing; make one with: pfp task=train data.sequences=... data.annotations=... "
            "data.ontology=... model=DIR"
        )
    else:
        from pfp.workflows.annotation.example import example_model

        model, path = example_model(inputs.cache, keys["seed"], command.threads)
        paths = [path]
    annotator = Annotator(model, query, inputs, command.threads, keys["threshold"], command.section("filip", Tissues))
    targets = inputs.targets(keys["cafa"]["targets"])
    out = destination_of(command).claim(inputs, [FILES[keys["format"]], *VIEWS, *REPORT_FILES])
    tally = write_predictions(annotator.annotate(paths, targets), out, keys["format"], entry)
    prediction_page(model, tally, annotator.thresholds).write(out)
    limits = ", ".join(f"{aspect} {threshold}" for aspect, threshold in annotator.thresholds.items())
    log.info(f"{tally.called:,} of {tally.proteins:,} proteins have a call (thresholds: {limits}).")
    log.info(f"Wrote {', '.join(tally.files)} and report.html in {out}")
