"""Swiss-Prot's flat file: entries that end in `//`, each line under a two-letter code."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from pfp.errors import InputError
from pfp.formats.text import blocks

_REQUIRED = ("name", "accession", "taxon", "sequence")


def read_entries(path: Path) -> Iterator[pl.DataFrame]:
    """Blocks of entries, with the columns that `_fields` lists.

    `domain` is the first rank of the lineage. Each annotation is a term and an evidence code.
    """
    rest = ""
    for _, text in blocks(path):
        *entries, rest = (rest + text).split("\n//\n")
        rows = pl.DataFrame({"entry": entries}, {"entry": pl.String}).select(**_fields(pl.col("entry")))
        if any(rows[name].has_nulls() for name in _REQUIRED):
            raise InputError.at(path, "this is not Swiss-Prot's flat file; fetch uniprot_sprot.dat.gz")
        yield rows
    if rest.strip():
        raise InputError.at(path, "the last entry is cut short; fetch the file again")


def _fields(entry: pl.Expr) -> dict[str, pl.Expr]:
    # The sources of a value follow it in braces. An organism's common names follow it in brackets.
    annotation = r"\nDR   GO; (?P<term>GO:\d+);.*; (?P<evidence>[A-Z]+):"
    return {
        "name": entry.str.extract(r"^ID   (\S+)"),
        "accession": entry.str.extract(r"\nAC   (\w+)"),
        "product": entry.str.extract(r"\nDE   RecName: Full=([^\n]+?)(?: \{[^\n]*|;?)\n"),
        "gene": entry.str.extract(r"\nGN   Name=([^\s;]+)"),
        "organism": entry.str.extract(r"\nOS   ([^\n]+?)(?: \(|\.?\n)"),
        "domain": entry.str.extract(r"\nOC   (\w+)").str.to_lowercase(),
        "taxon": entry.str.extract(r"\nOX   NCBI_TaxID=(\d+)"),
        "changed": entry.str.extract(r"\nDT   ([\w-]+), entry version").str.to_date("%d-%b-%Y", strict=False),
        "sequence": entry.str.extract(r"(?s)\nSQ   [^\n]*\n(.*)").str.replace_all(r"\s+", ""),
        "annotations": entry.str.extract_all(annotation).list.eval(pl.element().str.extract_groups(annotation)),
    }
