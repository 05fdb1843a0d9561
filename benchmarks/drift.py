"""How often two random halves of one table raise an alarm.

    python3 dev.py python benchmarks/drift.py TABLE.csv...    # the last column is the label

Each table of 2,000 rows or more is halved 20 times, whole and as a sample of 2,000 rows. A forest
learns the first half by heart, which is the hard case: its scores differ on any other rows.
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from trepan import Study, read_table

HALVINGS, SAMPLE = 20, 2000
FIRST_SEED = 100
"""The rules for an alarm were chosen on the seeds below 20."""


def alarm(rows: pd.DataFrame, seed: int) -> str:
    label, half = rows.columns[-1], len(rows) // 2
    first, later = rows[:half], rows[half:]
    encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    text = make_column_selector(dtype_exclude="number")
    steps = make_column_transformer((encoder, text), remainder="passthrough")
    model = make_pipeline(steps, RandomForestClassifier(15, random_state=seed))
    model.fit(first.drop(columns=label), first[label])
    settings = {"method": "plain", "min_sample": 0, "max_feature_references": 8}
    drift = Study(model, first, label=label, **settings).grow().on_new_rows(later)
    return drift.finding if drift.has_alarm else ""


for path in map(Path, sys.argv[1:]):
    table, seeds = read_table(path), range(FIRST_SEED, FIRST_SEED + HALVINGS)
    for size in (SAMPLE, len(table)) if len(table) >= SAMPLE else ():
        found = [alarm(table.sample(size, random_state=seed), seed) for seed in seeds]
        alarms = list(filter(None, found))
        print(f"{path.stem}, {size:,} rows: {len(alarms)} of {HALVINGS}", *alarms, sep="\n  ")
