import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from trepan import TrepanError, open_model
from trepan.models.loading import NeedsOtherPython

CATEGORIES = {"home", "employment", "guarantor", "term in months"}


def answers(path, table, **options):
    with open_model(path, table, trusted=True, **options) as model:
        return model.predict(table[model.columns])


def tree():
    return DecisionTreeClassifier(max_depth=6, random_state=0)


def test_a_pipeline_answers_in_the_child_as_it_does_here(pipeline, loans, saved):
    with open_model(saved(pipeline), loans, trusted=True) as model:
        assert_array_equal(model.predict(loans[model.columns]), pipeline.predict(loans))
        assert_allclose(model.probabilities(loans), pipeline.predict_proba(loans))
        assert model.classes == ("approve", "decline")
        assert model.description == "LogisticRegression"
        assert set(model.columns) == {"income", "savings", "late payments", *CATEGORIES}
        assert set(model.categorical_columns) == CATEGORIES
        assert model.notices == []
        assert len(model.predict(loans.iloc[:0])) == 0
        many = loans.sample(45_000, replace=True, random_state=0)
        assert_array_equal(model.predict(many), pipeline.predict(many))


def test_skops_answers_in_the_child(iris, tmp_path):
    rows = iris.drop(columns="species")
    fitted = LogisticRegression(max_iter=500).fit(rows, iris["species"])
    skops.io.dump(fitted, tmp_path / "model")
    with open_model(tmp_path / "model", iris) as model:
        assert_array_equal(model.predict(iris), fitted.predict(rows))


@pytest.mark.usefixtures("same_process")
class TestWaysOfSaving:
    @pytest.mark.parametrize("method", ["zlib", "gzip", "bz2", "xz", "lzma"])
    def test_compressed_whatever_its_name(self, pipeline, loans, saved, method):
        path = saved(pipeline, "model.onnx", compress=(method, 3))
        assert_array_equal(answers(path, loans), pipeline.predict(loans))

    @pytest.mark.parametrize("protocol", range(6))
    @pytest.mark.parametrize("wrap", [lambda m: m, lambda m: {"model": m}, lambda m: (m, 1)])
    def test_each_pickle_protocol(self, pipeline, loans, tmp_path, protocol, wrap):
        (tmp_path / "model").write_bytes(pickle.dumps(wrap(pipeline), protocol))
        assert_array_equal(answers(tmp_path / "model", loans), pipeline.predict(loans))

    @pytest.mark.parametrize(
        "wrap",
        [
            lambda model: GridSearchCV(model, {"logisticregression__C": [0.1, 1]}, cv=2),
            lambda model: CalibratedClassifierCV(model, cv=2),
            lambda model: VotingClassifier([("a", model), ("b", clone(model))]),
            lambda model: FixedThresholdClassifier(model, threshold=0.15),
            FrozenEstimator,
        ],
    )
    def test_a_wrapped_pipeline_shows_its_categories(self, pipeline, loans, saved, wrap):
        fitted = wrap(pipeline).fit(loans, loans["decision"])
        with open_model(saved(fitted), loans, trusted=True) as model:
            assert_array_equal(model.predict(loans), fitted.predict(loans))
            assert set(model.categorical_columns) == CATEGORIES

    @pytest.mark.parametrize(
        "chosen",
        [
            ["home"],
            [1],
            slice("home", "home"),
            slice(1, 2),
            [False, True, False],
            [-2],
            make_column_selector(dtype_exclude="number"),
        ],
    )
    def test_each_way_of_choosing_an_encoders_columns(self, loans, saved, chosen):
        rows = loans[["income", "home", "late payments"]]
        prepare = make_column_transformer((OrdinalEncoder(), chosen), remainder="passthrough")
        fitted = make_pipeline(prepare, tree()).fit(rows, loans["decision"])
        with open_model(saved(fitted), loans, trusted=True) as model:
            assert_array_equal(model.predict(loans), fitted.predict(rows))
            assert model.categorical_columns == ["home"]

    def test_an_encoder_behind_a_step_that_reorders_columns(self, loans, saved):
        rows = loans[["term in months", "savings", "income"]]
        fill = make_column_transformer((SimpleImputer(), ["savings"]), remainder="passthrough")
        encode = make_column_transformer((OneHotEncoder(), [1]), remainder="passthrough")
        fitted = make_pipeline(fill, encode, tree()).fit(rows, loans["decision"])
        with open_model(saved(fitted), loans, trusted=True) as model:
            assert_array_equal(model.predict(loans), fitted.predict(rows))
            assert model.categorical_columns == ["term in months"]

    def test_gradient_boosting_with_its_own_categories(self, loans, saved):
        rows = loans.drop(columns="decision")
        rows = rows.astype(dict.fromkeys([*CATEGORIES, "purpose"], "category"))
        fitted = HistGradientBoostingClassifier(max_iter=10).fit(rows, loans["decision"])
        with open_model(saved(fitted), loans, trusted=True) as model:
            assert_array_equal(model.predict(loans), fitted.predict(rows))
            assert set(model.categorical_columns) == {*CATEGORIES, "purpose"}

    def test_a_tuned_threshold_is_kept(self, pipeline, loans, saved):
        tuned = FixedThresholdClassifier(pipeline, threshold=0.1).fit(loans, loans["decision"])
        assert (tuned.predict(loans) != pipeline.predict(loans)).any()
        assert_array_equal(answers(saved(tuned), loans), tuned.predict(loans))

    @pytest.mark.parametrize("kind", [bool, int, float])
    def test_labels_keep_their_type(self, iris, saved, kind):
        rows, labels = iris.iloc[:, :4], (iris["species"] == "setosa").astype(kind)
        given = answers(saved(tree().fit(rows, labels)), iris)
        assert given.dtype == labels.dtype
        assert_array_equal(given, labels)

    def test_a_model_without_probabilities(self, iris, saved):
        fitted = LinearSVC().fit(iris.iloc[:, :4], iris["species"])
        with open_model(saved(fitted), iris, trusted=True) as model:
            assert not model.has_probabilities
            with pytest.raises(TrepanError, match="no probabilities"):
                model.probabilities(iris)


