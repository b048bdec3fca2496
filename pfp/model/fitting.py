"""Fitting a model: predictors on most proteins, the stack on their scores for the rest, then the predictors on all."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from pfp.ensembles.base_layer import BaseLayer
from pfp.ensembles.holdout import Holdout, hold_out
from pfp.ensembles.out_of_fold import Fold, out_of_fold
from pfp.ensembles.stack import Outcomes, Stack, StackExamples
from pfp.errors import InputError
from pfp.evidence.base import EvidenceSet
from pfp.evidence.decoys import decoy_sequences
from pfp.evidence.hiding import hide_annotations, hide_aspects, hide_protein
from pfp.evidence.hits import Hits
from pfp.evidence.known import Known
from pfp.evidence.lineage import LINEAGE
from pfp.evidence.search import as_if_searched
from pfp.model.model import Model
from pfp.model.validation import HeldOut, choose_thresholds, validate
from pfp.predictors.base import Scored
from pfp.store.digest import derive_seed

log = logging.getLogger(__name__)

# The shares of the stack's proteins that it also sees without each source, and with only part of their lineage.
DROPPED_SHARE, DROPPED_HITS_SHARE, BLURRED_SHARE = 0.25, 0.06, 0.2
MOST_DECOYS = 1000


@dataclass
class Fitting:
    """Fits the `model`, which holds its parts unfitted, on these `rows` of its dataset."""

    model: Model
    rows: np.ndarray
    n_held_out: int
    n_folds: int
    seed: int
    threads: int

    def run(self) -> Model:
        held_out = self.held_out(self.holdout())
        self.fit_stack(held_out)
        self.fit_calls(held_out)
        self.model.card["validation"] = validate(held_out.validation, self.threads)
        return self._refitted(held_out)

    def run_for_scores(self) -> Model:
        """The same scores, without the rules for calls or the validation."""
        self.fit_stack(held_out := self.held_out(self.holdout()))
        return self._refitted(held_out)

    def _refitted(self, held_out: Parts) -> Model:
        log.info(f"Fitting the predictors on all {len(self.rows):,} proteins.")
        # The networks go on from where they were.
        self.model.base = held_out.validation.model.base.fit(self.model.dataset, self.rows)
        return self.model

    def holdout(self) -> Holdout:
        is_slow = any(predictor.is_slow for predictor in self.model.predictors.values())
        seed = derive_seed(self.seed, "held out")
        return hold_out(self.model.dataset, self.rows, self.n_held_out, 1 if is_slow else self.n_folds, seed)

    def held_out(self, holdout: Holdout) -> Parts:
        """Each held-out protein's evidence, and the model with the predictors of its fold."""
        self._search(holdout.held_out)
        parts = Parts([], [], None)  # type: ignore[arg-type]
        fitted = out_of_fold(self.model.base, self.model.dataset, _announced(holdout.folds))
        for fold, (base, evidence) in zip(holdout.folds, fitted, strict=True):
            everyone = HeldOut(replace(self.model, base=base), fold.test, self._as_query(evidence, fold))
            is_calibration, is_validation = (
                np.isin(fold.test, rows) for rows in (holdout.calibration, holdout.validation)
            )
            parts.stack.append(everyone.where(~is_calibration & ~is_validation))
            parts.calibration.append(everyone.where(is_calibration))
            parts.validation = parts.validation or everyone.where(is_validation)
        return parts

    def _search(self, rows: np.ndarray) -> None:
        """Only the held-out proteins need hits."""
        evidence = self.model.dataset.evidence
        for name, search in evidence.computers.items():
            if name not in evidence.sources:
                log.info(f"Searching {len(rows):,} proteins with DIAMOND.")
                evidence.sources[name] = search.of(evidence.proteins[rows]).spread(rows, len(evidence))  # type: ignore[attr-defined]

    def _as_query(self, evidence: EvidenceSet, fold: Fold) -> EvidenceSet:
        """With the hits that a search of the fold's training proteins alone would find."""
        is_training = np.isin(np.arange(len(self.model.dataset)), fold.training)
        hits = {
            name: each.where(is_training[each.subject])
            for name, each in evidence.sources.items()
            if isinstance(each, Hits)
        }
        for name in hits.keys() & evidence.computers.keys():
            hits[name] = as_if_searched(hits[name], self.model.stages, evidence.lengths)
        return evidence.with_sources(hits)

    def fit_stack(self, parts: Parts) -> None:
        if stack := self.model.stack:
            log.info(f"Fitting the stack on {sum(len(part.rows) for part in parts.stack):,} held-out proteins.")
            self._fit(stack, parts.stack, parts.calibration)
        if stack := self.model.known_stack:
            log.info("Fitting the stack for known terms, on the same proteins with some annotations hidden.")
            random = np.random.default_rng(derive_seed(self.seed, "hidden"))
            share = stack.n_proteins / sum(len(part.rows) for part in parts.stack)
            drawn = [part.where(random.random(len(part.rows)) < share) for part in parts.stack]
            self._fit(stack, *(self.in_all_situations(each, random) for each in (drawn, parts.calibration)))

    def in_all_situations(self, parts: list[HeldOut], random: np.random.Generator) -> list[HeldOut]:
        """Without electronic terms, a protein that is hidden whole is the other stack's."""
        ways = [hide_aspects, hide_annotations] + ([hide_protein] if self.model.dataset.electronic.nnz else [])
        hidden = (part.hidden(hide, random) for part in parts for hide in ways)
        return [part.where(part.evidence.mask(Known.kind)) for part in hidden]

    def _fit(self, stack: Stack, parts: list[HeldOut], calibration: list[HeldOut]) -> None:
        stack.fit(self.examples(stack, parts), self.threads)
        stack.calibrate([each for part in calibration for each in self._raw_scores(stack, part)])

    def _raw_scores(self, stack: Stack, part: HeldOut) -> Iterator[dict[int, Outcomes]]:
        return part.map(
            lambda evidence, scored, rows: stack.outcomes(scored, evidence, rows, part.model.base), self.threads
        )

    def examples(self, stack: Stack, parts: list[HeldOut]) -> Iterator[StackExamples]:
        """What a stack learns from: the proteins as they are, and some again with less evidence."""
        random = np.random.default_rng(derive_seed(self.seed, "dropped"))
        self._name_features(stack, parts)
        for part in parts:
            blurred = part.evidence[LINEAGE].blurred(BLURRED_SHARE, random)
            part = replace(part, evidence=part.evidence.with_sources({LINEAGE: blurred}))
            yield from self._examples_of(stack, part)
            for names, share in self._dropped():
                yield from self._examples_of(stack, part.where(random.random(len(part.rows)) < share).without(*names))

    def _dropped(self) -> list[tuple[list[str], float]]:
        """The sources to do without, and for what share of the proteins."""
        optional = self.model.optional_sources
        dropped = [([name], DROPPED_HITS_SHARE if name == Hits.kind else DROPPED_SHARE) for name in optional]
        if len(extras := [name for name in optional if name != Hits.kind]) > 1:
            dropped.append((extras, DROPPED_SHARE))
        return dropped

    def _name_features(self, stack: Stack, parts: list[HeldOut]) -> None:
        may_be_absent = set() if stack.takes_known else self.model.base.on_known
        for part in parts:
            masks = [part.evidence.mask(name) for name in self.model.base.sources]
            has_all = np.all([np.ones(len(part.rows), bool), *masks], axis=0)
            sample = part.evidence.take(
                np.unique([flags.argmax() for flags in (has_all, *masks) if len(flags)]).astype(int)
            )
            if len(sample) and (scored := part.model.base.score(sample)).absent <= may_be_absent:
                return stack.name_features(scored, sample, part.model.base)
        raise InputError("some evidence covers none of the held-out proteins; cover more proteins, or leave it out")

    def _examples_of(self, stack: Stack, part: HeldOut) -> Iterator[StackExamples]:
        base = part.model.base

        def examples(evidence: EvidenceSet, scored: Scored, rows: np.ndarray) -> list[StackExamples]:
            return stack.examples(stack.candidates(scored, evidence, base), rows, base.dataset)

        return (each for batch in part.map(examples, self.threads) for each in batch)

    def fit_calls(self, parts: Parts) -> None:
        calls, base = self.model.calls, parts.validation.model.base
        decoys = self._decoys(parts.stack)
        calls.fit_support(base.predictors, _support(base, decoys, self.threads))
        calls.thresholds_ = self.model.card["thresholds"] = choose_thresholds(parts.calibration, self.threads)

    def _decoys(self, parts: list[HeldOut]) -> EvidenceSet:
        """Decoys have the evidence that can be worked out from a sequence."""
        dataset, random = self.model.dataset, np.random.default_rng(derive_seed(self.seed, "decoys"))
        rows = np.sort(random.permutation(np.concatenate([part.rows for part in parts]))[:MOST_DECOYS])
        proteins = pl.DataFrame(decoy_sequences(dataset.proteins["sequence"].gather(rows), random)).with_columns(
            id=pl.lit("decoy")
        )
        return EvidenceSet(
            proteins, {LINEAGE: dataset.evidence[LINEAGE].take(rows)}, dataset.evidence.computers
        ).computed()


@dataclass
class Parts:
    """The held-out proteins by what they serve for. The first two have an entry for each fold."""

    stack: list[HeldOut]
    calibration: list[HeldOut]
    validation: HeldOut


def _announced(folds: list[Fold]) -> Iterator[Fold]:
    for number, fold in enumerate(folds, start=1):
        log.info(f"Fitting the predictors on {len(fold.training):,} proteins (fold {number} of {len(folds)}).")
        yield fold


def _support(base: BaseLayer, evidence: EvidenceSet, threads: int) -> dict[str, np.ndarray]:
    batches = list(base.map(lambda _, scored: scored.support, evidence, threads))
    return {name: np.concatenate([batch[name] for batch in batches]) for name in (batches[0] if batches else ())}
