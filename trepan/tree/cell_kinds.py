"""Cuts a column into the kinds of cell that some conditions can tell apart.

A set of kinds is a bit mask, so "and", "or" and "not" are exact, whatever the conditions are.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise

from trepan.tree.clauses import Clause, Span, within
from trepan.tree.conditions import Comparison, Condition, Value

_BOUNDS = (Comparison.AT_MOST, Comparison.ABOVE)
_EMPTY = 1


class CellKinds:
    """The empty cell; each value that is named; all other cells between two thresholds."""

    def __init__(self, conditions: Sequence[Condition], *, has_empty: bool) -> None:
        self._column = conditions[0].column
        given = [(c.comparison in _BOUNDS, c.value) for c in conditions if c.value is not None]
        named = dict.fromkeys(value for is_bound, value in given if not is_bound)
        cuts = sorted({float(value) for is_bound, value in given if is_bound})
        ends: list[float | None] = [None, *cuts, None]
        self._values = {value: 2 << at for at, value in enumerate(named)}
        self._spans = {span: 2 << at for at, span in enumerate(pairwise(ends), len(named))}
        self.everything = sum(self._values.values()) + sum(self._spans.values())
        if has_empty or any(c.value is None for c in conditions):
            self.everything |= _EMPTY

    def meeting(self, condition: Condition) -> int:
        value, comparison = condition.value, condition.comparison
        if value is None:
            kinds = 0
        elif comparison in _BOUNDS:
            limit = float(value)
            kinds = sum(bit for named, bit in self._values.items() if float(named) <= limit)
            kinds += sum(
                bit for (_, high), bit in self._spans.items() if high is not None and high <= limit
            )
        else:
            kinds = self._values[value]
        if comparison in (Comparison.ABOVE, Comparison.IS_NOT, Comparison.IS_NOT_EMPTY):
            kinds = ~kinds
        return (kinds & ~_EMPTY | _EMPTY * condition.holds_when_empty) & self.everything

    def clause(self, kinds: int, possible: int) -> Clause:
        """It says nothing of named values and empty cells that are not `possible` anyway."""
        if not kinds & possible & sum(self._spans.values()):
            kinds &= possible
        spans: list[Span] = []
        for chosen, run in groupby(self._spans, lambda span: bool(kinds & self._spans[span])):
            neighbours = list(run)
            if chosen:
                spans.append((neighbours[0][0], neighbours[-1][1]))

        def spanned(value: Value) -> bool:
            return any(span == (None, None) or within(float(value), span) for span in spans)

        named = [
            (value, bool(kinds & bit)) for value, bit in self._values.items() if possible & bit
        ]
        return Clause(
            self._column,
            tuple(spans),
            but=tuple(value for value, holds in named if spanned(value) and not holds),
            values=tuple(value for value, holds in named if holds and not spanned(value)),
            or_empty=bool(kinds & possible & _EMPTY),
        )
