"""The Bayesian network against the full joint table, and on the textbook's student."""

import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from trepan.errors import TrepanError
from trepan.readable import BayesianNetwork, bayesian_network

STUDENT = {
    ("difficulty", "grade"),
    ("intelligence", "grade"),
    ("intelligence", "score"),
    ("grade", "letter"),
}


def students(count=20_000, seed=0):
    """With the probabilities of Koller and Friedman (2009)."""
    random = np.random.default_rng(seed)
    hard, bright = random.random(count) < 0.4, random.random(count) < 0.3
    grades = np.array([[[0.3, 0.4, 0.3], [0.05, 0.25, 0.7]], [[0.9, 0.08, 0.02], [0.5, 0.3, 0.2]]])
    grade = (random.random((count, 1)) > grades[bright * 1, hard * 1].cumsum(axis=1)).sum(axis=1)
    columns = {
        "difficulty": np.where(hard, "hard", "easy"),
        "intelligence": np.where(bright, "high", "low"),
        "grade": np.array(["A", "B", "C"])[grade],
        "score": np.where(random.random(count) < np.where(bright, 0.8, 0.05), "high", "low"),
        "letter": np.where(random.random(count) < np.array([0.9, 0.6, 0.01])[grade], "yes", "no"),
    }
    return pd.DataFrame(columns)[random.permutation(list(columns))]


