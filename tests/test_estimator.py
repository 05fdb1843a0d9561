import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

import trepan
from tests.problems import (
    EVERY_METHOD,
    METHODS,
    Recorder,
    mixed_model,
    mixed_table,
    normal_table,
    slanted,
)
from trepan import Trepan, TrepanError, explain, load_tree
from trepan.readable import DirectTree

QUICK = {"min_sample": 100, "max_feature_references": 8, "random_state": 0}


@pytest.fixture(scope="module")
def fitted():
    return Trepan(mixed_model, **QUICK).fit(mixed_table())


def test_the_public_names_load_lazily():
    assert all(callable(getattr(trepan, name)) for name in trepan.__all__)
    check = "import sys, trepan; sys.exit('pandas' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", check]) == 0


@pytest.mark.parametrize("method", EVERY_METHOD)
def test_the_same_seed_gives_the_same_tree_stepped_or_not(method):
    rows = mixed_table()
    snapshots = list(Trepan(mixed_model, method=method, **QUICK).grow(rows))
    assert snapshots[-1].tree.root == Trepan(mixed_model, method=method, **QUICK).fit(rows).root_
    assert [snapshot.step for snapshot in snapshots] == list(range(len(snapshots)))
    assert [snapshot.finished for snapshot in snapshots] == [False] * (len(snapshots) - 1) + [True]
    with pytest.raises(AttributeError):
        snapshots[0].tree.root.label = 1


def test_the_attributes_describe_the_tree(fitted):
    text = fitted.export_text()
    assert fitted.n_leaves_ == text.count("(leaf ") == fitted.n_internal_nodes_ + 1
    assert fitted.n_internal_nodes_ == text.count("yes: ")
    assert fitted.n_feature_references_ == sum(len(test.conditions) for test in fitted.root_.tests)
    assert np.log2(fitted.n_leaves_) <= fitted.depth_ <= fitted.n_internal_nodes_
    assert fitted.classes_.tolist() == ["approve", "decline", "refer"]
    assert fitted.feature_names_ == ["age", "income", "home", "insured", "debts"]


def test_the_counts_of_rows_match_what_the_model_was_asked():
    model, rows = Recorder(slanted), normal_table()
    tree = Trepan(model, **QUICK).fit(rows)
    assert tree.n_oracle_queries_ == len(model.rows)
    assert 0 < tree.n_oracle_queries_ - len(rows) <= tree.n_generated_instances_


def test_the_expansion_order_starts_at_the_root_and_names_each_split_once():
    tree = Trepan(slanted, method="paper", prune=False, max_internal_nodes=5, random_state=0)
    splits = {node.id for node in tree.fit(normal_table()).root_.walk() if node.split}
    assert tree.expansion_order_[0] == tree.root_.id
    assert sorted(tree.expansion_order_) == sorted(splits)


def test_predictions_probabilities_leaves_and_scores_agree(fitted):
    rows = mixed_table(seed=1)
    predicted, shares = fitted.predict(rows), fitted.predict_proba(rows)
    assert np.allclose(shares.sum(axis=1), 1)
    assert (fitted.classes_[shares.argmax(axis=1)] == predicted).all()
    labels = {leaf.id: fitted.classes_[leaf.label] for leaf in fitted.root_.leaves}
    assert [labels[leaf] for leaf in fitted.apply(rows)] == predicted.tolist()
    agreement = np.mean(predicted == mixed_model(rows))
    assert fitted.fidelity(rows) == fitted.score(rows, mixed_model(rows)) == agreement


def test_rows_are_matched_by_name(fitted):
    rows = mixed_table(seed=1)
    shuffled = rows[rows.columns[::-1]].assign(extra=1)
    assert (fitted.predict(shuffled) == fitted.predict(rows)).all()
    with pytest.raises(TrepanError, match='"income"'):
        fitted.predict(rows.drop(columns="income"))
    with pytest.raises(TrepanError, match='"age"'):
        fitted.predict(rows.assign(age="old"))


