"""The pieces of a term's nested cross-validation. Each is saved when done, and any process may take any."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from time import process_time
from typing import Literal

import numpy as np
import sklearn

from pfp.data.folds import Folds, Split
from pfp.data.labels import LEFT_OUT, POSITIVE
from pfp.ensembles.bagged import SHARED, BaggedLearners, LabelledRows
from pfp.ensembles.catalogue import ensemble_scores, fit_ensemble, learner_weights
from pfp.ensembles.out_of_fold import Fold, out_of_fold
from pfp.errors import StorageError
from pfp.evidence.matrix import FeatureMatrix
from pfp.learners import NearestNeighbour
from pfp.learners.bag import Queries
from pfp.learners.neighbour_lists import neighbour_lists
from pfp.store.arrays import Bundle
from pfp.store.digest import derive_seed, digest
from pfp.workflows.study.folder import TermFiles
from pfp.workflows.study.plan import Method, Plan, Term

# What to do about a missing piece: nothing; fit it if nobody else is at it; or fit it or wait for it.
Effort = Literal["cached", "free", "wait"]


class Pieces:
    """A base piece holds one split's scores under each base's key; an ensemble piece, one outer fold's by name.

    A piece's notes hold CPU seconds under the same names.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._entry = cache(self._load)
        self._matrix = cache(self._load_matrix)
        self._queries = lru_cache(len({base.entry for base in plan.bases}))(self._test_rows)
        shared = self._entry(plan.labels)
        self.ids, self.fold_names = shared.notes["ids"], shared.notes["folds"]
        self.labels = shared.arrays["labels"]
        self.folds = Folds(*(shared.arrays[name] for name in ("outer", "inner", "twins")))

    def base(self, term: Term, split: Split, effort: Effort) -> Bundle | None:
        def fit(piece: Bundle, keys: list[str]) -> None:
            self._fit_bases(piece, term, split, [base for base in self.plan.bases if base.key in keys])

        return self._piece(term, f"split {split}", str(split), [base.key for base in self.plan.bases], fit, effort)

    def ensembles(self, term: Term, fold: int, bases: Sequence[Bundle], effort: Effort) -> Bundle | None:
        """`bases` are the pieces of the fold's splits, in order."""

        def fit(piece: Bundle, names: list[str]) -> None:
            self._fit_ensembles(piece, term, fold, bases, names)

        name = f"{fold}-{digest([base.key for base in self.plan.bases], sklearn.__version__)}"
        return self._piece(term, f"ensembles {fold}", name, self.plan.ensembles, fit, effort)

    def _piece(
        self,
        term: Term,
        what: str,
        name: str,
        columns: list[str],
        fit: Callable[[Bundle, list[str]], None],
        effort: Effort,
    ) -> Bundle | None:
        name, fitted = f"scores/{term.key}/{name}", list[str]()

        def is_whole(piece: Bundle) -> bool:
            return all(column in piece.arrays for column in columns)

        def add(piece: Bundle) -> None:
            fitted.extend(column for column in columns if column not in piece.arrays)
            fit(piece, fitted)

        if effort == "cached":
            piece = self.plan.cache.load(name)
            return piece if piece and is_whole(piece) else None
        piece = self.plan.cache.extend(name, is_whole, add, wait=effort == "wait")
        if fitted:
            TermFiles(self.plan.out, term.id).note(f"fitted {what}: {len(fitted)} methods")
        return piece

    def _fit_bases(self, piece: Bundle, term: Term, split: Split, bases: list[Method]) -> None:
        piece.notes.setdefault(SHARED, 0)
        for base in (base for base in bases if base.learner is None):
            piece.arrays[base.key], piece.notes[base.key] = self.predicted(base, term, split)
        for entry in dict.fromkeys(base.entry for base in bases if base.learner is not None):
            learners = {base.name: base.learner for base in bases if base.entry == entry and base.learner is not None}
            features = self._matrix(entry)
            is_listed = self.plan.list_neighbours and any(
                isinstance(each, NearestNeighbour) for each in learners.values()
            )
            if is_listed and features.neighbours is None:
                features.neighbours = neighbour_lists(features, self.plan.cache, entry)
            template = BaggedLearners(
                learners, self.plan.bags.count, self.plan.bags.bootstrap, (self.plan.seed, term.id)
            )
            data, fold = LabelledRows(features, self.labels[term.row]), Fold(str(split), *self.folds.rows(split))
            ((bagged, _),) = out_of_fold(template, data, [fold])
            queries = self._queries(entry, split)
            keys = {base.name: base.key for base in bases}
            piece.arrays |= {keys[name]: scores for name, scores in bagged.score(queries).items()}
            piece.notes |= {keys[name]: bagged.seconds[name] for name in learners}
            piece.notes[SHARED] += bagged.seconds[SHARED]

    def predicted(self, method: Method, term: Term, split: Split) -> tuple[np.ndarray, float]:
        """A predictor's scores for the split's test rows, and the term's share of its CPU seconds."""
        entry = self._entry(method.scores_of(split))
        scores = entry.sparse("scores")
        return scores[[term.row]].toarray()[0], entry.notes["seconds"] / scores.shape[0]

    def _fit_ensembles(self, piece: Bundle, term: Term, fold: int, bases: Sequence[Bundle], names: list[str]) -> None:
        *inner, outer = (np.column_stack([each.arrays[base.key] for base in self.plan.bases]) for each in bases)
        rows = np.concatenate([self.folds.rows(Split(fold, number))[1] for number in range(len(inner))])
        labels = self.labels[term.row][rows]
        scores, labels = np.concatenate(inner)[labels != LEFT_OUT], labels[labels != LEFT_OUT] == POSITIVE
        for name in names:
            start = process_time()
            ensemble = fit_ensemble(name, scores, labels, derive_seed(self.plan.seed, term.id, fold, name))
            piece.arrays[name] = ensemble_scores(ensemble, outer).astype(np.float32)
            if (weights := learner_weights(ensemble, scores.shape[1])) is not None:
                piece.arrays[f"{name}.weights"] = weights
            piece.notes[name] = process_time() - start

    def _test_rows(self, entry: str, split: Split) -> Queries:
        """The last split's are kept, so that the next term need not index them again."""
        return Queries(self._matrix(entry), self.folds.rows(split)[1])

    def _load(self, name: str) -> Bundle:
        if (entry := self.plan.cache.load(name)) is None:
            raise StorageError(
                f"{self.plan.cache.path(name)} is gone or out of this job's reach; give a shared cache= and rerun"
            )
        return entry

    def _load_matrix(self, name: str) -> FeatureMatrix:
        entry = self._entry(name)
        features = FeatureMatrix(entry.sparse("rows"))
        features.inverse_lengths = entry.arrays["inverse_lengths"]
        return features
