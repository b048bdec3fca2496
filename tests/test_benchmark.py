import gzip
from collections import defaultdict
from functools import cache
from math import log2

import polars as pl
import pytest
from helpers import TOY_OBO, pfp, refusal, shared, tsv, write

from pfp.errors import InputError
from pfp.store.cache import Cache
from pfp.workflows.benchmark import aligned
from pfp.workflows.inputs import Inputs

EXPERIMENTAL = {"EXP", "IDA", "IPI", "IMP", "IGI", "IEP", "HTP", "HDA", "HMP", "HGI", "HEP"}


def sets(out):
    return {kind: set(tsv(out / f"{kind}.tsv")["protein", "term"].rows()) for kind in ("NK", "LK", "PK", "known")}


def test_ecoli_against_sets_derived_here(tmp_path):
    from goatools.obo_parser import GODag

    gaf, obo = shared("ecoli/ecocyc_2017.gaf.gz"), shared("go-basic.obo.gz")
    pfp("task=benchmark", f"data.ontology={obo}", f"after={gaf}", "date=2013-01-01", f"out={tmp_path}/out")
    dag = GODag(str(write(tmp_path / "go.obo", gzip.decompress(obo.read_bytes()))), {"relationship"}, prt=None)

    def parents(term):
        return [
            parent
            for parent in term.parents | term.relationship.get("part_of", set())
            if parent.namespace == term.namespace
        ]

    @cache
    def lineage(term):
        return {term}.union(*map(lineage, parents(term)))

    before, after = defaultdict(set), defaultdict(set)
    for row in (line.split("\t") for line in gzip.decompress(gaf.read_bytes()).decode().splitlines() if line[0] != "!"):
        if row[6] in EXPERIMENTAL and "NOT" not in row[3] and row[4] in dag and dag[row[4]].parents:
            (before if row[13] < "20130101" else after)[row[1]].add(dag[row[4]])
    implied = {protein: set().union(*map(lineage, terms)) for protein, terms in before.items()}
    expected = {
        "NK": set(),
        "LK": set(),
        "PK": set(),
        "known": {(protein, term.id) for protein in before for term in before[protein]},
    }
    for protein, terms in after.items():
        aspects = {term.namespace for term in implied.get(protein, ())}
        for term in terms - implied.get(protein, set()):
            expected["PK" if term.namespace in aspects else "LK" if aspects else "NK"].add((protein, term.id))
    assert min(map(len, expected.values())) > 100
    assert sets(tmp_path / "out") == expected

    weights = dict(tsv(tmp_path / "out/IA.tsv", has_header=False).rows())
    for term in (dag[name] for _, name in sorted(expected["PK"])[:60]):
        having, above = (
            sum(terms.issuperset(wanted) for terms in implied.values()) for wanted in ([term], parents(term))
        )
        assert weights[term.id] == pytest.approx(-log2((having + 1) / (above + 1)))


def test_between_releases_only_new_knowledge_is_a_gain(tmp_path):
    header = "protein\tterm\tevidence\tdate\n"
    before = "old\tGO:0000004\tIDA\t20100101\nguessed\tGO:0000002\tIEA\t20100101\npartial\tGO:0000002\tIDA\t20100101\n"
    after = (
        "old\tGO:0000004\tIDA\t20200101\nold\tGO:0000003\tIDA\t20200101\nold\tGO:0000006\tIDA\t20200101\n"
        "guessed\tGO:0000002\tIMP\t20200101\npartial\tGO:0000020\tIDA\t20200101\npartial\tGO:0000004\tIDA\t20200101\n"
    )
    for name, text in {"go.obo": TOY_OBO, "before": header + before, "after": header + after}.items():
        write(tmp_path / name, text)
    keys = ("task=benchmark", "data.ontology=go.obo", "after=after")
    pfp(*keys, "before=before", "out=out", cwd=tmp_path)
    found = sets(tmp_path / "out")
    assert [found[kind] for kind in ("NK", "LK", "PK")] == [
        {("guessed", "GO:0000002")},
        {("old", "GO:0000006")},
        {("partial", "GO:0000004")},
    ]
    assert "choose a date between" in refusal(*keys, "date=2013-01-01", cwd=tmp_path)
    assert "swap them" in refusal(
        "task=benchmark", "data.ontology=go.obo", "before=after", "after=before", cwd=tmp_path
    )


def test_releases_that_are_swapped_or_use_other_ids_are_refused(tmp_path):
    def release(count, prefix="P"):
        return pl.DataFrame({"protein": [f"{prefix}{n}" for n in range(count)], "index": 1, "day": None})

    inputs = Inputs(Cache(tmp_path))
    assert set(aligned(release(40, "DB:P"), release(50), inputs)["protein"]) == set(release(40)["protein"])
    with pytest.raises(InputError, match="swap them"):
        aligned(release(50), release(40), inputs)
    with pytest.raises(InputError, match="same ids"):
        aligned(release(40, "G"), release(50), inputs)
