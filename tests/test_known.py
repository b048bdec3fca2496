"""Known terms: as evidence, hidden in training, and in a CAFA entry."""

import gzip
import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import FIXTURES, example_files, pfp, program, refusal, sequences, tsv, write

from pfp import annotate, enter_cafa, evaluate, load_model, predict, train
from pfp.data.loading import load_dataset
from pfp.ensembles.rescaling import rescaled
from pfp.errors import InputError
from pfp.evidence.hiding import SITUATIONS, hide_annotations, hide_aspects
from pfp.evidence.known import Known, reference_rows, term_counts
from pfp.external.jobs import Runner
from pfp.formats.cafa_folder import read_cafa_folder
from pfp.formats.fasta import as_fasta
from pfp.store.cache import Cache
from pfp.workflows.annotation.train import Trainer, Training
from pfp.workflows.inputs import Inputs


def pairs(dataset, matrix=None):
    found = (dataset.direct if matrix is None else matrix).tocoo()
    terms = pl.Series(dataset.ontology.ids).gather(found.col)
    return pl.DataFrame({"protein": dataset.proteins["id"].gather(found.row), "term": terms})


@pytest.fixture(scope="module")
def timeline(example):
    """Half the example, each row with an evidence code, and `is_gain` if it is for the future to find.

    A tenth of the proteins gain all their terms, and the others some. Half of all terms are also electronic.
    """
    half = example.subset(np.flatnonzero(example.sequence_groups % 2 == 0))
    rows, random = pairs(half), np.random.default_rng(0)
    is_new = pl.col("protein").rank("dense") % 10 == 0
    rows = rows.with_columns(
        is_new=is_new, is_gain=is_new | pl.Series(random.random(len(rows)) < 0.1), evidence=pl.lit("IDA")
    )
    electronic = rows.sample(fraction=0.5, seed=0).with_columns(is_gain=False, evidence=pl.lit("IEA"))
    return half, pl.concat([rows, electronic])


def write_training(folder, timeline, ontology, has_header):
    half, rows = timeline
    folder.mkdir(parents=True)
    known = rows.filter(is_gain=False, evidence="IDA")
    proteins = half.proteins.filter(pl.col("id").is_in(known["protein"].implode()))
    write(folder / "train_sequences.fasta", as_fasta(proteins["word"], proteins["sequence"]))
    known.select(EntryID="protein", term="term", aspect=pl.lit("F")).write_csv(
        folder / "train_terms.tsv", separator="\t"
    )
    taxa = proteins.select(EntryID="id", taxonomyID="taxon")
    taxa.write_csv(folder / "train_taxonomy.tsv", separator="\t", include_header=has_header)
    write(folder / ontology, gzip.decompress(example_files()[2].read_bytes()))


def kaggle_folder(folder, timeline, targets="Test"):
    proteins = timeline[0].proteins
    write_training(folder / "Train", timeline, "go-basic.obo", has_header=targets != "Test")
    (folder / targets).mkdir()
    headers = proteins["id"] + " " + proteins["taxon"].cast(str)
    write(folder / targets / "testsuperset.fasta", as_fasta(headers, proteins["sequence"]))
    write(folder / targets / "testsuperset-taxon-list.tsv", "ID\tSpecies\n83333\tEscherichia coli (strain K12)\n")
    write(folder / "IA.tsv", "GO:0005215\t2.5\n")
    write(folder / "sample_submission.tsv", "P00350\tGO:0005215\t0.123\nP00350\tText\t0.123\tIt binds.\n")
    return folder


def lafa_folder(folder, timeline):
    half, rows = timeline
    write_training(release := folder / "JunOct", timeline, "go-basic-20250601.obo", has_header=False)
    headers = half.proteins["word"] + " OX=" + half.proteins["taxon"].cast(str)
    write(release / "test_sequences.fasta", as_fasta(headers, half.proteins["sequence"]))
    write(release / "blast_results.tsv", "P00350\tP00350\t0.0\t468\t100.0\t468\n")
    lines = [
        f"UniProtKB\t{protein}\tx\tenables\t{term}\tGO_REF:1\t{code}\t\tF\t\t\tprotein\ttaxon:2\t"
        f"20{10 + number % 15}0101\tUniProt\t\t"
        for number, (protein, term, code) in enumerate(rows.filter(is_gain=False)["protein", "term", "evidence"].rows())
    ]
    write(
        release / "goa_uniprot_sprot.gaf.226.gz", gzip.compress("\n".join(["!gaf-version: 2.2", *lines, ""]).encode())
    )
    return folder


