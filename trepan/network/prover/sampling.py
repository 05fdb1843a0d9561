"""The real rows that guide a search. No proof depends on which they are."""

import pandas as pd

_MOST_CELLS, _MOST_ROWS = 2_000_000, 20_000


def sample_of(rows: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    most = min(_MOST_ROWS, _MOST_CELLS // max(1, rows.shape[1]))
    return rows if len(rows) <= most else rows.sample(most, random_state=seed)
