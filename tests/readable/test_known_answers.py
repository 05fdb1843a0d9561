"""Each method against an answer that is known by other means."""

import math
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.naive_bayes import CategoricalNB
from sklearn.tree import DecisionTreeClassifier

from trepan import Trepan
from trepan.errors import TrepanError
from trepan.readable import CompetitiveLearning, DirectTree, MixedNaiveBayes, SparsePerceptron
from trepan.tree import routing
from trepan.tree.nodes import collapsed


def lines(perceptron):
    return {str(condition): points for condition, points in perceptron.scorecards_[0].lines}


def test_two_rounds_worked_by_hand():
    # "a" is wrong on 1 row of 8, so β = 1/7. That row then weighs 1/2, and the others 1/14 each.
    # "b" is wrong on two of those, so ε = 1/7 and β = 1/6.
    rows = pd.DataFrame({"a": [1, 1, 1, 0, 0, 0, 0, 0], "b": [1, 1, 0, 1, 1, 0, 0, 0]}) == 1
    fitted = SparsePerceptron(rounds=2).fit(rows, [1, 1, 1, 1, 0, 0, 0, 0])
    assert lines(fitted) == {"a is True": 389, "b is True": 358}
    votes = (2 * rows.to_numpy() - 1) @ [math.log(7), math.log(6)]
    assert fitted.decision_function(rows) == pytest.approx(votes, abs=0.015)


def test_boosting_equals_the_rule_applied_to_a_matrix_of_every_candidate():
    rng = np.random.default_rng(1)
    rows = pd.DataFrame({"x": rng.integers(0, 20, 400), "c": rng.choice(list("abcd"), 400)})
    signs = np.where(rows.x / 6 + (rows.c == "b") + rng.normal(size=400) > 2.5, 1, -1)
    met = [rows.x >= 0, *(rows.x <= t for t in range(19)), *(rows.c == c for c in "abcd")]
    inputs, weights, votes = 2 * np.array(met, int) - 1, np.ones(400), np.zeros(400)
    for _ in range(40):
        correlations = inputs @ (weights * signs)
        best = np.abs(correlations).argmax()
        chosen = inputs[best] * np.sign(correlations[best])
        beta = weights[chosen != signs].sum() / weights[chosen == signs].sum()
        votes -= math.log(beta) * chosen
        weights[chosen == signs] *= beta
    fitted = SparsePerceptron(rounds=40).fit(rows, signs)
    assert fitted.decision_function(rows) == pytest.approx(votes, abs=0.04)
    assert len(lines(fitted)) == fitted.n_conditions_ < 24


def test_a_condition_that_is_never_wrong_is_the_whole_perceptron():
    rows = pd.DataFrame({"x": np.arange(1000) / 100 + 0.005})
    fitted = SparsePerceptron().fit(rows, rows.x > 3.7)
    assert (list(lines(fitted)), fitted.n_rounds_) == (["x ≤ 3.7"], (1,))
    assert fitted.score(rows, rows.x > 3.7) == 1


def test_it_stops_once_every_row_is_right_only_if_told_to():
    rows = np.array(list(product([0, 1], repeat=6)))
    labels = rows[:, :3].sum(axis=1) >= 2
    fitted = SparsePerceptron(rounds=50, stop_when_right=True).fit(rows, labels)
    assert (fitted.n_rounds_, fitted.score(rows, labels)) == ((3,), 1)
    longer = SparsePerceptron(rounds=50).fit(rows, labels)
    assert (longer.n_rounds_, longer.n_conditions_) == ((50,), 3)


def test_with_no_useful_condition_the_constant_stands_alone():
    rows = np.array([[0], [1]] * 4)
    fitted = SparsePerceptron().fit(rows, list("aabbbbbb"))
    assert (fitted.n_conditions_, fitted.scorecards_[0].start) == (0, round(100 * math.log(3)))


def test_naive_bayes_on_categories_is_scikit_learns():
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 4, (300, 5))
    labels = (rows[:, 0] + rng.integers(0, 2, 300)) % 3
    fitted = MixedNaiveBayes(categorical_features=range(5)).fit(rows, labels)
    expected = CategoricalNB().fit(rows, labels).predict_proba(rows)
    assert fitted.predict_proba(rows) == pytest.approx(expected)
    assert softmax(fitted.prior_ + fitted.evidence(rows).sum(axis=1), 1) == pytest.approx(expected)
    assert not fitted.evidence([[9, np.nan, 9, 9, 9]]).any()


