"""Finding proteins by the ids that other files give them, and accounting for the rows that find none."""

from __future__ import annotations

import logging
from pathlib import Path

import numpy as np
import polars as pl

from pfp.errors import InputError
from pfp.formats.cells import UNIPROT_ACCESSION, whole_number_ids

log = logging.getLogger(__name__)

# An input that covers less than this share of what needs it covers nearly none.
LEAST_COVERED = 0.05
# Some evidence is rare by nature. If this share of its rows is used, its ids are not at fault.
LEAST_USED = 0.25
_PREFIX = r"^[A-Za-z][\w.-]*:(.+)"
# NCBI's and UniProt's ways of wrapping an accession, which search tools strip from FASTA headers.
_WRAPPED = r"^(?:GI\|\d+\|)?(?:(?:SP|TR|REF|GB|EMB|DBJ|TP[GED]|LCL|GNL\|[^|]+)\||(?:PIR|PRF)\|\|)([^|]+).*"


def without_prefix(ids: pl.Expr) -> pl.Expr:
    """`UniProtKB:P12345` as `P12345`."""
    return ids.str.replace(_PREFIX, "$1")


def bare_id(ids: pl.Expr) -> pl.Expr:
    """Without case, wrapping or version."""
    accession = whole_number_ids(ids).str.to_uppercase().str.replace(_WRAPPED, "$1")
    accession = accession.str.replace(r"^UNIPROT(?:KB)?:", "")
    return accession.str.replace(r"^([A-Z][A-Z_]*\d{5,})\.\d+$", "$1")


class IdMatcher:
    """Finds `proteins` by id, by header word, by entry name, or through an id map.

    A prefix such as `UniProtKB:` may stand on either side. Unless the matcher is `exact`, case, versions and a UniProt
    isoform's suffix are then ignored too. A spelling that fits several proteins finds none, except through the id map,
    where one gene may have many proteins.
    """

    def __init__(self, proteins: pl.DataFrame, id_map: pl.DataFrame | None = None, exact: bool = False) -> None:
        self.proteins, key = proteins, pl.col("key")
        numbered = proteins.with_row_index("row").with_columns(pl.col("row").cast(pl.Int32))
        aliases = [name for name in ("word", "entry_name") if name in proteins.columns]
        names = numbered.unpivot(["id", *aliases], index="row", value_name="key").drop("variable").drop_nulls()
        ids = numbered.select("row", key="id").unique("key", keep="first")
        loose = _unambiguous(names.with_columns(bare_id(key))) if id_map is not None or not exact else ids.clear()
        given = pl.col("protein")
        # Each step is a form of the given id, and the keys to seek it among.
        self._steps = [(given, ids)]
        self._steps += [] if exact else [(bare_id(given), loose)]
        self._steps += [(without_prefix(given), ids), (given, _unambiguous(ids.with_columns(without_prefix(key))))]
        if id_map is not None:
            links = id_map.select(link="row", key=bare_id(pl.col("id")))
            targets = links.join(loose, on="key").select("link", "row")
            mapped = links.join(targets, on="link").select("row", "key").unique()
            self._steps += [(bare_id(given), mapped), (bare_id(without_prefix(given)), mapped)]
        self._steps += [] if exact else [(bare_id(given).str.replace(rf"^({UNIPROT_ACCESSION})-\d+$", "$1"), loose)]

    def match(self, ids: pl.Series) -> pl.DataFrame:
        """Columns protein and row, for each distinct id that finds a protein. The closer spellings come first."""
        left, found = ids.unique().to_frame("protein"), []
        for form, keys in self._steps:
            found.append(
                left.with_columns(key=form).join(keys, on="key").select("protein", "row").sort("protein", "row")
            )
            if (left := left.join(found[-1], on="protein", how="anti")).is_empty():
                break
        return pl.concat(found)

    def closest(self, ids: pl.Series) -> pl.DataFrame:
        """The same with one id for each protein: evidence about an isoform must not mix with that about its parent."""
        return self.match(ids).unique("row", keep="first", maintain_order=True)

    def join(self, source: str | Path, rows: pl.DataFrame, what: str, is_sparse: bool = False) -> pl.DataFrame:
        """Those `rows` of evidence whose `protein` is found, each with its `row`. The others are counted in the log.

        Nearly all proteins lacking evidence is an error. With `is_sparse`, it is one only if few rows are used, too.
        """
        found = rows.join(self.closest(rows["protein"]), on="protein", maintain_order="left")
        used = rows["protein"].is_in(found["protein"].unique().implode())
        if not is_sparse or used.sum() < LEAST_USED * len(rows):
            require_cover(source, what, found["row"].n_unique(), self.proteins["id"], rows["protein"].filter(~used))
        log_rows(source, int(used.sum()), {"name other proteins": int((~used).sum())})
        return found

    def places_in(self, source: str | Path, ids: pl.Series, what: str) -> np.ndarray:
        """Each protein's place among `ids`, or -1."""
        found = self.join(source, ids.to_frame("protein").with_row_index("place"), what)
        places = np.full(len(self.proteins), -1)
        places[found["row"].to_numpy()] = found["place"].to_numpy()
        return places

    def require_all(self, source: str | Path, places: np.ndarray, what: str) -> np.ndarray:
        if len(absent := np.flatnonzero(places < 0)):
            example = self.proteins["id"][int(absent[0])]
            problem = f"{len(absent):,} of {len(places):,} proteins have no {what}, such as {example}"
            raise InputError.at(source, f"{problem}; cover every sequence, with the same ids or data.id_map")
        return places


def _unambiguous(keys: pl.DataFrame) -> pl.DataFrame:
    return keys.unique().unique("key", keep="none")


def require_cover(source: str | Path, what: str, covered: int, needed: pl.Series, surplus: pl.Series) -> None:
    """Raise if `source` has `what` for nearly none of the `needed` proteins. `surplus` are ids that found none."""
    if covered < LEAST_COVERED * len(needed):
        example = f" Its ids are like {surplus.min()!s}, and theirs like {needed.min()!s}." if len(surplus) else ""
        problem = f"it has {what} for {covered:,} of the {len(needed):,} proteins.{example}"
        raise InputError.at(source, f"{problem} Use the same ids, or give data.id_map")


def rows_in_words(used: int, unused: dict[str, int], remark: str = "") -> str:
    """`unused` counts rows by what is the matter with them, as in "name other proteins"."""
    reasons = "".join(f"; {count:,} {reason}" for reason, count in unused.items() if count)
    return f"used {used:,} of {used + sum(unused.values()):,} rows{remark}{reasons}"


def log_rows(source: str | Path, used: int, unused: dict[str, int]) -> None:
    log.info(f"{source}: {rows_in_words(used, unused)}.")


def refuse_repeats(source: str | Path, ids: pl.Series, values: np.ndarray, what: str) -> None:
    """Raise if an id stands twice with different `values`: which won would depend on the order of the rows."""
    rows = ids.to_frame("id").with_row_index("place").with_columns(first=pl.col("place").first().over("id"))
    for place, name, first in rows.filter(pl.col("place") != pl.col("first")).iter_rows():
        if not np.array_equal(values[place], values[first], equal_nan=True):
            raise InputError.at(source, f"{name} has two different {what}; keep one of them")
