"""Scores m-of-n tests on a set of rows, and improves them one condition at a time.

One more condition decides only the rows that are exactly one short of m, so one histogram of
those rows scores every way to add one. Each condition that could be added is called an offer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trepan.engine.arrays import Floats, Indices, Ranks
from trepan.engine.bins import Bins
from trepan.engine.encoding import RankTest
from trepan.engine.levels import Literal, shortest_decimals
from trepan.engine.objective import Criterion
from trepan.engine.rows import Rows

NOISE = 1e-6
"""Costs closer than this differ only by rounding."""

Met = NDArray[np.int8]
"""How many of a test's conditions each row meets."""


class ScoredTest(NamedTuple):
    """A test with its cost. Lower is better."""

    cost: float
    test: RankTest


@dataclass
class Offers:
    """Every way to add one condition to a test, in the numbering of `Bins.literal`."""

    bins: Bins
    passing: Floats
    """The sums over the rows that pass without it."""
    histogram: Floats
    """The sums over the rows that it decides, by bin."""
    sums: Floats
    """For each offer, the sums over the rows that would pass with it."""
    costs: Floats
    wider: dict[int, Literal] = field(default_factory=dict)
    """The ranges and sets that have taken an offer's place."""

    def literal(self, offer: int) -> Literal:
        """Return an offer's condition."""
        return self.wider.get(offer) or self.bins.literal(offer)

    def best(self) -> tuple[float, Literal]:
        """Return the lowest cost, with its condition."""
        offer = int(self.costs.argmin())
        return float(self.costs[offer]), self.literal(offer)

    def bar(self, column: int) -> None:
        """Withdraw the offers on a column."""
        self.costs.reshape(2, -1)[:, self.bins.span(column)] = np.inf


