"""Saved models, missing evidence, and what validation may not see."""

import json
import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import FIXTURES, TERMS, example_files, program, refusal, sequences, train, tsv, write
from sklearn.naive_bayes import MultinomialNB

from pfp import annotate, evaluate, load_model
from pfp.ensembles import candidates
from pfp.ensembles.stack import Stack
from pfp.errors import InputError, ModelError, SettingsError
from pfp.external.jobs import Runner
from pfp.model.validation import all_scores
from pfp.predictors.alignment_knn import AlignmentKnn
from pfp.predictors.closest_hits import ClosestHits
from pfp.store.arrays import Bundle, read_bundle, write_bundle
from pfp.store.cache import Cache
from pfp.workflows.annotation.train import PerTerm, Trainer, Training
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Data, Tissues
from pfp.workflows.study.settings import FoldScheme, Terms

STORED = sorted(FIXTURES.glob("model-format-*"))
EVIDENCE = {"embeddings": "embeddings.npz"} | {
    name: f"{name}.tsv" for name in ("hits", "domains", "scores", "features", "known")
}


def stored_rows(stored, model=None):
    evidence = {name: stored / file for name, file in EVIDENCE.items() if (stored / file).exists()}
    if (stored / "anatomy.obo").exists():
        evidence["filip"] = Tissues(stored / "expression.tsv", None, stored / "anatomy.obo", stored / "links.tsv")
    return annotate(model or load_model(stored / "model"), stored / "queries.fasta", **evidence)


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_stored_models_still_open_and_score_as_they_did(stored, tmp_path):
    model, expected = load_model(stored / "model"), tsv(stored / "expected.tsv")
    both = expected.join(found := stored_rows(stored, model), on=["protein", "term"], how="left").fill_null(0)
    assert len(expected) > 100
    for column in {"score", *model.predictors} & set(expected.columns):
        differences = (both[f"{column}_right"] - both[column]).abs()
        assert differences.mean() < 0.001
        assert differences.max() < 0.02
    if "called" in expected.columns:
        assert (both["called"] == both["called_right"]).mean() > 0.995
    model.save(tmp_path / "again")
    assert stored_rows(stored, load_model(tmp_path / "again"))["score"].equals(found["score"])


@pytest.mark.parametrize("stored", [FIXTURES / "model-format-1", FIXTURES / "model-format-2"], ids=["1", "2"])
class TestALaterRelease:
    def test_that_adds_a_feature_or_a_score_leaves_the_scores_alone(self, stored, monkeypatch):
        before, own = stored_rows(stored), AlignmentKnn._score_aspect

        def with_more(self, scored, evidence, found):
            for kind in (scored.add, scored.hint):
                kind("aaa", found.transfer.highest(found.hits.identity))
            own(self, scored, evidence, found)

        monkeypatch.setattr(AlignmentKnn, "_score_aspect", with_more)
        assert stored_rows(stored).equals(before)

    def test_that_renames_a_feature_fails_by_name(self, stored, monkeypatch):
        own = candidates._about_blend
        monkeypatch.setattr(candidates, "_about_blend", lambda *given: {"blend.sum": own(*given)["blend.total"]})
        with pytest.raises(ModelError, match=r"needs the feature blend\.highest"):
            stored_rows(stored)

    def test_that_changes_the_defaults_leaves_the_scores_alone(self, stored, monkeypatch):
        before = stored_rows(stored)
        for kind in (Stack, AlignmentKnn, ClosestHits):
            initial = kind.__init__
            monkeypatch.setattr(initial, "__defaults__", tuple(3 for _ in initial.__defaults__))
        assert (Stack().n_candidates, AlignmentKnn().same_taxon) == (3, 3)
        assert stored_rows(stored).equals(before)

    def test_and_a_card_that_lacks_any_key_is_refused_in_one_line(self, stored, tmp_path):
        copy = shutil.copytree(stored / "model", tmp_path / "copy")
        card, before = json.loads((copy / "model.json").read_text()), stored_rows(stored)
        for key in card:
            write(copy / "model.json", json.dumps({name: card[name] for name in card if name != key}))
            try:
                model = load_model(copy)
            except ModelError as error:
                assert key in str(error)  # noqa: PT017
            else:
                assert stored_rows(stored, model).equals(before)


def test_a_parameter_that_a_model_lacks_fails_by_name(tmp_path):
    copy = shutil.copytree(FIXTURES / "model-format-2/model", tmp_path / "copy")
    card = json.loads((copy / "model.json").read_text())
    del card["predictors"]["alignment_knn"]["parameters"]["same_taxon"]
    write(copy / "model.json", json.dumps(card))
    with pytest.raises(ModelError, match="lacks the parameter same_taxon"):
        load_model(copy)


def test_notes_of_any_size_are_saved(tmp_path):
    # safetensors refuses a header of over 100 MB.
    write_bundle(tmp_path / "large", Bundle(notes={"text": "x" * 101_000_000}))
    assert len(read_bundle(tmp_path / "large").notes["text"]) == 101_000_000


