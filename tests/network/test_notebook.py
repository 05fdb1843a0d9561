from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import trepan.network
from trepan import Trepan, TrepanError, TrepanRegressor
from trepan.network import prove_leaves, search_rules

BITS = np.array(list(product([0, 1], repeat=5)))
TWO_OF_THREE = BITS[:, :3].sum(axis=1) >= 2


def test_the_public_names_are_those_listed():
    assert dir(trepan.network) == ["m_of_n_rules", "prove_leaves", "search_rules", "unit_rules"]
    assert trepan.network.unit_rules([2, -1], -1) == [{(0, 1), (1, 0)}]


def test_both_leaves_of_an_exact_tree_are_proved():
    model = LogisticRegression(C=100).fit(BITS, TWO_OF_THREE)
    tree = Trepan(model, random_state=0).fit(BITS)
    proofs = prove_leaves(model, BITS, tree=tree)
    assert proofs.outcome.tolist() == ["proved", "proved"]
    assert set(proofs.index) == set(tree.apply(BITS))


def test_the_leaves_of_a_tree_that_is_too_small_are_refuted_and_narrowed():
    rows = pd.DataFrame(product(range(10), ["own", "rent"]), columns=["income", "home"])
    rows["note"] = "unused"
    encode = make_column_transformer((StandardScaler(), ["income"]), (OneHotEncoder(), ["home"]))
    approved = np.where(rows.income + 3 * (rows.home == "own") > 6.5, "yes", "no")
    model = make_pipeline(encode, LogisticRegression(C=1000)).fit(rows, approved)
    tree = Trepan(model, max_feature_references=1, random_state=0).fit(rows)
    proofs = prove_leaves(model, rows, tree=tree, narrow=True, seconds=3600)
    refuted = proofs[proofs.outcome == "refuted"]
    assert len(refuted)
    for leaf, line in refuted.iterrows():
        row = pd.DataFrame([line.counterexample])
        assert (tree.apply(row)[0], model.predict(row)[0]) == (leaf, line.given)
        assert line.given != line["class"]
        assert line.narrower != line.rule
        assert 0.5 < line.coverage < 1


def test_a_leaf_may_test_a_column_that_the_pipeline_drops():
    rows = pd.DataFrame({"income": range(20), "twin": range(20)})
    encode = make_column_transformer((StandardScaler(), ["income"]))
    model = make_pipeline(encode, LogisticRegression()).fit(rows, rows.income > 9)
    tree = Trepan(lambda rows: rows.twin > 9, random_state=0).fit(rows)
    proofs = prove_leaves(model, rows, tree=tree)
    assert proofs.outcome.tolist() == ["refuted", "refuted"]
    assert all((row["income"] > 9) != (row["twin"] > 9) for row in proofs.counterexample)


def test_the_search_finds_the_three_pairs():
    found = search_rules(LogisticRegression(C=100).fit(BITS, TWO_OF_THREE), BITS, target=True)
    assert set(found.rule) == {"x0 > 0 and x1 > 0", "x0 > 0 and x2 > 0", "x1 > 0 and x2 > 0"}
    assert found.coverage.tolist() == [0.5] * 3
    assert found.attrs == {"coverage": 1, "ending": "complete", "undecided": 0}


def test_a_forest_is_refused_by_name():
    forest = RandomForestClassifier(3, random_state=0).fit(BITS, TWO_OF_THREE)
    with pytest.raises(TrepanError, match="RandomForestClassifier"):
        search_rules(forest, BITS, target=True)


def test_nothing_is_proved_of_a_number():
    model = LinearRegression().fit(BITS, BITS.sum(axis=1))
    tree = TrepanRegressor(model, max_feature_references=1, random_state=0).fit(BITS)
    with pytest.raises(TrepanError, match="leaves hold means"):
        prove_leaves(model, BITS, tree=tree)
    with pytest.raises(TrepanError, match="gives a number"):
        search_rules(model, BITS, target=1)
