"""Models in this process: the shapes of pipeline, and what each column can hold."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
    TargetEncoder,
)

from tests.network.readings import (
    CATEGORIES,
    HOMES,
    NUMBERS,
    assert_agrees,
    classes_given,
    fitted,
    input_for,
    labels_of,
    mlp,
    prepared,
    table,
)
from trepan.models.network_settings import NetworkSettings
from trepan.models.targets import Bands, in_bands, with_class_names
from trepan.models.training import TrainedNetwork, train_network
from trepan.network.reading import read_network
from trepan.tree.columns import Column, Kind

THREE = ("low", "middle", "top")


def flagging(gap=np.nan):
    return SimpleImputer(missing_values=gap, add_indicator=True)


PREPARATIONS = {
    "plain": prepared(),
    "flags": prepared(make_pipeline(flagging(), flagging(-999), RobustScaler())),
    "scaled, then filled": prepared(make_pipeline(MinMaxScaler(), flagging())),
    "dropped dummy": prepared(categories=OneHotEncoder(drop="first")),
    "infrequent": prepared(categories=OneHotEncoder(drop="if_binary", min_frequency=40)),
    "sparse": make_pipeline(prepared(SimpleImputer(), sparse_threshold=1), MaxAbsScaler()),
    "weighted": prepared(transformer_weights={"numbers": 3, "categories": -0.5}),
    "frames": prepared(categories=OneHotEncoder(sparse_output=False)).set_output(
        transform="pandas"
    ),
    "ordinal": prepared(
        categories=make_pipeline(OrdinalEncoder(encoded_missing_value=-1), MinMaxScaler(clip=True))
    ),
    "target": prepared(categories=TargetEncoder()),
    "selected": make_pipeline(prepared(), SelectKBest(k=5)),
    "union": prepared(
        make_union(make_pipeline(SimpleImputer(), StandardScaler()), MissingIndicator())
    ),
    "passed through and dropped": make_column_transformer(
        (OneHotEncoder(), ["a & b"]),
        ("drop", ["income", "年齢", "term"]),
        remainder="passthrough",
    ),
    "one column twice": make_column_transformer(
        (OneHotEncoder(), ["term"]), (StandardScaler(), ["term", "<15.75"])
    ),
    "nested": Pipeline(
        [
            ("nothing", "passthrough"),
            ("outer", ColumnTransformer([("inner", prepared(), slice("income", "owner"))])),
            ("again", make_column_transformer((MinMaxScaler(), [2]), remainder="passthrough")),
        ]
    ),
    "by dtype": make_column_transformer(
        (make_pipeline(flagging(), StandardScaler()), make_column_selector(dtype_include="number"))
    ),
}
LAST_STEPS = {
    **{each: mlp(5, 3, activation=each) for each in ("relu", "tanh", "logistic", "identity")},
    "deep": mlp(6, 5, 5, 4, activation="tanh"),
    "no hidden layer": mlp().set_params(hidden_layer_sizes=()),
    "regression": LogisticRegression(),
    "no intercept": LogisticRegression(fit_intercept=False),
    "cross-validated": LogisticRegressionCV(Cs=2, cv=2),
    "one against the rest": OneVsRestClassifier(LogisticRegression()),
    "search": GridSearchCV(LogisticRegression(), {"C": [0.1, 1]}, cv=2),
}


@pytest.mark.parametrize("preparation", PREPARATIONS)
def test_each_preparation_agrees_with_scikit_learn_on_new_rows(preparation):
    model = fitted(make_pipeline(PREPARATIONS[preparation], mlp()))
    assert_agrees(read_network(model, table()), model, table(seed=1))


@pytest.mark.parametrize("classes", [(False, True), THREE], ids=len)
@pytest.mark.parametrize("last", LAST_STEPS)
def test_each_last_step_agrees_with_scikit_learn_on_new_rows(last, classes):
    model = fitted(make_pipeline(prepared(), LAST_STEPS[last]), labels=labels_of(table(), classes))
    network = read_network(model, table())
    assert network.classes == classes
    assert_agrees(network, model, table(seed=1))


def test_wrappers_around_a_whole_pipeline_are_opened():
    pipeline = make_pipeline(prepared(), LogisticRegression())
    search = fitted(GridSearchCV(pipeline, {"logisticregression__C": [0.1, 1]}, cv=2))
    assert_agrees(read_network(FrozenEstimator(search), table()), search, table(seed=1))


def test_an_array_is_read_by_position_and_is_left_as_it_was():
    array = table()[NUMBERS[1:]].to_numpy()
    model = fitted(make_pipeline(StandardScaler(copy=False), LogisticRegression()), array.copy())
    network = read_network(model, array)
    np.testing.assert_array_equal(array, table()[NUMBERS[1:]])
    assert_agrees(network, model, pd.DataFrame(array, columns=["x0", "x1"]), array.tolist())


def test_a_slope_is_the_coefficient_over_the_scale():
    rows = table()[["<15.75", "term"]]
    model = fitted(make_pipeline(StandardScaler(), LogisticRegression()), rows)
    slopes = [each.span.slope[0] for each in read_network(model, rows).inputs]
    np.testing.assert_allclose(slopes, model[-1].coef_[0] / rows.std(ddof=0))


def test_each_column_has_what_the_table_has():
    model = fitted(make_pipeline(PREPARATIONS["flags"], mlp()))
    network = read_network(model, table())
    assert network.columns == NUMBERS + CATEGORIES
    spans = [(e.cells, e.span.low, e.span.high, e.span.is_whole) for e in network.inputs[:3]]
    assert spans == [((None,), 1_000, 90_000, False), ((), -3, 3, False), ((-999,), 18, 79, True)]
    categories = [(set(each.cells), each.span) for each in network.inputs[3:]]
    assert categories == [({*HOMES, None}, None), ({12, 24, 60}, None), ({False, True}, None)]


def test_kinds_and_special_values_are_the_users():
    rows = table()[["<15.75", "年齢", "term", "owner"]]
    model = fitted(make_pipeline(StandardScaler(), mlp()), rows)
    columns = [
        Column("<15.75", Kind.IGNORED),
        Column("年齢", Kind.NUMBER, (-999.0, 9999.0)),
        Column("term", Kind.CATEGORY),
        Column("owner", Kind.NUMBER),
    ]
    network = read_network(model, rows, columns)
    ignored, age, term, owner = network.inputs
    assert (ignored.span.low, ignored.span.high) == (-3, 3)
    assert (age.cells, age.span.low) == ((-999,), 18)
    assert (set(term.cells), term.span) == ({12, 24, 60}, None)
    assert (owner.span.low, owner.span.high, owner.span.is_whole) == (0, 1, True)
    assert_agrees(network, model, table(seed=1)[rows.columns])


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_mark_inside_the_range_is_a_cell_although_no_row_has_it(dtype):
    rows = table()[["<15.75"]].astype(dtype)
    training = rows.mask(rows > 2, 0.1)
    model = fitted(make_pipeline(flagging(0.1), LogisticRegression()), training)
    network = read_network(model, rows)
    assert network.inputs[0].cells == (float(np.dtype(dtype).type(0.1)),)
    assert_agrees(network, model, training, tolerance=1e-4)


def test_a_mark_is_followed_past_a_column_that_an_imputer_drops():
    rows = table()[["<15.75", "term"]].assign(blank=np.nan)[["blank", "<15.75", "term"]]
    second = make_column_transformer((flagging(0), [0]), remainder="passthrough")
    model = fitted(make_pipeline(SimpleImputer(), second, LogisticRegression()), rows)
    with pytest.warns(UserWarning, match="without any observed values"):
        blank, marked, plain = read_network(model, rows).inputs
    assert (blank.cells, blank.span, marked.cells, plain.cells) == ((None,), None, (0,), ())


def test_dates_nullable_numbers_listed_categories_and_a_constant():
    def awkward(seed):
        rows = table(seed)
        return rows.assign(
            day=pd.Timestamp("2024-01-01") + pd.to_timedelta(rows["term"], "D"),
            income=rows["income"].round().astype("Int64"),
            seconds=1_700_000_000 + rows["年齢"],
            home=rows["a & b"].astype(pd.CategoricalDtype([*HOMES, "unused"])),
            constant=7.5,
        )

    prepare = make_column_transformer(
        (make_pipeline(flagging(), StandardScaler()), ["income", "seconds", "constant", "<15.75"]),
        (OneHotEncoder(), ["day"]),
        (OneHotEncoder(), ["home"]),
    )
    model = fitted(make_pipeline(prepare, mlp()), awkward(0))
    network = read_network(model, awkward(0))
    assert len(input_for(network, "day").cells) == 3
    assert set(input_for(network, "home").cells) == {*HOMES, None}
    assert input_for(network, "income").span.is_whole
    assert not input_for(network, "constant").span.slope.any()
    assert_agrees(network, model, awkward(1), tolerance=1e-7)


def test_one_cell_stands_in_for_an_ignored_column_that_the_model_drops():
    rows = table(count=3_000)[["<15.75"]].assign(name=lambda rows: "n" + rows.index.astype(str))
    prepare = make_column_transformer((StandardScaler(), [0]))
    labels = rows["<15.75"] > 1
    model = fitted(make_pipeline(prepare, LogisticRegression()), rows.to_numpy(), labels)
    network = read_network(model, rows, [Column("name", Kind.IGNORED)])
    assert input_for(network, "name").cells == ("n0",)
    assert_agrees(network, model, rows, rows.to_numpy())


def test_single_precision_widens_the_rounding():
    double = table()[NUMBERS[1:]].astype("float64")
    single = double.astype("float32")
    for training, rows in ((single, single), (single, double), (double, single)):
        model = fitted(make_pipeline(MinMaxScaler(), mlp(solver="adam")), training)
        assert 1e-6 < read_network(model, rows).rounding < 1e-4
    assert read_network(model, double).rounding < 1e-10


@pytest.fixture(scope="module")
def trained():
    rows = table().assign(town=lambda rows: "t" + (rows.index % 70).astype(str))
    columns = [Column(name, Kind.NUMBER, (-999.0,) * (name == "年齢")) for name in NUMBERS]
    columns += [Column(name, Kind.CATEGORY) for name in [*CATEGORIES, "town"]]
    settings = NetworkSettings(epochs=8)
    return train_network(rows, labels_of(rows), columns, settings, seed=0), rows


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_network_that_was_trained_here(trained, rebuilt):
    original, rows = trained
    model = TrainedNetwork.from_weights(original.weights) if rebuilt else original
    network = read_network(model, rows)
    assert input_for(network, "年齢").cells == (-999,)
    assert len(input_for(network, "town").cells) == 70
    new = table(seed=1).assign(town=rows["town"])
    outputs = network.sums_from(network.first_sums(new))[-1][:, 0]
    np.testing.assert_allclose(1 / (1 + np.exp(-outputs)), original.probabilities(new)[:, 1])


@pytest.mark.parametrize("edges", [(0.3,), (0.2, 0.5, 0.7)], ids=len)
@pytest.mark.parametrize("of_class", ["Declined", "Approved"])
def test_bands_of_either_class_under_the_users_names(trained, of_class, edges):
    model, rows = trained
    named = with_class_names(model, {"no": "Declined", "yes": "Approved"})
    assert classes_given(read_network(named, rows), rows) == named.predict(rows).tolist()
    banded = in_bands(named, Bands(of_class, edges))
    expected = banded.predict(rows).tolist()
    assert len(set(expected)) == len(edges) + 1
    assert classes_given(read_network(banded, rows), rows) == expected


@pytest.mark.parametrize("of_class", ["no", "yes"])
def test_a_probability_that_equals_an_edge_is_in_the_band_below(trained, of_class):
    model, rows = trained
    network = read_network(in_bands(model, Bands(of_class, (0.5,))), rows)
    assert (np.zeros(1) @ network.decision.weights + network.decision.biases).argmax() == 0
