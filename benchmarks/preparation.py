"""How often a missing preparation is noticed and mended, and how often a sound model is stopped.

Usage: preparation.py FOLDER [TABLE...], where FOLDER holds CSV tables with the label last.
With --amounts first, the labels are amounts and the models are regressors.

Each kind of model is trained on 80% of a table, prepared by hand, and saved alone. It is then
opened with the whole table as it was before that preparation.
"""

import json
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from cases import black_box, rows_and_labels
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    GradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, SGDClassifier
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier, XGBRegressor

from trepan.models import loading
from trepan.models.check import is_amount
from trepan.models.child import serving
from trepan.models.loading import ModelProcess, load_model
from trepan.models.opening import OpenModel
from trepan.models.reconstruction import prepare
from trepan.samples import SAMPLE_NAMES, load_sample

MOST_ROWS = 2000
MODELS: dict[str, Callable[[], Any]] = {
    "forest": lambda: RandomForestClassifier(30, random_state=0),
    "tree": lambda: DecisionTreeClassifier(max_depth=6, random_state=0),
    "boosting": lambda: GradientBoostingClassifier(n_estimators=25, random_state=0),
    "xgboost": lambda: XGBClassifier(n_estimators=25, n_jobs=1),
    "lightgbm": lambda: LGBMClassifier(n_estimators=25, verbose=-1, n_jobs=1),
    "logistic": lambda: LogisticRegression(max_iter=200),
    "network": lambda: MLPClassifier((24,), max_iter=120, learning_rate_init=0.005, random_state=0),
    "sgd": lambda: SGDClassifier(random_state=0),
    "discriminant": LinearDiscriminantAnalysis,
    "svm": SVC,
    "neighbours": KNeighborsClassifier,
    "bayes": GaussianNB,
}
REGRESSORS: dict[str, Callable[[], Any]] = {
    "forest": lambda: RandomForestRegressor(10, min_samples_leaf=3, random_state=0),
    "xgboost": lambda: XGBRegressor(n_estimators=25, n_jobs=1),
    "lightgbm": lambda: LGBMRegressor(n_estimators=25, verbose=-1, n_jobs=1),
    "linear": LinearRegression,
    "ridge": Ridge,
    "network": lambda: MLPRegressor(
        hidden_layer_sizes=(24,), max_iter=60, learning_rate_init=0.01, random_state=0
    ),
    "svm": SVR,
    "neighbours": KNeighborsRegressor,
}


class SameProcess:
    """Stands in for the child, whose start would take most of the time."""

    output = ""

    def __init__(self, python: object) -> None:
        self._server = serving._Server()

    def ask(self, request: Any, columns: Any = (), **waiting: object) -> Any:
        if request is None:
            return {}, []
        header, answer = self._server.answer(request, list(columns))
        return json.loads(json.dumps(header)), answer

    def close(self, why: str = "") -> None:
        pass


def tables(folder: Path, samples: Iterable[str]) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    for path in sorted(folder.glob("*.csv")):
        rows, labels = rows_and_labels(path, 0)
        yield path.stem, rows[:MOST_ROWS], labels[:MOST_ROWS]
    for sample in map(load_sample, samples):
        if is_amount(sample.table[sample.label]):
            continue
        rows = sample.table[:MOST_ROWS].drop(columns=sample.label)
        rows = rows.fillna(rows.median(numeric_only=True)).fillna("missing")
        yield sample.name, rows, sample.table[sample.label][:MOST_ROWS].astype(str)


def coded(rows: pd.DataFrame, seed: int | None = None) -> pd.DataFrame:
    """In alphabetical order. With a seed, columns of up to four values are coded at random."""
    random, numbers = np.random.default_rng(seed), rows.copy()
    for name in rows.select_dtypes(exclude="number"):
        values = sorted(set(rows[name]))
        by_hand = seed is not None and len(values) <= 4 and random.random() < 4 / rows.shape[1]
        order = random.permutation(values) if by_hand else values
        numbers[name] = rows[name].map({value: code for code, value in enumerate(order)})
    return numbers


def preparations(rows: pd.DataFrame, train: pd.Index) -> Iterator[tuple[str, Any]]:
    """What the owner gives the model for each row."""
    numbers = coded(rows)
    for name, scaler in (("standard", StandardScaler()), ("min-max", MinMaxScaler())):
        yield name, scaler.fit(numbers.loc[train]).transform(numbers)
    if not numbers.equals(rows):
        yield "codes by hand", coded(rows, seed=0)
        yield "nameless dummies", pd.get_dummies(rows, drop_first=True).to_numpy(float)


