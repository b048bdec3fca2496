from collections import Counter
from math import comb, sqrt

import numpy as np
import polars as pl
import pytest
from helpers import TOY_OBO, shared, write
from scipy import sparse, stats

from pfp.data.dataset import Dataset
from pfp.data.ontology import Ontology
from pfp.evidence.base import EvidenceSet, Request
from pfp.evidence.domains import Domains, domain_matrix, vocabulary
from pfp.external.jobs import Runner
from pfp.predictors.dcgo import DcGo, associate
from pfp.store.cache import Cache
from pfp.workflows.annotation.train import Trainer, Training
from pfp.workflows.inputs import Inputs
from pfp.workflows.settings import Data


def z(x, n, k, m):
    variance = k * m / n * (1 - m / n) * (n - k) / max(n - 1, 1)
    return (x - k * m / n) / sqrt(variance) if variance else 0


def test_supra_domains_are_runs_that_several_architectures_share(tmp_path):
    rows = [
        ("P1", "B", 50),
        ("P1", "A", 1),
        ("P1", "A", 1),
        ("P1", "C", 90),
        ("P2", "A", 1),
        ("P2", "B", 40),
        ("P3", "A", 1),
        ("P3", "C", 40),
        ("P4", "A", 1),
        ("P4", "C", 40),
    ]
    domains = pl.DataFrame(rows, ["protein", "domain", "start"], orient="row").with_columns(end=pl.col("start") + 9)
    domains.write_csv(tmp_path / "domains.csv")
    proteins = pl.DataFrame({"id": ["P1", "P2", "P3", "P4", "P5"]})
    found = Domains.load(tmp_path / "domains.csv", Request(proteins, proteins, None)).architectures
    assert found == [("A", "B", "C"), ("A", "B"), ("A", "C"), ("A", "C"), ()]
    assert (features := vocabulary(found)) == [("A",), ("A", "B"), ("B",), ("C",)]
    assert domain_matrix(found, features).toarray()[[0, 2, 4]].tolist() == [[1, 1, 1, 1], [1, 0, 0, 1], [0, 0, 0, 0]]


@pytest.mark.parametrize("seed", range(5))
def test_supra_domains_against_a_list_of_all_runs(seed):
    random = np.random.default_rng(seed)
    known = [tuple(random.choice(list("ABCD"), random.integers(9)).tolist()) for _ in range(30)]
    runs = {each: {each[start:end] for end in range(len(each) + 1) for start in range(end)} for each in known}
    counts = Counter(run for held in runs.values() for run in held)
    assert (features := vocabulary(known)) == sorted(run for run in counts if len(run) == 1 or counts[run] > 1)
    assert domain_matrix(known, features).toarray().tolist() == [
        [run in runs[each] for run in features] for each in known
    ]


def test_against_a_naive_twin(example):
    labels, ontology = example.propagated[:400], example.ontology
    held, random = labels.toarray() > 0, np.random.default_rng(0)
    common = np.argsort(-held.sum(axis=0))[5:300:25]
    features = (held[:, common] & (random.random((400, len(common))) < 0.6)) | (
        random.random((400, len(common))) < 0.03
    )
    tests, parents = associate(sparse.csr_array(features), labels, ontology), ontology.parents.tolil().rows
    assert len(tests.terms) == ((features.T.astype(int) @ held > 0) & ~ontology.is_root).sum()
    for place in [*random.choice(len(tests.terms), 300), *np.argsort(tests.p_values)[:20]]:
        feature, term = features[:, tests.features[place]], held[:, tests.terms[place]]
        pools = np.ones(400, bool), held[:, parents[tests.terms[place]]].any(axis=1)
        counts = [((feature & term).sum(), pool.sum(), (feature & pool).sum(), term.sum()) for pool in pools]
        assert tests.p_values[place] == pytest.approx(
            max(stats.hypergeom.sf(x - 1, n, m, k) for x, n, k, m in counts), rel=1e-8, abs=0
        )
        assert tests.h_scores[place] == pytest.approx(min(z(*each) for each in counts))


def test_a_case_worked_by_hand(tmp_path):
    # Of 60 proteins, 20 with domain A have `left`, and 40 with domain B have `right`.
    ontology = Ontology.load(write(tmp_path / "go.obo", TOY_OBO))
    left, right = ontology.indices(["GO:0000002", "GO:0000003"])
    labels = ontology.propagate(ontology.matrix(np.arange(60), [left] * 20 + [right] * 40, 60))

    def batch(found):
        return EvidenceSet(
            pl.DataFrame({"id": range(len(found))}), {"domains": Domains(np.ones(len(found), bool), found)}
        )

    training = batch([("A",)] * 20 + [("B",)] * 40)
    tests = associate(domain_matrix(training["domains"].architectures, [("A",), ("B",)]), labels, ontology)
    assert tests.p_values == pytest.approx([1 / comb(60, 20)] * 2, rel=1e-9, abs=0)
    # z = (20 − 20 × 20 / 60) / √(20 × 1/3 × 2/3 × 40/59) = √59.
    assert tests.h_scores == pytest.approx([sqrt(59)] * 2)

    dcgo = DcGo().fit(Dataset(training.proteins, ontology, labels, evidence=training), np.arange(60))
    queries = batch([("A",), ("B", "A"), ("Z",)])
    # Sums that are all equal give 1, not 0 / 0.
    assert dcgo.score(queries).scores["score"].matrix()[:, [left, right]].toarray() == pytest.approx(
        np.array([[1, 0], [1, 1], [0, 0]])
    )
    assert dcgo.reasons(queries, np.array([1, 1, 2]), np.array([left, right, left])) == ["A", "B", None]
    # Half of the second query's features have each term, in all their holders.
    assert dcgo.score(queries).scores["share"].matrix()[:, [left, right]].toarray().tolist() == [
        [1, 0],
        [0.5, 0.5],
        [0, 0],
    ]


def test_the_default_model_beats_naive_on_held_out_human_proteins(tmp_path):
    labels, inputs = shared("human/annotations_2022.tsv.gz"), Inputs(Cache(tmp_path))
    files = shared("swissprot-exp/train_sequences.fasta.gz"), labels, shared("go-basic.obo.gz")
    data = Data(*files, evidence="experimental", domains=shared("human/pfam_domains.tsv.gz"))
    model = Trainer.from_files(Training(data, "cafa", ["dcgo"]), inputs, Runner(2)).train()
    scores = pl.DataFrame(model.card["validation"]["scores"]).filter(aspect="molecular_function")
    fmax = dict(scores["method", "fmax"].rows())
    assert fmax["stack"] > fmax["naive"] > 0.5
