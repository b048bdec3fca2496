import json
import os
import re
import shutil
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import (
    FIXTURES,
    TERMS,
    TOY_OBO,
    example_files,
    example_keys,
    need,
    pfp,
    program,
    refusal,
    shared,
    tsv,
    write,
)
from scipy import sparse

from pfp import annotate, evaluate, load_model
from pfp.data.ontology import Ontology
from pfp.data.proteins import load_proteins
from pfp.ensembles.companions import Companions
from pfp.errors import InputError, SettingsError
from pfp.features.homology import Hits
from pfp.formats.fasta import as_fasta
from pfp.learners import C45, Logistic, NearestNeighbour
from pfp.predictors.alignment import transfer
from pfp.predictors.base import Reference
from pfp.predictors.kriging import kriging_weights
from pfp.store.arrays import Bundle
from pfp.store.cache import Cache
from pfp.workflows.annotation.train import Trainer, Training
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Bags, Data
from pfp.workflows.study.settings import Terms

WITHOUT_DIAMOND = os.environ | {"PATH": os.path.dirname(sys.executable)}  # noqa: PTH120


@pytest.fixture(scope="module")
def trained(example, tmp_path_factory):
    """A folder with a model of nine tenths of the example, and the other tenth as queries."""
    program("diamond")
    folder, is_query = tmp_path_factory.mktemp("trained"), example.sequence_groups % 10 == 0
    for name, proteins in {
        "known.fa": example.proteins.filter(~is_query),
        "new.fa": example.proteins.filter(is_query),
    }.items():
        write(
            folder / name,
            as_fasta(proteins.select(pl.format("{} OX={}", "word", "taxon")).to_series(), proteins["sequence"]),
        )
    pfp("task=train", *example_keys(sequences="known.fa"), "model=first", cwd=folder)
    # A model can be moved.
    (folder / "first").rename(folder / "model")
    pfp("task=predict", "model=model", "query.sequences=new.fa", "out=out", cwd=folder)
    return folder


def test_the_stack_beats_each_predictor_on_new_proteins(example, trained):
    rows = tsv(trained / "out/predictions.tsv")
    assert rows.columns[:5] == ["protein", "term", "score", "name", "aspect"]
    truth = tsv(example_files()[1]).join(rows, on="protein", how="semi")
    methods = {
        name: rows.select("protein", "term", score=name)
        for name in ("score", *load_model(trained / "model").predictors)
    }
    fmax = dict(evaluate(methods, truth, example.ontology, resamples=0).summary["method", "fmax"].rows())
    assert fmax.pop("score") > max(fmax.values()) + 0.02


def test_scores_never_exceed_a_parents_and_the_specific_calls_imply_the_rest(example, trained):
    ontology, rows = example.ontology, example.ontology.resolve(tsv(trained / "out/predictions.tsv"))

    def matrix(rows, scores=None):
        return ontology.matrix(rows["row"], rows["index"], 300, scores)[:, ~ontology.is_root], ontology.propagate(
            ontology.matrix(rows["row"], rows["index"], 300, scores)
        )[:, ~ontology.is_root]

    rows = rows.with_columns(row=pl.col("protein").rank("dense") - 1)
    own, propagated = matrix(rows, rows["score"])
    assert (own != propagated).nnz == 0
    assert (matrix(rows.filter("called"))[0] != matrix(rows.filter("specific"))[1]).nnz == 0
    assert len(tsv(trained / "out/most_specific.tsv")) == rows["specific"].sum() < rows["called"].sum() / 2


def test_the_best_hit_has_the_term(example, trained):
    rows = example.ontology.resolve(tsv(trained / "out/predictions.tsv").drop_nulls("best_hit"))
    assert example.propagated[
        example.proteins["id"].search_sorted(rows["best_hit"]).to_numpy(), rows["index"].to_numpy()
    ].all()
    assert rows["identity"].is_between(0.1, 1).all()


def test_scores_do_not_depend_on_the_rest_of_the_file(trained):
    together, text = (tsv(trained / "out/predictions.tsv"), (trained / "new.fa").read_text().splitlines(keepends=True))
    for part in (text[20:22], text[100:140]):
        alone = annotate(load_model(trained / "model"), write(trained / "part.fa", "".join(part)))
        assert (
            alone["protein", "term", "score"].rows()
            == together.join(alone, on="protein", how="semi")["protein", "term", "score"].rows()
        )


