"""Shapley values and LIME beside the `shap` and `lime` packages, and the time for one row.

Usage: python benchmarks/explain.py FOLDER [shapley] [lime] [row]

FOLDER holds adult.csv and heart.csv. docs/benchmarks.md says how to install the peers.
All times are CPU times.

Categories are coded as numbers and the models take arrays, which is the peers' own form, so they
pay for no conversion. Their explainers are built before the clock starts.
"""

import sys
import warnings
from collections import defaultdict
from collections.abc import Callable
from math import comb
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
import shap
from lime.lime_tabular import LimeTabularExplainer
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from trepan import Trepan
from trepan.explain import anchor_rule, lime_weights, shapley_values, what_if
from trepan.explain.shapley import MAX_QUERIES
from trepan.frames import columns_of
from trepan.models.network_settings import NetworkSettings
from trepan.models.training import train_network
from trepan.samples import load_sample

ROWS, SEEDS, BACKGROUND, MOST_ROWS = 4, 3, 50, 6_000
COALITIONS = (30, 100, 300, "auto")


class Counted:
    def __init__(self, model: Any) -> None:
        self.model, self.classes_, self.predict = model, model.classes_, model.predict
        self.queries = 0

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        self.queries += len(rows)
        return self.model.predict_proba(rows)

    def score(self, rows: np.ndarray) -> np.ndarray:
        return self.predict_proba(rows)[:, 1]


def timed(work: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[Any, float]:
    started = process_time()
    result = work(*arguments, **keywords)
    return result, process_time() - started


def coded(path: Path) -> tuple[np.ndarray, np.ndarray, list[int]]:
    frame = pd.read_csv(path).sample(frac=1, random_state=0).head(MOST_ROWS)
    labels = pd.factorize(frame.pop(frame.columns[-1]), sort=True)[0]
    text = list(frame.select_dtypes(exclude="number"))
    for name in text:
        frame[name] = pd.factorize(frame[name], use_na_sentinel=False)[0]
    rows = frame.fillna(frame.median()).to_numpy(float)
    return rows, labels, [frame.columns.get_loc(name) for name in text]


def fitted(kind: str, rows: np.ndarray, labels: np.ndarray, categories: list[int]) -> Counted:
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoder = make_column_transformer((one_hot, categories), remainder=StandardScaler())
    if kind == "network":
        model = MLPClassifier((32,), alpha=300 / len(rows), learning_rate_init=3e-3, random_state=0)
    else:
        model = HistGradientBoostingClassifier(max_iter=60, max_depth=5, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return Counted(make_pipeline(encoder, model).fit(rows, labels))


def by_definition(model: Counted, row: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Every coalition against every background row, with nothing of Trepan's."""
    size = len(row)
    members = (np.arange(2**size)[:, None] >> np.arange(size) & 1).astype(bool)
    worth = np.mean([model.score(np.where(members, row, other)) for other in background], axis=0)
    weights = np.array([1 / (size * comb(size - 1, count)) for count in range(size)])
    values = []
    for player in range(size):
        without = np.flatnonzero(~members[:, player])
        gains = worth[without + 2**player] - worth[without]
        values.append(gains @ weights[members[without].sum(axis=1)])
    return np.array(values)


def compare_shapley(case: str, model: Counted, rows: np.ndarray) -> None:
    runs = defaultdict(list)
    for number, row in enumerate(rows[:ROWS]):
        background = rows[ROWS + number * BACKGROUND :][:BACKGROUND]
        exact = by_definition(model, row, background)
        for coalitions in COALITIONS:
            for seed in range(SEEDS):
                np.random.seed(seed)  # noqa: NPY002 (shap draws from the global generator)
                model.queries = 0
                peer = shap.KernelExplainer(model.score, background)
                # By default it would set all but ten values to 0, which is further from exact.
                options = {"nsamples": coalitions, "l1_reg": False, "silent": True}
                theirs, their_time = timed(peer.shap_values, row, **options)
                budget, model.queries = model.queries, 0
                options = {"target": 1, "random_state": seed, "max_queries": budget}
                ours, our_time = timed(shapley_values, model, row, background, **options)
                assert model.queries <= budget
                misses = np.abs(ours["value"].to_numpy() - exact)
                runs[coalitions].append(
                    {
                        "queries": model.queries,
                        "their queries": budget,
                        "squared": np.mean(misses**2),
                        "their squared": np.mean((theirs - exact) ** 2),
                        "ms": 1000 * our_time,
                        "their ms": 1000 * their_time,
                        "covered": np.mean(misses <= ours["error"].to_numpy() + 1e-12),
                    }
                )
    for each in runs.values():
        mean = pd.DataFrame(each).mean()
        print(
            f"| {case} | {mean['queries']:,.0f} | {mean['their queries']:,.0f} "
            f"| {100 * mean['squared'] ** 0.5:.3f} | {100 * mean['their squared'] ** 0.5:.3f} "
            f"| {mean['ms']:.0f} | {mean['their ms']:.0f} | {mean['covered']:.0%} |",
            flush=True,
        )


def compare_lime(case: str, model: Counted, rows: np.ndarray, categories: list[int]) -> None:
    times = []
    for seed in range(SEEDS):
        shared = {"categorical_features": categories, "random_state": seed}
        peers = [
            LimeTabularExplainer(rows, discretize_continuous=bins, **shared)
            for bins in (True, False)
        ]
        for row in rows[:ROWS]:
            ours = timed(lime_weights, model, row, rows, target=1, **shared)[1]
            theirs = [
                timed(peer.explain_instance, row, model.predict_proba, num_features=6)[1]
                for peer in peers
            ]
            times.append([ours, *theirs])
    print(f"| {case} |", *(f"{1000 * each:.0f} |" for each in np.mean(times, axis=0)), flush=True)


def time_one_row() -> None:
    sample = load_sample("loans")
    rows, labels = sample.table.drop(columns=sample.label), sample.table[sample.label]
    model = train_network(rows, labels, columns_of(rows, set()), NetworkSettings(), seed=0)
    tree = Trepan(model, random_state=0).fit(rows)

    def explain(row: pd.DataFrame) -> None:
        target = model.predict(row)[0]
        shapley_values(model, row, rows, target=target, random_state=0, max_queries=MAX_QUERIES)
        lime_weights(model, row, rows, target=target, random_state=0)
        anchor_rule(model, row, rows, random_state=0)
        what_if(model, row, rows, tree=tree, random_state=0)

    times = [timed(explain, rows.iloc[[at]])[1] for at in range(10)]
    print(
        f"One row of loans, over 10: median {np.median(times):.2f} s, most {max(times):.2f} s",
        flush=True,
    )


def main(folder: Path, parts: list[str]) -> None:
    cases = []
    for table in ("adult", "heart"):
        rows, labels, categories = coded(folder / f"{table}.csv")
        for kind in ("network", "boosting"):
            model = fitted(kind, rows, labels, categories)
            cases.append((f"{table}, {kind}", model, rows, categories))
    lime_weights(model, rows[0], rows, target=1)  # Loads what is imported on first use.
    if "shapley" in parts:
        print("| Shapley | Queries | `shap` | Miss | `shap` | ms | `shap` | Covered |")
        for case in cases:
            compare_shapley(*case[:3])
    if "row" in parts:
        time_one_row()
    if "lime" in parts:
        print("| LIME | ms | `lime` | `lime`, no bins |")
        for case in cases:
            compare_lime(*case)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["shapley", "lime", "row"])
