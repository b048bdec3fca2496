"""The tree of life: NCBI's, or a small one that knows only each taxon's domain."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import polars as pl

from pfp.data.taxa import DOMAINS
from pfp.errors import SettingsError
from pfp.formats.cells import taxon_ids
from pfp.formats.taxdump import read_taxdump

RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
ROOT, VIRUSES, UNKNOWN = 1, 10239, -1
# NCBI has ranked these four in several ways over the years.
_TOP = {taxon: name.capitalize() for name, taxon in DOMAINS.items()} | {VIRUSES: "Viruses"}
_DEEPEST = 100


@dataclass
class Taxonomy:
    """`nodes` has the columns taxon (sorted), parent, rank (a place in RANKS, or -1) and name."""

    nodes: pl.DataFrame

    @classmethod
    def load(cls, taxdump: Path | None, domains: Mapping[int, int]) -> Taxonomy:
        """`domains` gives further taxa their place in DOMAINS. Those that the `taxdump` lacks count as species."""
        tops = list(DOMAINS.values())
        rows: list[tuple[int, int, str | None, str | None]] = [
            (ROOT, ROOT, None, "root"),
            *((taxon, ROOT, None, name) for taxon, name in _TOP.items()),
        ]
        rows += [(taxon, tops[place], "species", None) for taxon, place in domains.items()]
        schema = {"taxon": pl.Int64, "parent": pl.Int64, "rank": pl.String, "name": pl.String}
        nodes = pl.DataFrame(rows, schema, orient="row")
        if taxdump:
            nodes = pl.concat([read_taxdump(taxdump), nodes])
        places = {name: place for place, name in enumerate(RANKS) if place}
        rank = pl.col("rank").replace_strict(places, default=-1, return_dtype=pl.Int8)
        nodes = nodes.with_columns(
            rank=pl.when(pl.col("taxon").is_in(list(_TOP))).then(0).otherwise(rank.fill_null(-1))
        )
        return cls(nodes.unique("taxon", keep="first").sort("taxon"))

    @cached_property
    def _taxa(self) -> np.ndarray:
        return self.nodes["taxon"].to_numpy()

    @cached_property
    def _parents(self) -> np.ndarray:
        """Each node's parent's place, and -1 for the root. The last stands for a taxon that is not known."""
        parents = self._places(self.nodes["parent"].to_numpy())
        return np.append(np.where(self._taxa == ROOT, -1, parents), -1)

    def _places(self, taxa: np.ndarray) -> np.ndarray:
        places = np.searchsorted(self._taxa, taxa).clip(max=len(self._taxa) - 1)
        return np.where(self._taxa[places] == taxa, places, -1)

    def __contains__(self, taxon: int) -> bool:
        return bool(self._places(np.array([taxon]))[0] >= 0)

    def lineages(self, taxa: np.ndarray) -> np.ndarray:
        """Taxa × RANKS: the id of the clade of each rank that the taxon is in, or UNKNOWN."""
        distinct, members = np.unique(taxa, return_inverse=True)
        clades, ranks = np.full((len(distinct), len(RANKS)), UNKNOWN, np.int32), self.nodes["rank"].to_numpy()
        places = self._places(distinct)
        for _ in range(_DEEPEST):
            ranked = np.flatnonzero((places >= 0) & (ranks[places] >= 0))
            clades[ranked, ranks[places[ranked]]] = self._taxa[places[ranked]]
            places = self._parents[places]
        return clades[members]

    @cached_property
    def ancestors(self) -> Callable[[int], frozenset[int]]:
        """Gives a taxon and all the clades that it is in. A taxon that is not known has none."""
        return cache(self._ancestors)

    def _ancestors(self, taxon: int) -> frozenset[int]:
        found: set[int] = set()
        place = self._places(np.array([taxon]))[0]
        while place >= 0 and len(found) < _DEEPEST and self._taxa[place] not in found:
            found.add(int(self._taxa[place]))
            place = self._parents[place]
        return frozenset(found)

    def names(self, taxa: np.ndarray) -> pl.Series:
        """Scientific names, null where there is none."""
        return self.nodes["name"].gather(pl.Series(self._places(taxa)).replace(-1, None))

    def find(self, wanted: str) -> int:
        """By NCBI id or by scientific name, in any case."""
        taxon = pl.select(taxon_ids(pl.lit(wanted.strip()))).item()
        if taxon is None:
            name = " ".join(wanted.replace("_", " ").lower().split())
            taxa = self.nodes.filter(pl.col("name").str.to_lowercase() == name)["taxon"].to_list()
            # Bacteria is also a genus of stick insects.
            taxa = [each for each in taxa if each in _TOP] or taxa
            if len(taxa) > 1:
                raise SettingsError(f"several taxa are named {wanted}; give one of the ids {', '.join(map(str, taxa))}")
            taxon = taxa[0] if taxa else UNKNOWN
        if taxon not in self:
            advice = f"give a clade that it is in, or its domain: {', '.join(DOMAINS)}"
            raise SettingsError(f"the model does not know the taxon {wanted}; {advice}")
        return taxon
