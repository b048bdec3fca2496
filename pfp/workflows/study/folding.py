"""A dataset's folds, by the scheme that the study asks for."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import polars as pl

from pfp.data.dataset import Dataset
from pfp.data.folds import Folds, grouped_folds, stratified_folds
from pfp.data.labels import LEFT_OUT, POSITIVE
from pfp.data.problem import Problem
from pfp.errors import InputError, SettingsError
from pfp.features.homology import Hits, clusters, homologue_pairs
from pfp.formats.cells import refuse_conflicts
from pfp.formats.groups import read_groups
from pfp.store.digest import derive_seed
from pfp.workflows.inputs import Inputs
from pfp.workflows.study.settings import FoldScheme

# A species is a test fold only for the terms of which it has more positives than this.
SPECIES_POSITIVES = 10


def species_names(proteins: pl.DataFrame) -> pl.Series:
    """Strains of one species share a name where headers give it; otherwise the taxon stands in."""
    binomial = pl.col("organism").str.extract(r"^(\S+ sp\. \S+|Candidatus \S+ \S+|.*(?:virus|phage).*|\S+(?: \S+)?)")
    named = pl.when(pl.col("taxon").is_not_null()).then(binomial.min().over("taxon")).otherwise(binomial)
    return proteins.select(pl.coalesce(named, "taxon " + pl.col("taxon").cast(pl.String))).to_series()


def protein_folds(
    dataset: Dataset, scheme: FoldScheme, seed: int, inputs: Inputs, hits: Callable[[], Hits]
) -> tuple[Folds, list[str]]:
    """The folds, and the names of the outer ones."""
    proteins, twins = dataset.proteins, dataset.sequence_groups
    given = None
    if path := inputs.optional(scheme.groups):
        table, matcher = read_groups(path, inputs.columns), inputs.matcher(proteins)
        refuse_conflicts(path, table, "protein", "group")
        given = table["group"].gather(
            matcher.require_all(path, matcher.places_in(path, table["protein"], "a group"), "group")
        )
    if scheme.kind == "species":
        species = species_names(proteins) if given is None else given
        if species.has_nulls():
            unnamed = proteins["id"].filter(species.is_null())[0]
            raise InputError(
                f"the species of {unnamed} is unknown; put OX= in its header or give a table as folds.groups"
            )
        names, outer = np.unique(species.to_numpy().astype(str), return_inverse=True)
        if len(names) < 3:
            raise SettingsError(f"folds=species needs at least 3 species, and the data hold {len(names)}")
        inner = min(scheme.inner, len(names) - 1)
        return Folds.around(outer.astype(np.int32), outer, twins, inner, seed), names.tolist()
    groups = twins
    if given is not None:
        _, first, members = np.unique(given.to_numpy().astype(str), return_index=True, return_inverse=True)
        groups = clusters(np.arange(len(twins)), first[members], twins)
    elif scheme.kind == "cluster":
        groups = clusters(
            *homologue_pairs(hits(), proteins["sequence"].str.len_bytes().to_numpy(), scheme.identity), twins
        )
    outer = grouped_folds(groups, scheme.outer, derive_seed(seed, "outer folds"))
    return Folds.around(outer, groups, twins, scheme.inner, seed), [str(fold + 1) for fold in range(scheme.outer)]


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
