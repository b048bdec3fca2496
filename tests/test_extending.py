"""The example of docs/architecture.md: a user's own kind of evidence and predictor."""

import re
from pathlib import Path

import polars as pl
import pytest
from helpers import QUICK, TERMS, example_keys, pfp, refusal, tsv, write

from pfp.formats.fasta import as_fasta

PAGE = (Path(__file__).parents[1] / "docs/architecture.md").read_text()
OWN = ("--config-dir", "configs", "+experiment=operons")


@pytest.fixture
def folder(example, tmp_path):
    module, config = (re.search(rf"(?s)```{language}\n(.*?)```", PAGE)[1] for language in ("python", "yaml"))
    write(tmp_path / "operons.py", module)
    (tmp_path / "configs/experiment").mkdir(parents=True)
    write(tmp_path / "configs/experiment/operons.yaml", config)
    # Here the proteins of translation lie in ten operons of their own. One protein in ten is in none.
    holds = example.propagated[:, example.ontology.indices(TERMS[1:])].toarray()[:, 0]
    table = example.proteins.select(protein="id", operon=pl.int_range(pl.len()) % 10 + 10 * pl.Series(holds).cast(int))
    table.filter(pl.col("operon") != 3).write_csv(tmp_path / "operons.tsv", separator="\t")
    for name, proteins in {"known.fa": example.proteins[:2500], "new.fa": example.proteins[2500:]}.items():
        write(tmp_path / name, as_fasta(proteins["id"], proteins["sequence"]))
    return tmp_path, set(example.proteins["id"][2500:].filter(holds[2500:] > 0))


def test_a_model_holds_it_and_opens_only_if_allowed(folder):
    cwd, holders = folder
    pfp(
        "task=train",
        *OWN,
        *example_keys(sequences="known.fa"),
        "predictors=[naive,operon_vote]",
        "model=model",
        cwd=cwd,
    )
    predict = ("task=predict", "model=model", "query.sequences=new.fa", "out=out")
    write(cwd / "operons.py", "open('imported', 'w')\n" + (cwd / "operons.py").read_text())
    assert "allow=[operons.OperonVote]" in refusal(*predict, cwd=cwd)
    assert not (cwd / "imported").exists()
    pfp(*predict, "allow=[operons.OperonVote]", "query.operons=operons.tsv", cwd=cwd)
    assert set(tsv(cwd / "out/predictions.tsv").filter(pl.col("score") > 0.5, term=TERMS[1])["protein"]) == holders


def test_a_study_ranks_it(folder):
    pfp(*OWN, *example_keys(), *QUICK, "learners=[nb]", "ensemble=mean", "out=out", cwd=folder[0])
    assert tsv(folder[0] / "out/results.tsv").filter(term=TERMS[1], method="operon_vote")["kind", "fmax"].rows() == [
        ("predictor", 1)
    ]


def test_a_key_that_no_predictor_reads_is_refused(folder):
    assert "data.operon is not used" in refusal("task=train", *OWN, *example_keys(), "data.operon=x", cwd=folder[0])