def test_a_model_is_guarded(trained, tmp_path):
    assert {path.suffix for path in (trained / "model").iterdir()} == {".json", ".safetensors", ".parquet"}
    assert "already holds a model" in refusal("task=train", f"model={trained}/model")
    assert "not a model's" in refusal("task=train", f"model={trained}", "overwrite=true")
    assert "task=train" in refusal("task=predict", f"query.sequences={trained}/new.fa")
    asking = ("task=predict", "+experiment=cafa", "model=model", "query.sequences=new.fa")
    assert "train one with +experiment=cafa" in refusal(*asking, cwd=trained)
    copy = shutil.copytree(trained / "model", tmp_path / "copy")
    load_model(copy).save(copy, overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]
    for name in ("proteins.parquet", "stack.safetensors"):
        write(copy / name, (copy / name).read_bytes()[:-1])
        with pytest.raises(InputError, match=f"{name}.*damaged"):
            load_model(copy)
    write(copy / "model.json", json.dumps({"format": 3}))
    with pytest.raises(ModelError, match="newer pfp"):
        load_model(copy)


@pytest.fixture(scope="module")
def further(example, tmp_path_factory):
    """Embeddings of four proteins in five, that tell transporters; and two tools, of which one knows translation."""
    folder, ids, random = tmp_path_factory.mktemp("further"), example.proteins["id"], np.random.default_rng(0)
    transporter, ribosomal = example.propagated[:, example.ontology.indices(TERMS)].toarray().T > 0
    vectors, has_one = random.normal(size=(3000, 6)) + 3 * transporter[:, None], random.random(3000) < 0.8
    np.savez(folder / "e.npz", ids=ids.filter(has_one).to_list(), embeddings=vectors[has_one])
    pl.DataFrame(vectors).with_columns(protein=ids).write_csv(folder / "features.csv")
    for name, flags in {"good": ribosomal, "bad": random.random(3000) < 0.2}.items():
        pl.DataFrame({"protein": ids.filter(flags), "term": TERMS[1], "score": 0.9}).write_csv(folder / f"{name}.csv")
    return folder, has_one, {TERMS[0]: transporter, TERMS[1]: ribosomal}


def agreement(rows, term, true):
    called, true = set(rows.filter(pl.col("score") > 0.5, term=term)["protein"]), set(true)
    return len(called & true) / len(called | true)


def test_several_sources_stand_side_by_side_and_any_may_be_missing(example, further, tmp_path, caplog):
    (folder, has_one, holders), ids, is_query = further, example.proteins["id"], np.arange(3000) >= 2500
    evidence = {"embeddings": folder / "e.npz", "scores": {name: folder / f"{name}.csv" for name in ("good", "bad")}}
    names = ["naive", "embedding_knn", "embedding_network", "outside"]
    model = train(example.subset(np.arange(1500)), tmp_path, data=Data(**evidence), predictors=names)
    assert list(model.predictors) == [*names[:3], "outside@good", "outside@bad"]
    queries = sequences(example.proteins.filter(is_query))
    rows = annotate(model, queries, **evidence)
    assert agreement(rows, TERMS[0], ids.filter(is_query & has_one & holders[TERMS[0]])) > 0.7
    assert agreement(rows, TERMS[1], ids.filter(is_query & holders[TERMS[1]])) > 0.9
    caplog.set_level("INFO")
    rows = annotate(model, queries, scores={"good": folder / "good.csv"})
    assert agreement(rows, TERMS[1], ids.filter(is_query & holders[TERMS[1]])) > 0.9
    assert "500 of 500 proteins lack embeddings. In validation, doing without cost 0.0" in caplog.text
    with pytest.raises(SettingsError, match="trained without domains"):
        annotate(model, queries, domains=folder / "good.csv")


def test_a_users_features_train_a_model(example, further, tmp_path):
    features = further[0] / "features.csv"
    model = train(
        example.subset(np.arange(2000)), tmp_path, data=Data(features=features), predictors=["naive", "feature_network"]
    )
    rows = annotate(model, sequences(example.proteins[2500:]), features=features)
    assert agreement(rows, TERMS[0], example.proteins["id"][2500:].filter(further[2][TERMS[0]][2500:])) > 0.7


def test_only_pfps_own_learners_are_saved(example, tmp_path):
    settings = Training(
        predictors=["term_ensemble"], per_term=PerTerm(Terms(TERMS), learners={"mine": MultinomialNB()})
    )
    with pytest.raises(SettingsError, match="cannot be saved"):
        Trainer(settings, example, Inputs(Cache(tmp_path)), Runner(1))


