import numpy as np
import polars as pl
import pytest
from helpers import TOY_OBO, example_files, shared, write

from pfp.data.labels import select_terms, size_class, term_labels
from pfp.data.loading import load_dataset
from pfp.data.ontology import Ontology
from pfp.errors import InputError
from pfp.formats.id_map import read_id_map
from pfp.metrics.accretion import information_accretion

ROWS = [
    ("leaf", "GO:0000004", "IDA", ""),
    ("left", "GO:0000020", "ISS", ""),
    ("right", "GO:0000008", "HDA", ""),
    ("root", "GO:0000001", "TAS", ""),
    ("denied", "GO:0000004", "IDA", "NOT|enables"),
    ("guessed", "GO:0000004", "IEA", ""),
    ("nodata", "GO:0000001", "ND", ""),
    ("stale", "GO:0000007", "IDA", ""),
    ("process", "GO:0000006", "IDA", ""),
]


def toy(folder, evidence, rename=str, id_map=None):
    fasta = write(folder / "a.fa", "".join(f">{row[0]}\nMKE{'F' * index}\n" for index, row in enumerate(ROWS)))
    table = "protein\tterm\tevidence\tqualifier\n" + "".join(
        "\t".join([rename(row[0]), *row[1:]]) + "\n" for row in ROWS
    )
    return load_dataset(
        [fasta], [write(folder / "a.tsv", table)], Ontology.load(write(folder / "a.obo", TOY_OBO)), evidence, id_map
    )


def labels_of(dataset, term, **options):
    labels = next(term_labels(dataset, dataset.ontology.indices([term]), **options))
    return [set(dataset.proteins["id"].filter(labels == value)) for value in (1, -1)]


def test_positives_and_left_out_proteins(tmp_path):
    dataset = toy(tmp_path, "paper")
    assert labels_of(dataset, "GO:0000004") == [{"leaf"}, {"left", "root"}]
    assert labels_of(dataset, "GO:0000002") == [{"leaf", "left"}, {"root"}]
    # part_of counts within an aspect; regulates and links between aspects do not.
    assert labels_of(dataset, "GO:0000003") == [{"leaf"}, {"root"}]
    assert labels_of(dataset, "GO:0000006") == [{"process"}, set()]
    assert labels_of(dataset, "GO:0000003", drop_unannotated=True)[1] == {
        "root",
        "right",
        "denied",
        "guessed",
        "nodata",
        "stale",
    }
    assert "3 have an evidence code that does not count (HDA, IEA, ND); 1 say that" in dataset.notes[1]
    assert "1 name an obsolete term" in dataset.notes[1]


@pytest.mark.parametrize(
    ("evidence", "positives"),
    [("experimental", {"leaf", "right"}), ("all", {"leaf", "right", "guessed"}), (["IEA"], {"guessed"})],
)
def test_evidence_sets(tmp_path, evidence, positives):
    assert labels_of(toy(tmp_path, evidence), "GO:0000003")[0] == positives


def test_other_ids_need_a_map(tmp_path):
    with pytest.raises(InputError, match=r"only 0 of 4 annotated ids .* data.id_map"):
        toy(tmp_path, "paper", "gene_{}".format)
    id_map = read_id_map(write(tmp_path / "map", "".join(f"gene_{row[0]},{row[0]}\n" for row in ROWS)))
    assert labels_of(toy(tmp_path, "paper", "gene_{}".format, id_map), "GO:0000002")[0] == {"leaf", "left"}


def test_entry_names_versions_and_isoforms(tmp_path):
    fasta = write(
        tmp_path / "a.fa",
        ">sp|P12345|ONE_HUMAN\nMKE\n>sp|P12345-2|ONE_HUMAN\nMKEE\n>sp|Q12345|TWO_HUMAN\nMKF\n>NP_000001.2\nMKQ\n",
    )
    table = write(tmp_path / "a.tsv", "UniProtKB:P12345-3 GO:0000002\ntwo_human GO:0000002\nNP_000001 GO:0000002\n")
    dataset = load_dataset([fasta], [table], Ontology.load(write(tmp_path / "a.obo", TOY_OBO)))
    assert labels_of(dataset, "GO:0000002")[0] == set(dataset.proteins["id"]) == {"P12345", "Q12345", "NP_000001.2"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            ("name: left", "is_a: GO:0000004"),
            "cycle GO:000000[24] → GO:000000[24] → GO:000000[24]; take another release",
        ),
        (("is_a: GO:0000005", "is_a: GO:0000099"), "absent"),
    ],
)
def test_broken_ontologies(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        Ontology.load(write(tmp_path / "a.obo", TOY_OBO.replace(*change)))


def test_ancestors_and_levels_agree_with_goatools(example, tmp_path):
    import gzip

    from goatools.godag.go_tasks import get_go2ancestors
    from goatools.obo_parser import GODag

    dag = GODag(
        str(write(tmp_path / "go.obo", gzip.decompress(example_files()[2].read_bytes()))), {"relationship"}, prt=None
    )
    ontology, expected = example.ontology, get_go2ancestors(set(dag.values()), {"part_of"})
    for index, found in enumerate(ontology.lineages(range(len(ontology))).tolil().rows):
        term = dag[ontology.ids[index]]
        within = {other for other in expected.get(term.id, ()) if dag[other].namespace == term.namespace}
        assert {ontology.ids[other] for other in found} == within | {term.id}
        assert ontology.level[index] == term.level


def test_information_accretion(example):
    held, parents = example.propagated.toarray() > 0, example.ontology.parents.tolil().rows
    expected = [
        -np.log2((held[:, term].sum() + 1) / (held[:, above].all(axis=1).sum() + 1)) if above else 0
        for term, above in enumerate(parents)
    ]
    np.testing.assert_allclose(information_accretion(example.propagated, example.ontology), expected, atol=1e-12)


def test_the_term_rule_on_bacteria19():
    ontology = Ontology.load(shared("go-basic.obo.gz"))
    dataset = load_dataset(
        [shared("bacteria19/proteins.fasta.gz")], [shared("bacteria19/annotations.tsv.gz")], ontology
    )
    terms = select_terms(dataset, [ontology.aspect_index("MF"), ontology.aspect_index("BP")], 201, None)
    sizes = pl.Series(map(size_class, np.bincount(dataset.propagated.indices)[terms]))
    assert dict(sizes.value_counts().iter_rows()) == {"small": 202, "medium": 71, "large": 128}
