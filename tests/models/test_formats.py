import gzip
import io
import json
import pickle
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
import xgboost
import yaml
from numpy.testing import assert_array_equal
from sklearn.tree import DecisionTreeClassifier

from trepan import TrepanError, open_model
from trepan.models.formats import needs_trust


def archive(*names):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as writer:
        for name in names:
            writer.writestr(name, "x")
    return content.getvalue()


REFUSED = {
    "empty": (b"", "is empty"),
    "lfs": (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull"),
    "torch": (archive("net/data.pkl", "net/version"), "PyTorch.*ONNX"),
    "old torch": (pickle.dumps(0x1950A86A20F9469CFC6C, 2), "PyTorch.*ONNX"),
    "tensorflow": (archive("net/saved_model.pb"), "TensorFlow.*ONNX"),
    "keras json": (b'{"class_name": "Sequential", "config": {}}', "without its weights"),
    "safetensors": (b'\x40\0\0\0\0\0\0\0{"w":', "safetensors"),
    "pmml": (b'<?xml version="1.0"?>\n<PMML version="4.4">', "PMML"),
    "r": (gzip.compress(b"X\n\0\0\0\3"), "saved by R"),
    "dump": (b"booster[0]:\n0:[f0<1]", "save_model"),
    "csv": (b"a,b\n1,2\n3,4\n", "looks like a table"),
    "csv with predict": (b"predict,b\n1,2\n3,4\n", "looks like a table"),
    "utf-16": ("a\tb\n1\t2\n3\t4\n".encode("utf-16"), "looks like a table"),
    "gzipped csv": (gzip.compress(b"a;b\n1;2\n3;4\n"), "looks like a table"),
    "arff": (b"% iris\n@RELATION iris\n", "looks like a table"),
    "parquet": (pd.DataFrame({"a": [1]}).to_parquet(), "looks like a table"),
    "xlsx": (archive("xl/workbook.xml"), "looks like a table"),
    "zip": (archive("model.joblib"), "Unpack"),
    "cut zip": (archive("schema.json")[:40], "cut short"),
    "bad skops": (archive("schema.json"), "not a skops file"),
    "other json": (b'{"a": 1,\n"b": 2,\n"c": 3}', "not a model"),
    "picture": (b"\x89PNG\r\n\x1a\n\0\0\1", "not a model"),
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_goes_by_content_and_comes_before_the_question(tmp_path, content, cause):
    (tmp_path / "model.joblib").write_bytes(content)
    with pytest.raises(TrepanError, match=rf"^model\.joblib .*{cause}"):
        needs_trust(tmp_path / "model.joblib")


def test_a_file_that_is_not_there(tmp_path):
    with pytest.raises(TrepanError, match="cannot be read"):
        needs_trust(tmp_path / "gone.joblib")


def test_a_script_without_predict(script):
    with pytest.raises(TrepanError, match="no function named predict"):
        needs_trust(script("def score(frame): ..."))


def test_the_light_modules_import_no_heavy_library():
    code = (
        "import sys, trepan.samples, trepan.models.formats, trepan.models.network_settings, "
        "trepan.models.model; print({'numpy', 'pandas', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.usefixtures("same_process")
class TestMLflow:
    def describe(self, folder, flavours, **more):
        (folder / "MLmodel").write_text(yaml.safe_dump({"flavors": flavours, **more}))

    def test_the_signature_names_a_nameless_models_columns(self, iris, saved, tmp_path):
        fitted = DecisionTreeClassifier().fit(iris.iloc[:, :4].to_numpy(), iris["species"])
        saved(fitted, "model.pkl")
        inputs = json.dumps([{"name": name, "type": "double"} for name in iris.columns[:4]])
        flavours = {"python_function": {}, "sklearn": {"pickled_model": "model.pkl"}}
        self.describe(tmp_path, flavours, signature={"inputs": inputs})
        for path in (tmp_path, tmp_path / "MLmodel"):
            with open_model(path, iris.iloc[:, ::-1], trusted=True) as model:
                assert_array_equal(model.predict(iris), iris["species"])

    def test_a_flavour_that_runs_no_code_needs_no_trust(self, iris, tmp_path):
        rows = iris.iloc[:, :4]
        fitted = xgboost.XGBClassifier(n_estimators=3).fit(rows, pd.factorize(iris["species"])[0])
        fitted.save_model(tmp_path / "model.ubj")
        self.describe(tmp_path, {"xgboost": {"data": "model.ubj"}})
        with open_model(tmp_path, iris) as model:
            assert_array_equal(model.predict(iris), fitted.predict(rows))

    @pytest.mark.parametrize(
        ("flavours", "cause"),
        [
            ({"pytorch": {"data": "data"}}, '"pytorch", which is not built in'),
            ({"sklearn": {}}, "damaged"),
            ({"onnx": {"data": "../other.onnx"}}, "outside its folder"),
            (None, "damaged"),
        ],
    )
    def test_refusals(self, tmp_path, flavours, cause):
        self.describe(tmp_path, flavours)
        with pytest.raises(TrepanError, match=cause):
            needs_trust(tmp_path)

    def test_other_folders(self, tmp_path):
        with pytest.raises(TrepanError, match="no MLmodel"):
            needs_trust(tmp_path)
        (tmp_path / "saved_model.pb").touch()
        with pytest.raises(TrepanError, match="TensorFlow"):
            needs_trust(tmp_path)


def test_a_script_with_columns_classes_and_probabilities(loans, script, tmp_path):
    (tmp_path / "wire.py").write_text("LIMIT = 32_000")
    path = script("""
        import os
        import numpy as np
        from wire import LIMIT  # beside the script, and named like one of the child's modules
        COLUMNS, CLASSES = ["employment", "income"], ["good", "bad"]
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"

        def predict_proba(frame):
            assert list(frame.columns) == COLUMNS and frame["employment"].dtype == object
            unknown = np.array([value is np.nan for value in frame["employment"]])
            return np.where(unknown | (frame["income"] <= LIMIT), 0.75, 0.25)

        def predict(frame):
            return [CLASSES[int(score > 0.5)] for score in predict_proba(frame)]
    """)
    bad = loans["employment"].isna() | (loans["income"] <= 32_000)
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("ORT_DISABLE_TELEMETRY")
        model = open_model(path, loans, trusted=True)
    with model:
        assert_array_equal(model.predict(loans) == "bad", bad)
        assert_array_equal(model.probabilities(loans)[:, 1], 0.25 + 0.5 * bad)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("frame.to_numpy()", "a tree explains one output"),
        ("[None] * len(frame)", "no answer for some rows"),
        ("frame['weight']", "KeyError: 'weight'"),
    ],
)
def test_a_script_that_answers_with_no_classes(iris, script, answer, cause):
    with pytest.raises(TrepanError, match=cause):
        open_model(script(f"def predict(frame): return {answer}"), iris, trusted=True)
