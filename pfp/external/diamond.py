"""DIAMOND, the protein aligner (Buchfink, Reuter and Drost 2021)."""

from __future__ import annotations

import errno
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Collection

import polars as pl

from pfp.errors import ProgramError
from pfp.formats.fasta import as_fasta
from pfp.store.atomic import scratch_folder

LOWEST_VERSION = (2, 1)
INSTALL = "install it with apt (diamond-aligner), with conda (bioconda's diamond) or from github.com/bbuchfink/diamond"
_FULL_DISK = "No space left|Disk quota|Error writing file"
_SCHEMA = {"query": pl.Int32, "subject": pl.Int32, "identity": pl.Float32, "length": pl.Float32, "bits": pl.Float32}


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


def search(queries: Collection[str], subjects: Collection[str], most: int, threads: int) -> pl.DataFrame:
    """Hits with an E-value up to 0.001, `most` a query (0 for all), between positions in the two lists."""
    version()
    with scratch_folder() as folder:
        for file, sequences in (("queries", queries), ("subjects", subjects)):
            (folder / file).write_text(as_fasta(map(str, range(len(sequences))), sequences))
        _run(
            *("blastp", "--query", folder / "queries", "--db", folder / "subjects", "--out", folder / "hits"),
            *("--more-sensitive", "--max-target-seqs", most, "--threads", threads, "--tmpdir", folder),
            # Left to choose its algorithm by the size of the input, DIAMOND finds slightly different hits.
            *("--algo", 0),
            # One chunk nearly halves the time of a small search, for about 10 bytes a residue.
            *("--index-chunks", 1, "--ignore-warnings", "--quiet"),
            *("--outfmt", 6, "qseqid", "sseqid", "pident", "length", "bitscore"),
        )
        hits = pl.read_csv(folder / "hits", separator="\t", has_header=False, schema=_SCHEMA, raise_if_empty=False)
    return hits.with_columns(pl.col("identity") / 100)