def test_naive_bayes_cuts_numbers_where_the_class_changes_and_nowhere_else():
    x = np.arange(600) / 10 + 0.05
    rows = pd.DataFrame({"x": x, "noise": np.random.default_rng(0).random(600)})
    telling, noise = MixedNaiveBayes().fit(rows, (x > 20) & (x < 45)).evidence_
    assert telling.bands.texts("x") == ["x ≤ 20", "20 < x ≤ 45", "x > 45"]
    assert not noise.weights.any()


@pytest.mark.parametrize("conditions", [1, 4, 12])
def test_the_direct_tree_is_scikit_learns_without_its_idle_splits(conditions):
    rng = np.random.default_rng(3)
    rows = rng.normal(size=(2000, 4)).astype(np.float32)
    labels = np.digitize(rows @ [1, 1, -1, 0.5] + rng.normal(0, 0.3, 2000), [-0.7, 0.7])
    fitted = DirectTree(conditions).fit(rows, labels)
    assert fitted.tree_.size == collapsed(fitted.tree_.root).size == conditions
    peers = (
        DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=leaves).fit(rows, labels)
        for leaves in range(conditions + 1, 3 * conditions)
    )
    assert any((peer.predict(rows) == fitted.predict(rows)).all() for peer in peers)


def test_the_direct_trees_conditions_route_the_rows_that_it_counted():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(size=500), "c": rng.choice(list("abc"), 500)})
    rows = rows.assign(b=rng.random(500) < 0.5).mask(rng.random((500, 3)) < 0.2)
    labels = rng.integers(0, 3, 500)
    fitted = DirectTree(40).fit(rows, labels)
    arrived = routing.leaf_ids(fitted.tree_, rows)
    for leaf in fitted.tree_.root.leaves:
        assert tuple(np.bincount(labels[arrived == leaf.id], minlength=3)) == leaf.real_counts
    assert (routing.predict(fitted.tree_, rows) == fitted.predict(rows)).all()


def test_the_direct_tree_gets_past_a_split_that_gains_nothing():
    rows, labels = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert [DirectTree(n).fit(rows, labels).score(rows, labels) for n in (0, 3)] == [0.5, 1]


def test_segments_find_blobs_whatever_the_units_and_are_numbered_by_size():
    centres = [[0, 0], [10, 0], [0, 10], [10, 10]]
    rows, blobs = make_blobs([200, 120, 60, 20], centers=centres, cluster_std=0.5, random_state=0)
    rows *= [1e6, 1e-3]
    rows[0, 0] = -1e200
    fitted = CompetitiveLearning(4).fit(rows)
    assert (fitted.predict(rows) == blobs)[1:].all()
    assert Trepan(fitted, random_state=0, max_queries=3000).fit(rows[1:]).fidelity(rows) > 0.98


def test_a_category_weighs_as_one_column_however_many_values_it_has():
    rng = np.random.default_rng(0)
    side = rng.random(400) < 0.5
    rows = pd.DataFrame({"x": side + rng.normal(0, 0.1, 400), "c": rng.choice(30, 400).astype(str)})
    assert adjusted_rand_score(CompetitiveLearning(2).fit_predict(rows), side) == 1


def test_among_many_columns_the_segments_are_as_tight_as_those_of_k_means():
    rows = np.random.default_rng(0).normal(size=(120, 60))
    rows = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    found = CompetitiveLearning(4).fit_predict(rows)
    spread = sum(rows[found == at].var(axis=0).sum() * np.sum(found == at) for at in range(4))
    assert spread < 1.02 * KMeans(4, n_init=4, random_state=0).fit(rows).inertia_
    assert np.bincount(found).min() > 10


def test_no_unit_is_dead_and_more_segments_than_kinds_of_row_are_refused():
    rows = pd.DataFrame({"c": ["a"] * 200 + list("bcde")})
    assert np.bincount(CompetitiveLearning(5).fit_predict(rows)).tolist() == [200, 1, 1, 1, 1]
    with pytest.raises(TrepanError, match="only 5 different kinds, too few for 6"):
        CompetitiveLearning(6).fit(rows)
