import json
import re

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from trepan import TrepanError, open_model
from trepan.models.child import from_xgboost
from trepan.models.child.predictor import SourceFile

TEXT = ["employment", "home", "purpose", "guarantor"]


@pytest.fixture
def rows(loans):
    """As the model's maker had them: category columns, one of them in an order of its own."""
    homes = pd.CategoricalDtype(["rented", "owned", "mortgaged"])
    kinds = {**dict.fromkeys([*TEXT, "term in months"], "category"), "home": homes}
    return loans.drop(columns="decision").astype(kinds)


@pytest.fixture
def declined(loans):
    return (loans["decision"] == "decline").astype(int)


def xgb(**options):
    return xgboost.XGBClassifier(
        **{"n_estimators": 8, "enable_categorical": True, "n_jobs": 1, **options}
    )


def lgbm(**options):
    return lightgbm.LGBMClassifier(n_estimators=15, verbose=-1, n_jobs=1, **options)


def assert_same(path, table, fitted, rows, **options):
    with open_model(path, table, **options) as model:
        assert_array_equal(model.predict(table), fitted.predict(rows))
        assert_allclose(model.probabilities(table), fitted.predict_proba(rows), atol=1e-6)
        return model


def test_xgboost_answers_in_the_child(loans, rows, declined, tmp_path):
    fitted = xgb().fit(rows, declined)
    fitted.save_model(tmp_path / "model.ubj")
    path = (tmp_path / "model.ubj").rename(tmp_path / "model.json")
    model = assert_same(path, loans.iloc[:, ::-1], fitted, rows)
    assert set(model.categorical_columns) == {*TEXT, "term in months"}
    assert model.notices == []


def test_lightgbm_answers_in_the_child_even_with_crlf(loans, rows, declined, tmp_path):
    fitted = lgbm().fit(rows, declined)
    (tmp_path / "model.txt").write_text(fitted.booster_.model_to_string(), newline="\r\n")
    model = assert_same(tmp_path / "model.txt", loans.iloc[:, ::-1], fitted, rows)
    assert set(model.categorical_columns) == {*TEXT, "term in months"}
    assert model.columns == list(rows.columns)


