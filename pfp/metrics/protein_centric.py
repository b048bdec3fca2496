"""CAFA's protein-centric measures, for one aspect, from propagated scores and truth."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from pfp import _core
from pfp.data.entries import term_lists

# The last axis of a sweep's totals. The one before it is by count, then by weight.
COVERED, PRECISION, RECALL, TRUE, FALSE = range(5)
# Numbers held at a time while resampling.
_BLOCK = 1 << 22

Curves = dict[str, np.ndarray]


@dataclass
class Target:
    """The benchmark proteins of one aspect, as rows. Their `known` terms count for nothing.

    `weights` is terms × 2: 1 for a term that counts, and its information accretion.
    """

    truth: sparse.csr_array
    known: sparse.csr_array
    weights: np.ndarray

    @cached_property
    def new(self) -> sparse.csr_array:
        return (self.truth > self.known).astype(np.float64)

    @cached_property
    def relevant(self) -> np.ndarray:
        """Proteins × 2: what there is to find."""
        return self.new @ self.weights


class Sweep:
    """What each protein adds at each threshold. Curves for any group or resample are sums of these steps."""

    def __init__(self, scores: sparse.csr_array, target: Target, thresholds: np.ndarray, threads: int = 1) -> None:
        self.target, self.thresholds = target, thresholds
        benchmark = term_lists(target.truth), term_lists(target.known), target.weights.ravel()
        values = np.ascontiguousarray(scores.data, np.float64)
        self.proteins, self.places, changes = _core.threshold_steps(
            term_lists(scores), values, benchmark, thresholds, threads
        )
        self.changes = changes.reshape(-1, 10)

    def curves(self, members: np.ndarray, norm: str = "cafa") -> Curves:
        """Each measure as thresholds × 2, over the proteins flagged in `members`."""
        steps = np.flatnonzero(members[self.proteins])
        shape = (len(self.thresholds), len(self.places))
        sums = sparse.csr_array((np.ones(len(steps)), (self.places[steps], steps)), shape) @ self.changes
        return _measures(sums, members.sum(keepdims=True), self.target.relevant[members].sum(axis=0), norm)

    def resampled(self, rows: np.ndarray, counts: np.ndarray, norm: str = "cafa") -> Curves:
        """The main measures as resamples × thresholds × 2, for `counts` of the sorted `rows`, as float32."""
        width = len(self.thresholds)
        sums = np.zeros((len(counts), width * 10), dtype=np.float32)
        relevant = np.zeros((len(counts), 2), dtype=np.float32)
        place = np.full(self.target.truth.shape[0], -1)
        place[rows] = np.arange(len(rows))
        steps = np.flatnonzero(place[self.proteins] >= 0)
        owners, block = place[self.proteins[steps]], max(1, _BLOCK // (width * 10))
        for start in range(0, len(rows), block):
            part = slice(*np.searchsorted(owners, [start, start + block]))
            dense = np.zeros((min(block, len(rows) - start), width, 10), dtype=np.float32)
            dense[owners[part] - start, self.places[steps[part]]] = self.changes[steps[part]]
            weights = counts[:, start : start + block].astype(np.float32)
            sums += weights @ dense.reshape(len(dense), -1)
            relevant += weights @ self.target.relevant[rows[start : start + block]].astype(np.float32)
        return _measures(
            sums.reshape(len(counts), width, 10),
            counts.sum(axis=1, keepdims=True, dtype=np.int64),
            relevant,
            norm,
            full=False,
        )


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.inf)


def _harmonic(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    return _ratio(2 * precision * recall, precision + recall)


def _measures(sums: np.ndarray, size: np.ndarray, relevant: np.ndarray, norm: str, full: bool = True) -> Curves:
    """`norm` says over whom to average: precision over the covered and the rest over all (cafa), all over the
    covered (pred), or all over all (gt).
    """
    totals = np.flip(np.flip(sums, -2).cumsum(-2), -2).reshape(*sums.shape[:-1], 2, 5)
    covered, precision, recall, true, false = np.ascontiguousarray(np.moveaxis(totals, -1, 0))
    everyone = size[..., None].astype(sums.dtype)
    over = covered if norm == "pred" else everyone
    missed = np.maximum(relevant[..., None, :] - true, 0)
    curves = {
        "coverage": _ratio(covered, everyone),
        "precision": _ratio(precision, everyone if norm == "gt" else covered),
        "recall": _ratio(recall, over),
        "ru": _ratio(missed, over),
        "mi": _ratio(false, over),
    }
    curves |= {"f": _harmonic(curves["precision"], curves["recall"]), "s": np.hypot(curves["ru"], curves["mi"])}
    if full:
        micro = _ratio(true, true + false), _ratio(true, true + missed)
        curves |= {"covered": covered, "tp": _ratio(true, over), "micro_precision": micro[0], "micro_recall": micro[1]}
        curves["micro_f"] = _harmonic(*micro)
    return curves


def even_thresholds(steps: int) -> np.ndarray:
    """1 / steps up to 1, each the very number that its decimal reads as."""
    return np.arange(1, steps + 1) / steps
