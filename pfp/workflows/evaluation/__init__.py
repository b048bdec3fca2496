"""CAFA evaluation of anyone's predictions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from pfp.data.ontology import Ontology
from pfp.formats.annotations import read_predictions
from pfp.formats.files import Sources
from pfp.formats.layout import ColumnNames
from pfp.formats.term_list import TermList
from pfp.formats.tsv import write_table
from pfp.store.cache import Cache
from pfp.store.streams import reading_ahead
from pfp.workflows.destination import REPORT_FILES, Destination
from pfp.workflows.evaluation.benchmark import Truth, build_benchmark
from pfp.workflows.evaluation.methods import find_methods
from pfp.workflows.evaluation.rules import Rules, preset_rules
from pfp.workflows.evaluation.scoring import Evaluation, Scorer
from pfp.workflows.inputs import Inputs, is_path
from pfp.workflows.settings import File, required, thread_count

if TYPE_CHECKING:
    from pfp.workflows.evaluation.baselines import Baselines

_TABLES = ("scores", "summary", "curves", "terms", "comparisons", "counts")


def evaluate(
    predictions: Any,
    truth: Any,
    ontology: Any,
    *,
    ia: Any = None,
    known: Any = None,
    groups: Any = None,
    terms: TermList | None = None,
    evidence: str | Sequence[str] = "cafa",
    preset: str = "cafa3",
    id_map: Any = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    baselines: Sequence[str] = (),
    training: tuple[Sources, Any] | None = None,
    queries: Sources | None = None,
    cache: File | None = None,
    threads: int | None = None,
    **changes: Any,
) -> Evaluation:
    """Score predictions as CAFA does.

    Parameters
    ----------
    predictions : data frame, path, or dict of those by method
        Protein, term and score. Data frames are polars' or pandas'.
    truth : data frame or path
        Protein and term.
    ontology : Ontology, path or data frame
        An OBO file, or a frame of term, parent and aspect.
    ia : data frame or path, optional
        Term and weight, for the weighted Fmax and Smin.
    known : data frame or path, optional
        Annotations that were known beforehand, and count for nothing.
    groups : data frame or path, optional
        Protein and group. Each group is also scored by itself.
    terms : list of str or path, optional
        The only terms that count.
    evidence : str or list of str
        Which rows of `truth` and `known` count, if they carry evidence codes.
    preset : {"cafa3", "cafa2", "cafa5", "cafaeval"}
        Whose rules to score by.
    id_map : data frame or path, optional
        Rows that each list the ids of one protein.
    columns : dict, optional
        The column of each field that a table leaves in doubt, such as ``{"score": "y_pred"}``.
    baselines : list of {"naive", "blast"}
        CAFA's baselines, to score beside the predictions. With them, `predictions` may be None.
    training : tuple, optional
        The protein FASTA and the annotations that the baselines are trained on.
    queries : path, optional
        The FASTA of the truth's proteins, for the baselines.
    cache : path, optional
        A folder in which the parsed ontology is kept.
    threads : int, optional
        By default, the cores that this job was given.
    **changes
        The other keys of task=evaluate, such as `resamples`.

    Returns
    -------
    Evaluation
        The tables that task=evaluate writes.

    Examples
    --------
    >>> ontology = pl.DataFrame({"term": ["T:1", "T:2", "T:3"], "parent": [None, "T:1", "T:1"], "aspect": "toy"})
    >>> predictions = pl.DataFrame({"protein": "P1", "term": ["T:2", "T:3"], "score": [0.9, 0.4]})
    >>> evaluate(predictions, pl.DataFrame({"protein": "P1", "term": "T:2"}), ontology).scores["fmax"].item()
    1.0
    """
    rules, inputs = preset_rules(preset, **changes), Inputs(Cache.at(cache), ColumnNames(columns), id_map)
    if is_path(ontology):
        ontology = Ontology.load(ontology, None if cache is None else inputs.cache)
    elif not isinstance(ontology, Ontology):
        ontology = Ontology.from_frame(ontology)
    wanted = Truth(truth, known, ia, groups, terms, evidence)
    methods = {} if predictions is None else find_methods(predictions, inputs)
    trained = find_baselines(baselines, *(training or (None, None)), queries)
    return score_methods(methods, wanted, ontology, rules, inputs, thread_count(threads), trained)


def find_baselines(names: Sequence[str], *files: Any) -> Baselines | None:
    if not names:
        return None
    # Most evaluations need no predictor, and are spared their imports.
    from pfp.workflows.evaluation.baselines import Baselines

    return Baselines(names, *files)


def score_methods(
    methods: Mapping[str, Sequence[Any]],
    truth: Truth,
    ontology: Ontology | File | None,
    rules: Rules,
    inputs: Inputs,
    threads: int,
    baselines: Baselines | None = None,
) -> Evaluation:
    """Each method is some files or data frames."""
    required(methods or baselines, "predictions", "a file or a folder of them")

    def blocks(method: str) -> Iterator[pl.DataFrame]:
        for source in methods[method]:
            yield from read_predictions(source, inputs.columns, method)

    with ExitStack() as readers:
        # The first method is read while the ontology and the truth are.
        later = (readers.enter_context(reading_ahead(blocks(method), threads)) for method in methods)
        streams = chain(list(islice(later, 1)), later)
        ontology = ontology if isinstance(ontology, Ontology) else inputs.ontology(ontology)
        scorer = Scorer(build_benchmark(truth, ontology, rules, inputs), rules, threads)
        for method, stream in zip(methods, streams, strict=True):
            scorer.add(method, stream)
    if baselines:
        for name, rows in baselines.predictions(
            scorer.benchmark.matcher, ontology, truth.evidence, inputs, threads
        ).items():
            scorer.add(f"{name} (baseline)" if name in methods else name, rows)
    inputs.columns.require_used()
    return scorer.finish()


def write_evaluation(result: Evaluation, inputs: Inputs, destination: Destination) -> Path:
    """Returns the folder."""
    out = destination.claim(inputs, [*(f"{name}.tsv" for name in _TABLES), *REPORT_FILES])
    for name, table in result.tables.items():
        write_table(out / f"{name}.tsv", table, decimals=9)
    return out