@pytest.mark.parametrize("method", METHODS)
def test_the_model_gets_the_columns_and_dtypes_that_fit_got(method):
    rows = mixed_table().astype({"home": "category", "debts": "float32", "age": "Int16"})
    rows[7] = pd.date_range("2020-01-01", periods=len(rows))
    model = Recorder(lambda rows: mixed_model(rows.astype({"age": int})))
    Trepan(model, method=method, **QUICK).fit(rows)
    assert all(batch.dtypes.equals(rows.dtypes) for batch in model.batches)
    assert model.rows.isna().any().equals(rows.isna().any())


@pytest.mark.parametrize("dtype", [np.float32, np.int64, object, bool])
def test_the_model_gets_an_array_where_fit_got_one(dtype):
    rows = np.random.default_rng(0).integers(0, 3, (100, 3)).astype(dtype)
    model = Recorder(lambda rows: rows[:, 0] > 0)
    assert Trepan(model, **QUICK).fit(rows).fidelity(rows) == 1
    assert {(type(batch), batch.dtype) for batch in model.batches} == {(np.ndarray, rows.dtype)}


def test_an_array_may_mix_text_numbers_and_missing_cells():
    rows = [["red", 1.5], ["blue", 2.5], [None, 3.5], ["red", None], ["blue", 0.5]] * 10
    tree = Trepan(lambda rows: rows[:, 0] == "red", **QUICK).fit(rows)
    assert tree.predict([["red", 9.0], ["green", 9.0], [None, None]]).tolist() == [1, 0, 0]


def test_a_model_that_changes_its_rows_leaves_the_table_and_the_tree_alone():
    def careless(rows):
        answer = slanted(rows)
        rows.iloc[:, 0] = 0.0
        return answer

    rows = normal_table()
    assert Trepan(careless, **QUICK).fit(rows).root_ == Trepan(slanted, **QUICK).fit(rows).root_
    assert rows.equals(normal_table())


def test_a_clone_shares_the_fitted_oracle_so_that_a_search_works():
    rows = normal_table()
    model = LogisticRegression().fit(rows, slanted(rows))
    tree = Trepan(model, **QUICK)
    assert clone(tree).oracle is model
    search = GridSearchCV(tree, {"max_feature_references": [1, 8]}, cv=2)
    assert search.fit(rows, model.predict(rows)).best_params_ == {"max_feature_references": 8}


def test_a_fitted_tree_can_be_pickled(fitted):
    rows = mixed_table(seed=1)
    assert (pickle.loads(pickle.dumps(fitted)).predict(rows) == fitted.predict(rows)).all()


def test_to_graphviz_holds_the_dot_text(fitted):
    assert fitted.to_graphviz().source == fitted.export_dot()


@pytest.mark.parametrize("use", ["export_text", "export_dot", "export_sql", "export_python"])
def test_an_unfitted_tree_says_so(use):
    with pytest.raises(NotFittedError):
        getattr(Trepan(slanted), use)()


def test_class_names_must_match_the_classes(fitted):
    assert "Yes please" in fitted.export_text(class_names=["Yes please", "No", "Ask"])
    with pytest.raises(TrepanError, match="2 names, and the tree has 3 classes"):
        fitted.export_text(class_names=["a", "b"])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (np.zeros((0, 3)), "0 sample"),
        (np.zeros(5), "1 dimension"),
        ([[1, 2], [3]], "differ in length"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), '2 columns are named "a"'),
        (pd.DataFrame({"a": [[1], [2]]}), 'column "a" cannot be used'),
        (np.zeros((2, 5001)), "limit is 5,000"),
    ],
)
def test_rows_that_cannot_be_used_are_refused_with_the_cause(rows, cause):
    with pytest.raises(TrepanError, match=cause):
        Trepan(lambda rows: np.zeros(len(rows))).fit(rows)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "column",
    [[1.0], [1.0, 2.0], [np.nan] * 3, [5, 5, 5], [-np.inf, 0, 1, np.inf], [2, 1e300, -1e300]],
)
def test_odd_columns_still_give_a_faithful_tree(method, column):
    rows = pd.DataFrame({"odd": column})
    tree = Trepan(lambda rows: rows["odd"] > 1, method=method, **QUICK).fit(rows)
    assert tree.fidelity(rows) == 1


