"""The time that finding and checking the preparation adds to opening a model on 50,000 rows.

Usage: opening.py ADULT.csv
"""

import sys
import tempfile
import warnings
from pathlib import Path
from time import perf_counter
from typing import Any

import joblib
import pandas as pd
from cases import black_box
from preparation import coded
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from trepan import read_table
from trepan.models.loading import load_model
from trepan.models.reconstruction import prepare


def own_seconds(path: Path, table: pd.DataFrame) -> tuple[float, float, str]:
    """In all, without the time that the model's process takes to answer, and the outcome."""
    loaded, waited = load_model(path, trusted=True), 0.0
    ask = loaded.ask

    def timed(*arguments: Any) -> Any:
        nonlocal waited
        started = perf_counter()
        try:
            return ask(*arguments)
        finally:
            waited += perf_counter() - started

    loaded.ask, started = timed, perf_counter()
    preparation = prepare(loaded, table, "class")
    seconds = perf_counter() - started
    loaded.close()
    outcome = "reconstructed" if preparation.is_reconstructed else "as it is"
    return seconds, seconds - waited, "asks" if preparation.doubts else outcome


def main(source: Path) -> None:
    table = read_table(source).sample(50_000, replace=True, random_state=0, ignore_index=True)
    table = table.fillna("missing")
    rows, labels = table.drop(columns="class"), table["class"]
    scaled = StandardScaler().fit_transform(coded(rows))
    dummies = pd.get_dummies(rows, drop_first=True).to_numpy(float)
    forest = RandomForestClassifier(30, max_depth=10, random_state=0)
    makers = {
        "Pipeline, boosting": lambda: black_box("boosting", rows, labels, 0),
        "Forest, codes and scaler not saved": lambda: forest.fit(scaled, labels),
        "Regression, the same": lambda: LogisticRegression().fit(scaled, labels),
        "Network, the same": lambda: MLPClassifier((24,), max_iter=15, random_state=0).fit(
            scaled, labels
        ),
        "Forest, 100 dummies without names": lambda: forest.fit(dummies, labels),
    }
    with tempfile.TemporaryDirectory() as scratch:
        for name, make in makers.items():
            joblib.dump(make(), path := Path(scratch, "model.joblib"))
            seconds, own, outcome = own_seconds(path, table)
            print(f"{name}: {seconds:.1f} s, {own:.1f} s beside the model's process; {outcome}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]))
