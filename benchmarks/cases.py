"""The benchmark's cases: a table, a 70/30 split of it, and a black box trained on the 70."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

import pandas as pd
from sklearn.base import is_regressor
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

MOST_ROWS = 6000


@dataclass
class Metered:
    """Offers `predict` alone, and counts the rows and the seconds spent in it."""

    model: Any
    rows: int = 0
    seconds: float = 0.0

    def predict(self, frame: pd.DataFrame) -> Any:
        started = perf_counter()
        labels = self.model.predict(frame)
        self.seconds += perf_counter() - started
        self.rows += len(frame)
        return labels


@dataclass(frozen=True)
class Case:
    table: str
    seed: int
    train: pd.DataFrame
    test: pd.DataFrame
    black_box: Pipeline

    def fidelity(self, predictions: Any) -> float:
        """On the unseen rows, in per cent: the classes matched, or the variance explained."""
        score = r2_score if is_regressor(self.black_box) else accuracy_score
        return 100 * float(score(self.black_box.predict(self.test), predictions))

    def cart_fidelity(self, conditions: int) -> float:
        """The usual surrogate: CART, fitted to the black box's labels for the real rows."""
        encode = self.black_box[0].transform
        cart = DecisionTreeClassifier(criterion="entropy")
        cart = DecisionTreeRegressor() if is_regressor(self.black_box) else cart
        cart.set_params(max_leaf_nodes=conditions + 1, random_state=0)
        cart.fit(encode(self.train), self.black_box.predict(self.train))
        return self.fidelity(cart.predict(encode(self.test)))


def rows_and_labels(path: Path, seed: int) -> tuple[pd.DataFrame, "pd.Series[str]"]:
    """The label is the last column. Missing cells are filled, so that any peer can take part."""
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    if len(frame) > MOST_ROWS:
        frame = frame.sample(MOST_ROWS, random_state=seed)
    labels = frame.pop(frame.columns[-1]).astype(str)
    return frame.fillna(frame.median(numeric_only=True)).fillna("missing"), labels


def black_box(kind: str, rows: pd.DataFrame, labels: "pd.Series[str]", seed: int) -> Pipeline:
    numbers = list(rows.select_dtypes("number"))
    categories = [name for name in rows if name not in numbers]
    encoder = ColumnTransformer(
        [
            ("categories", OneHotEncoder(handle_unknown="ignore", sparse_output=False), categories),
            ("numbers", StandardScaler(), numbers),
        ]
    )
    network = {"learning_rate_init": 3e-3, "max_iter": 300, "random_state": seed}
    boosting = {"max_iter": 60, "max_depth": 5, "random_state": seed}
    if labels.dtype.kind != "f":
        perceptron = MLPClassifier((32,), alpha=300 / len(rows), **network)
        trees = HistGradientBoostingClassifier(**boosting)
    else:
        unscaled = MLPRegressor(hidden_layer_sizes=(32,), alpha=30 / len(rows), **network)
        perceptron = TransformedTargetRegressor(unscaled, transformer=StandardScaler())
        trees = HistGradientBoostingRegressor(**boosting)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return make_pipeline(encoder, perceptron if kind == "network" else trees).fit(rows, labels)


def amount_cases(folder: Path, seeds: range) -> Iterator[Case]:
    """The same for tables whose last column is a number."""
    for path in sorted(folder.glob("*.csv")):
        for seed in seeds:
            rows = pd.read_csv(path)
            rows = rows.sample(min(MOST_ROWS, len(rows)), random_state=seed)
            amounts = rows.pop(rows.columns[-1]).astype(float)
            rows = rows.fillna(rows.median(numeric_only=True))
            train, test, known, _ = train_test_split(
                rows, amounts, test_size=0.3, random_state=seed
            )
            for kind in ("network", "boosting"):
                yield Case(path.stem, seed, train, test, black_box(kind, train, known, seed))


def cases(folder: Path, seeds: range) -> Iterator[Case]:
    for path in sorted(folder.glob("*.csv")):
        for seed in seeds:
            rows, labels = rows_and_labels(path, seed)
            train, test, train_labels, _ = train_test_split(
                rows, labels, test_size=0.3, stratify=labels, random_state=seed
            )
            for kind in ("network", "boosting"):
                yield Case(path.stem, seed, train, test, black_box(kind, train, train_labels, seed))
