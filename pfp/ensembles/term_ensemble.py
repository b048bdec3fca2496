"""The study's per-term ensemble as a predictor, so that a study's winner can be saved and used."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed

from pfp.data.dataset import Dataset
from pfp.data.folds import grouped_folds
from pfp.data.labels import LEFT_OUT, POSITIVE, term_labels
from pfp.ensembles.bagged import BaggedLearners, LabelledRows, learners_on
from pfp.ensembles.base_layer import BaseLayer
from pfp.ensembles.catalogue import fit_ensemble
from pfp.ensembles.frozen import as_values, freeze, from_values
from pfp.ensembles.out_of_fold import Fold, out_of_fold
from pfp.evidence.base import Evidence, EvidenceSet
from pfp.evidence.feature_sets import ALIGNMENT, KINDS, feature_columns, feature_matrix
from pfp.evidence.matrix import FeatureMatrix
from pfp.learners import paper_learners
from pfp.learners.bag import Queries
from pfp.predictors.base import SCORE, Predictor, Scored
from pfp.predictors.catalogue import ALIGNMENT_PREDICTORS, PREDICTORS
from pfp.store.digest import derive_seed
from pfp.store.state import NOT_SAVED, parameters, restore


def _aligner_parameters() -> dict[str, dict[str, Any]]:
    return {name: parameters(PREDICTORS[name]()) for name in ALIGNMENT_PREDICTORS}


@dataclass
class TermEnsemble(Predictor):
    """For each of the `terms`, the `ensemble` of the `learners` on each set of `features`, by the study's protocol.

    With the study's seed as `study_seed`, it is the very ensemble that the study fits in its first outer fold, given
    that fold's training proteins.
    """

    is_slow = True

    terms: Sequence[str] = ()
    features: Sequence[str] = ("3mers",)
    ensemble: str = "stack_lr"
    n_bags: int = 10
    bootstrap: bool = False
    n_folds: int = 5
    drops_unannotated: bool = False
    study_seed: int = 0
    aligners: Mapping[str, Mapping[str, Any]] = field(default_factory=_aligner_parameters)
    learners: Mapping[str, Any] | None = field(default=None, metadata=NOT_SAVED)

    @property
    def sources(self) -> dict[str, type[Evidence]]:
        return {KINDS[name].kind: KINDS[name] for name in self.features if name in KINDS}

    @property
    def fits_on_hits(self) -> bool:  # type: ignore[override]
        return ALIGNMENT in self.features

    def fit(self, dataset: Dataset, rows: np.ndarray) -> Self:
        super().fit(dataset, rows)
        sets = [name for name in self.features if name != ALIGNMENT]
        self.columns_ = {name: feature_columns(name, dataset.evidence) for name in sets}
        # The nearest neighbour needs the training proteins' features, and k-mers can be counted again.
        self.matrices_ = {
            name: feature_matrix(name, dataset.evidence, self.columns_[name]).csr for name in sets if name in KINDS
        }
        inner = grouped_folds(dataset.groups[rows], self.n_folds, derive_seed(self.study_seed, "inner folds", 0))
        rows = rows.astype(np.int32)
        folds = [Fold(f"0.{number}", rows[inner != number], rows[inner == number]) for number in range(self.n_folds)]
        indices = dataset.ontology.indices(self.terms)
        aligned = np.vstack([self._aligned(*each) for each in out_of_fold(self._aligners, dataset, folds)])
        labels, jobs = term_labels(dataset, indices, self.drops_unannotated), []
        learners = paper_learners() if self.learners is None else self.learners
        for place, (index, each) in enumerate(zip(indices, labels, strict=True)):
            place_of = self.study_seed, dataset.ontology.ids[index]
            bagged = {
                name: BaggedLearners(learners_on(name, learners), self.n_bags, self.bootstrap, place_of)
                for name in sets
            }
            data = {name: LabelledRows(self._training[name], each) for name in sets}
            jobs.append(
                delayed(_fit_term)(
                    self.features, self.ensemble, bagged, data, aligned[:, place], each, folds, rows, place_of
                )
            )
        self.fits_ = dict(zip(indices, Parallel(self.n_jobs)(jobs), strict=True))
        return self

    @cached_property
    def _training(self) -> dict[str, FeatureMatrix]:
        return {
            name: FeatureMatrix(self.matrices_[name])
            if name in KINDS
            else feature_matrix(name, self.dataset.evidence, None)
            for name in self.columns_
        }

    @property
    def _aligners(self) -> BaseLayer:
        given = self.aligners if ALIGNMENT in self.features else {}
        return BaseLayer({name: restore(PREDICTORS[name], dict(each), {}) for name, each in given.items()})

    def _aligned(self, aligners: BaseLayer, evidence: EvidenceSet) -> np.ndarray:
        """Proteins × terms × the alignment predictors."""
        indices = self.dataset.ontology.indices(self.terms)
        scores = list(aligners.term_scores(evidence, indices).values())
        return np.stack(scores, axis=2) if scores else np.empty((len(evidence), len(indices), 0), np.float32)

    def score(self, evidence: EvidenceSet) -> Scored:
        matrices = {name: feature_matrix(name, evidence, columns) for name, columns in self.columns_.items()}
        queries = {name: Queries(matrix, matrix.all_rows) for name, matrix in matrices.items()}
        aligned = self._aligned(self._aligners.fit(self.dataset, np.flatnonzero(self.fitted_)), evidence)
        columns = []
        for place, fit in enumerate(self.fits_.values()):
            bases = {ALIGNMENT: aligned[:, place]}
            for name, learners in fit["learners"].items():
                fitted = [[from_values(each, self._training[name]) for each in bags] for bags in learners]
                bases[name] = np.column_stack([bags[0].mean_score(bags, queries[name]) for bags in fitted])
            matrix, ensemble = (
                FeatureMatrix(np.hstack([bases[name] for name in self.features])),
                from_values(fit["ensemble"]),
            )
            columns.append(ensemble.mean_score([ensemble], Queries(matrix, matrix.all_rows)))
        scored = Scored(len(evidence), self.dataset.ontology)
        scored.add_dense(SCORE, np.column_stack(columns), np.array(list(self.fits_)))
        scored.support[SCORE] = np.max(columns, axis=0)
        return scored


def _fit_term(
    features: Sequence[str],
    ensemble: str,
    bagged: dict[str, BaggedLearners],
    data: dict[str, LabelledRows],
    aligned: np.ndarray,
    labels: np.ndarray,
    folds: list[Fold],
    rows: np.ndarray,
    place: tuple[int, str],
) -> dict[str, Any]:
    """The fitted learners of each feature set, and the ensemble, as plain values."""
    bases = {ALIGNMENT: aligned} | {name: bagged[name].out_of_fold_scores(data[name], folds) for name in bagged}
    scores = np.hstack([bases[name] for name in features])
    labels = labels[np.concatenate([fold.test for fold in folds])]
    kept = labels != LEFT_OUT
    combiner = fit_ensemble(ensemble, scores[kept], labels[kept] == POSITIVE, derive_seed(*place, 0, ensemble))
    refitted = {name: bagged[name].for_fold("0").fit(data[name], rows).models for name in bagged}
    learners = {name: [list(map(as_values, bags)) for bags in models.values()] for name, models in refitted.items()}
    return {"learners": learners, "ensemble": as_values(freeze(combiner))}
