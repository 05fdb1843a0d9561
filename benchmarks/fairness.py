"""What each remedy of `FairNetwork` costs on a table, and the speed of a Bayesian network."""

import argparse
from pathlib import Path
from time import perf_counter

import pandas as pd
from sklearn.model_selection import train_test_split

from trepan import read_table
from trepan.readable import BayesianNetwork, FairNetwork


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="with the label in its last column")
    parser.add_argument("protected")
    parser.add_argument("--splits", type=int, default=10)
    given = parser.parse_args()
    rows = read_table(given.table)
    labels, found = rows.pop(rows.columns[-1]), []
    rare = labels.value_counts().idxmin()
    for seed in range(given.splits):
        used, unseen, taught, right = train_test_split(rows, labels, random_state=seed)
        for method, strength in (("uniformity", 0), ("uniformity", 1), ("adversary", 1)):
            network = FairNetwork(given.protected, method=method, strength=strength)
            started = perf_counter()
            network.set_params(random_state=seed).fit(used, taught)
            seconds, answers = perf_counter() - started, network.predict(unseen)
            rates = pd.Series(answers == rare, unseen.index).groupby(unseen[given.protected]).mean()
            accuracy = 100 * (answers == right).mean()
            plain = found[-1][3] + found[-1][2] if strength else accuracy
            name, ratio = method if strength else "left out", rates.min() / rates.max()
            found.append((name, ratio, accuracy, plain - accuracy, seconds))
    figures = pd.DataFrame(found, columns=["remedy", "ratio", "accuracy", "cost", "seconds"])
    print(figures.groupby("remedy").agg(["mean", "min", "max"]).round(2).to_string())
    started = perf_counter()
    graph = BayesianNetwork().fit(used, taught)
    learnt = perf_counter()
    graph.distributions({given.protected: 0})
    print(
        f"Learning: {learnt - started:.2f} s. All nodes: {1000 * (perf_counter() - learnt):.0f} ms"
    )
    print(f"Accuracy of the Bayesian network: {graph.score(unseen, right):.1%}")


if __name__ == "__main__":
    main()