def test_a_file_of_many_blocks_is_checked_first_and_gives_the_same_rows(trained, tmp_path, monkeypatch):
    model, text = load_model(trained / "model"), (trained / "new.fa").read_text().splitlines(keepends=True)
    files = [write(tmp_path / f"{start}.fa", "".join(text[start : start + 4])) for start in (0, 4)]
    monkeypatch.setattr("pfp.workflows.annotation.predict.BLOCK", 1)
    rows = annotate(model, files)
    assert rows.rows() == tsv(trained / "out/predictions.tsv").head(len(rows)).rows()
    assert rows["protein"].n_unique() == 4
    monkeypatch.delattr("pfp.external.diamond.search")
    with pytest.raises(InputError, match="id of an earlier sequence"):
        annotate(model, [*files, write(tmp_path / "again.fa", "".join(text[:2]))])


def test_a_high_threshold_leaves_proteins_without_a_call_and_a_list_limits_the_terms(example, trained, tmp_path):
    pfp(
        "task=predict",
        "model=model",
        "query.sequences=new.fa",
        "threshold=0.9",
        f"query.terms={TERMS[1]}",
        f"out={tmp_path}",
        cwd=trained,
    )
    rows, silent = tsv(tmp_path / "predictions.tsv"), tsv(tmp_path / "no_call.tsv")["protein"]
    assert set(example.ontology.indices(rows["term"].to_list())) <= set(
        example.ontology.lineages(example.ontology.indices(TERMS[1:])).indices
    )
    assert 0 < len(silent) == 300 - rows.filter(pl.col("score") >= 0.9)["protein"].n_unique()


@pytest.mark.parametrize("name", ["wild/prokka_wastewater.faa", "wild/prodigal_MIIJ01000039.meta.faa.gz"])
def test_gene_callers_files_become_a_gaf_that_goatools_loads(trained, tmp_path, name):
    from goatools.anno.gaf_reader import GafReader

    pfp(
        "task=predict",
        f"model={trained}/model",
        f"query.sequences={shared(name)}",
        "query.taxon=bacteria",
        "format=gaf",
        f"out={tmp_path}",
    )
    loaded, calls = (
        GafReader(str(tmp_path / "predictions.gaf"), prt=None).associations,
        tsv(tmp_path / "most_specific.tsv"),
    )
    assert [(row.DB_ID, row.GO_ID) for row in loaded] == calls["protein", "term"].rows()
    assert calls["protein"].n_unique() + len(tsv(tmp_path / "no_call.tsv")) == len(load_proteins([shared(name)]))


def test_kaggle_and_cafa3_files_follow_the_rules(trained, tmp_path):
    queries = load_proteins([trained / "new.fa"]).head(20)
    targets = [f"T{(562, 9606)[row % 2]}{row:07} {name}" for row, name in enumerate(queries["entry_name"])]
    write(tmp_path / "targets.fa", as_fasta(targets, queries["sequence"]))
    keys = ("task=predict", f"model={trained}/model", f"query.sequences={trained}/new.fa", "cafa.targets=targets.fa")
    pfp(*keys, "format=cafa3", "cafa.team=ours", "cafa.model=2", "out=cafa", cwd=tmp_path)
    for taxon in (562, 9606):
        row = rf"T{taxon}\d{{7}}\tGO:\d{{7}}\t(0\.(?!00)\d\d|1\.00)\n"
        assert re.fullmatch(
            rf"AUTHOR ours\nMODEL 2\n({row})+END\n", (tmp_path / f"cafa/ours_2_{taxon}.txt").read_text()
        )
    pfp(*keys[:3], "format=kaggle", "out=kaggle", cwd=tmp_path)
    assert re.fullmatch(
        r"(\w+\tGO:\d{7}\t(0\.0*[1-9]\d{0,2}|1(\.0)?)\n)+", (tmp_path / "kaggle/submission.tsv").read_text()
    )


def test_a_model_is_guarded(trained, tmp_path):
    assert {path.suffix for path in (trained / "model").iterdir()} == {".json", ".safetensors"}
    assert "already holds a model" in refusal("task=train", f"model={trained}/model")
    assert "not a model's" in refusal("task=train", f"model={trained}", "overwrite=true")
    assert "task=train" in refusal("task=predict", f"query.sequences={trained}/new.fa")
    assert "install DIAMOND" in refusal(
        "task=predict", "model=model", "query.sequences=new.fa", cwd=trained, env=WITHOUT_DIAMOND
    )
    copy = shutil.copytree(trained / "model", tmp_path / "copy")
    load_model(copy).save(copy, overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]
    write(copy / "stack.safetensors", (copy / "stack.safetensors").read_bytes()[:-1])
    with pytest.raises(InputError, match="damaged"):
        load_model(copy)
    write(copy / "model.json", json.dumps({"format": 1, "predictors": ["os.system"]}))
    with pytest.raises(InputError, match="newer pfp"):
        load_model(copy)


