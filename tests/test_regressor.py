"""`TrepanRegressor`: the same engine, for a model that gives a number."""

import json
import sqlite3

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_regressor
from sklearn.metrics import r2_score
from sklearn.tree import DecisionTreeRegressor

from tests.problems import EVERY_METHOD, mixed_table, normal_table
from trepan import Study, TrepanError, TrepanRegressor, load_tree


def fitted(model, rows, **settings):
    return TrepanRegressor(model, **{"min_sample": 100, "random_state": 0, **settings}).fit(rows)


def premium(rows):
    return 200.5 + 120 * (rows["age"] <= 25) + 80 * (rows["home"] == "rented")


def price(rows):
    return 1000 * rows["age"] + rows["income"].fillna(9000) - 15_000 * (rows["home"] == "rented")


@pytest.fixture(scope="module")
def priced():
    return fitted(price, mixed_table())


@pytest.mark.parametrize("method", EVERY_METHOD)
def test_a_tariff_is_found_exactly(method):
    rows = mixed_table()
    tree = fitted(premium, rows, method=method, validation_fraction=0, min_sample=300)
    assert tree.predict(rows).tolist() == premium(rows).tolist()
    assert tree.fidelity(rows) == 1
    assert set(tree.root_.tested_columns) == {"age", "home"}


def test_fidelity_is_the_variance_explained_and_beats_cart_on_unseen_rows():
    def model(r):
        return r["x0"] + np.sin(2 * r["x1"]) + r["x2"] * (r["x3"] > 0)

    rows, unseen = normal_table(200), normal_table(3000, seed=1)
    tree = fitted(model, rows, max_feature_references=10, min_sample=300)
    cart = DecisionTreeRegressor(max_leaf_nodes=11, random_state=0).fit(rows, model(rows))
    assert tree.fidelity(unseen) == pytest.approx(r2_score(model(unseen), tree.predict(unseen)))
    assert tree.fidelity(unseen) > cart.score(unseen, model(unseen))


def test_a_leaf_gives_the_mean_and_the_error_of_its_real_rows(priced):
    rows = mixed_table()
    squares = ((price(rows) - priced.predict(rows)) ** 2).groupby(priced.apply(rows))
    for leaf in priced.root_.leaves:
        if leaf.real_rows >= 10:
            here = rows[priced.apply(rows) == leaf.id]
            assert priced.predict(here)[0] == pytest.approx(price(here).mean(), abs=10)
        assert leaf.real_rows == squares.size()[leaf.id]
        assert leaf.scatter.real_spread == pytest.approx(squares.mean()[leaf.id] ** 0.5, abs=10)


def test_each_size_explains_more(priced):
    shares = [priced.at_size(size).fidelity(mixed_table()) for size in (0, 1, 3, 8)]
    assert shares == sorted(set(shares))
    assert shares[0] == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(("times", "plus"), [(1e-9, 0), (1e12, 0), (1, 1e9), (-1, 0)])
def test_the_units_do_not_matter(priced, times, plus):
    tree = fitted(lambda r: price(r) * times + plus, mixed_table(), max_feature_references=3)
    assert tree.fidelity(mixed_table()) == pytest.approx(
        priced.at_size(3).fidelity(mixed_table()), abs=0.02
    )


def test_the_exports_give_the_trees_numbers_on_every_row(priced, tmp_path):
    rows = mixed_table(seed=1)
    wanted = priced.predict(rows).tolist()
    (tmp_path / "tree.json").write_text(priced.export_json())
    loaded = load_tree(tmp_path / "tree.json")
    assert loaded.predict(rows).tolist() == wanted
    assert loaded.export_text() == priced.export_text()
    module = {}
    exec(priced.export_python(), module)
    assert [module["predict"](row) for row in rows.to_dict("records")] == wanted
    database = sqlite3.connect(":memory:")
    rows.to_sql("t", database)
    assert [each for (each,) in database.execute(f"SELECT {priced.export_sql()} FROM t")] == wanted
    database.close()
    with pytest.raises(TrepanError, match="no probabilities"):
        loaded.predict_proba(rows)


