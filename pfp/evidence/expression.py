"""How strongly each protein is expressed in the tissues that terms belong to."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from pfp.errors import SettingsError
from pfp.evidence.base import Evidence, Request


@dataclass
class Expression(Evidence):
    """`tpm` is proteins × sets of samples, then the mean over all samples, then a column of NaN for no data.

    `column_of` gives each tissue's set, and ends in -1.
    `groups` lists the tissues of each group of terms, padded with -1, and `group_of` gives each term's group.
    Group 0 is for terms without a tissue.
    """

    kind = "expression"

    tpm: np.ndarray
    column_of: np.ndarray
    groups: np.ndarray
    group_of: np.ndarray

    @classmethod
    def load(cls, path: Path, request: Request) -> Self:
        raise SettingsError("expression takes several files; give them with the keys under filip")

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, mask=self.mask[rows], tpm=self.tpm[rows])

    def followed_by(self, other: Expression) -> Self:
        return replace(self, mask=np.append(self.mask, other.mask), tpm=np.vstack([self.tpm, other.tpm]))

    def lowest(self, rows: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each protein and term: the TPM of the tissue where it is lowest, or NaN, and that tissue."""
        tpm, tissue = np.full(len(rows), np.nan, dtype=np.float32), np.full(len(rows), -1, dtype=np.int32)
        linked = np.flatnonzero((self.group_of > 0).take(terms))
        groups = self.group_of.take(terms[linked])
        # Most terms have one tissue or two, so each round has fewer rows.
        for members in self.groups.T:
            more = np.flatnonzero(members.take(groups) >= 0)
            linked, groups = linked[more], groups[more]
            levels = self.tpm[rows[linked], self.column_of[members][groups]]
            lower = (levels < tpm[linked]) | np.isnan(tpm[linked])
            tpm[linked[lower]], tissue[linked[lower]] = levels[lower], members[groups[lower]]
        return tpm, tissue
