"""What task=predict gives for protein FASTA."""

import os
import re
from importlib.util import find_spec

import numpy as np
import polars as pl
import pytest
from helpers import (
    TERMS,
    TOY_OBO,
    WITHOUT_DIAMOND,
    example_files,
    example_keys,
    need,
    pfp,
    program,
    refusal,
    shared,
    train,
    tsv,
    write,
)
from scipy import sparse

from pfp import annotate, evaluate, load_model
from pfp.data.dataset import Dataset
from pfp.data.ontology import Ontology
from pfp.data.proteins import load_proteins
from pfp.data.taxonomy import Taxonomy
from pfp.ensembles.base_layer import BaseLayer
from pfp.ensembles.cooccurrence import Cooccurrence
from pfp.errors import InputError, ProgramError
from pfp.evidence import embeddings
from pfp.evidence.base import EvidenceSet, Request
from pfp.evidence.hits import Hits
from pfp.evidence.lineage import Lineage
from pfp.external import diamond
from pfp.external.esm import BY_WIDTH, Esm
from pfp.external.jobs import Runner
from pfp.formats.fasta import as_fasta
from pfp.predictors.catalogue import PREDICTORS
from pfp.predictors.shared.kriging import kriging_weights
from pfp.store.cache import Cache
from pfp.workflows.annotation.rows import may_be_annotated
from pfp.workflows.settings import Data


def test_the_stack_beats_each_predictor_on_new_proteins(example, trained):
    rows = tsv(trained / "out/predictions.tsv")
    assert rows.columns[:5] == ["protein", "term", "score", "name", "aspect"]
    truth = tsv(example_files()[1]).join(rows, on="protein", how="semi")
    own = [name for name, predictor in load_model(trained / "model").predictors.items() if predictor.proposes_terms]
    methods = {name: rows.select("protein", "term", score=name) for name in ("score", *own)}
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
    is_allowed = may_be_annotated(ontology)[~ontology.is_root]
    assert (matrix(rows.filter("called"))[0] != matrix(rows.filter("specific"))[1])[:, is_allowed].nnz == 0
    assert len(tsv(trained / "out/most_specific.tsv")) == rows["specific"].sum() < rows["called"].sum() / 2


def test_the_best_hit_has_the_term(example, trained):
    rows = example.ontology.resolve(tsv(trained / "out/predictions.tsv").drop_nulls("best_hit"))
    assert example.propagated[
        example.proteins["id"].search_sorted(rows["best_hit"]).to_numpy(), rows["index"].to_numpy()
    ].all()
    assert rows["identity"].is_between(0.1, 1).all()


def test_scores_do_not_depend_on_the_rest_of_the_file(trained, tmp_path):
    together, text = (tsv(trained / "out/predictions.tsv"), (trained / "new.fa").read_text().splitlines(keepends=True))
    for part in (text[20:22], text[100:140]):
        alone = annotate(load_model(trained / "model"), write(tmp_path / "part.fa", "".join(part)))
        both = (
            together.join(alone, on="protein", how="semi")
            .join(alone, on=["protein", "term"], how="full")
            .fill_null(0.009)
        )
        assert (both["score"] - both["score_right"]).abs().max() < 0.0011


def test_many_pieces_give_the_same_rows_and_copies_are_searched_once(trained, tmp_path, monkeypatch):
    model, text = load_model(trained / "model"), (trained / "new.fa").read_text()
    monkeypatch.setattr("pfp.evidence.search.LARGEST_PIECE", 200)
    monkeypatch.setattr("pfp.workflows.annotation.annotator.BATCHES_A_PIECE", 1)
    searched, search = [], diamond.search
    monkeypatch.setattr(
        diamond,
        "search",
        lambda queries, *rest, **more: searched.append(len(queries)) or search(queries, *rest, **more),
    )
    rows = annotate(model, [write(tmp_path / f"{name}.fa", text) for name in ("a", "b")])
    assert searched == [150, 150]
    for genome in "ab":
        both = rows.filter(genome=genome).join(tsv(trained / "out/predictions.tsv"), on=["protein", "term"], how="full")
        assert (both["score"].fill_null(0.009) - both["score_right"].fill_null(0.009)).abs().max() < 0.0011
    with pytest.raises(InputError, match="id of an earlier sequence"):
        annotate(model, write(tmp_path / "twice.fa", text + text))


