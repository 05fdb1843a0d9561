"""Scores the tests of a short tree: ranges, sets, round thresholds, and no column twice."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from trepan.engine.arrays import Floats, Indices
from trepan.engine.bins import CATEGORY_BINS
from trepan.engine.encoding import RankTest
from trepan.engine.levels import Literal, significant_digits
from trepan.engine.objective import Criterion
from trepan.engine.rows import Rows
from trepan.engine.scorer import NOISE, Met, Offers, ScoredTest, Scorer

MOST_MEMBERS = 5
"""The most categories that one condition lists."""
COLUMNS_WIDENED = 2
"""How many of the most promising columns are tried as a range or a set."""
SHARP_ROWS = 10
"""An edge is sharp where at least this many rows on each side of it are all on the right one."""


def scorer_for(
    rows: Rows, criterion: Criterion, barred: Indices | None, detail_price: float | None
) -> Scorer:
    """Return the scorer of a short tree, or with no `detail_price` that of any other."""
    if detail_price is None:
        return Scorer(rows, criterion, barred)
    return ShortScorer(rows, criterion, barred, detail_price)


def details_in(literals: Sequence[Literal]) -> float:
    """Return how much more there is to read in these conditions than one value each."""
    return sum(
        (len(x.members) - 1) / 2 if x.members else float(0 < x.low < x.high - 1) for x in literals
    )


class ShortScorer(Scorer):
    """Offers ranges and sets too. A second end, two more values or a digit costs `detail_price`."""

    def __init__(
        self, rows: Rows, criterion: Criterion, barred: Indices | None, detail_price: float
    ) -> None:
        super().__init__(rows, criterion, barred)
        self._price = detail_price + NOISE

    def surcharge(self, literals: Sequence[Literal]) -> float:
        return self._price * details_in(literals)

    def offers(self, m: int, met: Met, beside: Sequence[Literal]) -> Offers:
        offers = super().offers(m, met, ())
        for literal in beside:
            offers.bar(literal.column)
        left = offers.costs.reshape(2, -1).copy()
        for _ in range(COLUMNS_WIDENED):
            offer = int(left.argmin())
            if np.isinf(left.flat[offer]):
                break
            column = int(self.bins.column[offer % self.bins.candidate_count])
            left[:, self.bins.span(column)] = np.inf
            is_number = self.bins.encoding.levels[column].is_number
            wider = (self._best_range if is_number else self._best_set)(offers, column)
            if wider and wider[0] < offers.costs[offer]:
                offers.costs[offer], offers.wider[offer] = wider
        offers.costs += self.surcharge(beside)
        return offers

    def _best_range(self, offers: Offers, column: int) -> tuple[float, Literal] | None:
        start, missing, first_ranks = self.bins.layouts[column]
        if missing - start < 3:
            return None
        below = offers.histogram[:, start : missing - 1].cumsum(axis=1)
        lows, highs = _pairs(below.shape[1])
        inside = below.take(highs, axis=1) - below.take(lows, axis=1)
        cost, at, or_empty, negated = self._cheapest(offers, column, inside)
        low, high = int(first_ranks[lows[at] + 1]), int(first_ranks[highs[at] + 1])
        return cost + self._price, Literal(column, low, high, or_empty, negated)

    def _best_set(self, offers: Offers, column: int) -> tuple[float, Literal] | None:
        """Add the category that helps most, for as long as the set is the shorter list."""
        start, missing, ranks = self.bins.layouts[column]
        if missing - start < 4:
            return None
        left, members, found = list(range(min(missing - start, CATEGORY_BINS))), [], None
        histogram, inside = offers.histogram[:, start:missing], np.zeros_like(offers.passing)
        for count in range(min(MOST_MEMBERS, (missing - start) // 2)):
            cost, at, or_empty, negated = self._cheapest(
                offers, column, inside + histogram[:, left]
            )
            inside = inside + histogram[:, left[at], None]
            members.append(int(ranks[left.pop(at)]))
            cost += self._price * count / 2
            if found and cost >= found[0]:
                break
            if count:
                found = cost, Literal.of_set(column, members, or_empty, negated)
        return found

    def _cheapest(
        self, offers: Offers, column: int, inside: Floats
    ) -> tuple[float, int, bool, bool]:
        """From the sums inside several conditions: the best one, `or_empty` and `negated`."""
        start, missing, _ = self.bins.layouts[column]
        count, has_missing = inside.shape[1], self.bins.encoding.levels[column].has_missing
        if has_missing:
            inside = np.hstack([inside, inside + offers.histogram[:, missing, None]])
        whole = offers.histogram[:, start : missing + has_missing].sum(axis=1, keepdims=True)
        costs = self.costs(offers.passing + np.hstack([inside, whole - inside]))
        negated, at = divmod(int(costs.argmin()), inside.shape[1])
        return float(costs.min()), at % count, at >= count, bool(negated)

    def sharpened(self, scored: ScoredTest) -> ScoredTest:
        """Move each threshold to the place nearby that does best for its number of digits."""
        m, literals = scored.test
        met = self.met(literals)
        for place, literal in enumerate(literals):
            levels = self.bins.encoding.levels[literal.column]
            met -= self.holds(literal)
            if levels.is_range(literal):
                literal = literal._replace(low=self._roundest(m, met, literal, literal.low))
            if levels.is_range(literal) or levels.is_threshold(literal):
                literal = literal._replace(high=self._roundest(m, met, literal, literal.high))
            literals = (*literals[:place], literal, *literals[place + 1 :])
            met += self.holds(literal)
        return self.scored(RankTest(m, literals))

    def _roundest(self, m: int, met: Met, literal: Literal, edge: int) -> int:
        low, costs, near = self.costs_along(m, met, literal, edge)
        edges = np.arange(low + 1, low + 1 + len(costs))
        thresholds = self.bins.encoding.levels[literal.column].thresholds[edges - 1]
        # Where the model itself has a sharp edge, as in "score ≥ 600", no rounder number will do.
        below = self._column(literal.column).take(near) < edges[costs.argmin()]
        is_sharp = all(
            len(side) >= SHARP_ROWS and self.criterion.are_alike(side)
            for side in (near[below], near[~below])
        )
        price = 3 * NOISE if is_sharp else self._price
        priced = costs + price * significant_digits(thresholds)
        # Of equals, the one that the test has now.
        return int(edges[(priced - NOISE * (edges == edge)).argmin()])


@cache
def _pairs(count: int) -> tuple[Indices, ...]:
    return np.triu_indices(count, 1)
