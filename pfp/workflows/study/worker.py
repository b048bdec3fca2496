"""A job of a sweep: it takes whatever pieces of its terms are free."""

from __future__ import annotations

import traceback
import warnings
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from pfp.data.folds import deal
from pfp.errors import StorageError, one_line
from pfp.store.runs import check_claim
from pfp.workflows.study.folder import TermFiles
from pfp.workflows.study.pieces import Effort, Pieces
from pfp.workflows.study.plan import Plan, Term
from pfp.workflows.study.summary import summarise

# More would save little, and a term is finished only with its group.
TERMS_TOGETHER = 8


def share_out(terms: Sequence[Term], jobs: int) -> list[list[Term]]:
    """Shares of like cost. With more jobs than terms, several jobs get the same term."""
    hands = deal([term.cost for term in terms], jobs, range(len(terms)))
    shares = [[term for term, hand in zip(terms, hands, strict=True) if hand == job] for job in range(jobs)]
    return [shares[job % len(terms)] for job in range(jobs)]


def advance(pieces: Pieces, term: Term, effort: Effort) -> bool:
    """Returns whether nothing is left to do for the term."""
    files = TermFiles(pieces.plan.out, term.id)
    if files.read_summary() or files.cause():
        return True
    bases, ensembles = {}, {}
    for fold in term.folds:
        splits = list(pieces.folds.splits(fold))
        bases[fold] = [piece for split in splits if (piece := pieces.base(term, split, effort))]
        if len(bases[fold]) == len(splits) and (piece := pieces.ensembles(term, fold, bases[fold], effort)):
            ensembles[fold] = piece
        elif effort == "cached":
            return False
    if len(ensembles) < len(term.folds):
        return False
    check_claim(pieces.plan.out, pieces.plan.identity)
    files.finish(*summarise(pieces, term, bases, ensembles))
    return True


def _fit_by_split(pieces: Pieces, terms: Sequence[Term]) -> None:
    """Fit the terms' learners one split after another, since they share each split's test rows."""
    for fold in sorted({fold for term in terms for fold in term.folds}):
        for split, term in product(pieces.folds.splits(fold), terms):
            if fold in term.folds:
                pieces.base(term, split, "free")


def work(plan: Plan, own: Collection[str], help_others: bool) -> None:
    """Finish the terms in `own`. A term that fails is noted, and does not stop the rest."""
    pieces = Pieces(plan)
    mine = [term for term in plan.terms if term.id in own]
    others = [term for term in reversed(plan.terms) if term.id not in own] * help_others

    def attempt(term: Term, effort: Effort) -> bool:
        try:
            return advance(pieces, term, effort)
        except StorageError:
            raise
        except Exception as error:
            TermFiles(plan.out, term.id).fail(one_line(error), traceback.format_exc())
            return True

    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for start in range(0, len(mine), TERMS_TOGETHER):
            group = mine[start : start + TERMS_TOGETHER]
            # `attempt` meets any failure again, and notes it under its term.
            with suppress(Exception):
                _fit_by_split(pieces, group)
            for term in group:
                attempt(term, "free")
        left = mine + others
        for _ in range(2):
            left = [term for term in left if not attempt(term, "free")]
        for term in left:
            if term in mine:
                attempt(term, "wait")


def work_on_cores(plan: Plan, own: Collection[str], cores: int) -> None:
    plan = replace(plan, terms=[term for term in plan.terms if term.id in own])
    shares = share_out(plan.terms, cores)
    Parallel(cores)(delayed(work)(plan, [term.id for term in share], True) for share in shares)
