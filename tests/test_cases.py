"""The small files that pfp once misread, each of which stands for a kind of fault."""

import logging

import numpy as np
import polars as pl
import pytest
from helpers import shared

from pfp import Ontology, evaluate, filter_by_tissue
from pfp.data.problem import load_problem
from pfp.data.proteins import load_proteins
from pfp.errors import InputError
from pfp.evidence.base import Request
from pfp.evidence.hits import Hits
from pfp.formats.annotations import read_annotations, read_predictions
from pfp.formats.domains import read_domains
from pfp.formats.expression import read_expression
from pfp.formats.layout import ColumnNames


def case(name):
    return shared(f"../cases/{name}")


@pytest.fixture(scope="module")
def score():
    ontology = Ontology.load(shared("go-basic.obo.gz"))

    def scores(predictions="perfect.tsv", truth="truth.tsv", columns=None, **files):
        files = {key: case(name) for key, name in files.items()}
        return evaluate(case(predictions), case(truth), ontology, resamples=0, columns=columns, **files).scores

    return scores


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"truth": "late_column.tsv"},
        {"truth": "gene_name.emapper.annotations"},
        {"truth": "description.emapper.annotations"},
        {"truth": "annotations.gpad", "predictions": "perfect_prefixed.tsv"},
        {"truth": "annotations.gpad"},
        {"predictions": "perfect_prefixed.tsv"},
        {"truth": "quickgo.tsv"},
        {"truth": "labelled.tsv"},
        {"truth": "folder"},
        {"predictions": "entry"},
        {"predictions": "query_target.tsv", "columns": {"protein": "query"}},
        {"predictions": "gene_name.emapper.annotations"},
    ],
    ids=str,
)
def test_perfect_in_three_aspects(score, files):
    scores = score(**files)
    assert (scores["fmax"].to_list(), scores["proteins"].max()) == ([1, 1, 1], 240)


def test_the_score_is_scored_and_never_the_label(score):
    assert score("label_and_score.tsv")["fmax"].min() < 1
    assert score("label_and_score.tsv")["fmax_threshold"].max() <= 0.6


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"truth": "late_not.tsv"}, "line 1: .*header"),
        ({"truth": "with_from.tsv"}, "line 1: .*header"),
        ({"truth": "faulty_first_row.tsv"}, "line 1: 'GO 0016301' is not a term id"),
        ({"predictions": "query_target.tsv"}, "'query' or 'target'; choose with columns.protein"),
        ({"predictions": "bare_terms.tsv"}, "line 2: '0016301' is not a term id"),
        ({"ia": "ia_one_aspect.tsv"}, "no weight for"),
        ({"ia": "ia_two_numbers.tsv"}, "columns.weight"),
        ({"known": "known_other_ids.tsv"}, "known terms for 0 of the 240"),
    ],
    ids=str,
)
def test_refused(score, files, cause):
    with pytest.raises(InputError, match=cause):
        score(**files)


def test_tables_of_features():
    assert load_problem(case("row_numbers.csv")).features.shape == (200, 2)
    assert np.bincount(load_problem(case("missing_labels.csv"), "yes").labels + 1)[1] == 50
    assert len(load_problem(case("hash_cell.csv")).ids) == 200
    for name, cause in {"percent.csv": "line 2: '41%'", "overlong_row.csv": "line 402: .*more cells"}.items():
        with pytest.raises(InputError, match=cause):
            load_problem(case(name))


def test_records_that_are_no_proteins_are_named(caplog):
    assert len(load_proteins([case("keratin_last.fasta")])) == 2
    with caplog.at_level(logging.INFO, "pfp"):
        assert "dna" not in load_proteins([case("dna_record.fasta")])["id"]
        assert len(load_proteins([case("unavailable.fasta")])) == 1
    assert "set aside: dna." in caplog.text
    assert "ENSG00000000003|ENST00000000003" in caplog.text


def test_kaggles_headers_give_the_taxon():
    assert load_proteins([case("kaggle_targets.fasta")])["taxon"].to_list() == [9606, 10090]


def test_ids_that_mmseqs2_shortens():
    queries, subjects = load_proteins([case("short_ids/queries.fasta")]), pl.DataFrame({"id": ["G3XD12", "G3XD23"]})
    hits = Hits.load(case("short_ids/hits.m8"), Request(queries, subjects, None))
    assert (hits.query.tolist(), hits.subject.tolist(), hits.identity.tolist()) == ([0, 1], [0, 1], [1, 1])


def test_a_conditional_link_does_not_hold_everywhere(tmp_path):
    files = {"expression": "expression_gtex.tsv.gz", "samples": "samples_gtex.tsv", "anatomy": "uberon.obo.gz"}
    tissues = {key: shared(f"human/{name}") for key, name in files.items()}
    predictions, links = case("conditional_link/predictions.tsv"), case("conditional_link/links.tsv")
    filter_by_tissue(predictions, shared("go-basic.obo.gz"), tmp_path, links=links, **tissues)
    kept = set(pl.read_csv(tmp_path / "predictions.tsv", separator="\t")["protein"])
    assert kept - {"RHO"} == {"CRX", "NRL", "PDE6A"}


@pytest.mark.parametrize("name", ["row_annotation.gct", "column_annotation.gct"])
def test_gct_counts_its_annotations(name):
    table = read_expression(case(name))
    assert (table.ids.rows(), table.samples) == ([("G1", "A"), ("G2", "B")], ["liver", "brain"])
    assert table.tpm.tolist() == [[1.5, 2], [3, 4.5]]


def test_hmmsearch_run_in_a_folder_named_after_hmmscan():
    assert read_domains(case("hmmsearch.domtbl")).rows() == [("P00001", "PF00001", 4, 56)]


@pytest.mark.parametrize(
    ("name", "score"),
    {
        "bakta.tsv": 1,
        "blast2go.annot": 1,
        "deepfri.csv": 0.9,
        "interproscan.tsv": 1,
        "pannzer.out": 0.8,
        "trinotate.xls": 1,
    }.items(),
)
def test_other_tools_files(name, score):
    rows = pl.concat(read_annotations(case(f"tools/{name}")))
    assert rows.filter(protein="A8DYQ1")["term"].to_list() == ["GO:0005886", "GO:0006950", "GO:0016020", "GO:0016021"]
    assert not rows["negated"].any()
    predictions = pl.concat(read_predictions(case(f"tools/{name}")))
    assert predictions.drop("line").rows() == [(*row, score) for row in rows["protein", "term"].rows()]


def test_hpos_frequency_is_no_term():
    path = case("tools/hpo_genes_to_phenotype.txt")
    assert pl.concat(read_annotations(path))["protein", "term"].rows() == [
        (f"10{n}", f"HP:000100{n}") for n in range(7)
    ]
    assert next(read_annotations(path, ColumnNames({"protein": "gene_symbol"})))["protein"][0] == "S100"
