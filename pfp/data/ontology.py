"""The ontology: terms numbered parents first, joined by `is_a` and `part_of` within each aspect."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from pfp import _core
from pfp.data.entries import as_indices, row_starts, term_lists
from pfp.errors import InputError, SettingsError
from pfp.formats.cells import term_id
from pfp.formats.files import Source, find_file
from pfp.formats.layout import TERM_NAMES, Layout
from pfp.formats.obo import Obo, read_obo
from pfp.formats.table import Table
from pfp.store.arrays import Bundle
from pfp.store.cache import Cache
from pfp.store.digest import file_digest

MAX_DEPTH = 1000
SHORT_ASPECTS = {"molecular_function": "MF", "biological_process": "BP", "cellular_component": "CC"}
_TAGS = ("name", "namespace", "alt_id", "is_a", "relationship", "is_obsolete", "replaced_by", "subset", "xref")
_NOTED = ("ids", "names", "aspects", "alt_ids", "obsolete", "version", "subsets", "xrefs")
_LINKED_DATABASES = "^(EC|RHEA|MetaCyc):"
_EDGES = Layout(
    "an ontology",
    ("term", "parent", "aspect"),
    {"term": TERM_NAMES, "parent": ("parent",), "aspect": ("aspect", "namespace")},
    orders=(("term", "parent", "aspect"),),
)


@dataclass
class Ontology:
    """Terms, numbered parents first, and their links. Make one with `load` or `from_frame`.

    Parameters
    ----------
    ids, names : list of str
        By term number.
    aspects : list of str
        The namespaces.
    aspect, level : ndarray
        Each term's place among the `aspects`, and its shortest `is_a` path from its root.
    parents : sparse array
        Terms × terms, by `is_a` and `part_of` within an aspect.
    alt_ids, obsolete : dict
        The number of the term that stands for such an id, or -1 for one that nothing replaces.
    version : str
    subsets : dict
        The numbers of each subset's terms.
    xrefs : dict
        The links of a term's id to EC, Rhea and MetaCyc.

    Examples
    --------
    >>> edges = pl.DataFrame({"term": ["T:1", "T:2"], "parent": [None, "T:1"], "aspect": "toy"})
    >>> Ontology.from_frame(edges).indices(["T:2"])
    [1]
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
    subsets: dict[str, list[int]] = field(default_factory=dict)
    xrefs: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def load(cls, source: Source, cache: Cache | None = None) -> Ontology:
        """Read an OBO file."""
        path = find_file(source)
        if cache is None:
            return _build(read_obo(path, _TAGS), path)
        return cls.from_bundle(cache.get(f"ontology/2-{file_digest(path)}", lambda: cls.load(path).to_bundle()))

    @classmethod
    def from_frame(cls, frame: Any) -> Ontology:
        """From a data frame of term, parent and aspect, with a row for each edge and a null parent for a root."""
        rows = Table(frame, _EDGES, what="the ontology").read().with_columns(term_id(pl.col("term", "parent")))
        tags = {"id": "term", "name": "term", "namespace": "aspect", "is_a": "parent"}
        parts = [rows.select("term", tag=pl.lit(tag), value=column) for tag, column in tags.items()]
        return _build(Obo(pl.concat(parts).drop_nulls()), Path("the ontology"))

    def to_bundle(self) -> Bundle:
        notes = {name: getattr(self, name) for name in _NOTED}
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
        return terms.cast(self._known_ids, strict=False).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()

    @cached_property
    def _known_ids(self) -> pl.Enum:
        return pl.Enum(self.lookup["term"])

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

    def within(self, aspect: int, scores: sparse.csr_array) -> sparse.csr_array:
        """Rows × terms, without those of other aspects."""
        scores = scores.copy()
        scores.data *= self.aspect[scores.indices] == aspect
        scores.eliminate_zeros()
        return scores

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
    own = _own_terms(obo)
    terms = own.filter(~pl.col("is_obsolete")).sort("term")
    if terms.is_empty():
        raise InputError.at(path, "every term is obsolete; download the ontology again")
    aspects, aspect = terms["namespace"].unique().sort(), terms["namespace"].rank("dense").to_numpy() - 1
    child, parent, is_a = _edges(obo, terms, path)
    within = aspect[child] == aspect[parent]
    child, parent, is_a = child[within], parent[within], is_a[within]
    depth, level = _depths(child, parent, is_a, terms["term"], path)

    order = np.lexsort((depth, aspect))
    number = np.argsort(order).astype(np.int32)
    terms = terms[order].with_row_index("index")
    alt_ids = dict(obo.ids("alt_id").join(terms, on="term").sort("index", "alt_id")["alt_id", "index"].iter_rows())
    current = dict(zip(terms["term"].to_list(), range(len(terms)), strict=True))
    subsets = obo.ids("subset").join(terms, on="term").group_by("subset").agg(pl.col("index").sort()).sort("subset")
    xrefs = obo.ids("xref").filter(pl.col("xref").str.contains(_LINKED_DATABASES)).join(terms, on="term")
    return Ontology(
        ids=list(current),
        names=terms["name"].to_list(),
        aspects=aspects.to_list(),
        aspect=aspect[order].astype(np.int16),
        level=level[order],
        parents=sparse.csr_array((np.ones(len(child), bool), (number[child], number[parent])), (len(terms),) * 2),
        alt_ids=alt_ids,
        obsolete=_replacements(obo, own.filter("is_obsolete")["term"], alt_ids | current),
        version=obo.version,
        subsets=dict(subsets.iter_rows()),
        xrefs=dict(xrefs.group_by("term").agg(pl.col("xref").sort()).sort("term").iter_rows()),
    )