def test_a_saved_tree_with_numbers_in_some_nodes_only_is_refused(tmp_path):
    data = json.loads(
        fitted(lambda r: r["x0"], normal_table(), max_feature_references=1).export_json()
    )
    del data["nodes"][1]["scatter"]
    data["nodes"][1] |= {"class_shares": [1, 0, 0], "real_counts": [1, 0, 0]}
    (tmp_path / "tree.json").write_text(json.dumps(data))
    with pytest.raises(TrepanError, match="some nodes only"):
        load_tree(tmp_path / "tree.json")


def test_steering_moves_the_means_with_their_rows():
    rows = normal_table()
    tree = fitted(lambda r: 10 * r["x0"], rows, max_feature_references=1)
    steering = tree.steer(rows).set_threshold(1, 0, 1.0)
    above = rows["x0"] > 1
    assert tree.predict(rows[above])[0] == pytest.approx(10 * rows["x0"][above].mean(), abs=0.01)
    assert "The variation explained on the real rows used went from" in steering.snapshot.story
    before = tree.fidelity(rows)
    steering.split_on(tree.root_.leaves[0].id, "x0")
    assert tree.fidelity(rows) > before


def test_every_step_tells_its_story_without_classes():
    steps = list(TrepanRegressor(price, min_sample=100, random_state=0).grow(mixed_table()))
    assert steps[0].story.startswith("One leaf, with the mean")
    assert "of the whole table's spread" in steps[1].story
    assert not any("class" in step.story + step.remark for step in steps)


def test_real_rows_alone_do_not_get_a_tree_of_their_noise():
    rows = normal_table(300)
    noise = dict(zip(rows["x0"], np.random.default_rng(1).normal(size=300), strict=True))
    tree = fitted(lambda r: 3 * (r["x1"] > 0) + r["x0"].map(noise), rows, min_sample=0)
    assert tree.root_.tested_columns == ["x1"]


@pytest.mark.parametrize("method", EVERY_METHOD)
def test_with_no_column_to_test_the_tree_is_one_leaf_and_says_why(method):
    rows = pd.DataFrame({"id": [f"c{n}" for n in range(300)], "branch": 1})
    study = Study(lambda r: r["id"].str[1:].astype(int) / 7, rows, method=method, min_sample=50)
    assert "One leaf, with no conditions. No column can be tested" in study.grow().summary().text


def test_real_rows_alone_give_no_outlier_a_leaf_of_its_own():
    rows = normal_table(200)
    tree = fitted(lambda r: r["x1"] + 30 * (r["x0"] == rows["x0"].max()), rows, min_sample=0)
    assert min(leaf.real_rows for leaf in tree.root_.leaves) >= 5


def test_a_constant_model_gives_one_leaf_and_says_so():
    tree = fitted(lambda r: np.full(len(r), 2.5), normal_table())
    assert (tree.n_leaves_, tree.fidelity(normal_table())) == (1, 1)
    assert 'Every row has the answer "2.5"' in tree.remark_


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (lambda r: np.where(r["x0"] > 0, np.inf, 1), "NaN, infinity"),
        (lambda r: r["x0"].where(r["x0"] > 0), "NaN, infinity"),
        (lambda r: r[["x0", "x1"]], "2 numbers for each row"),
        (lambda r: ["high"] * len(r), "are not numbers"),
        (lambda r: None, "returned nothing"),
    ],
)
def test_answers_that_are_not_one_number_a_row_are_refused(model, cause):
    with pytest.raises(TrepanError, match=cause):
        fitted(model, normal_table())


def test_it_is_a_scikit_learn_regressor_that_takes_arrays():
    rows = normal_table().to_numpy()
    tree = clone(TrepanRegressor(lambda x: x[:, :1], min_sample=50, max_feature_references=4))
    assert is_regressor(tree)
    assert tree.fit(rows).score(rows, rows[:, 0]) > 0.8