def test_records_that_are_no_proteins_are_named_and_listed(trained, tmp_path):
    protein = "".join((trained / "new.fa").read_text().splitlines(keepends=True)[:6])
    write(tmp_path / "q.fa", f">dna\n{'ACGT' * 20}\n{protein}>gone\nSequence unavailable\n")
    errors = pfp("task=predict", f"model={trained}/model", "query.sequences=q.fa", "out=out", cwd=tmp_path).stderr
    assert re.search(r"(?s)DNA or RNA, and so not annotated: dna.*placeholder, and so not annotated: gone", errors)
    table = tsv(tmp_path / "out/proteins.tsv")
    assert table["protein", "support"][[0, 4]].rows() == [("dna", "none"), ("gone", "none")]
    assert {"dna", "gone"} <= set(tsv(tmp_path / "out/no_call.tsv")["protein"])
    assert not {"dna", "gone"} & set(tsv(tmp_path / "out/predictions.tsv")["protein"])


def test_the_output_folder_and_its_gaf_are_read_back(example, trained, tmp_path):
    pfp("task=predict", "model=model", "query.sequences=new.fa", "format=gaf", f"out={tmp_path}", cwd=trained)
    truth = tsv(example_files()[1]).join(tsv(trained / "out/proteins.tsv"), on="protein", how="semi")
    fmax = [
        evaluate(given, truth, example.ontology, resamples=0).scores["fmax"].to_list()
        for given in (
            trained / "out",
            trained / "out/predictions.tsv",
            tmp_path,
            tsv(tmp_path / "most_specific.tsv").with_columns(score=1),
        )
    ]
    assert fmax[0] == fmax[1] != fmax[2] == fmax[3]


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
    assert 0 < len(silent) == 300 - rows.filter("called")["protein"].n_unique()
    assert rows.filter("called")["score"].min() >= 0.9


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


def test_without_diamond_only_the_example_and_named_predictors_run(trained, tmp_path):
    bare = {"cwd": tmp_path, "env": os.environ | WITHOUT_DIAMOND}
    assert "Without DIAMOND" in pfp("task=predict", "out=out", **bare).stderr
    assert tsv(tmp_path / "out/predictions.tsv")["protein"].n_unique() == 85
    assert "diamond-aligner" in refusal("task=train", *example_keys(), **bare)
    pfp("task=train", *example_keys(), "predictors=[naive,composition]", **bare)
    assert "diamond-aligner" in refusal(
        "task=predict", f"model={trained}/model", f"query.sequences={trained}/new.fa", **bare
    )


def test_alignment_scores_worked_by_hand(tmp_path):
    ontology = Ontology.load(write(tmp_path / "go.obo", TOY_OBO))
    terms = ontology.indices(["GO:0000001", "GO:0000002", "GO:0000003"])

    def evidence(*lengths):
        proteins = pl.DataFrame({"sequence": ["A" * length for length in lengths], "taxon": 562})
        return EvidenceSet(proteins, {"lineage": Lineage.of(np.full(len(lengths), 562), Taxonomy.load(None, {}))})

    dataset = Dataset(
        (known := evidence(200, 80)).proteins, ontology, ontology.matrix([0, 1], terms[1:], 2), evidence=known
    )
    rows = {"query": 0, "subject": [0, 1], "identity": [0.5, 0.8], "length": [100, 50], "bits": [300, 100]}
    hits = Hits.from_rows(pl.DataFrame(rows).with_columns(span="length", evalue=0, stage=0), 1)
    # The weights of alignment_knn are 300 × 50 / 200 and 100 × 40 / 100.
    expected = {"blast": [0.8, 0.5, 0.8], "diamond_score": [1, 0.75, 0.25], "alignment_knn": [1, 75 / 115, 40 / 115]}
    base = BaseLayer({name: PREDICTORS[name]() for name in expected}).fit(dataset, np.arange(2))
    for name, scores in base.term_scores(evidence(100).with_sources({"hits": hits}), terms).items():
        assert scores[0] == pytest.approx(expected[name], abs=1e-6)


def test_a_protein_with_no_evidence_gets_no_rows_and_is_listed(example, tmp_path):
    program("diamond")
    train(example.subset(np.arange(400)), tmp_path, predictors=["blast"])
    write(tmp_path / "odd.fa", ">odd\nMWCHWMCHW\n")
    pfp("task=predict", "model=model", "query.sequences=odd.fa", "out=out", cwd=tmp_path)
    assert (tmp_path / "out/predictions.tsv").read_text().splitlines() == [
        "protein\tterm\tscore\tname\taspect\tcalled\tspecific\tbest_hit\tidentity\tblast"
    ]
    assert (tmp_path / "out/no_call.tsv").read_text() == "protein\nodd\n"


