"""Input past a stated limit is refused before it costs much time or memory."""

import gzip
import resource

import pytest
from helpers import TERMS, example_keys, refusal, write

from pfp.data.proteins import load_proteins
from pfp.errors import InputError
from pfp.evidence.domains import domain_matrix, vocabulary
from pfp.formats import fasta, text
from pfp.formats.annotations import read_predictions

GIGABYTE = 1 << 30


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2 * GIGABYTE,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.mark.parametrize(
    ("key", "start", "repeated", "cause"),
    [
        ("sequences", b">a\n", b"MKEF" * 15 + b"\n", "limit of 1,000,000 residues"),
        ("sequences", b">a\n", b"MKEF", "limit of 16,777,216 characters"),
        ("annotations", b"P1\t", b"GO:0000001;", "limit of 16,777,216 characters"),
        ("ontology", b"[Term]\nid: ", b"1", "limit of 16,777,216 characters"),
    ],
)
def test_eight_gigabytes_in_one_sequence_or_line(tmp_path, key, start, repeated, cause):
    piece = gzip.compress(repeated * (GIGABYTE // 128 // len(repeated)))
    path = write(tmp_path / "huge.gz", gzip.compress(start) + piece * 1024)
    assert cause in refusal(*example_keys(**{key: path}), "threads=1", cwd=tmp_path, preexec_fn=capped)


@pytest.mark.parametrize(("setting", "cause"), [("features=9mers", "5mers"), ("bags.count=1000000000", "to 1,000")])
def test_settings_past_their_limit(tmp_path, setting, cause):
    assert cause in refusal(setting, "threads=1", cwd=tmp_path, preexec_fn=capped)


def test_too_many_sequences_or_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(fasta, "MAX_SEQUENCES", 2)
    with pytest.raises(InputError, match="more than the limit of 2 sequences"):
        load_proteins([write(tmp_path / "a", ">a\nMKE\n>b\nMKE\n>c\nMKE\n")])
    monkeypatch.setattr(text, "MAX_LINES", 2)
    with pytest.raises(InputError, match="more than the limit of 2 lines"):
        list(read_predictions(write(tmp_path / "b", f"P1\t{TERMS[0]}\t1\n" * 3)))


def test_titin_is_well_within_the_limits(tmp_path):
    assert len(load_proteins([write(tmp_path / "a", ">titin\n" + "MKEFP" * 7200)])["sequence"][0]) == 36_000
    # Listing all runs of so many domains would take terabytes.
    known = [tuple(f"PF{number}" for number in range(10_000)), ("PF1", "PF2")]
    assert domain_matrix(known, vocabulary(known)).sum(axis=1).tolist() == [10_001, 3]