def test_shuffled_labels_give_no_gain_over_naive(example, tmp_path):
    program("diamond")
    shuffled = replace(example, direct=example.direct[np.random.default_rng(0).permutation(3000)])
    model = train(shuffled.subset(np.arange(2000)), tmp_path)
    rows = annotate(model, sequences(example.proteins[2000:]))
    held, terms = shuffled.direct[2000:].tocoo(), pl.Series(example.ontology.ids)
    truth = pl.DataFrame({"protein": example.proteins["id"].gather(2000 + held.row), "term": terms.gather(held.col)})
    methods = {name: rows.select("protein", "term", score=name) for name in ("score", "naive_lineage")}
    fmax = dict(evaluate(methods, truth, example.ontology, resamples=0).summary["method", "fmax"].rows())
    assert fmax["score"] < fmax["naive_lineage"] + 0.01
    validated = dict(
        pl.DataFrame(model.card["validation"]["scores"]).group_by("method").agg(pl.col("fmax").mean()).rows()
    )
    assert validated["stack"] < validated["naive"] + 0.02


def test_a_validation_proteins_labels_change_none_of_its_scores(example, further, tmp_path):
    program("diamond")
    domains = pl.DataFrame({"protein": example.proteins["id"], "domain": example.proteins["sequence"].str.head(2)})
    domains.with_columns(start=1, end=2).write_csv(tmp_path / "domains.csv")
    data = Data(embeddings=further[0] / "e.npz", domains=tmp_path / "domains.csv")
    settings, small = Training(data, folds=FoldScheme("cluster")), example.subset(np.arange(1000))

    def scores(dataset):
        fitting = Trainer(settings, dataset, Inputs(Cache(tmp_path)), Runner(2)).fitting()
        fitting.fit_stack(parts := fitting.held_out(holdout := fitting.holdout()))
        fitting.fit_calls(parts)
        groups = fitting.model.dataset.groups
        # No predictor was fitted on a held-out protein's relatives.
        assert not any(np.isin(groups[fold.training], groups[fold.test]).any() for fold in holdout.folds)
        return (
            holdout.validation,
            all_scores(parts.validation.model, parts.validation.evidence, 2),
            fitting.model.calls.thresholds_,
        )

    rows, before, thresholds = scores(small)
    order = np.arange(1000)
    order[rows] = np.roll(rows, 1)
    changed = replace(small, direct=sparse_with_rare_terms(small.direct[order], rows, example))
    same_rows, after, same_thresholds = scores(changed)
    assert (same_rows.tolist(), same_thresholds) == (rows.tolist(), thresholds)
    assert {"stack", "dcgo", "embedding_network"} <= before.keys()
    assert all(before[name].nnz and (before[name] != after[name]).nnz == 0 for name in before if name != "dcgo")
    assert (before["dcgo"] != after["dcgo"]).nnz == 0


def sparse_with_rare_terms(direct, rows, example):
    """Each of the rows also gets a term that no protein had."""
    unused = np.setdiff1d(np.arange(len(example.ontology)), example.subset(np.arange(1000)).propagated.indices)
    return (direct + example.ontology.matrix(rows, unused[: len(rows)], 1000)).astype(np.uint8)


def test_the_report_gives_fmax_by_identity_and_by_taxon(trained):
    by_identity = tsv(trained / "training/tables/validation_by_identity.tsv")
    fmax = dict(by_identity["identity", "alignment_knn"].rows())
    assert fmax["no hit"] == 0 < 0.7 < fmax["30–60%"]
    assert "Bacteria" in tsv(trained / "training/tables/validation_by_taxon.tsv")["taxon"]


def test_wide_embeddings_are_narrowed_and_lose_nothing(example, tmp_path, monkeypatch):
    proteins, random = example.subset(np.arange(0, len(example), 4)), np.random.default_rng(0)
    vectors = proteins.propagated @ random.normal(size=(len(example.ontology), 1280)) + 30
    np.savez(tmp_path / "e.npz", ids=proteins.proteins["id"].to_list(), embeddings=vectors.astype(np.float32))
    settings = {"data": Data(embeddings=tmp_path / "e.npz"), "predictors": ["embedding_knn"], "stack": False}
    known, new = proteins.subset(np.arange(650)), proteins.subset(np.arange(650, 750)).proteins
    truth = tsv(example_files()[1]).filter(pl.nth(0).is_in(new["id"].implode()))

    def fmax(model):
        rows = annotate(model, sequences(new), embeddings=tmp_path / "e.npz")["protein", "term", "score"]
        return evaluate(rows, truth, example.ontology, resamples=0).summary["fmax"].item()

    model = train(known, tmp_path, **settings)
    assert model.dataset.evidence["embeddings"].vectors.nbytes == len(model.dataset) * 480 * 2
    monkeypatch.setattr("pfp.evidence.embeddings.WIDEST", 1280)
    assert fmax(model) > fmax(train(known, tmp_path / "whole", **settings)) - 0.01 > 0.7
    np.savez(tmp_path / "other.npz", ids=proteins.proteins["id"].to_list(), embeddings=vectors[:, :480])
    with pytest.raises(SettingsError, match="width 1280"):
        annotate(model, sequences(new), embeddings=tmp_path / "other.npz")
