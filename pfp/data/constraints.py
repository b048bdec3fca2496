"""Terms that cannot occur in a taxon."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.entries import reached
from pfp.data.ids import log_rows
from pfp.data.ontology import Ontology
from pfp.data.taxonomy import ROOT, Taxonomy
from pfp.errors import InputError
from pfp.formats.constraints import read_constraints


@dataclass
class TaxonConstraints:
    """A rule says that its `terms`, a row of flags, are found only in its `taxa`, or else never in them."""

    is_only: list[bool]
    taxa: list[list[int]]
    terms: sparse.csr_array

    @classmethod
    def none(cls, ontology: Ontology) -> TaxonConstraints:
        return cls([], [], sparse.csr_array((0, len(ontology)), dtype=bool))

    @classmethod
    def load(cls, folder: Path, ontology: Ontology) -> TaxonConstraints:
        """A constraint passes to the term's descendants."""
        given = ontology.resolve(read_constraints(folder))
        rows = given.filter(pl.col("status").is_in(["current", "alt"]))
        if rows.is_empty():
            raise InputError.at(folder, "none of its terms is in the ontology; use files of the same ontology")
        log_rows(folder, len(rows), {"name a term that the ontology lacks": len(given) - len(rows)})
        rules = rows.group_by("is_only", "taxa", maintain_order=True).agg("index")
        pairs = rules.with_row_index("rule").explode("index")
        own = ontology.matrix(pairs["rule"], pairs["index"], len(rules)).astype(bool)
        return cls(rules["is_only"].to_list(), rules["taxa"].to_list(), reached(own, ontology.children))

    def ruled_out(self, taxon: int, taxonomy: Taxonomy, is_cautious: bool) -> np.ndarray:
        """Flags the terms that no member of the taxon can have or, if `is_cautious`, that some member cannot."""
        ancestors = taxonomy.ancestors(taxon) or {ROOT}
        clade = taxon if taxon in ancestors else ROOT
        is_broken = []
        for is_only, taxa in zip(self.is_only, self.taxa, strict=True):
            all_inside = not ancestors.isdisjoint(taxa)
            some_inside = all_inside or clade == ROOT or any(clade in taxonomy.ancestors(each) for each in taxa)
            if is_only:
                is_broken.append(not (all_inside if is_cautious else some_inside))
            else:
                is_broken.append(some_inside if is_cautious else all_inside)
        flags = np.zeros(self.terms.shape[1], dtype=bool)
        flags[self.terms[np.flatnonzero(is_broken)].indices] = True
        return flags
