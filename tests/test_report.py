import shutil

import numpy as np
import polars as pl
import pytest
from helpers import FIXTURES, TERMS, example_files, opened, pfp, tsv
from made_up_study import make_up

from pfp import evaluate

NAME = "<script>window.attacked = true</script> $\\x$"


def test_the_study_page_sorts_searches_and_keeps_names_as_text(tmp_path):
    make_up(tmp_path, 24, 2500, NAME)
    pfp("task=report", f"out={tmp_path}")
    for name in ("gain_by_size", "critical_difference", "go_levels", "learners"):
        assert (tmp_path / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (tmp_path / f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
    with opened(tmp_path / "report.html") as page:
        assert "did best" in page.inner_text(".answer")
        assert page.evaluate("window.attacked") is None
        assert page.inner_text(".explorer h3") == f"GO:0000000 {NAME}"
        table = page.locator(".table:has(.choose)")
        table.get_by_role("button", name="positives").click()
        sizes = list(map(int, table.locator("tbody td:nth-child(5)").all_inner_texts()))
        assert sizes == tsv(tmp_path / "tables/terms.tsv")["positives"].sort(descending=True).to_list()
        table.locator("input").fill("go:0000017")
        table.locator("tbody tr:visible").click()
        assert page.inner_text(".explorer h3") == "GO:0000017 term 17"
        assert page.locator(".explorer svg svg polyline").count() == 22 + 2


def test_the_evaluation_page_marks_the_best_points(tmp_path):
    _, annotations, ontology = example_files()
    (tmp_path / "methods").mkdir()
    for seed, name in enumerate(("<b>one", "two")):
        tsv(annotations).sample(fraction=0.5, seed=seed).with_columns(
            score=pl.int_range(pl.len()) % 9 / 10 + 0.1
        ).write_csv(tmp_path / f"methods/{name}.csv")
    pfp(
        "task=evaluate",
        f"data.ontology={ontology}",
        f"truth={annotations}",
        "predictions=methods",
        "out=out",
        "figures=true",
        "resamples=50",
        cwd=tmp_path,
    )
    assert {path.name for path in tmp_path.glob("out/figures/*.pdf")} == {
        "fmax.pdf",
        "precision_recall.pdf",
        "ru_mi.pdf",
    }
    with opened(tmp_path / "out/report.html") as page:
        # Three charts of three aspects and two methods.
        assert page.locator(".chart circle").count() == 18
        assert "<b>one" in page.locator(".chart text").all_text_contents()


def test_protein_centric_scores_are_the_evaluators(example, example_study):
    out, ontology = example_study[0], example.ontology
    terms = tsv(out / "results.tsv")["term"].unique().to_list()
    rows = pl.concat(
        pl.read_parquet(out / f"terms/{term.replace(':', '_')}.parquet").with_columns(term=pl.lit(term))
        for term in terms
    )
    scores = rows.select("protein", "term", score=pl.col("stack_lr").cast(pl.Float64))
    expected = evaluate(scores, rows.filter(label=1)["protein", "term"], ontology, terms=terms, resamples=0).scores
    found = tsv(out / "tables/protein_centric.tsv").filter(method="stack_lr")
    np.testing.assert_allclose(found["fmax"], expected["fmax"])
    assert tsv(out / "tables/organisms.tsv")["proteins"].to_list() == [500] * 6


def test_few_terms_are_said_to_be_too_few_and_studies_stand_side_by_side(example_study, tmp_path):
    pfp(
        f"term={TERMS[0]}",
        "folds=species",
        "learners=[nb,lr]",
        "ensemble=mean",
        "bags.count=1",
        "out=out",
        cwd=tmp_path,
    )
    pfp("task=report", "out=out", f"compare={example_study[0]}", cwd=tmp_path)
    page = (tmp_path / "out/report.html").read_text()
    assert "a species that it has never seen" in page
    assert "Too few terms" in page
    assert tsv(tmp_path / "out/tables/species.tsv")["positives"].min() > 10
    assert tsv(tmp_path / "out/tables/studies.tsv").width == 3


@pytest.mark.parametrize("stored", sorted(FIXTURES.glob("study-format-*")), ids=lambda path: path.name)
def test_stored_studies_still_open(stored, tmp_path):
    out = shutil.copytree(stored, tmp_path / "out")
    (out / "results.tsv").unlink()
    pfp("task=report", f"out={out}")
    assert (out / "results.tsv").read_text() == (stored / "results.tsv").read_text()
