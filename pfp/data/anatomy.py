"""Uberon, and the matching of samples to it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from pfp.data.entries import reached
from pfp.formats.obo import read_obo, read_synonyms
from pfp.store.memory import collection_paused

# Anatomical structure, organ, anatomical system, organism, tissue and epithelium: every sample is one of these.
TOO_GENERAL = tuple(f"UBERON:{number:07}" for number in (61, 62, 467, 468, 479, 483))


class Anatomy:
    """Uberon's is_a and part_of links. Unlike GO's, they hold cycles."""

    def __init__(self, path: Path) -> None:
        with collection_paused():
            terms = [term for term in read_obo(path).terms if not term.is_obsolete]
        self.path, self.names = path, {term.id: term.name for term in terms}
        self._number = {name: index for index, term in enumerate(terms) for name in (*term.alt_ids, term.id)}
        self.names |= {alt: term.name for term in terms for alt in term.alt_ids}
        self.own_ids = [term.id for term in terms]
        edges = [
            (index, self._number[parent])
            for index, term in enumerate(terms)
            for parent in term._parents.union(*term.relationship.values())
            if parent in self._number
        ]
        places = np.array(edges, dtype=np.int32).reshape(-1, 2).T
        self._up = sparse.csr_array((np.ones(len(edges), bool), tuple(places)), (len(terms), len(terms)))

    def within(self, parts: Sequence[str], wholes: Sequence[str]) -> np.ndarray:
        """Parts × wholes: whether the one is the other, a kind of it, or a part of it."""
        starts = sparse.eye_array(len(self.own_ids), dtype=bool, format="csr")[[self._number[part] for part in parts]]
        return reached(starts, self._up)[:, [self._number[whole] for whole in wholes]].toarray()


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.lower()))


def _readings(sample: str) -> list[str]:
    """The name; then GTEx's `Brain - Amygdala` as its last part, and FANTOM5's `liver, adult, pool1` as its first."""
    without_notes = re.sub(r"\(.*?\)|\.CNhs.*", "", sample)
    parts = without_notes.split(" - ")
    return [sample, without_notes, " ".join(reversed(parts)), " of ".join(reversed(parts)), parts[-1].split(",")[0]]


def match_samples(samples: Sequence[str], anatomy: Anatomy) -> pl.DataFrame:
    """Columns sample, uberon, uberon_label and how.

    A name that fits several terms, or only loosely, is left unmapped.
    """
    names = {term: anatomy.names[term] for term in anatomy.own_ids if term.startswith("UBERON:")}
    terms: dict[tuple[str, str], set[str]] = defaultdict(set)
    for term, text, scope in [*((term, name, "label") for term, name in names.items()), *read_synonyms(anatomy.path)]:
        if term in names:
            terms[scope if scope in ("label", "EXACT") else "loose", _plain(text)].add(term)

    def match(sample: str) -> tuple[str | None, str | None, str]:
        for reading in map(_plain, _readings(sample)):
            for scope, how in (("label", "label"), ("EXACT", "exact synonym"), ("loose", None)):
                found = sorted(terms.get((scope, reading), ()))
                if len(found) == 1 and how:
                    return found[0], names[found[0]], how
                if found:
                    return None, None, f"ambiguous: {'; '.join(names[term] for term in found)}"
        return None, None, "no match"

    schema = dict.fromkeys(("sample", "uberon", "uberon_label", "how"), pl.String)
    return pl.DataFrame([(sample, *match(sample)) for sample in samples], schema, orient="row")