@pytest.mark.usefixtures("same_process")
class TestAModelSavedWithItsHelpers:
    def test_a_scaler_a_label_encoder_and_names(self, iris, saved):
        array, coder = iris.iloc[:, :4].to_numpy(), LabelEncoder().fit(iris["species"])
        scaler = StandardScaler().fit(array)
        fitted = tree().fit(scaler.transform(array), coder.transform(iris["species"]))
        bundle = {"model": fitted, "scaler": scaler, "label_encoder": coder}
        path = saved({**bundle, "features": list(iris.columns[:4]), "accuracy": 0.9})
        with open_model(path, iris.iloc[:, ::-1], trusted=True) as model:
            assert_array_equal(model.predict(iris), iris["species"])
            assert '("label_encoder") is taken to name the classes' in model.notices[-1]

    def test_an_imputer_goes_before_the_other_step(self, loans, saved):
        rows = loans[["savings", "income", "late payments"]]
        whole = make_pipeline(SimpleImputer(), PCA(2), tree()).fit(rows, loans["decision"])
        assert_array_equal(
            answers(saved((whole[2], whole[1], whole[0])), loans), whole.predict(rows)
        )

    def test_a_scaler_for_some_of_the_columns(self, iris, saved):
        rows, some = iris.iloc[:, :4].copy(), list(iris.columns[2:4])
        scaler = StandardScaler().fit(rows[some])
        rows[some] = scaler.transform(rows[some])
        fitted = tree().fit(rows, iris["species"])
        assert_array_equal(answers(saved({"m": fitted, "s": scaler}), iris), fitted.predict(rows))

    def test_an_encoder_for_some_of_the_columns(self, loans, saved):
        rows = loans[["income", "home", "guarantor"]].copy()
        encoder = OrdinalEncoder().fit(rows[["home", "guarantor"]])
        rows[["home", "guarantor"]] = encoder.transform(rows[["home", "guarantor"]])
        fitted = tree().fit(rows, loans["decision"])
        assert_array_equal(answers(saved((fitted, encoder)), loans), fitted.predict(rows))

    def test_what_is_not_used_is_named(self, pipeline, loans, saved):
        path = saved({"model": pipeline, "means": np.zeros(3)})
        with open_model(path, loans, trusted=True) as model:
            assert "(means), which is not used" in model.notices[0]

    def test_a_step_of_the_pipeline_is_not_applied_twice(self, pipeline, loans, saved):
        path = saved({"pipeline": pipeline, "prepare": pipeline[0]})
        assert_array_equal(answers(path, loans), pipeline.predict(loans))

    def test_a_threshold(self, pipeline, loans, saved):
        expected = np.where(pipeline.predict_proba(loans)[:, 1] >= 0.2, "decline", "approve")
        assert_array_equal(answers(saved({"model": pipeline, "threshold": 0.2}), loans), expected)

    @pytest.mark.parametrize("steps", [(StandardScaler, PCA), (PCA, StandardScaler)])
    def test_the_order_of_steps_is_found(self, iris, saved, steps):
        rows = iris.iloc[:, :4]
        whole = make_pipeline(*(step() for step in steps), tree()).fit(rows, iris["species"])
        bundle = {"a": whole[1], "b": whole[0], "model": whole[2]}
        assert_array_equal(answers(saved(bundle), iris), whole.predict(rows))


