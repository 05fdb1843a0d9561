"""The user's own words for classes and columns. They change how a tree reads, never its answers."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from trepan.tree.conditions import Condition, MOfN, Value, value_text


@dataclass(frozen=True)
class Quantity:
    """The number that a model gives: what it is called, and how it is written."""

    name: str = "Prediction"
    spread: float = 0.0
    """The standard deviation of the model's numbers."""
    is_probability: bool = False
    low: float = 0.0
    high: float = 0.0
    """The ends of the colour scale, between which most of the numbers lie. Equal if unknown."""

    @staticmethod
    def of(numbers: Any, name: str = "Prediction", *, is_probability: bool = False) -> "Quantity":
        """Return the quantity of which this array holds the answers for the real rows."""
        import numpy as np

        low, high = np.quantile(numbers, [0.02, 0.98])
        ends = (low, high) if low < high else (numbers.min(), numbers.max())
        return Quantity(name, float(numbers.std()), is_probability, *map(float, ends))

    def text(self, number: float) -> str:
        """Return a number to three digits, or to as many as tell the model's numbers apart."""
        scale = 100 if self.is_probability else 1
        size = min(abs(number), self.spread or math.inf) * scale
        decimals = 2 - math.floor(math.log10(size)) if size else 0
        if self.is_probability:
            return f"{number:.{min(max(decimals, 1), 6) if size < 0.1 else 1}%}".replace("-", "−")
        if decimals > 9 or abs(number) >= 1e15:
            return f"{number:.3g}".replace("-", "−")
        mark = "," if abs(number) >= 10_000 or self.spread >= 100 else ""
        return f"{round(number, decimals):{mark}.{max(decimals, 0)}f}".replace("-", "−")


@dataclass(frozen=True)
class Names:
    """The user's names for classes and columns. What has none keeps its own."""

    classes: Mapping[Value, str] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)
    implied: Mapping[Value, str] = field(default_factory=dict, compare=False)
    """For classes without a name, such as "Defaulted: Yes". They are derived, and never stored."""
    quantity: Quantity | None = field(default=None, compare=False)
    """Derived too, for a tree of numbers."""
    is_recorded: bool = field(default=False, compare=False)
    """Derived too: the answers stand in a column, and no model gave them."""
    is_comparison: bool = field(default=False, compare=False)
    """Derived too: the answers say how a second model differs from the first."""

    @property
    def source(self) -> str:
        """What gave the answers, as it follows "the"."""
        return "comparison" if self.is_comparison else "record" if self.is_recorded else "model"

    @property
    def answer_noun(self) -> str:
        """What one answer is."""
        return "number" if self.quantity else "class"

    @property
    def answers_noun(self) -> str:
        """What several are."""
        return "numbers" if self.quantity else "classes"

    def of_class(self, label: Value) -> str:
        """Return the name that a class is shown by, or a leaf's number as it is written."""
        if self.quantity and isinstance(label, float):
            return self.quantity.text(label)
        return self.classes.get(label) or self.implied.get(label) or value_text(label)

    def of_number(self, number: float) -> str:
        """Return one of the model's numbers as it is written."""
        return (self.quantity or Quantity()).text(number)

    def of_error(self, error: float, *interval: float) -> str:
        """Return an error or a spread, such as "1,200", or "8.9 points (8.1–9.7)" with its ends."""
        ends = "–".join(map(self.of_number, interval)).replace("%", "")
        return self.of_number(error).replace("%", " points") + (ends and f" ({ends})")

    def about(self, quantity: Quantity | None, is_recorded: bool) -> "Names":
        """Return these names for a tree of this quantity, which is renamed as a class is."""
        named = quantity and replace(quantity, name=self.of_class(quantity.name))
        return replace(self, quantity=named, is_recorded=is_recorded)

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
    """Return a class's name in quotation marks, or a leaf's number without."""
    name = names.of_class(label)
    return name if names.quantity and isinstance(label, float) else f'"{name}"'


def gives_text(answer: Value, names: Names) -> str:
    """Return words such as "the record gives 12.5". A class is left for `in_sentence` to rename."""
    return f"the {names.source} gives {class_text(answer, Names(quantity=names.quantity))}"


def column_text(column: str, names: Names) -> str:
    """Return a column's name in quotation marks."""
    return f'"{names.of_column(column)}"'
