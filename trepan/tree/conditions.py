"""Conditions, the m-of-n tests made of them, and how both read."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from numbers import Number
from typing import cast

Value = str | bool | int | float
"""A category, a threshold or a class."""

_JOINING_WORDS = {"or", "nor", "and", "not", "neither", "none", "empty"}


class Comparison(StrEnum):
    """How a condition compares a cell. The value is how it reads."""

    AT_MOST = "≤"
    ABOVE = ">"
    BETWEEN = "between"
    """With a value (low, high): low < cell ≤ high."""
    OUTSIDE = "outside"
    """With a value (low, high): cell ≤ low or cell > high."""
    IS = "is"
    IS_NOT = "is not"
    IS_ONE_OF = "is one of"
    """With a tuple of two or more categories."""
    IS_NONE_OF = "is none of"
    IS_EMPTY = "is empty"
    IS_NOT_EMPTY = "is not empty"

    @property
    def is_bound(self) -> bool:
        """Whether its value is one threshold."""
        return self in (Comparison.AT_MOST, Comparison.ABOVE)

    @property
    def is_range(self) -> bool:
        """Whether its value is a tuple of two thresholds."""
        return self in (Comparison.BETWEEN, Comparison.OUTSIDE)

    @property
    def is_set(self) -> bool:
        """Whether its value is a tuple of categories."""
        return self in (Comparison.IS_ONE_OF, Comparison.IS_NONE_OF)

    @property
    def is_negation(self) -> bool:
        """Whether it is the opposite of ≤, "between", "is", "is one of" or "is empty"."""
        return self in (
            Comparison.ABOVE,
            Comparison.OUTSIDE,
            Comparison.IS_NOT,
            Comparison.IS_NONE_OF,
            Comparison.IS_NOT_EMPTY,
        )


@dataclass(frozen=True, slots=True)
class Condition:
    """One comparison on one column. It is false on a missing cell unless it says otherwise.

    Before any negation, it asks for a cell in its `span`, or for one that is `named`.
    """

    column: str
    comparison: Comparison
    value: Value | tuple[Value, ...] | None = None
    or_empty: bool = False

    @property
    def holds_when_empty(self) -> bool:
        """Whether a missing cell meets it."""
        return self.or_empty or self.comparison is Comparison.IS_EMPTY

    @property
    def values(self) -> tuple[Value, ...]:
        """Its value as a tuple, whatever the comparison: of none, one or several."""
        if self.comparison.is_range or self.comparison.is_set:
            return cast(tuple[Value, ...], self.value)
        return () if self.value is None else (cast(Value, self.value),)

    @property
    def thresholds(self) -> tuple[float, ...]:
        """The number of a ≤ or >, or the two ends of a range. Others have none."""
        has_any = self.comparison.is_bound or self.comparison.is_range
        return tuple(map(float, self.values)) if has_any else ()

    @property
    def span(self) -> tuple[float | None, float] | None:
        """(low, high) for low < cell ≤ high, where it has thresholds. A single one is `high`."""
        ends = self.thresholds
        return (ends[0] if ends[1:] else None, ends[-1]) if ends else None

    @property
    def named(self) -> tuple[Value, ...]:
        """The categories or special values that it compares a cell with for equality."""
        return () if self.thresholds else self.values

    def with_threshold(self, end: int, threshold: float) -> "Condition":
        """Return it with another number at this position of its `thresholds`."""
        ends = [*self.thresholds]
        ends[end] = threshold
        return replace(self, value=tuple(ends) if self.comparison.is_range else threshold)

    def holds(self, cell: Value | None) -> bool:
        """Return whether one cell meets it. None is an empty cell."""
        if cell is None:
            return self.holds_when_empty
        found = within(float(cell), span) if (span := self.span) else cell in self.named
        return found != self.comparison.is_negation

    def __str__(self) -> str:
        name, comparison, values = self.column, self.comparison, self.values
        if not values:
            return f"{name} {comparison}"
        if comparison.is_set:
            return f"{name} {comparison} {listed(values)}{', or is empty' * self.or_empty}"
        low, high = _unmistakable(values[0]), _unmistakable(values[-1])
        ranges = {
            Comparison.BETWEEN: f"{low} < {name} ≤ {high}",
            Comparison.OUTSIDE: f"{name} ≤ {low} or {name} > {high}",
        }
        return ranges.get(comparison, f"{name} {comparison} {low}") + " or empty" * self.or_empty


@dataclass(frozen=True, slots=True)
class MOfN:
    """A node's test: it holds where at least `m` of the conditions do."""

    m: int
    conditions: tuple[Condition, ...]

    @property
    def heading(self) -> str:
        """The words above the checklist. A single condition needs none."""
        return m_of_n_heading(self.m, len(self.conditions))

    def __str__(self) -> str:
        joined = "; ".join(map(str, self.conditions))
        return f"{self.heading} ({joined})" if self.heading else joined


def m_of_n_heading(m: int, n: int) -> str:
    """Return the words that lead a list of n conditions of which m must hold."""
    if n == 1:
        return ""
    if m == 1:
        return "any of"
    return "all of" if m == n else f"at least {m} of"


def within(number: float, span: tuple[float | None, float | None]) -> bool:
    """Return whether low < number ≤ high, for a span (low, high). None leaves an end open."""
    low, high = span
    return (low is None or number > low) and (high is None or number <= high)


def bounds_on(column: str, above: float, at_most: float) -> list[Condition]:
    """Return the conditions for a range of numbers. An infinite end needs none."""
    ends = (Comparison.ABOVE, above), (Comparison.AT_MOST, at_most)
    return [Condition(column, side, end) for side, end in ends if math.isfinite(end)]


def in_order(values: Iterable[Value]) -> list[Value]:
    """Return the values sorted as pandas sorts categories: numbers by size, then text."""
    return sorted(values, key=lambda value: (isinstance(value, str), value))


def value_text(value: Value) -> str:
    """A value as people write it. A number keeps every digit, so it reads back the same."""
    # A category of a notebook's table can be anything, such as an interval or a date.
    if isinstance(value, str | bool) or not isinstance(value, Number):
        return str(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        value = int(value)
    # Years and codes of four digits look wrong with a thousands mark.
    return f"{value:,}" if abs(value) >= 10_000 else str(value)


def _unmistakable(value: Value) -> str:
    """Quotes a category that could be taken for part of the condition's own wording."""
    text = value_text(value)
    confusing = text.startswith(("not ", "one of ", "none of ")) or text.endswith(" or empty")
    return f'"{text}"' if confusing or text in ("", "empty") or text != text.strip() else text


def listed(values: Sequence[Value]) -> str:
    """Return values with commas between, quoting any that could be taken for the wording."""

    def word(value: Value) -> str:
        text = value_text(value)
        if not isinstance(value, str):
            return text
        confusing = _JOINING_WORDS.intersection(text.split()) or ", " in text or ";" in text
        return f'"{text}"' if confusing else _unmistakable(text)

    return ", ".join(map(word, values))
