import os
from collections import defaultdict
from math import hypot

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import TOY_OBO, pfp, refusal, shared, tsv, write
from sklearn.metrics import average_precision_score, roc_auc_score

from pfp import Ontology, evaluate
from pfp.errors import InputError
from pfp.metrics.bootstrap import resample_counts
from pfp.store.digest import derive_seed

# cafaeval's columns, and pfp's.
COLUMNS = {
    "n": "covered",
    "cov": "coverage",
    "pr": "precision",
    "rc": "recall",
    "f": "f",
    "tp": "tp",
    "mi": "mi",
    "ru": "ru",
    "s": "s",
}
COLUMNS |= {"pr_micro": "micro_precision", "rc_micro": "micro_recall", "f_micro": "micro_f"}


class World:
    """A random ontology with truth, known terms, weights and predictions."""

    def __init__(self, seed, decimals=2):
        random = np.random.default_rng(seed)
        self.ids = [f"GO:{index + 1:07}" for index in random.permutation(60)]
        self.aspect = {term: f"aspect_{index % 2}" for index, term in enumerate(self.ids)}
        earlier = {term: self.ids[index % 2 : index : 2] for index, term in enumerate(self.ids)}
        self.parents = {
            term: set(random.choice(above, 2).tolist()) if above else set() for term, above in earlier.items()
        }
        self.ia = {term: float(random.choice([0, random.random() * 4, 1])) for term in self.ids}

        def rows(count, proteins):
            return [(f"P{random.integers(proteins)}", str(random.choice(self.ids))) for _ in range(count)]

        self.truth, self.known = rows(90, 40), rows(40, 40)
        self.predictions = [
            (*row, round(random.random(), decimals)) for row in rows(500, 36) + rows(50, 60) + self.truth[:40]
        ]

    def obo(self):
        links = ("is_a: {}\n", "relationship: part_of {} ! name\n")
        return "".join(
            f"[Term]\nid: {term}\nname: {term}\nnamespace: {self.aspect[term]}\nalt_id: GO:9{term[4:]}\n"
            + "".join(link.format(parent) for link, parent in zip(links, sorted(self.parents[term]), strict=False))
            + "\n"
            for term in sorted(self.ids)
        )

    def evaluate(self, known=False, **options):
        edges = [(term, parent, self.aspect[term]) for term in self.ids for parent in self.parents[term] or [None]]
        tables = [
            pl.DataFrame(rows, orient="row", infer_schema_length=None)
            for rows in (self.predictions, self.truth, edges, list(self.ia.items()), self.known)
        ]
        return evaluate(*tables[:3], ia=tables[3], known=tables[4] if known else None, **{"resamples": 0} | options)

    def propagated(self, scores, fill=False):
        scores = {term: score for term, score in scores.items() if score > 0}
        own = set(scores) if fill else ()
        for term in reversed(self.ids):
            for parent in self.parents[term] if term in scores else ():
                if parent not in own:
                    scores[parent] = max(scores.get(parent, 0), scores[term])
        return scores

    def held(self, rows, protein):
        return set(self.propagated({term: 1 for name, term in rows if name == protein}))

    def twin(
        self,
        aspect,
        steps=100,
        roots=False,
        fill=False,
        mean=False,
        most=999,
        known=False,
        partial=False,
        terms=None,
        proteins=None,
    ):
        """Fmax, weighted Fmax, Smin and coverage, straight from the definitions."""
        counted = {term for term in terms or self.ids if self.aspect[term] == aspect and (roots or self.parents[term])}
        cases = []
        for protein in proteins or {protein for protein, _ in self.truth}:
            live = counted - (self.held(self.known, protein) if known else set())
            repeats = defaultdict(list)
            for name, term, score in self.predictions:
                if (
                    name == protein
                    and self.aspect[term] == aspect
                    and (any(repeats[term]) or sum(map(any, repeats.values())) < most)
                ):
                    repeats[term].append(score)
            merged = {
                term: round(np.mean(scores), 12) if mean else max(scores) for term, scores in repeats.items() if scores
            }
            if true := self.held(self.truth, protein) & live:
                cases.append(
                    (true, {term: score for term, score in self.propagated(merged, fill).items() if term in live})
                )
        coverage = np.mean([bool(scores) for _, scores in cases])
        cases = [case for case in cases if case[1] or not partial]

        def at(threshold, weigh):
            sums = [
                (weigh(true & (called := {t for t in scores if scores[t] >= threshold})), weigh(called), weigh(true))
                for true, scores in cases
            ]
            precision = np.mean([hits / called for hits, called, _ in sums if called] or [0])
            recall = np.mean([hits / true if true else 0 for hits, _, true in sums])
            ru, mi = np.mean([(true - hits, called - hits) for hits, called, true in sums], axis=0)
            return 2 * precision * recall / (precision + recall or 1), hypot(ru, mi)

        grid = [step / steps for step in range(1, steps + 1)]
        weighted = [
            at(threshold, lambda terms: sum(self.ia[term] for term in terms if self.parents[term]))
            for threshold in grid
        ]
        return (
            max(at(threshold, len)[0] for threshold in grid),
            max(f for f, _ in weighted),
            min(s for _, s in weighted),
            coverage,
        )