@pytest.mark.usefixtures("same_process")
class TestXGBoost:
    def test_early_stopping_is_honoured(self, loans, rows, declined, tmp_path):
        fitted = xgb(n_estimators=200, early_stopping_rounds=20, learning_rate=1)
        fitted.fit(
            rows[:200], declined[:200], eval_set=[(rows[200:], declined[200:])], verbose=False
        )
        assert fitted.best_iteration + 1 < fitted.get_booster().num_boosted_rounds()
        fitted.save_model(tmp_path / "model.json")
        assert_same(tmp_path / "model.json", loans, fitted, rows)

    @pytest.mark.parametrize(
        "options",
        [{}, {"objective": "multi:softmax"}, {"booster": "gblinear"}, {"booster": "dart"}],
    )
    def test_several_classes_from_an_array(self, iris, tmp_path, options):
        array = iris.iloc[:, :4].to_numpy()
        fitted = xgb(**options).fit(array, pd.factorize(iris["species"])[0])
        fitted.save_model(tmp_path / "model.json")
        assert_same(tmp_path / "model.json", iris, fitted, array, label="species")

    def test_pickled(self, loans, rows, declined, saved):
        fitted = xgb().fit(rows, declined)
        assert_same(saved(fitted), loans, fitted, rows, trusted=True)
        assert_same(saved(fitted.get_booster()), loans, fitted, rows, trusted=True)

    def test_codes_in_an_array_are_not_recoded(self, loans, declined, tmp_path):
        table = loans[["late payments", "income"]] * [3, 1]
        fitted = xgb(feature_types=["c", "q"]).fit(table.to_numpy(), declined)
        fitted.save_model(tmp_path / "model.json")
        assert_same(tmp_path / "model.json", table, fitted, table.to_numpy())

    def test_categories_beyond_ascii(self, loans, declined, tmp_path):
        table = loans[["home", "income"]].replace({"rented": "loué", "owned": "持家"})
        rows = table.astype({"home": "category"})
        fitted = xgb().fit(rows, declined)
        fitted.save_model(tmp_path / "model.ubj")
        assert_same(tmp_path / "model.ubj", table, fitted, rows)

    def test_unrecorded_categories_are_said_to_be_assumed(self, loans, declined, tmp_path):
        rows = loans[["home", "income"]].astype({"home": "category"})
        fitted = xgb().fit(rows, declined)
        content = json.loads(fitted.get_booster().save_raw("json"))
        del content["learner"]["gradient_booster"]["model"]["cats"]
        (tmp_path / "model.json").write_text(json.dumps(content))
        model = assert_same(tmp_path / "model.json", loans, fitted, rows)
        assert "in sorted order" in model.notices[0]

    @pytest.mark.parametrize("fault", ["another order", "one is lacking"])
    def test_assumed_categories_that_do_not_fit_the_trees_are_doubted(self, tmp_path, fault):
        homes = ["rented", "owned", "shared", "other"]
        random = np.random.default_rng(0)
        table = pd.DataFrame({"home": random.choice(homes, 900, p=[0.5, 0.3, 0.15, 0.05])})
        order = homes if fault == "another order" else sorted(homes)
        rows = table.astype(pd.CategoricalDtype(order))
        fitted = xgb().fit(rows, table.home.isin(["rented", "shared"]))
        content = json.loads(fitted.get_booster().save_raw("json"))
        del content["learner"]["gradient_booster"]["model"]["cats"]
        (tmp_path / "model.json").write_text(json.dumps(content))
        given = table if fault == "another order" else table[table.home != "other"]
        with pytest.raises(TrepanError, match='does not record the categories of "home"'):
            open_model(tmp_path / "model.json", given)

    @pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "int32"])
    def test_small_integer_categories(self, loans, declined, tmp_path, saved, dtype):
        table = loans[["income"]].assign(term=loans["term in months"])
        table["same values"] = table["term"].to_numpy()[::-1]
        rows = table.astype({"term": dtype}).astype({"term": "category", "same values": "category"})
        fitted = xgb().fit(rows, declined)
        fitted.save_model(tmp_path / "model.ubj")
        assert_same(tmp_path / "model.ubj", table, fitted, rows)
        calibrated = CalibratedClassifierCV(xgb(), cv=2).fit(rows, declined)
        assert_same(saved(calibrated), table, calibrated, rows, trusted=True)

    def test_a_booster_leaves_its_rounds_open(self, rows, declined, tmp_path):
        fitted = xgb(learning_rate=1).fit(rows, declined)
        booster, matrix = fitted.get_booster(), xgboost.DMatrix(rows, enable_categorical=True)
        assert from_xgboost.from_booster(booster, SourceFile(tmp_path, None)).other_variants == []
        booster.best_iteration = 1
        first = from_xgboost.from_booster(booster, SourceFile(tmp_path, None))
        (other,) = first.other_variants
        assert (first.variant, other.variant) == (
            "with all 8 rounds",
            "with the first 2 of 8 rounds",
        )
        assert "early stopping" in first.open_fact
        assert_array_equal(first.predict(rows), booster.predict(matrix) > 0.5)
        assert_array_equal(other.predict(rows), fitted.predict(rows))
        assert (first.predict(rows) != other.predict(rows)).any()

    def test_the_cut_of_raw_scores(self, loans, rows, declined, tmp_path, saved):
        fitted = xgb(objective="binary:logitraw").fit(rows, declined)
        raw = fitted.predict(rows, output_margin=True)
        assert ((raw > 0) != fitted.predict(rows)).any()
        fitted.save_model(tmp_path / "model.json")
        for path in (tmp_path / "model.json", saved(fitted)):
            with open_model(path, loans, trusted=True) as model:
                assert_array_equal(model.predict(loans), fitted.predict(rows))
                assert_allclose(model.probabilities(loans)[:, 1], expit(raw), atol=1e-6)
        bare = from_xgboost.from_booster(fitted.get_booster(), SourceFile(tmp_path, None))
        assert_array_equal(bare.predict(rows), raw > 0)
        assert_array_equal(bare.other_variants[0].predict(rows), raw > 0.5)

    def test_the_settings_that_old_releases_recorded(self, loans, tmp_path):
        table = loans[["income", "late payments"]].replace({"late payments": {2: -999}})
        fitted = xgb(missing=-999).fit(table, table["late payments"] != 0)
        settings = {"type": "XGBClassifier", "missing": -999, "_le": {"classes_": ["no", "yes"]}}
        fitted.get_booster().set_attr(scikit_learn=json.dumps(settings))
        fitted.get_booster().save_model(tmp_path / "model.json")
        with open_model(tmp_path / "model.json", table) as model:
            assert_array_equal(model.predict(table) == "yes", table["late payments"] != 0)
            assert model.description == "XGBClassifier"

    def test_an_unfitted_one_is_refused(self, iris, saved):
        with pytest.raises(TrepanError, match="not been fitted"):
            open_model(saved(xgb()), iris, trusted=True)


