import ast
import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest
import sklearn
from sklearn.linear_model import LogisticRegression

from trepan import TrepanError, open_model
from trepan.models import child
from trepan.models.loading import NeedsOtherPython

TRAIN = """
import json, sys
import joblib, pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

rows = pd.read_csv("loans.csv")
labels = rows.pop("decision")
encoder = OneHotEncoder(), ["employment", "home", "purpose", "guarantor", "term in months"]
prepare = make_column_transformer(encoder, remainder=SimpleImputer())
model = make_pipeline(prepare, GradientBoostingClassifier(n_estimators=20)).fit(rows, labels)
joblib.dump(model, "old.joblib", compress=3)
json.dump(model.predict(rows).tolist(), sys.stdout)
"""


@pytest.fixture(params=["TREPAN_TEST_OLD_PYTHON", "TREPAN_TEST_OLDEST_PYTHON"])
def python(request, tmp_path, monkeypatch):
    """Python 3.8 with an older scikit-learn, as .ci/run sets it up."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    return os.environ.get(request.param) or pytest.skip(f"{request.param} names no Python")


def test_an_old_pickle_works_under_the_python_that_wrote_it(python, loans, tmp_path):
    loans = loans.dropna(subset=["employment", "home", "purpose", "guarantor"])
    loans.to_csv(tmp_path / "loans.csv", index=False)
    expected = json.loads(subprocess.check_output([python, "-c", TRAIN], cwd=tmp_path))
    with pytest.raises(NeedsOtherPython, match=r"saved with scikit-learn .*its own release"):
        open_model(tmp_path / "old.joblib", loans, trusted=True)
    with open_model(tmp_path / "old.joblib", loans, trusted=True, python=python) as model:
        assert model.predict(loans).tolist() == expected
        assert "term in months" in model.categorical_columns
        assert model.has_probabilities
        assert model.notices == []


def test_a_chosen_python_of_the_wrong_release_is_refused(python, saved, iris):
    path = saved(LogisticRegression(max_iter=500).fit(iris.iloc[:, :4], iris.iloc[:, 4]))
    with pytest.raises(NeedsOtherPython, match=f"saved with scikit-learn {sklearn.__version__}"):
        open_model(path, iris, trusted=True, python=python)


def test_a_script_runs_under_it_and_without_the_users_packages(python, script, iris, monkeypatch):
    path = script("import sys, sklearn\ndef predict(frame): return [sys.version] * len(frame)")
    (path.parent / "own").mkdir()
    (path.parent / "own" / "sklearn.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(path.parent / "own"))
    with open_model(path, iris, trusted=True, python=python) as model:
        assert model.predict(iris)[0].startswith("3.8")


def test_a_python_without_the_libraries(script, iris, tmp_path):
    venv.create(tmp_path / "bare", symlinks=os.name != "nt")
    python = tmp_path / "bare" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    with pytest.raises(NeedsOtherPython, match="No module named 'numpy'"):
        open_model(script("def predict(frame): ..."), iris, trusted=True, python=python)


def test_a_python_that_is_not_there(script, iris, tmp_path):
    with pytest.raises(TrepanError, match="cannot be started"):
        open_model(script("def predict(frame): ..."), iris, trusted=True, python=tmp_path / "no")


@pytest.mark.parametrize(
    "file", sorted(Path(child.__file__).parent.glob("*.py")), ids=lambda file: file.name
)
def test_the_childs_code_stands_alone_on_python_3_8(file):
    module = ast.parse(file.read_bytes(), feature_version=(3, 8))
    imported = {
        name.partition(".")[0]
        for node in module.body
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0)
        for name in (
            [node.module] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
        )
    }
    assert imported <= {"numpy", "pandas", *sys.stdlib_module_names}
