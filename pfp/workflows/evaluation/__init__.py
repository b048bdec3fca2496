"""CAFA evaluation of anyone's predictions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from pfp.data.evidence import Evidence
from pfp.data.ontology import Ontology
from pfp.formats import accretion, pairs
from pfp.formats import predictions as scored
from pfp.formats.annotations import annotations_of, read_annotations
from pfp.formats.frames import named_columns
from pfp.formats.term_list import Terms, read_terms
from pfp.formats.text import Sources, find_file, find_files
from pfp.store.cache import Cache
from pfp.workflows.evaluation.benchmark import build_benchmark
from pfp.workflows.evaluation.rules import preset_rules
from pfp.workflows.evaluation.scoring import Evaluation, Scorer
from pfp.workflows.settings import File, thread_count
from pfp.workflows.streams import reading_ahead


def evaluate(
    predictions: Any,
    truth: Any,
    ontology: Any,
    *,
    ia: Any = None,
    known: Any = None,
    groups: Any = None,
    terms: Terms | None = None,
    evidence: Evidence = "cafa",
    preset: str = "cafa3",
    cache: File | None = None,
    threads: int | None = None,
    **changes: Any,
) -> Evaluation:
    """Score predictions as CAFA does. Each table is a polars or pandas data frame, or a path.

    `predictions` has protein, term and score, or is a dict of such tables by method. `truth` and `known` have
    protein and term, `ia` term and weight, and `groups` protein and group. `ontology` is an `Ontology`, an OBO
    file, or a frame of term, parent and aspect. `changes` are the other keys of task=evaluate.

    >>> ontology = pl.DataFrame({"term": ["T:1", "T:2", "T:3"], "parent": [None, "T:1", "T:1"], "aspect": "toy"})
    >>> predictions = pl.DataFrame({"protein": "P1", "term": ["T:2", "T:3"], "score": [0.9, 0.4]})
    >>> evaluate(predictions, pl.DataFrame({"protein": "P1", "term": "T:2"}), ontology).scores["fmax"].item()
    1.0
    """
    rules = preset_rules(preset, **changes)
    if _is_path(predictions):
        predictions = method_files(predictions)
    elif not isinstance(predictions, Mapping):
        predictions = {"predictions": predictions}
    cores = thread_count(threads)
    methods = {str(method): _predictions(table, str(method)) for method, table in predictions.items()}
    with ExitStack() as readers:
        # The first method is read while the ontology and the truth are.
        later = (readers.enter_context(reading_ahead(blocks, cores)) for blocks in methods.values())
        streams = chain(list(islice(later, 1)), later)
        known_rows = None if known is None else _annotations(known, "known")
        counted = None if terms is None else read_terms(terms)
        tables = _annotations(truth, "truth"), known_rows, _accretion(ia), _groups(groups)
        scorer = Scorer(build_benchmark(_ontology(ontology, cache), *tables, counted, evidence, rules), rules, cores)
        for method, blocks in zip(methods, streams, strict=True):
            scorer.add(method, blocks)
    return scorer.finish()


def method_files(sources: Sources) -> dict[str, Path]:
    """Each file is a method, named after it without its suffixes, unless two would then share a name."""
    paths = find_files(sources, skip=(".md", ".json", ".html", ".obo"))
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    options = (stems, [path.name for path in paths], list(map(str, paths)))
    return dict(zip(next(names for names in options if len(set(names)) == len(paths)), paths, strict=True))


def _is_path(source: Any) -> bool:
    return isinstance(source, str | PathLike) or (isinstance(source, list) and all(map(_is_path, source)))


def _annotations(source: Any, what: str) -> Iterable[pl.DataFrame]:
    if _is_path(source):
        return (rows for path in find_files(source) for rows in read_annotations(path))
    return [annotations_of(source, what)]


def _predictions(source: Any, method: str) -> Iterator[pl.DataFrame]:
    if _is_path(source):
        return (rows for path in find_files(source) for rows in scored.read_predictions(path))
    rows = named_columns(source, scored.NAMES, method).with_row_index("line", 1)
    return (scored.checked(method, block) for block in rows.iter_slices(1 << 20))


def _ontology(source: Any, cache: File | None) -> Ontology:
    if _is_path(source):
        return Ontology.load(source, None if cache is None else Cache.at(cache))
    return source if isinstance(source, Ontology) else Ontology.from_frame(source)


def _accretion(source: Any) -> pl.DataFrame | None:
    if _is_path(source):
        return accretion.read_accretion(find_file(source))
    if source is None:
        return None
    return accretion.checked("ia", named_columns(source, accretion.NAMES, "ia").with_row_index("line", 1))


def _groups(source: Any) -> pl.DataFrame | None:
    if _is_path(source):
        return pairs.read_labels(find_file(source))
    return None if source is None else named_columns(source, pairs.LABEL_NAMES, "groups")
