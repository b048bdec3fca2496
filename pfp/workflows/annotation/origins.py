"""Each query's lineage: from query.taxon, from its header, or else from its genome's hits."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import polars as pl

from pfp.data.taxonomy import UNKNOWN, Taxonomy
from pfp.evidence.hits import Hits
from pfp.evidence.lineage import Lineage
from pfp.model.model import Model


def given_taxa(proteins: pl.DataFrame, taxon: int | str | None, taxonomy: Taxonomy) -> pl.Series:
    """A clade does not overrule a header that names a taxon within it."""
    if taxon is None:
        return proteins["taxon"]
    clade = taxonomy.find(str(taxon))
    within = [each for each in proteins["taxon"].drop_nulls().unique() if clade in taxonomy.ancestors(each)]
    return proteins.select(pl.when(pl.col("taxon").is_in(within)).then("taxon").otherwise(clade)).to_series()


def needs_inference(model: Model, proteins: pl.DataFrame) -> np.ndarray:
    """Flags the proteins whose taxon the model cannot place, if it can infer one."""
    clades = model.dataset.taxonomy.lineages(proteins["taxon"].fill_null(UNKNOWN).to_numpy())
    return (clades[:, 0] == UNKNOWN) & (model.clade_inference is not None)


def lineages(
    model: Model, proteins: pl.DataFrame, hits: Iterable[tuple[Hits, np.ndarray]], places: np.ndarray
) -> tuple[Lineage, dict[str, str]]:
    """The lineages, and what was inferred for each genome that needed it.

    `hits` come in pieces, each with its sequences' lengths. `places` are the proteins' places among those sequences.
    """
    taxonomy, inference = model.dataset.taxonomy, model.clade_inference
    taxa, is_inferred, said = (
        proteins["taxon"].fill_null(UNKNOWN).to_numpy().copy(),
        needs_inference(model, proteins),
        {},
    )
    pieces = [inference.clues(*piece, model.dataset) for piece in hits] if inference and is_inferred.any() else []
    if not inference or not pieces:
        return Lineage.of(taxa, taxonomy), {}
    clues = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
    unplaced = proteins.select("genome").with_row_index("row").filter(is_inferred)
    for genome, rows in unplaced.group_by("genome", maintain_order=True).agg("row").iter_rows():
        taxa[rows], is_mixed = inference.taxa(**{name: values[places[rows]] for name, values in clues.items()})
        name = taxonomy.names(taxa[rows[:1]])[0] or f"taxon {taxa[rows[0]]}"
        said[genome] = (
            "mixed, so judged protein by protein" if is_mixed else "unknown" if taxa[rows[0]] == UNKNOWN else name
        )
    return Lineage.of(taxa, taxonomy, is_inferred & (taxa != UNKNOWN)), said
