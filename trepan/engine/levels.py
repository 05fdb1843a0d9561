"""A column's distinct real values, and conditions as ranges of them.

The engine holds every cell as a rank: its position among these values, with one more rank for
a missing cell. Thresholds lie between neighbouring real values, so a rank routes a row exactly.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trepan.engine.arrays import Flags, Floats, Indices, Keys, Ranks, native
from trepan.engine.row_keys import cell_keys
from trepan.errors import TrepanError
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison, Condition, in_order

# Up to here a power of ten is an exact float, so that n / 10**k is the float that "n e−k" reads as.
_LARGEST_EXPONENT = 22


def shortest_decimals(lower: Floats, upper: Floats) -> Floats:
    """For each gap, the shortest decimal t with lower ≤ t < upper; of several, the most central."""
    with np.errstate(all="ignore"):
        low = np.where(np.isinf(lower), 2 * upper - 1, lower)
        high = np.where(np.isinf(upper), 2 * lower + 1, upper)
        middle = low / 2 + high / 2
        # A step wider than the gap has at most one multiple in it; the next finer has at least one.
        finer = np.floor(np.log10(high - low))
        exponents = (finer + np.array([[1], [0], [-1]])).clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)
        times, over = 10 ** np.maximum(exponents, 0), 10 ** np.maximum(-exponents, 0)
        nearest = np.rint(middle * over / times) + np.array([[[0]], [[-1]]])
        tried = (nearest * times / over).swapaxes(0, 1).reshape(6, -1)
    tried = np.vstack([np.zeros_like(lower), tried, lower])
    fits = (lower <= tried) & (tried < upper)
    fits[-1] = True
    thresholds: Floats = tried[fits.argmax(axis=0), np.arange(len(lower))]
    return thresholds


def significant_digits(numbers: Floats) -> Floats:
    """Return how many digits each number has, without zeros at either end. A last 5 counts half."""
    written = (f"{number:.14e}".partition("e")[0] for number in np.abs(numbers).tolist())
    kept = (digits.replace(".", "").rstrip("0") for digits in written)
    return np.array([len(digits) - 0.5 * digits[1:].endswith("5") for digits in kept])


class Literal(NamedTuple):
    """A condition on ranks: low ≤ rank < high, or missing if `or_empty`; all that, negated."""

    column: int
    low: int
    high: int
    or_empty: bool = False
    negated: bool = False
    members: tuple[int, ...] = ()
    """Of a set of categories, the only ranks from `low` to `high` that count."""

    @staticmethod
    def of_set(column: int, ranks: Iterable[int], or_empty: bool, negated: bool) -> "Literal":
        """Return the condition that a cell has one of several ranks."""
        members = tuple(sorted(ranks))
        return Literal(column, members[0], members[-1] + 1, or_empty, negated, members)

    def negation(self) -> "Literal":
        """Return the condition that holds on exactly the other rows."""
        return self._replace(negated=not self.negated)


@dataclass(frozen=True, eq=False)
class Levels:
    """A column's distinct real values. A cell's rank is its position among them."""

    column: Column
    cells: "pd.Series[Any]"
    """A real cell for each rank, of the table's own dtype."""
    numbers: Floats
    """A number column's values in rising order. Other columns have none."""
    counts: Indices
    """How many real rows hold each rank."""
    missing: int
    """The rank of a missing cell, which is also the number of distinct values."""
    plain_wording: bool = False
    """Whether conditions say `x is 0` for `x ≤ 0`, and name the other values for `is not No`."""

    @cached_property
    def is_flag(self) -> bool:
        """Whether it has two whole numbers, such as 0 and 1, that conditions name."""
        is_pair = self.plain_wording and len(self.numbers) == 2
        return is_pair and all(number.is_integer() for number in self.numbers.tolist())

    @property
    def is_number(self) -> bool:
        """Whether its ranks are in order of size."""
        return self.column.kind is Kind.NUMBER

    @property
    def has_missing(self) -> bool:
        """Whether any real cell is missing."""
        return len(self.counts) > self.missing

    @cached_property
    def is_special(self) -> Flags:
        """Which of `numbers` are codes, such as −999, and no quantities."""
        return np.isin(self.numbers, self.column.special_values)

    @cached_property
    def is_quantity(self) -> Flags:
        """The ranks that may be interpolated: not missing, infinite, special or a category."""
        quantity = np.zeros(len(self.counts), bool)
        quantity[: len(self.numbers)] = np.isfinite(self.numbers) & ~self.is_special
        return quantity

    @cached_property
    def bare_cells(self) -> Any:
        """`cells` as the array that pandas holds."""
        return self.cells.to_numpy() if isinstance(self.cells.dtype, np.dtype) else self.cells.array

    @cached_property
    def keys(self) -> Keys:
        """The hash of each rank's cell, from which the oracle's row keys are made."""
        return cell_keys(self.cells)

    def holds(self, literal: Literal, ranks: Ranks) -> Flags:
        """Return whether a condition holds on each of these cells."""
        _, low, high, or_empty, negated, members = literal
        met: Flags
        if members:
            met = np.logical_or.reduce([ranks == member for member in members])
        elif low and high > low + 1:
            met = (ranks >= low) & (ranks < high)
        else:
            met = ranks == low if low else ranks < high
        if or_empty:
            met |= ranks == self.missing
        return ~met if negated else met

    def is_threshold(self, literal: Literal) -> bool:
        """Return whether a condition reads as ≤ or >."""
        if not self.is_number or self.is_flag or literal.low > 0 or literal.high == 0:
            return False
        return not (literal.high == 1 and self.is_special[0])

    def is_range(self, literal: Literal) -> bool:
        """Return whether a condition has two thresholds. The 2 between 1 and 3 is named instead."""
        low, high = literal.low, literal.high
        if not (self.is_number and low > 0 and high < self.missing):
            return False
        if high > low + 1:
            return True
        before, value, after = self.numbers[low - 1 : low + 2].tolist()
        return not (self.is_special[low] or (before + 1 == value == after - 1))

    @cached_property
    def thresholds(self) -> Floats:
        """The threshold after each number but the last."""
        return shortest_decimals(self.numbers[:-1], self.numbers[1:])

    def ranks_up_to(self, threshold: float) -> int:
        """Return how many of its numbers are at most a threshold."""
        return int(self.numbers.searchsorted(threshold, "right"))

    def condition(self, literal: Literal) -> Condition:
        """Return a condition on ranks in the column's own values."""
        name, negated = self.column.name, literal.negated
        if literal.high == 0:
            return Condition(name, Comparison.IS_NOT_EMPTY if negated else Comparison.IS_EMPTY)
        or_empty = self.has_missing and literal.or_empty != negated
        is_zero = self.plain_wording and not negated and literal.high == 1 and 0 in self.numbers[:1]
        if self.is_threshold(literal) and not is_zero:
            comparison = Comparison.ABOVE if negated else Comparison.AT_MOST
            return Condition(name, comparison, float(self.thresholds[literal.high - 1]), or_empty)
        if self.is_range(literal):
            ends = tuple(self.thresholds[[literal.low - 1, literal.high - 1]].tolist())
            comparison = Comparison.OUTSIDE if negated else Comparison.BETWEEN
            return Condition(name, comparison, ends, or_empty)
        if literal.members:
            values = tuple(in_order(self.values[rank] for rank in literal.members))
            comparison = Comparison.IS_NONE_OF if negated else Comparison.IS_ONE_OF
            return Condition(name, comparison, values, or_empty)
        rank = literal.low
        if negated and self.missing == 2:
            rank, negated = 1 - rank, False  # "is female" reads better than "is not male".
        if negated and self._is_double_negative(rank):
            others = (value for at, value in enumerate(self.values) if at != rank)
            return Condition(name, Comparison.IS_ONE_OF, tuple(in_order(others)), or_empty)
        comparison = Comparison.IS_NOT if negated else Comparison.IS
        return Condition(name, comparison, self.values[rank], or_empty)

    def _is_double_negative(self, rank: int) -> bool:
        """Return whether "is not" would stand before a "no", and the others are few to list."""
        is_no = str(self.values[rank]).lower().partition(" ")[0] in ("no", "not", "none", "never")
        return self.plain_wording and is_no and 2 < self.missing <= 4

    @cached_property
    def values(self) -> list[Any]:
        """The value at each rank but the missing one, as Python's own types."""
        return [native(cell) for cell in self.cells.iloc[: self.missing].tolist()]

    def literal(self, position: int, condition: Condition) -> Literal:
        """The inverse of `condition`, for the column at a position."""
        comparison = condition.comparison
        value: Any = condition.value
        negated = comparison.is_negation
        if value is None:
            return Literal(position, 0, 0, True, negated)
        or_empty = self.has_missing and condition.or_empty != negated
        if comparison.is_range:
            low, high = map(self.ranks_up_to, value)
            # No real value may lie between two ends that the user has set.
            low, high = (low, high) if low < high else (0, 0)
            return Literal(position, low, high, or_empty, negated)
        if comparison.is_bound:
            return Literal(position, 0, self.ranks_up_to(value), or_empty, negated)
        if comparison.is_set:
            return Literal.of_set(position, map(self.values.index, value), or_empty, negated)
        rank = self.values.index(value)
        return Literal(position, rank, rank + 1, or_empty, negated)


def rank_column(column: Column, cells: "pd.Series[Any]") -> tuple[Levels, Ranks]:
    """A column's levels, and its cells as ranks."""
    is_number = column.kind is Kind.NUMBER
    try:
        codes, distinct = pd.factorize(cells, sort=is_number)
        numbers = np.asarray(distinct if is_number else (), dtype=np.float64)
        if np.any(numbers[1:] < numbers[:-1]):
            raise ValueError("its numbers are stored as text")
    except (TypeError, ValueError) as error:
        raise unusable_column(column, error) from error
    ranks = np.where(codes < 0, len(distinct), codes)
    counts = np.bincount(ranks)
    example = np.empty(len(counts), np.intp)
    example[ranks] = np.arange(len(ranks))
    levels = Levels(column, cells.take(example), numbers, counts, len(distinct))
    return levels, ranks.astype(np.uint16)


def unusable_column(column: Column, cause: Exception) -> TrepanError:
    """Return the error for a column whose cells are not of its kind."""
    wanted = "a number" if column.kind is Kind.NUMBER else "one number, text or yes/no value"
    return TrepanError(
        f'The column "{column.name}" cannot be used ({cause}). '
        f"Each of its cells must be empty or hold {wanted}."
    )
