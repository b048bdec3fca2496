"""The ontology: terms numbered parents first, joined by `is_a` and `part_of` within each aspect."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pfp import _core
from pfp.data.entries import as_indices, row_starts, term_lists
from pfp.errors import InputError, SettingsError
from pfp.formats.frames import named_columns
from pfp.formats.obo import Obo, read_obo
from pfp.formats.table import TERM_NAMES, term_id
from pfp.formats.text import Source, find_file
from pfp.store.arrays import Bundle
from pfp.store.cache import Cache
from pfp.store.digest import file_digest
from pfp.store.memory import collection_paused

MAX_DEPTH = 1000
SHORT_ASPECTS = {"molecular_function": "MF", "biological_process": "BP", "cellular_component": "CC"}


@dataclass
class Ontology:
    """`level` is a term's shortest `is_a` path from its root.

    `alt_ids` maps to term numbers, and so does `obsolete`, with -1 for a term that nothing replaces.
    """

    ids: list[str]
    names: list[str]
    aspects: list[str]
    aspect: np.ndarray
    level: np.ndarray
    parents: sparse.csr_array
    alt_ids: dict[str, int]
    obsolete: dict[str, int]
    version: str

    @classmethod
    def load(cls, source: Source, cache: Cache | None = None) -> Ontology:
        """Read an OBO file."""
        path = find_file(source)
        if cache is None:
            with collection_paused():
                return _build(read_obo(path), path)
        return cls.from_bundle(cache.get(f"ontology/1-{file_digest(path)}", lambda: cls.load(path).to_bundle()))

    @classmethod
    def from_frame(cls, frame: Any) -> Ontology:
        """From a data frame of term, parent and aspect, with a row for each edge and a null parent for a root."""
        names = {"term": TERM_NAMES, "parent": ("parent",), "aspect": ("aspect", "namespace")}
        rows = named_columns(frame, names, "the ontology").cast(pl.String)
        by_term = rows.with_columns(term_id(pl.col("term", "parent"))).group_by("term")
        terms = [
            SimpleNamespace(
                id=term, name=term, namespace=aspect, _parents=parents, relationship={}, alt_ids=(), is_obsolete=False
            )
            for term, aspect, parents in by_term.agg(
                pl.col("aspect").first(), pl.col("parent").drop_nulls()
            ).iter_rows()
        ]
        return _build(Obo(terms, ""), Path("the ontology"))

    def to_bundle(self) -> Bundle:
        notes = {name: getattr(self, name) for name in ("ids", "names", "aspects", "alt_ids", "obsolete", "version")}
        return Bundle({"aspect": self.aspect, "level": self.level}, {"terms": notes}).put_sparse(
            "parents", self.parents
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Ontology:
        arrays: dict[str, Any] = {"aspect": bundle.arrays["aspect"], "level": bundle.arrays["level"]}
        return cls(parents=bundle.sparse("parents"), **arrays, **bundle.notes["terms"])

    def __repr__(self) -> str:
        return f"<Ontology of {len(self):,} terms in {', '.join(self.aspects)}>"

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def is_root(self) -> np.ndarray:
        return np.diff(self.parents.indptr) == 0

    @cached_property
    def children(self) -> sparse.csr_array:
        return self.parents.T.tocsr()

    @cached_property
    def lookup(self) -> pl.DataFrame:
        """Each known `term` id, its `index` (-1 if none) and its `status`: current, alt, replaced or obsolete."""
        indices = np.array([*range(len(self)), *self.alt_ids.values(), *self.obsolete.values()], dtype=np.int32)
        status = ["current"] * len(self) + ["alt"] * len(self.alt_ids)
        status += ["obsolete" if index < 0 else "replaced" for index in self.obsolete.values()]
        terms = {"term": [*self.ids, *self.alt_ids, *self.obsolete], "index": indices, "status": status}
        return pl.DataFrame(terms).unique("term", keep="first", maintain_order=True)

    def locate(self, terms: pl.Series) -> np.ndarray:
        """Each term's row in `lookup`, or -1. For millions of rows this is far quicker than `resolve`."""
        known = self.lookup["term"].hash().to_numpy()
        found = _core.find_hashes(known, terms.hash().to_numpy())
        if len(odd := np.flatnonzero(found < 0)):
            found[odd] = _core.find_hashes(
                known, pl.select(term_id(pl.lit(terms.gather(odd))).hash()).to_series().to_numpy()
            )
        return found

    def resolve(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add the `index` and `status` of each row's `term`; the status may also be unknown."""
        joined = rows.join(self.lookup, on="term", how="left", maintain_order="left")
        return joined.with_columns(pl.col("index").fill_null(-1), pl.col("status").fill_null("unknown"))

    def indices(self, terms: Sequence[str]) -> list[int]:
        found = self.resolve(pl.DataFrame({"term": terms}, schema={"term": pl.String}))
        for term, _, status in found.filter(pl.col("index") < 0).iter_rows():
            problem = "is obsolete" if status == "obsolete" else "is not in the ontology"
            raise SettingsError(f"the term {term} {problem}; check the id or use another release")
        return list(dict.fromkeys(found["index"]))

    def aspect_index(self, name: str) -> int:
        """By namespace, or by MF, BP or CC."""
        for index, aspect in enumerate(self.aspects):
            if name.lower() in (aspect.lower(), SHORT_ASPECTS.get(aspect, aspect).lower()):
                return index
        raise SettingsError(f"the ontology has no aspect {name!r}; choose from {', '.join(self.aspects)}")

    def aspect_starts(self, entries: sparse.coo_array) -> np.ndarray:
        """Where the sorted entries of each row and aspect begin. Terms are numbered one aspect after another."""
        count = len(self.aspects)
        return row_starts(entries.row * count + self.aspect.take(entries.col), entries.shape[0] * count)

    def matrix(self, rows: Any, terms: Any, height: int, scores: Any = None) -> sparse.csr_array:
        """Rows × terms with `scores`, or ones, at the given places. Of repeats the highest stays."""
        values = np.ones(len(rows)) if scores is None else np.ascontiguousarray(scores, np.float64)
        places = (as_indices(rows), as_indices(terms), values)
        shape = (height, len(self))
        return sparse.csr_array(_core.collect_scores(places, shape, False, len(self), 1), shape=shape)

    def propagate(self, scores: sparse.csr_array, fill: bool = False, threads: int = 1) -> sparse.csr_array:
        """Give each term its children's highest score; with `fill`, only a term that has no score."""
        values = np.ascontiguousarray(scores.data, np.float64)
        arrays = _core.propagate(term_lists(scores), values, term_lists(self.parents), fill, threads)
        return sparse.csr_array(arrays, shape=scores.shape)

    def lineages(self, terms: Any) -> sparse.csr_array:
        """A row for each of `terms`, holding it and its ancestors."""
        return self.propagate(self.matrix(np.arange(len(terms)), terms, len(terms)))


def _build(obo: Obo, path: Path) -> Ontology:
    # Imported upper-level terms have no namespace of their own.
    own = [term for term in obo.terms if term.namespace not in ("default", "external")] or obo.terms
    terms = sorted({term.id: term for term in own if not term.is_obsolete}.values(), key=lambda term: term.id)
    if not terms:
        raise InputError.at(path, "every term is obsolete; download the ontology again")
    aspects, aspect = np.unique([term.namespace for term in terms], return_inverse=True)
    child, parent, is_a = _edges(terms, {term.id for term in obo.terms}, path)
    within = aspect[child] == aspect[parent]
    child, parent, is_a = child[within], parent[within], is_a[within]

    depth, level = np.zeros(len(terms), np.int32), np.full(len(terms), MAX_DEPTH, np.int32)
    level[np.setdiff1d(np.arange(len(terms)), child[is_a])] = 0
    while (behind := depth[child] <= depth[parent]).any():
        np.maximum.at(depth, child[behind], depth[parent[behind]] + 1)
        np.minimum.at(level, child[is_a], level[parent[is_a]] + 1)
        if depth.max() > MAX_DEPTH:
            name = terms[_in_cycle(child, parent, depth)].id
            raise InputError.at(path, f"{name} is its own ancestor, or over {MAX_DEPTH} deep; use go-basic.obo")

    order = np.lexsort((depth, aspect))
    number = np.argsort(order).astype(np.int32)
    terms = [terms[index] for index in order]
    current = {term.id: index for index, term in enumerate(terms)}
    alt_ids = {alt: index for index, term in enumerate(terms) if term.alt_ids for alt in sorted(term.alt_ids)}
    return Ontology(
        ids=list(current),
        names=[term.name for term in terms],
        aspects=aspects.tolist(),
        aspect=aspect[order].astype(np.int16),
        level=level[order],
        parents=sparse.csr_array((np.ones(len(child), bool), (number[child], number[parent])), (len(terms),) * 2),
        alt_ids=alt_ids,
        obsolete=_replacements([term for term in own if term.is_obsolete], alt_ids | current),
        version=obo.version,
    )


def _edges(terms: list[Any], defined: set[str], path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    number = {term.id: index for index, term in enumerate(terms)}
    edges: list[int] = []
    for index, term in enumerate(terms):
        for is_a, parents in ((1, term._parents), *((0, part_of) for part_of in term.relationship.values())):
            for parent in parents:
                if parent in number:
                    edges += (index, number[parent], is_a)
                elif is_a and parent not in defined and parent.split(":")[0] == term.id.split(":")[0]:
                    raise InputError.at(path, f"{term.id} has the parent {parent}, which is absent; is the file whole?")
    child, parent, kind = np.array(edges, dtype=np.int64).reshape(-1, 3).T
    return child, parent, kind == 1


def _in_cycle(child: np.ndarray, parent: np.ndarray, depth: np.ndarray) -> int:
    """Climbing by the deepest parents from the deepest term ends in the cycle, if there is one."""
    by_depth = np.argsort(depth[parent])
    deepest_parent = dict(zip(child[by_depth].tolist(), parent[by_depth].tolist(), strict=True))
    term = int(depth.argmax())
    for _ in range(MAX_DEPTH):
        term = deepest_parent.get(term, term)
    return term


def _replacements(obsolete: list[Any], current: dict[str, int]) -> dict[str, int]:
    successor = {term.id: getattr(term, "replaced_by", None) for term in obsolete}
    found: dict[str, int] = {}
    for term in obsolete:
        name, seen = term.id, set()
        while name in successor and name not in current and name not in seen:
            seen.add(name)
            name = successor[name]
        found |= dict.fromkeys([term.id, *sorted(term.alt_ids)], current.get(name, -1))
    return found
