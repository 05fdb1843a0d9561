"""Every method on a model that gives a number, against answers that are known."""

import re

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import inspection
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression

from tests.explain.made import Scored, applicants, normal_rows
from trepan import TrepanRegressor, explain, open_model
from trepan.errors import TrepanError
from trepan.explain import charts
from trepan.explain.dependence import dependence
from trepan.explain.groups import groups
from trepan.explain.importance import importance
from trepan.explain.lime import lime
from trepan.explain.results import Units
from trepan.explain.shapley import shapley
from trepan.explain.subject import Subject
from trepan.study.project.file import why_not_kept
from trepan.tree.names import Names, Quantity

ROWS, SLOPES = normal_rows(400, 3), np.array([3000.0, -1000.0, 0.0])
ROW = ROWS.head(1)


def price(rows):
    return 50_000 + rows.to_numpy() @ SLOPES


LINEAR = LinearRegression().fit(ROWS, price(ROWS))


def test_a_linear_model_has_its_own_shapley_values_and_slopes_in_every_form(tmp_path):
    joblib.dump(LINEAR, tmp_path / "price.joblib")
    with open_model(tmp_path / "price.joblib", ROWS, trusted=True) as opened:
        for model in (price, LINEAR, opened):
            parts = explain.shapley_values(model, ROW, ROWS)["value"].to_numpy()
            assert parts == pytest.approx(SLOPES * (ROWS.iloc[0] - ROWS.mean()), abs=1e-6)
            weights = explain.lime_weights(model, ROW, ROWS, random_state=0).loc[ROWS.columns]
            assert (weights["value"] / weights["step"]).tolist() == pytest.approx(SLOPES, abs=1e-6)


def test_dependence_and_importance_are_scikit_learns():
    labels = price(ROWS) + 2000 * ROWS["x0"] * ROWS["x2"]
    model = GradientBoostingRegressor(n_estimators=20, random_state=0).fit(ROWS, labels)
    curve = explain.partial_dependence(model, ROWS, "x0")["value"]
    theirs = inspection.partial_dependence(
        model, ROWS, ["x0"], custom_values={"x0": curve.index.to_numpy()}, method="brute"
    )
    assert curve.to_numpy() == pytest.approx(theirs["average"][0])
    ours = explain.permutation_importance(model, ROWS, labels=labels, random_state=0)
    theirs = inspection.permutation_importance(
        model, ROWS, labels, scoring="neg_mean_absolute_error", n_repeats=20, random_state=0
    )
    assert ours["value"].to_numpy() == pytest.approx(theirs.importances_mean, rel=0.05, abs=10)


def test_importance_is_the_mean_move_and_whole_numbers_are_classes_unless_told():
    pairs = np.abs(ROWS.to_numpy()[:, None] - ROWS.to_numpy()).mean(axis=(0, 1))
    for model, told in ((price, False), (lambda rows: price(rows).astype(int), True)):
        found = explain.permutation_importance(model, ROWS, as_number=told, random_state=0)
        assert found["value"].to_numpy() == pytest.approx(pairs * np.abs(SLOPES), rel=0.05)
    assert explain.permutation_importance(lambda r: 5.0 * (r.x0 > 0), ROWS)["value"].max() < 1


def test_groups_have_the_means_of_pandas_and_the_intervals_of_scipy():
    rows = applicants(300).assign(home=lambda r: r["home"].mask(r.index == 0, "boat"))

    def limit(given):
        return given["income"] / 7 + 900 * (given["home"] == "owned")

    labels = (limit(rows) - 400 * rows["noise"]).mask(rows.index % 9 == 5)
    tree = TrepanRegressor(limit, max_feature_references=2, random_state=0).fit(rows)
    found = explain.group_rates(limit, rows, "home", labels=labels, tree=tree, random_state=0)
    found.index = found.index.str.removeprefix("home is ")
    errors, misses = limit(rows) - labels, limit(rows) - tree.predict(rows)
    by_home = pd.DataFrame(
        {"mean": limit(rows), "mean_error": errors, "typical_error": errors**2}
        | {"tree_error": misses**2}
    ).groupby(rows["home"])
    expected = by_home.mean()
    expected[["typical_error", "tree_error"]] **= 0.5
    assert found.loc[expected.index, expected.columns].to_numpy() == pytest.approx(expected.values)
    interval = stats.ttest_1samp(limit(rows)[rows["home"] == "owned"], 0).confidence_interval()
    assert found.loc["owned", ["mean_low", "mean_high"]].tolist() == pytest.approx(interval)
    assert found.loc["owned", "moves"] == pytest.approx(900)
    assert np.isnan(found.loc["boat", "mean_low"])
    assert found.attrs["gap"] == pytest.approx(np.ptp(expected["mean"].drop("boat")))


