from unittest.mock import patch

import numpy as np
import pytest
from helpers import shared
from sklearn.datasets import make_classification
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from pfp import HeterogeneousEnsemble, KmerFrequencies
from pfp.ensembles.bagged import BaggedLearners, LabelledRows
from pfp.ensembles.catalogue import ENSEMBLES, ensemble_scores, fit_ensemble
from pfp.ensembles.frozen import freeze
from pfp.ensembles.votes import NeighbourVote
from pfp.evidence.matrix import FeatureMatrix
from pfp.learners import C45, AdaBoost, Logistic, LogitBoost, NaiveBayes, Part, Ripper, paper_learners
from pfp.learners.bag import Queries
from pfp.learners.diagram import Diagram
from pfp.learners.foreign import as_learner, seeded
from pfp.learners.full_tree import FullTree
from pfp.learners.gain_ratio import pessimistic_errors
from pfp.learners.shallow_forest import ShallowForest
from pfp.store.digest import derive_seed

# Weka 3.9.7's mean test AUROC on the three bags.
WEKA = {"nb": 0.782, "lr": 0.749, "sgd": 0.750, "vp": 0.683, "ab": 0.618, "c45": 0.631}
WEKA |= {"lb": 0.672, "rt": 0.628, "rf": 0.737, "ripper": 0.643, "part": 0.641, "knn": 0.602}


