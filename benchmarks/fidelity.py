"""Prints fidelity, size, queries, time and peak memory beside CART, for a folder of tables.

Each table is a CSV with its label in the last column. Own time is wall time less the time inside
the model. Memory is traced in a second run of each table's first case, as tracing slows a run.
"""

import argparse
import runpy
import sys
import tracemalloc
from pathlib import Path
from time import perf_counter
from typing import Any

import pandas as pd
from cases import Case, Metered, cases

from trepan import Trepan

RUNS: dict[str, dict[str, Any]] = {
    "At most 10 conditions": {"max_feature_references": 10},
    "At most 30 conditions": {"max_feature_references": 30},
    "At most 30 conditions, growth alone": {"max_feature_references": 30, "polish": False},
    "Thesis, 15 nodes": {
        "method": "thesis",
        "max_internal_nodes": 15,
        "min_sample": 1000,
        "delta": 0.05,
        "validation_fraction": 0,
    },
}


def measure(case: Case, settings: dict[str, Any], trace_memory: bool) -> dict[str, float]:
    model = Metered(case.black_box)
    started = perf_counter()
    tree = Trepan(model, random_state=case.seed, **settings).fit(case.train)
    own_seconds = perf_counter() - started - model.seconds
    size = settings.get("max_feature_references", max(1, tree.n_feature_references_))
    figures = {
        "fidelity": case.fidelity(tree.predict(case.test)),
        "CART": case.cart_fidelity(size),
        "conditions": tree.n_feature_references_,
        "queries": model.rows,
        "own s": own_seconds,
        "model s": model.seconds,
    }
    if trace_memory:
        tracemalloc.start()
        Trepan(case.black_box, random_state=case.seed, **settings).fit(case.train)
        figures["peak MB"] = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
    return figures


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
    whole = {"queries": "{:,.0f}".format, "peak MB": "{:.0f}".format}
    print(f"\n{title}: {len(figures)} cases, at most {figures['queries'].max():,} queries in one")
    print(by_table.to_string(float_format="{:.2f}".format, formatters=whole, index_names=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3, help="splits a table")
    parser.add_argument("--first-seed", type=int, default=0)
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
    results: dict[str, list[dict[str, Any]]] = {title: [] for title in RUNS}
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    tables: set[str] = set()
    for case in cases(arguments.folder, seeds):
        is_first = case.table not in tables
        if is_first:
            tables.add(case.table)
            print(case.table, file=sys.stderr)
        shared = {"table": case.table, **(measure_peer(case, peer) if peer else {})}
        for title, settings in RUNS.items():
            results[title].append(measure(case, settings, is_first) | shared)
    if not tables:
        parser.error(f"{arguments.folder} holds no .csv file.")
    for title, rows in results.items():
        report(title, pd.DataFrame(rows))


if __name__ == "__main__":
    main()