@pytest.mark.parametrize("kind", ["json", "ubj"])
def test_a_cut_xgboost_file_is_refused(loans, rows, declined, tmp_path, kind):
    content = xgb().fit(rows, declined).get_booster().save_raw(kind)
    (tmp_path / "model").write_bytes(content[: len(content) // 2])
    with pytest.raises(TrepanError, match="cut short"):
        open_model(tmp_path / "model", loans)


def save_booster(fitted, path):
    # On Windows, LightGBM's own save_model cannot write where the path has an accent.
    path.write_bytes(fitted.booster_.model_to_string().encode())


def no_score(*_):
    return 0


def log_loss(labels, scores):
    shares = expit(scores) if scores.ndim == 1 else softmax(scores, axis=1)
    wanted = labels if scores.ndim == 1 else np.eye(scores.shape[1])[labels.astype(int)]
    return shares - wanted, shares * (1 - shares)


WRAPS = {
    "alone": lambda booster: booster,
    "pipeline": lambda booster: behind_a_scaler(booster),
    "search": lambda booster: GridSearchCV(booster, {}, cv=2, scoring=no_score),
    "calibrator": lambda booster: CalibratedClassifierCV(booster, cv=2),
    "ensemble": lambda booster: VotingClassifier([("a", booster), ("b", lgbm())], voting="soft"),
    "mixed": lambda booster: VotingClassifier([("a", booster), ("b", xgb())], voting="soft"),
}


@pytest.mark.usefixtures("same_process")
class TestLightGBM:
    @pytest.mark.parametrize("wrap", WRAPS.values(), ids=WRAPS)
    def test_ordered_categories_inside_another_model(self, loans, rows, declined, saved, wrap):
        # The flags could be codes too, so the file alone does not show where the lists belong.
        flags = {"rich": 1 * (loans["income"] > 40_000), "late": 1 * (loans["late payments"] > 0)}
        table = loans.assign(**flags)[["rich", "home", "late", "term in months", "income"]]
        ordered = {name: rows[name].cat.as_ordered() for name in ("home", "term in months")}
        rows = table.assign(**ordered)
        fitted = wrap(lgbm()).fit(rows, declined)
        model = assert_same(saved(fitted), table, fitted, rows, trusted=True)
        assert model.categorical_columns == ["home", "term in months"]

    def test_categories_that_a_step_has_moved(self, loans, rows, declined, saved):
        table = loans[["home", "purpose"]].assign(late=1 * (loans["late payments"] > 0))
        rows = table.assign(home=rows["home"].cat.as_ordered(), purpose=rows["purpose"])
        move = make_column_transformer(("passthrough", ["purpose", "late", "home"]))
        fitted = make_pipeline(move.set_output(transform="pandas"), lgbm()).fit(rows, declined)
        assert_same(saved(fitted), table, fitted, rows, trusted=True)

    @pytest.mark.parametrize("label", ["decision", "home"])
    @pytest.mark.parametrize("wrap", ["alone", "pipeline", "search", "file"])
    @pytest.mark.filterwarnings("ignore:Cannot compute class probabilities")
    def test_a_custom_objective(self, loans, tmp_path, saved, wrap, label):
        table = loans[["income", "late payments"]]
        classes = np.unique(loans[label])
        booster = lgbm(objective=log_loss)
        fitted = WRAPS.get(wrap, WRAPS["alone"])(booster).fit(table, loans[label])
        raw, path = fitted.predict(table), saved(fitted)
        if wrap == "file":
            classes = np.arange(len(classes))
            save_booster(fitted, path)
        with open_model(path, table, trusted=True) as model:
            places = raw.argmax(axis=1) if label == "home" else 1 * (raw > 0)
            assert_array_equal(model.predict(table), classes[places])
            assert_array_equal(model.probabilities(table).argmax(axis=1), places)
            assert "log-odds" in model.notices[0]

    def test_several_classes_from_an_array(self, iris, tmp_path):
        array = iris.iloc[:, :4].to_numpy()
        fitted = lgbm().fit(array, pd.factorize(iris["species"])[0])
        save_booster(fitted, tmp_path / "model.txt")
        with open_model(tmp_path / "model.txt", iris) as model:
            assert_array_equal(model.predict(iris), fitted.booster_.predict(array).argmax(axis=1))

    def test_pickled(self, loans, rows, saved):
        fitted = lgbm().fit(rows, loans["decision"])
        assert_same(saved(fitted), loans, fitted, rows, trusted=True)

    def test_ordered_categories(self, loans, rows, declined, tmp_path):
        rows["home"] = rows["home"].cat.as_ordered()
        fitted = lgbm().fit(rows, declined)
        save_booster(fitted, tmp_path / "model.txt")
        assert_same(tmp_path / "model.txt", loans, fitted, rows)

    def test_integers_declared_as_categories(self, loans, declined, tmp_path):
        rows = loans[["late payments", "home", "income"]].astype({"home": "category"})
        fitted = lgbm().fit(rows, declined, categorical_feature=["late payments", "home"])
        save_booster(fitted, tmp_path / "model.txt")
        model = assert_same(tmp_path / "model.txt", loans, fitted, rows)
        assert model.categorical_columns == ["late payments", "home"]

    def test_dummies_whose_spaces_became_underscores(self, loans, declined, tmp_path):
        table = loans[["late payments", "home"]].replace({"rented": "rented flat"})
        table = table.rename(columns={"home": "kind of home"})
        fitted = lgbm().fit(pd.get_dummies(table), declined)
        save_booster(fitted, tmp_path / "model.txt")
        assert_same(tmp_path / "model.txt", table, fitted, pd.get_dummies(table))

    @pytest.mark.parametrize("n_rows", [3, 1])
    def test_dummies_that_differ_only_in_a_sign(self, tmp_path, n_rows):
        table = pd.DataFrame({"age band": ["< 30", "> 30", "not told"] * 50})
        rows = pd.get_dummies(table)
        fitted = lgbm().fit(rows, [0, 1, 2] * 50)
        save_booster(fitted, tmp_path / "model.txt")
        assert_same(tmp_path / "model.txt", table[:n_rows], fitted, rows[:n_rows])

    def test_dummies_from_a_file_with_a_space_after_each_comma(self, tmp_path):
        rows = pd.get_dummies(pd.DataFrame({" job": [" cook", " ?", " bus driver"] * 50}))
        fitted = lgbm().fit(rows, [0, 1, 2] * 50)
        save_booster(fitted, tmp_path / "model.txt")
        table = pd.DataFrame({"job": ["cook", None, "bus driver"] * 50})
        assert_same(tmp_path / "model.txt", table, fitted, rows)

    def test_a_file_cut_anywhere_is_refused(self, loans, rows, declined, tmp_path):
        text = lgbm().fit(rows, declined).booster_.model_to_string().rstrip()
        for length in [
            *np.linspace(30, len(text) - 400, 20, dtype=int),
            len(text) - 1,
            len(text) - 9,
        ]:
            (tmp_path / "model.txt").write_text(text[:length])
            with pytest.raises(TrepanError, match="cut short"):
                open_model(tmp_path / "model.txt", loans)


def behind_a_scaler(booster):
    scale = make_column_transformer(
        (StandardScaler(), ["income"]), remainder="passthrough", verbose_feature_names_out=False
    )
    return make_pipeline(scale.set_output(transform="pandas"), booster)


@pytest.mark.usefixtures("same_process")
@pytest.mark.parametrize("make", [xgb, lgbm])
class TestEitherBooster:
    @pytest.mark.parametrize(
        "wrap",
        [
            behind_a_scaler,
            lambda booster: CalibratedClassifierCV(booster, cv=2),
            lambda booster: VotingClassifier([("a", booster), ("b", xgb())], voting="soft"),
        ],
    )
    def test_category_columns_inside_another_model(self, loans, rows, declined, saved, make, wrap):
        fitted = wrap(make()).fit(rows, declined)
        model = assert_same(saved(fitted), loans, fitted, rows, trusted=True)
        assert set(model.categorical_columns) == {*TEXT, "term in months"}

    def test_numbered_columns_are_matched_by_position(self, loans, declined, saved, make):
        table = loans[["income", "late payments"]]
        rows = pd.DataFrame(table.to_numpy())
        fitted = make().fit(rows, declined)
        assert_same(saved(fitted), table, fitted, rows, trusted=True)

    @pytest.mark.parametrize(
        ("signs", "instead"), [(r"[\[\]<]", "_"), (r"[\[\]<]", ""), (r"\W", ""), (r"\W+", "_")]
    )
    def test_names_that_were_cleaned_for_it(self, saved, make, signs, instead):
        table = pd.DataFrame({"cash [DM]": ["<0", "0<=X<200", ">=200", "no account"] * 50})
        rows = pd.get_dummies(table).rename(columns=lambda name: re.sub(signs, instead, name))
        fitted = make().fit(rows, [0, 1, 2, 3] * 50)
        assert not assert_same(saved(fitted), table, fitted, rows, trusted=True).notices


@pytest.mark.usefixtures("same_process")
@pytest.mark.parametrize("dense", [False, True])
def test_xgboost_saved_beside_a_sparse_encoder(loans, declined, saved, dense):
    encoder = OneHotEncoder().fit(loans[TEXT])
    rows = encoder.transform(loans[TEXT])
    if dense:
        rows = pd.DataFrame(rows.toarray(), columns=encoder.get_feature_names_out())
    fitted = xgb().fit(rows, declined)
    for part in (fitted, fitted.get_booster()):
        path = saved({"encoder": encoder, "model": part})
        model = assert_same(path, loans, fitted, rows, trusted=True)
        assert ("sparse matrix" in model.preparation.variant) != dense
