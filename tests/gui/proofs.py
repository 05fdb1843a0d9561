"""A model whose every answer can be listed, and a way to hold its proofs up."""

import itertools
import threading
import time

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

LOW, HIGH = "<15.75", "a & b"
EVERY_ROW = pd.DataFrame(
    itertools.product(range(18, 80), range(10), ["owned", "<b>rented"]),
    columns=["年齢", "debt", "home"],
)


def answers(rows):
    score = 0.1 * (50 - rows["年齢"]) + 0.6 * (rows["debt"] - 5) + 10 * (rows["home"] != "owned")
    return pd.Series(np.where(score > 1.25, HIGH, LOW), rows.index)


def write_inputs(folder):
    """A pipeline that gives `answers`, and a table that has the ends of every range."""
    rows = pd.concat([EVERY_ROW.iloc[[0, -1]], EVERY_ROW.sample(300, random_state=0)])
    encoder = make_column_transformer((OneHotEncoder(), ["home"]), remainder="passthrough")
    model = make_pipeline(encoder, LogisticRegression(max_iter=2000)).fit(rows, answers(rows))
    model[-1].coef_, model[-1].intercept_ = np.array([[10, 0, -0.1, 0.6]]), np.array([0.75])
    assert (model.predict(EVERY_ROW) == answers(EVERY_ROW)).all()
    joblib.dump(model, folder / "linear.joblib")
    rows.assign(outcome=answers(rows)).to_csv(folder / "rows.csv", index=False)
    return folder / "linear.joblib", folder / "rows.csv"


def meeting(rule):
    """Those of `EVERY_ROW` that meet it."""

    def holds(row):
        return rule.can_hold and all(
            sum(clause.holds(row[clause.column]) for clause in part.clauses) >= part.m
            for part in rule.parts
        )

    return EVERY_ROW[[holds(row) for row in EVERY_ROW.to_dict("records")]]


class Held:
    """Stands before a function of the prover, and keeps it at work until it is let go."""

    def __init__(self, monkeypatch, module, name):
        self.calls, self.go, work = 0, threading.Event(), getattr(module, name)

        def held(*arguments, progress, **named):
            self.calls += 1
            while not self.go.is_set():
                progress("Working", 0.5)
                time.sleep(0.002)
            return work(*arguments, progress=progress, **named)

        monkeypatch.setattr(module, name, held)
