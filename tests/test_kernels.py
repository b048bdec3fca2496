"""Each Rust kernel against a naive twin or a peer."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from math import log2

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity

from pfp import KmerFrequencies, _core
from pfp.data.entries import best_in_rows, values_at
from pfp.ensembles.stack import on_raw_inputs
from pfp.evidence.base import EvidenceSet
from pfp.evidence.expression import Expression
from pfp.evidence.hits import Hits
from pfp.evidence.lineage import Lineage
from pfp.evidence.matrix import FeatureMatrix
from pfp.learners import NearestNeighbour, RandomForest, RandomTree
from pfp.learners.bag import Bag, Queries
from pfp.learners.neighbour_lists import neighbour_lists
from pfp.learners.rowsets import RowSets
from pfp.metrics.term_centric import precision_at_recalls, quality
from pfp.predictors.shared.neighbours import NeighbourIndex
from pfp.predictors.shared.networks import NetworkFit, fit_networks, network_outputs, new_network
from pfp.predictors.shared.transfer import Transfer, View, mean_of, sample
from pfp.store.cache import Cache

seeds = pytest.mark.parametrize("seed", range(6))


def random_bag(seed, height=150, width=40, density=1.0):
    """With ties, and a share of half the `density` filled; odd seeds add negative and missing values."""
    random = np.random.default_rng(seed)
    X = random.integers(1, [4, 30, 1000][seed % 3], (height, width)) * (
        random.random((height, width)) < density * random.random(width)
    )
    labels = X[:, :4].sum(axis=1) * random.random(height) > np.median(X[:, :4].sum(axis=1)) / 2
    X = X.astype(np.float32)
    if seed % 2:
        X[:, ::3] *= random.choice([-1, 1], X[:, ::3].shape)
        X[random.random(X.shape) < 0.02] = np.nan
    features = FeatureMatrix(X)
    return np.nan_to_num(X, nan=-1e30), Bag(features, features.all_rows, labels), random


def bits(labels):
    counts = np.bincount(labels, minlength=2)
    return -sum(count * log2(count / len(labels)) for count in counts if count)


def sides(column):
    return [column > value for value in np.unique(column)[:-1]]


def naive_fmax(labels, scores):
    precision, recall, _ = precision_recall_curve(labels, scores)
    return np.max(2 * precision * recall / np.maximum(precision + recall, 1e-300))


@pytest.mark.parametrize("k", [1, 2, 3, 4])
def test_kmers(k):
    random = np.random.default_rng(k)
    sequences = ["".join(random.choice(list("ACDWYacUX*é"), size)) for size in (0, 1, 3, 50, 400)]
    counter = KmerFrequencies(k)
    names = counter.get_feature_names_out()
    for sequence, row in zip(sequences, counter.transform(sequences).toarray(), strict=True):
        windows = Counter(sequence.upper()[start : start + k] for start in range(len(sequence) - k + 1))
        np.testing.assert_allclose(row, [windows[name] / max(len(sequence.encode()), 1) for name in names], rtol=1e-6)


@seeds
def test_ranking_quality_matches_scikit_learn(seed):
    random = np.random.default_rng(seed)
    labels = random.random(500) < [0.03, 0.5][seed % 2]
    scores = (random.normal(size=500) + labels).round([0, 1, 9][seed % 3])
    found = quality(labels, scores)
    expected = (naive_fmax(labels, scores), average_precision_score(labels, scores), roc_auc_score(labels, scores))
    assert (found.fmax, found.auprc, found.auroc) == pytest.approx(expected)
    assert naive_fmax(labels, scores >= found.threshold) == pytest.approx(found.fmax)


def test_precision_at_recalls():
    labels = np.array([1, 0, 1, 0, 0, 1, 1], dtype=bool)
    assert precision_at_recalls(labels, np.array([9, 8, 7, 7, 5, 4, 4.0]), 4) == pytest.approx([1, 2 / 4, 4 / 7, 4 / 7])


@seeds
def test_ces(seed):
    random = np.random.default_rng(seed)
    labels = random.random(300) < 0.2
    scores = (random.integers(0, 64, (5, 300)) + 12 * labels) / 128
    picks, best = [], 0
    while (trials := [round(naive_fmax(labels, scores[[*picks, one]].mean(axis=0)), 12) for one in range(5)]) and max(
        trials
    ) > best:
        picks, best = [*picks, int(np.argmax(trials))], max(trials)
    assert _core.select_ensemble(labels, scores.ravel(), 5) == picks


def test_bags_hold_the_minority_and_draw_the_majority_evenly():
    labels = np.arange(60) < 10
    counts = np.bincount(np.concatenate([_core.draw_bag(labels, False, seed) for seed in range(2000)]))
    assert (counts[:10] == 2000).all()
    assert np.abs(counts[10:] - 400).max() < 80
    assert len(set(bag := _core.draw_bag(labels, True, 1).tolist())) < len(bag)


# Sparse rows, dense rows and small nodes each take their own path.
shapes = pytest.mark.parametrize(
    ("shape", "shrink"),
    [({"density": 0.4}, 1), ({}, 1), ({"density": 1000}, 1), ({"density": 0.3, "height": 4000}, 0.012)],
    ids=["sparse", "half", "full", "small nodes"],
)


@shapes
@pytest.mark.parametrize("seed", range(12))
def test_information_search_while_rows_come_and_go(seed, shape, shrink):
    X, bag, random = random_bag(seed, **shape)
    sets = RowSets(bag)
    for share, smallest in ((1, 25), (0.9, 2), (0.15, 2), (0.85, 7), (0.5, 1)):
        share *= shrink
        inside = random.random(len(X)) < share
        labels, expected = bag.labels[inside], {}
        for column, values in enumerate(X[inside].T):
            cuts = [above for above in sides(values) if min(above.sum(), (~above).sum()) >= smallest]
            gains = [bits(labels) - bits(labels[above]) - bits(labels[~above]) - log2(len(cuts)) for above in cuts]
            expected |= {column: max(gains)} if gains and max(gains) > 1e-7 else {}
        found = sets.search.by_information(sets.bitmap(sets.pack(inside)), smallest, 3)
        assert [gain for _, _, gain, _ in found] == pytest.approx(sorted(expected.values(), reverse=True)[:3])
        for column, threshold, gain, rows_above in found:
            assert gain == pytest.approx(expected[column])
            assert (bag.is_above(column, threshold) & inside).sum() == rows_above


@shapes
@seeds
def test_foil_search(seed, shape, shrink):
    X, bag, random = random_bag(seed, **shape)
    sets = RowSets(bag, target := seed < 3)
    for share in (1, 0.3, 0.7):
        inside = random.random(len(X)) < share * shrink
        wanted = (bag.labels == target)[inside]

        def gain(covered, wanted=wanted):
            hits = wanted[covered].sum()
            return hits * (log2((hits + 1) / (covered.sum() + 1)) - log2((wanted.sum() + 1) / (len(wanted) + 1)))

        column, threshold, above = sets.search.by_foil(sets.bitmap(sets.pack(inside)))
        best = max(gain(side) for values in X[inside].T for cut in sides(values) for side in (cut, ~cut))
        assert gain(bag.is_above(column, threshold)[inside] == above) == pytest.approx(best)


@seeds
def test_weighted_stumps(seed):
    X, bag, random = random_bag(seed)
    weights, targets = random.random(len(X)), random.normal(size=len(X)) + bag.labels

    def error(rows):
        return weights[rows] @ (targets[rows] - np.average(targets[rows], weights=weights[rows])) ** 2

    total = error(slice(None))
    best = {
        column: max(total - error(cut) - error(~cut) for cut in sides(values))
        for column, values in enumerate(X.T)
        if sides(values)
    }
    assert {column: gain for column, _, gain in bag.columns.stumps(weights, targets, False)} == pytest.approx(best)
    column, threshold, _ = bag.columns.stumps(weights, targets, True)[-1]
    above = bag.is_above(column, threshold)
    assert total - error(above) - error(~above) == pytest.approx(max(best.values()))


def mdl_cuts(values, labels):
    cuts = sides(values)[::-1]
    if not cuts:
        return []
    above = min(cuts, key=lambda above: round(bits(labels[above]) + bits(labels[~above]), 9))
    parts = labels, labels[above], labels[~above]
    whole, upper, lower = (len(set(part)) * bits(part) / len(part) for part in parts)
    if bits(labels) - bits(parts[1]) - bits(parts[2]) <= log2(len(cuts)) + log2(7) - (whole - upper - lower):
        return []
    return [*mdl_cuts(values[above], parts[1]), values[above].min(), *mdl_cuts(values[~above], parts[2])]


@seeds
def test_mdl_discretisation(seed):
    X, bag, _ = random_bag(seed, height=400, width=12)
    columns, thresholds, positives, _ = bag.columns.discretise()
    expected = [(column, cut) for column, values in enumerate(X.T) for cut in mdl_cuts(values, bag.labels)]
    assert expected
    above = [bag.is_above(column, threshold) for column, threshold in zip(columns, thresholds, strict=True)]
    assert [(column, X[rows, column].min()) for column, rows in zip(columns, above, strict=True)] == expected
    assert positives.tolist() == [bag.labels[rows].sum() for rows in above]


@pytest.mark.parametrize("density", [0.05, 0.4, 1000])
@seeds
def test_a_random_tree_that_tries_every_column_takes_the_best_split(seed, density):
    X, bag, _ = random_bag(seed, width=8, density=density)
    tree, pending = RandomTree(tries=8).learn(bag, seed), [(0, np.ones(len(X), dtype=bool))]
    for node, inside in pending:
        labels = bag.labels[inside]
        left = [bits(labels[above]) + bits(labels[~above]) for values in X[inside].T for above in sides(values)]
        above = np.zeros(len(X), dtype=bool)
        if tree.columns[node] >= 0:
            above = bag.is_above(tree.columns[node], tree.thresholds[node])
            pending += [(tree.low[node], inside & ~above), (tree.high[node], inside & above)]
        found = bits(bag.labels[inside & above]) + bits(bag.labels[inside & ~above])
        assert found == pytest.approx(min([bits(labels), *left]), abs=1e-6)


@pytest.mark.parametrize("density", [0.4, 1000])
@seeds
def test_scoring_by_column_equals_walking_each_row(seed, density):
    forest = RandomForest().learn(random_bag(seed, density=density)[1], seed)
    X, queries, _ = random_bag(seed + 6, density=density)
    tests = forest.columns >= 0
    roots = np.setdiff1d(np.arange(len(tests)), [*forest.low[tests], *forest.high[tests]])

    def walk(row, node):
        while tests[node]:
            value = -np.inf if row[forest.columns[node]] <= -1e30 else row[forest.columns[node]]
            node = forest.high[node] if value > forest.thresholds[node] else forest.low[node]
        return forest.values[node]

    assert len(roots) == 10
    found = forest.mean_score([forest], Queries(queries.features, queries.rows))
    assert found == pytest.approx([sum(walk(row, root) for root in roots) for row in X])


def test_products():
    matrix = FeatureMatrix(sparse.random_array((50, 70), density=0.3, rng=0))
    vectors = np.random.default_rng(0).normal(size=(21, 70)).astype(np.float32)
    found = matrix.core.products(matrix.all_rows[::2].copy(), vectors.ravel(), 21).reshape(21, -1)
    np.testing.assert_allclose(found, vectors @ matrix.csr[::2].T, atol=1e-5)


@pytest.mark.parametrize("k", [1, 3], ids=["dense", "sparse"])
def test_shared_neighbour_lists_equal_a_search_of_each_bag(example, tmp_path, k):
    features = FeatureMatrix(KmerFrequencies(k).transform(example.proteins["sequence"][:1200]))
    random, queries = np.random.default_rng(0), Queries(features, features.all_rows[1000:])
    # The smallest bags are often absent from a list, and so take the exact search.
    bags = [np.union1d([5, 500], random.choice(1000, size)).astype(np.int32) for size in [0, 2, 30, 300] * 5]
    models = [NearestNeighbour().learn(Bag(features, rows, random.random(len(rows)) < 0.5), 0) for rows in bags]
    searched = models[0].mean_score(models, queries)
    similarity = cosine_similarity(features.csr[queries.rows].astype(np.float64), features.csr)
    naive = np.mean([model.labels[similarity[:, model.rows].argmax(axis=1)] for model in models], axis=0)
    features.neighbours = neighbour_lists(features, Cache(tmp_path), "features")
    assert (models[0].mean_score(models, queries) == searched).all()
    assert (searched == naive).mean() > 0.99


@seeds
def test_transfer_and_look_ups_match_dense_arithmetic(seed):
    random = np.random.default_rng(seed)
    labels, weights = random.random((30, 150)) < 0.1, random.normal(size=(9, 30)) * (random.random((9, 30)) < seed / 9)
    grades, given = labels * random.random(labels.shape), weights[weights != 0]
    transfer = Transfer(*weights.nonzero(), sparse.csr_array(labels), 9)
    halves = [sparse.csr_array(labels * (np.arange(150) % 2 == half)) for half in (0, 1)]
    even, odd = (replace(transfer, labels=half).total(given) for half in halves)
    total = (weights @ labels).clip(0)
    views, expected = zip(
        (transfer.total(given), total),
        (transfer.highest(given), (weights[..., None] * labels).max(axis=1).clip(0)),
        (
            Transfer(*weights.nonzero(), sparse.csr_array(grades), 9, graded=True).total(given),
            (weights @ grades).clip(0),
        ),
        (replace(even.beside(odd), floor=0.3, ceiling=1), total.clip(max=1) * (total >= 0.3)),
        (View.of(sparse.csr_array(grades), np.arange(9) // 2), grades[np.arange(9) // 2]),
        strict=True,
    )
    np.testing.assert_allclose([view.matrix().toarray() for view in views], expected, atol=2e-6)
    mean = np.mean(expected, axis=0)
    np.testing.assert_allclose(mean_of(views, 0.1).toarray(), mean * (mean >= 0.1), atol=1e-6)
    rows, terms = np.sort(random.integers(18, size=200)), random.integers(150, size=200)
    np.testing.assert_allclose(sample(views, rows, terms, rounds=2), np.array(expected)[:, rows % 9, terms], atol=1e-6)
    assert (values_at(sparse.csr_array(total), rows % 9, terms) == total[rows % 9, terms]).all()


@seeds
def test_best_in_rows_match_a_stable_sort(seed):
    random, most = np.random.default_rng(seed), 1 + seed**3
    starts, values = np.r_[0, random.integers(3, size=7).cumsum() * 100], random.integers(-50, 50, 1400)
    expected = [start + np.argsort(-values[start:end], kind="stable")[:most] for start, end in pairwise(starts)]
    assert best_in_rows(starts, values[: starts[-1]], most).tolist() == np.concatenate(expected).tolist()


@seeds
def test_a_kept_network_gives_scikit_learns_scores_on_raw_inputs(seed):
    random = np.random.default_rng(seed)
    X, y = random.normal(3, 2, (530 + seed, 5)).astype(np.float32), random.random((530 + seed, 2 + seed)) < 0.3
    standard = (X - (mean := X.mean(axis=0))) / (scale := X.std(axis=0))
    network = new_network((9, 3 + seed), 0.01, 64, seed)
    layers = fit_networks({0: NetworkFit(network, standard, y, [(0.01, 3)])}, 1)[0]
    scores = network_outputs(on_raw_inputs(layers, mean, scale), X)
    np.testing.assert_allclose(scores, network.predict_proba(standard), atol=1e-5)
    # Adam went through all three epochs of nine batches, and was not started anew.
    assert network._optimizer.t == 3 * 9


def test_a_term_that_every_subject_has_gets_a_share_of_exactly_one():
    queries, weights = np.arange(50).repeat(40), np.random.default_rng(0).random(2000)
    shares = Transfer(queries, 0 * queries, sparse.csr_array([[1]]), 50).share(weights)
    assert (shares.matrix().toarray() == 1).all()


@seeds
def test_neighbours_are_fitted_and_hits_come_first(example, seed):
    random, dataset = np.random.default_rng(seed), example.subset(np.arange(600))
    dataset.evidence = EvidenceSet(dataset.proteins, {"lineage": Lineage.of(dataset.taxa, dataset.taxonomy)})
    vectors = random.normal(size=(600, 8)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    fitted, hit = random.random(600) < 0.8, random.random((5, 600)) < 0.05
    queries, cosines, ones = dataset.evidence_of(np.arange(5)), vectors[:5] @ vectors.T, np.ones(hit.sum())
    index = NeighbourIndex(dataset, fitted, vectors[fitted], 0.2, 0.1)
    listed = index.nearest(queries, vectors[:5], 200)
    with_hits = index.hits_first(queries, vectors[:5], listed, Hits(np.ones(5, bool), *hit.nonzero(), *[ones] * 6))
    for found, bonus in ((listed, 0), (with_hits, 3 * hit)):
        expected = np.argsort(-np.where(fitted, cosines + bonus, -9))[:, :200]
        assert (np.sort(found.rows) == np.sort(expected)).all()
        np.testing.assert_allclose(found.cosine, np.take_along_axis(cosines, found.rows, axis=1), atol=1e-6)
    assert ((found.overlap > 0) == np.take_along_axis(hit, found.rows, axis=1)).all()


@seeds
def test_the_lowest_tissue_matches_a_loop(seed):
    random = np.random.default_rng(seed)
    tpm = np.where(random.random((6, 5)) < 0.3, np.nan, random.integers(4, size=(6, 5))).astype(np.float32)
    groups, column_of = np.array([[-1, -1, -1], [2, -1, -1], [0, 3, -1], [1, 2, 3]]), np.array([1, 0, 1, 2, -1])
    rows, terms = random.integers(6, size=50), random.integers(4, size=50)
    for row, term, *found in zip(
        rows,
        terms,
        *Expression(np.ones(6, bool), tpm, column_of, groups, np.arange(4)).lowest(rows, terms),
        strict=True,
    ):
        levels = [(tpm[row, column_of[tissue]], tissue) for tissue in groups[term] if tissue >= 0]
        known = [each for each in levels if not np.isnan(each[0])]
        assert tuple(found) == min(known) if known else np.isnan(found[0])


def test_no_arguments_make_the_bindings_panic():
    random = np.random.default_rng(0)
    odd = [0, 1, 2, -1, 1e30, np.nan, np.inf, -np.inf, 0.5]

    def ints(high=6):
        return random.integers(-(random.random() < 0.1), high, random.choice([0, 3, 3, 3, 6])).astype(np.int32)

    def reals(kind=np.float64, size=None):
        return random.choice(odd, random.choice([0, 3, 3, 6]) if size is None else size).astype(kind)

    def flags():
        return ints() % 2 == 0

    def number():
        return int(random.choice([0, 1, 2, 3, 2**31 - 1]))

    def lists():
        return np.sort(np.r_[0, ints(4), 3]).astype(np.int32), ints(3)

    def views():
        subjects = np.int32([0, 1, 1, 1, 3]), ints(3)
        votes = subjects, reals(np.float32), (ints(), ints()), reals(np.float32) if number() else None, bool(number())
        return [([votes] * (number() % 3), *reals(size=2))]

    def matrix():
        return _core.Matrix(reals(np.float32, 6), np.int32([0, 1, 0, 1, 0, 1]), np.int32([0, 2, 2, 4, 6]), 3)

    def columns():
        return _core.SortedColumns(matrix(), ints(4), flags())

    calls = [
        lambda: _core.Matrix(reals(np.float32), ints(), ints(), number()),
        lambda: _core.kmer_frequencies(["AC", ""], number()),
        lambda: _core.draw_bag(flags(), True, 0),
        lambda: _core.ranking_quality(flags(), reals()),
        lambda: _core.select_ensemble(flags(), reals(), number()),
        lambda: _core.first_members(ints(), number(), ints(3), [ints(3)]),
        lambda: _core.collect_scores((ints(), ints(), reals()), (number(), 6), True, number(), 1),
        lambda: _core.propagate(lists(), reals(), lists(), True, 1),
        lambda: _core.mean_of_views(views(), (4, number()), reals(size=1)[0]),
        lambda: _core.sample_views(views(), (random.choice([0, 4]), number()), lists()),
        lambda: _core.locate(lists(), ints(), ints()),
        lambda: _core.highest_places(reals(np.float32), lists()[0], number()),
        lambda: _core.threshold_steps(lists(), reals(), (lists(), lists(), reals(size=6)), reals(), 1),
        lambda: matrix().products(ints(4), reals(np.float32), number()),
        lambda: matrix().nearest(ints(4), reals(np.float32, 4), matrix(), ints(4), number()),
        lambda: _core.QueryColumns(matrix(), ints(4)).score(ints(4) - 1, reals(np.float32), ints(3), ints(3), reals()),
        lambda: columns().stumps(reals(), reals(), False),
        lambda: columns().discretise(),
        lambda: columns().rows_above(number(), reals(size=1)[0]),
        lambda: columns().random_tree(number(), True, False, 0),
        lambda: _core.CountedSearch(columns(), True).by_information(
            bytes([number() % 9] + [0] * 7), number(), number()
        ),
        lambda: _core.CountedSearch(columns(), True).by_foil(bytes([7] + [0] * 7)),
    ]
    outcomes = Counter()
    for call in calls * 500:
        # A panic is a BaseException, and would pass this.
        try:
            call()
            outcomes["answered"] += 1
        except (ValueError, OverflowError):
            outcomes["refused"] += 1
    assert min(outcomes["answered"], outcomes["refused"]) > 1000
