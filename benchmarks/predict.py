"""task=predict against the DIAMOND search inside it: python benchmarks/predict.py MODEL

MODEL is the one that benchmarks/annotation.py leaves. The queries are the test proteins, a tenth of them, and ten
copies of each with one residue in a hundred changed. The plain search leaves DIAMOND its default of four index chunks.
Of three turns, the one with the median ratio is shown.
"""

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


def own_search(queries: pl.DataFrame, known: pl.DataFrame) -> float:
    start = perf_counter()
    diamond.search(queries["sequence"], known["sequence"], HITS_A_QUERY, thread_count(None))
    return perf_counter() - start


if __name__ == "__main__":
    known, rows = load_model(sys.argv[1]).reference.training.proteins, []
    proteins = load_proteins([DATA / "swissprot-exp/test_sequences.fasta.gz"])
    vectors = VectorFile(DATA / "swissprot-exp/test_esm2_8m.npz").of(proteins)
    copies = pl.concat(
        proteins.with_columns(
            pl.col("id") + f"_{copy}", pl.col("sequence").str.replace_all(f"(.{{{95 + copy}}}).", "${1}A")
        )
        for copy in range(10)
    )
    cases = [(proteins[::10], vectors[::10]), (proteins, vectors), (copies, np.tile(vectors, (10, 1)))]
    for queries, embeddings in cases:
        with TemporaryDirectory() as folder:
            np.savez(Path(folder, "vectors.npz"), ids=queries["id"].to_list(), embeddings=embeddings)
            given = (
                f"query.sequences={fasta(queries, Path(folder, 'queries'))}",
                f"query.embeddings={folder}/vectors.npz",
            )
            command = ("task=predict", f"model={sys.argv[1]}", *given)
            turns = [(pfp(*command, f"out={folder}/out{turn}"), own_search(queries, known)) for turn in range(3)]
            database = fasta(known.with_columns(taxon=0), Path(folder, "database"))
            search = ("--more-sensitive", "-k", HITS_A_QUERY, "-p", thread_count(None), "-o", f"{folder}/hits")
            plain = run("diamond", "blastp", "-q", f"{folder}/queries", "-d", database, "--algo", 0, *search).wall
        cost, own = sorted(turns, key=lambda turn: turn[0].wall / turn[1])[1]
        print("Each turn's ratio:", [round(command.wall / search, 3) for command, search in turns])
        ratios = {"its search": own, "ratio": cost.wall / own, "plain search": plain, "to plain": cost.wall / plain}
        rows.append({"queries": len(queries), **cost._asdict(), **ratios})
    show(rows)
