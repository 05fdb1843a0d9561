"""Prints each method's fidelity, size, queries and time beside CART, for a folder of tables.

Each table is a CSV with its label in the last column. Own time is wall time less the time inside
the model. With --rare, the class is the top 3% of the model's score, and it prints how much of
that the tree finds. With --amounts, the last column is a number. With --recorded, the model's
answers stand in a column, and the tree gets no model.
"""

import argparse
import runpy
import sys
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from cases import Case, Metered, amount_cases, cases
from sklearn.metrics import precision_recall_fscore_support

from trepan import Study, Trepan, TrepanRegressor
from trepan.engine.settings import SHORT_METHODS

RUNS: dict[str, dict[str, Any]] = {
    "recommended": {},
    "plain": {"method": "plain"},
    "faithful-10": {"method": "faithful", "max_feature_references": 10},
    "faithful": {"method": "faithful"},
    "thesis": {
        "method": "thesis",
        "max_internal_nodes": 15,
        "min_sample": 1000,
        "delta": 0.05,
        "validation_fraction": 0,
    },
}
SIZES = (4, 6, 10, 16)


def measure(case: Case, settings: dict[str, Any]) -> dict[str, float]:
    model = Metered(case.black_box)
    started = perf_counter()
    tree = Trepan(model, **settings).fit(case.train)
    own_seconds = perf_counter() - started - model.seconds
    sizes = SIZES if tree.method in SHORT_METHODS else ()
    return {
        **{f"at {size}": case.fidelity(tree.at_size(size).predict(case.test)) for size in sizes},
        "fidelity": case.fidelity(tree.predict(case.test)),
        "CART": case.cart_fidelity(max(1, tree.n_feature_references_)),
        "conditions": tree.n_feature_references_,
        "queries": model.rows,
        "own s": own_seconds,
    }


def measure_rare(case: Case, settings: dict[str, Any]) -> dict[str, float]:
    cut_off = np.quantile(case.black_box.predict_proba(case.train)[:, -1], 0.97)

    def is_top(rows: pd.DataFrame) -> Any:
        return case.black_box.predict_proba(rows)[:, -1] > cut_off

    tree = Trepan(is_top, **settings | {"max_feature_references": 10}).fit(case.train)
    right, found, f1, _ = precision_recall_fscore_support(
        is_top(case.test), tree.predict(case.test), average="binary", zero_division=0
    )
    return {"finds": 100 * found, "right": 100 * right, "F1": 100 * f1}


def measure_amount(case: Case, settings: dict[str, Any]) -> dict[str, float]:
    """The time of classes is that for whether the same model's number is above its median."""
    model, figures = Metered(case.black_box), {}
    median = np.median(case.black_box.predict(case.train))
    for name, estimator in (
        ("classes s", Trepan(lambda rows: model.predict(rows) > median, **settings)),
        ("own s", TrepanRegressor(model, **settings)),
    ):
        started = perf_counter() - model.seconds
        tree = estimator.fit(case.train)
        figures[name] = perf_counter() - model.seconds - started
    for size in (10, 16):
        figures[f"at {size}"] = case.fidelity(tree.at_size(size).predict(case.test))
        figures[f"CART {size}"] = case.cart_fidelity(size)
    return figures | {"conditions": tree.n_feature_references_}


def measure_recorded(case: Case, settings: dict[str, Any]) -> dict[str, float]:
    """As in the window, so a quarter of the rows that CART learns from are held back."""
    table = case.train.assign(recorded=case.black_box.predict(case.train))
    study = Study(table=table, answers="recorded", **settings | {"max_feature_references": 10})
    fidelity = case.fidelity(study.grow().tree.predict(case.test))
    left_out = len(study.result.timeline.run.provenance.left_out)
    return {"at 10": fidelity, "CART": case.cart_fidelity(10), "left out": left_out}


def measure_peer(case: Case, peer: Any) -> dict[str, float]:
    model = Metered(case.black_box)
    started = perf_counter()
    fitted = peer(model, seed=case.seed).fit(case.train)
    own_seconds = perf_counter() - started - model.seconds
    return {"peer": case.fidelity(fitted.predict(case.test)), "peer s": own_seconds}


def report(title: str, figures: pd.DataFrame) -> None:
    by_table = figures.groupby("table").mean()
    by_table.loc["mean"] = by_table.mean()
    if "peer s" in by_table:
        by_table["own/peer"] = by_table["own s"] / by_table["peer s"]
    print(f"\n{title}: {len(figures)} runs")
    print(by_table.to_string(float_format="{:.2f}".format, index_names=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3, help="splits a table")
    parser.add_argument("--engine-seeds", type=int, default=2, help="runs a case")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS))
    kinds = parser.add_mutually_exclusive_group()
    for flag, way in (
        ("--rare", measure_rare),
        ("--amounts", measure_amount),
        ("--recorded", measure_recorded),
    ):
        kinds.add_argument(flag, dest="measure", action="store_const", const=way, default=measure)
    parser.add_argument(
        "--peer",
        metavar="FILE.py:CLASS",
        help="also run CLASS(model, seed=seed).fit(rows), and give own time against it",
    )
    arguments = parser.parse_args()
    peer = None
    if arguments.peer:
        path, _, name = arguments.peer.rpartition(":")
        peer = runpy.run_path(path)[name]
    results: dict[str, list[dict[str, Any]]] = {title: [] for title in arguments.runs}
    cases_in = amount_cases if arguments.measure is measure_amount else cases
    for case in cases_in(arguments.folder, range(arguments.seeds)):
        print(case.table, file=sys.stderr)
        shared = {"table": case.table, **(measure_peer(case, peer) if peer else {})}
        for title, rows in results.items():
            for seed in range(arguments.engine_seeds):
                settings = RUNS[title] | {"random_state": case.seed + 100 * seed}
                rows.append(arguments.measure(case, settings) | shared)
    if not any(results.values()):
        parser.error(f"{arguments.folder} holds no .csv file.")
    for title, rows in results.items():
        report(title, pd.DataFrame(rows))


if __name__ == "__main__":
    main()
