"""Where in the tree of life each protein comes from."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from pfp.data.taxa import DOMAINS
from pfp.data.taxonomy import RANKS, UNKNOWN, Taxonomy
from pfp.errors import SettingsError
from pfp.evidence.base import Evidence, Request

LINEAGE = "lineage"


@dataclass
class Lineage(Evidence):
    """`taxa` are NCBI ids, and `clades` is proteins × RANKS. Both hold UNKNOWN where nothing is known."""

    kind = LINEAGE

    taxa: np.ndarray
    clades: np.ndarray
    is_inferred: np.ndarray

    @classmethod
    def of(cls, taxa: np.ndarray, taxonomy: Taxonomy, is_inferred: np.ndarray | None = None) -> Self:
        is_inferred = np.zeros(len(taxa), dtype=bool) if is_inferred is None else is_inferred
        return cls(taxa != UNKNOWN, taxa, taxonomy.lineages(taxa), is_inferred)

    @classmethod
    def load(cls, path: Path, request: Request) -> Self:
        raise SettingsError("a lineage comes from OX= in a header, from data.taxa or from query.taxon")

    @property
    def domains_of_life(self) -> np.ndarray:
        """Proteins × DOMAINS, as flags."""
        return self.clades[:, :1] == np.array(list(DOMAINS.values()))

    @property
    def depth(self) -> np.ndarray:
        """The number of ranks down to the lowest that is known."""
        return _lowest_rank(self.clades != UNKNOWN)

    def shared_depth(self, rows: np.ndarray, other: Lineage, other_rows: np.ndarray) -> np.ndarray:
        """For each pair of rows, the number of ranks down to the lowest clade that both are in."""
        ours, theirs = self.clades.take(rows, axis=0), other.clades.take(other_rows, axis=0)
        return _lowest_rank((ours == theirs) & (ours != UNKNOWN))

    def shared_with(self, rows: np.ndarray, other: Lineage, other_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Flags for the same taxon, and for the same domain of life. The rows broadcast against each other."""
        taxa, domains = self.taxa.take(rows), self.clades[:, 0][rows]
        same_taxon = (taxa == other.taxa.take(other_rows)) & (taxa != UNKNOWN)
        return same_taxon, (domains == other.clades[:, 0][other_rows]) & (domains != UNKNOWN)

    def blurred(self, share: float, random: np.random.Generator) -> Lineage:
        """With this share of the lineages cut off above the order, or unknown, as those of many queries are."""
        is_cut = random.random(len(self.taxa)) < share
        kept_ranks = np.where(is_cut, random.integers(RANKS.index("order") + 1, size=len(is_cut)), len(RANKS))
        clades = np.where(np.arange(len(RANKS)) < kept_ranks[:, None], self.clades, UNKNOWN)
        taxa = np.where(is_cut, lowest_clades(clades), self.taxa)
        return Lineage(taxa != UNKNOWN, taxa, clades, self.is_inferred)


def lowest_clades(clades: np.ndarray) -> np.ndarray:
    """The last id of each row that is known."""
    return clades[np.arange(len(clades)), (_lowest_rank(clades != UNKNOWN) - 1).clip(0)]


def _lowest_rank(flags: np.ndarray) -> np.ndarray:
    return (flags * np.arange(1, flags.shape[1] + 1, dtype=np.int8)).max(axis=1, initial=0)
