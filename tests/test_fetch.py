import polars as pl
import pytest
from helpers import TOY_OBO, pfp, tsv, write
from mirror import Quiet, serving, swissprot_file

from pfp.data.proteins import load_proteins
from pfp.errors import ProgramError
from pfp.external.downloads import download


class CuttingShort(Quiet):
    def send_header(self, name, value):
        super().send_header(name, int(value) + 1 if (name, self.path) == ("Content-Length", "/short") else value)


@pytest.fixture
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    proteins = pl.DataFrame({"id": ["P11111", "P22222"], "taxon": 562, "sequence": "MKEFLLEEQQ PP"})
    rows = [("P11111", "GO:0000002", "IDA"), ("P11111", "GO:0000003", "IEA"), ("P22222", "GO:0000002", "ISS")]
    write(folder / "sprot", swissprot_file(proteins, pl.DataFrame(rows, ["protein", "term", "evidence"], orient="row")))
    for name in ("go-basic.obo", "page.html", "short"):
        write(folder / name, TOY_OBO)
    with serving(folder, CuttingShort) as address:
        yield address


def test_a_training_set_is_assembled(server, tmp_path):
    pfp("task=fetch", "what=training", f"url={server}/sprot", f"out={tmp_path}")
    proteins = load_proteins([tmp_path / "sequences.fasta"])
    assert proteins["id", "taxon", "sequence"].rows() == [("P11111", 562, "MKEFLLEEQQPP")]
    assert tsv(tmp_path / "annotations.tsv").rows() == [("P11111", "GO:0000002", "IDA")]
    assert tsv(tmp_path / "taxa.tsv").rows() == [(562, "bacteria")]
    assert (tmp_path / "go-basic.obo").read_text() == TOY_OBO


@pytest.mark.parametrize(("name", "cause"), [("absent", "404"), ("page.html", "web page"), ("short", "cut short")])
def test_a_failed_download_leaves_nothing(server, tmp_path, name, cause):
    with pytest.raises(ProgramError, match=cause):
        download(f"{server}/{name}", tmp_path / "file", lambda _: None)
    assert list(tmp_path.iterdir()) == []
