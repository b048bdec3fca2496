"""The rows of proteins.tsv, and the hits behind them."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import polars as pl

from pfp.data.dataset import Dataset
from pfp.data.taxonomy import UNKNOWN
from pfp.evidence.base import EvidenceSet
from pfp.evidence.hits import Hits
from pfp.evidence.lineage import LINEAGE
from pfp.model.calls import SUPPORTS
from pfp.workflows.annotation.names import GENE, PRODUCT

VOTING_HITS, SHOWN_HITS = 30, 5
# An EC number is taken at its word, so it needs more than a call does.
LEAST_EC_SCORE = 0.7
SEPARATOR = "; "
HIT_COLUMNS = ("best_hit", "hit_name", "hit_organism", "identity", "coverage", "evalue")


class ProteinDescriber:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    def hits(self, evidence: EvidenceSet) -> pl.DataFrame:
        """Each protein's best hits, best first, with what the reference says of them."""
        hits = (evidence.sources.get(Hits.kind) or Hits.none(len(evidence))).significant().best(VOTING_HITS)
        subjects = self.dataset.proteins.drop("sequence")[hits.subject]
        lacking = {
            name: pl.lit(None, pl.String) for name in ("product", "gene", "organism") if name not in subjects.columns
        }
        return subjects.with_columns(**lacking).select(
            "product",
            "gene",
            record=evidence.proteins["record"].gather(hits.query),
            best_hit="id",
            hit_name=pl.coalesce("product", "gene"),
            hit_organism=pl.col("organism").fill_null(self.dataset.taxonomy.names(self.dataset.taxa[hits.subject])),
            identity=hits.identity.astype(float).round(3),
            coverage=(hits.span / evidence.lengths[hits.query]).clip(max=1).round(3),
            hit_coverage=hits.length / self.dataset.lengths[hits.subject],
            evalue=hits.evalue,
            bits=hits.bits,
            best_bits=hits.highest(hits.bits)[hits.query],
        )

    def proteins(
        self, evidence: EvidenceSet, support: np.ndarray, calls: pl.DataFrame, hits: pl.DataFrame
    ) -> pl.DataFrame:
        """What was found, by `record`. `calls` are the rows of predictions.tsv that are called."""
        taxa = evidence[LINEAGE].taxa
        table = evidence.proteins.select("record", support=pl.Series(SUPPORTS).gather(support))
        parts = [
            PRODUCT.names(hits).rename({"product": "name"}),
            GENE.names(hits),
            *self._links(calls),
            *self._terms(calls.filter("specific")),
            hits.unique("record", keep="first").select("record", *HIT_COLUMNS),
        ]
        for part in parts:
            table = table.join(part, on="record", how="left", maintain_order="left")
        return table.with_columns(
            clade=self.dataset.taxonomy.names(taxa), clade_id=pl.Series(taxa).replace(UNKNOWN, None)
        )

    @cached_property
    def _xrefs(self) -> pl.DataFrame:
        pairs = [(term, *link.split(":", 1)) for term, links in self.dataset.ontology.xrefs.items() for link in links]
        return pl.DataFrame(pairs, dict.fromkeys(("term", "database", "link"), pl.String), orient="row")

    def _links(self, calls: pl.DataFrame) -> list[pl.DataFrame]:
        """Whole EC numbers come from every call.

        A general term may stand for many reactions, so those come from the most specific.
        """
        links, link = calls["record", "term", "score", "specific"].join(self._xrefs, on="term"), pl.col("link")
        kinds = {
            "ec": links.filter(
                link.str.contains(r"^(\d+\.){3}n?\d+$"), pl.col("score") >= LEAST_EC_SCORE, database="EC"
            ),
            "rhea": links.filter("specific", database="RHEA").with_columns(link="RHEA:" + link),
            "metacyc": links.filter("specific", database="MetaCyc"),
        }
        return [
            rows.group_by("record").agg(link.unique().sort().str.join(SEPARATOR).alias(name))
            for name, rows in kinds.items()
        ]

    def _terms(self, specific: pl.DataFrame) -> list[pl.DataFrame]:
        mark = (
            pl.when("new").then(pl.lit("")).otherwise(pl.lit(" (known)")) if "new" in specific.columns else pl.lit("")
        )
        listed = pl.format("{} {}{}", "term", "name", mark).str.join(SEPARATOR)
        return [
            specific.filter(aspect=name).group_by("record").agg(listed.alias(name))
            for name in self.dataset.ontology.aspects
        ]
