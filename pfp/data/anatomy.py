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
from pfp.formats.obo import read_obo

# Anatomical structure, organ, anatomical system, organism, tissue and epithelium: every sample is one of these.
TOO_GENERAL = tuple(f"UBERON:{number:07}" for number in (61, 62, 467, 468, 479, 483))


class Anatomy:
    """Uberon's is_a and part_of links. Unlike GO's, they hold cycles."""

    def __init__(self, path: Path) -> None:
        obo = read_obo(path, ("name", "alt_id", "is_a", "relationship", "is_obsolete", "synonym"))
        obo.tags = obo.tags.filter(~pl.col("term").is_in(obo.obsolete().implode()))
        self.own_ids = obo.values("id")["term"].unique(maintain_order=True).to_list()
        self.names = dict.fromkeys(self.own_ids, "") | dict(obo.values("name").iter_rows())
        self._number = {term: index for index, term in enumerate(self.own_ids)}
        for term, alt in obo.ids("alt_id").iter_rows():
            self.names.setdefault(alt, self.names[term])
            self._number.setdefault(alt, self._number[term])
        parts = pl.col("synonym").str.extract_groups(r'^"(?<text>.*)" (?<scope>EXACT|RELATED|BROAD|NARROW)')
        self.synonyms = obo.values("synonym").select("term", parts.struct.unnest()).drop_nulls().rows()
        numbers = pl.col("term", "parent").replace_strict(self._number, default=None)
        places = obo.parents().select(numbers).drop_nulls().to_numpy().astype(np.int32).T
        self._up = sparse.csr_array((np.ones(places.shape[1], bool), tuple(places)), (len(self.own_ids),) * 2)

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
    for term, text, scope in [*((term, name, "label") for term, name in names.items()), *anatomy.synonyms]:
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
