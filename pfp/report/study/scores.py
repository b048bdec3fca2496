"""Views of results.tsv that several sections use."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from pfp.data.labels import SIZE_CLASSES, size_class

BEST_BASE = "best base"
IS_BASE, IS_ENSEMBLE = pl.col("kind") == "base", pl.col("kind") == "ensemble"


def ranking(results: pl.DataFrame) -> pl.DataFrame:
    ranked = results.with_columns(rank=pl.col("fmax").rank(descending=True).over("term"))
    ranked = ranked.with_columns(top=pl.col("rank").min().over("term"))
    means = ranked.group_by("method", "kind", maintain_order=True).agg(
        pl.col("fmax", "delta_fmax", "auprc", "auroc", "rank").mean(), wins=(pl.col("rank") == pl.col("top")).sum()
    )
    return means.sort("fmax", descending=True, maintain_order=True)


def contest(results: pl.DataFrame, focus: Sequence[str]) -> pl.DataFrame:
    """Fmax of terms × contestants: the ensembles, those in `focus`, and each term's best other base predictor."""
    is_in_focus = pl.col("method").is_in(focus)
    best = results.filter(IS_BASE, ~is_in_focus).group_by("term").agg(pl.col("fmax").max().alias(BEST_BASE))
    table = results.filter(IS_ENSEMBLE | is_in_focus).pivot("method", index="term", values="fmax")
    return (table.join(best, on="term", maintain_order="left") if len(best) else table).drop("term")


def by_size(results: pl.DataFrame) -> dict[str, pl.DataFrame]:
    classes = pl.Series([size_class(positives) for positives in results["positives"]])
    return {name: results.filter(classes == name) for name in SIZE_CLASSES if name in classes}


def of_method(results: pl.DataFrame, method: str) -> pl.DataFrame:
    return results.filter(pl.col("method") == method)
