"""Gives each prediction the TPM of its term's tissue."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from pfp.data.ids import LEAST_COVERED, LEAST_USED
from pfp.data.ontology import Ontology
from pfp.data.targets import Targets, taxon_of_target
from pfp.errors import InputError
from pfp.evidence.tissues import TissueExpression
from pfp.store.streams import joined


class LevelFinder:
    """`proteins` are those met so far, and `levels` their expression."""

    def __init__(self, expression: TissueExpression, ontology: Ontology, targets: Targets | None = None) -> None:
        self.expression, self.targets = expression, targets
        self.ontology, self._indices = ontology, np.append(ontology.lookup["index"], -1)
        self.proteins = pl.DataFrame(schema={"id": pl.String, "target": pl.String, "taxon": pl.Int64})
        self.levels = expression.levels(self.proteins["id"])
        self.terms_met = np.zeros(len(expression.group_of), dtype=bool)

    def measure(self, blocks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Adds the `place` in `proteins`, tissue and tpm.

        The last is null for a term without a tissue or a protein without data.
        A protein that is a target takes the target's id, and `given` keeps its own.
        """
        # Looking new proteins up costs the same for few as for many.
        return map(self._measure, joined(blocks, len, 1 << 21))

    def _measure(self, rows: pl.DataFrame) -> pl.DataFrame:
        runs = rows["protein"].rle().struct.unnest()
        distinct = runs["value"].unique(maintain_order=True)
        self._meet(distinct.filter(~distinct.is_in(self.proteins["id"].implode())))
        places = np.repeat(runs["value"].cast(pl.Enum(self.proteins["id"])).to_physical().to_numpy(), runs["len"])
        terms = self._indices.take(self.ontology.locate(rows["term"]))
        self.terms_met[terms] = True
        tpm, tissue = self.levels.lowest(places, terms)
        rows = rows.with_columns(given="protein", tpm=pl.Series(tpm, nan_to_null=True), tissue=tissue, place=places)
        return rows.with_columns(protein=self.proteins["target"].gather(places)) if self.targets else rows

    def _meet(self, ids: pl.Series) -> None:
        if ids.is_empty():
            return
        new = ids.to_frame("id").with_columns(target="id", alias="id", taxon=taxon_of_target(pl.col("id")))
        if self.targets:
            new = new.update(self.targets.of(new.select("id", entry_name="id")), on="id")
        names = new["id"]
        if self.targets:
            names = new.select(
                pl.when(pl.Series(self.expression.levels(names).mask)).then("id").otherwise("alias")
            ).to_series()
        self.proteins = pl.concat([self.proteins, new.drop("alias")])
        self.levels = self.levels.followed_by(self.expression.levels(names))

    def require_cover(self) -> None:
        """Raise unless the proteins and terms that were met have some expression to filter by."""
        has_data = self.levels.mask
        if self.proteins.is_empty():
            raise InputError("there are no predictions to filter; check the file")
        if has_data.mean() < LEAST_COVERED and has_data.sum() < LEAST_USED * self.expression.genes:
            example = self.proteins["id"].filter(~has_data)[0]
            problem = f"{'nearly ' * bool(has_data.any())}no proteins with expression among {len(has_data):,}"
            raise InputError.at(self.expression.path, f"there are {problem}, such as {example}; give filip.id_map")
        if not self.expression.group_of[self.terms_met].any():
            raise InputError("there are no terms with a sampled tissue; check filip.links, the samples and the terms")

    def mapped(self) -> pl.DataFrame:
        samples, terms = (
            self.expression.samples.group_by("sample").agg(pl.col("uberon_label").max()),
            self.terms_met[:-1],
        )
        rows = [
            ("proteins with expression", int(self.levels.mask.sum()), len(self.proteins)),
            ("terms with a sampled tissue", int((self.expression.group_of[:-1][terms] > 0).sum()), int(terms.sum())),
            ("samples with an Uberon term", samples["uberon_label"].count(), len(samples)),
        ]
        return pl.DataFrame(rows, ["what", "mapped", "of"], orient="row")


def is_dropped(cutoff: float) -> pl.Expr:
    return (pl.col("tpm") <= cutoff).fill_null(False)
