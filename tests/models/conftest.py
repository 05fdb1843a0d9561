import io
import os
import textwrap
import warnings

import joblib
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from trepan.models import loading
from trepan.models.child import serving, wire
from trepan.samples import load_sample

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture
def loans():
    return load_sample("loans").table.iloc[:600].copy()


@pytest.fixture
def iris():
    return load_sample("iris").table


@pytest.fixture
def pipeline(loans):
    """What a data scientist typically hands over: imputing, encoding and a classifier."""
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    categories = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    )
    prepare = ColumnTransformer(
        [
            ("numbers", numbers, ["income", "savings", "late payments"]),
            ("categories", categories, ["home", "employment", "guarantor"]),
            ("term", OneHotEncoder(), ["term in months"]),
        ]
    )
    return make_pipeline(prepare, LogisticRegression()).fit(loans, loans["decision"])


@pytest.fixture
def saved(tmp_path):
    def save(model, name="model.joblib", **options):
        joblib.dump(model, tmp_path / name, **options)
        return tmp_path / name

    return save


@pytest.fixture
def script(tmp_path):
    def write(code):
        (tmp_path / "model.py").write_text(textwrap.dedent(code), encoding="utf-8")
        return tmp_path / "model.py"

    return write


class SameProcess:
    """The child's own server and messages, without the second that a new Python takes to start."""

    output = ""

    def __init__(self, python):
        self.server = serving._Server()

    def ask(self, request, columns=(), **waiting):
        if request is None:
            return {}, []
        # As in the child, a library's warning is not an error.
        with warnings.catch_warnings(action="ignore"):
            return self.carried(*self.server.answer(*self.carried(request, columns)))

    def carried(self, header, columns):
        pipe = io.BytesIO()
        wire.send(pipe, header, columns)
        pipe.seek(0)
        return wire.receive(pipe)

    def close(self, why=""):
        self.server = None


@pytest.fixture
def same_process(monkeypatch):
    monkeypatch.setattr(loading, "ChildProcess", SameProcess)
