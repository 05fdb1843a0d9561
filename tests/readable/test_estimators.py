"""What the estimators promise: scikit-learn's conventions, and a table taken as it is."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from trepan.errors import TrepanError
from trepan.progress import Cancelled
from trepan.readable import (
    BayesianNetwork,
    CompetitiveLearning,
    DirectTree,
    MixedNaiveBayes,
    SparsePerceptron,
    base,
)
from trepan.tree.columns import Column, Kind

CLASSIFIERS = [SparsePerceptron(20), MixedNaiveBayes(), DirectTree(8), BayesianNetwork()]
every_classifier = pytest.mark.parametrize("unfitted", CLASSIFIERS, ids=repr)
every_estimator = pytest.mark.parametrize(
    "unfitted", [*CLASSIFIERS, CompetitiveLearning(3)], ids=repr
)


def untidy(count=120):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "年齢": rng.normal(40, 10, count),
            "a & b": rng.choice(["<15.75", "rented", "owned"], count),
            "grade": pd.Categorical(rng.choice([1, 2, 3], count), [3, 2, 1, 9]),
            "flag": pd.array(rng.random(count) < 0.5, "boolean"),
            "visits": pd.array(rng.integers(0, 9, count), "Int64"),
            "band": pd.cut(rng.random(count), 3),
            "wild": rng.choice([-np.inf, 0, 1e300, np.inf], count),
            "day": pd.date_range("2020-01-01", periods=count),
            "blank": np.nan,
            "void": None,
            "same": "x",
            7: rng.random(count).astype(np.float32),
        },
        index=np.zeros(count, int),
    )
    for at in range(5):
        rows.iloc[rng.choice(count, 10), at] = None
    return rows, np.where(rows["a & b"] == "<15.75", "low", "high")


@every_estimator
def test_it_passes_scikit_learns_own_checks(unfitted):
    results = check_estimator(unfitted, on_skip=None)
    assert sum(each["status"] == "passed" for each in results) > 40


@every_estimator
def test_an_untidy_table_is_taken_as_it_is(unfitted):
    rows, labels = untidy()
    before = rows.copy()
    fitted = clone(unfitted).fit(rows, labels)
    answers = fitted.predict(rows)
    pd.testing.assert_frame_equal(rows, before)
    assert (fitted.predict(rows.iloc[:, ::-1].assign(extra=1)) == answers).all()
    assert (pickle.loads(pickle.dumps(fitted)).predict(rows.astype(object)) == answers).all()
    assert [fitted.predict(rows.iloc[[at]])[0] for at in range(12)] == list(answers[:12])
    assert len(fitted.predict(rows.iloc[:0])) == 0
    assert set(fitted.predict(rows.assign(**{"a & b": "new", "grade": None}))) <= set(answers)


@every_classifier
def test_it_learns_inside_a_pipeline_and_a_cross_validation(unfitted):
    pipeline = make_pipeline(FunctionTransformer(), unfitted)
    rows, labels = untidy()
    assert cross_val_score(pipeline, rows.rename(columns=str), labels, cv=3).mean() > 0.95


@every_classifier
@pytest.mark.parametrize(
    ("cells", "special"),
    [
        ([1.0, None, 3.0], ()),
        (["a", None, "b"], ()),
        ([1.0, -9.0, -20.0], (-9.0,)),
        ([1.0, -9.0, 3.0], (-9.0,)),
        ([3, "3A", 4], ()),
        (["3A", 3, "4A"], ()),
    ],
)
def test_one_kind_of_cell_can_decide_alone(unfitted, cells, special):
    rows, labels = pd.DataFrame({"x": cells * 20}), [False, True, False] * 20
    columns = [Column("x", Kind.NUMBER, special)] if special else None
    fitted = clone(unfitted).set_params(columns=columns).fit(rows, labels)
    assert [fitted.predict(rows.iloc[[at]])[0] for at in range(3)] == labels[:3]


@every_classifier
def test_whole_numbers_too_long_for_a_float_are_one_value(unfitted):
    rows = pd.DataFrame({"x": [2**60, 2**60 + 1, 2**60 + 1] * 5})
    assert clone(unfitted).fit(rows, [0, 1, 1] * 5).predict(rows).tolist() == [1] * 15


@every_classifier
def test_codes_can_be_named_as_categories(unfitted):
    rows = np.arange(60).reshape(-1, 1) % 3
    fitted = clone(unfitted).set_params(categorical_features=[0]).fit(rows, rows[:, 0] == 1)
    assert fitted.columns_[0].kind is Kind.CATEGORY
    assert fitted.score(rows, rows[:, 0] == 1) == 1


@every_estimator
def test_identifiers_are_left_out_and_a_long_table_is_sampled(unfitted, monkeypatch):
    monkeypatch.setattr(base, "MOST_ROWS", 100)
    rows = pd.DataFrame({"id": [f"p{at}" for at in range(3000)], "x": np.arange(3000)})
    fitted = clone(unfitted).fit(rows, ["rare"] + ["common"] * 2999)
    assert fitted.notices_ == (
        "Fitted to a random sample of 100 of the 3,000 rows.",
        'Left out, since nearly every row has its own value: "id".',
    )
    assert len(fitted.predict(rows[["x"]])) == 3000
    assert len(getattr(fitted, "classes_", "ab")) == 2


@every_estimator
def test_a_fit_cancelled_at_its_last_report_leaves_nothing(unfitted):
    rows, labels = untidy(40)
    shares = []
    clone(unfitted).fit(rows, labels, progress=lambda _, share: shares.append(share))
    assert all(0 <= share <= 1 for share in shares)

    def cancel(*_):
        shares.pop()
        if not shares:
            raise Cancelled

    cancelled = clone(unfitted)
    with pytest.raises(Cancelled):
        cancelled.fit(rows, labels, progress=cancel)
    with pytest.raises(NotFittedError):
        cancelled.predict(rows)


@every_estimator
def test_rows_that_would_be_misread_are_refused(unfitted):
    rows, labels = untidy(40)
    fitted = clone(unfitted).fit(rows, labels)
    for wrong, cause in [
        (rows.drop(columns="flag"), '"flag" is needed'),
        (rows.assign(grade="1"), '"grade" held numbers or booleans'),
        (rows.assign(visits="many"), '"visits" cannot be used'),
        (rows.assign(visits=rows["day"]), '"visits" cannot be used'),
    ]:
        with pytest.raises(TrepanError, match=cause):
            fitted.predict(wrong)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["a", np.nan] * 60, "empty .* in 60 rows"),
        (["a", "b"], "120 rows and 2 labels"),
        (np.linspace(0, 1, 120), "continuous"),
        (np.arange(120), "120 classes"),
        (pd.cut(np.arange(120), 2), "astype"),
        (pd.to_datetime(["2020-01-01", "2021-01-01"] * 60), "astype"),
        (np.zeros((120, 2)), "one label for each row"),
    ],
)
def test_labels_that_are_no_classes_are_refused(labels, cause):
    with pytest.raises(TrepanError, match=cause):
        MixedNaiveBayes().fit(untidy()[0], labels)


@pytest.mark.parametrize(
    ("unfitted", "cause"),
    [
        (SparsePerceptron(0), "rounds must be a whole number from 1"),
        (SparsePerceptron(2.5), "not 2.5"),
        (DirectTree(True), "conditions must"),
        (CompetitiveLearning(random_state="a"), "random_state must"),
        (MixedNaiveBayes(columns=["flag"]), "categorical_features"),
        (MixedNaiveBayes(columns=[Column("flag", Kind.IGNORED)]), "nothing to learn from"),
    ],
)
def test_bad_settings_are_refused(unfitted, cause):
    with pytest.raises(TrepanError, match=cause):
        unfitted.fit(*untidy(20))
