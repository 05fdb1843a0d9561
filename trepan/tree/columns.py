"""What a tree may do with each column of a table."""

from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any

from trepan.tree.conditions import Condition, Value


class Kind(StrEnum):
    """How a tree treats a column."""

    NUMBER = "number"
    CATEGORY = "category"
    IGNORED = "ignored"
    """Never tested. The model still gets it, with the value of a made-up row's real parent."""


@dataclass(frozen=True)
class Column:
    """A column's name and kind, and which of its cells are no ordinary values."""

    name: str
    kind: Kind
    special_values: tuple[float, ...] = ()
    """Codes in a number column, such as −999: never interpolated, and testable by name."""
    has_empty: bool = True
    """False in a tree where no row used had an empty cell, so its rules need not speak of any."""
    values: tuple[Value, ...] = field(default=(), compare=False)
    """In a tree, all values in the rows used, if they are few. Rules are worded by them."""


def misfit(condition: Condition, kind: Kind | None) -> str:
    """Return why a condition from outside cannot stand on a column of this kind, or "" if it can.

    The words go on from "the test", and have {} for the column's name.
    """
    comparison, is_number = condition.comparison, kind is Kind.NUMBER
    if kind not in (Kind.NUMBER, Kind.CATEGORY):
        return 'tests "{}", which is not among the number and category columns'
    if isinstance(condition.value, tuple) != (comparison.is_range or comparison.is_set):
        return f'has the wrong kind of value for "{comparison}" on "{{}}"'
    values, has_thresholds = condition.values, comparison.is_bound or comparison.is_range
    if has_thresholds and not is_number:
        return 'puts a threshold on the category column "{}"'
    if is_number and any(isinstance(value, str) for value in values):
        return 'compares the number column "{}" with text'
    if has_thresholds and any(isinstance(value, bool) for value in values):
        return 'has true or false for a threshold on "{}"'
    if comparison.is_range and not (len(values) == 2 and float(values[0]) < float(values[1])):
        return 'needs two numbers for its range of "{}", the lower first'
    if comparison.is_set and is_number:
        return 'lists categories of the number column "{}"'
    if comparison.is_set and not 1 < len(values) == len(set(values)):
        return 'needs two or more categories of "{}" in its list, each once'
    return ""


@dataclass(frozen=True)
class Reading:
    """How a tested column's cells, as another program loads them, become the tree's values."""

    written_name: str = ""
    """The name as the file's header has it, where that is padded."""
    twin: str = ""
    """Another column of the file, whose name is the same but for capitals or an ending ".1"."""
    marks: tuple[str, ...] = ()
    """The texts that mean a missing cell."""
    trimmed: bool = False
    """Blanks around a category do not count. Around a number they never do."""
    quoted: bool = False
    """The file has spaces before its quotes, so other programs leave the quotes in the cells."""
    spellings: tuple[tuple[str, str], ...] = ()
    """Other texts for the tested categories, each with its category: ("7", "007")."""
    convertible: bool = False
    """The categories stay apart even where a program makes numbers or booleans of them."""
    nan_for: tuple[str, ...] = ()
    """What pandas' NaN may have been in the file, where that is a category such as "None"."""
    decimal: str = "."
    thousands: str = ""
    whole: bool = False
    """Whole numbers with points between the thousands, which other programs take for fractions."""
    forced: bool = False
    """Text was made numbers by choice: "$5" and "5%" are 5, "(5)" is −5, and a word is missing."""

    @property
    def options(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        given = ((each, getattr(self, each.name)) for each in fields(self))
        return {each.name: value for each, value in given if value != each.default}