def random_network(seed):
    random = np.random.default_rng(seed)
    names = [*random.permutation(["a", "b->c", "年齢", "d[2]", "e f", "y"]).tolist()]
    rows = pd.DataFrame({name: random.integers(random.integers(2, 5), size=4000) for name in names})
    rows = (rows + rows.shift(1, axis=1, fill_value=0) // 2).sort_index(axis=1)
    return rows, [pair for pair in combinations(names, 2) if random.random() < 0.35]


def joint_table(rows, edges):
    """Every combination of values, with the product of its shares among the rows."""
    joint = pd.MultiIndex.from_product([sorted(set(rows[n])) for n in rows], names=rows.columns)
    joint, shares = joint.to_frame(index=False), 1
    for name in rows:
        parents = [tail for tail, head in edges if head == name]
        own = joint[name].map(rows[name].value_counts(normalize=True))
        if parents:
            seen = rows.groupby(parents)[name].value_counts(normalize=True).rename("p")
            is_seen = joint.merge(rows[parents].drop_duplicates(), how="left", indicator=True)
            own = (
                joint.join(seen, [*parents, name]).p.fillna(0).where(is_seen._merge == "both", own)
            )
        shares = shares * own
    return joint, shares


@pytest.mark.parametrize("seed", range(8))
def test_inference_equals_the_sum_over_the_joint_table(seed):
    rows, edges = random_network(seed)
    network, (joint, shares) = BayesianNetwork(edges).fit(rows), joint_table(rows, edges)
    assert set(network.edges_) == set(edges)
    for count in range(4):
        given = rows.iloc[seed].sample(count, random_state=seed).to_dict()
        fits = (joint[list(given)] == pd.Series(given)).all(axis=1)
        for name in rows:
            wanted = (shares * fits).groupby(joint[name]).sum() / shares[fits].sum()
            np.testing.assert_allclose(network.query(name, given)[wanted.index], wanted, atol=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_a_prediction_is_the_query_for_the_row_and_an_unseen_value_is_unknown(seed):
    rows, edges = random_network(seed)
    labels, rows = rows.pop("y"), rows.astype(str)
    network = BayesianNetwork(edges).fit(rows, labels)
    for unseen in ([], ["a", "e f"]):
        some = rows[:4].assign(**dict.fromkeys(unseen, "new"))
        known = some.drop(columns=unseen).to_dict("records")
        wanted = [network.query("y", given) for given in known]
        np.testing.assert_allclose(network.predict_proba(some), wanted, atol=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_the_student_s_skeleton_and_collider_are_recovered(seed):
    edges = set(BayesianNetwork().fit(students(seed=seed)).edges_)
    assert set(map(frozenset, edges)) == set(map(frozenset, STUDENT))
    assert {("difficulty", "grade"), ("intelligence", "grade"), ("grade", "letter")} <= edges


def test_a_hard_course_explains_a_poor_grade_away():
    rows = students()
    network = BayesianNetwork(STUDENT).fit(rows.drop(columns="letter"), rows.letter)
    chances = [
        network.query("intelligence", given)["high"]
        for given in ({}, {"grade": "C"}, {"grade": "C", "difficulty": "hard"})
    ]
    assert chances == pytest.approx([0.3, 0.079, 0.109], abs=0.01)


def test_a_learnt_graph_that_is_too_tangled_gets_fewer_arrows(monkeypatch):
    random = np.random.default_rng(0)
    causes = random.integers(4, size=(4000, 3))
    rows = np.c_[causes, causes.sum(axis=1) > 4]
    assert len(BayesianNetwork().fit(rows).variables_["x3"].parents) == 3
    # Three parents make a table of 128 cells, which one more node takes past the limit.
    monkeypatch.setattr(bayesian_network, "_MOST_CELLS", 129)
    network = BayesianNetwork().fit(rows := np.c_[rows, rows[:, 3]])
    assert max(len(each.parents) for each in network.variables_.values()) < 3
    with pytest.raises(TrepanError, match="too tangled"):
        BayesianNetwork([(f"x{n}", "x3") for n in range(3)]).fit(rows)


def test_required_and_forbidden_arrows_bind_the_learning():
    barred = [("grade", "letter"), ("letter", "grade")]
    edges = BayesianNetwork(required=[("score", "difficulty")], forbidden=barred).fit(students())
    assert ("score", "difficulty") in edges.edges_
    assert not set(barred) & set(edges.edges_)


def test_numbers_have_round_bands_and_a_number_finds_its_own():
    rows = pd.DataFrame(
        {"age": [*np.linspace(0.37, 99.9, 400), None], "gain": [0] * 380 + [*range(1, 22)]}
    )
    network = BayesianNetwork([("age", "gain")]).fit(rows)
    assert network.states("age") == ["≤ 25", "> 25, ≤ 50", "> 50, ≤ 75", "> 75", "(empty)"]
    assert network.states("gain")[0] == "≤ 0"
    assert network.query("gain", {"age": 30}).equals(network.query("gain", {"age": "> 25, ≤ 50"}))
    assert network.query("gain", {"age": None}).iloc[-1] == 1


def test_mistakes_get_a_sentence():
    rows = students(500)
    rows = rows[(rows.grade != "C") | (rows.letter == "no")]
    network = BayesianNetwork(STUDENT).fit(rows)
    wide = pd.DataFrame(np.eye(40))
    for attempt, words in [
        (lambda: network.query("score", {"grade": "C", "letter": "yes"}), 'cannot be that "grade"'),
        (lambda: network.query("score", {"grade": "D"}), 'states are "A", "B" and "C"'),
        (lambda: network.query("Score"), 'closest is "score"'),
        (lambda: network.predict(rows), "without labels"),
        (lambda: BayesianNetwork([*STUDENT, ("letter", "difficulty")]).fit(rows), "cycle: .*→.*→"),
        (lambda: BayesianNetwork([("grade", "grade")]).fit(rows), "cycle"),
        (lambda: BayesianNetwork(("grade", "letter")).fit(rows), "list of pairs"),
        (lambda: BayesianNetwork(STUDENT, forbidden=STUDENT).fit(rows), "wanted and forbidden"),
        (lambda: BayesianNetwork().fit(wide), "40 columns .* limit is 30"),
        (lambda: BayesianNetwork([(n, 0) for n in range(1, 25)]).fit(wide.loc[:, :24]), "Too many"),
    ]:
        with pytest.raises(TrepanError, match=words):
            attempt()


def test_pyagrum_leaves_the_report_of_exceptions_alone():
    BayesianNetwork().fit(students(50))
    assert "pyagrum" in sys.modules
    assert "pyagrum" not in sys.excepthook.__module__
