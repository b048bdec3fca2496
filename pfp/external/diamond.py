"""DIAMOND, the protein aligner (Buchfink, Reuter and Drost 2021)."""

from __future__ import annotations

import errno
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Collection
from pathlib import Path

import numpy as np
import polars as pl

from pfp.errors import ProgramError, require_choice
from pfp.store.atomic import scratch_folder, writing

LOWEST_VERSION = (2, 1)
INSTALL = "install it with apt (diamond-aligner), with conda (bioconda's diamond) or from github.com/bbuchfink/diamond"
_FULL_DISK = "No space left|Disk quota|Error writing file"
_SCHEMA = {
    **dict.fromkeys(("query", "subject"), pl.Int32),
    **dict.fromkeys(("identity", "length", "bits"), pl.Float32),
    "evalue": pl.Float64,
    **dict.fromkeys(("first", "last"), pl.Float32),
}
# A model names its sensitivity, and must not be able to pass DIAMOND any other flag.
SENSITIVITIES = ("default", "mid-sensitive", "sensitive", "more-sensitive", "very-sensitive", "ultra-sensitive")


def is_installed() -> bool:
    return shutil.which("diamond") is not None


def _run(*arguments: object) -> str:
    """If a signal interrupts this, `subprocess.run` stops the program."""
    if not is_installed():
        raise ProgramError(f"DIAMOND is needed but not on the PATH; {INSTALL}")
    done = subprocess.run(["diamond", *map(str, arguments)], capture_output=True, text=True, errors="replace")
    if done.returncode == -signal.SIGXFSZ or (done.returncode and re.search(_FULL_DISK, done.stderr)):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if done.returncode:
        cause = done.stderr.strip().splitlines()[-1:] or [f"exit status {done.returncode}"]
        raise ProgramError(f"DIAMOND failed: {cause[0]}")
    return done.stdout


def version() -> str:
    """Refuses one that is too old."""
    found = re.search(r"version v?((\d+)\.(\d+)\S*)", _run("version"))
    if not found or (int(found[2]), int(found[3])) < LOWEST_VERSION:
        lowest = ".".join(map(str, LOWEST_VERSION))
        raise ProgramError(
            f"pfp needs DIAMOND {lowest} or later, not {found[1] if found else 'this program'}; {INSTALL}"
        )
    return found[1]


def _numbered(sequences: Collection[str], path: Path) -> Path:
    with path.open("w") as file:
        for number, sequence in enumerate(sequences):
            # DIAMOND refuses a peptide whose letters could all be bases.
            file.write(f">{number}\n{sequence}{'' if sequence.strip('ACGTN') else 'X'}\n")
    return path


def make_database(sequences: Collection[str], path: Path, threads: int) -> None:
    """Its sequences are named by their positions. The file appears whole or not at all."""
    with scratch_folder() as folder:
        fasta = _numbered(sequences, folder / "sequences")
        _run("makedb", "--in", fasta, "--db", folder / "made.dmnd", "--threads", threads, "--quiet")
        with (folder / "made.dmnd").open("rb") as made, writing(path) as file:
            shutil.copyfileobj(made, file, 1 << 22)


def is_database(path: Path, size: int) -> bool:
    """Whether the file is a whole database of so many sequences."""
    try:
        found = re.search(r"Sequences\W+(\d+)", _run("dbinfo", "--db", path)) if path.exists() else None
    except ProgramError:
        return False
    return found is not None and int(found[1]) == size


def cluster(database: Path, size: int, identity: int, threads: int) -> np.ndarray:
    """For each of the database's sequences, the position of its cluster's representative.

    `identity` is a percentage.
    """
    with scratch_folder() as folder:
        options = "--approx-id", identity, "--memory-limit", "4G", "--threads", threads, "--tmpdir", folder, "--quiet"
        _run("linclust", "--db", database, "--out", folder / "clusters", *options)
        pairs = pl.read_csv(folder / "clusters", separator="\t", has_header=False).to_numpy()
    representatives = np.arange(size, dtype=np.int32)
    representatives[pairs[:, 1]] = pairs[:, 0]
    return representatives


def search(
    queries: Collection[str],
    database: Path,
    sensitivity: str,
    most: int,
    evalue: float,
    indexes_queries: bool,
    residues: int,
    threads: int,
) -> pl.DataFrame:
    """Hits up to this `evalue` among so many `residues`, `most` a query (0 for all), by positions.

    Indexing the queries is far quicker when the database is much the larger.
    """
    require_choice("sensitivity", sensitivity, SENSITIVITIES)
    if not len(queries):
        return pl.DataFrame(schema=_SCHEMA).with_columns(span=pl.col("length"))
    with scratch_folder() as folder:
        _run(
            *("blastp", "--query", _numbered(queries, folder / "queries"), "--db", database, "--out", folder / "hits"),
            *([] if sensitivity == "default" else [f"--{sensitivity}"]),
            *("--max-target-seqs", int(most), "--evalue", float(evalue), "--dbsize", residues),
            *("--threads", threads, "--tmpdir", folder),
            # Left to choose its algorithm by the size of the input, DIAMOND finds slightly different hits.
            *("--algo", int(indexes_queries)),
            # One chunk nearly halves the time of a small search, for about 10 bytes a residue.
            *("--index-chunks", 1, "--quiet"),
            *("--outfmt", 6, "qseqid", "sseqid", "pident", "length", "bitscore", "evalue", "qstart", "qend"),
        )
        hits = pl.read_csv(folder / "hits", separator="\t", has_header=False, schema=_SCHEMA, raise_if_empty=False)
    return hits.with_columns(pl.col("identity") / 100, span=pl.col("last") - pl.col("first") + 1)