def test_the_example_runs_without_diamond(tmp_path):
    assert "no alignment predictors" in pfp("task=predict", "out=out", cwd=tmp_path, env=WITHOUT_DIAMOND).stderr
    assert tsv(tmp_path / "out/predictions.tsv")["protein"].n_unique() == 300


def test_alignment_scores_worked_by_hand():
    hits = Hits(
        np.array([0, 0]), np.array([0, 1]), np.array([0.5, 0.8]), np.array([100.0, 50.0]), np.array([300.0, 100.0])
    )
    labels, lengths = (
        sparse.csr_array(np.array([[1.0, 1.0, 0], [1.0, 0, 1.0]])),
        (np.array([100]), np.array([200, 80])),
    )
    # The weights of alignment_knn are 300 × 50 / 200 and 100 × 40 / 100.
    expected = {"blast": [0.8, 0.5, 0.8], "diamond_score": [1, 0.75, 0.25], "alignment_knn": [1, 75 / 115, 40 / 115]}
    for method, scores in expected.items():
        assert transfer(method, hits, labels, *lengths).matrix().toarray()[0] == pytest.approx(scores)


def train(dataset, folder, **settings):
    model = Trainer(Training(**settings), dataset, Inputs(Cache(folder / "cache")), 1).train()
    model.save(folder / "model")
    return load_model(folder / "model")


def sequences(proteins):
    return dict(proteins["id", "sequence"].rows())


def test_a_protein_with_no_evidence_gets_no_rows_and_is_listed(example, tmp_path):
    program("diamond")
    train(example.subset(np.arange(400)), tmp_path, predictors=["blast"])
    write(tmp_path / "odd.fa", ">odd\nMWCHWMCHW\n")
    pfp("task=predict", "model=model", "query.sequences=odd.fa", "out=out", cwd=tmp_path)
    assert (tmp_path / "out/predictions.tsv").read_text().splitlines() == [
        "protein\tterm\tscore\tname\taspect\tcalled\tspecific\tbest_hit\tidentity\tblast"
    ]
    assert (tmp_path / "out/no_call.tsv").read_text() == "protein\nodd\n"


def test_embeddings_outside_scores_and_domains_of_life(example, tmp_path):
    transporter, ribosomal = example.propagated[:, example.ontology.indices(TERMS)].toarray().T > 0
    ids = example.proteins["id"]
    np.savez(
        tmp_path / "e.npz",
        ids=ids.to_list(),
        embeddings=np.random.default_rng(0).normal(size=(3000, 6)) + 3 * transporter[:, None],
    )
    pl.DataFrame({"protein": ids.filter(ribosomal), "term": TERMS[1], "score": 0.9}).write_csv(tmp_path / "s.csv")
    # Here only plants have transporters.
    dataset = replace(
        example,
        proteins=example.proteins.with_columns(taxon=np.where(transporter | (np.arange(3000) % 3 == 0), 3702, 562)),
    )
    evidence = {"embeddings": tmp_path / "e.npz", "scores": tmp_path / "s.csv"}
    model = train(
        dataset.subset(np.arange(1200)),
        tmp_path,
        data=Data(**evidence),
        predictors=["embedding_knn", "embedding_network", "outside"],
    )
    queries = sequences(example.proteins[2500:])
    rows = annotate(model, queries, **evidence)
    for term, holders in zip(TERMS, (transporter, ribosomal), strict=True):
        called, true = (
            set(rows.filter(pl.col("score") > 0.5, term=term)["protein"]),
            set(ids[2500:].filter(holders[2500:])),
        )
        assert len(called & true) / len(called | true) > 0.7
    assert TERMS[0] not in annotate(model, queries, taxon="bacteria", **evidence)["term"]
    with pytest.raises(SettingsError, match=r"give query\.scores"):
        annotate(model, queries, embeddings=evidence["embeddings"])
    with pytest.raises(SettingsError, match=r"give query\.embeddings"):
        annotate(model, queries, scores=evidence["scores"])


def test_a_studys_winner_is_saved_and_used(example, tmp_path):
    options = {"predictors": ["term_ensemble"], "stack": False, "terms": Terms(TERMS), "bags": Bags(2)}
    model = train(
        example.subset(np.arange(2000)),
        tmp_path,
        learners={"lr": Logistic(), "c45": C45(), "knn": NearestNeighbour()},
        **options,
    )
    rows = annotate(model, sequences(example.proteins[2000:]))
    assert (
        evaluate(
            rows,
            tsv(example_files()[1]).join(rows, on="protein", how="semi"),
            example.ontology,
            terms=TERMS,
            resamples=0,
        )
        .scores["fmax"]
        .min()
        > 0.5
    )
    from sklearn.naive_bayes import MultinomialNB

    with pytest.raises(SettingsError, match="cannot be saved"):
        Trainer(Training(learners={"mine": MultinomialNB()}, **options), example, Inputs(Cache(tmp_path)), 1)


