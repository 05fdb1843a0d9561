"""Plants a difference between two models in one region, and sees whether the tree finds it.

Usage: changes.py FOLDER_OF_TABLES [SEEDS]

The first model is gradient boosting. The second differs from it in a random region of two or three
conditions: "one way" it gives the whole region the rarest class, and "both ways" it turns every
answer there. Either changes 2% to 10% of the rows. F1 is of "changed or not", on unseen rows.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cases import black_box, rows_and_labels
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

from trepan import Study

TABLES = ("adult", "german_credit", "spambase", "vehicle", "wine_quality")
Region = list[tuple[str, str, Any]]


def inside(region: Region, rows: pd.DataFrame) -> Any:
    return np.all([getattr(rows[name], test)(value) for name, test, value in region], axis=0)


def random_region(rows: pd.DataFrame, size: int, random: np.random.Generator) -> Region:
    """Each condition leaves out at least a fifth of the rows that meet the others."""
    while True:
        region: Region = []
        for name in random.choice(rows.columns, size, replace=False):
            value = rows[name].iloc[random.integers(len(rows))]
            test = "eq" if isinstance(value, str) else str(random.choice(["gt", "le"]))
            region.append((str(name), test, value))
        others = (inside(region[:at] + region[at + 1 :], rows).sum() for at in range(size))
        if 0 < inside(region, rows).sum() <= 0.8 * min(others):
            return region


def trial(path: Path, seed: int, both_ways: bool) -> tuple[float, int, float]:
    """Return the F1, the tree's conditions, and the share of rows that changed."""
    rows, labels = rows_and_labels(path, seed)
    train, test, known, _ = train_test_split(rows, labels, test_size=0.3, random_state=seed)
    first, random = black_box("boosting", train, known, seed), np.random.default_rng(seed)
    old = pd.Series(first.predict(rows))
    classes = list(old.value_counts().index)
    turned = dict(zip(classes, np.roll(classes, 1).tolist(), strict=True))

    def planted(answers: Any, frame: pd.DataFrame) -> Any:
        new = pd.Series(answers).map(turned).fillna(classes[0]) if both_ways else classes[-1]
        return np.where(inside(region, frame), new, answers)

    share = 0.0
    while not 0.02 <= share <= 0.1:
        region = random_region(rows, 2 + seed % 2, random)
        share = float(np.mean(planted(old, rows) != old))

    def second(frame: pd.DataFrame) -> Any:
        return planted(first.predict(frame), frame)

    tree = (study := Study(first, train, against=second).grow()).tree
    found = f1_score(second(test) != first.predict(test), tree.predict(test) != "same")
    return float(found), study.summary().conditions, share


def main(folder: Path, seeds: int) -> None:
    results = []
    for table in TABLES:
        for way in ("one way", "both ways"):
            for seed in range(seeds):
                found = trial(folder / f"{table}.csv", seed, way == "both ways")
                results.append((table, way, *found))
                print(*results[-1], flush=True)
    frame = pd.DataFrame(results, columns=["table", "way", "F1", "conditions", "share"])
    figures = {"F1": ["mean", "min"], "conditions": ["mean", "max"]}
    for keys in (["way", "table"], ["way"]):
        print(frame.groupby(keys).agg(figures).round(3))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 4)