@pytest.fixture(scope="module")
def entered(timeline, tmp_path_factory):
    """A folder with LAFA's `data`, and the entry made from it in `out`."""
    program("diamond")
    lafa_folder((folder := tmp_path_factory.mktemp("lafa")) / "data", timeline)
    write(folder / "printed", pfp("+experiment=cafa", "cafa.folder=data", "out=out", cwd=folder).stdout)
    return folder


def submitted(out):
    return tsv(out / "submission.tsv", has_header=False, new_columns=["protein", "term", "score"])


def implied(rows, half):
    found = half.ontology.resolve(rows).join(half.proteins.select(protein="id").with_row_index("row"), on="protein")
    return pairs(half, half.ontology.propagate(half.ontology.matrix(found["row"], found["index"], len(half))))


def check_entry(out, timeline):
    half, rows = timeline
    found, known = submitted(out), rows.filter(is_gain=False, evidence="IDA")
    assert found["protein"].n_unique() > 0.95 * len(half)
    assert found["score"].is_between(0.001, 1).all()
    assert found.join(implied(known, half), on=["protein", "term"]).is_empty()
    assert set(tsv(out / "validation.tsv")["situation"]) == {"NK", "LK", "PK"}
    assert fmax(found, rows.filter("is_gain", is_new=False), known, half) > 0.6


def fmax(predictions, truth, known, half):
    options = {} if known is None else {"known": known["protein", "term"]}
    result = evaluate(
        predictions["protein", "term", "score"], truth["protein", "term"], half.ontology, resamples=0, **options
    )
    return result.summary["fmax"][0]


def test_one_command_enters_lafa(entered, timeline):
    check_entry(entered / "out", timeline)
    assert "all in the aspect (LK)" in (entered / "out/report.html").read_text()
    assert "PK" in (entered / "printed").read_text()
    before = (entered / "out/model/model.json").stat().st_mtime_ns, submitted(entered / "out")
    pfp("+experiment=cafa", "cafa.folder=data", "out=out", cwd=entered)
    assert (entered / "out/model/model.json").stat().st_mtime_ns == before[0]
    assert submitted(entered / "out").equals(before[1])
    assert "from a different run" in refusal("+experiment=cafa", "cafa.folder=data", "out=out", "seed=1", cwd=entered)


def test_one_call_enters_kaggle(timeline, tmp_path):
    program("diamond")
    entry = enter_cafa(kaggle_folder(tmp_path / "data", timeline), tmp_path / "out", held_out=400)
    assert entry.files == ["submission.tsv", "validation.tsv"]
    check_entry(tmp_path / "out", timeline)


def test_a_folder_is_read_by_its_names(timeline, tmp_path):
    older = kaggle_folder(tmp_path / "cafa5", timeline, targets="Test (Targets)")
    assert read_cafa_folder(older).targets == older / "Test (Targets)/testsuperset.fasta"
    releases = lafa_folder(tmp_path / "lafa", timeline)
    shutil.copytree(releases / "JunOct", releases / "OctDec")
    with pytest.raises(InputError, match=r"both JunOct/train_sequences\.fasta and OctDec/.*one release"):
        read_cafa_folder(releases)
    (older / "Train/train_terms.tsv").unlink()
    assert "holds no train_terms.tsv" in refusal("+experiment=cafa", f"cafa.folder={older}")
    assert "cafa.folder is missing" in refusal("+experiment=cafa")


def test_known_terms_are_marked_and_help(entered, timeline):
    (half, rows), model = timeline, load_model(entered / "out/model")
    targets, goa = (entered / "data/JunOct" / name for name in ("test_sequences.fasta", "goa_uniprot_sprot.gaf.226.gz"))
    aided, unaided = (annotate(model, targets, known=known) for known in (goa, "none"))
    known = rows.filter(is_gain=False, evidence="IDA")
    marked = aided.filter(new=False)
    roots = np.array(half.ontology.ids)[half.ontology.is_root].tolist()
    assert set(marked["protein", "term"].rows()) == set(
        implied(known, half).filter(~pl.col("term").is_in(roots)).rows()
    )
    assert (marked["score"] == 1).all()
    assert "new" not in unaided.columns
    partly, newly = (rows.filter("is_gain", is_new=flag) for flag in (False, True))
    assert fmax(aided, partly, known, half) > fmax(unaided, partly, known, half) + 0.1
    assert fmax(aided, newly, None, half) > fmax(unaided, newly, None, half) + 0.05


