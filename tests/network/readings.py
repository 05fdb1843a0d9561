"""Seeded tables and fitted models, and scikit-learn's own answers to hold a reading against."""

import warnings

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

NUMBERS = ["income", "<15.75", "年齢"]
CATEGORIES = ["a & b", "term", "owner"]
HOMES = ["rent", "own", "<15.75", "年齢", "x" * 200]


def table(seed=0, count=300):
    """Any two seeds give the same categories, gaps and ends of ranges, and other rows."""
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "income": random.uniform(1_000, 90_000, count),
            "<15.75": random.uniform(-3, 3, count),
            "年齢": random.integers(18, 80, count),
            "a & b": random.choice(HOMES, count, p=[0.4, 0.3, 0.2, 0.05, 0.05]),
            "term": random.choice([12, 24, 60], count),
            "owner": random.random(count) < 0.5,
        }
    )
    rows.loc[random.random(count) < 0.1, "income"] = np.nan
    rows.loc[random.random(count) < 0.1, "a & b"] = np.nan
    rows.loc[random.random(count) < 0.1, "年齢"] = -999
    rows.loc[:1, NUMBERS] = [[1_000, -3, 18], [90_000, 3, 79]]
    return rows


def labels_of(rows, classes=("no", "yes")):
    score = rows["<15.75"] + rows["income"].fillna(0) / 30_000 + (rows["a & b"] == "own")
    return np.array(classes)[pd.qcut(score, len(classes), labels=False)]


def mlp(*widths, **options):
    options = {"solver": "lbfgs", "max_iter": 25, "random_state": 0} | options
    return MLPClassifier(widths or (4,), **options)


def prepared(numbers=None, categories=None, **options):
    return ColumnTransformer(
        [
            ("numbers", numbers or make_pipeline(SimpleImputer(), StandardScaler()), NUMBERS),
            ("categories", categories or OneHotEncoder(), CATEGORIES),
        ],
        **options,
    )


def fitted(model, rows=None, labels=None):
    rows = table() if rows is None else rows
    with warnings.catch_warnings(action="ignore"):
        return model.fit(rows, labels_of(table()) if labels is None else labels)


def classes_given(network, rows):
    return [network.classes[at] for at in network.labels(rows)]


def assert_agrees(network, model, rows, given=None, tolerance=1e-9):
    """`given` is `rows` as the model takes them."""
    given = rows if given is None else given
    expected = model.predict(given).tolist()
    assert len(set(expected)) > 1
    assert classes_given(network, rows) == expected
    scores = network.scores_from(network.first_sums(rows))
    if hasattr(model, "decision_function"):
        own = scores[:, 1] if scores.shape[1] == 2 else scores
        np.testing.assert_allclose(own, model.decision_function(given), atol=tolerance)
    else:
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        shares = odds / odds.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(shares, model.predict_proba(given), atol=tolerance)


def input_for(network, column):
    return network.inputs[network.columns.index(column)]
