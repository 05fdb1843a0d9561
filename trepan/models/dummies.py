"""Recognising inputs such as `job_admin`, which `get_dummies` made from a column `job`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import pandas as pd

from trepan.models.feeds import Indicator
from trepan.models.values import Vocabulary, distinct, is_text, meaning, spelt

Spelling = Callable[[str], str]

_SEPARATOR = re.compile(r"(?=(__|[_=.:-]))")


def find_dummies(
    names: Sequence[str], table: pd.DataFrame, columns: Sequence[str], spell: Spelling
) -> dict[str, tuple[str, Indicator]]:
    """The column and the value behind each of `names` that is a dummy.

    A shared prefix is not enough, or `income_log` would be fed zeros: at least one of a column's
    dummies must name a value that the column holds.
    """
    prefixes = {spell(column): column for column in columns}
    endings: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name in names:
        for cut in _SEPARATOR.finditer(name):
            if (column := prefixes.get(spell(name[: cut.start()]))) is not None:
                endings[column][name].append(name[cut.end(1) :])

    found: dict[str, tuple[str, Indicator]] = {}
    unmet: dict[str, tuple[str, Indicator]] = {}
    # Where both `job` and `job_type` could be meant, the longer name comes last and wins.
    for column in sorted(endings, key=len):
        met = _met(endings[column], table[column], spell)
        found |= {name: (column, indicator) for name, indicator in met.items()}
        if any(indicator.value is not None for indicator in met.values()):
            text = is_text(table[column])
            for name, (ending, *_) in endings[column].items():
                if text or not isinstance(meaning(ending), str):
                    unmet[name] = column, Indicator(ending if text else meaning(ending))
    return unmet | found


def _met(endings: dict[str, list[str]], cells: pd.Series, spell: Spelling) -> dict[str, Indicator]:
    """The dummies whose value the column holds, and the one for its empty cells."""
    values = distinct(cells)
    exact, loose = Vocabulary(values), Vocabulary(spell(spelt(value)) for value in values)
    # Two values that the format spells alike cannot be told apart, so neither is guessed at.
    ambiguous = len(set(loose.known)) < len(values)
    met = {}
    for name, options in endings.items():
        for ending in options:
            at = exact.find(ending)
            if at is None and not ambiguous:
                at = loose.find(spell(ending))
            if at is not None:
                met[name] = Indicator(values[at])
    rest = {options[0]: name for name, options in endings.items() if name not in met}
    if (mark := Vocabulary(rest).missing_mark(())) is not None:
        met[rest[str(mark)]] = Indicator(None)
    return met
