"""The readable classifiers' accuracy by 10-fold cross-validation, and their speed."""

import argparse
import resource
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from trepan import read_table
from trepan.readable import CompetitiveLearning, DirectTree, MixedNaiveBayes, SparsePerceptron

CLASSIFIERS = {
    "default": SparsePerceptron(),
    "30": SparsePerceptron(30),
    "200": SparsePerceptron(200),
    "stopped": SparsePerceptron(stop_when_right=True),
    "bayes": MixedNaiveBayes(),
    "tree": DirectTree(),
}


def cross_validated(classifier: Any, rows: pd.DataFrame, labels: pd.Series, shuffles: int) -> str:
    accuracies, columns = [], []
    for seed in range(shuffles):
        right = 0
        for used, unseen in StratifiedKFold(10, shuffle=True, random_state=seed).split(
            rows, labels
        ):
            fitted = clone(classifier).fit(rows.iloc[used], labels.iloc[used])
            right += np.sum(fitted.predict(rows.iloc[unseen]) == labels.iloc[unseen].to_numpy())
            columns.append(columns_used(fitted))
        accuracies.append(100 * right / len(rows))
    spread = f"{min(accuracies):.1f}–{max(accuracies):.1f}"
    return f"{np.mean(accuracies):.1f} ({spread}) | {np.mean(columns):.0f}"


def columns_used(fitted: Any) -> int:
    if isinstance(fitted, SparsePerceptron):
        return len({condition.column for card in fitted.scorecards_ for condition, _ in card.lines})
    if isinstance(fitted, DirectTree):
        return len({test.conditions[0].column for test in fitted.tree_.root.tests})
    return sum(len(each.bands) > 1 for each in fitted.evidence_)


def speed(row_count: int) -> None:
    """On 15 columns of numbers, 5 of categories and one of identifiers."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({f"number {at}": rng.normal(size=row_count) for at in range(15)})
    for at in range(5):
        rows[f"category {at}"] = rng.choice(list("abcdefgh"), row_count)
    rows["id"] = "row " + rows.index.astype(str)
    labels = rows.iloc[:, :5].sum(axis=1) + (rows["category 0"] == "a") > rng.normal(size=row_count)
    for estimator in SparsePerceptron(), MixedNaiveBayes(), DirectTree(), CompetitiveLearning():
        started = process_time()
        estimator.fit(rows, labels)
        fitted = process_time()
        estimator.predict(rows)
        print(
            f"| {estimator} | {fitted - started:.1f} s | {process_time() - fitted:.1f} s |",
            flush=True,
        )
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", type=Path, help="each with a label named class")
    parser.add_argument("--shuffles", type=int, default=10)
    parser.add_argument("--only", nargs="+", choices=CLASSIFIERS, default=list(CLASSIFIERS))
    parser.add_argument("--speed", type=int, metavar="ROWS", help="time a made-up table")
    arguments = parser.parse_args()
    for path in arguments.tables:
        rows = read_table(path)
        labels = rows.pop("class")
        for classifier in map(CLASSIFIERS.get, arguments.only):
            figures = cross_validated(classifier, rows, labels, arguments.shuffles)
            print(f"| {path.stem} | {classifier} | {figures} |", flush=True)
    if arguments.speed:
        speed(arguments.speed)


if __name__ == "__main__":
    main()
