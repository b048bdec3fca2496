"""What the stack knows of each term, whatever the protein, and which taxa the training proteins are of."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from pfp.data.dataset import Dataset
from pfp.data.taxonomy import UNKNOWN
from pfp.metrics.accretion import information_accretion


@dataclass
class TermStatistics:
    """Accretion is counted among at most `n_proteins`. A level counts up to `deepest`."""

    n_proteins: int = 50_000
    deepest: int = 15

    def fit(self, dataset: Dataset, rows: np.ndarray) -> Self:
        ontology, members = dataset.ontology, np.zeros(len(dataset), dtype=np.float32)
        members[rows] = 1
        holders = members @ dataset.propagated
        named = members @ dataset.direct.astype(bool)
        sample = dataset.propagated[rows[:: 1 + len(rows) // self.n_proteins]]
        columns = {
            "holders": np.log1p(holders),
            "accretion": information_accretion(sample, ontology),
            "level": np.minimum(ontology.level, self.deepest),
            "children": np.log1p(np.bincount(ontology.parents.indices, minlength=len(ontology))),
            "direct_share": named / (holders + 1),
            "experimental_share": (members @ dataset.shown_only_by_experiment) / (holders + 1),
        }
        self.columns_ = {name: values.astype(np.float32) for name, values in columns.items()}
        self.taxa_ = np.setdiff1d(dataset.taxa[rows], UNKNOWN)
        return self