def _own_terms(obo: Obo) -> pl.DataFrame:
    """Columns term, name, namespace and is_obsolete."""
    terms = obo.values("id").select("term").unique()
    for tag in ("name", "namespace"):
        terms = terms.join(obo.values(tag).unique("term", keep="last"), on="term", how="left")
    terms = terms.with_columns(
        pl.col("name").fill_null(""),
        pl.col("namespace").fill_null(obo.default_namespace),
        is_obsolete=pl.col("term").is_in(obo.obsolete().implode()),
    )
    # Imported upper-level terms have no namespace of their own.
    own = terms.filter(~pl.col("namespace").is_in(["default", "external"]))
    return own if len(own) else terms


def _edges(obo: Obo, terms: pl.DataFrame, path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each link's child and parent, as places in `terms`, and whether it is an is_a."""
    places = terms.select("term").with_row_index("place")
    links = obo.parents().join(places, on="term")
    is_defined = pl.col("parent").is_in(obo.values("id")["term"].implode())
    is_same_ontology = pl.col("parent").str.extract("^([^:]*)") == pl.col("term").str.extract("^([^:]*)")
    for term, parent in (
        links.filter("is_a", ~is_defined).filter(is_same_ontology)["term", "parent"].head(1).iter_rows()
    ):
        raise InputError.at(path, f"{term} has the parent {parent}, which is absent; is the file whole?")
    links = links.join(places.select(parent="term", parent_place="place"), on="parent")
    return links["place"].to_numpy(), links["parent_place"].to_numpy(), links["is_a"].to_numpy()


def _depths(
    child: np.ndarray, parent: np.ndarray, is_a: np.ndarray, ids: pl.Series, path: Path
) -> tuple[np.ndarray, np.ndarray]:
    """Each term's longest path from a root, and its shortest over is_a."""
    depth, level = np.zeros(len(ids), np.int32), np.full(len(ids), MAX_DEPTH, np.int32)
    level[np.setdiff1d(np.arange(len(ids)), child[is_a])] = 0
    child, parent = child.astype(np.intp), parent.astype(np.intp)
    kind, kind_of = child[is_a], parent[is_a]
    while (depth[child] <= depth[parent]).any():
        np.maximum.at(depth, child, depth[parent] + 1)
        np.minimum.at(level, kind, level[kind_of] + 1)
        if depth.max() > MAX_DEPTH:
            _refuse_cycle(child, parent, ids, path)
            raise InputError.at(path, f"{ids[int(depth.argmax())]} is deeper than the limit of {MAX_DEPTH:,}")
    return depth, level


def _refuse_cycle(child: np.ndarray, parent: np.ndarray, ids: pl.Series, path: Path) -> None:
    links = TopologicalSorter[int]()
    for below, above in sorted(zip(child.tolist(), parent.tolist(), strict=True)):
        links.add(below, above)
    try:
        links.prepare()
    except CycleError as error:
        cycle = ids.gather(error.args[1][::-1])
        problem = f"{cycle[0]} is its own ancestor, by the cycle {' → '.join(cycle)}"
        raise InputError.at(path, f"{problem}; take another release, or delete one of these links") from error


def _replacements(obo: Obo, obsolete: pl.Series, current: dict[str, int]) -> dict[str, int]:
    successor = dict(obo.ids("replaced_by").iter_rows())
    found: dict[str, int] = {}
    for term in obsolete.sort():
        name, seen = term, set()
        while name in successor and name not in current and name not in seen:
            seen.add(name)
            name = successor[name]
        found[term] = current.get(name, -1)
    return found | {alt: found[term] for term, alt in obo.ids("alt_id").sort("alt_id").iter_rows() if term in found}
