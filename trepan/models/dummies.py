"""Recognising inputs such as `job_admin`, which `get_dummies` made from a column `job`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from trepan.models.feeds import Indicator
from trepan.models.spelling import Spelling, pair_off
from trepan.models.values import Vocabulary, distinct, is_text, meaning

_SEPARATOR = re.compile(r"__|[_=.:-]")


def find_dummies(
    names: Sequence[str], table: pd.DataFrame, ways: Sequence[Spelling]
) -> dict[str, tuple[str, Indicator]]:
    """The column and the value behind each of `names` that is a dummy.

    A shared prefix is not enough, or `income_log` would be fed zeros: at least one of a column's
    dummies must name a value that the column holds.
    """
    by_prefix: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        for cut in _SEPARATOR.finditer(name):
            by_prefix[name[: cut.start()]][name[cut.end() :]] = name

    met: dict[str, tuple[str, Indicator]] = {}
    unmet: dict[str, tuple[str, Indicator]] = {}
    # Where both `job` and `job_type` could be meant, the longer name comes last and wins.
    for prefix in sorted(by_prefix, key=len):
        column: Any = pair_off([prefix], table.columns, ways).get(prefix)
        endings = by_prefix[prefix]
        values = {} if column is None else pair_off(endings, distinct(table[column]), ways)
        if not values:
            continue
        met |= {endings[ending]: (column, Indicator(value)) for ending, value in values.items()}
        rest = [ending for ending in endings if ending not in values]
        # With "_" for a space, the dummy for " ?" ends in "_?".
        mark = Vocabulary(ending.strip("_") for ending in rest).missing_mark(())
        text = is_text(table[column])
        for ending in rest:
            if ending.strip("_") == mark:
                met[endings[ending]] = column, Indicator(None)
            elif text or not isinstance(meaning(ending), str):
                unmet[endings[ending]] = column, Indicator(ending if text else meaning(ending))
    return unmet | met
