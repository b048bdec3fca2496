import gzip
import random

import numpy as np
import polars as pl
import pytest
from helpers import TOY_OBO, shared, write

from pfp.data.ontology import Ontology
from pfp.data.problem import load_problem
from pfp.data.proteins import load_proteins
from pfp.errors import InputError
from pfp.formats.accretion import read_accretion
from pfp.formats.annotations import read_annotations, read_predictions
from pfp.formats.domains import read_domains
from pfp.formats.expression import read_expression
from pfp.formats.files import find_files
from pfp.formats.groups import read_groups
from pfp.formats.hits import read_hits
from pfp.formats.id_map import read_id_map
from pfp.formats.links import read_links, read_samples
from pfp.formats.taxa import read_taxa
from pfp.formats.tsv import write_table
from pfp.formats.vectors import read_vectors

FASTA = ">sp|P1|ONE_ECOLI First OS=Escherichia coli OX=562 GN=a\nMKVLEF\nQQ\n>2 second\nMPEPTIDE\n"
GAF = "".join(
    f"DB\t{protein}\tsym\t{qualifier}\tGO:0000002\tPMID:1\tIDA\t\tF\ta, b; c\t\tprotein\ttaxon:562\t20200101\tDB\t\t\n"
    for protein, qualifier in (("P1", "enables"), ("P2", "NOT|enables"))
)
ARFF = (
    "@relation r\n@attribute a numeric\n@attribute 'b c' real\n@attribute class {neg,pos}\n@data\n1.5,0,pos\n0,?,neg\n"
)


def problem(path):
    found = load_problem(path)
    order = np.argsort(-found.labels)
    return np.nan_to_num(found.features.toarray(), nan=-9)[order].tolist(), found.labels[order].tolist()


def expression(path):
    found = read_expression(path)
    return list(map(str.lower, found.samples)), found.ids[:, 0].to_list(), np.nan_to_num(found.tpm, nan=-9).tolist()


READERS = {
    "fasta": (FASTA, lambda path: load_proteins([path])["id", "taxon", "sequence"].rows()),
    "obo": (TOY_OBO, lambda path: Ontology.load(path).parents.toarray().tolist()),
    "gaf": (GAF, lambda path: pl.concat(read_annotations(path)).drop("line").rows()),
    "arff": (ARFF, problem),
}
TABLES = {
    "annotations": ("protein\tterm\tevidence\nP1\tGO:0000002\tIDA\n007\tGO:0000003\tIEA\n", READERS["gaf"][1]),
    "predictions": (
        "protein\tterm\tscore\nP1\tGO:0000002\t0.5\nP2\tGO:0000003\t1\n",
        lambda path: pl.concat(read_predictions(path)).drop("line").rows(),
    ),
    "accretion": ("term\tia\nGO:0000002\t1.5\nGO:0000003\t0\n", lambda path: read_accretion(path).rows()),
    "groups": ("protein\tspecies\nP1\t562\nP2\t9606\n", lambda path: read_groups(path).drop("line").rows()),
    "domains": (
        "protein\tdomain\tstart\tend\nP1\tPF1\t1\t50\nP1\tPF2\t60\t90\n",
        lambda path: read_domains(path).rows(),
    ),
    "hits": (
        "q\ts\tpident\tlength\tbits\nP1\tP2\t55.5\t100\t80.5\nP2\tP1\t30\t90\t40\n",
        lambda path: read_hits(path).rows(),
    ),
    "expression": ("gene\tliver\tbrain\nE1\t2.5\t0\nE2\t1234.5\t7\n", expression),
    "samples": (
        "sample\tuberon\nliver\tUBERON:0002107\nbrain\tUBERON:0000955\n",
        lambda path: read_samples(path).rows(),
    ),
    "links": (
        "go\tuberon\nGO:0000002\tUBERON:0002107\nGO:0000003\tUBERON:0000955\n",
        lambda path: read_links(path).rows(),
    ),
    "id map": ("from\tto\nE1\tP1\nE2\tP2\n", lambda path: read_id_map(path)["id"].tail(4).to_list()),
    "taxa": ("taxon\tdomain\n7\tBacteria\n8\tarchaea\n", lambda path: read_taxa(path, ["bacteria", "archaea"]).rows()),
    "features": ("id\ta\tb\tlabel\nx\t1.5\t0\t1\ny\t0\t2\t0\n", problem),
}
SAVED = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n"),
    "title": lambda text: "Supplementary Table 1\n" + text,
    "no last newline": lambda text: text.rstrip("\n"),
}
EXPORTED = {
    "commas": lambda text: text.replace("\t", ","),
    "semicolons and decimal commas": lambda text: text.replace("\t", ";").replace(".", ","),
    "spaces": lambda text: text.replace("\t", "  "),
    "quotes": lambda text: "".join('"' + line.replace("\t", '","') + '"\n' for line in text.splitlines()),
    "padded": lambda text: text.replace("\t", " \t "),
    "capital header": lambda text: text.split("\n", 1)[0].upper() + "\n" + text.split("\n", 1)[1],
    "rows of separators": lambda text: text + "\t\t\n",
}