def test_a_gap_among_many_equal_groups_is_seldom_called_real():
    random, real = np.random.default_rng(0), 0
    for _ in range(60):
        rows = pd.DataFrame({"x": random.normal(size=400), "g": list("abcdefghij") * 40})
        notes = explain.group_rates(lambda r: r["x"], rows, "g", random_state=0).attrs
        real += notes["gap"] > notes["gap_error"]
    assert real <= 6


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_charts_are_in_the_amounts_own_units_and_can_be_kept(scale):
    model = LinearRegression().fit(ROWS, scale * price(ROWS))
    subject, names = Subject(model, ROWS), Names()
    curve = charts.dependence_chart(dependence(subject, "x0", seed=0), names)
    drawn = [
        curve,
        charts.importance_chart(importance(subject, seed=0), names, has_tree=False),
        charts.waterfall(shapley(subject, ROW, seed=0), names),
        charts.lime_chart(lime(subject, ROW, seed=0), names),
        *charts.group_charts(groups(subject, "x0", labels=price(ROWS), seed=0), names),
    ]
    for chart in drawn:
        words = " ".join([chart.sentence.split("account for")[0], chart.axis])
        words += " ".join(bar.figure for bar in chart.bars)
        assert not chart.in_percent
        assert not re.search("%|points", words)
        assert not why_not_kept(chart, ())
    assert len(set(curve.curves.singles[0])) > 30
    assert drawn[2].bars[-1].end == pytest.approx(scale * price(ROW)[0])


@pytest.mark.parametrize(
    ("quantity", "value", "error", "words"),
    [
        (Quantity(spread=115_000), 12_345, 678, "+12,300 ± 700"),
        (Quantity(spread=115_000), 1e-11, 1e-12, "0"),
        (Quantity(spread=2.3), -0.4123, 0.00001, "−0.412 ± 0.001"),
        (Quantity(spread=0.2, is_probability=True), 0.1234, 0.01, "+12.3 ± 1.0 points"),
    ],
)
def test_a_change_and_its_error_have_the_same_digits(quantity, value, error, words):
    assert Units(quantity).change(value, error, signed=True) == words


def test_a_constant_number_is_said_to_be_moved_by_nothing():
    def constant(rows):
        return np.full(len(rows), 0.1)

    assert "no column clearly" in explain.permutation_importance(constant, ROWS).attrs["sentence"]
    assert "No value" in explain.partial_dependence(constant, ROWS, "x0").attrs["sentence"]
    assert "no column moves" in explain.shapley_values(constant, ROW, ROWS).attrs["sentence"]
    assert "same in all" in explain.lime_weights(constant, ROW, ROWS).attrs["sentence"]
    assert "a gap of 0;" in explain.group_rates(constant, ROWS, "x0").attrs["sentence"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: explain.anchor_rule(LINEAR, ROW, ROWS), "gives a number.*bands"),
        (lambda: explain.anchor_rule(price, ROW, ROWS), "gives a number.*bands"),
        (lambda: explain.what_if(price, ROW, ROWS, tree=None), "gives a number.*bands"),
        (lambda: explain.shapley_values(LINEAR, ROW, ROWS, target=1), "Leave target out"),
        (lambda: explain.group_rates(Scored(lambda r: r.x0 > 0), ROWS, "x0"), "name the one"),
        (lambda: explain.lime_weights(lambda r: r.x0.where(r.x0 > 0), ROW, ROWS), "NaN"),
        (lambda: explain.partial_dependence(lambda r: r * 2, ROWS, "x0"), "3 numbers for each"),
        (lambda: explain.permutation_importance(price, ROWS, labels=["a"] * 400), 'hold "a"'),
    ],
)
def test_what_has_no_meaning_for_a_number_gets_its_cause(call, words):
    with pytest.raises(TrepanError, match=words):
        call()


def test_a_probability_as_a_number_has_the_values_and_the_words_of_its_class():
    model = Scored(lambda rows: 1 / (1 + np.exp(rows["x1"] - rows["x0"])))
    subject = Subject(model.score, ROWS)
    subject.model.quantity = Quantity('Probability of "yes"', 0.25, is_probability=True)
    as_class = shapley(Subject(model, ROWS), ROW, target="yes", seed=0)
    ours, theirs = (charts.waterfall(s, Names()) for s in (shapley(subject, ROW, seed=0), as_class))
    assert (ours.sentence, ours.axis, ours.in_percent) == (theirs.sentence, theirs.axis, True)
    assert ours.bars[:3] == theirs.bars[:3]
