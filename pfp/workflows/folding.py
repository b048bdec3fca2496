"""A dataset's folds, by the scheme that a study or a training asks for."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import polars as pl

from pfp.data.dataset import Dataset
from pfp.data.folds import Folds, grouped_folds, stratified_folds
from pfp.data.labels import LEFT_OUT, POSITIVE
from pfp.data.problem import Problem
from pfp.data.taxonomy import RANKS, UNKNOWN
from pfp.errors import InputError, SettingsError
from pfp.evidence.clusters import clusters, homologue_pairs
from pfp.evidence.hits import Hits
from pfp.formats.cells import refuse_conflicts
from pfp.formats.groups import read_groups
from pfp.store.digest import derive_seed
from pfp.workflows.inputs import Inputs
from pfp.workflows.study.settings import FoldScheme

# A species is a test fold only for the terms of which it has more positives than this.
SPECIES_POSITIVES = 10
# The chance that a clade is held out whole, if the one above it is not. A new genome may be that far from the known.
WHOLE_CLADES = {"order": 0.25, "family": 0.75, "genus": 1, "species": 1}


def species_names(proteins: pl.DataFrame) -> pl.Series:
    """Strains of one species share a name where headers give it; otherwise the taxon stands in."""
    binomial = pl.col("organism").str.extract(r"^(\S+ sp\. \S+|Candidatus \S+ \S+|.*(?:virus|phage).*|\S+(?: \S+)?)")
    named = pl.when(pl.col("taxon").is_not_null()).then(binomial.min().over("taxon")).otherwise(binomial)
    return proteins.select(pl.coalesce(named, "taxon " + pl.col("taxon").cast(pl.String))).to_series()


def clade_groups(dataset: Dataset, seed: int) -> np.ndarray:
    """Each protein's order, family or genus, drawn by lot. One without a lineage goes with its taxon, or its copies."""
    clades, groups = dataset.taxonomy.lineages(dataset.taxa), np.full(len(dataset), UNKNOWN, dtype=np.int64)
    random = np.random.default_rng(derive_seed(seed, "clades"))
    for rank, chance in WHOLE_CLADES.items():
        ids, members = np.unique(clades[:, RANKS.index(rank)], return_inverse=True)
        is_whole = (random.random(len(ids)) < chance)[members]
        groups = np.where((groups == UNKNOWN) & is_whole, ids[members], groups)
    groups = np.where(groups == UNKNOWN, dataset.taxa, groups)
    return np.where(groups == UNKNOWN, -2 - dataset.sequence_groups, groups)


def _given_groups(proteins: pl.DataFrame, scheme: FoldScheme, inputs: Inputs) -> pl.Series | None:
    if not (path := inputs.optional(scheme.groups)):
        return None
    table, matcher = read_groups(path, inputs.columns), inputs.matcher(proteins)
    refuse_conflicts(path, table, "protein", "group")
    return table["group"].gather(
        matcher.require_all(path, matcher.places_in(path, table["protein"], "a group"), "group")
    )


def _species(proteins: pl.DataFrame, scheme: FoldScheme, inputs: Inputs) -> tuple[list[str], np.ndarray]:
    """Their names, and each protein's place among those."""
    given = _given_groups(proteins, scheme, inputs)
    species = species_names(proteins) if given is None else given
    if species.has_nulls():
        unnamed = proteins["id"].filter(species.is_null())[0]
        raise InputError(f"the species of {unnamed} is unknown; put OX= in its header or give a table as folds.groups")
    names, members = np.unique(species.to_numpy().astype(str), return_inverse=True)
    if len(names) < 3:
        raise SettingsError(f"folds=species needs at least 3 species, and the data hold {len(names)}")
    return names.tolist(), members


