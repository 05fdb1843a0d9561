from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from trepan import TrepanError, open_model
from trepan.models.loading import load_model
from trepan.models.opening import connect
from trepan.models.reconstruction import prepare

pytestmark = pytest.mark.usefixtures("same_process")

DAYS = pd.to_datetime(["2024-01-01", "2024-02-01", "2024-03-01"])


@pytest.fixture
def opened(saved):
    """Fit on `rows`, open on `table`, and check every probability: any wrong cell would show."""

    def fit_and_open(rows, table, first=StandardScaler, **options):
        labels = np.random.default_rng(0).integers(0, 2, len(rows))
        fitted = make_pipeline(first(), LogisticRegression()).fit(rows, labels)
        model = open_model(saved(fitted), table, trusted=True, **options)
        assert_allclose(model.probabilities(table[model.columns]), fitted.predict_proba(rows))
        return model

    return fit_and_open


@pytest.fixture
def fit(saved):
    def fit_and_save(rows):
        labels = np.arange(len(rows)) % 2
        return saved(make_pipeline(StandardScaler(), LogisticRegression()).fit(rows, labels))

    return fit_and_save


def in_bands(frame):
    return frame.assign(age=frame["age"] // 2)


class TestByName:
    def test_order_and_further_columns_do_not_matter(self, iris, opened):
        model = opened(iris.iloc[:, :3], iris.iloc[:, ::-1])
        assert model.columns == list(iris.columns[:3])

    def test_spaces_around_a_name_do_not_matter(self, iris, opened):
        opened(iris.iloc[:, :3].add_prefix(" "), iris)

    def test_an_absent_column_is_named_with_the_closest(self, fit):
        path = fit(pd.DataFrame({"body mass": [1, 2], "age": [3, 4]}))
        table = pd.DataFrame({"body_mass_kg": [1], "age": [3]})
        with pytest.raises(TrepanError, match=r'needs a column "body mass".*is "body_mass_kg"'):
            open_model(path, table, trusted=True)
        loaded = load_model(path, trusted=True)
        matching = prepare(loaded, table, picks={0: "body_mass_kg"})
        assert connect(loaded, matching, table).columns == ["body_mass_kg", "age"]

    def test_text_where_the_model_was_trained_on_codes(self, loans, fit):
        path = fit(loans[["income"]].assign(home=pd.factorize(loans["home"])[0]))
        with pytest.raises(TrepanError, match=r'takes numbers for the text in "home"'):
            open_model(path, loans, trusted=True)

    def test_a_label_among_the_inputs_is_noticed(self, iris, opened):
        model = opened(iris.iloc[:, :4], iris, label=iris.columns[0])
        assert "takes the label" in model.notices[0]

    @pytest.mark.parametrize(
        "spoil",
        [lambda t: t.iloc[:, 1:], lambda t: t.to_numpy(), lambda t: pd.concat([t, t], axis=1)],
    )
    def test_rows_without_the_columns_are_refused(self, iris, opened, spoil):
        with pytest.raises(TrepanError, match=r"table\[model.columns\]"):
            opened(iris.iloc[:, :4], iris).predict(spoil(iris))

    def test_a_misspelt_label(self, iris, opened):
        with pytest.raises(TrepanError, match=r'no column "Species".*is "species"'):
            opened(iris.iloc[:, :4], iris, label="Species")


class TestByPosition:
    def test_the_label_is_left_out_wherever_it_stands(self, iris, opened):
        model = opened(iris.iloc[:, :4].to_numpy(), iris.iloc[:, [0, 1, 4, 2, 3]], label="species")
        assert "no column names" in model.notices[0]

    def test_one_column_too_many_is_the_label_only_if_it_alone_could_be(self, iris, opened):
        rows = iris.iloc[:, :4]
        table = rows.assign(kind=np.arange(150) % 2)
        assert "looks like the label" in opened(rows.to_numpy(), table).notices[1]
        table.iloc[:, 0] = table["kind"]
        with pytest.raises(TrepanError, match=r"takes 4 columns.*has 5\. Name the label"):
            opened(rows.to_numpy(), table, as_is=True)

    def test_the_label_is_not_fed_in_place_of_an_absent_column(self, iris, saved):
        kinds = pd.factorize(iris["species"])[0]
        path = saved(LogisticRegression(max_iter=500).fit(iris.iloc[:, :4].to_numpy(), kinds))
        with pytest.raises(TrepanError, match="has 3 besides the label"):
            open_model(path, iris.iloc[:, :3].assign(kind=kinds), trusted=True, label="kind")

    def test_the_user_can_change_the_matching(self, iris, saved):
        array = iris.iloc[:, [3, 1, 2, 0]].to_numpy()
        fitted = LogisticRegression(max_iter=500).fit(array, iris["species"])
        loaded = load_model(saved(fitted), trusted=True)
        half_way = prepare(loaded, iris, "species", picks={0: iris.columns[3]}, as_is=True)
        assert "More than one input" in half_way.notices[1]
        matching = prepare(loaded, iris, "species", picks={0: iris.columns[3], 3: iris.columns[0]})
        assert (matching.feeds[0].title, matching.feeds[0].column) == ("input 1", iris.columns[3])
        assert_array_equal(connect(loaded, matching, iris).predict(iris), fitted.predict(array))


class TestDummies:
    @pytest.mark.parametrize(
        "options",
        [{}, {"drop_first": True}, {"dummy_na": True}, {"prefix_sep": "="}, {"prefix_sep": "__"}],
    )
    def test_they_are_rebuilt_from_the_raw_table(self, loans, opened, options):
        categories = ["employment", "home", "term in months"]
        rows = pd.get_dummies(loans[["income", *categories]], columns=categories, **options)
        model = opened(rows, loans)
        assert model.columns == ["income", *categories]
        assert model.categorical_columns == categories
        assert not model.notices

    def test_columns_and_values_that_share_a_prefix(self, opened):
        table = pd.DataFrame({"job": ["a_b", "c", "type_w", "c"], "job_type": ["x", "y", "y", "z"]})
        assert opened(pd.get_dummies(table), table).columns == ["job", "job_type"]

    def test_spaces_and_question_marks_that_reading_has_cleaned_away(self, opened):
        raw = pd.DataFrame({"job": [" admin", " ?", " cook", " admin"]})
        opened(pd.get_dummies(raw), pd.DataFrame({"job": ["admin", None, "cook", "admin"]}))

    @pytest.mark.parametrize("in_training", [np.nan, "None"])
    def test_the_text_none_is_what_it_was_in_training(self, opened, in_training):
        raw = pd.DataFrame({"garage": ["single", in_training, "double", np.nan] * 3})
        table = pd.DataFrame({"garage": ["single", "None", "double", None] * 3})
        model = opened(pd.get_dummies(raw, dummy_na=True), table)
        assert not any("no input" in notice for notice in model.notices)

    def test_a_derived_column_is_not_taken_for_a_dummy(self, loans, fit):
        for name in ("income_log", "home_frequency"):
            path = fit(pd.DataFrame({name: np.log(loans["income"])}))
            with pytest.raises(TrepanError, match=f'needs a column "{name}"'):
                open_model(path, loans, trusted=True)

    def test_an_absent_column_is_not_taken_for_one_more_dummy(self, loans, fit):
        table = loans[["income", "home"]]
        path = fit(pd.get_dummies(table.assign(home_value=1.0).iloc[:, [2, 0, 1]]))
        with pytest.raises(TrepanError, match='needs a column "home_value"'):
            open_model(path, table, trusted=True)

    @pytest.mark.parametrize("values", [["<30", ">30"], ["-1", "1"], ["1.5", "15"]])
    def test_a_dropped_value_is_not_taken_for_its_look_alike(self, fit, values):
        table = pd.DataFrame({"band": values})
        path = fit(pd.get_dummies(table, drop_first=True))
        with pytest.raises(TrepanError, match="needs a column"):
            open_model(path, table[:1], trusted=True)

    def test_a_power_of_an_input_is_not_taken_for_a_dummy(self, fit):
        table = pd.DataFrame({"age": [1, 2, 3]})
        with pytest.raises(TrepanError, match='needs a column "age_2"'):
            open_model(fit(table.assign(age_2=[1, 4, 9])), table, trusted=True)

    def test_later_rows_may_hold_numbers_as_text(self, loans, opened):
        table = loans[["term in months"]]
        model = opened(pd.get_dummies(table.astype("category")), table)
        assert_array_equal(model.probabilities(table.astype("str")), model.probabilities(table))

    def test_another_spelling_is_noticed(self, loans, fit):
        path = fit(pd.get_dummies(loans[["home"]]))
        model = open_model(path, loans.replace({"rented": "Rented"}), trusted=True)
        assert 'no input for "Rented"' in model.notices[0]
        assert 'It knows "rented"' in model.notices[0]

    def test_a_table_that_already_has_them_is_used_as_it_is(self, loans, opened):
        rows = pd.get_dummies(loans[["home"]])
        assert opened(rows, rows).columns == list(rows.columns)


class TestTypes:
    @pytest.mark.parametrize(
        ("in_training", "in_table"),
        [
            (["1", "2", "30"], [1, 2, 30]),
            (["1", "2", np.nan], [1.0, 2.0, np.nan]),
            ([7, 8, 90], ["007", "008", "090"]),
            ([1, 2, 30], [1.0, 2.0, 30.0]),
            ([1.0, 2.0, np.nan], pd.array([1, 2, None], dtype="Int64")),
            ([True, False, True], ["True", "False", "True"]),
            (["TRUE", "FALSE", "TRUE"], [True, False, True]),
            ([True, False, np.nan], pd.array([True, False, None], dtype="boolean")),
            ([" a", " b", " ?"], ["a", "b", None]),
            (["a", "b", np.nan], pd.Categorical(["a", "b", None], categories=["b", "z", "a"])),
            (["a", "b", np.nan], ["a", "b", "None"]),
            (["a", "None", np.nan], ["a", "None", None]),
            *((each, each) for each in (DAYS, DAYS.as_unit("ns"), DAYS.tz_localize("UTC"))),
            (DAYS, DAYS.strftime("%Y-%m-%d")),
            (DAYS.date, DAYS),
            ([Decimal("0.1"), Decimal(2), Decimal(3)], [0.1, 2.0, 3.0]),
            (["01", "1", "x"], ["01", "1", "x"]),
            (pd.Series(["a", "b", None], dtype=object), ["a", "b", None]),
        ],
    )
    def test_an_encoder_gets_the_values_it_was_trained_on(self, opened, in_training, in_table):
        rows, table = (
            pd.DataFrame({"c": values}).iloc[[0, 1, 2, 0, 1] * 5]
            for values in (in_training, in_table)
        )
        model = opened(rows, table, first=OneHotEncoder)
        assert model.categorical_columns == ["c"]
        assert not any("never saw" in notice for notice in model.notices)

    @pytest.mark.parametrize(("mark", "in_table"), [("?", None), (None, None), ("odd", "odd")])
    def test_an_imputer_gets_its_own_mark_for_an_empty_cell(self, opened, mark, in_table):
        def fill_then_encode():
            imputer = SimpleImputer(missing_values=mark, strategy="most_frequent")
            return make_pipeline(make_column_transformer((imputer, ["c"])), OneHotEncoder())

        rows = pd.DataFrame({"c": ["a", "b", "b", mark] * 5}, dtype=object)
        table = pd.DataFrame({"c": ["a", "b", "b", in_table] * 5})
        model = opened(rows, table, first=fill_then_encode)
        assert not any("never saw" in notice for notice in model.notices)

    def test_an_encoder_behind_the_users_own_step(self, opened):
        table = pd.DataFrame({"age": range(30), "branch": [1, 5, 9] * 10})
        model = opened(
            table, table, lambda: make_pipeline(FunctionTransformer(in_bands), OneHotEncoder())
        )
        assert model.categorical_columns == ["branch"]

    def test_the_first_empty_cell_may_come_after_the_matching(self, saved):
        rows = pd.DataFrame({"c": ["a", "b", "?"] * 5})
        labels = ["no", "no", "yes"] * 5
        fitted = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(rows, labels)
        model = open_model(saved(fitted), rows[:2], trusted=True)
        assert model.predict(rows.mask(rows == "?")).tolist() == labels

    def test_categories_that_the_encoder_never_saw_are_noticed(self, pipeline, loans, saved):
        table = loans.replace({"rented": "Rented"})
        with open_model(saved(pipeline), table, trusted=True) as model:
            count = (loans["home"] == "rented").sum()
            assert model.notices == [
                f'The model never saw "Rented" in "home" ({count} rows). It knows "rented". '
                "Its answers there may mean little: check the table's spelling."
            ]

    def test_an_encoder_that_refuses_a_new_category(self, pipeline, loans, saved):
        loans.loc[3, "term in months"] = 72
        model = open_model(saved(pipeline), loans, trusted=True)
        with pytest.raises(TrepanError, match='categories in "term in months" that it never saw'):
            model.predict(loans)