def test_a_query_in_the_reference_brings_its_terms_and_is_not_its_own_hit(entered):
    model = load_model(entered / "out/model")
    proteins = model.dataset.proteins.head(300)
    itself, aided = (annotate(model, sequences(proteins), taxon=2, known=known) for known in ("none", None))
    assert set(aided.filter(new=False)["protein"]) == set(proteins["id"])
    # Those that only find themselves.
    alone = itself.group_by("protein").agg(is_alone=(pl.col("best_hit") == pl.col("protein")).all()).filter("is_alone")
    votes = [
        rows.join(alone, on="protein").group_by("protein").agg(pl.col("alignment_knn").max())
        for rows in (itself, aided)
    ]
    assert (votes[0]["alignment_knn"] == 1).all()
    assert (votes[1]["alignment_knn"] == 0).sum() > 50


def test_which_queries_are_in_the_reference():
    columns = ("id", "sequence", "taxon")
    reference = pl.DataFrame(
        [("P00001", "AAA", 1), ("gene1", "CCC", 1), ("P00003", "DDD", 1), ("P00004", "DDD", 1)], columns, orient="row"
    )
    cases = {
        ("P00001", "revised", None): 0,
        ("P00001-2", "isoform", 1): -1,
        ("P99999", "AAA", 1): -1,
        ("T10000001", "AAA", 1): 0,
        ("T20000001", "AAA", 2): -1,
        ("T10000002", "DDD", 1): -1,
        ("gene1", "CCC", None): 1,
        ("gene1", "another genome's", 1): -1,
    }
    assert reference_rows(pl.DataFrame(list(cases), columns, orient="row"), reference, None).tolist() == list(
        cases.values()
    )


def test_any_model_takes_known_terms(trained, example, tmp_path):
    known = pairs(example).group_by("protein").first()
    result = predict(
        trained / "model", tmp_path, sequences=trained / "new.fa", known=known, format=["tsv", "gaf", "kaggle"]
    )
    rows, given = tsv(result.out / "predictions.tsv"), set(known.rows())
    assert rows.filter(new=False)["called"].mean() > 0.9
    assert given & set(rows.filter(new=False)["protein", "term"].rows())
    assert not given & set(submitted(result.out)["protein", "term"].rows())
    assert not given & set(tsv(result.out / "predictions.gaf", has_header=False, comment_prefix="!")[:, [1, 4]].rows())
    with pytest.raises(InputError, match="known terms for 0 of"):
        annotate(trained / "model", trained / "new.fa", known=known.with_columns(protein="x" + pl.col("protein")))


def test_a_model_from_before_known_terms_only_marks_them(caplog):
    stored = FIXTURES / "model-format-1"
    evidence = {"hits": stored / "hits.tsv", "embeddings": stored / "embeddings.npz", "domains": stored / "domains.tsv"}
    evidence = {name: file for name, file in evidence.items() if file.exists()}
    before = annotate(stored / "model", stored / "queries.fasta", **evidence)
    known = before.sort("score").head(1)["protein", "term"]
    with caplog.at_level("INFO", "pfp"):
        after = annotate(stored / "model", stored / "queries.fasta", known=known, **evidence)
    assert "are marked, and are no evidence" in caplog.text
    assert after.join(known, on=["protein", "term"])["score", "new"].rows() == [(1, False)]
    assert after.filter("new").join(before, on=["protein", "term", "score"], how="anti").is_empty()


def test_a_model_that_could_hide_nothing_still_scores_proteins_with_known_terms(example):
    one_each = pairs(example.subset(np.arange(600))).group_by("protein").first()
    model = train(example_files()[0], one_each, example_files()[2], predictors=["naive", "composition", "known_terms"])
    queries = sequences(example.proteins.head(5))
    aided, unaided = (annotate(model, queries, known=known) for known in (one_each, None))
    assert len(aided.filter("new")) > 20
    assert aided.filter("new").join(unaided, on=["protein", "term", "score"], how="anti").is_empty()


