"""The paper's ensemble as one scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from pfp.data.folds import stratified_folds
from pfp.ensembles.bagged import BaggedLearners, LabelledRows, learners_on
from pfp.ensembles.catalogue import ENSEMBLES, ensemble_scores, fit_ensemble
from pfp.ensembles.out_of_fold import Fold
from pfp.errors import SettingsError, require_choice, require_count
from pfp.learners import paper_learners
from pfp.learners.bag import Bag, Queries
from pfp.learners.base import BinaryClassifier


class HeterogeneousEnsemble(BinaryClassifier):
    """Unlike learners, each on balanced bags, combined from their out-of-fold scores (Wang et al. 2018).

    Parameters
    ----------
    learners : dict of scikit-learn classifiers by name, optional
        By default, the paper's twelve.
    ensemble : str
        mean, ces, or stack_ plus one of lr, nb, rf, sgd, ab, lb, dt and knn.
    bags : int
        The balanced bags that each learner is fitted on.
    bootstrap : bool
        Whether the training set is resampled before a bag is drawn.
    folds : int
        The folds that give the ensemble its out-of-fold scores.
    random_state : int, optional

    Examples
    --------
    >>> X, y = [[value, 1] for value in range(40)], [0] * 30 + [1] * 10
    >>> HeterogeneousEnsemble(bags=2, random_state=0).fit(X, y).predict([[2, 1], [38, 1]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        learners: Mapping[str, Any] | None = None,
        ensemble: str = "stack_lr",
        bags: int = 10,
        bootstrap: bool = False,
        folds: int = 5,
        random_state: int | None = None,
    ) -> None:
        self.learners = learners
        self.ensemble = ensemble
        self.bags = bags
        self.bootstrap = bootstrap
        self.folds = folds
        self.random_state = random_state

    def _fit(self, bag: Bag, seed: int) -> None:
        require_count("folds", self.folds, 2)
        require_choice("ensemble", self.ensemble, ENSEMBLES)
        require_count("bags", self.bags, 1)
        numbers = stratified_folds(bag.labels, self.folds, seed)
        folds = [
            Fold(number, bag.rows[numbers != number], bag.rows[numbers == number])
            for number in np.unique(numbers).tolist()
        ]
        if any(len(np.unique(bag.labels[fold.training])) < 2 for fold in folds):
            raise SettingsError("a fold holds all of one class; each class needs at least 2 samples in different folds")
        given = paper_learners() if self.learners is None else self.learners
        bagged = BaggedLearners(learners_on("", given, plain=""), self.bags, self.bootstrap, (seed,))
        data = LabelledRows(bag.features, bag.labels.astype(np.int8))
        scores = np.empty((len(bag.rows), len(given)), dtype=np.float32)
        scores[np.concatenate([fold.test for fold in folds])] = bagged.out_of_fold_scores(data, folds)
        self.ensemble_ = fit_ensemble(self.ensemble, scores, bag.labels, seed)
        self.bagged_ = bagged.fit(data, bag.rows)

    def _score(self, queries: Queries) -> np.ndarray:
        scores = [models[0].mean_score(models, queries) for models in self.bagged_.models.values()]
        return ensemble_scores(self.ensemble_, np.column_stack(scores).astype(np.float32))
