"""task=predict against the DIAMOND search inside it: python benchmarks/predict.py MODEL

MODEL is the one that benchmarks/annotation.py leaves. The queries are the test proteins, a tenth of them, and ten
copies of each with one residue in a hundred changed. The search is timed inside the command and again alone, and each
figure is the median of three turns. The plain search leaves DIAMOND its default of four index chunks.
"""

import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import polars as pl
from measure import DATA, fasta, pfp, run, show

from pfp import load_model
from pfp.data.proteins import load_proteins
from pfp.external import diamond
from pfp.features.embeddings import VectorFile
from pfp.workflows.annotation.evidence import HITS_A_QUERY
from pfp.workflows.settings import thread_count


def time_diamond(folder: Path) -> Path:
    """From now on, each run of DIAMOND leaves its seconds in the file that is returned."""
    seconds, wrapper = folder / "seconds", folder / "diamond"
    wrapper.write_text(
        f'#!/bin/bash\nTIMEFORMAT=%R\n{{ time {shutil.which("diamond")} "$@" 2>&3; }} 3>&2 2>{seconds}\n'
    )
    wrapper.chmod(0o755)
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"
    return seconds


def compare(queries: pl.DataFrame, embeddings: np.ndarray, folder: Path) -> dict:
    np.savez(folder / "vectors.npz", ids=queries["id"].to_list(), embeddings=embeddings)
    given = f"query.sequences={fasta(queries, folder / 'queries')}", f"query.embeddings={folder}/vectors.npz"
    turns = []
    for _ in range(3):
        cost = pfp("task=predict", f"model={sys.argv[1]}", *given, f"out={folder}/out")
        inside = float(seconds.read_text())
        shutil.rmtree(folder / "out")
        start = perf_counter()
        diamond.search(queries["sequence"], known["sequence"], HITS_A_QUERY, thread_count(None))
        alone = perf_counter() - start
        ratios = {"inside": inside, "to inside": cost.wall / inside, "alone": alone, "to alone": cost.wall / alone}
        turns.append({"queries": len(queries), **cost._asdict(), **ratios})
    show(turns)
    database = fasta(known.with_columns(taxon=0), folder / "database")
    search = ("--more-sensitive", "-k", HITS_A_QUERY, "-p", thread_count(None), "-o", folder / "hits")
    plain = run("diamond", "blastp", "-q", folder / "queries", "-d", database, "--algo", 0, *search).wall
    medians = pl.DataFrame(turns).median().row(0, named=True)
    return medians | {"plain": plain, "to plain": medians["wall"] / plain}


if __name__ == "__main__":
    known = load_model(sys.argv[1]).reference.training.proteins
    proteins = load_proteins([DATA / "swissprot-exp/test_sequences.fasta.gz"])
    vectors = VectorFile(DATA / "swissprot-exp/test_esm2_8m.npz").of(proteins)
    copies = pl.concat(
        proteins.with_columns(
            pl.col("id") + f"_{copy}", pl.col("sequence").str.replace_all(f"(.{{{95 + copy}}}).", "${1}A")
        )
        for copy in range(10)
    )
    cases = [(proteins[::10], vectors[::10]), (proteins, vectors), (copies, np.tile(vectors, (10, 1)))]
    with TemporaryDirectory() as scratch:
        seconds = time_diamond(Path(scratch))
        show([compare(*case, Path(scratch)) for case in cases])