@pytest.mark.parametrize(
    ("kind", "change"),
    [(kind, change) for kind in READERS | TABLES for change in [*SAVED, *(EXPORTED if kind in TABLES else ())]],
)
def test_files_as_people_save_them(tmp_path, kind, change):
    text, read = (READERS | TABLES)[kind]
    clean = read(write(tmp_path / f"clean.{kind}", text))
    assert len(clean) >= 2
    assert read(write(tmp_path / f"saved.{kind}", (SAVED | EXPORTED)[change](text))) == clean


@pytest.mark.parametrize("kind", [*READERS, *TABLES])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html><p>404", "web page"),
        ("P1".encode("utf-16"), "UTF-8"),
        (gzip.compress(b"P1\n" * 999)[:-9], "cannot be read"),
        (b"\x28\xb5\x2f\xfd" + b"\xff" * 40, "cannot be read"),
        (b"PK\x03\x04" + bytes(40), "zip file"),
    ],
    ids=range(6),
)
def test_unusable_files_name_their_cause(tmp_path, kind, content, cause):
    if (kind, content) == ("hits", b""):
        assert read_hits(write(tmp_path / "none", content)).is_empty()
        return
    with pytest.raises(InputError, match=cause):
        (READERS | TABLES)[kind][1](write(tmp_path / f"file.{kind}", content))


@pytest.mark.parametrize("kind", [*READERS, *TABLES])
def test_mangled_files_are_read_or_refused(tmp_path, kind):
    (text, read), chance, refused = (READERS | TABLES)[kind], random.Random(0), 0
    for _ in range(150):
        letters = list(text)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(letters) + 1)
            letters[at : at + chance.choice([0, 1, 1, 12])] = chance.choice(["", *"\t\n,;\"'{}> #!-9e:é[", "1e999"])
        try:
            read(write(tmp_path / f"file.{kind}", "".join(letters)))
        except InputError:
            refused += 1
    assert 0 < refused < 150


def test_fasta_values(tmp_path):
    read = READERS["fasta"][1]
    assert read(write(tmp_path / "a", FASTA)) == [("2", None, "MPEPTIDE"), ("P1", 562, "MKVLEFQQ")]
    assert read(write(tmp_path / "b", ">a\nmk v*\n>b\nM-K*E.\n>a\nMKV\n")) == [("a", None, "MKV"), ("b", None, "MKXE")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (">a\nMKV\n>a\nMKE\n", "line 3: a names two different"),
        (">a\nMKE\n>b\n>c\nMKE\n", "line 3: 'b' has no sequence"),
        (">a\n" + "ACGT" * 20, "looks like DNA"),
        (">a\n" + "E" * 1_000_001, "longer than the limit"),
        (">a\n" + "E" * 40_000_000, "longer than the limit"),
    ],
    ids=range(5),
)
def test_bad_fasta(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        load_proteins([write(tmp_path / "a", text)])


@pytest.mark.parametrize(
    "text",
    [
        "P1\tGO:0000002;GO:0000003\n",
        'P1,"go:0000002,GO_0000003"\n',
        "term\tprotein\nGO:0000002|GO:0000003\tP1\n",
        "Entry\tGene Ontology (GO)\nP0\t\nP1\ta [GO:0000002]; b [GO:0000003]\n",
    ],
)
def test_several_terms_in_a_row(tmp_path, text):
    rows = pl.concat(read_annotations(write(tmp_path / "a", text)))
    assert rows["protein", "term"].rows() == [("P1", "GO:0000002"), ("P1", "GO:0000003")]


@pytest.mark.parametrize("score", ["1.5", "-0.1", "high", "nan", ""])
def test_a_bad_score_names_its_line(tmp_path, score):
    with pytest.raises(InputError, match="line 4: the score must be a number from 0 to 1"):
        list(read_predictions(write(tmp_path / "a", f"P1\tGO:0000002\t0.5\n\n# note\nP2\tGO:0000002\t{score}\n")))


def test_a_faulty_first_row_is_not_taken_for_a_title(tmp_path):
    with pytest.raises(InputError, match="line 2: 'kinase' is not a term id"):
        list(read_annotations(write(tmp_path / "a", "protein\tterm\nP1\tkinase\nP2\tGO:0000002\n")))


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("expression", "gene\tliver\nE1\t2.5\nE2\t1,234\n", "line 3: .*thousands separator"),
        (
            "expression",
            "gene\tliver\n-\tTPM\nE1\t2.5\nE2\t3\n",
            "line 2: 'TPM' in the column 'liver' is no plain number",
        ),
        ("expression", "gene\tliver\nE1\t1\nE2\t2\nE3\tinf\n", "line 4: expected TPM"),
        ("features", "a\tb\tlabel\n1\t1,234\t1\n2\t7\t0\n", "line 2: .*thousands separator"),
        ("domains", "P1\tPF1\t1,005\t1,150\n", "line 1: .*plain whole numbers"),
        ("domains", "P1\tPF1\t1.005\t1.150\n", "line 1: .*plain whole numbers"),
    ],
)
def test_doubtful_numbers_are_refused(tmp_path, kind, text, cause):
    with pytest.raises(InputError, match=cause):
        TABLES[kind][1](write(tmp_path / "a", text))


