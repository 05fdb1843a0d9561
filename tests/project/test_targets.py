"""The choice of what to explain: a number, bands of it, or a probability."""

import re
import runpy
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from sklearn.base import ClassifierMixin
from sklearn.linear_model import LogisticRegression

from trepan import Study, TrepanError, load_tree, open_project
from trepan.study.target import cut_off_from
from trepan.tree.bands import band_named, band_places, band_spans


@pytest.fixture(scope="module")
def houses():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"area": random.uniform(30, 200, 400), "age": random.uniform(0, 90, 400)})
    return table.assign(price=(price(table) + random.normal(0, 9_000, 400)).round())


def price(frame):
    return 2_000 * frame["area"] - 300 * frame["age"]


def grown(*inputs, **options):
    return Study(*inputs, max_feature_references=2, min_sample=200, **options).grow()


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[(text, 150_000) for text in ("150,000", "150 000", "$150,000", "1.5e5", 150_000)],
        *[(text, 1_500_000) for text in ("1,500,000", "1.500.000", "1'500'000")],
        *[(text, 0.08) for text in ("0,080", "8%", "8 %", np.float64(0.08))],
        *[("1,500.5", 1500.5), ("1.500,5", 1500.5), ("−2,5", -2.5), ("1.125", 1.125)],
    ],
)
def test_a_cut_off_is_read_as_people_type_it(text, number):
    assert cut_off_from(text) == number


@pytest.mark.parametrize(("text", "readings"), [("1,500", "1500 or 1.5"), ("2.000", "2000 or 2")])
def test_an_ambiguous_cut_off_is_refused_with_both_readings(text, readings):
    with pytest.raises(TrepanError, match=readings):
        cut_off_from(text)


@pytest.mark.parametrize("text", ["150000 300000", "150000,300000", "8 20", "1000 200", "$5 $9"])
def test_two_cut_offs_are_not_run_together_into_one(text):
    with pytest.raises(TrepanError, match="each of several by itself"):
        cut_off_from(text)


def test_a_model_with_half_of_scikit_learns_tags_is_a_classifier(houses):
    class Wrapper(ClassifierMixin):
        def predict(self, frame):
            return np.where(frame["area"] > 100, "large", "small")

    assert grown(Wrapper(), houses[["area", "age"]]).summary().agreement.value > 0.95


def test_the_models_numbers_settle_an_ambiguous_cut_off(houses):
    assert (
        "Prediction: above 152,500" in grown(price, houses, cut_off="152,500").result.tree.classes
    )
    in_thousands = grown(lambda rows: price(rows) / 1000, houses, cut_off="152,500")
    assert "Prediction: above 152.5" in in_thousands.result.tree.classes
    with pytest.raises(TrepanError, match=r"1500 or 1\.5"):
        grown(lambda rows: price(rows) - 100_000, houses, cut_off="1,500")


def test_bands_are_ordered_by_their_names_alone():
    names = [f"a: b: {span}" for span in band_spans((-20_000, 0, 1e-7, 9, 150_000, 1e20), False)]
    assert names[1] == "a: b: −20,000 to 0"
    assert band_places(names[::-1]) == [n / 6 for n in range(6, -1, -1)]
    assert band_named(names[4]).short == "9–150k"
    assert band_named("a: 152,500 to 2,000,000").short == "152,500–2M"
    assert band_places([*names, "other"]) is None


def test_a_function_of_numbers_is_explained_under_the_labels_name(houses):
    study = grown(price, houses, label="price")
    quantity = study.result.tree.names.quantity
    assert (quantity.name, quantity.spread) == ("price", pytest.approx(price(houses).std(ddof=0)))
    assert not study.result.timeline.run.provenance.warnings


def test_bands_of_a_number_have_the_labels_name_and_its_observed_bands(houses, tmp_path):
    grown(price, houses, label="price", cut_off=["300,000", 150_000]).save(tmp_path / "a.trepan")
    project = open_project(tmp_path / "a.trepan")
    assert project.result.timeline.run.provenance.explains.endswith("cut at 150,000; 300,000")
    rules = project.result.rules
    rows = {row.title: row for row in rules.rows}
    assert [*rows].count("Price: 150,000 to 300,000") == 1
    assert rules.rated_name == "Price: above 300,000"
    assert rows[rules.rated_name].observed.value > 0.7
    assert rows["Price: up to 150,000"].observed.value == 0


