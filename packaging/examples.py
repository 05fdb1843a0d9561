"""Writes a workbook and one model of each format into a folder, for verify.py to open.

answers.json holds what each model says of each row, as its own library computes it.
"""

import json
import sys
from pathlib import Path
from unittest.mock import patch

import joblib
import lightgbm
import numpy as np
import onnx
import xgboost
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from skl2onnx import to_onnx  # type: ignore[import-untyped]
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestCentroid


def main(folder: Path) -> None:
    """Write the examples into the folder that the command line names."""
    rows, labels = load_iris(return_X_y=True, as_frame=True)
    rows.columns = ["sepal_length", "sepal_width", "petal_length", "pétale"]
    rows.to_excel(folder / "mes fleurs é.xlsx", index=False)

    forest = RandomForestClassifier(10, random_state=0).fit(rows, labels)
    joblib.dump(forest, folder / "forêt.joblib")

    array = rows.to_numpy(np.float32)
    linear = LogisticRegression(max_iter=1000).fit(array, labels)
    (folder / "linéaire.onnx").write_bytes(to_onnx(linear, array[:1]).SerializeToString())

    boosted = xgboost.XGBClassifier(n_estimators=5, max_depth=2, n_jobs=1).fit(rows, labels)
    boosted.save_model(folder / "xgboost é.json")

    light = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1).fit(rows, labels)
    light.booster_.save_model(folder / "lightgbm é.txt")

    # It claims a release whose NearestCentroid does not run directly, and needs a package of PyPI.
    older = make_pipeline(RandomUnderSampler(), NearestCentroid()).fit(rows, labels)
    with patch("sklearn.base.__version__", "1.5.2"):
        joblib.dump(older, folder / "ancien.joblib")

    onnx.save(_latch(), folder / "verrou é.onnx")

    answers = {
        "ancien.joblib": older.predict(rows),
        "forêt.joblib": forest.predict(rows),
        "linéaire.onnx": linear.predict(array),
        "xgboost é.json": boosted.predict(rows),
        "lightgbm é.txt": light.predict(rows),
    }
    as_text = {name: [str(label) for label in given] for name, given in answers.items()}
    (folder / "answers.json").write_text(json.dumps(as_text), encoding="utf-8")


def _latch() -> onnx.ModelProto:
    """A recurrent network of one unit, which stays on once it has read a 1."""
    return onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["": 17]>
        latch (float[T, 1, 1] x) => (float[1, 1, 1] last) <float[1, 1, 1] w = {9}> {
            steps, last = RNN <hidden_size = 1> (x, w, w)
        }
    """)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
