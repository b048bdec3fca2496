"""The study's protocol, through the Python API."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import QUICK as QUICK_KEYS
from helpers import TERMS, example_files, example_keys, fitted, pfp, program, shared, tsv, write
from sklearn.naive_bayes import MultinomialNB
from threadpoolctl import threadpool_limits

from pfp.data.folds import Split
from pfp.evidence.clusters import homologue_pairs
from pfp.evidence.search import all_against_all, among_copies
from pfp.external.jobs import Runner
from pfp.formats.fasta import as_fasta
from pfp.learners import Logistic, NaiveBayes
from pfp.metrics.term_centric import quality
from pfp.model.folder import load_model
from pfp.store.cache import Cache
from pfp.workflows.annotation.train import PerTerm, Trainer, Training
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Bags, Data
from pfp.workflows.study.pieces import Pieces
from pfp.workflows.study.plan import ALGORITHM_VERSION
from pfp.workflows.study.prepare import prepare
from pfp.workflows.study.run import run_study
from pfp.workflows.study.settings import FoldScheme, Study, Terms

EXAMPLE = Data().with_example()
QUICK = Study(EXAMPLE, Terms(TERMS), FoldScheme(outer=3, inner=2), Bags(2))
LIGHT = replace(QUICK, terms=Terms(TERMS[:1]), learners={"nb": NaiveBayes()}, ensembles=["mean"])
PINNED = {
    **{"nb": 1.64467, "lr": 1.75877, "sgd": 1.76125, "vp": 1.68945},
    **{"ab": 1.47635, "c45": 1.40061, "lb": 1.46295, "rt": 1.32523},
    **{"rf": 1.55525, "ripper": 1.34691, "part": 1.38291, "knn": 1.5672},
    **{"mean": 1.72645, "ces": 1.73894, "stack_lr": 1.7749, "stack_nb": 1.76007},
    **{"stack_rf": 1.74697, "stack_sgd": 1.7616, "stack_ab": 1.73058, "stack_lb": 1.72887},
    **{"stack_dt": 1.36951, "stack_knn": 1.56646},
}


def results(study, folder, threads=1):
    run_study(study, folder / "out", folder / "cache", threads)
    return (folder / "out/results.tsv").read_text()


def pieces_of(study, folder):
    return Pieces(prepare(study, folder / "out", Cache(folder / "cache"), 2))


def test_results_are_those_of_the_saved_scores(example_study):
    table = tsv(example_study[0] / "results.tsv")
    assert table.columns == [
        "term",
        "name",
        "aspect",
        "level",
        "positives",
        "negatives",
        "method",
        "kind",
        "fmax",
        "auprc",
        "auroc",
        "delta_fmax",
    ]
    assert table.group_by("term", "kind").len().select("kind", "len").unique().sort("kind").rows() == [
        ("base", 12),
        ("ensemble", 10),
    ]
    rows = table.filter(term="GO:0006412")
    scores = pl.read_parquet(example_study[0] / "terms/GO_0006412.parquet")
    assert (len(scores), scores["label"].null_count(), scores.drop("label").null_count().sum_horizontal().item()) == (
        3000,
        598,
        0,
    )
    counted = scores.drop_nulls()
    assert rows["fmax"].to_list() == pytest.approx(
        [quality(counted["label"], counted[name]).fmax for name in rows["method"]], abs=1e-6
    )
    assert rows.filter(kind="base")["delta_fmax"].max() == 0
    assert table.filter(method="stack_lr")["delta_fmax"].mean() > 0


def test_scores_change_only_with_the_algorithm_version(quick_results):
    """If this fails after a change to a learner, raise ALGORITHM_VERSION, or caches will serve old scores."""
    rows = pl.read_csv(quick_results.encode(), separator="\t")
    sums = dict(rows.group_by("method", maintain_order=True).agg(pl.col("auroc").sum().round(5)).rows())
    assert (ALGORITHM_VERSION, len(sums)) == (4, 22)
    # The last digits of what is fitted by descent depend on the processor.
    assert sums == pytest.approx(PINNED, abs=2e-4)


def test_one_worker_gives_what_two_gave(quick_results, tmp_path):
    assert results(QUICK, tmp_path) == quick_results


def test_a_term_alone_on_three_workers_gives_what_it_gave_among_others(quick_results, tmp_path):
    alone = results(replace(QUICK, terms=Terms(TERMS[1:])), tmp_path, 3).splitlines()[1:]
    assert alone == [line for line in quick_results.splitlines() if line.startswith(TERMS[1])]


def test_one_file_a_species_gives_the_same(example, quick_results, tmp_path):
    annotations = tsv(EXAMPLE.annotations)
    (folder := tmp_path / "species").mkdir()
    for (taxon,), part in example.proteins.reverse().group_by("taxon"):
        write(folder / f"{taxon}.fasta", as_fasta(part["word"], part["sequence"]))
        annotations.filter(pl.col("protein").is_in(part["id"].implode())).write_csv(folder / f"{taxon}.csv")
    assert results(replace(QUICK, data=Data(folder, f"{folder}/*.csv", EXAMPLE.ontology)), tmp_path, 2) == quick_results


def test_shuffled_labels_leave_nothing_to_find(example, tmp_path):
    shuffled = example.proteins["sequence"].gather(np.random.default_rng(0).permutation(len(example.proteins)))
    data = replace(EXAMPLE, sequences=write(tmp_path / "a.fa", as_fasta(example.proteins["id"], shuffled)))
    table = run_study(
        Study(data, Terms(example_files()[0].with_name("terms.txt"))), tmp_path / "out", tmp_path / "cache"
    )
    means = table.group_by("method").agg(pl.col("auroc").mean(), pl.len())
    assert (len(means), means["len"].min()) == (22, 6)
    assert (means["auroc"] - 0.5).abs().max() < 0.03


def test_a_test_folds_labels_reach_none_of_its_models(tmp_path):
    pieces = pieces_of(QUICK, tmp_path)

    def scores(term, fold):
        with threadpool_limits(1):
            bases = [pieces.base(term, split, "wait") for split in pieces.folds.splits(fold)]
            return [
                array.tolist()
                for piece in (*bases, pieces.ensembles(term, fold, bases, "wait"))
                for _, array in sorted(piece.arrays.items())
            ]

    term = pieces.plan.terms[1]
    before = scores(term, 0), scores(term, 1)
    pieces.labels = np.where(
        pieces.folds.outer == 0, np.random.default_rng(0).integers(-1, 2, pieces.labels.shape), pieces.labels
    )
    assert scores(replace(term, key="changed"), 0) == before[0]
    assert scores(replace(term, key="changed"), 1) != before[1]


def spans(pieces, groups):
    splits = [split for fold in range(len(pieces.fold_names)) for split in pieces.folds.splits(fold)]
    return any(np.intersect1d(*(groups[rows] for rows in pieces.folds.rows(split))).size for split in splits)


def test_identical_sequences_never_span_a_split(example, tmp_path):
    # Copies from across the list, and so from other species.
    sequences = example.proteins["sequence"].gather(np.arange(3000) % 2500)
    headers = example.proteins.select(pl.format("{} OX={}", "id", "taxon")).to_series()
    data = replace(EXAMPLE, sequences=write(tmp_path / "a.fa", as_fasta(headers, sequences)))
    for kind in ("random", "species"):
        assert not spans(
            pieces_of(replace(LIGHT, data=data, folds=FoldScheme(kind)), tmp_path / kind), sequences.to_numpy()
        )


def test_no_species_spans_a_split(example, tmp_path):
    study = replace(LIGHT, folds=FoldScheme("species"))
    assert not spans(pieces_of(study, tmp_path), example.proteins["taxon"].to_numpy())
    assert spans(pieces_of(LIGHT, tmp_path / "random"), example.proteins["taxon"].to_numpy())


def test_no_given_cluster_spans_a_split(example, tmp_path):
    groups = np.random.default_rng(0).integers(0, 200, 3000)
    example.proteins.select("id", cluster=groups).write_csv(tmp_path / "clusters.csv")
    assert not spans(
        pieces_of(replace(LIGHT, folds=FoldScheme("cluster", groups=tmp_path / "clusters.csv")), tmp_path), groups
    )


def test_cluster_folds_part_no_homologues_and_alignment_sees_only_training_folds(example, tmp_path):
    program("diamond")
    study = replace(LIGHT, features=["alignment"], folds=FoldScheme("cluster", identity=0.0))
    pieces, lengths = pieces_of(study, tmp_path), example.proteins["sequence"].str.len_bytes().to_numpy()
    sequences = example.proteins["sequence"]
    hits = among_copies(all_against_all(sequences, pieces.plan.cache, Runner(2)), sequences)
    first, second = homologue_pairs(hits, lengths, 0.0)
    assert (first != second).sum() > 1000
    assert (pieces.folds.outer[first] == pieces.folds.outer[second]).all()
    assert (pieces.folds.inner[:, first] == pieces.folds.inner[:, second]).all()

    pieces = Pieces(prepare(replace(study, folds=FoldScheme()), tmp_path / "random", pieces.plan.cache, 2))
    (training, test), labels = pieces.folds.rows(Split(0)), pieces.labels[0]
    usable = np.isin(hits.subject, training) & (labels[hits.subject] == 1)
    # It draws on the best fifty hits that are annotated in the aspect.
    voters = np.isin(hits.subject, training) & example.aspects[2].annotated[hits.subject]
    usable[voters] &= hits.where(voters).ranks < 50
    expected = [hits.identity[usable & (hits.query == row)].max(initial=0) for row in test]
    assert pieces.base(pieces.plan.terms[0], Split(0), "wait").arrays[
        pieces.plan.bases[0].key
    ].tolist() == pytest.approx(expected, abs=1e-6)


def test_further_feature_sets_are_further_base_predictors(example, tmp_path):
    ids = example.proteins["id"]
    holds = example.propagated[:, example.ontology.indices(TERMS[:1])].toarray()[:, 0]
    vectors = np.random.default_rng(0).normal(size=(3000, 4)) + 2 * holds[:, None]
    np.savez(tmp_path / "e.npz", ids=ids.to_list()[::-1], embeddings=vectors[::-1])
    pl.DataFrame(vectors).with_columns(protein=ids).reverse().write_csv(tmp_path / "f.csv")
    pl.DataFrame({"protein": ids, "domain": np.where(holds, "PF1", "PF2"), "start": 1, "end": 9}).write_csv(
        tmp_path / "d.csv"
    )
    data = replace(EXAMPLE, embeddings=tmp_path / "e.npz", features=tmp_path / "f.csv", domains=tmp_path / "d.csv")
    study = replace(LIGHT, data=data, features=["3mers", "2mers", "embeddings", "table", "domains"])
    auroc = dict(run_study(study, tmp_path / "out", tmp_path / "cache", 1)["method", "auroc"].iter_rows())
    assert list(auroc) == ["nb", "nb@2mers", "nb@embeddings", "nb@table", "nb@domains", "mean"]
    assert min(auroc["nb@embeddings"], auroc["nb@table"], auroc["nb@domains"]) > 0.97


def test_the_cache_serves_what_is_unchanged_and_nothing_else(tmp_path):
    def refitted(name, **changes):
        run_study(replace(LIGHT, **changes), tmp_path / name, tmp_path / "cache", 1)
        return sum(
            int(piece.split(": ")[1].split()[0]) for _, piece in fitted(tmp_path / name) if piece.startswith("split")
        )

    assert refitted("first", learners={"nb": NaiveBayes(), "lr": Logistic()}) == 18
    assert refitted("again") == refitted("ensembles", ensembles=["ces", "stack_nb"]) == 0
    assert refitted("thirteenth", learners={"nb": NaiveBayes(), "mine": MultinomialNB()}) == 9
    assert (
        refitted("parameter", learners={"lr": Logistic(C=1)})
        == refitted("seed", seed=1)
        == refitted("bags", bags=Bags(2, True))
        == 9
    )
    tsv(EXAMPLE.annotations).filter(pl.col("term") != TERMS[0]).write_csv(tmp_path / "fewer.csv")
    assert refitted("labels", data=replace(EXAMPLE, annotations=tmp_path / "fewer.csv")) == 9


def test_an_arff_table_keeps_its_own_folds(tmp_path):
    table = run_study(
        Study(Data(table=shared("wild/coexpression.arff.gz")), bags=Bags(2)), tmp_path / "out", tmp_path / "cache", 1
    )
    assert (len(table), table["positives"][0]) == (22, 16)
    assert set(pl.read_parquet(tmp_path / "out/terms/coexpression.parquet")["fold"]) == {
        "10000",
        "10001",
        "10002",
        "10003",
        "10004",
    }


def test_predictors_and_the_stack_are_ranked_beside_the_learners(example, tmp_path):
    program("diamond")
    holds = example.propagated[:, example.ontology.indices(TERMS[:1])].toarray()[:, 0]
    pl.DataFrame({"protein": example.proteins["id"], "term": TERMS[0], "score": 0.1 + 0.8 * holds}).write_csv(
        tmp_path / "s.csv"
    )
    keys = ("predictors=[alignment_knn,naive,stack]", "folds=cluster", "data.scores.oracle=s.csv", "learners=[nb,lr]")
    pfp("+experiment=stacking", "-m", *example_keys(), *keys, *QUICK_KEYS, "folds.outer=2", "out=out", cwd=tmp_path)
    table = tsv(tmp_path / "out/results.tsv").filter(term=TERMS[0])
    fmax = dict(table.filter(kind="predictor")["method", "fmax"].rows())
    assert list(fmax) == ["naive", "alignment_knn", "outside@oracle", "stack"]
    assert fmax["naive"] < fmax["alignment_knn"] < fmax["stack"] - 0.1 < fmax["outside@oracle"] == 1
    assert table.filter(kind="base")["delta_fmax"].max() == 0
    assert "alignment_knn" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(("features", "kind"), [(["3mers"], "random"), (["2mers", "alignment"], "cluster")])
def test_a_saved_winner_gives_the_scores_of_the_studys_ensemble(example, tmp_path, features, kind):
    program("diamond")
    learners, scheme = {"nb": NaiveBayes(), "lr": Logistic()}, FoldScheme(kind, outer=2, inner=2)
    study = replace(LIGHT, features=features, folds=scheme, learners=learners, ensembles=["stack_lr"])
    run_study(study, tmp_path / "out", tmp_path / "cache", 1)
    tested = pl.read_parquet(tmp_path / "out/terms" / f"{TERMS[0].replace(':', '_')}.parquet")
    per_term = PerTerm(study.terms, features, learners, "stack_lr", study.bags)
    settings = Training(EXAMPLE, predictors=["term_ensemble"], stack=False, folds=scheme, per_term=per_term)
    fitting = Trainer(settings, example, Inputs(Cache(tmp_path / "cache")), Runner(1)).fitting()
    training, test = (np.flatnonzero(flags) for flags in (tested["fold"] != "1", tested["fold"] == "1"))
    evidence = fitting.model.dataset.evidence_of(test)
    replace(fitting, rows=training).run().save(tmp_path / "model")
    scores = load_model(tmp_path / "model").base.term_scores(evidence, example.ontology.indices(TERMS[:1]))
    np.testing.assert_allclose(scores["term_ensemble"][:, 0], tested.filter(fold="1")["stack_lr"], atol=0.0021)
