"""A product name and a gene name for each query, where its hits agree on them."""

from __future__ import annotations

from dataclasses import dataclass

import polars as pl

_NO_PRODUCT = r"(?i)uncharacteri[sz]ed|hypothetical|unknown function|^unnamed|^predicted protein|^UPF\d+ "
# A locus tag or a clone's name, such as MJ0042, At1g01010 or SPAC1.02, belongs to one organism.
_NO_GENE = r"\d{4}|[_.]|^[A-Z]{2,3}\d{3}[A-Z]$|^[A-Za-z]{2}\d{3}$"


@dataclass(frozen=True)
class Naming:
    """Hits count if they reach `identity`, and `coverage` of both sequences. A name needs `agreement` of their weight.

    The weight is the bit score to this `power`, so that an orthologue outvotes many paralogues. Hits whose name
    matches `meaningless` vote for no name. A name that one hit alone gives needs `lone_identity`.
    """

    column: str
    meaningless: str
    identity: float
    coverage: float = 0.7
    agreement: float = 0.6
    power: float = 8
    lone_identity: float = 0

    def names(self, hits: pl.DataFrame) -> pl.DataFrame:
        """Columns record and `column`, from hits that are sorted best first."""
        name = pl.col(self.column)
        is_whole = pl.min_horizontal("coverage", "hit_coverage") >= self.coverage
        # A fragment that is nearly identical to part of a protein is that protein.
        is_fragment = pl.min_horizontal("coverage", "identity") >= 0.9
        voters = hits.filter(name.is_not_null(), pl.col("identity") >= self.identity, is_whole | is_fragment)
        key = name.str.to_lowercase().str.replace(r"^(putative|probable) ", "")
        voters = voters.with_columns(
            key=key, weight=(pl.col("bits") / pl.col("best_bits")).cast(pl.Float64) ** self.power
        )
        votes = voters.group_by("record", "key", maintain_order=True).agg(
            name.first(), pl.col("weight").sum(), pl.col("identity").max(), pl.len()
        )
        # A far better hit that cannot vote, being partial or nameless, still casts doubt.
        is_agreed = pl.col("weight") >= self.agreement * pl.col("weight").sum().over("record").clip(lower_bound=0.1)
        is_confirmed = (pl.col("len") > 1) | (pl.col("identity") >= self.lone_identity)
        return votes.filter(is_agreed, is_confirmed, ~name.str.contains(self.meaningless))["record", self.column]


PRODUCT = Naming("product", _NO_PRODUCT, identity=0.35)
GENE = Naming("gene", _NO_GENE, identity=0.5, agreement=0.8, power=2, lone_identity=0.65)