@pytest.mark.parametrize(
    ("text", "tpm"),
    [
        ("gene;liver\nE1;0,5\nE2;1,250\nE3;2\n", 0.5),
        ("gene\tliver\nE1\tNA\nE2\t1.25\nE3\t2\n", -9),
        ("liver,gene\n0.5,E1\n1.25,E2\n2,E3\n", 0.5),
    ],
)
def test_expression_with_decimal_commas_a_gap_or_its_ids_last(tmp_path, text, tpm):
    assert expression(write(tmp_path / "a", text)) == (["liver"], ["E1", "E2", "E3"], [[tpm], [1.25], [2]])


def test_line_numbers_hold_across_blocks(tmp_path):
    with pytest.raises(InputError, match="line 600001"):
        list(
            read_predictions(
                write(tmp_path / "a", "P1\tGO:0000002\t0.5\n\n" * 300_000 + "P" * 10**7 + "\tGO:0000002\t7\n")
            )
        )


def test_parquet_predictions_keep_their_decimals(tmp_path):
    pl.DataFrame({"score": pl.Series([0.7], dtype=pl.Float32), "term": "GO:0000002", "protein": "P1"}).write_parquet(
        tmp_path / "a.parquet"
    )
    assert TABLES["predictions"][1](tmp_path / "a.parquet") == [("P1", "GO:0000002", 0.7)]


def test_sparse_arff_and_parquet_tables(tmp_path):
    expected = [[1.5, 0], [0, -9]], [1, 0]
    pl.DataFrame({"a": [1.5, 0], "b": [0, None], "label": [True, False]}).write_parquet(tmp_path / "a.parquet")
    sparse = write(tmp_path / "sparse.arff", ARFF.split("@data")[0] + "@DATA\n{0 1.5, 2 pos}\n{1 ?}\n")
    weighted = write(
        tmp_path / "weighted", ARFF.replace("pos\n", "pos, {2} % twice\n").replace("0,?,neg", "{1 ?}, {0.5}")
    )
    assert problem(weighted) == expected
    assert problem(write(tmp_path / "a.arff", ARFF)) == problem(sparse) == problem(tmp_path / "a.parquet") == expected


def test_domains_from_interproscan_and_hmmer(tmp_path):
    scan = (
        f"P1\t{'a' * 32}\t99\tPfam\tPF00001\tname\t5\t50\t1e-9\tT\t01-01-2020\n"
        f"P1\t{'a' * 32}\t99\tSMART\tSM1\tname\t5\t50\t1e-9\tT\t01-01-2020\n"
    )
    figures = "1e-9 50 0 1 1 1e-9 {} 50 0 1 40 6 49 5 50 0.9 some words\n"
    search = (
        "# target\nP1 - 99 name PF00001.7 40 " + figures.format(1e-9) + "P1 - 99 weak PF00002.7 40 " + figures.format(5)
    )
    hmmscan = "name PF00001.7 40 P1 - 99 " + figures.format(1e-9)
    with pytest.raises(InputError, match="which of HMMER's programs"):
        read_domains(write(tmp_path / "a", search))
    for text in (scan, search + "# Program: hmmsearch\n", hmmscan + "# Program:  hmmscan\n"):
        assert read_domains(write(tmp_path / "a", text)).rows() == [("P1", "PF00001", 5, 50)]


