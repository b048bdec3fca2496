"""What the filter gains, as Thurlby's thesis measured it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pfp.data.entries import values_at
from pfp.workflows.evaluation.benchmark import Benchmark
from pfp.workflows.evaluation.rules import Rules
from pfp.workflows.evaluation.scoring import MEAN, Scorer
from pfp.workflows.filip.levels import is_dropped

CUTOFFS = (0, 1, 2, 5, 10, 20, 50, 100, 200)


@dataclass
class Analysis:
    """By aspect: Fmax before and after, the dropped rows against chance, and Fmax by cut-off."""

    effect: pl.DataFrame
    dropped: pl.DataFrame
    sweep: pl.DataFrame


def analyse(rows: pl.DataFrame, benchmark: Benchmark, rules: Rules, cutoff: float, threads: int) -> Analysis:
    """`rows` are the measured predictions for the benchmark's proteins."""

    def kept(limit: float) -> pl.DataFrame:
        return rows.with_columns(score=pl.when(is_dropped(limit)).then(0.0).otherwise("score"))

    paired, sweep = Scorer(benchmark, rules, threads), Scorer(benchmark, replace(rules, resamples=0), threads)
    paired.add("after", [kept(cutoff)])
    paired.add("before", [rows])
    for limit in sorted({*CUTOFFS, cutoff}):
        sweep.add(str(limit), [kept(limit)])
    result = paired.finish()
    gaps = result.comparisons.filter(pl.col("aspect") != MEAN, measure="fmax").select(
        "aspect", "difference", "low", "high", "p"
    )
    scores = result.scores.pivot("method", index=["aspect", "proteins"], values="fmax").select(
        "aspect", "proteins", "before", "after"
    )
    by_cutoff = sweep.finish().scores.select("aspect", "fmax", cutoff=pl.col("method").cast(pl.Float64))
    return Analysis(
        scores.join(gaps, on="aspect", maintain_order="left"), _against_chance(rows, benchmark, cutoff), by_cutoff
    )


def _against_chance(rows: pl.DataFrame, benchmark: Benchmark, cutoff: float) -> pl.DataFrame:
    """Random deletion of as many rows would drop a hypergeometric number of true ones."""
    from scipy.stats import hypergeom

    ontology, found = benchmark.ontology, []
    rows = ontology.resolve(rows.with_columns(dropped=is_dropped(cutoff))).filter(pl.col("index") >= 0)
    for aspect in benchmark.aspects.values():
        members = benchmark.proteins.gather(aspect.rows).to_frame("protein").with_row_index("row")
        part = rows.join(members, on="protein").unique(["row", "index"])
        places = part["row"].to_numpy(), part["index"].to_numpy()
        counted = (aspect.target.weights[places[1], 0] > 0) & (values_at(aspect.target.known, *places) == 0)
        true, dropped = values_at(aspect.target.truth, *places)[counted] > 0, part["dropped"].to_numpy()[counted]
        if dropped.any():
            lost = int(np.sum(true & dropped))
            chance = hypergeom(len(true), true.sum(), dropped.sum())
            found.append((aspect.name, int(dropped.sum()), lost, lost / dropped.sum(), chance.mean(), chance.cdf(lost)))
    return pl.DataFrame(found, ["aspect", "dropped", "true", "share true", "true by chance", "p"], orient="row")
