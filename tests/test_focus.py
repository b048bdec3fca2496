"""Is my method better? And what a study's report says of its own methods."""

import shutil

import numpy as np
import polars as pl
import pytest
from helpers import FIXTURES, opened, pfp, refusal, tsv
from made_up_study import make_up
from scipy import stats

from pfp.report.study.departures import departures
from pfp.workflows.study.collect import read_study

MINE = "my_own_rather_long_name_for_extra_trees"
SMALL = ("folds.outer=3", "folds.inner=2", "bags.count=1", "ensemble=mean,ces", "learners=[nb,lr,sgd,c45,part,rt]")
ADDED = (f"+learners.{MINE}._target_=sklearn.ensemble.ExtraTreesClassifier", f"+learners.{MINE}.n_estimators=3")
KEYS = ("+experiment=stacking", "-m", *SMALL, *ADDED, "learners.part.shortlist=null", "learners.c45.min_leaf=4")


@pytest.fixture(scope="module")
def with_mine(tmp_path_factory):
    """The folder of the example with one added learner, and what it printed on a narrow terminal."""
    folder = tmp_path_factory.mktemp("focus")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLUMNS", "60")
        done = pfp(*KEYS, "out=out", "cache=cache", cwd=folder)
    return folder, done


def check_against_scipy(out, focus):
    fmax = pl.DataFrame(read_study(out).results).pivot("method", index="term", values="fmax")
    found = tsv(out / f"tables/focus_{focus}.tsv")
    assert set(found["against"]) == set(fmax.columns) - {"term", focus}
    p_values = [stats.wilcoxon(fmax[focus], fmax[rival]).pvalue for rival in found["against"]]
    np.testing.assert_allclose(found["p"], p_values, atol=1e-4)
    np.testing.assert_allclose(found["corrected_p"], corrected := stats.false_discovery_control(p_values), atol=1e-4)
    for row, p_value in zip(found.iter_rows(named=True), corrected, strict=True):
        pair = fmax[focus], fmax[row["against"]]
        assert (row["low"], row["high"]) == pytest.approx(stats.ttest_rel(*pair).confidence_interval(), abs=1e-4)
        is_ahead = stats.wilcoxon(*pair, alternative="greater").pvalue < 0.5
        assert row["verdict"] == ("no clear difference" if p_value >= 0.05 else "better" if is_ahead else "worse")
    return found


def test_an_added_learner_is_set_against_lr_and_the_rest(with_mine):
    out = with_mine[0] / "out"
    lr = check_against_scipy(out, MINE).row(by_predicate=pl.col("against") == "lr", named=True)
    with opened(out / "report.html") as page:
        (said,) = [line for line in page.inner_text(".answer").splitlines() if f"{MINE} loses to lr:" in line]
    assert f"Wilcoxon p = {lr['p']:.2g}, or {lr['corrected_p']:.2g} corrected for 8 comparisons" in said
    assert said in with_mine[1].stderr
    assert f" {MINE} " in with_mine[1].stdout
    assert MINE in tsv(out / "tables/rank_tests.tsv")["method"]
    assert MINE in tsv(out / "tables/gain_by_size.tsv")["ensemble"]
    for figure in ("by_size", "critical_difference"):
        assert (out / f"figures/focus_{MINE}_{figure}.pdf").read_bytes().startswith(b"%PDF")


def test_any_method_can_be_put_in_focus_afterwards(tmp_path):
    make_up(tmp_path, 24, 1500)
    pfp("task=report", f"out={tmp_path}", "focus=part")
    assert set(check_against_scipy(tmp_path, "part")["verdict"]) == {"better", "worse", "no clear difference"}
    assert "choose from nb, lr" in refusal("task=report", f"out={tmp_path}", "focus=mine")
    assert "focus=mine is no method" in refusal("focus=mine", cwd=tmp_path)


def test_a_cached_rerun_starts_no_workers(with_mine, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    printed = pfp(*KEYS, "out=again", "cache=cache", "threads=2", cwd=with_mine[0]).stderr
    # Each process that starts says so.
    assert printed.count("import time: self") == 1
    assert tsv(with_mine[0] / "again/results.tsv").equals(tsv(with_mine[0] / "out/results.tsv"))


def test_the_departures_follow_the_settings(with_mine, example_study, tmp_path):
    usual, changed = (departures(read_study(out)) for out in (example_study[0], with_mine[0] / "out"))
    for words in (
        "no subtree raising",
        "makes 5 passes",
        "tolerance of 0.1 or after 6 passes",
        "cosine",
        "discretised",
    ):
        assert words in usual
    assert "shortlist of the 8 columns of highest gain (c45, part)" in usual
    assert "shortlist of the 8 columns of highest gain (c45)" in changed
    for words in (
        "3 outer and 2 inner folds",
        "bags is 1",
        "min_leaf is 4 (c45)",
        f"adds {MINE} (ExtraTreesClassifier)",
        "the paper's vp, ab",
    ):
        assert words in changed
        assert words not in usual
    assert "cosine" not in changed
    stored = departures(read_study(shutil.copytree(FIXTURES / "study-format-1", tmp_path / "stored")))
    assert "tolerance of 0.1" in stored
    assert "6 passes" not in stored
