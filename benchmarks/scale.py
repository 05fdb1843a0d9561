"""Prints how the time and memory of `fit` grow with rows, columns, categories and classes."""

import tracemalloc
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from cases import Metered

from trepan import Trepan

Problem = tuple[pd.DataFrame, Callable[[pd.DataFrame], Any]]


class Function:
    def __init__(self, predict: Callable[[pd.DataFrame], Any]) -> None:
        self.predict = predict


def linear(rows: int, columns: int, classes: int = 2) -> Problem:
    """Normal columns under a linear model in which every column counts, the first ones most."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.standard_normal((rows, columns))).add_prefix("x")
    weights = rng.standard_normal((columns, classes)) / np.arange(1, columns + 1)[:, None]
    return table, lambda frame: (frame.to_numpy() @ weights).argmax(axis=1)


def many_categories(rows: int, categories: int) -> Problem:
    """One more column, whose categories have Zipf frequencies and each their own effect."""
    table, _ = linear(rows, 49)
    rng = np.random.default_rng(1)
    frequencies = 1 / np.arange(1, categories + 1)
    drawn = rng.choice(categories, rows - categories, p=frequencies / frequencies.sum())
    effects = pd.Series(rng.standard_normal(categories)).add_prefix("shop ")
    table["shop"] = effects.index[np.concatenate([np.arange(categories), drawn])]
    return table, lambda frame: frame["x0"] + frame["x1"] + frame["shop"].map(effects) > 0


PROBLEMS: dict[str, Callable[[], Problem]] = {
    "100,000 × 50": lambda: linear(100_000, 50),
    "1,000,000 × 50": lambda: linear(1_000_000, 50),
    "100,000 × 500": lambda: linear(100_000, 500),
    "100,000 × 50, 5,000 categories": lambda: many_categories(100_000, 5000),
    "100,000 × 50, 100 classes": lambda: linear(100_000, 50, classes=100),
}


def measure(table: pd.DataFrame, predict: Callable[[pd.DataFrame], Any]) -> dict[str, float]:
    """The quicker of two runs, then one more with its memory traced."""
    seconds = []
    for _ in range(2):
        model = Metered(Function(predict))
        started = perf_counter()
        tree = Trepan(model, random_state=0).fit(table)
        seconds.append(perf_counter() - started)
    tracemalloc.start()
    Trepan(predict, random_state=0).fit(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {
        "seconds": min(seconds),
        "MB above the table": peak / 1e6,
        "queries": model.rows,
        "conditions": tree.n_feature_references_,
        "fidelity": 100 * tree.fidelity(table.tail(20_000)),
    }


def main() -> None:
    figures = pd.DataFrame([measure(*problem()) for problem in PROBLEMS.values()], list(PROBLEMS))
    figures.insert(1, "against the first", figures["seconds"] / figures["seconds"].iloc[0])
    print(figures.to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
