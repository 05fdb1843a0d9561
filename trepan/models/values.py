"""Telling when a value or a name in the table is one in the model, spelt differently.

The model was trained on its maker's reading of the data, in which 7 may have been "7", " 7",
7.0 or "007", and an empty cell may have been "?".
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from trepan.models.child.predictor import plain
from trepan.tables.as_written import codes_in
from trepan.tree.conditions import Value, in_order

_MISSING_MARKS = frozenset(["", "?", "na", "n/a", "nan", "null", "<na>"])
_FILL_WORDS = frozenset(
    ["unknown", "missing", "none", "unspecified", "not specified", "not available", "no data"]
)

Respelling = Callable[[Value], Hashable]


def meaning(value: Value) -> Value:
    """What is left of a value when spaces and the spelling of numbers, truth and days go."""
    if not isinstance(value, str):
        return value
    text = value.strip().removesuffix(" 00:00:00")
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        number = float(text)
    except ValueError:
        return text
    if "_" in text or not math.isfinite(number):
        return text
    # As floats, long codes that differ only at the end would be equal.
    return int(text) if text.isdecimal() else number


class Vocabulary:
    """The values that a model knows, looked up by the table's spelling."""

    def __init__(self, known: Iterable[Value]) -> None:
        self.known = tuple(known)
        self._exact = {value: at for at, value in enumerate(self.known)}
        self._loose: dict[Value, int | None] = {}
        for at, value in enumerate(self.known):
            key = meaning(value)
            self._loose[key] = None if key in self._loose else at

    def find(self, value: Value) -> int | None:
        """The position of `value` among the known ones. None if it is new, or could be several."""
        return self._exact[value] if value in self._exact else self._loose.get(meaning(value))

    def find_labels(
        self, values: Iterable[Value], words: Iterable[tuple[Value, str]]
    ) -> list[int | None]:
        """`find` for a label's values. `words` has the label's word for a class, as Yes for 1."""
        paired = {word: value for value, word in words}
        return [self.find(paired.get(spelt(value), value)) for value in values]

    def missing_mark(self, present: Iterable[Value], *, or_word: bool = False) -> Value | None:
        """The one known value, such as "?", that reading the table turns into an empty cell.

        With `or_word`, failing that, the one such as "Unknown" that people fill empty cells with.
        """
        taken = {self.find(value) for value in present}
        absent = [v for at, v in enumerate(self.known) if isinstance(v, str) and at not in taken]
        marks = [value for value in absent if value.strip().lower() in _MISSING_MARKS]
        if or_word and not marks:
            marks = [v for v in absent if v.strip().lower().replace("_", " ") in _FILL_WORDS]
        return marks[0] if len(marks) == 1 else None


def coded(cells: pd.Series[Any]) -> tuple[np.ndarray[Any, Any], list[Value]]:
    """Each cell's index into the column's distinct values, with -1 for an empty cell."""
    codes, values = pd.factorize(cells)
    return codes.astype(np.int32), [plain(value) for value in values.tolist()]


def distinct(cells: pd.Series[Any]) -> list[Value]:
    """Return a column's different values, without the empty cell."""
    return [plain(value) for value in cells.dropna().unique().tolist()]


def in_stored_order(values: Iterable[Value], cells: pd.Series[Any]) -> list[Value]:
    """Return the values sorted, and value labels by the codes behind them in `cells`."""
    codes: dict[Any, Value] = {**codes_in(cells).get(str(cells.name), {})}
    by_code = {codes.get(value, value): value for value in values}
    return [by_code[code] for code in in_order(by_code)]


def is_text(cells: pd.Series[Any], besides: str | None = None) -> bool:
    """Whether the column holds anything that cannot be read as a number."""
    if pd.api.types.is_numeric_dtype(cells):
        return False
    values = (value for value in cells.dropna().unique() if value != besides)
    return any(isinstance(meaning(plain(value)), str) for value in values)


def spelt(value: Value) -> str:
    """A value as text, without the ".0" that an empty cell elsewhere in its column has added."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def spellings(respells: str) -> list[Respelling]:
    """Return the ways to compare names, the strictest first, for this `Signature.respells`."""
    return [*_STRICT, *(_LOOSE if respells == "signs" else ())]


def pair_off(
    names: Iterable[str], values: Iterable[Value], respellings: Sequence[Respelling]
) -> dict[str, Value]:
    """The value for each name. Of two that are spelt alike, neither is guessed at."""
    pairs: dict[str, Value] = {}
    names, values = list(names), list(values)
    for spell in respellings:
        alike: dict[Hashable, tuple[list[str], list[Value]]] = defaultdict(lambda: ([], []))
        taken = set(pairs.values())
        for name in names:
            if name not in pairs:
                alike[spell(name)][0].append(name)
        for value in values:
            if value not in taken:
                alike[spell(value)][1].append(value)
        pairs |= {
            ours[0]: theirs[0]
            for ours, theirs in alike.values()
            if len(ours) == len(theirs) == 1
            and (spell in (*_STRICT, folded) or _is_cleaned(ours[0], theirs[0]))
        }
    return pairs


def folded(name: object) -> str:
    """A column's name without its case, spaces and underscores."""
    return re.sub(r"[\s_.-]", "", str(name)).casefold()


def _is_cleaned(name: str, value: Value) -> bool:
    """Whether `name` is `value` with signs dropped or turned into `_`. So "<30" is not ">30"."""
    if not isinstance(meaning(value), str):
        return False
    parts = re.split(r"([\W_]+)", spelt(value))
    pattern = "".join(f"[{re.escape(part)}_]*" if at % 2 else part for at, part in enumerate(parts))
    return bool(re.fullmatch(f"[ _]*{pattern}[ _]*", name))


def _without_spaces(value: Value) -> str:
    return spelt(value).replace(" ", "_").strip("_")


def _without_signs(value: Value) -> str:
    return re.sub(r"[\W_]+", "_", spelt(value)).lstrip("_")


def _without_brackets(value: Value) -> str:
    """XGBoost refuses just these in a name, so ">" may be what is left to tell two apart."""
    return re.sub(r"[\[\]<_]", "", spelt(value))


def _letters_and_digits(value: Value) -> str:
    return re.sub(r"[\W_]+", "", spelt(value))


_STRICT = (spelt, meaning)
_LOOSE = (_without_spaces, _without_brackets, _without_signs, _letters_and_digits)
