"""One method's rows into a propagated matrix. Rows outside the benchmark are counted and let go."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pfp import _core
from pfp.data.ids import LEAST_COVERED, IdMatcher, require_cover, rows_in_words
from pfp.errors import InputError
from pfp.workflows.evaluation.benchmark import Benchmark
from pfp.workflows.evaluation.rules import Rules

COUNTS = ("rows", "used", "alt ids", "obsolete", "unknown", "wrong aspect", "outside benchmark", "unmatched proteins")


def gather(
    method: str, blocks: Iterable[pl.DataFrame], benchmark: Benchmark, rules: Rules, threads: int
) -> tuple[dict[int, sparse.csr_array], dict[str, int]]:
    """Each aspect's scores, and the `COUNTS`. A term is in the wrong aspect if its protein has no truth there."""
    ontology, lookup = benchmark.ontology, benchmark.ontology.lookup
    protein_ids = pl.Enum(benchmark.proteins)
    # One more place stands for every unknown term, and one more aspect for every term that has none.
    status = np.append(lookup["status"].to_numpy().astype(str), "unknown")
    index = np.append(lookup["index"], -1).astype(np.int32)
    aspect_of = np.where(np.isin(status, ["current", "alt"]), ontology.aspect[index], -1)
    row_in = np.full((len(ontology.aspects) + 1, len(benchmark.proteins)), -1, dtype=np.int32)
    for number, aspect in benchmark.aspects.items():
        row_in[number, aspect.rows] = np.arange(len(aspect.rows))

    parts: dict[int, list[tuple[np.ndarray, ...]]] = {number: [] for number in benchmark.aspects}
    counts, uses, strangers = Counter[str](), np.zeros(len(status), np.int64), set[str]()
    covered = np.zeros(len(benchmark.proteins), dtype=bool)
    for rows in blocks:
        counts["rows"] += len(rows)
        rows, unmatched = _with_rows(rows, protein_ids, benchmark.matcher)
        strangers.update(unmatched.unique())
        counts["outside benchmark"] += len(unmatched)
        covered[rows["row"].to_numpy()] = True
        place, scores = ontology.locate(rows["term"]), rows["score"].to_numpy()
        uses += np.roll(np.bincount(place + 1, minlength=len(uses)), -1)
        aspects = aspect_of[place]
        local = row_in[aspects, rows["row"].to_numpy()]
        for number, found in parts.items():
            kept = np.flatnonzero((aspects == number) & (local >= 0))
            found.append((local[kept], index[place[kept]], scores[kept]))
            counts["used"] += len(kept)
    if rules.mode == "full" or not covered.any():
        surplus = pl.Series(list(strangers), dtype=pl.String)
        require_cover(f"the method {method}", "predictions", int(covered.sum()), benchmark.proteins, surplus)
    if uses[:-1].sum() <= LEAST_COVERED * uses.sum():
        problem = f"{uses[-1]:,} of its {uses.sum():,} rows name a term that the ontology lacks; check data.ontology"
        raise InputError.at(f"the method {method}", problem)

    matrices = {}
    for number, aspect in benchmark.aspects.items():
        proteins, terms, scores = map(np.concatenate, zip(*parts.pop(number), strict=True))
        shape, limit = (len(aspect.rows), len(ontology)), rules.max_terms or len(ontology)
        arrays = _core.collect_scores((proteins, terms, scores), shape, rules.duplicates == "mean", limit, threads)
        matrices[number] = ontology.propagate(sparse.csr_array(arrays, shape), rules.propagation == "fill", threads)
    counts["alt ids"], counts["unknown"] = int(uses[status == "alt"].sum()), int(uses[-1])
    counts["obsolete"] = int(uses[np.isin(status, ["obsolete", "replaced"])].sum())
    counts["wrong aspect"] = int(uses[aspect_of >= 0].sum()) - counts["used"]
    counts["unmatched proteins"] = len(strangers)
    return matrices, {name: counts[name] for name in COUNTS}


def in_words(counts: dict[str, Any]) -> str:
    """A row of counts.tsv as a sentence."""
    reasons = {
        "outside benchmark": f"are for {counts['unmatched proteins']:,} proteins outside the truth",
        "wrong aspect": "are in an aspect where the protein has no truth",
        "obsolete": "name an obsolete term",
        "unknown": "name a term that the ontology lacks",
    }
    unused = {reason: counts[key] for key, reason in reasons.items()}
    return f"{counts['method']}: {rows_in_words(counts['used'], unused)}."


def _with_rows(rows: pl.DataFrame, ids: pl.Enum, matcher: IdMatcher) -> tuple[pl.DataFrame, pl.Series]:
    """The rows whose protein is in the benchmark, in order and with its `row`; and the protein of each other row."""
    # A protein's rows mostly stand together, so each run of them is looked up once.
    lengths, names = rows["protein"].rle().struct.unnest()
    found_at = names.cast(ids, strict=False).to_physical()
    if found_at.has_nulls() and len(matcher.match(names.filter(found_at.is_null()))):
        rows = rows.join(matcher.match(names), on="protein", how="left", maintain_order="left")
    else:
        rows = rows.with_columns(row=found_at.gather(np.repeat(np.arange(len(names)), lengths)))
    if not rows["row"].has_nulls():
        return rows, names.clear()
    return rows.drop_nulls("row"), rows["protein"].filter(rows["row"].is_null())
