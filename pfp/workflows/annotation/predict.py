"""Annotating proteins with a model, a block at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from pfp.data.proteins import name_other_records
from pfp.data.targets import Targets
from pfp.data.taxa import DOMAINS
from pfp.errors import InputError, ProgramError, SettingsError
from pfp.external import diamond, esm
from pfp.features.embeddings import Embedder
from pfp.features.homology import Hits
from pfp.features.tissues import TissueExpression
from pfp.formats.coded import CodedTable
from pfp.formats.fasta import read_fasta
from pfp.formats.term_list import TermList, read_terms, term_file
from pfp.predictors.base import UNKNOWN
from pfp.workflows.annotation.catalogue import EVIDENCE_KEYS
from pfp.workflows.annotation.evidence import Sources
from pfp.workflows.annotation.model import Model
from pfp.workflows.annotation.rows import RowMaker
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import File, Tissues
from pfp.workflows.streams import joined

# Residues searched at a time: enough to pay for DIAMOND's start, and the same for any size of input.
BLOCK = 1 << 24


@dataclass(frozen=True)
class Query:
    sequences: File | Sequence[File] | None = None
    embeddings: File | None = None
    domains: File | None = None
    hits: File | None = None
    scores: File | None = None
    taxon: int | str | None = None
    terms: TermList | None = None


class Annotator:
    """Making one checks that the evidence that the model was trained with is at hand."""

    def __init__(
        self,
        model: Model,
        query: Query,
        inputs: Inputs,
        threads: int,
        threshold: float | None = None,
        filip: Tissues | None = None,
    ) -> None:
        self.model, ontology = model, model.reference.ontology
        if threshold is not None and not (isinstance(threshold, int | float) and 0 < threshold <= 1):
            raise SettingsError(f"threshold must be above 0 and at most 1, not {threshold!r}")
        self.thresholds = {aspect: threshold or own for aspect, own in model.card["thresholds"].items()}
        self.sources = Sources(
            ontology, {int(taxon): place for taxon, place in model.card["domains_of_life"].items()}, threads, inputs
        )
        for need, key in EVIDENCE_KEYS.items():
            given = getattr(query, key)
            if need not in model.needs:
                if given:
                    raise SettingsError(f"the model was trained without {key}; leave query.{key} out")
            elif need == "embeddings":
                self._find_embeddings(given, inputs)
            elif given:
                setattr(self.sources, need, inputs.file(given))
            elif need != "hits" or not diamond.is_installed():
                raise SettingsError(
                    f"the model was trained with {key}; give query.{key}{' or install DIAMOND' * (need == 'hits')}"
                )
        if "expression" in model.needs:
            self.sources.expression = TissueExpression(ontology, inputs.atlas(filip or Tissues()))
        self.taxon = None if query.taxon is None else self._taxon(str(query.taxon).lower())
        allowed = np.full(len(ontology), query.terms is None)
        if query.terms is not None:
            inputs.optional(term_file(query.terms))
            allowed[ontology.lineages(ontology.indices(read_terms(query.terms))).indices] = True
        self.maker = RowMaker(model, self.thresholds, allowed)

    def _taxon(self, name: str) -> int:
        taxon = int(name) if name.isdecimal() else DOMAINS.get(name)
        if taxon is None or taxon not in self.sources.domains:
            raise SettingsError(f"the model does not know the taxon {name}; give its domain: {', '.join(DOMAINS)}")
        if not self.model.seen_in[self.sources.domains[taxon]].any():
            raise SettingsError(
                f"the model saw no protein of the domain of {name}; train on some, with data.taxa, "
                "or leave query.taxon out"
            )
        return taxon

    def _find_embeddings(self, given: File | None, inputs: Inputs) -> None:
        """A language model is trusted only if it gives the vectors that the model was trained on."""
        training = self.model.reference.training
        assert training.embeddings is not None
        width = training.embeddings.shape[1]
        advice = f"the model was trained with embeddings of width {width}; give query.embeddings of the same kind"
        if (source := given or esm.BY_WIDTH.get(width)) is None:
            raise SettingsError(advice)
        self.sources.embeddings = found = (
            inputs.embedder(source, self.sources.threads)
            if given
            else Embedder(str(source), inputs.cache, self.sources.threads)
        )
        if not isinstance(found, Embedder):
            if found.vectors.shape[1] != width:
                raise SettingsError(advice)
            return
        probes = np.argsort(np.abs(training.lengths.astype(int) - 100))[:3]
        try:
            ours, theirs = found.of(training.proteins[probes]), training.embeddings[probes]
        except ProgramError as error:
            raise ProgramError(f"{advice}, or mend this: {error}") from error
        if ours.shape != theirs.shape or np.linalg.norm(ours - theirs) > 0.05 * np.linalg.norm(theirs):
            raise SettingsError(f"{advice}; those of {source} differ")

    def annotate(self, paths: Sequence[Path], targets: Targets | None = None) -> Iterator[tuple[pl.Series, CodedTable]]:
        """Some proteins' ids, and their rows of predictions.tsv with each one's taxon.

        With `targets`, only those, under their ids.
        """
        # Every block is checked before any is annotated. Mostly there is only one, which is then read only once.
        blocks = _blocks(paths)
        first, others = next(blocks), sum(1 for _ in blocks)
        for proteins in _blocks(paths) if others else [first]:
            proteins = proteins.with_columns(shown="id") if targets is None else _as_targets(proteins, targets)
            yield from self._annotate(proteins) if len(proteins) else ()

    def _annotate(self, proteins: pl.DataFrame) -> Iterator[tuple[pl.Series, CodedTable]]:
        if self.taxon is not None:
            # A bare domain does not overrule a header that names a taxon within it.
            within = [
                taxon for taxon, place in self.sources.domains.items() if place == self.sources.domains[self.taxon]
            ]
            keep = pl.col("taxon").is_in(within) & (self.taxon in DOMAINS.values())
            proteins = proteins.with_columns(taxon=pl.when(keep).then("taxon").otherwise(self.taxon))
        batch = self.sources.batch(proteins)
        batch.taxa = np.where(np.isin(batch.taxa, self.model.reference.training.taxa), batch.taxa, UNKNOWN)
        if "hits" in self.model.needs:
            with ThreadPoolExecutor(1) as searcher:
                search = searcher.submit(self.sources.search, proteins, self.model.reference.training.proteins)
                # DIAMOND starts on one core. Meanwhile a trial builds the model's indexes on another.
                trial = replace(batch.take(np.arange(1)), hits=Hits.none())
                list(self.model.from_evidence(self.maker.rows, trial, 1))
                batch.hits = search.result()
        yield from self.model.from_evidence(
            lambda part, evidence: (part.proteins["shown"], self.maker.rows(part, evidence)),
            batch,
            self.sources.threads,
        )


def _blocks(paths: Sequence[Path]) -> Iterator[pl.DataFrame]:
    # A folder of small files must not start DIAMOND for each.
    return joined(_with_unique_ids(paths), lambda block: int(block["sequence"].str.len_bytes().sum()), BLOCK)


def _with_unique_ids(paths: Sequence[Path]) -> Iterator[pl.DataFrame]:
    seen: set[str] = set()
    for path in paths:
        for block in read_fasta(path):
            for name, line in block["id", "line"].iter_rows():
                if name in seen:
                    raise InputError.at(path, f"{name} is the id of an earlier sequence; make the ids unique", line)
                seen.add(name)
            name_other_records(block, "not annotated")
            yield block.filter(pl.col("not_protein").is_null())


def _as_targets(proteins: pl.DataFrame, targets: Targets) -> pl.DataFrame:
    """Evidence may name a target by its id or its entry name."""
    found = proteins.join(targets.of(proteins), on="id", suffix="_of_target", maintain_order="left")
    return found.with_columns(
        shown="target", taxon=pl.coalesce("taxon_of_target", "taxon"), entry_name=pl.coalesce("entry_name", "alias")
    )
