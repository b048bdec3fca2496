"""CAFA's baselines in an evaluation."""

import polars as pl
import pytest
from helpers import example_files, example_keys, pfp, program, refusal, tsv, write

from pfp import annotate, evaluate, train
from pfp.formats.fasta import as_fasta


@pytest.fixture(scope="module")
def split(example, tmp_path_factory):
    """A folder with training proteins, queries, their truth, and weights."""
    folder, proteins = tmp_path_factory.mktemp("baselines"), example.proteins.gather_every(3)
    known, new = proteins.head(-100), proteins.tail(100)
    for name, part in {"known.fa": known, "new.fa": new}.items():
        write(folder / name, as_fasta(part["word"], part["sequence"]))
    tsv(example_files()[1]).filter(pl.nth(0).is_in(new["id"].implode())).write_csv(folder / "truth.csv")
    write(folder / "IA.tsv", "".join(f"{term}\t{number % 3}\n" for number, term in enumerate(example.ontology.ids)))
    return folder


def test_the_baselines_score_as_models_of_those_predictors_do(split, example):
    program("diamond")
    keys = (*example_keys(sequences="known.fa"), "query.sequences=new.fa", "truth=truth.csv", "ia=IA.tsv")
    done = pfp("task=evaluate", *keys, "baselines=[naive,blast]", "preset=cafa5", "resamples=0", "out=out", cwd=split)
    found = tsv(split / "out/summary.tsv")
    assert "Kaggle's score" in done.stdout
    for name, fmax, wfmax in found["method", "fmax", "wfmax"].rows():
        model = train(split / "known.fa", *example_files()[1:], experiment="cafa", predictors=[name], stack=False)
        rows = annotate(model, split / "new.fa")["protein", "term", "score"]
        expected = evaluate(
            rows, split / "truth.csv", example.ontology, ia=split / "IA.tsv", preset="cafa5", resamples=0
        )
        assert wfmax == pytest.approx(expected.summary["wfmax"].item(), abs=0.005)
        assert f"{wfmax:.5f}" in done.stdout
        assert fmax > (0.4 if name == "blast" else 0.2)


def test_a_baseline_stands_beside_a_method_of_its_name(split, example):
    truth, files = (
        split / "truth.csv",
        {"training": (split / "known.fa", example_files()[1]), "queries": split / "new.fa"},
    )
    mine = pl.read_csv(truth).select(protein=pl.nth(0), term=pl.nth(1), score=1)
    result = evaluate({"naive": mine}, truth, example.ontology, baselines=["naive"], **files)
    assert result.comparisons["method", "other"].unique().rows() == [("naive", "naive (baseline)")]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (("baselines=naive",), "query.sequences is missing"),
        (("baselines=knn", "query.sequences=new.fa"), "naive, blast"),
        (("baselines=naive", "query.sequences=known.fa"), "sequences for 0 of the"),
        (("predictions=truth.csv",), "not used unless baselines"),
    ],
)
def test_what_the_baselines_lack_is_named(split, keys, message):
    assert message in refusal("task=evaluate", *example_keys(sequences="known.fa"), "truth=truth.csv", *keys, cwd=split)
