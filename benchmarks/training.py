"""Compares the network that Trepan trains with logistic regression, on rows that neither has seen.

python benchmarks/training.py TABLE... [--splits N] [--regularisation X]

Each table's label is its last column. The first split is the window's own, and the others are
random. Logistic regression gets standardised numbers and one-hot categories.
"""

import argparse
from pathlib import Path
from time import process_time

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from trepan.models.network_settings import NetworkSettings
from trepan.models.training import train_network
from trepan.progress import unwatched
from trepan.study.table import read_table, split_by
from trepan.tree.columns import Kind


def logistic_regression(columns):
    numbers, categories = (
        [column.name for column in columns if column.kind is kind]
        for kind in (Kind.NUMBER, Kind.CATEGORY)
    )
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore"), categories),
    )
    return make_pipeline(encoder, LogisticRegression(max_iter=2_000))


def measure(path, splits, settings):
    table = read_table(path, {}, unwatched)
    *columns, label = table.columns
    table = split_by(table, columns)
    used, held_back, figures = table.used, table.held_back, []
    for seed in range(splits):
        if seed:
            order = np.random.default_rng(seed).permutation(np.concatenate([used, held_back]))
            used, held_back = order[: len(used)], order[len(used) :]
        seen, unseen = table.frame.iloc[used], table.frame.iloc[held_back]
        started = process_time()
        network = train_network(seen, seen[label.name], columns, settings, seed=seed)
        seconds = process_time() - started
        linear = logistic_regression(columns).fit(seen, seen[label.name])
        trials = (network, seen), (network, unseen), (linear, unseen)
        correct = [100 * np.mean(model.predict(rows) == rows[label.name]) for model, rows in trials]
        figures.append([*correct, seconds, network.pipeline["network"].alpha])
    own, mean = figures[0], np.mean(figures, axis=0)
    leads = [each[1] - each[2] for each in figures]
    error = f" ± {np.std(leads, ddof=1) / splits**0.5:.1f}" if splits > 1 else ""
    print(
        f"| {path.stem} | {own[4]:g} | {own[0]:.1f} | {own[1]:.1f} | {own[2]:.1f} | {mean[1]:.1f} "
        f"| {mean[2]:.1f} | {np.mean(leads):+.1f}{error} | {mean[3]:.1f} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--regularisation", type=float)
    arguments = parser.parse_args()
    print(
        "| Table | Window's split: regularisation | Used rows | Held back | Logistic "
        "| Mean: held back | Logistic | Lead ± standard error | Seconds |"
    )
    print("|---" * 9 + "|")
    settings = NetworkSettings(regularisation=arguments.regularisation)
    for path in arguments.tables:
        measure(path, arguments.splits, settings)


if __name__ == "__main__":
    main()
