"""What the child process adds to a model's own time, for 10,000 rows. The target is 15 ms.

Each model times itself inside the child, so the difference is the round trip alone: converting
the columns, both directions of the pipe, and building the model's DataFrame. The median
is held to the target, so run it on a quiet machine.
"""

import importlib
import os
import sys
import tempfile
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from trepan import open_model
from trepan.samples import load_sample

N_ROWS = 10_000
N_TRIPS = 60
TARGET_MS = 15

# The timed subclass is pickled by name, so it is written where the child can import it.
TIMED_PIPELINE = """
import time
from sklearn.pipeline import Pipeline as Untimed

class Pipeline(Untimed):
    def predict(self, rows):
        start = time.perf_counter()
        labels = super().predict(rows)
        with self.log.open("a") as log:
            print(time.perf_counter() - start, file=log)
        return labels
"""


def cases() -> dict[str, tuple[pd.DataFrame, pd.DataFrame, list[str]]]:
    """For each: the table, the rows that the model is fitted on, and its encoded columns."""
    loans = load_sample("loans").table.drop(columns="decision").dropna()
    loans = loans.sample(N_ROWS, replace=True, random_state=0)
    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(N_ROWS, 50))).add_prefix("x")
    return {
        "12 columns, 4 of them text": (loans, loans, list(loans.select_dtypes("str"))),
        "the same, through get_dummies": (loans, pd.get_dummies(loans), []),
        "50 columns of numbers": (numbers, numbers, []),
    }


def added_ms(
    table: pd.DataFrame, rows: pd.DataFrame, encoded: list[str], folder: Path
) -> list[float]:
    prepare = make_column_transformer((OneHotEncoder(), encoded), remainder=StandardScaler())
    fitted = make_pipeline(prepare, LogisticRegression())
    fitted.fit(rows, np.random.default_rng(0).choice(["approve", "decline"], N_ROWS))
    fitted.__class__, fitted.log = importlib.import_module("timed").Pipeline, folder / "seconds"
    joblib.dump(fitted, folder / "model.joblib")
    trips = []
    with open_model(folder / "model.joblib", table, trusted=True) as model:
        for _ in range(N_TRIPS):
            start = time.perf_counter()
            model.predict(table)
            trips.append(time.perf_counter() - start)
    return list(1_000 * (trips - np.loadtxt(fitted.log)[-N_TRIPS:]))


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "timed.py").write_text(TIMED_PIPELINE)
        sys.path.append(folder)
        os.environ["PYTHONPATH"] = folder
        results = {name: added_ms(*case, Path(folder)) for name, case in cases().items()}
    for name, added in results.items():
        print(f"{name:<40}best {min(added):5.1f} ms, median {np.median(added):5.1f} ms")
    return int(max(map(np.median, results.values())) > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
