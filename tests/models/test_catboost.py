"""CatBoost is no dependency, so its models are made and run under a Python that has it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from trepan import TrepanError, models, open_model
from trepan.models.formats import needs_trust
from trepan.models.loading import NeedsOtherPython
from trepan.samples import load_sample

PYTHON = os.environ.get("TREPAN_TEST_CATBOOST_PYTHON")
needs_catboost = pytest.mark.skipif(not PYTHON, reason="TREPAN_TEST_CATBOOST_PYTHON is not set")

TRAIN = """
import json
import catboost, joblib, pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

table = pd.read_csv("table.csv")
CODED = ["home", "employment", "term in months", "floor"]
rows = table[["income", "savings", *CODED]].fillna({"employment": "None", "floor": "nan"})
rows["floor"] = rows["floor"].astype(str)
settings = {"iterations": 40, "depth": 4, "verbose": 0, "allow_writing_files": False}
answers = {}

def make(cat_features=tuple(CODED)):
    return catboost.CatBoostClassifier(cat_features=cat_features, thread_count=1, **settings)

def save(name, model, rows=rows, label="decision"):
    model.fit(rows, table[label])
    model.save_model(name) if name.endswith(".cbm") else joblib.dump(model, name)
    answers[name] = model.predict(rows).ravel().tolist(), model.predict_proba(rows).tolist()

scale = make_column_transformer(
    (StandardScaler(), ["savings"]), remainder="passthrough", verbose_feature_names_out=False
)
save("two.cbm", make())
save("several.cbm", make(), label="purpose")
save("whole.cbm", make(), rows.assign(floor=table["floor"].fillna(-999).astype(int)))
save("pickled.joblib", make())
save("pipeline.joblib", make_pipeline(scale.set_output(transform="pandas"), make()))
save("calibrated.joblib", CalibratedClassifierCV(make(), cv=2))
make().fit(rows.replace("None", "unemployed"), table["employment"].isna()).save_model("filled.cbm")
for loss in ("RMSE", "Poisson"):
    model = catboost.CatBoostRegressor(loss_function=loss, cat_features=CODED, **settings)
    model.fit(rows, table["late payments"].fillna(0)).save_model(f"{loss}.cbm")
    joblib.dump(model, f"{loss}.joblib")
    answers[loss] = model.predict(rows).tolist()
model = catboost.CatBoostRegressor(loss_function="MultiRMSE", **settings)
model.fit(rows[["savings"]], table[["floor", "late payments"]].fillna(0)).save_model("sums.cbm")
json.dump(answers, open("answers.json", "w"))
"""


@pytest.fixture(scope="module")
def table():
    loans = load_sample("loans").table.iloc[:600]
    floor = (loans.index % 3 + 1 + (loans["decision"] == "decline")).astype(float)
    return loans.assign(floor=floor.mask(floor == 4))


@pytest.fixture(scope="module")
def folder(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("catboost")
    table.to_csv(folder / "table.csv", index=False)
    subprocess.run([PYTHON, "-c", TRAIN], cwd=folder, check=True)
    return folder


@needs_catboost
@pytest.mark.parametrize(
    "name",
    [
        "two.cbm",
        "several.cbm",
        "whole.cbm",
        "pickled.joblib",
        "pipeline.joblib",
        "calibrated.joblib",
    ],
)
def test_it_gives_its_owners_answers(table, folder, name):
    labels, probabilities = json.loads((folder / "answers.json").read_text())[name]
    with open_model(folder / name, table.iloc[:, ::-1], trusted=True, python=PYTHON) as model:
        assert_array_equal(model.predict(table), labels)
        assert_allclose(model.probabilities(table), probabilities)
        assert model.categorical_columns == ["home", "employment", "term in months", "floor"]


@needs_catboost
@pytest.mark.parametrize("name", ["RMSE.cbm", "Poisson.cbm", "Poisson.joblib"])
def test_a_regressor_gives_its_owners_amounts(table, folder, name):
    amounts = json.loads((folder / "answers.json").read_text())[Path(name).stem]
    with open_model(folder / name, table, trusted=True, python=PYTHON) as model:
        assert_allclose(model.predict(table), amounts)
        assert model.gives_number


@needs_catboost
@pytest.mark.parametrize(
    ("name", "cause"), [("sums.cbm", "several outputs"), ("filled.cbm", 'empty cell.*"employment"')]
)
def test_refusals(table, folder, name, cause):
    with (
        pytest.raises(TrepanError, match=cause),
        open_model(folder / name, table, python=PYTHON) as model,
    ):
        model.predict(table)


@needs_catboost
def test_borders_are_the_traces_of_the_columns_that_reach_it_unchanged(table, folder):
    code = f"""
import json, sys, joblib, pathlib
sys.path.append({str(Path(models.__file__).parent)!r})
from child import estimators, predictor
source = predictor.SourceFile(pathlib.Path(), None)
files = map(joblib.load, ["pickled.joblib", "pipeline.joblib"])
print(json.dumps([estimators.from_estimator(each, source).traces().thresholds for each in files]))
"""
    bare, scaled = json.loads(subprocess.check_output([PYTHON, "-c", code], cwd=folder))
    assert (set(bare), set(scaled)) == ({"0", "1"}, {"0"})
    for cuts in (bare["0"], scaled["0"]):
        assert table["income"].min() < min(cuts) < max(cuts) < table["income"].max()


@pytest.mark.usefixtures("same_process")
def test_without_catboost_another_python_is_asked_for(table, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "catboost", None)
    (tmp_path / "model").write_bytes(b"CBM1\0\0")
    assert not needs_trust(tmp_path / "model")
    with pytest.raises(NeedsOtherPython, match=r"(?i)catboost"):
        open_model(tmp_path / "model", table)