def assert_equals_cafaeval(obo, methods, truth, ia, flags=None, **options):
    from cafaeval.evaluation import cafa_eval

    theirs, best = cafa_eval(str(obo), str(methods), str(truth), ia=str(ia), n_cpu=2, **flags or {})
    ours = evaluate(methods, truth, obo, ia=ia, preset="cafaeval", resamples=0, **options)
    theirs, curves = theirs.sort_index(), ours.curves.sort("method", "aspect", "threshold")
    assert [(name.removesuffix(".tsv"), *rest) for name, *rest in theirs.index] == curves[
        "method", "aspect", "threshold"
    ].rows()
    for their_name, name in COLUMNS.items():
        np.testing.assert_allclose(curves[name], theirs[their_name], rtol=0, atol=1e-6, err_msg=name)
        np.testing.assert_allclose(curves[f"w{name}"], theirs[f"{their_name}_w"], rtol=0, atol=1e-6, err_msg=f"w{name}")
    for name, theirs_name in {"fmax": "f", "wfmax": "f_w", "unweighted_smin": "s"}.items():
        np.testing.assert_allclose(
            ours.scores.sort("method", "aspect")[name], best[theirs_name][theirs_name], atol=1e-6
        )


def lines(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("seed", "flags", "options"),
    [
        *((seed, {}, {}) for seed in range(5)),
        (5, {"prop": "fill", "th_step": 0.001}, {"propagation": "fill", "step": 0.001}),
        (6, {"norm": "pred"}, {"norm": "pred"}),
        (7, {"norm": "gt"}, {"norm": "gt"}),
    ],
)
def test_every_point_equals_cafaevals_on_random_ontologies(tmp_path, seed, flags, options):
    world = World(seed, 2 + seed % 2)
    (tmp_path / "methods").mkdir()
    strays = [("P1", "GO:7777777", 0.5), *((protein, f"GO:9{term[4:]}", 0.77) for protein, term in world.truth[-9:])]
    write(tmp_path / "methods/a.tsv", lines(world.predictions + strays))
    files = write(tmp_path / "truth", lines(world.truth)), write(tmp_path / "ia", lines(world.ia.items()))
    assert_equals_cafaeval(write(tmp_path / "go.obo", world.obo()), tmp_path / "methods", *files, flags, **options)


def test_every_point_equals_cafaevals_on_real_proteins(tmp_path):
    names = ("go-basic.obo.gz", "swissprot-exp/test_terms.tsv.gz", "swissprot-exp/IA.tsv.gz")
    from prediction_files import naive, noisy, unpacked

    obo, truth, ia = (unpacked(shared(name), tmp_path) for name in names)
    (methods := tmp_path / "methods").mkdir()
    # cafaeval takes a minute for every thousand proteins. benchmarks/evaluator.py runs it on more.
    tsv(truth).filter(pl.col("EntryID").rank("dense") % 6 == 0).write_csv(truth, separator="\t")
    ontology = Ontology.load(obo)
    for name, rows in {
        "naive": naive(tsv(truth)["EntryID"].unique(), ontology, 200),
        "noisy": noisy(tsv(truth), ontology, 30, 0),
    }.items():
        rows.write_csv(methods / f"{name}.tsv", separator="\t", include_header=False)
    assert_equals_cafaeval(obo, methods, truth, ia)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("options", "definition"),
    [
        ({}, {}),
        ({"preset": "cafa2"}, {"mean": True}),
        ({"preset": "cafa5", "max_terms": 4}, {"steps": 1000, "roots": True, "fill": True, "most": 4}),
        ({"known": True}, {"known": True}),
        ({"known": True, "mode": "partial"}, {"known": True, "partial": True}),
        (
            {"terms": [f"GO:{index:07}" for index in range(1, 30)]},
            {"terms": [f"GO:{index:07}" for index in range(1, 30)]},
        ),
    ],
)
def test_presets_agree_with_the_definitions(seed, options, definition):
    world = World(seed, 2 + seed)
    for aspect, *found in world.evaluate(**options).scores["aspect", "fmax", "wfmax", "smin", "coverage"].rows():
        assert found == pytest.approx(world.twin(aspect, **definition))


