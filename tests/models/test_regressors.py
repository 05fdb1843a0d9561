"""Models that give a number: in each format, behind a preparation, and with a changed target."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor, VotingRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MinMaxScaler,
    OneHotEncoder,
    PowerTransformer,
    RobustScaler,
    StandardScaler,
)

from trepan import TrepanError, TrepanRegressor, open_model
from trepan.models.loading import load_model
from trepan.models.opening import OpenModel
from trepan.models.preparation import PreparationEditor, PreparationInDoubt
from trepan.models.reconstruction import prepare
from trepan.models.target_transform import amounts_in

pytestmark = pytest.mark.usefixtures("same_process")

NUMBERS = ["age", "area", "share"]


def forest():
    return RandomForestRegressor(8, min_samples_leaf=4, random_state=0)


def encoded(regressor):
    steps = (OneHotEncoder(), ["town"]), (StandardScaler(), NUMBERS)
    return make_pipeline(make_column_transformer(*steps), regressor)


@pytest.fixture
def houses():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": random.integers(1, 80, 500),
            "area": random.lognormal(7, 0.4, 500).round(),
            "share": random.random(500).round(3),
            "town": random.choice(["east", "north", "west"], 500),
        }
    )
    logs = 11 + table.area / 2000 - table.age / 120 + table.share / 2 + (table.town == "west") / 5
    return table.assign(price=np.exp(logs + random.normal(0, 0.08, 500)).round())


@pytest.fixture
def rows(houses):
    return houses[NUMBERS]


class TestFormats:
    @pytest.mark.parametrize(
        "make",
        [
            lambda: encoded(forest()),
            lambda: GridSearchCV(encoded(Ridge()), {"ridge__alpha": [1, 2]}, cv=2),
            lambda: TransformedTargetRegressor(encoded(Ridge()), func=np.log, inverse_func=np.exp),
            lambda: VotingRegressor([("a", encoded(Ridge())), ("b", encoded(forest()))]),
            lambda: HistGradientBoostingRegressor(max_iter=20, categorical_features=["town"]),
        ],
    )
    def test_scikit_learn(self, houses, saved, make):
        inputs = houses.drop(columns="price")
        fitted = make().fit(inputs, houses.price)
        with open_model(saved(fitted), houses, trusted=True, label="price") as model:
            assert_allclose(model.predict(houses), fitted.predict(inputs))
            assert (model.gives_number, model.classes, model.notices) == (True, (), [])
            assert model.categorical_columns == ["town"]
            assert "gives a number" in model.unreadable

    @pytest.mark.parametrize("objective", ["reg:squarederror", "reg:gamma", "count:poisson"])
    def test_xgboost(self, houses, rows, saved, tmp_path, objective):
        fitted = xgboost.XGBRegressor(n_estimators=9, objective=objective, n_jobs=1)
        fitted.fit(rows, houses.price).save_model(tmp_path / "wrapper.json")
        fitted.get_booster().save_model(tmp_path / "booster.ubj")
        for path in (saved(fitted), tmp_path / "wrapper.json", tmp_path / "booster.ubj"):
            with open_model(path, houses, trusted=True, label="price") as model:
                assert_allclose(model.predict(houses), fitted.predict(rows))
                assert model.gives_number

    def test_xgboost_that_stopped_early(self, houses, rows, tmp_path):
        fitted = xgboost.XGBRegressor(early_stopping_rounds=3, learning_rate=0.9, n_jobs=1)
        later = [(rows[400:], houses.price[400:])]
        fitted.fit(rows[:400], houses.price[:400], eval_set=later, verbose=False)
        fitted.save_model(tmp_path / "wrapper.json")
        fitted.get_booster().save_model(tmp_path / "booster.json")
        model = open_model(tmp_path / "wrapper.json", houses)
        assert_allclose(model.predict(houses), fitted.predict(rows))
        with pytest.raises(PreparationInDoubt, match="best_iteration") as caught:
            open_model(tmp_path / "booster.json", houses)
        assert len({each.variant for each in caught.value.preparation.alternatives}) == 2

    @pytest.mark.parametrize("objective", ["regression", "tweedie"])
    def test_lightgbm(self, houses, saved, tmp_path, objective):
        inputs = houses.drop(columns="price").astype({"town": "category"})
        fitted = lightgbm.LGBMRegressor(n_estimators=9, objective=objective, verbose=-1, n_jobs=1)
        text = fitted.fit(inputs, houses.price).booster_.model_to_string()
        (tmp_path / "model.txt").write_text(text)
        for path in (saved(fitted), tmp_path / "model.txt"):
            with open_model(path, houses, trusted=True, label="price") as model:
                assert_allclose(model.predict(houses), fitted.predict(inputs))
                assert model.gives_number

    @pytest.mark.parametrize(
        ("answer", "line", "gives_number"),
        [
            ("frame.area / 7", "", True),
            ("frame.area * 90", "", True),
            ("frame.age // 7", "GIVES_NUMBER = True", True),
            ("frame.age // 7", "", False),
        ],
    )
    def test_a_script(self, houses, script, answer, line, gives_number):
        path = script(f"{line}\ndef predict(frame): return {answer}")
        with open_model(path, houses, trusted=True, label="price") as model:
            assert model.gives_number is gives_number
            assert ("GIVES_NUMBER" in " ".join(model.notices)) is not gives_number
            assert ("as CLASSES" in " ".join(model.notices)) is ("*" in answer)

    @pytest.mark.parametrize("make", [Ridge, forest, lambda: MultiOutputRegressor(Ridge())])
    def test_several_outputs_are_refused(self, houses, rows, saved, make):
        with pytest.raises(TrepanError, match=r"a tree explains one.*Write a \.py file"):
            open_model(saved(make().fit(rows, houses[["price", "age"]])), houses, trusted=True)

    def test_a_tree_grows_for_a_column_of_answers(self, houses, rows, saved):
        fitted = Ridge().fit(rows, houses[["price"]])
        with open_model(saved(fitted), houses, trusted=True) as model:
            tree = TrepanRegressor(model, random_state=0).fit(rows)
            assert np.corrcoef(tree.predict(rows), np.ravel(fitted.predict(rows)))[0, 1] > 0.8


@pytest.mark.parametrize("make", [forest, LinearRegression])
class TestInputs:
    @pytest.mark.parametrize("label", ["price", None])
    def test_a_missing_scaler_is_never_passed_over(self, houses, rows, saved, make, label):
        inputs = StandardScaler().fit_transform(rows)
        fitted, table = make().fit(inputs, houses.price), houses[[*NUMBERS, *filter(None, [label])]]
        model = open_model(saved(fitted), table, trusted=True, label=label, accept_guess=not label)
        assert model.preparation.is_reconstructed
        assert_allclose(model.predict(table), fitted.predict(inputs), rtol=0.02)

    def test_a_sound_model_is_left_alone_on_a_drifted_table(self, houses, rows, saved, make):
        fitted, table = make().fit(rows, houses.price), houses.assign(area=houses.area + 500)
        model = open_model(saved(fitted), table, trusted=True, label="price")
        assert_allclose(model.predict(table), fitted.predict(table[NUMBERS]))


def test_a_linear_model_whose_weights_show_nothing(houses, saved):
    rows = houses[["age", "area"]].assign(area=houses.area / 20)
    inputs = (scaler := StandardScaler()).fit_transform(rows)
    path = saved(fitted := LinearRegression().fit(inputs, houses.price))
    assert "nothing shows whether" in open_model(path, rows, trusted=True).notices[0]
    beside = saved(scaler, "scaler.pkl")
    with pytest.raises(PreparationInDoubt, match=r'Beside it lies "scaler\.pkl"'):
        open_model(path, rows, trusted=True)
    model = open_model(path, rows, trusted=True, companions=beside)
    assert_allclose(model.predict(rows), fitted.predict(inputs))


class TestTargets:
    @pytest.mark.parametrize(
        ("change", "undo"),
        [
            (np.log, np.exp),
            (np.log10, lambda x: 10**x),
            (np.sqrt, np.square),
            (lambda x: x / 1000, lambda x: x * 1000),
        ],
    )
    def test_the_label_shows_a_curve(self, houses, rows, saved, change, undo):
        fitted = forest().fit(rows, change(houses.price))
        model = open_model(saved(fitted), houses, trusted=True, label="price")
        assert_allclose(model.predict(houses), undo(fitted.predict(rows)), rtol=1e-4)
        assert "answers turned back" in model.notices[0]
        as_is = open_model(saved(fitted), houses, trusted=True, label="price", as_is=True)
        assert_allclose(as_is.predict(houses), fitted.predict(rows))

    @pytest.mark.parametrize("scaler", [StandardScaler, MinMaxScaler])
    def test_the_label_shows_a_scaling(self, houses, rows, saved, scaler):
        target = (scaler := scaler()).fit_transform(houses[["price"]]).ravel()
        fitted = forest().fit(rows, target)
        model = open_model(saved(fitted), houses, trusted=True, label="price")
        expected = scaler.inverse_transform(fitted.predict(rows)[:, None]).ravel()
        assert_allclose(model.predict(houses), expected)

    @pytest.mark.parametrize("scaler", [MinMaxScaler, RobustScaler, PowerTransformer])
    @pytest.mark.parametrize("way", ["file", "bundle", "unnamed"])
    def test_a_saved_scaler_is_undone_exactly(self, houses, rows, saved, scaler, way):
        first, last = StandardScaler().fit(rows), scaler().fit(houses.price.to_numpy()[:, None])
        inputs = first.transform(rows)
        fitted = Ridge().fit(inputs, last.transform(houses.price.to_numpy()[:, None]).ravel())
        if way == "file":
            files = [saved(first, "scaler.pkl"), saved(last, "y_scaler.pkl")]
            model = open_model(saved(fitted), rows, trusted=True, companions=files, as_is=True)
        elif way == "bundle":
            bundle = {"model": fitted, "scaler_X": first, "scaler_y": last}
            model = open_model(saved(bundle), rows, trusted=True)
        else:
            model = open_model(saved((fitted, first, last)), houses, trusted=True, label="price")
        expected = last.inverse_transform(fitted.predict(inputs)[:, None]).ravel()
        assert_allclose(model.predict(rows), expected)
        assert not model.preparation.is_reconstructed
        assert "Its answers: turned back" in model.preparation.lines[-1]

    def test_a_saved_scaler_behind_a_logarithm(self, houses, rows, saved):
        scaler = StandardScaler().fit(logs := np.log(houses[["price"]].to_numpy()))
        fitted = forest().fit(rows, scaler.transform(logs).ravel())
        files = [saved(scaler, "target_scaler.pkl")]
        model = open_model(saved(fitted), houses, trusted=True, label="price", companions=files)
        expected = np.exp(scaler.inverse_transform(fitted.predict(rows)[:, None])).ravel()
        assert_allclose(model.predict(rows), expected, rtol=1e-4)

    def test_a_nameless_scaler_without_a_label_is_a_doubt(self, houses, rows, saved):
        scaler = StandardScaler().fit(prices := houses[["price"]].to_numpy())
        path = saved((forest().fit(rows, scaler.transform(prices).ravel()), scaler))
        with pytest.raises(PreparationInDoubt, match="may be the target"):
            open_model(path, rows, trusted=True)

    def test_another_models_scaler_is_a_doubt(self, houses, rows, saved):
        files = [saved(StandardScaler().fit(houses[["price"]].to_numpy()), "y_scaler.pkl")]
        path = saved(forest().fit(rows, houses.price))
        with pytest.raises(PreparationInDoubt, match='"price" itself'):
            open_model(path, houses, trusted=True, label="price", companions=files)
        with pytest.raises(PreparationInDoubt, match="too large to need"):
            open_model(path, rows, trusted=True, companions=files)

    def test_a_script_turns_its_own_answers_back(self, houses, rows, saved, script):
        files = [saved(StandardScaler().fit(houses[["price"]].to_numpy()), "y_scaler.pkl")]
        path = script("def predict(frame): return frame.age / 7")
        model = open_model(path, rows, trusted=True, companions=files)
        assert_allclose(model.predict(rows), rows.age / 7)

    def test_a_label_that_nobody_named_only_raises_a_doubt(self, houses, rows, saved):
        with pytest.raises(PreparationInDoubt, match=r'logarithm.* of "price"'):
            open_model(saved(forest().fit(rows, np.log(houses.price))), houses, trusted=True)

    def test_a_label_that_is_chosen_later_counts(self, houses, rows, saved):
        loaded = load_model(saved(forest().fit(rows, np.sqrt(houses.price))), trusted=True)
        first = prepare(loaded, rows)
        second = prepare(loaded, houses, "price", earlier=first)
        assert (first.transform, second.transform.curve) == (None, "sqrt")
        assert prepare(loaded, rows, earlier=second).transform == second.transform

    def test_the_user_chooses_without_a_label(self, houses, rows, saved):
        fitted = Ridge().fit(rows, np.log(houses.price))
        loaded = load_model(saved(fitted), trusted=True)
        editor = PreparationEditor(prepare(loaded, rows), rows)
        chosen = editor.transforms(amounts_in(rows, None), [])["the amount's logarithm"]
        typed = PreparationEditor(chosen, rows).typed_transform("centre = 1\nspread = 0.5")
        kept = prepare(loaded, rows, earlier=typed.accepted())
        assert kept.is_edited
        assert_allclose(OpenModel(loaded, kept).predict(rows), np.exp(fitted.predict(rows) / 2 + 1))