def test_a_label_of_few_whole_numbers_stays_classes_and_says_so(houses):
    table = houses.assign(rooms=houses.area // 50)[:60]
    notes = grown(None, table, label="rooms").summary().notes
    assert '"rooms" is taken as classes. If it is an amount, give as_number=True.' in notes
    assert grown(None, table, label="rooms", as_number=True).result.tree.names.quantity


@pytest.mark.parametrize(("outcome", "scored"), [(None, "dear"), ("cheap", "cheap")])
def test_a_probability_is_a_number_and_its_label_a_rate(houses, tmp_path, outcome, scored):
    table = houses.assign(price=np.where(houses.price > 300_000, "dear", "cheap"))
    model = LogisticRegression().fit(table[["area", "age"]], table.price)
    study = grown(model, table, label="price", probability=True, outcome=outcome)
    study.save(tmp_path / "a.trepan")
    project = open_project(tmp_path / "a.trepan")
    tree = project.result.tree
    assert tree.names.quantity.name == f'Probability of "{scored}"'
    assert tree.names.quantity.is_probability
    assert tree.classes[tree.root.label] == pytest.approx((table.price == scored).mean(), abs=0.1)
    assert project.result.point.fidelity.accuracy.model.value > 0.8


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        (price, {"probability": True}, "gives a number, and no probability"),
        (price, {"outcome": "dear"}, "no outcome of interest"),
        (lambda frame: frame.age > 40, {"probability": True}, "gives no probabilities"),
        (lambda frame: price(frame).where(frame.age > 9), {}, "NaN, infinity"),
        (lambda frame: price(frame).where(frame.age > 9, np.inf), {}, "NaN, infinity"),
        (lambda frame: frame[["area", "age"]], {}, "2 numbers for each row"),
    ],
)
def test_what_does_not_fit_is_refused(houses, model, options, cause):
    with pytest.raises(TrepanError, match=cause):
        Study(model, houses, label="price", **options)


@pytest.mark.parametrize(
    ("model", "options", "warning"),
    [
        (lambda frame: np.log(price(frame)), {}, "in other units"),
        (lambda frame: frame.age % 1 + 220_000, {}, 'no nearer to "price" than its mean'),
        (lambda frame: np.full(len(frame), 2.5), {}, "gives 2.50 for every row"),
        (price, {"cut_off": 0.5}, 'Every row is "Prediction: above 0.5"'),
    ],
)
def test_a_doubtful_number_gets_one_warning(houses, model, options, warning):
    (note,) = grown(model, houses, label="price", **options).result.timeline.run.provenance.warnings
    assert warning in note


@pytest.mark.parametrize("kind", ["number", "probability", "recorded number", "recorded bands"])
def test_every_export_gives_the_scored_rows_answers(kind, houses, tmp_path):
    rows = houses.assign(price=houses["price"].mask(houses.index % 40 == 0))
    if kind == "number":
        study = grown(price, rows, label="price")
    elif kind == "probability":
        model = LogisticRegression().fit(rows[["area", "age"]], houses["price"] > 200_000)
        study = grown(model, rows, probability=True)
    else:
        cut_off = 200_000 if "bands" in kind else None
        study = Study(table=rows, answers="price", let_in="area", cut_off=cut_off).grow()
    for ending in ("csv", "sql", "py", "json", "txt"):
        study.save(tmp_path / f"t.{ending}")
    wanted = pd.read_csv(tmp_path / "t.csv", dtype=str)["tree"].tolist()
    wanted = wanted if "bands" in kind else [*map(float, wanted)]
    assert len(set(wanted)) > 1
    assert load_tree(tmp_path / "t.json").predict(rows).tolist() == wanted
    predict = runpy.run_path(tmp_path / "t.py")["predict"]
    assert [predict(row) for row in rows.to_dict("records")] == wanted
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("t", database)
        query = f"SELECT {(tmp_path / 't.sql').read_text('utf-8')} FROM t"
        assert [each for (each,) in database.execute(query)] == wanted


def test_a_probabilitys_errors_are_in_points(houses):
    model = LogisticRegression().fit(houses[["area", "age"]], houses["price"] > 200_000)
    study = grown(model, houses, probability=True)
    assert re.search(r"error: [\d.]+ points \([\d.]+–[\d.]+\)", study.result.headline)
    assert study.result.rules.rows[0].figures["Give or take"].endswith(" points")
    assert not re.search(r"(error|error is|off by|take):? [\d.]+%", study.summary().text)