@pytest.mark.usefixtures("same_process")
class TestRefusals:
    @pytest.mark.parametrize(
        ("make", "cause"),
        [
            (lambda x, y: RandomForestClassifier(), "not been fitted"),
            (lambda x, y: make_pipeline(StandardScaler(), MLPClassifier()), "not been fitted"),
            (lambda x, y: GridSearchCV(tree(), {}), "not been fitted"),
            (lambda x, y: StandardScaler().fit(x), "StandardScaler, which has no predict"),
            (lambda x, y: x, "holds a table"),
            (lambda x, y: {"weights": [1, 2]}, "no model"),
            (lambda x, y: {"a": tree().fit(x, y), "b": tree().fit(x, y)}, r"several models \(a, b"),
            (lambda x, y: tree().fit(x, np.c_[y, y]), "several outputs"),
        ],
    )
    def test_what_is_not_one_fitted_model(self, iris, saved, make, cause):
        path = saved(make(iris.iloc[:, :4], pd.factorize(iris["species"])[0]))
        with pytest.raises(TrepanError, match=cause):
            answers(path, iris)

    @pytest.mark.parametrize("compress", [0, 3, ("bz2", 3), ("xz", 3)])
    def test_a_file_cut_anywhere(self, pipeline, loans, saved, compress):
        path = saved(pipeline, compress=compress)
        content = path.read_bytes()
        for length in range(20, len(content), 53):
            path.write_bytes(content[:length])
            with pytest.raises(TrepanError, match="cut short"):
                answers(path, loans)

    def test_a_compressed_file_cut_within_its_first_bytes(self, pipeline, loans, saved):
        path = saved(pipeline, compress=3)
        content = path.read_bytes()
        for length in range(2, 200):
            path.write_bytes(content[:length])
            with pytest.raises(TrepanError, match="cut short"):
                answers(path, loans)

    def test_an_absent_package_is_named(self, iris, tmp_path):
        (tmp_path / "model").write_bytes(b"\x80\x02cacme_scoring.core\nModel\n)R.")
        with pytest.raises(NeedsOtherPython, match=r'package "acme_scoring".*choose the Python'):
            answers(tmp_path / "model", iris)

    def test_empty_cells_that_the_model_cannot_take_are_named(self, loans, saved):
        rows = loans[["savings", "late payments"]].dropna()
        fitted = LogisticRegression(max_iter=500).fit(rows, loans["decision"][rows.index])
        with open_model(saved(fitted), loans, trusted=True, as_is=True) as model:
            with pytest.raises(TrepanError, match='empty cells in "savings"'):
                model.predict(loans)
            assert_array_equal(model.predict(rows), fitted.predict(rows))


def test_a_function_from_main_is_named_and_a_script_can_supply_it(iris, tmp_path, script):
    (tmp_path / "rule.pkl").write_bytes(b"\x80\x02c__main__\nis_long\n.")
    with pytest.raises(TrepanError, match=r'needs "is_long" from the script.*\.py file'):
        answers(tmp_path / "rule.pkl", iris)
    path = script("""
        import pickle
        def is_long(frame):
            return frame["petal length (cm)"] > 3
        predict = pickle.load(open("rule.pkl", "rb"))
        if __name__ == "__main__":
            raise SystemExit("training again")
    """)
    assert_array_equal(answers(path, iris), iris["petal length (cm)"] > 3)
