"""The paper's per-term ensemble as a predictor, so that a study's winner can be saved and used."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from pfp.data.folds import grouped_folds
from pfp.data.labels import LEFT_OUT, POSITIVE
from pfp.ensembles.frozen import Gaussians, Picks, Votes, freeze
from pfp.ensembles.heterogeneous import HeterogeneousEnsemble
from pfp.features.kmer_counts import kmer_frequencies
from pfp.features.matrix import FeatureMatrix
from pfp.learners.bag import Bag, Queries
from pfp.learners.diagram import Diagram
from pfp.learners.linear import Hyperplane
from pfp.learners.nearest import Examples
from pfp.predictors.base import Batch, Predictor, Scored
from pfp.store.arrays import Bundle
from pfp.store.digest import derive_seed

# The only classes that a saved model can name.
_MODELS: dict[str, Any] = {kind.__name__: kind for kind in (Diagram, Hyperplane, Examples, Picks, Gaussians, Votes)}


def _fit_term(
    template: HeterogeneousEnsemble, csr: Any, rows: np.ndarray, labels: np.ndarray, folds: np.ndarray, seed: int
) -> Bundle:
    template.fit_folds(Bag(FeatureMatrix(csr), rows, labels), folds, seed)
    groups, saved = ([*template.bagged_.models.values(), [freeze(template.ensemble_)]], Bundle(notes={"models": []}))
    for group, models in enumerate(groups):
        saved.notes["models"].append([])
        for number, model in enumerate(models):
            values = {name: value for name, value in vars(model).items() if name != "features"}
            arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
            saved.arrays |= {f"{group}.{number}.{name}": value for name, value in arrays.items()}
            saved.notes["models"][-1].append(
                [type(model).__name__, {k: v for k, v in values.items() if k not in arrays}]
            )
    return saved


class TermEnsemble(Predictor):
    """Set `labels` (by term number, as in a study), `template` and `twins` before fitting."""

    labels: Mapping[int, np.ndarray]
    template: HeterogeneousEnsemble
    twins: np.ndarray

    @cached_property
    def _training(self) -> FeatureMatrix:
        return FeatureMatrix(kmer_frequencies(self.reference.training.proteins["sequence"]))

    def fit(self, rows: np.ndarray, seed: int, threads: int = 1) -> None:
        self.state = Bundle(notes={"terms": {}})
        super().fit(rows, seed, threads)
        folds, jobs = grouped_folds(self.twins[rows], self.template.folds, seed), []
        for term, labels in self.labels.items():
            kept = labels[rows] != LEFT_OUT
            examples = rows[kept].astype(np.int32), labels[rows[kept]] == POSITIVE, folds[kept]
            jobs.append(delayed(_fit_term)(self.template, self._training.csr, *examples, derive_seed(seed, term)))
        for term, saved in zip(self.labels, Parallel(threads)(jobs), strict=True):
            self.state.notes["terms"][str(term)] = saved.notes["models"]
            self.state.arrays |= {f"{term}.{name}": values for name, values in saved.arrays.items()}

    def _model(self, prefix: str, kind: str, scalars: dict[str, Any]) -> Any:
        given = scalars | ({"features": self._training} if kind == "Examples" else {})
        stored = [each.name for each in fields(_MODELS[kind]) if each.name not in given]
        return _MODELS[kind](**given, **{name: self.state.arrays[f"{prefix}.{name}"] for name in stored})

    def score(self, batch: Batch) -> Scored:
        kmers = FeatureMatrix(kmer_frequencies(batch.proteins["sequence"]))
        queries, columns = Queries(kmers, kmers.all_rows), []
        for term, groups in self.state.notes["terms"].items():
            *learners, ensemble = (
                [self._model(f"{term}.{group}.{number}", *model) for number, model in enumerate(models)]
                for group, models in enumerate(groups)
            )
            bases = FeatureMatrix(np.column_stack([models[0].mean_score(models, queries) for models in learners]))
            columns.append(ensemble[0].mean_score(ensemble, Queries(bases, bases.all_rows)))
        scored = Scored(len(batch), self.reference)
        scored.add_dense(self.name, np.column_stack(columns), np.array(list(map(int, self.state.notes["terms"]))))
        return scored