def test_the_embedder_matches_the_reference_and_resumes(tmp_path, monkeypatch):
    need(find_spec("transformers"), "needs the extra embed")
    proteins = load_proteins([shared("swissprot-exp/test_sequences.fasta.gz")]).sort(
        pl.col("sequence").str.len_bytes()
    )[[0, 5, 50, 400, -1]]
    monkeypatch.setattr(embeddings, "SAVE_EVERY", 2)
    embedder = embeddings.Embedder(BY_WIDTH[320], Cache(tmp_path), Runner(2))
    found = embedder.of(proteins).vectors
    expected = embeddings.Embeddings.load(
        shared("swissprot-exp/test_esm2_8m.npz"), Request(proteins, proteins, None)
    ).at(np.arange(5))
    assert (
        (found * expected).sum(axis=1) / np.linalg.norm(found, axis=1) / np.linalg.norm(expected, axis=1)
    ).min() > 0.999
    assert len(list(tmp_path.glob("embeddings/*/*.safetensors"))) == 3
    monkeypatch.setattr(embeddings, "_language_model", None)
    assert (embedder.of(proteins.reverse()).vectors == found[::-1]).all()


def test_onnx_and_pytorch_give_the_same_vectors(example):
    need(find_spec("transformers"), "needs the extra embed")
    from pfp.external.esm.on_torch import TorchEncoder

    esm, proteins = Esm("ESM2_8m", 2), ["M", "MKVXUBZJO", *example.proteins["sequence"].head(2).str.head(200)]
    encoder, tokens = TorchEncoder(esm.checkpoint, "cpu", 2), list(map(esm.checkpoint.tokens, proteins))
    assert np.allclose(found := esm.embed(proteins), encoder.means(tokens), atol=2e-3)
    # As on a GPU.
    encoder.is_half = True
    assert np.allclose(found, encoder.means(tokens), atol=0.02)


def test_a_checkpoint_that_is_not_whole_or_not_esm_is_refused(tmp_path):
    need(find_spec("transformers"), "needs the extra embed")
    import transformers

    transformers.BertConfig().save_pretrained(tmp_path / "bert")
    with pytest.raises(ProgramError, match="is a bert model, not ESM"):
        Esm(str(tmp_path / "bert"), 1)
    transformers.EsmTokenizer.from_pretrained(BY_WIDTH[320]).save_pretrained(tmp_path / "part")
    model = transformers.EsmModel.from_pretrained(BY_WIDTH[320])
    model.save_pretrained(
        tmp_path / "part", state_dict={key: each for key, each in model.state_dict().items() if "layer.5" not in key}
    )
    with pytest.raises(ProgramError, match="of its weights"):
        Esm(str(tmp_path / "part"), 1)


def test_a_model_on_computed_embeddings_annotates_from_sequence_alone(example, tmp_path):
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
    weights, _ = kriging_weights(distances, np.ones((1, 3)), np.full((1, 3), 1e-6), 0.6, 0.5)
    assert weights[0] == pytest.approx([0.25, 0.25, 0.5], abs=1e-4)


def test_cooccurring_terms_are_the_terms_of_a_likely_terms_holders(tmp_path):
    ontology = Ontology.load(write(tmp_path / "go.obo", TOY_OBO))
    left, right, process = ontology.indices(["GO:0000002", "GO:0000003", "GO:0000006"])
    root = ontology.indices(["GO:0000005"])[0]
    # All 27 holders of `left` have `process`, and none of the 27 of `right`.
    terms = [left] * 27 + [right] * 27 + [process] * 27 + [root] * 27
    labels = ontology.propagate(ontology.matrix(np.tile(np.arange(54), 2), terms, 54))
    cooccurrence = Cooccurrence().fit(Dataset(pl.DataFrame({"id": range(54)}), ontology, labels), np.arange(54))
    likely = sparse.coo_array(([0.8, 0.8], ([0, 1], [left, right])), (2, len(ontology)))
    expected = cooccurrence.expected(likely, np.ones(2, bool), ontology.aspect[process])
    assert expected.matrix()[:, [process]].toarray().ravel() == pytest.approx([27 / 30, 0])