class TestHiding:
    @pytest.mark.parametrize("seed", range(3))
    def test_each_situation_leaves_what_it_should(self, example, seed):
        rows, random, ontology = np.arange(0, len(example), 2), np.random.default_rng(seed), example.ontology
        whole = term_counts(example.propagated[rows], ontology)
        known = {name: hide(example, rows, random).labels for name, hide in SITUATIONS.items()}
        assert not any((each > example.propagated[rows]).nnz for each in known.values())
        assert known["NK"].nnz == 0
        left = {name: term_counts(each, ontology) for name, each in known.items()}
        assert ((left["LK"] > 0).sum(axis=0) < (whole > 0).sum(axis=0).clip(1)).all()
        assert ((left["PK"] > 0) == (whole > 0)).all()
        assert 0.2 < (left["PK"] < whole)[whole > 0].mean() < 0.9

    def test_the_newest_go_first(self, example):
        rows = pairs(example).with_columns(evidence=pl.lit("IDA"))
        # The later a term stands in the ontology, the newer it is; no term implies one that stands later.
        dated = example.ontology.resolve(rows).with_columns(
            date=pl.date(2000, 1, 1) + pl.duration(days=pl.col("index"))
        )
        dataset = load_dataset(
            [example_files()[0]], [dated.select(*rows.columns, pl.col("date").cast(str))], example.ontology
        )
        everyone = np.flatnonzero(np.diff(dataset.direct.indptr) > 0)
        for hide in (hide_aspects, hide_annotations):
            known, direct = (
                hide(dataset, everyone, np.random.default_rng(0)).labels.tocoo(),
                dataset.direct[everyone].tocoo(),
            )
            is_known = np.asarray(known.tocsr()[direct.row, direct.col]) > 0
            table = pl.DataFrame(
                {
                    "row": direct.row,
                    "term": direct.col,
                    "aspect": example.ontology.aspect[direct.col],
                    "known": is_known,
                }
            )
            assert table.select((pl.col("known").cast(int).diff().over("row", "aspect") <= 0).all()).item()
            if hide is hide_aspects:
                assert not table.group_by("row").last()["known"].any()

    def test_a_hidden_annotation_reaches_the_stack_by_no_route(self, timeline, tmp_path):
        """Every protein has an identical twin with the same annotations, and hits itself and that twin."""
        program("diamond")
        few = timeline[0].subset(np.arange(500))
        twice = few.subset(np.tile(np.arange(len(few)), 2)).with_columns(id=pl.int_range(pl.len()).cast(str))
        vectors = np.tile(np.random.default_rng(0).normal(size=(len(few), 8)), (2, 1))
        np.savez(tmp_path / "e.npz", ids=twice.proteins["id"].to_list(), embeddings=vectors)
        settings = Training(replace(Training().data, embeddings=tmp_path / "e.npz", evidence=None), "cafa")

        def held_out(dataset):
            fitting = Trainer(settings, dataset, Inputs(Cache(tmp_path)), Runner(1)).fitting()
            return fitting, fitting.held_out(fitting.holdout()).stack[0]

        def stack_input(dataset):
            fitting, part = held_out(dataset)
            stack, base = fitting.model.known_stack, part.model.base
            evidence = part.evidence.with_sources({Known.kind: known})
            stack.name_features(scored := base.score(evidence), evidence, base)
            found = stack.candidates(scored, evidence, base)
            assert {"alignment_knn.score", "embedding_knn.score", "with_known.across", "known_knn.score"} <= {
                *found.features
            }
            return found.matrix(stack.features_, slice(0, len(found.rows)), {})

        def with_other_terms(is_changed):
            direct = dataset.direct.tocoo()
            terms = np.where(is_changed(direct.row, direct.col), np.roll(direct.col, 1000), direct.col)
            return replace(dataset, direct=dataset.ontology.matrix(direct.row, terms, len(dataset)).astype(np.uint8))

        fitting, part = held_out(twice)
        dataset, known = (
            fitting.model.dataset,
            part.hidden(hide_annotations, np.random.default_rng(0)).evidence[Known.kind],
        )
        hidden = (dataset.propagated[part.rows] > known.labels).tocoo()
        is_hidden = np.zeros((len(dataset) // 2, len(dataset.ontology)), dtype=bool)
        is_hidden[part.rows[hidden.row] % len(is_hidden), hidden.col] = True
        assert is_hidden.sum() > 100
        before = stack_input(dataset)
        assert np.array_equal(
            stack_input(with_other_terms(lambda rows, terms: is_hidden[rows % len(is_hidden), terms])), before
        )
        assert not np.array_equal(
            stack_input(with_other_terms(lambda rows, _: rows == part.model.base.rows[0])), before
        )


@pytest.mark.parametrize("seed", range(4))
def test_rescaling_follows_its_formula_and_keeps_each_proteins_order(seed):
    random = np.random.default_rng(seed)
    chances, groups = random.integers(1, 21, 300) / 20 * random.random(), random.integers(12, size=300)
    found = rescaled(chances, groups, 0.65)
    for group in range(12):
        places = np.flatnonzero(groups == group)
        places, odds = places[np.argsort(-chances[places], kind="stable")], np.inf
        for rank, place in enumerate(places, start=1):
            cut = chances[places[:rank]].mean() * min(0.65, 1 / (1 + (rank / chances[places].sum()) ** 0.5))
            odds = min(odds, chances[place] / (1.001 - chances[place]) / (cut / (1 - cut)) / 2)
            assert found[place] == pytest.approx(odds / (1 + odds))
