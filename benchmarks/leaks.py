"""False alarms and hits of the search for columns that give a recorded answer away.

    python benchmarks/leaks.py TABLE.csv...

Each table's last column is its label. A boosted model learns it from half of the rows, and its
decisions, scores or amounts for all of them are the answers. The table's own columns are honest.
"""

import sys
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from trepan.frames import columns_of
from trepan.models.leaks import find_leaks
from trepan.progress import unwatched

MOST_ROWS = 5000


def answers_for(rows: pd.DataFrame, label: Any) -> Any:
    """The model's amount, or its probability of the second commonest class."""
    coded = rows.astype(dict.fromkeys(rows.select_dtypes(exclude="number"), "category"))
    if label.name == "amount":
        return HistGradientBoostingRegressor(max_iter=40).fit(coded[::2], label[::2]).predict(coded)
    is_scored = label == label.value_counts().index[1]
    model = HistGradientBoostingClassifier(max_iter=40).fit(coded[::2], is_scored[::2])
    return model.predict_proba(coded)[:, 1]


def planted(score: Any, declined: Any, rng: np.random.Generator) -> dict[str, tuple[str, Any]]:
    """Each kind of leak, with its column's name and cells."""
    count = len(score)
    overridden = declined ^ (rng.random(count) < 0.03)
    codes = rng.choice(np.array(["R1", "R2", "R3"], object), count)
    return {
        "the score, under a bare name": ("x", score * 850 + 2),
        "a recoded decision": ("x", np.where(declined, "B", "A")),
        "a decision with 3% overridden, bare name": ("x", np.where(overridden, "B", "A")),
        "the same, named as one": ("final decision", np.where(overridden, "B", "A")),
        "a noisy score, named as one": ("score v1", score + rng.normal(0, score.std() / 5, count)),
        "a reason for 70% of declines": (
            "x",
            np.where(declined & (rng.random(count) < 0.7), codes, None),
        ),
        "an amount, 0 if declined": ("x", np.where(declined, 0, rng.integers(1, 9000, count))),
        "an outcome, empty if declined": (
            "x",
            np.where(declined, np.nan, rng.integers(2, size=count)),
        ),
    }


def leaks_in(rows: pd.DataFrame, answers: Any) -> dict[str, str]:
    is_number, columns = answers.dtype.kind == "f", columns_of(rows, set())
    return find_leaks(rows, columns, pd.Series(answers), is_number, None, unwatched)


def main(paths: list[str]) -> None:
    rng, honest = np.random.default_rng(0), Counter[str]()
    hits = defaultdict[str, list[bool]](list)
    for path in paths:
        rows = pd.read_csv(path).sample(frac=1, random_state=0).head(MOST_ROWS)
        score = answers_for(rows.iloc[:, :-1], rows.iloc[:, -1])
        declined = (
            score > (score.min() + score.max()) / 2
            if score.max() <= 1
            else score > np.quantile(score, 0.7)
        )
        for kind, answers in (("decisions", declined), ("numbers", score)):
            alarms = leaks_in(rows.iloc[:, :-1], answers)
            honest.update(columns=rows.shape[1] - 1, alarms=len(alarms))
            for name, reason in alarms.items():
                print(f"{path}, {kind}: {name}. {reason}")
            for leak, (name, cells) in planted(score, declined, rng).items():
                hits[f"{kind}: {leak}"].append(bool(leaks_in(pd.DataFrame({name: cells}), answers)))
    print(f"False alarms: {honest['alarms']} of {honest['columns']} honest columns")
    for leak, found in hits.items():
        print(f"{sum(found)} of {len(found)}  {leak}")


if __name__ == "__main__":
    main(sys.argv[1:])
