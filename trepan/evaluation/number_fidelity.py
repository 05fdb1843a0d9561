"""How near a tree of numbers comes to the model on the held-back rows.

These are plain sums, so they outlive the rows.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from trepan.evaluation.shares import FEW_HELD_BACK, Estimate, percent
from trepan.tree.names import Names
from trepan.tree.nodes import Node
from trepan.wording import counted

WEAK_EXPLAINED = 0.5
"""A leaf that explains less than this is hardly a rule."""
_ROUNDING = 1e-5
"""Many models work in 32 bits, and their last digits vary with the batch and the machine."""


@dataclass(frozen=True)
class NumberTally:
    """The held-back rows that arrive at a leaf, or at the leaves below a node."""

    rows: int = 0
    total: float = 0.0
    """The sum of the model's numbers."""
    squared_error: float = 0.0
    """The sum of the squares of the model's numbers less the tree's."""
    squared_baseline_error: float = 0.0
    """The same for always giving the mean of all held-back rows."""
    labelled: int = 0
    """How many of the rows have a number in the label."""
    label_total: float = 0.0

    def __add__(self, other: "NumberTally") -> "NumberTally":
        return NumberTally(*(mine + vars(other)[name] for name, mine in vars(self).items()))

    @property
    def mean(self) -> float | None:
        """The model's mean, if there are rows."""
        return self.total / self.rows if self.rows else None

    @property
    def error(self) -> float | None:
        """The typical error, which is the root mean square, if there are rows."""
        return math.sqrt(self.squared_error / self.rows) if self.rows else None

    @property
    def observed(self) -> float | None:
        """The label's mean, if any row has one."""
        return self.label_total / self.labelled if self.labelled else None

    def has_answers_of(self, other: object) -> bool:
        """Return whether the model's numbers are those of another tally, but for rounding."""
        if not (isinstance(other, NumberTally) and self.rows == other.rows):
            return False
        size = abs(self.total) + math.sqrt(self.rows * self.squared_baseline_error)
        is_as_far = abs((self.error or 0) - (other.error or 0)) * self.rows <= _ROUNDING * size
        return is_as_far and abs(self.total - other.total) <= _ROUNDING * size


@dataclass(frozen=True)
class NumberAccuracy:
    """The shares of the label's variation that each explains, on the labelled held-back rows."""

    model: Estimate
    tree: Estimate


@dataclass(frozen=True)
class NumberFidelity:
    """How near one tree of numbers comes to the model, in all and by leaf."""

    agreement: Estimate
    """The share of the variance of the model's numbers that the tree explains. It can be < 0."""
    error: Estimate
    """The typical error, which is the root mean square, in the number's own units."""
    leaves: Mapping[int, NumberTally]
    accuracy: NumberAccuracy | None = None

    @cached_property
    def whole(self) -> NumberTally:
        """All the held-back rows together."""
        return sum(self.leaves.values(), NumberTally())

    @property
    def baseline_error(self) -> float:
        """The typical error of always giving the mean, which is the spread of the numbers."""
        return math.sqrt(self.whole.squared_baseline_error / self.whole.rows)

    def tally_at(self, node: Node) -> NumberTally:
        """Return the held-back rows that pass through a node."""
        return sum((self.leaves[leaf.id] for leaf in node.leaves), NumberTally())

    def agreement_text(self, names: Names) -> str:
        """Return a sentence with the variation explained, its rows and its interval."""
        explained, rows = self.agreement, counted(self.agreement.total, "held-back row")
        if not self.baseline_error:
            return (
                f"The {names.source} gives one number for all {rows}: there is nothing to explain."
            )
        return (
            f"Explains {percent(explained.value)} of the {names.source}'s variation on {rows} "
            f"({explained.interval_text})."
        )

    def error_text(self, names: Names) -> str:
        """Return a sentence with the typical error and its interval."""
        return f"Typical error: {names.of_error(self.error.value, *self.error.interval)}."

    def baseline_text(self, names: Names) -> str:
        """Return a sentence on the error of always giving the mean."""
        mean, error = names.of_number(self.whole.mean or 0), names.of_error(self.baseline_error)
        return f"Always the mean, {mean}: off by {error}."

    def weakness(self, node: Node, names: Names) -> str:
        """Return a sentence if the tree is far from the model at a node that has held-back rows.

        Rows far from the mean may be spread widely, and still be told well from the others.
        """
        tally = self.tally_at(node)
        yardstick = max(self.baseline_error**2, tally.squared_baseline_error / tally.rows)
        most = math.sqrt((1 - WEAK_EXPLAINED) * yardstick)
        error, rows = tally.error or 0, counted(tally.rows, "held-back row")
        if error <= most and tally.rows < FEW_HELD_BACK:
            # So few held-back rows may all lie near by luck.
            error = node.real_error
            rows = f"the {counted(node.real_rows, 'row')} that it was grown from"
        return f"It is typically {names.of_error(error)} off on {rows}." if error > most > 0 else ""

    def rows_at(self, node: Node) -> int:
        """Return how many held-back rows pass through a node."""
        return self.tally_at(node).rows
