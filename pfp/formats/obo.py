"""OBO: stanzas of `tag: value` lines, of which those under `[Term]` are read.

A line with a `gci_relation` holds only under a condition, such as in one taxon, and is skipped.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from pfp.errors import InputError
from pfp.formats.text import blocks, head

_HEADER_TAGS = ("data-version", "default-namespace")


@dataclass
class Obo:
    """`tags` has the columns term, tag and value, and a row with the tag `id` for every term."""

    tags: pl.DataFrame
    version: str = ""
    default_namespace: str = "default"

    @cached_property
    def _by_tag(self) -> dict[tuple[object, ...], pl.DataFrame]:
        return self.tags.partition_by("tag", as_dict=True)

    def values(self, tag: str) -> pl.DataFrame:
        """Columns term and `tag`."""
        return self._by_tag.get((tag,), self.tags.clear()).select("term", pl.col("value").alias(tag))

    def ids(self, tag: str) -> pl.DataFrame:
        """The same for a tag whose value is an id, which a comment may follow."""
        return self.values(tag).with_columns(_first_word(pl.col(tag)).alias(tag))

    def parents(self) -> pl.DataFrame:
        """Columns term, parent and is_a, which is false for part_of."""
        part_of = pl.col("relationship").str.extract(r"^(?:part_of|BFO:0000050)\s+(\S+)")
        wholes = self.values("relationship").select("term", parent=part_of, is_a=False).drop_nulls()
        return pl.concat([self.ids("is_a").select("term", parent="is_a", is_a=True), wholes])

    def obsolete(self) -> pl.Series:
        return self.ids("is_obsolete").filter(pl.col("is_obsolete").str.to_lowercase() == "true")["term"]


def _first_word(text: pl.Expr) -> pl.Expr:
    """Several times as quick as a regular expression."""
    return text.str.replace("\t", " ", literal=True).str.splitn(" ", 2).struct[0].replace("", None)


def is_obo(path: Path) -> bool:
    return any(line.strip() == "[Term]" for line in head(path))


def read_obo(path: Path, tags: Sequence[str]) -> Obo:
    head(path, 1 << 16)
    pattern = rf"^\s*(?:\[\w+\]|(?:{'|'.join(('id', *_HEADER_TAGS, *tags))}):)"
    line = pl.col("text")
    parts = []
    for first, text in blocks(path):
        lines = pl.Series([text]).str.split("\n").explode().to_frame("text").with_row_index("line", first)
        parts.append(lines.filter(line.str.contains(pattern)).with_columns(line.str.strip_chars()))
    opens = line.str.starts_with("[")
    rows = pl.concat(parts).with_columns(
        line.str.splitn(":", 2).struct.rename_fields(["tag", "value"]).struct.unnest(),
        stanza=opens.cum_sum(),
        kind=pl.when(opens).then(line).forward_fill(),
    )
    rows = rows.with_columns(pl.col("value").str.strip_chars())
    header = dict(rows.filter(stanza=0)["tag", "value"].iter_rows())
    rows = rows.filter(pl.col("kind") == "[Term]", ~line.str.contains("gci_relation", literal=True))
    if rows.is_empty():
        raise InputError.at(path, "found no [Term]; give an OBO file such as go-basic.obo")
    return Obo(_with_terms(path, rows), header.get("data-version", ""), header.get("default-namespace", "default"))


def _with_terms(path: Path, rows: pl.DataFrame) -> pl.DataFrame:
    ids = rows.filter(tag="id").select("stanza", term=_first_word(pl.col("value"))).drop_nulls()
    stanzas = rows.filter(tag="[Term]")
    if not stanzas["stanza"].equals(ids["stanza"]):
        counted = stanzas.join(ids.group_by("stanza").len(), on="stanza", how="left")
        line = counted.filter(pl.col("len").ne_missing(1))["line"].min()
        raise InputError.at(path, "this stanza needs exactly one id; download the ontology again", int(str(line)))
    return rows.select("tag", "value", term=ids["term"].gather(rows["stanza"].rle_id())).drop_nulls()
