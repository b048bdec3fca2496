"""The annotations that proteins already have."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.dataset import Dataset
from pfp.data.evidence_codes import AnnotationFilter
from pfp.data.ids import LEAST_USED, IdMatcher, log_rows, require_cover
from pfp.data.ontology import Ontology
from pfp.errors import InputError
from pfp.evidence.base import Evidence, Request
from pfp.formats.cells import UNIPROT_ACCESSION

NOT_IN_REFERENCE = -1


@dataclass
class Known(Evidence):
    """Both matrices are proteins × terms, as ones, and propagated.

    Parameters
    ----------
    labels
        The terms whose evidence code the model counts. These are not predicted.
    electronic
        The terms with any other code. These are evidence, and may yet be confirmed.
    own_rows
        Each protein's row among the training proteins, or NOT_IN_REFERENCE. A protein is not its own neighbour.
    """

    kind = "known"

    labels: sparse.csr_array
    electronic: sparse.csr_array
    own_rows: np.ndarray

    @classmethod
    def of(
        cls, labels: sparse.csr_array, electronic: sparse.csr_array, ontology: Ontology, own_rows: Any = None
    ) -> Self:
        """From terms that need not be propagated."""
        labels, electronic = (ontology.propagate(each).astype(bool).astype(np.float32) for each in (labels, electronic))
        mask = np.diff(labels.indptr) + np.diff(electronic.indptr) > 0
        return cls(mask, labels, electronic, np.full(len(mask), NOT_IN_REFERENCE) if own_rows is None else own_rows)

    @classmethod
    def load(cls, path: Path, request: Request) -> Self:
        return cls.read([path], request, "all")

    @classmethod
    def read(cls, sources: Sequence[Any], request: Request, evidence: str | Sequence[str]) -> Self:
        """From files or data frames. A row makes a label if it has one of the `evidence` codes, or none."""
        ontology, height = request.ontology, len(request.proteins)
        name = sources[0] if isinstance(sources[0], Path) else "known"
        kept = AnnotationFilter(ontology, evidence, keeps_electronic=True)
        found, n_rows, n_used, surplus = [], 0, 0, pl.Series(dtype=pl.String)
        for block in kept.read(sources, request.columns, "known"):
            matched = request.matcher.match(block["protein"])
            others = block.join(matched, on="protein", how="anti")["protein"]
            found.append(block.join(matched, on="protein")["row", "index", "is_electronic"])
            n_rows, n_used = n_rows + len(block), n_used + len(block) - len(others)
            surplus = surplus if len(surplus) else others
        if not n_rows:
            raise InputError.at(name, f"no annotation is left ({kept.summary()}); check the file and its ontology")
        rows = pl.concat(found)
        if n_used < LEAST_USED * n_rows:
            require_cover(name, "known terms", rows["row"].n_unique(), request.proteins["id"], surplus)
        unsound = kept.kept.total() + kept.dropped.total() - n_rows
        log_rows(name, n_used, {"name other proteins": n_rows - n_used, "have NOT, ND or an unknown term": unsound})
        parts = (rows.filter(is_electronic=flag) for flag in (False, True))
        labels, electronic = (ontology.matrix(part["row"], part["index"], height) for part in parts)
        return cls.of(labels, electronic, ontology)

    @classmethod
    def in_reference(cls, proteins: pl.DataFrame, dataset: Dataset, id_map: pl.DataFrame | None) -> Self:
        """What the training data say about those of the `proteins` that are among them."""
        own_rows = reference_rows(proteins, dataset.proteins, id_map)
        members = np.flatnonzero(own_rows != NOT_IN_REFERENCE)
        picks = sparse.csr_array((np.ones(len(members)), (members, own_rows[members])), (len(proteins), len(dataset)))
        return cls.of(picks @ dataset.direct, picks @ dataset.electronic, dataset.ontology, own_rows)

    def joined(self, other: Known) -> Known:
        """What either knows."""
        matrices = self.labels.maximum(other.labels), self.electronic.maximum(other.electronic)
        return Known(self.mask | other.mask, *matrices, np.maximum(self.own_rows, other.own_rows))


def term_counts(terms: sparse.csr_array, ontology: Ontology) -> np.ndarray:
    """Aspects × rows: the number of terms, without the roots."""
    is_counted = (ontology.aspect[:, None] == np.arange(len(ontology.aspects))) & ~ontology.is_root[:, None]
    return (terms @ is_counted.astype(np.float32)).T


def reference_rows(proteins: pl.DataFrame, reference: pl.DataFrame, id_map: pl.DataFrame | None) -> np.ndarray:
    """Each protein's row in the `reference`, or NOT_IN_REFERENCE.

    A UniProt accession settles it, whatever has become of the sequence. Any other id may be shared by chance, so the
    sequence must be the same too. Such a protein is also found by its sequence and taxon, if no other has both.
    """
    queries = proteins.select("sequence", "taxon", protein="id").with_row_index("query")
    queries = queries.with_columns(has_accession=pl.col("protein").str.contains(rf"^(?:{UNIPROT_ACCESSION})(-\d+)?$"))
    training = reference.select("id", "sequence", "taxon").with_row_index("row").cast({"row": pl.Int32})
    matched = IdMatcher(reference, id_map, exact=True).match(queries["protein"])
    by_id = queries.join(matched, on="protein").join(training, on="row", suffix="_there")
    by_id = by_id.filter(pl.col("has_accession") | (pl.col("sequence") == pl.col("sequence_there")))
    unique = training.unique(["sequence", "taxon"], keep="none")
    by_sequence = queries.filter(has_accession=False).join(unique, on=["sequence", "taxon"])
    rows = np.full(len(proteins), NOT_IN_REFERENCE)
    for found in (by_sequence, by_id.sort("row")):
        rows[found["query"].to_numpy()] = found["row"].to_numpy()
    return rows
