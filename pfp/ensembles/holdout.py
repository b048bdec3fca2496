"""The training proteins that stand in for queries while a model learns to combine its predictors."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil

import numpy as np

from pfp.data.dataset import Dataset
from pfp.data.folds import grouped_folds
from pfp.ensembles.out_of_fold import Fold
from pfp.errors import SettingsError
from pfp.predictors.shared.redundancy import diverse_sample

# Groups are dealt into hands of like size. One hand is for validation, and each fold holds others out.
QUICK_HANDS, SLOW_HANDS = 11, 30
MOST_HELD_OUT = 0.3
CALIBRATION_SHARE, VALIDATION_SHARE = 0.14, 0.15


@dataclass
class Holdout:
    """The test rows of the `folds` teach the stack, apart from those for `calibration`, which also set thresholds.

    No fold is fitted on the rows for `validation`, or on their groups. They are among the first fold's test rows.
    """

    folds: list[Fold]
    calibration: np.ndarray
    validation: np.ndarray

    @property
    def held_out(self) -> np.ndarray:
        return np.sort(np.concatenate([fold.test for fold in self.folds]))


def hold_out(dataset: Dataset, rows: np.ndarray, most: int, most_folds: int, seed: int) -> Holdout:
    """About `most` of the `rows`, in up to `most_folds` that each take a tenth, or in one that takes more."""
    random, groups = np.random.default_rng(seed), dataset.groups[rows]
    count = QUICK_HANDS if most_folds > 1 else SLOW_HANDS if len(rows) >= 10_000 else SLOW_HANDS // 2
    hands = grouped_folds(groups, min(count, len(np.unique(groups))), seed)
    # The largest groups are dealt first. One that is much of the data stays in every fold's training.
    usable = [hand for hand in range(hands.max(), -1, -1) if (hands == hand).mean() <= 1.2 * MOST_HELD_OUT]
    if len(usable) < 2:
        raise SettingsError("the proteins fall into too few groups to hold any out; use folds=random")
    is_validation, rest = hands == usable[0], usable[1:]
    if most_folds > 1:
        held = [hands == hand for hand in rest[:most_folds]]
    else:
        needed = min(ceil(most / len(rows) * count), ceil(MOST_HELD_OUT * count)) - 1
        held = [np.isin(hands, rest[: max(needed, 1)])]
    is_annotated = np.diff(dataset.direct.indptr)[rows] > 0

    def sample(flags: np.ndarray, size: float) -> np.ndarray:
        # A genome holds a protein family once, however many strains of it the reference has.
        return diverse_sample(dataset, rows[flags & is_annotated], ceil(size), random)

    validation = sample(is_validation, VALIDATION_SHARE * most)
    tested = sample(np.any(held, axis=0), most - len(validation))
    lots = random.random(dataset.sequence_groups.max() + 1)[dataset.sequence_groups[tested]]
    folds = [
        Fold(name, rows[~flags & ~is_validation], np.intersect1d(rows[flags], tested))
        for name, flags in enumerate(held)
    ]
    folds[0] = folds[0]._replace(test=np.union1d(folds[0].test, validation))
    return Holdout([fold for fold in folds if len(fold.test)], tested[lots < CALIBRATION_SHARE], validation)
