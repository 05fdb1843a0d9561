"""Small tables and models whose right answers are known."""

import itertools

import numpy as np
import pandas as pd

from trepan.engine import run
from trepan.engine.oracle import Oracle
from trepan.engine.settings import settings_for
from trepan.frames import columns_of

METHODS = ("recommended", "faithful", "paper", "thesis")
"""Those whose tests may have several conditions."""
EVERY_METHOD = (*METHODS, "plain")


class Recorder:
    """A model that keeps every batch that it is asked about."""

    def __init__(self, answer):
        self.answer, self.batches = answer, []

    def predict(self, rows):
        self.batches.append(rows.copy())
        return self.answer(rows)

    @property
    def rows(self):
        return pd.concat(map(pd.DataFrame, self.batches), ignore_index=True)


def all_rows_of(bits):
    return np.array(list(itertools.product([0, 1], repeat=bits)))


def normal_table(rows=300, columns=4, seed=0):
    numbers = np.random.default_rng(seed).standard_normal((rows, columns))
    return pd.DataFrame(numbers).add_prefix("x")


def slanted(rows):
    """No small tree matches it, so growth never runs out of work."""
    return np.where(rows["x0"] + 0.8 * rows["x1"] - 0.6 * rows["x2"] > 0.2, "high", "low")


def mixed_table(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, rows),
            "income": rng.lognormal(10, 0.5, rows).round(2),
            "home": rng.choice(["owned", "rented", "other"], rows),
            "insured": rng.random(rows) < 0.5,
            "debts": rng.poisson(0.5, rows).astype(float),
        }
    )
    for name in ("income", "home"):
        table[name] = table[name].mask(rng.random(rows) < 0.1)
    return table


def mixed_model(rows):
    score = (
        (rows["age"] - 45) / 20
        + (rows["income"].fillna(5000) - 24_000) / 15_000
        + (rows["home"] == "owned")
        - rows["home"].isna()
        + 0.7 * rows["insured"]
        - 0.8 * rows["debts"]
    )
    return np.select([score < -0.5, score < 1], ["decline", "refer"], "approve")


def first_state(model, rows, columns=None, **settings):
    oracle = Oracle(model if hasattr(model, "predict") else Recorder(model))
    columns = columns or columns_of(rows, set())
    return run.start(oracle, rows, columns, settings_for(**{"min_sample": 100, **settings})), oracle


def states_of(model, rows, columns=None, **settings):
    return list(run.steps(*first_state(model, rows, columns, **settings)))


def columns_tested(root):
    return {condition.column for test in root.tests for condition in test.conditions}