def test_groups_are_scored_as_benchmarks_of_their_own():
    world, members = World(0), [f"P{index}" for index in range(15)]
    scores = world.evaluate(groups={"protein": members, "species": ["first"] * 15}).scores
    assert scores["subset"].to_list() == ["all", "first"] * 2
    for aspect, *found in scores.filter(subset="first")["aspect", "fmax", "wfmax", "smin", "coverage"].rows():
        assert found == pytest.approx(world.twin(aspect, proteins=members))


def test_an_interval_is_that_of_scoring_each_resample_anew():
    world = World(1)
    proteins = sorted({protein for protein, _ in world.truth})
    counts = resample_counts(len(proteins), 8, derive_seed(0, "resamples", "all"))
    twins = np.array([world.twin("aspect_0", proteins=np.repeat(proteins, row).tolist()) for row in counts])
    row = world.evaluate(resamples=8, confidence=0.5).scores.row(0, named=True)
    for name, values in zip(("fmax", "wfmax", "smin"), twins.T, strict=False):
        assert [row[f"{name}_low"], row[f"{name}_high"]] == pytest.approx(np.quantile(values, [0.25, 0.75]), abs=1e-4)


@pytest.fixture
def toy(tmp_path):
    return Ontology.load(write(tmp_path / "go.obo", TOY_OBO))


def test_a_case_worked_by_hand(toy):
    # A has leaf, left and right; B has left. At 0.6, A is called left (1/1, 1/3) and B right (0/1, 0/1).
    # At 0.3, both are called all three: precision (1 + 1/3) / 2 and recall 1, so F is 0.8.
    truth = pd.DataFrame({"protein": ["A", "B"], "term": ["GO:0000004", "GO:0000002"]})
    rows = [("A", "GO:0000020", 0.6), ("A", "GO:0000004", 0.3), ("B", "GO:0000003", 0.6), ("B", "GO:0000004", 0.3)]
    strays = [("A", "GO:0000008", 1), ("A", "GO:0000099", 1), ("A", "GO:0000006", 1), ("C", "GO:0000002", 1)]
    predictions = pd.DataFrame(rows + strays, columns=["protein", "term", "score"])
    ia = {"term": ["GO:0000002", "GO:0000003", "GO:0000004"], "ia": [1, 2, 4]}
    result = evaluate(predictions, truth, toy, ia=ia)
    # Smin is at 0.3 too: nothing is missed, and B's wrong terms weigh 2 + 4, over two proteins.
    assert result.scores["fmax", "wfmax", "smin", "coverage"].row(0) == pytest.approx(
        (0.8, 2 * (4 / 7) / (11 / 7), 3, 1)
    )
    assert result.curves.filter(threshold=0.6)["precision", "recall"].row(0) == pytest.approx((1 / 2, 1 / 6))
    assert result.counts.row(0)[1:] == (8, 4, 1, 1, 1, 1, 1, 1)
    # Knowing left leaves B nothing to find, and A just leaf and right, which it is called at 0.3.
    partial = evaluate(predictions, truth, toy, known={"protein": ["A", "B"], "term": ["GO:0000002"] * 2})
    assert partial.scores["fmax", "proteins"].row(0) == (1, 1)


def test_only_cafaevals_preset_lets_a_score_miss_its_own_threshold(toy):
    tables = (
        pl.DataFrame({"protein": "A", "term": "GO:0000002", "score": 0.06}),
        pl.DataFrame({"protein": "A", "term": "GO:0000002"}),
    )
    covered = [len(evaluate(*tables, toy, preset=preset).curves.filter(coverage=1)) for preset in ("cafa3", "cafaeval")]
    assert covered == [6, 5]
    assert evaluate(tables[0].with_columns(score=0.0), tables[1], toy, preset="cafaeval").scores["fmax"].item() == 0
    with pytest.raises(InputError, match="predictions for 0 of the 1 proteins"):
        evaluate(tables[0].with_columns(protein=pl.lit("a")), tables[1], toy)


def test_term_centric_scores_match_scikit_learn():
    world = World(2)
    terms = world.evaluate().terms
    assert len(terms) > 3
    for aspect, term, auprc, auroc in terms["aspect", "term", "auprc", "auroc"].rows():
        held = {protein: world.held(world.truth, protein) for protein, _ in world.truth}
        proteins = [
            protein for protein in held if any(world.aspect[t] == aspect and world.parents[t] for t in held[protein])
        ]
        rows = sorted(world.predictions, key=lambda row: row[2])
        scores = [
            world.propagated({t: score for name, t, score in rows if name == protein}).get(term, 0)
            for protein in proteins
        ]
        labels = [term in held[protein] for protein in proteins]
        assert (auprc, auroc) == pytest.approx((average_precision_score(labels, scores), roc_auc_score(labels, scores)))


