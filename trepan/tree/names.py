"""The user's own words for classes and columns. They change how a tree reads, never its answers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from trepan.tree.conditions import Condition, MOfN, Value, value_text


@dataclass(frozen=True)
class Names:
    """The user's names for classes and columns. What has none keeps its own."""

    classes: Mapping[Value, str] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)
    implied: Mapping[Value, str] = field(default_factory=dict, compare=False)
    """For classes without a name, such as "Defaulted: Yes". They are derived, and never stored."""

    def of_class(self, label: Value) -> str:
        """Return the name that a class is shown by."""
        return self.classes.get(label) or self.implied.get(label) or value_text(label)

    def of_column(self, column: str) -> str:
        """Return the name that a column is shown by."""
        return self.columns.get(column, column)

    def in_condition(self, condition: Condition) -> Condition:
        """Return a condition under the user's name. It is for reading, and cannot route."""
        return replace(condition, column=self.of_column(condition.column))

    def in_test(self, test: MOfN) -> MOfN:
        """Return a test under the user's names. It is for reading, and cannot route."""
        if not self.columns:
            return test
        return MOfN(test.m, tuple(map(self.in_condition, test.conditions)))

    def in_sentence(self, sentence: str) -> str:
        """Return a sentence with the user's name for each quoted class and column."""
        classes = {**self.implied, **self.classes}
        new = {**self.columns, **{value_text(label): name for label, name in classes.items()}}
        if not new:
            return sentence
        old = "|".join(map(re.escape, sorted(new, key=len, reverse=True)))
        return re.sub(f'"({old})"', lambda found: f'"{new[found[1]]}"', sentence)


def class_text(label: Value, names: Names) -> str:
    """Return a class's name in quotation marks."""
    return f'"{names.of_class(label)}"'


def column_text(column: str, names: Names) -> str:
    """Return a column's name in quotation marks."""
    return f'"{names.of_column(column)}"'
