"""Models in a file, read across the child process."""

import gc
import json
import os
import pickle
import subprocess
import weakref

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, MinMaxScaler, StandardScaler

from tests.models.conftest import SameProcess
from tests.network.readings import (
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
from trepan import TrepanError, open_model
from trepan.models import loading
from trepan.models.child.networks import outline
from trepan.models.targets import Bands, in_bands
from trepan.network.reading import read_network
from trepan.progress import Cancelled, unwatched
from trepan.study.inputs import Inputs, settled
from trepan.study.model_host import ModelHost
from trepan.study.table import read_table, with_second
from trepan.study.target import Target
from trepan_gui.features.network.weights import network_for

OLD_PYTHON = os.environ.get("TREPAN_TEST_OLD_PYTHON")
TRAIN = """
import json, sys
import joblib, pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

rows = pd.read_csv("rows.csv")
labels = rows.pop("label")
fill = SimpleImputer(add_indicator=True), SimpleImputer(missing_values=-999, add_indicator=True)
prepare = make_column_transformer(
    (OneHotEncoder(drop="first", min_frequency=30), [3, 4]),
    (make_pipeline(*fill, StandardScaler()), [0, 1, 2]),
    remainder="passthrough",
)
last = eval(sys.argv[1])
model = make_pipeline(prepare, last).fit(rows, labels)
joblib.dump(model, "old.joblib")
json.dump([model.predict(rows).tolist(), model.predict_proba(rows)[:, 0].tolist()], sys.stdout)
"""


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "ChildProcess", SameProcess)

    def open_saved(saved, rows, dump=joblib.dump):
        dump(saved, tmp_path / "model.bin")
        return open_model(tmp_path / "model.bin", rows, trusted=True)

    return open_saved


@pytest.mark.parametrize(
    "dump",
    [joblib.dump, skops.io.dump, lambda model, path: path.write_bytes(pickle.dumps(model))],
    ids=["joblib", "skops", "pickle"],
)
def test_each_format(opened, dump):
    model = fitted(make_pipeline(prepared(), mlp(5, 3)))
    network = read_network(opened(model, table(), dump), table())
    assert network.widths == (5, 3, 1)
    assert_agrees(network, model, table(seed=1))


@pytest.mark.parametrize("options", [{}, {"drop_first": True}, {"dummy_na": True}], ids=str)
def test_dummies_are_one_input(opened, options):
    def dummies(rows):
        return pd.get_dummies(rows, columns=["a & b", "term"], **options)

    rows, new = (table(seed)[["<15.75", "a & b", "term"]] for seed in (0, 1))
    model = fitted(mlp(), dummies(rows))
    network = read_network(opened(model, rows), rows)
    assert network.columns == list(rows)
    assert (set(network.inputs[2].cells), network.inputs[2].span) == ({12, 24, 60}, None)
    assert_agrees(network, model, new, dummies(new))


def test_columns_by_position(opened):
    rows = table()[["<15.75", "term", "owner"]]
    model = fitted(LogisticRegression(), rows.to_numpy(float)).sparsify()
    assert_agrees(read_network(opened(model, rows), rows), model, rows, rows.to_numpy(float))


def test_cells_keep_the_tables_spelling(opened):
    def as_trained(rows):
        return rows.assign(**{"term": rows["term"].astype(str), "a & b": rows["a & b"].fillna("?")})

    model = fitted(make_pipeline(prepared(), mlp()), as_trained(table()))
    network = read_network(opened(model, table()), table())
    assert set(input_for(network, "term").cells) == {12, 24, 60}
    assert_agrees(network, model, table(seed=1), as_trained(table(seed=1)))


def test_a_bundle_with_its_steps_class_names_and_threshold(opened):
    rows, names = table()[NUMBERS[1:]], LabelEncoder().fit(labels_of(table()))
    imputer = SimpleImputer(missing_values=-999).fit(rows[["年齢"]])
    filled = rows.assign(年齢=imputer.transform(rows[["年齢"]]))
    scaler = StandardScaler().fit(filled)
    model = fitted(mlp(), scaler.transform(filled), names.transform(labels_of(table())))
    bundle = {"model": model, "scaler": scaler, "imputer": imputer, "le": names, "threshold": 0.2}
    network = read_network(opened(bundle, rows), rows)
    assert [each.cells for each in network.inputs] == [(), (-999,)]
    chances = model.predict_proba(scaler.transform(filled))[:, 1]
    assert ((chances > 0.2) & (chances < 0.5)).any()
    assert classes_given(network, rows) == np.where(chances >= 0.2, "yes", "no").tolist()


