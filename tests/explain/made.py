"""Models and tables whose explanations are known."""

import itertools

import numpy as np
import pandas as pd

from trepan.frames import columns_of
from trepan.tree.nodes import Node, Split, Tree


class Scored:
    """Gives `score` as the probability of "yes", and counts the rows that it is asked about."""

    classes_ = ("no", "yes")

    def __init__(self, score):
        self.score, self.queries = score, 0

    def predict_proba(self, rows):
        self.queries += len(rows)
        yes = np.asarray(self.score(rows), float)
        return np.column_stack([1 - yes, yes])

    def predict(self, rows):
        return np.where(self.predict_proba(rows)[:, 1] > 0.5, "yes", "no")


def normal_rows(count, columns, seed=0):
    numbers = np.random.default_rng(seed).normal(size=(count, columns))
    return pd.DataFrame(numbers, columns=[f"x{at}" for at in range(columns)])


def applicants(count=2000, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "income": random.integers(10, 90, count) * 1000,
            "late": random.integers(0, 4, count),
            "home": random.choice(["rented", "owned", "mortgaged"], count),
            "noise": random.random(count),
        }
    )


def two_of_three(rows):
    risks = [rows["income"] <= 32_000, rows["late"] > 1, rows["home"] == "rented"]
    return np.where(np.sum(risks, axis=0) >= 2, "decline", "approve")


def stump(test, rows, classes=("decline", "approve")):
    """The first class where the test holds."""
    ids = itertools.count(1)

    def node(label, split=None):
        return Node(next(ids), label, 1.0, (0.5, 0.5), (1, 1), 0, split)

    return Tree(node(0, Split(test, node(0), node(1))), tuple(columns_of(rows, set())), classes)