def test_a_folder_of_formats_is_compared_in_pairs(tmp_path):
    world = World(3)
    (methods := tmp_path / "methods").mkdir()
    rows = [row for row in world.predictions if row[2]]
    write(
        methods / "cafa3.txt",
        "AUTHOR x\nMODEL 1\nKEYWORDS a, b.\nACCURACY 1 PR=0.75; RC=0.31\n" + lines(rows).replace("\t", " ") + "END\n",
    )
    write(methods / "kaggle.tsv", lines([rows[0], ("P1", "Text", 0.5, "Binds, it seems"), *rows[1:]]))
    pl.DataFrame(rows, ["protein", "term", "score"], orient="row").write_parquet(methods / "columns.parquet")
    write(methods / "perfect.tsv", "protein\tterm\tscore\tname\n" + lines((*row, 1, "a name") for row in world.truth))
    keys = (
        "task=evaluate",
        f"data.ontology={write(tmp_path / 'go.obo', world.obo())}",
        f"truth={write(tmp_path / 'truth', lines(world.truth))}",
    )
    pfp(*keys, "predictions=methods", "out=out", cwd=tmp_path)
    scores, pairs = tsv(tmp_path / "out/scores.tsv"), tsv(tmp_path / "out/comparisons.tsv")
    assert scores.columns[:7] == ["method", "aspect", "subset", "fmax", "wfmax", "smin", "coverage"]
    assert scores.filter(pl.col("method") != "perfect").drop("method").n_unique() == 2
    assert pairs.filter(method="cafa3", other="kaggle")["difference", "low", "high", "p"].unique().rows() == [
        (0, 0, 0, 1)
    ]
    assert pairs.filter(other="perfect")["high"].max() < 0
    write(methods / "wrong.tsv", lines([rows[0], ("P1", world.ids[3], 87)]))
    assert "wrong.tsv, line 2: the score must be" in refusal(*keys, "predictions=methods", cwd=tmp_path)


def test_ids_match_exactly_apart_from_a_prefix_or_through_a_map(toy):
    truth = pl.DataFrame({"protein": ["UniProtKB:P11111", "P22222", "P33333", "P44444"], "term": "GO:0000002"})
    predictions = pl.DataFrame({"protein": ["P11111", "DB:P22222", "p33333", "gene"], "term": "GO:0000002", "score": 1})
    assert evaluate(predictions, truth, toy).scores["coverage"].item() == 0.5
    id_map = {"gene": ["gene", "gene"], "protein": ["P33333", "P44444"]}
    assert evaluate(predictions, truth, toy, id_map=id_map).scores["coverage"].item() == 1


def test_inputs_that_cover_nearly_nothing_are_refused(toy):
    truth = pl.DataFrame({"protein": [f"P{number}" for number in range(50)], "term": "GO:0000004"})
    predictions = truth.with_columns(score=1)
    for changes, cause in [
        ({"predictions": predictions.head(1)}, "predictions for 1 of the 50"),
        ({"predictions": predictions.with_columns(term=pl.lit("GO:7777777"))}, "ontology lacks"),
        ({"truth": truth.with_columns(term=pl.lit("HP:0000004"))}, "no annotation is left"),
        ({"ia": {"term": ["GO:0000004"], "ia": [1]}}, "no weight for 2 of the truth's 3 terms"),
        ({"groups": {"protein": ["Q1"], "group": ["a"]}}, "a group for 0 of the 50"),
    ]:
        with pytest.raises(InputError, match=cause):
            evaluate(**{"predictions": predictions, "truth": truth, "ontology": toy} | changes)
    assert evaluate(predictions.head(1), truth, toy, mode="partial").scores["fmax"].item() == 1


def test_a_folder_names_what_it_skips_and_a_file_may_have_any_name(tmp_path):
    (methods := tmp_path / "methods/more").mkdir(parents=True)
    write(methods.with_name("notes.md"), "notes")
    write(methods.with_name(os.fsdecode(b"caf\xe9.tsv")), "P1\tGO:0000002\t1\n")
    truth = write(tmp_path / os.fsdecode(b"v\xe9rit\xe9"), "P1\tGO:0000002\n")
    keys = f"data.ontology={write(tmp_path / 'go.obo', TOY_OBO)}", f"truth={truth}", "predictions=methods"
    assert "skipped more/, notes.md" in pfp("task=evaluate", *keys, "out=out", cwd=tmp_path).stderr
    assert tsv(tmp_path / "out/scores.tsv")["method", "fmax"].rows() == [("caf\ufffd", 1)]