@pytest.mark.parametrize("stored", [FIXTURES / "model-format-1"], ids=lambda path: path.name)
def test_stored_models_still_open_and_score_as_they_did(stored):
    evidence = {
        name: stored / file
        for name, file in {"embeddings": "embeddings.npz", "hits": "hits.tsv", "domains": "domains.tsv"}.items()
    }
    found, expected = (
        annotate(load_model(stored / "model"), stored / "queries.fasta", **evidence),
        tsv(stored / "expected.tsv"),
    )
    both = expected.join(found, on=["protein", "term"], how="left")
    assert len(expected) > 100
    for column in ("score", *load_model(stored / "model").predictors):
        np.testing.assert_allclose(both[f"{column}_right"], both[column], atol=0.005)


def test_the_embedder_matches_the_reference_and_resumes(tmp_path, monkeypatch):
    from importlib.util import find_spec

    from pfp.external.esm import BY_WIDTH
    from pfp.features import embeddings

    need(find_spec("transformers"), "needs the extra embed")
    proteins = load_proteins([shared("swissprot-exp/test_sequences.fasta.gz")]).sort(
        pl.col("sequence").str.len_bytes()
    )[[0, 5, 50, 400, -1]]
    monkeypatch.setattr(embeddings, "SAVE_EVERY", 2)
    found = embeddings.Embedder(BY_WIDTH[320], Cache(tmp_path), 2).of(proteins)
    expected = embeddings.VectorFile(shared("swissprot-exp/test_esm2_8m.npz")).of(proteins)
    assert (
        (found * expected).sum(axis=1) / np.linalg.norm(found, axis=1) / np.linalg.norm(expected, axis=1)
    ).min() > 0.999
    assert len(list(tmp_path.glob("embeddings/*/*.safetensors"))) == 3
    monkeypatch.setattr(embeddings, "Esm", None)
    assert (embeddings.Embedder(BY_WIDTH[320], Cache(tmp_path), 2).of(proteins.reverse()) == found[::-1]).all()


def test_a_model_on_computed_embeddings_annotates_from_sequence_alone(example, tmp_path):
    from importlib.util import find_spec

    need(find_spec("transformers"), "needs the extra embed")
    short = example.subset(np.sort(np.argsort(example.proteins["sequence"].str.len_bytes().to_numpy())[:130]))
    data = Data(embeddings="facebook/esm2_t6_8M_UR50D")
    model = train(short, tmp_path, data=data, predictors=["embedding_knn"], stack=False)
    # One residue less makes it a new sequence, whose nearest neighbour is the old one.
    rows = annotate(model, {"new": short.proteins["sequence"][0][:-1]}, taxon=short.proteins["taxon"][0])
    own = {short.ontology.ids[term] for term in short.propagated[[0]].indices if not short.ontology.is_root[term]}
    its_aspects = pl.col("term").is_in(own).any().over("aspect")
    assert set(rows.filter(its_aspects, pl.col("score") > 0.5)["term"]) == own != set()


def test_kriging_counts_twins_about_once():
    # The query is equally far from three neighbours, of which the first two are the same.
    distances = np.full((1, 4, 4), 0.6) - 0.6 * np.eye(4)
    distances[0, 1, 2] = distances[0, 2, 1] = 0
    weights, _ = kriging_weights(distances, np.ones((1, 3)), np.full((1, 3), 1e-6))
    assert weights[0] == pytest.approx([0.25, 0.25, 0.5], abs=1e-4)


def test_companions_are_the_terms_of_a_likely_terms_holders(tmp_path):
    ontology = Ontology.load(write(tmp_path / "go.obo", TOY_OBO))
    left, right, process = ontology.indices(["GO:0000002", "GO:0000003", "GO:0000006"])
    root = ontology.indices(["GO:0000005"])[0]
    # All 27 holders of `left` have `process`, and none of the 27 of `right`.
    terms = [left] * 27 + [right] * 27 + [process] * 27 + [root] * 27
    labels = ontology.propagate(ontology.matrix(np.tile(np.arange(54), 2), terms, 54))
    (companions := Companions(Bundle())).fit(Reference(ontology, None, labels), np.arange(54))
    likely = sparse.coo_array(([0.8, 0.8], ([0, 1], [left, right])), (2, len(ontology)))
    expected = companions.expected(likely, np.ones(2, bool), ontology.aspect[process])
    assert expected.matrix()[:, [process]].toarray().ravel() == pytest.approx([27 / 30, 0])