def test_a_bundle_with_a_column_transformer_that_drops_columns(opened):
    rows = table().assign(note="unused")[["note", *table()]]
    prepare = prepared().fit(rows)
    model = fitted(LogisticRegression(), prepare.transform(rows))
    network = read_network(opened((prepare, model), rows), rows)
    assert "note" not in network.columns
    assert_agrees(network, model, rows, prepare.transform(rows))


def test_the_reason_is_known_once_the_model_is_open(opened, tmp_path):
    rows = table()[NUMBERS[1:]]
    regression, clipping = fitted(LogisticRegression(), rows), MinMaxScaler(clip=True)
    assert opened(regression, rows).unreadable == ""
    for saved, reason in [
        (fitted(RandomForestClassifier(2), rows), "RandomForestClassifier"),
        (fitted(make_pipeline(PCA(), LogisticRegression()), rows), "through PCA"),
        (dict(fitted(make_pipeline(PCA(), LogisticRegression()), rows).steps), "through PCA"),
        (dict(fitted(make_pipeline(clipping, LogisticRegression()), rows).steps), "clip=True"),
    ]:
        model = opened(saved, rows)
        assert reason in model.unreadable
        with pytest.raises(TrepanError, match=reason):
            read_network(model, rows)
    (tmp_path / "model.py").write_text("def predict(frame): return [0] * len(frame)")
    assert "Python script" in open_model(tmp_path / "model.py", rows, trusted=True).unreadable
    assert "ONNX file" in outline(None, "ONNX", 2)["unreadable"]


def test_the_window_reads_once_over_both_tables_and_a_cancel_spares_the_process(tmp_path):
    model = fitted(make_pipeline(prepared(), mlp()))
    joblib.dump(model, tmp_path / "model.joblib")
    first, second = table(), table(seed=1)
    first = first[first["term"] != 60]
    second.loc[5, ["income", "年齢"]] = [250_000, 30]
    second["年齢"] = second["年齢"].replace(30, 30.5)
    first.to_csv(tmp_path / "first.csv", index=False)
    second.to_csv(tmp_path / "second.csv", index=False)
    rows = read_table(tmp_path / "first.csv", {}, unwatched)
    both = with_second(rows, tmp_path / "second.csv", {}, (), unwatched)
    host = ModelHost(tmp_path / "model.joblib", True, None, unwatched)
    try:
        target = Target(("Declined", "Approved"), (0.3,), 1)
        inputs, _ = settled(Inputs(), Inputs(rows, host=host, target=target), unwatched)
        loaded = inputs.model
        assert loaded.unreadable == ""

        def cancelling(activity, share):
            if activity.startswith("Checking"):
                raise Cancelled

        with pytest.raises(Cancelled):
            network_for(rows, loaded, cancelling)
        narrow, wide = (network_for(each, loaded, unwatched) for each in (rows, both))
        assert network_for(rows, loaded, cancelling) is narrow
        assert [len(input_for(each, "term").cells) for each in (narrow, wide)] == [2, 3]
        assert [input_for(each, "年齢").span.is_whole for each in (narrow, wide)] == [True, False]
        assert input_for(wide, "income").span.high == 250_000
        above = model.predict_proba(second)[:, 1] > 0.3
        expected = np.where(above, "Approved: above 30%", "Approved: up to 30%")
        assert classes_given(wide, both.second.frame) == expected.tolist()
    finally:
        host.stop()
    kept = weakref.ref(wide)
    del wide, both
    gc.collect()
    assert kept() is None


@pytest.mark.skipif(not OLD_PYTHON, reason="TREPAN_TEST_OLD_PYTHON names no Python")
@pytest.mark.parametrize(
    ("last", "classes"),
    [
        ("MLPClassifier((4,), solver='lbfgs', random_state=0)", "abc"),
        ("LogisticRegression(multi_class='multinomial')", "ab"),
        ("LogisticRegression(multi_class='ovr')", "abc"),
    ],
)
def test_under_an_older_scikit_learn(tmp_path, last, classes):
    rows = table()
    rows.assign(label=labels_of(rows, list(classes))).to_csv(tmp_path / "rows.csv", index=False)
    answers = subprocess.check_output([OLD_PYTHON, "-c", TRAIN, last], cwd=tmp_path)
    labels, chances = json.loads(answers)
    with open_model(tmp_path / "old.joblib", rows, trusted=True, python=OLD_PYTHON) as model:
        network = read_network(model, rows)
        assert input_for(network, "年齢").cells == (-999,)
        assert classes_given(network, rows) == labels
        if len(classes) == 2:
            banded = read_network(in_bands(model, Bands("a", (0.1, 0.8))), rows)
            assert (banded.labels(rows) == np.searchsorted((0.1, 0.8), chances)).all()
