import gzip
import random

import polars as pl
import pytest
import requests
from helpers import TOY_OBO, pfp, tsv, write
from mirror import serving, swissprot_file

from pfp.data.proteins import load_proteins
from pfp.errors import ProgramError, SettingsError
from pfp.external import downloads
from pfp.workflows.fetch import fetch
from pfp.workflows.training_set import assemble, releases

PROTEOME = gzip.compress(b">sp|P11111|ONE\nMKEFLLEEQQ\n>sp|P22222|TWO\nMKEFPP\n")
GAF = gzip.compress(random.Random(0).randbytes(400_000).hex().encode())


@pytest.fixture
def mirror(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(downloads, "FIRST_PAUSE", 0)
    folder = tmp_path_factory.mktemp("site")
    proteins = pl.DataFrame({"id": ["P11111", "P22222"], "taxon": 562, "sequence": "MKEFLLEEQQ PP"})
    rows = [("P11111", "GO:0000002", "IDA"), ("P11111", "GO:0000003", "IEA"), ("P22222", "GO:0000002", "ISS")]
    write(folder / "sprot", swissprot_file(proteins, pl.DataFrame(rows, ["protein", "term", "evidence"], orient="row")))
    files = {"go-basic.obo": TOY_OBO, "page.html": "<p>", "proteome": PROTEOME, "gaf": GAF}
    for name, content in (files | {"empty": b"", "moved": gzip.compress(b"")}).items():
        write(folder / name, content)
    with serving(folder) as mirror:
        yield mirror


def test_a_training_set_is_assembled(mirror, tmp_path):
    pfp("task=fetch", "what=training", f"url={mirror.address}/sprot", f"out={tmp_path}")
    proteins = load_proteins([tmp_path / "sequences.fasta"])
    assert proteins["id", "taxon", "sequence"].rows() == [
        ("P11111", 562, "MKEFLLEEQQPP"),
        ("P22222", 562, "MKEFLLEEQQPP"),
    ]
    assert tsv(tmp_path / "annotations.tsv")["evidence"].to_list() == ["IDA", "IEA", "ISS"]
    assert tsv(tmp_path / "taxa.tsv").rows() == [(562, "bacteria")]
    assert (tmp_path / "go-basic.obo").read_text() == TOY_OBO


def test_a_host_that_refuses_pythons_own_name_serves_pfp(mirror, tmp_path):
    url = f"{mirror.address}/go-basic.obo"
    assert requests.get(url).status_code == 403
    fetch("ontology", None, url, tmp_path)
    assert (tmp_path / "go-basic.obo").read_text() == TOY_OBO


def test_a_refused_ontology_costs_no_long_download_and_the_rerun_works(mirror, tmp_path):
    mirror.faults["go-basic.obo"] = ["busy"] * downloads.TRIES
    with pytest.raises(ProgramError, match="503"):
        fetch("training", None, f"{mirror.address}/sprot", tmp_path)
    assert "sprot" not in dict(mirror.requests)
    fetch("training", None, f"{mirror.address}/sprot", tmp_path)
    (tmp_path / "go-basic.obo").unlink()
    fetch("training", None, f"{mirror.address}/sprot", tmp_path)
    assert (tmp_path / "go-basic.obo").exists()
    assert [name for name, _ in mirror.requests].count("sprot") == 1


@pytest.mark.parametrize("faults", [[], ["failed stream"], ["cut", "busy", "failed stream"]])
def test_a_stream_without_a_length_arrives_whole(mirror, tmp_path, faults):
    mirror.faults["proteome"] = list(faults)
    fetch("proteome", "UP1", f"{mirror.address}/stream/proteome", tmp_path)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("UP1.fasta.gz", PROTEOME)]
    assert len(mirror.requests) == len(faults) + 1


def test_a_download_goes_on_from_where_it_broke_off_even_in_a_later_run(mirror, tmp_path, monkeypatch):
    mirror.faults["gaf"] = ["cut", "cut"]
    with monkeypatch.context() as patch, pytest.raises(ProgramError, match="cut short"):  # noqa: PT012
        patch.setattr(downloads, "TRIES", 1)
        fetch("goa", "human", f"{mirror.address}/gaf", tmp_path)
    fetch("goa", "human", f"{mirror.address}/gaf", tmp_path)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("goa_human.gaf.gz", GAF)]
    starts = [int(asked[6:-1]) if asked else 0 for _, asked in mirror.requests]
    assert starts[0] == 0 < starts[1] < starts[2]


def test_the_part_of_an_older_release_is_not_continued(mirror, tmp_path, monkeypatch):
    mirror.faults["gaf"] = ["cut"]
    monkeypatch.setattr(downloads, "TRIES", 1)
    with pytest.raises(ProgramError):
        fetch("goa", "human", f"{mirror.address}/gaf", tmp_path)
    write(mirror.folder / "gaf", PROTEOME)
    fetch("goa", "human", f"{mirror.address}/gaf", tmp_path)
    assert (tmp_path / "goa_human.gaf.gz").read_bytes() == PROTEOME


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent", "404"),
        ("page.html", "web page"),
        ("stream/empty", "UniParc"),
        ("stream/moved", "UniParc"),
        ("stream/proteome", "UniProt broke this download off"),
    ],
)
def test_a_failed_download_leaves_nothing(mirror, tmp_path, name, cause):
    mirror.faults["proteome"] = ["failed stream"] * 9
    with pytest.raises(ProgramError, match=cause):
        fetch("proteome", "UP1", f"{mirror.address}/{name}", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_name_that_would_be_ignored_is_refused(tmp_path):
    with pytest.raises(SettingsError, match="takes no name"):
        fetch("ontology", "human", None, tmp_path)


def test_an_entrys_names_are_read_without_their_sources(tmp_path):
    lines = (
        *("ID   6PGD_ECOLI   Reviewed;   4 AA.", "AC   P00350; P78080;", "DT   02-OCT-2024, entry version 187."),
        "DE   RecName: Full=6-phosphogluconate dehydrogenase, decarboxylating {ECO:0000303|PubMed:1,",
        *(
            "DE            ECO:0000305};",
            "DE   AltName: Full=Other;",
            "GN   Name=gnd {ECO:0000303}; OrderedLocusNames=b2029;",
        ),
        *("OS   Escherichia coli (strain K12).", "OC   Bacteria; Pseudomonadota.", "OX   NCBI_TaxID=83333;"),
        *("DR   GO; GO:0005829; C:cytosol; IDA:EcoCyc.", "SQ   SEQUENCE   4 AA;", "     MS KQ", "//", ""),
    )
    assemble(write(tmp_path / "sprot.dat", "\n".join(lines)), tmp_path)
    header = (
        ">sp|P00350|6PGD_ECOLI 6-phosphogluconate dehydrogenase, decarboxylating OS=Escherichia coli OX=83333 GN=gnd"
    )
    assert (tmp_path / "sequences.fasta").read_text() == f"{header}\nMSKQ\n"
    assert releases(tmp_path)["Swiss-Prot"] == "last changed 2024-10-02"
