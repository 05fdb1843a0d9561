"""Turns a table into ranks for the engine, and ranks back into a table for the model."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.engine.arrays import Indices, Keys, Ranks
from trepan.engine.levels import Levels, Literal, rank_column
from trepan.engine.row_keys import cell_keys, row_keys
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison, MOfN, Value

_MOST_NAMED_CATEGORIES = 50
# Fewer rows could share two categories by chance.
_FEWEST_TWINS = 20


class RankTest(NamedTuple):
    """An m-of-n test on ranks."""

    m: int
    literals: tuple[Literal, ...]

    def negation(self) -> "RankTest":
        """Return the test that exactly the other rows pass."""
        failing = len(self.literals) - self.m + 1
        return RankTest(failing, tuple(literal.negation() for literal in self.literals))


@dataclass(frozen=True, eq=False)
class UnlabelledRows:
    """Rows that the model has not been asked about yet."""

    ranks: Ranks
    """One array a column."""
    parents: Indices
    """The real row that each was made from."""
    numbers: Mapping[int, NDArray[Any]] = field(default_factory=dict)
    """The exact cells of any column that was drawn between the real values."""

    def __len__(self) -> int:
        return len(self.parents)

    def take(self, rows: Indices) -> "UnlabelledRows":
        """Return the rows at these positions."""
        numbers = {column: cells[rows] for column, cells in self.numbers.items()}
        return UnlabelledRows(self.ranks.take(rows, axis=1), self.parents[rows], numbers)

    @staticmethod
    def joined(parts: Sequence["UnlabelledRows"]) -> "UnlabelledRows":
        """Return several sets of rows as one, in order."""
        if len(parts) == 1:
            return parts[0]
        return UnlabelledRows(
            np.hstack([part.ranks for part in parts]),
            np.concatenate([part.parents for part in parts]),
            {c: np.concatenate([part.numbers[c] for part in parts]) for c in parts[0].numbers},
        )


@dataclass(frozen=True, eq=False)
class Encoding:
    """A table's real rows as ranks, with each column's levels to translate them back."""

    levels: tuple[Levels, ...]
    real: Ranks
    """The real rows, as one array a column."""

    @staticmethod
    def of(
        rows: pd.DataFrame, columns: Sequence[Column], *, plain_wording: bool = False
    ) -> "Encoding":
        """Rank these columns of a table. `plain_wording` is that of `Levels`."""
        ranked = [rank_column(column, rows[column.name]) for column in columns]
        levels = (replace(each, plain_wording=plain_wording) for each, _ in ranked)
        return Encoding(tuple(levels), np.stack([ranks for _, ranks in ranked]))

    @property
    def real_count(self) -> int:
        """The number of real rows."""
        return int(self.real.shape[1])

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        """The columns as a tree records them, with what the real rows show of each."""
        return tuple(
            replace(each.column, has_empty=each.has_missing, values=_few_values(each))
            for each in self.levels
        )

    def frame(self, rows: UnlabelledRows) -> pd.DataFrame:
        """The rows as the model expects them: the table's columns, with the table's dtypes."""
        index = pd.RangeIndex(len(rows))
        frame: dict[str, Any] = {}
        for position, levels in enumerate(self.levels):
            dtype = levels.cells.dtype
            cells: Any = rows.numbers.get(position)
            if cells is None:
                cells = levels.bare_cells.take(rows.ranks[position].astype(np.intp))
            # A Series is slow to make, but without one pandas would infer a type for objects.
            if dtype == np.dtype(object) or cells.dtype != dtype:
                cells = pd.Series(cells, index, dtype, copy=False)
            frame[levels.column.name] = cells
        return pd.DataFrame(frame, index, copy=False)

    def keys(self, rows: UnlabelledRows) -> Keys:
        """Return the key by which the oracle knows each row."""
        by_column = (
            cell_keys(pd.Series(rows.numbers[position], dtype=levels.cells.dtype, copy=False))
            if position in rows.numbers
            else levels.keys.take(rows.ranks[position])
            for position, levels in enumerate(self.levels)
        )
        return row_keys(by_column, len(rows))

    def readable(self, test: RankTest) -> MOfN:
        """Return a test in the table's own values, with conditions in the columns' order."""
        conditions = (self.levels[x.column].condition(x) for x in sorted(test.literals))
        return MOfN(test.m, tuple(conditions))

    def plainer_way_round(self, test: RankTest) -> RankTest:
        """The test or its negation, which part the rows alike: whichever is easier to read."""
        return min(test, test.negation(), key=lambda way: _awkwardness(self.readable(way)))

    def plainest_twin(self, literal: Literal, barred: Container[int]) -> Literal:
        """Return the condition with the shortest category that the same real rows meet.

        "Backup is No internet service" repeats "Internet is No", and would blame the wrong column.
        """
        levels = self.levels[literal.column]
        if levels.is_number or literal.high != literal.low + 1 or literal.or_empty:
            return literal
        cells = self.real[:, self.real[literal.column] == literal.low]
        count, twins = cells.shape[1], [literal]
        for column in np.flatnonzero((cells == cells[:, :1]).all(axis=1)).tolist():
            other, rank = self.levels[column], int(cells[column, 0])
            is_category = other.column.kind is Kind.CATEGORY and rank < other.missing
            if (
                is_category
                and column not in barred
                and other.counts[rank] == count >= _FEWEST_TWINS
            ):
                twins.append(Literal(column, rank, rank + 1, False, literal.negated))
        return min(twins, key=lambda x: len(str(self.levels[x.column].cells.iloc[x.low])))

    def on_ranks(self, test: MOfN) -> RankTest:
        """Return a readable test as one on ranks."""
        positions = [self.positions[condition.column] for condition in test.conditions]
        pairs = zip(positions, test.conditions, strict=True)
        return RankTest(test.m, tuple(self.levels[at].literal(at, c) for at, c in pairs))

    def passes(self, test: RankTest, ranks: Ranks | Mapping[int, Ranks]) -> NDArray[np.bool_]:
        """Return whether each row passes a test, given the tested columns' ranks."""
        met = np.zeros(len(ranks[test.literals[0].column]), np.uint8)
        for literal in test.literals:
            met += self.levels[literal.column].holds(literal, ranks[literal.column])
        return met >= test.m

    def passing(self, path: Sequence[RankTest], rows: UnlabelledRows) -> UnlabelledRows:
        """The rows that pass every test."""
        passed = np.ones(len(rows), bool)
        for test in path:
            passed &= self.passes(test, rows.ranks)
        return rows if passed.all() else rows.take(np.flatnonzero(passed))

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each column's position, by its name."""
        return {column.name: position for position, column in enumerate(self.columns)}


def _few_values(levels: Levels) -> tuple[Value, ...]:
    """A column's values, if they are few enough for a rule to name."""
    is_few = levels.missing <= (2 if levels.is_number else _MOST_NAMED_CATEGORIES)
    return tuple(levels.values) if is_few else ()


def _awkwardness(test: MOfN) -> tuple[int, int, int]:
    """Negative wording counts most, then a large m short of "all of", then ">"."""
    negatives = sum(
        ((c.comparison.is_negation and c.comparison is not Comparison.ABOVE) or c.value is False)
        + c.or_empty
        for c in test.conditions
    )
    above = sum(condition.comparison is Comparison.ABOVE for condition in test.conditions)
    return negatives, test.m % len(test.conditions), above
