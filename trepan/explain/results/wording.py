"""The words that the results' sentences share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from trepan.evaluation.shares import Share, percent
from trepan.tree.conditions import Condition, Value, value_text
from trepan.tree.names import Names


@dataclass(frozen=True)
class Score:
    """What is explained: a class's probability, or its share of a model's bare labels."""

    label: Value
    is_probability: bool

    @staticmethod
    def of(target: Any, is_probability: bool) -> "Score":
        """`target` may be a NumPy scalar."""
        return Score(target.item() if hasattr(target, "item") else target, is_probability)

    def text(self, names: Names) -> str:
        label = class_text(self.label, names)
        return f"probability of {label}" if self.is_probability else f"share of {label} answers"


def class_text(label: Value, names: Names) -> str:
    return f'"{names.of_class(label)}"'


def column_text(column: str, names: Names) -> str:
    return f'"{names.of_column(column)}"'


def cell_text(cell: Value | None) -> str:
    if cell is None:
        return "empty"
    return f'"{cell}"' if isinstance(cell, str) else value_text(cell)


def rule_text(conditions: Sequence[Condition], names: Names) -> str:
    return " and ".join(str(names.in_condition(condition)) for condition in conditions)


def share_text(share: Share, noun: str = "row") -> str:
    rows = f"{share.total:,} {noun}{'' if share.total == 1 else 's'}"
    return f"{percent(share.value)} of {rows} ({share.interval_text})"


def points(value: float, error: float = 0, *, signed: bool = False) -> str:
    """A difference between two shares, in percentage points."""
    number = f"{round(100 * value, 1) + 0.0:{'+' if signed else ''}.1f}".replace("-", "−")
    return f"{number} ± {max(0.1, 100 * error):.1f} points" if error else f"{number} points"


def listed(parts: Iterable[str]) -> str:
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last


def held_text(ignored: Sequence[str], names: Names) -> str:
    """The ending of a sentence about a result for which ignored columns were not varied."""
    if not ignored:
        return "."
    which = column_text(ignored[0], names) if len(ignored) == 1 else f"{len(ignored):,} columns"
    return f"; {which}, being ignored, did not vary."