class Scorer:
    """Scores tests on some rows by a criterion, and improves them one condition at a time."""

    def __init__(self, rows: Rows, criterion: Criterion, barred: Indices | None = None) -> None:
        """`barred` lists offers that are never to be taken."""
        self.rows, self.bins, self.criterion = rows, rows.block.bins, criterion
        self.total, self._barred = criterion.sums(), barred
        self._ranks: dict[int, Ranks] = {}
        self._holds: dict[Literal, Met] = {}

    def holds(self, literal: Literal) -> Met:
        """Return 1 for each row on which a condition holds, and 0 for the others."""
        if literal not in self._holds:
            levels = self.bins.encoding.levels[literal.column]
            self._holds[literal] = levels.holds(literal, self._column(literal.column)).view(np.int8)
        return self._holds[literal]

    def met(self, literals: Sequence[Literal]) -> Met:
        """Return how many of these conditions each row meets."""
        met = np.zeros(len(self.rows), np.int8)
        for literal in literals:
            met += self.holds(literal)
        return met

    def costs(self, yes: Floats) -> Floats:
        """Return the cost of each test, from the sums over the rows that pass it."""
        return self.criterion.cost(yes, self.total.reshape(-1, *[1] * (yes.ndim - 1)) - yes)

    def scored(self, test: RankTest) -> ScoredTest:
        """Return a test with its cost on these rows."""
        passing = self.criterion.sums(self.met(test.literals) >= test.m)
        return ScoredTest(float(self.costs(passing)) + self.surcharge(test.literals), test)

    def surcharge(self, literals: Sequence[Literal]) -> float:
        """Return what these conditions add to a test's cost, for being long to read."""
        return 0.0

    def offers(self, m: int, met: Met, beside: Sequence[Literal]) -> Offers:
        """Score each condition as one more `beside` others, of which each row meets `met`.

        One that says little new beside the others costs infinitely much.
        """
        margin = np.flatnonzero(met == m - 1)
        binned = self.rows.block.binned.take(self.rows.at.take(margin), axis=0)
        histogram = self.criterion.histogram(margin, binned, self.bins.count)
        decided = self.bins.weight_where_true(histogram)
        passing = self.criterion.sums(met >= m)[:, None]
        # Each row stands in the histogram once for every column.
        in_margin = histogram.sum(axis=1, keepdims=True) / binned.shape[1]
        sums = np.hstack([passing + decided, (passing + in_margin) - decided])
        costs = self.costs(sums).copy()
        if self._barred is not None:
            costs[self._barred] = np.inf
        for literal in beside:
            costs[self.bins.overlapping(literal)] = np.inf
        return Offers(self.bins, passing, histogram, sums, costs)

    def replaced(self, scored: ScoredTest, *, just_extended: bool = False) -> ScoredTest:
        """Tries the best replacement for each condition in turn."""
        cost, (m, literals) = scored
        met = self.met(literals)
        for place in range(len(literals)):
            if just_extended and place == len(literals) - 1 and cost == scored.cost:
                break  # The last condition was chosen to go with just these others.
            others = literals[:place] + literals[place + 1 :]
            met -= self.holds(literals[place])
            lowest, best = self.offers(m, met, others).best()
            if lowest < cost - NOISE:
                cost, literals = lowest, (*others[:place], best, *others[place:])
            met += self.holds(literals[place])
        return ScoredTest(cost, RankTest(m, literals))

    def sharpened(self, scored: ScoredTest) -> ScoredTest:
        """Moves each threshold from its bin's edge to the best place among the real values."""
        cost, (m, literals) = scored
        met = self.met(literals)
        for place, literal in enumerate(literals):
            if self.bins.encoding.levels[literal.column].is_threshold(literal):
                met -= self.holds(literal)
                cost, moved = self._best_threshold(m, met, literal)
                literals = (*literals[:place], moved, *literals[place + 1 :])
                met += self.holds(moved)
        return ScoredTest(cost, RankTest(m, literals))

    def _best_threshold(self, m: int, met: Met, literal: Literal) -> tuple[float, Literal]:
        levels = self.bins.encoding.levels[literal.column]
        low, costs, _ = self.costs_along(m, met, literal, literal.high)
        first = int(costs.argmin())
        stretch = int(np.append(costs[first:] == costs[first], False).argmin())
        moved = literal._replace(high=low + first + 1)
        if stretch > 1:  # Of several thresholds that do equally well, the roundest reads best.
            lower, upper = levels.numbers[[[low + first], [low + first + stretch]]]
            moved = literal._replace(high=levels.ranks_up_to(shortest_decimals(lower, upper)[0]))
        return float(costs[first]), moved

    def costs_along(
        self, m: int, met: Met, literal: Literal, edge: int
    ) -> tuple[int, Floats, Indices]:
        """Try one end of a condition, which is at the rank `edge`, in each place nearby.

        `met` counts the test's other conditions. It returns the rank before the first place, the
        cost at each place, and the rows that the move decides.
        """
        low, high = self.bins.ranks_near(literal.column, edge)
        if edge == literal.high:
            low = max(low, literal.low)
        else:
            high = min(high, literal.high)
        ranks = self._column(literal.column)
        near = np.flatnonzero((met == m - 1) & (ranks >= low) & (ranks < high))
        histogram = self.criterion.histogram(near, (ranks.take(near) - low)[:, None], high - low)
        below = histogram.cumsum(axis=1)[:, :-1]
        change = below - below[:, [edge - low - 1]]
        now = self.criterion.sums(met + self.holds(literal) >= m)[:, None]
        lets_in = literal.negated != (edge == literal.high)
        return low, self.costs(now + change if lets_in else now - change), near

    def without_each(self, test: RankTest) -> list[ScoredTest]:
        """Every test that is one condition shorter: m of n − 1, and m − 1 of n − 1."""
        m, literals = test
        met = self.met(literals)
        shorter = []
        for place, literal in enumerate(literals):
            others, rest = literals[:place] + literals[place + 1 :], met - self.holds(literal)
            shorter += [
                (self.criterion.sums(rest >= needed), RankTest(needed, others))
                for needed in (m, m - 1)
                if 1 <= needed <= len(others)
            ]
        if not shorter:
            return []
        costs = self.costs(np.stack([yes for yes, _ in shorter], axis=1)).tolist()
        return [
            ScoredTest(cost + self.surcharge(test.literals), test)
            for cost, (_, test) in zip(costs, shorter, strict=True)
        ]

    def _column(self, column: int) -> Ranks:
        if column not in self._ranks:
            self._ranks[column] = self.rows.ranks(column)
        return self._ranks[column]