def test_vectors_in_every_format(tmp_path):
    import h5py

    vectors = np.arange(6, dtype=np.float16).reshape(2, 3)
    np.savez(tmp_path / "a.npz", ids=["P1", "P2"], embeddings=vectors)
    np.save(tmp_path / "train_embeds.npy", vectors)
    np.save(tmp_path / "train_ids.npy", ["P1", "P2"])
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["P1"], file["P2"] = vectors
    with h5py.File(tmp_path / "bio.h5", "w") as file:
        for number, vector in enumerate(vectors):
            file.create_dataset(f"hash{number}", data=vector).attrs["original_id"] = f"P{number + 1}"
    table = pl.DataFrame(vectors.astype(float)).insert_column(0, pl.Series("EntryID", ["P1", "P2"]))
    table.write_csv(tmp_path / "a.csv")
    table.write_csv(tmp_path / "bare.csv", include_header=False)
    write(tmp_path / "pandas.csv", ",0,1,2\nP1,0,1,2\nP2,3,4,5\n")
    table.write_parquet(tmp_path / "a.parquet")
    table.select("EntryID", vector=pl.concat_list(pl.nth(1, 2, 3))).write_parquet(tmp_path / "lists.parquet")
    with h5py.File(tmp_path / "residues.h5", "w") as file:
        file["P1"] = vectors
    for name, kind in {"a.pt": "PyTorch", "a.pkl": "pickle", "residues.h5": "one a residue"}.items():
        (tmp_path / name).touch()
        with pytest.raises(InputError, match=kind):
            read_vectors(tmp_path / name)
    for name in (
        "a.npz",
        "train_embeds.npy",
        "a.h5",
        "bio.h5",
        "a.csv",
        "bare.csv",
        "pandas.csv",
        "a.parquet",
        "lists.parquet",
    ):
        ids, found = read_vectors(tmp_path / name)
        assert (ids, found.tolist()) == (["P1", "P2"], vectors.tolist())


def test_a_file_a_folder_a_glob_or_a_list(tmp_path):
    files = [write(tmp_path / name, FASTA) for name in ("a.fa", "b.fa")]
    write(tmp_path / ".hidden", "")
    assert find_files(tmp_path) == find_files(f"{tmp_path}/*.fa") == find_files([*files, files[0]]) == files


def test_a_misspelt_domain_of_life_is_refused_and_viruses_are_not(tmp_path):
    path, domains = write(tmp_path / "taxa.tsv", "7\tBacteria\n8\tViruses\n"), ["bacteria", "eukaryota"]
    assert read_taxa(path, domains).rows() == [(7, "bacteria"), (8, "viruses")]
    with pytest.raises(InputError, match=r"2.*'Eukarya' is no domain"):
        read_taxa(write(path, "7\tBacteria\n8\tEukarya\n"), domains)


def test_text_never_becomes_a_formula(tmp_path):
    write_table(tmp_path / "table.tsv", pl.DataFrame({"name": ["=1+1", "plain"], "gain": [-0.5, 1.0]}))
    assert (tmp_path / "table.tsv").read_text() == "name\tgain\n'=1+1\t-0.5\nplain\t1.0\n"


@pytest.mark.parametrize(
    ("name", "read", "count"),
    [
        *(
            (name, READERS["fasta"][1], count)
            for name, count in {
                "wild/ensembl81_mouse_partial.pep": 4,
                "wild/prokka_wastewater.faa": 649,
                "wild/prodigal_MIIJ01000039.meta.faa.gz": 381,
                "wild/refseq_NC_000932.faa": 85,
                "ecoli/proteome.fasta.gz": 4401,
            }.items()
        ),
        *(
            (name, READERS["gaf"][1], count)
            for name, count in {
                "wild/goa_human_2.2_noheader.gaf": 232,
                "wild/goa_yeast_2.1.gaf": 587,
                "wild/pombase_2.1_truncated.gaf": 370,
                "wild/qualifiers_2.2.gaf": 9,
                "ecoli/ecocyc_2017.gaf.gz": 23506,
                "wild/yeast_go_columns.tab": 2068,
            }.items()
        ),
        ("wild/goslim_generic.obo", Ontology.load, 149),
        ("wild/go-nucleus.obo", Ontology.load, 78),
        ("wild/ateam_1_9606_go.txt", TABLES["predictions"][1], 43),
        ("wild/cafa6_sample_submission.tsv", TABLES["predictions"][1], 196),
        ("wild/cafa6_train_taxonomy.tsv", lambda path: read_taxa(path, []), 200),
    ],
)
def test_real_files(name, read, count):
    assert len(read(shared(name))) == count


def test_a_workbook_is_named_as_such():
    with pytest.raises(InputError, match="export the sheet as CSV"):
        read_samples(shared("wild/GTEx_Uberon_Terms.xlsx"))
