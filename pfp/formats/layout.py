"""Declarations of what a table's columns mean. A meaning, such as `protein` or `score`, is called a field."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from pfp.errors import InputError, SettingsError

# Patterns for header names, which are compared without case, spaces or punctuation. The first pattern that fits a
# column wins, and one that fits two columns leaves doubt.
PROTEIN_NAMES = (
    "protein",
    "prot(ein)?(id|acc|accession)|entry(id)?|accession|acc|uniprot(kb)?(id|ac|acc|accession)?|target(id)?|query(id)?"
    "|dbobjectid|id|gene(id)?|seq(uence)?id|seqname|locustag",
    "(gene)?symbol|(gene|protein|entry)name",
)
TERM_NAMES = ("term", "terms|termids?|gos?|goids?|goterms?|gotermids?|goaccession|hpoid")
TAXON_NAMES = ("taxon", "(ncbi)?tax(on|onomy)?id|organismid")
# What the user gives for a field that no column holds.
NONE = "none"


def plain_name(title: str) -> str:
    return re.sub(r"[\W_]", "", title).lower()


def places_named(patterns: Sequence[str], names: Sequence[str]) -> list[int]:
    """The places of the plain `names` that fit the first pattern that any fits."""
    for pattern in patterns:
        if places := [place for place, name in enumerate(names) if re.fullmatch(pattern, name)]:
            return places
    return []


@dataclass(frozen=True)
class Layout:
    """A format's columns.

    Attributes
    ----------
    title
        What messages call the format.
    required
        The fields that a table must have.
    names
        Each field's patterns for header names.
    marks
        Patterns for further header names, which together are the format's signature.
    joined
        Fields that may fill several columns.
    orders
        Without a header: the field of each column, or "" for one that is not read. Each has another length.
    signature
        Without a header: a pattern that the format's rows match, with tabs between their cells.
    ragged
        Whether rows may go on past the declared columns.
    tidy
        Turns a block of the format's fields into those of the plain table of its kind.
    """

    title: str
    required: tuple[str, ...]
    names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    marks: tuple[str, ...] = ()
    joined: tuple[str, ...] = ()
    orders: tuple[tuple[str, ...], ...] = ()
    signature: str | None = None
    ragged: bool = False
    tidy: Callable[[str | Path, pl.DataFrame], pl.DataFrame] = lambda source, rows: rows


class ColumnNames:
    """The user's `columns.*`: for each field, the names of its column. A name applies to every table that has it."""

    def __init__(self, given: Mapping[str, str | Sequence[str] | None] | None = None) -> None:
        chosen = {key: value for key, value in (given or {}).items() if value is not None}
        self.given = {key: list(map(str, v)) if isinstance(v, list | tuple) else [str(v)] for key, v in chosen.items()}
        self._used: set[tuple[str, str]] = set()

    def places(self, key: str, patterns: Sequence[str], titles: Sequence[str]) -> list[int]:
        """The columns that could hold a field: those that the user named, or else those with a usual name."""
        names = list(map(plain_name, titles))
        chosen = []
        for name in self.given.get(key, ()):
            exact = [place for place, title in enumerate(titles) if title == name]
            chosen += exact or [place for place, other in enumerate(names) if other == plain_name(name) != ""]
        if chosen or self.rules_out(key):
            return chosen
        taken = {plain_name(name) for other, given in self.given.items() if other != key for name in given}
        return [place for place in places_named(patterns, names) if names[place] not in taken]

    def rules_out(self, key: str) -> bool:
        return NONE in self.given.get(key, ())

    def is_named(self, key: str, title: str) -> bool:
        return plain_name(title) in map(plain_name, self.given.get(key, ()))

    def note_use(self, key: str, titles: Sequence[str]) -> None:
        self._used |= {(key, plain_name(title)) for title in (*titles, NONE)}

    def one(self, source: str | Path, key: str, patterns: Sequence[str], titles: Sequence[str]) -> int | None:
        """The one column that holds a field, if any does."""
        places = self.places(key, patterns, titles)
        if len(places) > 1:
            first, second = (titles[place] for place in places[:2])
            raise InputError.at(source, f"the {key} could be {first!r} or {second!r}; choose with columns.{key}")
        self.note_use(key, [titles[place] for place in places])
        return places[0] if places else None

    def require_used(self) -> None:
        """Call this when every table has been opened."""
        for key, names in self.given.items():
            for name in names:
                if (key, plain_name(name)) not in self._used:
                    raise SettingsError(
                        f"no table has a {key} in a column {name!r}; mend columns.{key} or leave it out"
                    )
