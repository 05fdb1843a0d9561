"""Recognising inputs such as `job_admin`, which `get_dummies` made from a column `job`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Container, Sequence
from itertools import groupby
from typing import Any

import pandas as pd

from trepan.models.feeds import Indicator
from trepan.models.spelling import Spelling, pair_off, spellings
from trepan.models.values import Vocabulary, distinct, is_text, meaning

_Dummies = dict[str, tuple[str, Indicator]]

_SEPARATOR = re.compile(r"__|[_=.:-]")


def find_dummies(
    names: Sequence[str], matched: Container[str], table: pd.DataFrame, ways: Sequence[Spelling]
) -> _Dummies:
    """The column and the value behind each of `names` that is not `matched` and is a dummy.

    A shared prefix is not enough, or `income_log` would be fed zeros: at least one of a column's
    dummies must name a value that the column holds.
    """
    by_prefix: dict[str, dict[str, str]] = defaultdict(dict)
    for name in (name for name in names if name not in matched):
        for cut in _SEPARATOR.finditer(name):
            by_prefix[name[: cut.start()]][name[cut.end() :]] = name

    met: _Dummies = {}
    unmet: _Dummies = {}
    # Where both `job` and `job_type` could be meant, the longer name comes last and wins.
    for prefix in sorted(by_prefix, key=len):
        column: Any = pair_off([prefix], table.columns, ways).get(prefix)
        endings = by_prefix[prefix]
        # Whoever tries a booster cleans the dummies' names for it, and then for every other model.
        held = [] if column is None else distinct(table[column])
        values = pair_off(endings, held, spellings("signs"))
        if not values:
            continue
        met |= {endings[ending]: (column, Indicator(value)) for ending, value in values.items()}
        rest = [ending for ending in endings if ending not in values]
        # With "_" for a space, the dummy for " ?" ends in "_?".
        mark = Vocabulary(ending.strip("_") for ending in rest).missing_mark(())
        text = is_text(table[column])
        # pandas read the text "None" as an empty cell, unless it has a dummy of its own.
        also = "None" if mark == "nan" and "None" in {*held} - {*values.values()} else None
        for ending in rest:
            if ending.strip("_") == mark:
                met[endings[ending]] = column, Indicator(None, also)
            elif text or not isinstance(meaning(ending), str):
                unmet[endings[ending]] = column, Indicator(ending if text else meaning(ending))
    return _beside_their_kin(names, unmet, met) | met


def _beside_their_kin(names: Sequence[str], unmet: _Dummies, met: _Dummies) -> _Dummies:
    """`unmet` without those that stand apart from the block of their column's dummies.

    `education_num`, far from `education_Masters` and the rest, is a column that the table lacks.
    """
    columns = {name: column for name, (column, _) in (unmet | met).items()}
    blocks = defaultdict(list)
    for column, run in groupby(names, columns.get):
        if not met.keys().isdisjoint(block := set(run)):
            blocks[column].append(block)
    # Several blocks mean that the inputs were reordered, and then their places say nothing.
    return {
        name: (column, indicator)
        for name, (column, indicator) in unmet.items()
        if len(blocks[column]) != 1 or name in blocks[column][0]
    }
