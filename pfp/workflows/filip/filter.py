"""Filtering predictions by tissue expression, a block at a time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from pfp.errors import require_choice
from pfp.evidence.tissues import TissueExpression
from pfp.formats.annotations import read_predictions
from pfp.formats.files import Sources
from pfp.formats.layout import ColumnNames
from pfp.formats.submissions import FILES, SCORE_FORMATS, CafaEntry, submission
from pfp.formats.tsv import write_rows, write_table
from pfp.store.atomic import writing
from pfp.store.cache import Cache
from pfp.store.runs import reserved
from pfp.store.streams import reading_ahead
from pfp.workflows.destination import REPORT_FILES, Destination
from pfp.workflows.evaluation.benchmark import Benchmark, Truth, build_benchmark
from pfp.workflows.evaluation.rules import Rules
from pfp.workflows.filip.analysis import Analysis, analyse
from pfp.workflows.filip.levels import LevelFinder, is_dropped
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import File, Tissues, required, thread_count

REMOVED, SAMPLES = "removed.tsv", "samples.tsv"


@dataclass(frozen=True)
class Filtering:
    """The keys of task=filter."""

    predictions: Any
    ontology: File | None
    tissues: Tissues
    truth: Any = None
    known: Any = None
    format: str = "tsv"
    entry: CafaEntry = field(default_factory=CafaEntry)
    targets: Sources | None = None
    seed: int = 0


@dataclass
class Filtered:
    """`files` are in `out`, and `removed` of the `rows` were dropped. `analysis` needs a truth."""

    out: Path
    files: list[str]
    rows: int
    removed: int
    finder: LevelFinder
    analysis: Analysis | None = None


def filter_by_tissue(
    predictions: Any,
    ontology: File,
    out: File,
    *,
    truth: Any = None,
    known: Any = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    cache: File | None = None,
    threads: int | None = None,
    **tissues: Any,
) -> Filtered:
    """Drop the predictions whose term belongs to a tissue that does not express the protein.

    Parameters
    ----------
    predictions : data frame or path
        Anything that `evaluate` reads.
    ontology : path
        GO, as OBO.
    out : path
        The folder for predictions.tsv, removed.tsv and samples.tsv.
    truth, known : data frame or path, optional
        With these, the result also says what the filter gained.
    columns : dict, optional
        The column of each field that a table leaves in doubt.
    cache : path, optional
        By default, the user's cache folder.
    threads : int, optional
        By default, the cores that this job was given.
    **tissues
        The keys under `filip`: `expression`, `anatomy` and `links`, and optionally `samples`, `id_map` and `cutoff`.

    Returns
    -------
    Filtered

    Examples
    --------
    >>> files = {"expression": "tpm.gct.gz", "anatomy": "uberon.obo", "links": "links.tsv"}
    >>> filter_by_tissue("mine.tsv", "go-basic.obo", "filtered", **files).removed  # doctest: +SKIP
    """
    settings = Filtering(predictions, ontology, Tissues(**tissues), truth, known)
    config = {"filip": {key: str(value) for key, value in asdict(settings.tissues).items()}}
    with reserved(folder := Path(out).expanduser()):
        inputs = Inputs(Cache.at(cache), ColumnNames(columns))
        return run_filter(settings, inputs, Destination(folder, "filter", config), thread_count(threads))


def run_filter(settings: Filtering, inputs: Inputs, destination: Destination, threads: int) -> Filtered:
    require_choice("format", settings.format, SCORE_FORMATS)
    sources = inputs.annotations(required(settings.predictions, "predictions", "the file to filter"))
    blocks = chain.from_iterable([read_predictions(source, inputs.columns) for source in sources])
    with reading_ahead(blocks, threads, depth=24) as blocks_ahead:
        ontology, rules, benchmark = inputs.ontology(settings.ontology), Rules(seed=settings.seed), None
        expression = TissueExpression(ontology, inputs.atlas(settings.tissues))
        finder = LevelFinder(expression, ontology, inputs.targets(settings.targets))
        if settings.truth is not None:
            benchmark = build_benchmark(Truth(settings.truth, settings.known), ontology, rules, inputs)
        out = destination.claim(inputs, [FILES[settings.format], REMOVED, SAMPLES, *REPORT_FILES])
        watched: list[pl.DataFrame] = []
        measured = finder.measure(blocks_ahead)
        result = _write(
            measured if benchmark is None else _watching(measured, benchmark, watched), finder, settings, out
        )
    if benchmark:
        result.analysis = analyse(pl.concat(watched), benchmark, rules, settings.tissues.cutoff, threads)
    return result


def _watching(
    measured: Iterable[pl.DataFrame], benchmark: Benchmark, watched: list[pl.DataFrame]
) -> Iterable[pl.DataFrame]:
    """Passes the blocks on, and adds to `watched` the rows of the benchmark's proteins, under its ids."""
    for rows in measured:
        names = pl.concat([rows["given"], rows["protein"]])
        found = benchmark.matcher.match(names)
        found = found.select("protein", true_id=benchmark.proteins.gather(found["row"]))
        asked = pl.when(pl.col("given").is_in(found["protein"].implode())).then("given").otherwise("protein")
        watched.append(rows.with_columns(protein=asked).join(found, on="protein").with_columns(protein="true_id"))
        yield rows


def _write(measured: Iterable[pl.DataFrame], finder: LevelFinder, settings: Filtering, out: Path) -> Filtered:
    total, removed, waiting, cutoff = 0, 0, list[pl.DataFrame](), settings.tissues.cutoff
    with submission(out, settings.format, settings.entry) as writer, writing(out / REMOVED) as losses:
        for rows in measured:
            lost = rows.filter(is_dropped(cutoff))
            why = finder.expression.tissues[lost["tissue"]].with_columns(tpm=lost["tpm"], cutoff=cutoff)
            write_rows(losses, lost["protein", "term", "score"].hstack(why))
            total, removed = total + len(rows), removed + len(lost)
            kept = rows.filter(~is_dropped(cutoff))["protein", "term", "score", "place"]
            # A submission's limit of terms needs all of a protein's rows, wherever they stand.
            if settings.format == "tsv":
                writer.write(kept.drop("place"))
            else:
                waiting.append(kept)
        finder.require_cover()
        if waiting:
            kept = pl.concat(waiting)
            writer.write(kept.with_columns(taxon=finder.proteins["taxon"].gather(kept["place"])))
    write_table(out / SAMPLES, finder.expression.samples)
    return Filtered(out, [*writer.files, REMOVED, SAMPLES], total, removed, finder)