def protein_groups(
    dataset: Dataset, scheme: FoldScheme, seed: int, inputs: Inputs, hits: Callable[[], Hits]
) -> np.ndarray:
    """The same number for proteins that must share a fold."""
    twins = dataset.sequence_groups
    if scheme.kind == "species":
        return _species(dataset.proteins, scheme, inputs)[1]
    if scheme.kind == "clade":
        if (dataset.taxonomy.lineages(dataset.taxa)[:, RANKS.index("genus")] == UNKNOWN).all():
            raise SettingsError("folds=clade needs data.taxonomy, and the proteins' taxa from OX= or data.taxa")
        return clade_groups(dataset, seed)
    if (given := _given_groups(dataset.proteins, scheme, inputs)) is not None:
        _, first, members = np.unique(given.to_numpy().astype(str), return_index=True, return_inverse=True)
        return clusters(np.arange(len(twins)), first[members], twins)
    if scheme.kind == "cluster":
        return clusters(*homologue_pairs(hits(), dataset.lengths, scheme.identity), twins)
    return twins


def protein_folds(
    dataset: Dataset, scheme: FoldScheme, seed: int, inputs: Inputs, hits: Callable[[], Hits]
) -> tuple[Folds, list[str], np.ndarray]:
    """A study's folds, the names of the outer ones, and the groups that they keep together."""
    twins = dataset.sequence_groups
    if scheme.kind == "species":
        names, outer = _species(dataset.proteins, scheme, inputs)
        return Folds.around(outer.astype(np.int32), outer, twins, min(scheme.inner, len(names) - 1), seed), names, outer
    groups = protein_groups(dataset, scheme, seed, inputs, hits)
    outer = grouped_folds(groups, scheme.outer, derive_seed(seed, "outer folds"))
    names = [str(fold + 1) for fold in range(scheme.outer)]
    return Folds.around(outer, groups, twins, scheme.inner, seed), names, groups


def table_folds(problem: Problem, scheme: FoldScheme, seed: int) -> tuple[Folds, list[str]]:
    """A table keeps its own outer folds. Those that pfp draws are stratified, since there is one label."""
    if scheme.kind != "random":
        raise SettingsError(f"folds={scheme.kind} needs sequences; give the table a fold column instead")
    drawn = (stratified_folds(problem.labels, scheme.outer, derive_seed(seed, "outer folds")) + 1).astype(str)
    names, outer = np.unique(
        drawn if problem.folds is None else problem.folds.to_numpy().astype(str), return_inverse=True
    )
    rows = np.arange(len(outer), dtype=np.int32)
    return Folds.around(outer.astype(np.int32), problem.labels, rows, scheme.inner, seed, stratify=True), names.tolist()


class FoldCheck:
    """Tells which outer folds a term can be tested on."""

    def __init__(self, folds: Folds, by_species: bool) -> None:
        self.folds = folds
        self.by_species = by_species
        self._training: dict[int, np.ndarray] = {}

    def usable(self, labels: np.ndarray) -> tuple[int, ...]:
        """None at all if the term is too small: every training set needs two of each class, and five in all."""
        positive, negative = labels == POSITIVE, (labels != POSITIVE) & (labels != LEFT_OUT)
        counts = np.bincount(self.folds.outer[positive], minlength=len(self.folds.inner))
        wanted = np.flatnonzero(counts > (SPECIES_POSITIVES if self.by_species else -1)).tolist()
        classes = np.packbits([positive, negative], axis=1)
        usable = [
            fold
            for fold in wanted
            if np.bitwise_count(self._training_sets(fold)[:, None] & classes).sum(axis=2).min() >= 2
        ]
        enough = min(positive.sum(), negative.sum()) >= 5 and (self.by_species or usable == wanted)
        return tuple(usable) if enough else ()

    def _training_sets(self, fold: int) -> np.ndarray:
        if fold not in self._training:
            everyone = np.arange(len(self.folds.outer))
            sets = [np.isin(everyone, self.folds.rows(split)[0]) for split in self.folds.splits(fold)]
            self._training[fold] = np.packbits(sets, axis=1)
        return self._training[fold]