def drifted(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Shifted by a standard deviation, grown by 30%, cut to one end, and cut to 30 rows."""
    names = [name for name in rows.select_dtypes("number") if rows[name].nunique() > 10]
    yield rows.assign(**{name: rows[name] + rows[name].std() for name in names})
    yield rows.assign(**{name: rows[name] * 1.3 for name in names})
    yield rows.sort_values((names or rows.columns)[0])[-len(rows) // 4 :]
    yield rows.sample(30, random_state=0)


def outcome(loaded: ModelProcess, table: pd.DataFrame, expected: Any) -> str:
    preparation = prepare(loaded, table, "class" if "class" in table else None)
    if preparation.problems:
        return "refused"
    answers = OpenModel(loaded, preparation).predict(table)
    # An amount agrees within a tenth of the answers' deviation.
    gap = 0.1 * expected.std() if preparation.gives_number else 0
    agrees = (share := np.mean(np.abs(answers - expected) <= gap)) >= 0.98
    if preparation.doubts:
        return "asked, and guessed right" if agrees else "asked, and guessed wrong"
    return "right" if agrees else f"WRONG in silence ({share:.1%} agree)"


def false_alarms(loaded: ModelProcess, rows: pd.DataFrame, labels: pd.Series) -> Iterator[str]:
    shuffled = pd.Series(np.random.default_rng(0).permutation(labels), labels.index)
    for at, part in enumerate((rows, *drifted(rows))):
        for how, label in (("label", labels), ("shuffled", shuffled), ("no label", None)):
            table = part if label is None else part.assign(**{"class": label})
            preparation = prepare(loaded, table, None if label is None else "class")
            is_left = not (preparation.doubts or preparation.problems or preparation.reconstruction)
            yield "left alone" if is_left else f"FALSE ALARM (table {at}, {how})"


def outcomes(rows: pd.DataFrame, labels: pd.Series, path: Path) -> Iterator[tuple[str, str, str]]:
    """The kind of case, the kind of model, and what came of it."""
    train, _ = train_test_split(rows.index, test_size=0.2, random_state=0)
    is_train, codes = rows.index.isin(train), pd.factorize(labels, sort=True)[0]

    def opened(model: Any) -> ModelProcess:
        joblib.dump(model, path)
        return load_model(path, trusted=True)

    for kind in ("network", "boosting"):
        loaded = opened(black_box(kind, rows[is_train], labels[is_train], 0))
        yield from (("sound pipeline", kind, each) for each in false_alarms(loaded, rows, labels))
        loaded.close()
    for kind, make in MODELS.items():
        loaded = opened(make().fit(coded(rows)[is_train].to_numpy(), codes[is_train]))
        yield from (("sound model", kind, e) for e in false_alarms(loaded, coded(rows), labels))
        loaded.close()
        for name, inputs in preparations(rows, train):
            model = make().fit(np.asarray(inputs)[is_train], codes[is_train])
            loaded, expected = opened(model), model.predict(np.asarray(inputs))
            yield name, kind, outcome(loaded, rows.assign(**{"class": labels}), expected)
            yield f"{name}, no label", kind, outcome(loaded, rows, expected)
            loaded.close()


def targets(amounts: pd.Series, train: pd.Index) -> Iterator[tuple[str, Any, Callable[[Any], Any]]]:
    """What the owner trains the model to give, and how they turn its answers back."""
    seen = amounts[train]
    if amounts.min() > 0:
        yield "log", np.log(amounts), np.exp
    yield "log1p", np.log1p(amounts), np.expm1
    yield "sqrt", np.sqrt(amounts), np.square
    for name, centre, spread in (
        ("standard", seen.mean(), seen.std(ddof=0)),
        ("min-max", seen.min(), np.ptp(seen)),
    ):
        yield name, (amounts - centre) / spread, lambda x, c=centre, s=spread: x * s + c


def amount_outcomes(
    rows: pd.DataFrame, labels: pd.Series, path: Path
) -> Iterator[tuple[str, str, str]]:
    """As `outcomes`, for regressors."""
    amounts, numbers = labels.astype(float), coded(rows)
    train, _ = train_test_split(rows.index, test_size=0.2, random_state=0)
    is_train, table = rows.index.isin(train), rows.assign(**{"class": amounts})

    def fitted(kind: str, inputs: Any, target: pd.Series) -> tuple[ModelProcess, Any]:
        model = REGRESSORS[kind]().fit(np.asarray(inputs)[is_train], target[is_train])
        joblib.dump(model, path)
        return load_model(path, trusted=True), model.predict(np.asarray(inputs))

    for kind in REGRESSORS:
        loaded, _ = fitted(kind, numbers, amounts)
        yield from (("sound model", kind, e) for e in false_alarms(loaded, numbers, amounts))
        for name, inputs in preparations(rows, train):
            loaded, expected = fitted(kind, inputs, amounts)
            yield name, kind, outcome(loaded, table, expected)
            yield f"{name}, no label", kind, outcome(loaded, rows, expected)
        for name, target, undo in targets(amounts, train):
            loaded, expected = fitted(kind, numbers, target)
            plain = numbers.assign(**{"class": amounts})
            yield f"{name} target", kind, outcome(loaded, plain, undo(expected))
            if name == "standard":
                loaded, expected = fitted(kind, next(preparations(rows, train))[1], target)
                yield "standard inputs and target", kind, outcome(loaded, table, undo(expected))


def main(folder: Path, wanted: list[str], *, has_amounts: bool) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch:
        for name, rows, labels in tables(folder, () if has_amounts else SAMPLE_NAMES):
            cases = amount_outcomes if has_amounts else outcomes
            found = cases(rows, labels, Path(scratch, "model.joblib"))
            for case, kind, result in found if name in wanted or not wanted else ():
                counts[case][result.partition(" (")[0]] += 1
                if result[0].isupper():
                    print(f"{name}, {kind}, {case}: {result}", file=sys.stderr)
    for case, results in counts.items():
        print(f"{case}: " + "; ".join(f"{n} {result}" for result, n in results.most_common()))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    loading.ChildProcess = SameProcess
    with threadpool_limits(1):
        folder, *wanted = (each for each in sys.argv[1:] if each != "--amounts")
        main(Path(folder), wanted, has_amounts="--amounts" in sys.argv)
