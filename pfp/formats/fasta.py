"""Protein FASTA.

An id is a header's first word. UniProt's `sp|P00350|6PGD_ECOLI … OS=Escherichia coli OX=83333` gives the id
P00350, an entry name, an organism and a taxon. Letters may be in either case. Spaces, digits, gaps and a
closing `*` or `.` are dropped; a `*` or `.` inside a sequence becomes X.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from pfp.errors import InputError
from pfp.formats.table import refuse
from pfp.formats.text import blocks, head

MAX_RESIDUES, MAX_SEQUENCES = 1_000_000, 10_000_000
SUFFIXES = (".fa", ".faa", ".fasta", ".pep")


def read_fasta(path: Path) -> Iterator[pl.DataFrame]:
    """Blocks with the columns id, word, second_word, entry_name, organism, taxon, sequence and line."""
    if not any(line.startswith(">") for line in head(path)):
        raise InputError.at(path, "no line starts with '>'; give a protein FASTA file")
    rest, rest_line, count = "", 1, 0
    for _, text in blocks(path):
        if (count := count + ("\n" + text).count("\n>")) > MAX_SEQUENCES:
            raise InputError.at(path, f"it has more than the limit of {MAX_SEQUENCES:,} sequences; split the file")
        text = rest + text
        cut = text.rfind("\n>") + 1
        if cut and (block := _parse(path, text[:cut], rest_line)).height:
            yield block
        rest, rest_line = text[cut:], rest_line + text.count("\n", 0, cut)
        if len(rest) > 3 * MAX_RESIDUES:
            problem = f"the sequence is longer than the limit of {MAX_RESIDUES:,} residues; is this DNA?"
            raise InputError.at(path, problem, rest_line)
    yield _parse(path, rest, rest_line)


def _parse(path: Path, text: str, first_line: int) -> pl.DataFrame:
    titles, *entries = ("\n" + text).split("\n>")
    entry, word, sequence = pl.col("entry"), pl.col("word"), pl.col("sequence")
    lengths = entry.str.count_matches("\n", literal=True) + 1
    header = entry.str.extract(r"^([^\n]*)").str.strip_chars()
    rows = pl.DataFrame({"entry": entries}, schema={"entry": pl.String}).select(
        word=header.str.extract(r"^(\S+)"),
        second_word=header.str.extract(r"^\S+\s+(\S+)"),
        organism=header.str.extract(r" OS=(.+?)(?: [A-Z]{2}=|$)"),
        taxon=header.str.extract(r"\b(?:OX|TaxID)=(\d{1,9})\b").cast(pl.Int64),
        sequence=entry.str.replace_all(r"\A[^\n]*|\n[;#][^\n]*", "")
        .str.replace_all("\n", "", literal=True)
        .str.replace_all(r"[\s\d-]+", "")
        .str.strip_chars_end("*.")
        .str.replace_all(r"[*.]", "X")
        .str.to_uppercase(),
        line=first_line + titles.count("\n") + lengths.cum_sum() - lengths,
    )
    length = sequence.str.len_bytes()
    refuse(path, rows, word.is_null(), "the header has no id; give every sequence one")
    refuse(path, rows, length == 0, "{word} has no sequence; remove its header")
    refuse(path, rows, length > MAX_RESIDUES, f"{{word}} is longer than the limit of {MAX_RESIDUES:,} residues")
    refuse(path, rows, sequence.str.contains("[^A-Z]"), "the sequence of {word} holds more than letters; mend it")
    nucleotides = (length >= 30) & ~sequence.str.contains("[EFIJLOPQXZ]")
    if 2 * rows.select(nucleotides.sum()).item() > rows.height:
        refuse(path, rows, nucleotides, "{word} looks like DNA or RNA; give protein sequences, such as a .faa file")
    return rows.with_columns(
        id=pl.coalesce(word.str.extract(r"^(?i:sp|tr)\|([^|]+)"), word),
        entry_name=word.str.extract(r"^(?i:sp|tr)\|[^|]+\|([^|]+)"),
    )


def as_fasta(ids: Iterable[str], sequences: Iterable[str]) -> str:
    return "".join(f">{name}\n{sequence}\n" for name, sequence in zip(ids, sequences, strict=True))
