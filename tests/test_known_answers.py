import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.neural_network import MLPClassifier

from tests.problems import EVERY_METHOD, METHODS, all_rows_of, columns_tested, normal_table
from trepan import Trepan


@pytest.mark.parametrize("method", METHODS)
def test_a_two_of_three_concept_becomes_one_test(method):
    rows = all_rows_of(bits=8)
    tree = Trepan(lambda rows: rows[:, :3].sum(axis=1) >= 2, method=method, random_state=0)
    tree.fit(rows)
    assert (tree.n_internal_nodes_, tree.n_feature_references_) == (1, 3)
    assert tree.root_.split.test.m == 2
    assert tree.fidelity(rows) == 1


@pytest.mark.parametrize("wide", [{"method": "faithful"}, {"max_literals": 5}])
def test_a_three_of_five_concept_becomes_one_test(wide):
    tree = Trepan(lambda rows: rows[:, 2:7].sum(axis=1) >= 3, random_state=0, **wide)
    tree.fit(all_rows_of(9))
    assert (tree.n_internal_nodes_, tree.root_.split.test.m) == (1, 3)
    assert columns_tested(tree.root_) == {"x2", "x3", "x4", "x5", "x6"}


def test_exclusive_or_is_found_though_no_condition_helps_alone():
    rows = all_rows_of(bits=5)
    tree = Trepan(lambda rows: rows[:, 0] ^ rows[:, 1], random_state=0).fit(rows)
    assert tree.fidelity(rows) == 1
    assert columns_tested(tree.root_) == {"x0", "x1"}


@pytest.mark.parametrize("method", EVERY_METHOD)
def test_a_threshold_is_found_and_printed_at_its_shortest(method):
    rows = normal_table().assign(income=np.arange(300) * 251.0 + 17)
    tree = Trepan(lambda rows: rows["income"] > 32_000, method=method, random_state=0).fit(rows)
    assert str(tree.root_.split.test) == "income ≤ 32,000"
    assert tree.fidelity(rows) == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_column_that_the_model_ignores_is_never_tested(seed):
    rows = normal_table(columns=6, seed=seed)
    rows["echo"] = rows["x0"] + rows["x1"] + 0.3 * rows["x5"]
    tree = Trepan(lambda rows: rows["x0"] + rows["x1"] > 0, min_sample=300, random_state=seed)
    assert columns_tested(tree.fit(rows).root_) == {"x0", "x1"}


@pytest.mark.parametrize("method", EVERY_METHOD)
def test_categories_booleans_and_missing_cells_go_in_as_they_are(method):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "home": rng.choice(["owned", "rented", "other"], 400),
            "insured": rng.random(400) < 0.5,
            "income": np.where(rng.random(400) < 0.3, np.nan, rng.random(400)),
        }
    )

    def model(rows):
        return (rows["home"] == "rented") & rows["insured"] & rows["income"].isna()

    tree = Trepan(model, method=method, min_sample=500, random_state=0).fit(rows)
    assert tree.fidelity(rows) == 1
    assert tree.n_feature_references_ == 3


def test_the_search_chooses_the_side_of_the_missing_cells():
    rows = pd.DataFrame({"age": [*range(100), *[None] * 30]}, dtype="Int64")
    tree = Trepan(lambda rows: (rows["age"] > 60).fillna(True).astype(bool), random_state=0)
    assert str(tree.fit(rows).root_.split.test) == "age ≤ 60"
    assert tree.n_feature_references_ == 1
    assert tree.fidelity(rows) == 1


@pytest.mark.parametrize("method", ["recommended", "faithful"])
def test_every_one_of_many_classes_gets_its_leaf(method):
    rows = pd.DataFrame({"mark": np.arange(1200)})
    tree = Trepan(lambda rows: rows["mark"] // 100, method=method, random_state=0).fit(rows)
    assert tree.classes_.tolist() == list(range(12))
    assert (tree.n_leaves_, tree.fidelity(rows)) == (12, 1)


@pytest.mark.parametrize("method", EVERY_METHOD)
def test_one_class_everywhere_gives_one_leaf_and_a_remark(method):
    rows = normal_table()
    tree = Trepan(lambda rows: ["good"] * len(rows), method=method, random_state=0).fit(rows)
    assert (tree.n_leaves_, tree.depth_) == (1, 0)
    assert set(tree.predict(rows)) == {"good"}
    assert 'Every row has the answer "good"' in tree.remark_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_network_on_iris():
    iris = load_iris()
    network = MLPClassifier((8,), solver="lbfgs", max_iter=100, random_state=1)
    network.fit(iris.data, iris.target)
    tree = Trepan(network, min_sample=1000, max_internal_nodes=15, random_state=0).fit(iris.data)
    assert tree.n_internal_nodes_ <= 15
    assert tree.fidelity(iris.data) > 0.96
    assert "setosa" in tree.export_text(class_names=iris.target_names)
