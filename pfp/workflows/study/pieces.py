"""The pieces of a term's nested cross-validation. Each is saved when done, and any process may take any."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from time import process_time
from typing import Literal

import numpy as np
import sklearn
from scipy import sparse

from pfp.data.folds import Folds, Split
from pfp.data.labels import LEFT_OUT, POSITIVE
from pfp.ensembles.catalogue import ensemble_scores, fit_ensemble, learner_weights
from pfp.errors import StorageError
from pfp.features.homology import Hits
from pfp.features.matrix import FeatureMatrix
from pfp.features.neighbours import neighbour_lists
from pfp.learners import NearestNeighbour
from pfp.predictors import alignment
from pfp.predictors.bagged import SHARED, BaggedLearners
from pfp.store.arrays import Bundle
from pfp.store.digest import derive_seed, digest
from pfp.workflows.study.folder import TermFiles
from pfp.workflows.study.plan import Base, Plan, Term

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

    def _fit_bases(self, piece: Bundle, term: Term, split: Split, bases: list[Base]) -> None:
        labels = self.labels[term.row]
        training, test = self.folds.rows(split)
        training = training[labels[training] != LEFT_OUT]
        for entry in dict.fromkeys(base.evidence for base in bases):
            group = {base.name: base for base in bases if base.evidence == entry}
            if learners := {name: base.learner for name, base in group.items() if base.learner is not None}:
                features = self._matrix(entry)
                listed = self.plan.list_neighbours and any(
                    isinstance(each, NearestNeighbour) for each in learners.values()
                )
                if listed and features.neighbours is None:
                    features.neighbours = neighbour_lists(features, self.plan.cache, entry)
                bagged = BaggedLearners(learners, self.plan.bags.count, self.plan.bags.bootstrap)
                bagged.fit(features, training, labels[training] == POSITIVE, self.plan.seed, term.id, str(split))
                scores, seconds = bagged.score(features, test), bagged.seconds
            else:
                start = process_time()
                scores = self._align(entry, list(group), labels, training, test)
                seconds = dict.fromkeys(group, (process_time() - start) / len(group))
            piece.arrays |= {base.key: scores[name] for name, base in group.items()}
            piece.notes |= {base.key: seconds[name] for name, base in group.items()}
            piece.notes[SHARED] = piece.notes.get(SHARED, 0) + seconds.get(SHARED, 0)

    def _align(
        self, entry: str, methods: list[str], labels: np.ndarray, training: np.ndarray, test: np.ndarray
    ) -> dict[str, np.ndarray]:
        arrays = dict(self._entry(entry).arrays)
        lengths, hits = arrays.pop("lengths"), Hits(**arrays)
        hits = hits.where(np.isin(hits.query, test) & np.isin(hits.subject, training)).best(alignment.MOST_HITS)
        column = sparse.csr_array((labels == POSITIVE)[:, None].astype(np.float64))
        scores = {method: alignment.transfer(method, hits, column, lengths, lengths).matrix() for method in methods}
        return {method: matrix.toarray()[test, 0].astype(np.float32) for method, matrix in scores.items()}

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
