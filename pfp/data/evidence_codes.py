"""Which annotations count: evidence codes, NOT, and terms that the ontology lacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from pfp.data.ids import LEAST_COVERED, rows_in_words
from pfp.data.ontology import Ontology
from pfp.errors import InputError, SettingsError
from pfp.formats.annotations import read_annotations
from pfp.formats.layout import ColumnNames

_CLASSIC = ("EXP", "IDA", "IPI", "IMP", "IGI", "IEP")
_HIGH_THROUGHPUT = ("HTP", "HDA", "HMP", "HGI", "HEP")
_EXPERIMENTAL = (*_CLASSIC, *_HIGH_THROUGHPUT)
_REVIEWED = ("ISS", "ISO", "ISA", "ISM", "IGC", "IBA", "IBD", "IKR", "IRD", "RCA", "TAS", "NAS", "IC")
EVIDENCE_SETS = {
    "paper": (*_CLASSIC, *_REVIEWED),
    "experimental": _EXPERIMENTAL,
    "cafa": (*_EXPERIMENTAL, "TAS", "IC"),
    "all": (*_EXPERIMENTAL, *_REVIEWED, "IEA"),
}


# The ways in which an annotation is obtained, as bits. One without a code counts as inferred.
INFERRED, SCREEN, EXPERIMENT = 1, 2, 4


def way_obtained(evidence: pl.Expr) -> pl.Expr:
    ways = dict.fromkeys(_CLASSIC, EXPERIMENT) | dict.fromkeys(_HIGH_THROUGHPUT, SCREEN)
    return evidence.replace_strict(ways, default=INFERRED, return_dtype=pl.UInt8)


def day_annotated(date: pl.Expr) -> pl.Expr:
    """Null unless it is written as 20130101 or 2013-01-01."""
    return date.str.replace_all("-", "").str.extract(r"^(\d{8})(?:\b|T)").str.to_date("%Y%m%d", strict=False)


def evidence_codes(evidence: str | Sequence[str]) -> list[str]:
    """The codes of a named set, or of a list of sets and codes."""
    names = [evidence] if isinstance(evidence, str) else evidence
    codes = [code for name in names for code in EVIDENCE_SETS.get(str(name).lower(), [str(name).upper()])]
    if unknown := [code for code in codes if code not in EVIDENCE_SETS["all"]]:
        raise SettingsError(f"data.evidence takes {', '.join(EVIDENCE_SETS)} or a list of codes, not {unknown[0]}")
    return codes


class AnnotationFilter:
    """Keeps the rows that make a protein positive, and counts each row's fate.

    With `replace`, an obsolete term's replacement stands in for it. With `keeps_electronic`, the rows that only their
    evidence code rules out stay too, flagged in the column `is_electronic`.
    """

    def __init__(
        self, ontology: Ontology, evidence: str | Sequence[str], replace: bool = True, keeps_electronic: bool = False
    ) -> None:
        self.replace, self.keeps_electronic = replace, keeps_electronic
        self.ontology = ontology
        self.codes = evidence_codes(evidence)
        self.kept: Counter[str] = Counter()
        self.dropped: Counter[str] = Counter()

    def read(self, sources: Sequence[Any], columns: ColumnNames, what: str = "annotations") -> Iterator[pl.DataFrame]:
        """The kept rows of files or data frames. `what` names a frame in messages."""
        for source in sources:
            yield from map(self.apply, read_annotations(source, columns, what))

    def require_rows(self, source: str | Path) -> None:
        """Raise if no row was kept, or if nearly all rows name terms that the ontology lacks."""
        if self.kept.total() <= LEAST_COVERED * self.dropped["unknown term"]:
            amount = "nearly no" if self.kept.total() else "no"
            raise InputError.at(
                source, f"{amount} annotation is left ({self.summary()}); check data.evidence and the ontology"
            )

    def apply(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The kept rows, with each term's `index`. A row without an evidence code is kept."""
        evidence = pl.col("evidence")
        # Old files hold retired codes, which only `all` admits.
        everything = set(self.codes) == set(EVIDENCE_SETS["all"])
        rows = self.ontology.resolve(rows).with_columns(
            reason=pl.when("negated")
            .then(pl.lit("negated"))
            .when(evidence == "ND" if everything else ~evidence.is_in(self.codes))
            .then("evidence " + evidence)
            .when((pl.col("status") == "replaced") & (not self.replace))
            .then(pl.lit("obsolete term"))
            .when(pl.col("index") < 0)
            .then(pl.col("status") + " term")
        )
        kept = rows.filter(pl.col("reason").is_null())
        self.dropped.update(dict(rows["reason"].drop_nulls().value_counts().iter_rows()))
        self.kept.update(dict(kept["status"].value_counts().iter_rows()))
        if self.keeps_electronic:
            is_sound = ~pl.col("negated") & evidence.ne_missing("ND") & (pl.col("index") >= 0)
            kept = rows.filter(is_sound).with_columns(is_electronic=pl.col("reason").is_not_null())
        return kept.drop("reason", "status", "negated")

    def summary(self) -> str:
        """How many rows count, and why the others do not."""
        codes = sorted(reason.removeprefix("evidence ") for reason in self.dropped if reason.startswith("evidence "))
        others = {
            f"have an evidence code that does not count ({', '.join(codes)})": sum(
                self.dropped[f"evidence {code}"] for code in codes
            ),
            "say that the protein lacks the term": self.dropped["negated"],
            "name an obsolete term": self.dropped["obsolete term"],
            "name a term that the ontology lacks": self.dropped["unknown term"],
        }
        renamed = self.kept.total() - self.kept["current"]
        mapped = f", {renamed:,} of them under a term's newer id" if renamed else ""
        return rows_in_words(self.kept.total(), others, mapped)
