from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
    PolynomialFeatures,
    PowerTransformer,
    StandardScaler,
)

from tests.network.readings import fitted, labels_of, mlp, prepared, table
from trepan.errors import TrepanError
from trepan.models.network_settings import NetworkSettings
from trepan.models.readout import InProcess
from trepan.models.targets import Bands, in_bands
from trepan.models.training import train_network
from trepan.network import reading
from trepan.network.reading import read_network
from trepan.tree.columns import Column, Kind

ROWS = table()[["<15.75", "term"]]


class OwnScaler(StandardScaler):
    pass


class OwnRegression(LogisticRegression):
    pass


def behind(*steps):
    return make_pipeline(*steps, LogisticRegression())


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (RandomForestClassifier(2), r"\(RandomForestClassifier\) is not a network"),
        (CalibratedClassifierCV(LogisticRegression(), cv=2), "CalibratedClassifierCV"),
        (OwnRegression(), "OwnRegression"),
        (OneVsRestClassifier(mlp()), "one MLPClassifier for each class"),
        (FixedThresholdClassifier(LogisticRegression()), "set the same cut-off"),
        (behind(PCA()), "through PCA"),
        (behind(Normalizer()), "through Normalizer"),
        (behind(PolynomialFeatures()), "through PolynomialFeatures"),
        (behind(KNNImputer()), "through KNNImputer"),
        (behind(OwnScaler()), "through OwnScaler"),
        (behind(FunctionTransformer(np.abs)), "through FunctionTransformer"),
        (behind(make_column_transformer((PCA(), [1]), remainder="passthrough")), "through PCA"),
        (behind(make_column_transformer((StandardScaler(), [1]), remainder=PCA())), "through PCA"),
        (behind(MinMaxScaler(clip=True)), '"<15.75" through MinMaxScaler with clip=True'),
        (behind(PowerTransformer()), '"<15.75" through PowerTransformer'),
        (behind(StandardScaler(), OneHotEncoder()), '"<15.75" through OneHotEncoder'),
        (behind(MinMaxScaler(), SimpleImputer(missing_values=0.5)), "behind a scaler"),
    ],
)
def test_a_model_that_is_not_known_to_be_a_network_is_refused_by_name(model, reason):
    with pytest.raises(TrepanError, match=f"{reason}.*MLPClassifier or LogisticRegression"):
        read_network(fitted(model, ROWS), ROWS)


def test_a_model_that_was_tampered_with():
    model = fitted(behind(StandardScaler()), ROWS)
    model[0].transform = np.abs
    with pytest.raises(TrepanError, match="StandardScaler with a method replaced"):
        read_network(model, ROWS)
    model[1].coef_[0, 0] = np.nan
    with pytest.raises(TrepanError, match="weights are infinite or not numbers"):
        read_network(model[1], ROWS)


def test_what_is_no_classifier_of_one_label():
    two_labels = np.column_stack([ROWS["term"] > 20, ROWS["<15.75"] > 0])
    for model, reason in [
        (len, "no weights to read"),
        (LogisticRegression(), "not a classifier that has been fitted"),
        (behind(StandardScaler()), "not a classifier that has been fitted"),
        (LinearRegression().fit(ROWS, ROWS["term"]), "not a classifier"),
        (fitted(mlp(), ROWS, two_labels), "several labels"),
        (fitted(mlp(), ROWS, np.zeros(len(ROWS))), "only one class"),
    ]:
        with pytest.raises(TrepanError, match=reason):
            read_network(model, ROWS)


def test_rows_that_do_not_fit_the_model():
    named, nameless = (fitted(LogisticRegression(), rows) for rows in (ROWS, ROWS.to_numpy()))
    with pytest.raises(TrepanError, match='needs "term"'):
        read_network(named, ROWS[["<15.75"]])
    with pytest.raises(TrepanError, match="takes 2 columns and has no names"):
        read_network(nameless, table())
    with pytest.raises(TrepanError, match="no rows"):
        read_network(named, ROWS.iloc[:0])
    with pytest.raises(TrepanError, match='"term" is to be a number'):
        read_network(named, ROWS.assign(term="long"), [Column("term", Kind.NUMBER)])


@pytest.mark.parametrize("row", [0, 250])
@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [("a & b", "boat", 'is "boat"'), ("income", np.inf, 'is "inf"'), ("term", 36, 'is "36"')],
)
def test_a_cell_on_which_the_model_fails_is_named(column, cell, words, row):
    model, rows = fitted(behind(prepared())), table()
    rows.loc[row, column] = cell
    with pytest.raises(TrepanError, match=f'no answer where "{column}" {words}'):
        read_network(model, rows)


@pytest.mark.parametrize("rows", [slice(5, 5), slice(None)])
def test_empty_cells_that_nothing_fills(rows):
    gappy = ROWS.copy()
    gappy.loc[rows, "<15.75"] = np.nan
    with pytest.raises(TrepanError, match=r'no answer where "<15\.75" is empty'):
        read_network(fitted(behind(StandardScaler()), ROWS), gappy)


def test_two_kinds_of_empty_cell_that_the_model_tells_apart():
    rows = pd.DataFrame({"home": pd.Series([None, np.nan, "own"] * 400, dtype=object)})
    model = fitted(behind(OneHotEncoder()), rows, [0, 1, 1] * 400)
    with pytest.raises(TrepanError, match="do not give the model's own answers"):
        read_network(model, rows.iloc[[0, 2] * 5_000 + [1]])


@pytest.mark.parametrize("fault", ["curve", "interaction", "classes"])
def test_a_wrong_reading_is_caught_by_the_models_own_answers(monkeypatch, fault):
    model = fitted(LogisticRegression(), ROWS)
    right = InProcess(model, list(ROWS)).readout()

    def wrong_sums(rows):
        other = rows["<15.75"] if fault == "curve" else rows["term"]
        return right.first_sums(rows) + 1e-6 * (rows["<15.75"] * other).to_numpy()[:, None]

    changes = {"classes": right.classes[::-1]} if fault == "classes" else {"first_sums": wrong_sums}
    monkeypatch.setattr(InProcess, "readout", lambda self: replace(right, **changes))
    with pytest.raises(TrepanError, match="do not give the model's own answers"):
        read_network(model, ROWS)


def test_too_many_categories(monkeypatch):
    rows = pd.DataFrame({"code": np.arange(2_001)})
    model = fitted(behind(OneHotEncoder()), rows, rows["code"] % 2)
    with pytest.raises(TrepanError, match=r'"code" as 2,001 categories.*at most 2,000'):
        read_network(model, rows)
    assert len(read_network(model, rows.iloc[1:]).inputs[0].cells) == 2_000
    monkeypatch.setattr(reading, "MOST_CELLS", 1_999)
    with pytest.raises(TrepanError, match=r"2,000 categories.*at most 1,999"):
        read_network(model, rows.iloc[1:])


def test_bands_of_one_among_three_classes():
    columns = [Column(name, Kind.NUMBER) for name in ROWS]
    labels = labels_of(table(), ("a", "b", "c"))
    model = train_network(ROWS, labels, columns, NetworkSettings(epochs=1), seed=0)
    banded = in_bands(model, Bands("b", (0.3,)))
    assert (model.unreadable, "model's own label" in banded.unreadable) == ("", True)
    with pytest.raises(TrepanError, match="more than two classes"):
        read_network(banded, ROWS)