def test_a_fitted_tree_is_steered_in_place_and_each_edit_can_be_undone():
    rows = normal_table(400)
    tree = Trepan(slanted, max_feature_references=8, max_literals=1, min_sample=100, random_state=0)
    text = tree.fit(rows).export_text()
    steering = tree.steer(rows)
    assert tree.export_text() == text

    other = steering.runner_ups(1)[0]
    steering.use_test(1, other).set_threshold(1, 0, 0.25).keep_out("x2").grow()
    [condition] = tree.root_.split.test.conditions
    assert (condition.column, condition.value) == (other.conditions[0].column, 0.25)
    assert "x2" not in tree.export_text()
    assert 1 < tree.n_feature_references_ <= 8

    steering.let_in("x2").cut_back(1)
    assert len(set(tree.predict(rows))) == 1
    assert steering.split_leaf(1).unpin(1).polish().snapshot.size == 1
    for _ in range(9):
        steering.undo()
    assert tree.export_text() == text
    with pytest.raises(TrepanError, match="nothing to undo"):
        steering.undo()


def test_steering_splits_on_a_column_and_rounds_and_sql_gives_the_leaf():
    rows = pd.DataFrame({"x": np.arange(400) * 10 + 3, "y": np.arange(400) % 2})
    tree = Trepan(lambda rows: rows["x"] > 2013, method="faithful", random_state=0).fit(rows)
    steering = tree.steer(rows).split_on(1, "x").set_threshold(1, 0, 2013).round_thresholds()
    assert str(tree.root_.split.test) == "x ≤ 2000"
    assert steering.snapshot.story.startswith("Rounded 1 threshold. Lost 2 of the 400 ")
    yes, no = tree.apply(rows)[[0, -1]]
    assert tree.export_sql(leaf=True).endswith(f"THEN {yes}\n  ELSE {no}\nEND")


def first_column_is_high(rows):
    return (np.asarray(rows, dtype=float)[:, 0] > 0.5).astype(int)


def test_it_passes_scikit_learns_checks_but_for_those_that_expect_it_to_learn_y():
    learns_y = "The classes are the model's, not those of y."
    checks_y = "y is ignored, so it is not validated."
    expected = {
        "check_classifiers_classes": learns_y,
        "check_classifiers_one_label": learns_y,
        "check_classifiers_train": learns_y,
        "check_classifiers_regression_target": checks_y,
        "check_supervised_y_2d": checks_y,
        "check_supervised_y_no_nan": checks_y,
    }
    tree = Trepan(first_column_is_high, min_sample=50, max_feature_references=2, random_state=0)
    results = check_estimator(tree, expected_failed_checks=expected, on_skip=None)
    assert {each["check_name"] for each in results if each["status"] == "xfail"} == set(expected)


def test_feature_names_in_is_set_only_by_columns_with_names():
    rows = normal_table(100)
    tree = Trepan(first_column_is_high, **QUICK).fit(rows)
    assert tree.feature_names_in_.tolist() == list(rows.columns)
    assert not hasattr(tree.fit(rows.to_numpy()), "feature_names_in_")


def test_a_polars_frame_keeps_its_names_and_reaches_the_model_as_one(tmp_path):
    random = np.random.default_rng(0)
    homes = pl.Series(random.choice(["rented", "owned"], 300), dtype=pl.Enum(["rented", "owned"]))
    rows = pl.DataFrame(
        {"age": random.integers(18, 80, 300), "home": homes, "n": [1, 2, None] * 100}
    )

    def model(given):
        assert (given.schema["age"], given.schema["home"]) == (pl.Int64, homes.dtype)
        return given.select((pl.col("age") > 40) & (pl.col("home") == "owned")).to_series()

    tree = Trepan(model, **QUICK).fit(rows)
    assert tree.feature_names_in_.tolist() == ["age", "home", "n"]
    (tmp_path / "tree.json").write_text(tree.export_json(), encoding="utf-8")
    direct = DirectTree().fit(rows, model(rows))
    for each in (pickle.loads(pickle.dumps(direct)), load_tree(tmp_path / "tree.json"), tree):
        assert each.predict(rows.select("n", "home", "age")).tolist() == model(rows).to_list()
    row = rows.filter(model(rows))[:1]
    assert explain.what_if(model, row, rows, tree=tree, fixed=["home"])["new"].to_dict() == {
        "age": 40
    }
    with pytest.raises(TrepanError, match="collect"):
        tree.predict(rows.lazy())