@parametrize_with_checks(
    [*paper_learners().values(), ShallowForest(trees=10), FullTree(), HeterogeneousEnsemble(bags=1, folds=2)]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def blobs():
    X, y = make_classification(900, 12, n_informative=6, random_state=0)
    return X[:600].astype(np.float32), y[:600], X[600:].astype(np.float32), y[600:]


def test_parity_with_weka():
    shared("weka")
    from weka_parity import parity

    found = dict(parity(paper_learners())["learner", "pfp"].iter_rows())
    assert {name: auroc for name, auroc in found.items() if auroc < WEKA[name] - 0.04} == {}
    assert found.keys() == WEKA.keys()


def test_adaboost_ranks_as_scikit_learns(blobs):
    X, y, test, _ = blobs
    peer = AdaBoostClassifier(n_estimators=10).fit(X, y).decision_function(test)
    ours = AdaBoost().fit(X, y).predict_proba(test)[:, 1]
    assert np.corrcoef(np.log(ours / (1 - ours)), peer)[0, 1] > 0.99999


def test_logitboost_against_newton_steps_on_scikit_learns_stumps(blobs):
    X, y, test, _ = blobs
    odds, test_odds = np.zeros(len(X)), np.zeros(len(test))
    for _ in range(10):
        chance = 1 / (1 + np.exp(-odds))
        response = np.clip((y - chance) / (chance * (1 - chance)), -3, 3)
        stump = DecisionTreeRegressor(max_depth=1).fit(X, response, (y - chance) / response)
        odds, test_odds = odds + stump.predict(X), test_odds + stump.predict(test)
    np.testing.assert_allclose(
        LogitBoost().fit(X, y).predict_proba(test)[:, 1], 1 / (1 + np.exp(-test_odds)), atol=1e-6
    )


def test_naive_bayes_equals_categorical_nb_on_its_intervals(blobs):
    X, y, test, _ = blobs
    ours = NaiveBayes().fit(X, y)

    def intervals(rows):
        cuts = (np.sort(ours.model_.thresholds[ours.model_.columns == column]) for column in range(12))
        return np.column_stack([np.searchsorted(cut, values) for cut, values in zip(cuts, rows.T, strict=True)])

    peer = CategoricalNB(class_prior=(np.bincount(y) + 1) / (len(y) + 2)).fit(intervals(X), y)
    np.testing.assert_allclose(ours.predict_proba(test), peer.predict_proba(intervals(test)), atol=1e-9)


def test_shallow_forest_against_scikit_learns(blobs):
    X, y, test, _ = blobs
    tree = DecisionTreeClassifier(max_depth=2).fit(X[:, :1], y).predict_proba(test[:, :1])
    np.testing.assert_allclose(ShallowForest(trees=3).fit(X[:, :1], y).predict_proba(test[:, :1]), tree)
    peer = RandomForestClassifier(1000, max_depth=2, bootstrap=False, random_state=0).fit(X, y).predict_proba(test)
    np.testing.assert_allclose(ShallowForest(1000, random_state=0).fit(X, y).predict_proba(test), peer, atol=0.05)


def test_pessimistic_errors_are_quinlans():
    # The leaves of the worked example in C4.5: Programs for Machine Learning, chapter 4.
    assert [pessimistic_errors(size, 0, 0.25) / size for size in (6, 9, 1)] == pytest.approx(
        [0.206, 0.143, 0.750], abs=5e-4
    )


def test_c45_chooses_by_gain_ratio_not_by_gain():
    y = np.arange(200) < 100
    X = np.zeros((200, 3))
    X[:78, 0] = X[100:122, 0] = 1  # 48.0 bits, over a split of 1 bit a row
    X[60:100, 1] = 1  # 47.3 bits, over a split of 0.72 bits a row
    X[:58, 2] = X[100:142, 2] = 1  # 3.7 bits, which lowers the average
    assert C45().fit(X, y).model_.columns[0] == 1
    assert C45(shortlist=1).fit(X, y).model_.columns[0] == 0


@pytest.mark.parametrize("learner", [C45(), Part(), Ripper(random_state=0)])
def test_trees_and_rules_find_a_concept_under_noise(learner):
    random = np.random.default_rng(0)
    X = random.random((3000, 8))
    y = ((X[:, 0] > 0.6) & (X[:, 1] <= 0.5)) | (X[:, 2] > 0.85)
    fitted = learner.fit(X[:1500], y[:1500] ^ (random.random(1500) < 0.05))
    assert fitted.score(X[1500:], y[1500:]) > 0.97
    assert (fitted.model_.columns >= 0).sum() < 40


def test_ripper_rarely_makes_a_rule_of_noise():
    random = np.random.default_rng(0)
    fits = [Ripper(random_state=0).fit(random.random((400, 5)), random.random(400) < 0.3) for _ in range(30)]
    assert np.median([len(fit.model_.columns) for fit in fits]) == 1


def test_all_bags_at_once_equal_plain_fits(example):
    features = FeatureMatrix(KmerFrequencies(2).transform(example.proteins["sequence"].str.head(90)[:500]))
    labels = np.random.default_rng(0).random(400) < 0.15
    learners = paper_learners() | {"svm": as_learner("svm", LinearSVC()), "dense": as_learner("dense", GaussianNB())}
    data, rows = LabelledRows(features, labels.astype(np.int8)), features.all_rows
    bagged = BaggedLearners(learners, 3, False, ("place",)).fit(data, rows[:400])
    together = bagged.score(data.evidence_of(rows[400:]))
    for name, learner in learners.items():
        plain = []
        for number, bag in enumerate(bagged.bags(data, rows[:400])):
            alone = FeatureMatrix(features.csr[bag.rows])
            model = learner.learn(type(bag)(alone, alone.all_rows, bag.labels), derive_seed("place", number, name))
            test = FeatureMatrix(features.csr[400:])
            plain.append(model.mean_score([model], Queries(test, test.all_rows)))
        np.testing.assert_allclose(together[name], np.mean(plain, axis=0), atol=1e-6, err_msg=name)


@pytest.mark.parametrize("name", list(paper_learners()))
def test_learners_take_negative_and_missing_values(blobs, name):
    X, y, test, truth = blobs
    X, test = (np.where(np.random.default_rng(0).random(each.shape) < 0.05, np.nan, each) for each in (X, test))
    assert roc_auc_score(truth, seeded(paper_learners()[name], 0).fit(X, y).predict_proba(test)[:, 1]) > 0.7


@pytest.mark.parametrize("name", list(ENSEMBLES))
def test_a_frozen_ensemble_scores_as_the_fitted_one(blobs, name):
    X, y, test, _ = blobs
    X, test = (1 / (1 + np.exp(-each)) for each in (X, test))
    with threadpool_limits(1):
        fitted, rows = fit_ensemble(name, X, y, 0), FeatureMatrix(test)
    frozen = freeze(fitted)
    np.testing.assert_allclose(
        frozen.mean_score([frozen], Queries(rows, rows.all_rows)), ensemble_scores(fitted, test), atol=1e-4
    )


def test_pipeline_and_grid_search(example):
    labels = example.propagated[:600, example.ontology.indices(["GO:0005215"])].toarray()[:, 0] > 0
    ensemble = HeterogeneousEnsemble({"lr": Logistic(), "nb": NaiveBayes()}, bags=2, folds=2, random_state=0)
    grid = {"kmerfrequencies__k": [1, 2], "heterogeneousensemble__ensemble": ["mean", "stack_lr"]}
    search = GridSearchCV(make_pipeline(KmerFrequencies(), ensemble), grid, cv=2, scoring="roc_auc")
    assert search.fit(example.proteins["sequence"][:600].to_list(), labels).best_score_ > 0.7


def test_part_takes_the_largest_leaf_of_each_partial_tree_as_a_rule():
    # Positive where a is set; else where b is. The 60 rows with neither are the largest leaf of the first tree.
    groups = {(1, 0): (30, 1), (1, 1): (10, 1), (0, 1): (20, 1), (0, 0): (60, 0)}
    X = np.repeat(list(groups), [count for count, _ in groups.values()], axis=0)
    y = np.repeat([label for _, label in groups.values()], [count for count, _ in groups.values()])
    rules = []
    with patch.object(Diagram, "from_rules", side_effect=lambda *given: rules.extend(zip(*given, strict=True))):
        Part().fit(X, y)
    tests = [[(test.column, test.above) for test in rule] for rule, _ in rules]
    # What the first rule leaves is pure, so the second is the default. A whole tree would have had three leaves.
    assert tests == [[(0, False), (1, False)], []]
    assert [value > 0.5 for _, value in rules] == [False, True]


@pytest.mark.parametrize("seed", range(5))
def test_the_full_tree_splits_as_well_as_scikit_learns(seed):
    """The two may settle ties otherwise, so each node is set against a stump on its own rows."""
    random = np.random.default_rng(seed)
    X = np.repeat(random.random((200, 4), dtype=np.float32), 2, axis=0)
    y = random.random(len(X)) < X[:, 0] * X[:, 1]
    tree, pending = FullTree(seed).fit(X, y).model_, [(0, np.arange(len(y)))]
    for node, rows in pending:
        stump = DecisionTreeClassifier(max_depth=1).fit(X[rows], y[rows]).tree_
        best = (stump.impurity * stump.n_node_samples)[stump.feature < 0].sum()
        sides = [rows]
        if tree.columns[node] >= 0:
            is_above = X[rows, tree.columns[node]] > tree.thresholds[node]
            sides = [rows[~is_above], rows[is_above]]
            pending += zip((tree.low[node], tree.high[node]), sides, strict=True)
        assert sum(2 * len(side) * y[side].var() for side in sides) == pytest.approx(best)
        assert tree.values[node] == pytest.approx(y[rows].mean())
    assert len(pending) > 50


def test_the_vote_of_neighbours_is_scikit_learns():
    random = np.random.default_rng(0)
    X, y = random.random((700, 6)) @ random.random((6, 6)), random.integers(2, size=500)
    peer = KNeighborsClassifier().fit(X[:500], y).predict_proba(X[500:])
    np.testing.assert_allclose(NeighbourVote().fit(X[:500], y).predict_proba(X[500:]), peer)
