"""Repeats Table 2 of the 1995 paper: a network, TREPAN and a direct tree, by 10-fold validation."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cases import black_box, rows_and_labels
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from trepan import Trepan


def fold_figures(
    rows: pd.DataFrame, labels: "pd.Series[str]", train: Any, test: Any, seed: int
) -> list[dict[str, Any]]:
    known, known_labels, unseen = rows.iloc[train], labels.iloc[train], rows.iloc[test]
    network = black_box("network", known, known_labels, seed)
    answers = network.predict(unseen)

    def figures(name: str, predictions: Any, splits: float, conditions: float) -> dict[str, Any]:
        return {
            "classifier": name,
            "accuracy": 100 * np.mean(predictions == labels.iloc[test]),
            "fidelity": 100 * np.mean(predictions == answers),
            "internal nodes": splits,
            "conditions": conditions,
        }

    results = [figures("network", answers, np.nan, np.nan)]
    for method in ("paper", "thesis", "recommended"):
        tree = Trepan(network, method=method, random_state=seed).fit(known)
        sizes = tree.n_internal_nodes_, tree.n_feature_references_
        results.append(figures(f"TREPAN, {method}", tree.predict(unseen), *sizes))
    # scikit-learn has no C4.5. CART on entropy stands in, pruned by its own cross-validation.
    encode = network[0].transform
    direct = GridSearchCV(
        DecisionTreeClassifier(criterion="entropy", random_state=seed),
        {"ccp_alpha": [0.08, 0.04, 0.02, 0.01, 0.005, 0]},
    ).fit(encode(known), known_labels)
    splits = direct.best_estimator_.get_n_leaves() - 1
    return [*results, figures("direct tree", direct.predict(encode(unseen)), splits, splits)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+", help="CSV files with the label last")
    for path in parser.parse_args().tables:
        rows, labels = rows_and_labels(path, seed=0)
        folds = StratifiedKFold(10, shuffle=True, random_state=0).split(rows, labels)
        results = pd.DataFrame(
            figures
            for seed, (train, test) in enumerate(folds)
            for figures in fold_figures(rows, labels, train, test, seed)
        ).groupby("classifier", sort=False)
        means = results.mean()
        means.insert(1, "standard error", results["accuracy"].sem())
        print(f"\n{path.name}\n{means.to_string(float_format='{:.1f}'.format, na_rep='')}")


if __name__ == "__main__":
    main()
