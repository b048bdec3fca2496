"""Protein FASTA.

An id is a header's first word. UniProt's `sp|P00350|6PGD_ECOLI … OS=Escherichia coli OX=83333` gives the id
P00350, an entry name, an organism and a taxon. So does Kaggle's `P00350 83333` give a taxon. Letters may be in either
case. Spaces, digits, gaps and a closing `*` or `.` are dropped; a `*` or `.` inside a sequence becomes X.

A record of DNA, or BioMart's "Sequence unavailable", is marked as no protein. A file that is mostly DNA is refused.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from pfp.errors import InputError
from pfp.formats.cells import UNIPROT_ACCESSION, refuse, with_taxon_ids
from pfp.formats.text import blocks, head

MAX_RESIDUES, MAX_SEQUENCES = 1_000_000, 10_000_000
SUFFIXES = (".fa", ".faa", ".fasta", ".pep")
DNA, PLACEHOLDER = "DNA or RNA", "a placeholder"
# UniProt ends a stream that failed with these words, in an answer that counts as a success.
FAILED_STREAM = "Error encountered when streaming data"


def read_fasta(path: Path) -> Iterator[pl.DataFrame]:
    """Blocks with the columns id, word, second_word, entry_name, organism, taxon, sequence and line.

    `description` is the header after its first word, and `product` and `gene` are the names in it. The column
    `not_protein` says what a record is instead, and is null for a protein.
    """
    count, nucleotides, first_dna = 0, 0, None
    for block in _blocks(path):
        dna = block.filter(not_protein=DNA)
        count, nucleotides = count + len(block), nucleotides + len(dna)
        first_dna = dna.head(1) if first_dna is None or first_dna.is_empty() else first_dna
        yield block
    if first_dna is not None and 2 * nucleotides > count:
        refuse(
            path,
            first_dna,
            pl.lit(True),
            "{word} looks like DNA or RNA; give protein sequences, such as a .faa file, or contigs as query.genome",
        )


def _blocks(path: Path) -> Iterator[pl.DataFrame]:
    if not any(line.startswith(">") for line in head(path)):
        raise InputError.at(path, "no line starts with '>'; give a protein FASTA file")
    rest, rest_line, count = "", 1, 0
    for _, text in blocks(path):
        if FAILED_STREAM in text:
            raise InputError.at(path, "UniProt broke this download off with an error; download it again")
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
    header = entry.str.extract(r"^([^\n]*)").str.replace_all("\xa0", " ", literal=True).str.strip_chars()
    rows = pl.DataFrame({"entry": entries}, schema={"entry": pl.String}).select(
        word=header.str.extract(r"^(\S+)"),
        second_word=header.str.extract(r"^\S+\s+(\S+)"),
        organism=header.str.extract(r" OS=(.+?)(?: [A-Z]{2}=|$)"),
        description=header.str.extract(r"^\S+\s+(.+)"),
        taxon=pl.coalesce(
            header.str.extract(r"\b(?:OX|TaxID)=([^\s\];|]*\w)"),
            header.str.extract(rf"^(?:{UNIPROT_ACCESSION})(?:-\d+)?\s+([0-9]+)$"),
        ),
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
    description = pl.col("description")
    return with_taxon_ids(path, rows).with_columns(
        id=pl.coalesce(word.str.extract(r"^(?i:sp|tr)\|([^|]+)"), word),
        product=description.str.replace(r"(^| )[A-Z]{2}=.*| \[[^\]]*\]$", "").replace("", None),
        gene=description.str.extract(r"\bGN=(\S+)").fill_null(description.str.extract(r"\[gene=([^\]]+)\]")),
        entry_name=word.str.extract(r"^(?i:sp|tr)\|[^|]+\|([^|]+)"),
        not_protein=_other_kind(sequence),
    )


def _other_kind(sequence: pl.Expr) -> pl.Expr:
    # A keratin may hold only letters that also stand for bases, but far fewer of the five plain ones.
    suspect = pl.when(~sequence.str.contains("[EFIJLOPQXZ]")).then(sequence)
    is_dna = (suspect.str.len_bytes() >= 30) & (suspect.str.count_matches("[^ACGTUN]") <= 0.1 * suspect.str.len_bytes())
    is_placeholder = sequence.is_in(["SEQUENCEUNAVAILABLE", "NOSEQUENCEAVAILABLE"])
    return pl.when(is_dna).then(pl.lit(DNA)).when(is_placeholder).then(pl.lit(PLACEHOLDER))


def as_fasta(ids: Iterable[str], sequences: Iterable[str]) -> str:
    return "".join(f">{name}\n{sequence}\n" for name, sequence in zip(ids, sequences, strict=True))
