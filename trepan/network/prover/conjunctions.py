"""Conjunctions of conditions: the candidates, their proofs, and building and widening a rule."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from trepan.engine.arrays import Flags, Floats
from trepan.engine.levels import shortest_decimals
from trepan.network.network import ColumnEffect, Network, Span
from trepan.network.prover.clock import Clock
from trepan.network.prover.counterexamples import CellMoves
from trepan.network.prover.regions import PieceRows, Pieces, Region, region_of
from trepan.network.prover.splitting import BranchAndBound
from trepan.network.results import Outcome
from trepan.tree.conditions import Comparison, Condition, Value
from trepan.tree.rules import Path, all_of

_MOST_CATEGORIES = 20
_TAILS = (0, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9)
"""The shares of the wanted rows that a threshold leaves out."""
_ROUND_SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)

Conjunction = frozenset[int]
"""Positions among the candidates. The rule is that they all hold, and the path too."""

LITTLE_EFFORT, EFFORT, GREAT_EFFORT = 6, 40, 160
"""The batches of boxes that a trial may take. Being work and not time, they let a slower machine
find the same rules, only later.
"""
_MOST_REFUTING_ROWS = 4_000

_LOWEST_ROWS, _FRESH_ROWS = 12, 4
_COST_OF_TIGHTENING = 0.02


def conditions_on(
    each: ColumnEffect, cells: "pd.Series[Any]", wanted: Flags
) -> Iterator[Condition]:
    """Yield the conditions on a column that suit the `wanted` rows, the plainest first."""
    name, has_empty = each.column, None in each.cells
    places, numbers = each.locate(cells)
    counts = np.bincount(places[wanted & (places >= 0)], minlength=len(each.cells))
    commonest = [each.cells[at] for at in np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]]
    values = [cell for cell in commonest if cell is not None]
    if each.span:
        values = [value for value in values if isinstance(value, int | float)]
    yield from (Condition(name, Comparison.IS, value) for value in values)
    if each.span and (in_span := places < 0)[wanted].any():
        comparisons = list(_comparisons(name, each.span, numbers[in_span], wanted[in_span]))
        yield from comparisons
        yield from (replace(c, or_empty=True) for c in comparisons if has_empty)
    if has_empty:
        yield Condition(name, Comparison.IS_EMPTY)
        yield Condition(name, Comparison.IS_NOT_EMPTY)
    yield from (Condition(name, Comparison.IS_NOT, value, has_empty) for value in values)


def is_negated(condition: Condition) -> bool:
    """Return whether the condition rules a category, or the empty cell, out."""
    return condition.comparison in (Comparison.IS_NOT, Comparison.IS_NOT_EMPTY)


def _comparisons(name: str, span: Span, numbers: Floats, wanted: Flags) -> Iterator[Condition]:
    known, tails = np.unique([span.low, *numbers, span.high]), np.array(_TAILS)
    for comparison, shares, step in (
        (Comparison.AT_MOST, 1 - tails, 0),
        (Comparison.ABOVE, tails, -1),
    ):
        last_kept = np.quantile(numbers[wanted], shares, method="nearest")
        # A few wanted rows would otherwise leave nothing to widen a rule to.
        last_kept = np.append(last_kept, np.quantile(numbers, _ROUND_SHARES, method="nearest"))
        gaps = np.unique(np.searchsorted(known, last_kept) + step)
        gaps = gaps[(gaps >= 0) & (gaps < len(known) - 1)]
        for threshold in shortest_decimals(known[gaps], known[gaps + 1]).tolist():
            yield Condition(name, comparison, threshold)


class ConjunctionTester:
    """Proves or refutes conjunctions of candidate conditions, and remembers the refuting rows.

    The rules are for the rows on `path`. Those of `rows` that get `label` there are wanted.
    """

    def __init__(
        self, network: Network, label: Value, path: Path, rows: pd.DataFrame, clock: Clock
    ) -> None:
        self._network, self._label, self._path = network, label, path
        self.outcomes: dict[Conjunction, Outcome] = {}
        self._hard: list[tuple[Conjunction, int]] = []
        plain = region_of(network, label, path)
        points = plain.pieces.points_of(rows)
        inside = plain.holds(points)
        margins, tolerance = plain.pieces.least_margins(points, clock), plain.pieces.tolerance
        wanted = inside & (margins > tolerance)
        if not wanted.any() and (margins[inside] >= -tolerance).any():
            # The rows that may be the class's are too close to call, and nothing more is tried.
            self.outcomes[Conjunction()] = Outcome.UNDECIDED
        offered: list[Condition] = []
        for each in network.inputs:
            clock.tick()
            offered += conditions_on(each, rows[each.column], wanted)
        tested = [condition for test, _ in path for condition in test.conditions]
        self.pieces = pieces = Pieces(network, label, [*tested, *offered])
        clock.tick()
        self.region = Region.of(pieces, path)
        self.wanted = pieces.points_from(points[wanted], plain.pieces)

        useful = _useful(self.region, offered, clock)
        self.candidates = list(useful)
        self.allowed = np.array(list(useful.values()), bool).reshape(len(useful), len(pieces))
        self.columns = np.array([network.columns.index(c.column) for c in self.candidates], np.intp)
        self.is_negated = np.array([is_negated(c) for c in self.candidates], bool)
        self.covers = self.met_by(self.wanted)
        """A line for each candidate, and an entry for each wanted row."""
        self.refuting = self.wanted[:0]
        self.lets_in = self.met_by(self.refuting)
        """Likewise for each refuting row."""
        self.remember(pieces.points_from(points[inside & ~wanted], plain.pieces))

    def met_by(self, points: PieceRows) -> Flags:
        """Return which rows meet each candidate."""
        met = np.empty((len(self.candidates), len(points)), bool)
        for column in np.unique(self.columns):
            own = self.columns == column
            met[own] = self.allowed[own][:, points.pieces[:, column]]
        return met

    def remember(self, refuting: PieceRows) -> None:
        """Keep rows that refute a rule, to try on later rules first."""
        refuting = refuting[:_MOST_REFUTING_ROWS]
        self.refuting = (refuting + self.refuting)[:_MOST_REFUTING_ROWS]
        self.lets_in = np.hstack([self.met_by(refuting), self.lets_in])[:, :_MOST_REFUTING_ROWS]

    def region_with(self, chosen: Conjunction) -> Region:
        """Return the part of the region in which the chosen conditions all hold."""
        return self.region.within(np.asarray(self.allowed[list(chosen)].all(axis=0)))

    def covered_by(self, chosen: Conjunction) -> Flags:
        """Return which wanted rows meet the conjunction."""
        return np.asarray(self.covers[list(chosen)].all(axis=0))

    def refuting_in(self, chosen: Conjunction) -> Flags:
        """Return which of the remembered refuting rows meet all the chosen conditions."""
        return np.asarray(self.lets_in[list(chosen)].all(axis=0))

    def conditions(self, chosen: Conjunction) -> tuple[Condition, ...]:
        """Return the conditions at the chosen positions among the candidates."""
        return tuple(self.candidates[place] for place in sorted(chosen))

    def implies(self, chosen: Conjunction, others: Conjunction) -> bool:
        """Return whether every row on the path that meets `chosen` meets `others` too."""
        allowed = self.region.allowed & self.allowed[list(chosen)].all(axis=0)
        return bool(self.allowed[list(others)][:, allowed].all())

    def is_valid(self, chosen: Conjunction, effort: int, clock: Clock) -> bool:
        """Return whether the conjunction can be proved with this effort."""
        clock.tick()
        if self.outcomes.get(chosen, Outcome.UNDECIDED) is Outcome.UNDECIDED:
            # A rule is seldom easier to prove than one that lies within it.
            if any(self.implies(within, chosen) for within, spent in self._hard if spent >= effort):
                return False
            self.outcomes[chosen] = outcome = self._outcome_of(chosen, effort, clock)
            if outcome is Outcome.UNDECIDED:
                self._hard.append((chosen, effort))
        return self.outcomes[chosen] is Outcome.PROVED

    def _outcome_of(self, chosen: Conjunction, effort: int, clock: Clock) -> Outcome:
        if self.refuting_in(chosen).any():
            return Outcome.REFUTED
        # Cut at its own thresholds alone, a box has far fewer pieces.
        path = (*self._path, *all_of(self.conditions(chosen)))
        region = region_of(self._network, self._label, path)
        splitting = BranchAndBound(region)
        splitting.go_on(clock, effort)
        if (row := splitting.counterexample) is not None:
            self.remember(self.pieces.points_from(row, pieces := region.pieces))
            is_clear = pieces.least_margin_from(pieces.first_sums(row))[0] < -pieces.tolerance
            return Outcome.REFUTED if is_clear else Outcome.UNDECIDED
        return Outcome.PROVED if splitting.is_proved else Outcome.UNDECIDED


def _useful(region: Region, offered: list[Condition], clock: Clock) -> dict[Condition, Flags]:
    """Those that rule something out. Of several that rule out the same, the first."""
    first: dict[bytes, tuple[Condition, Flags]] = {}
    for condition in offered:
        clock.tick()
        allowed = region.pieces.allowed_by(condition)
        if (ruled_out := region.allowed & ~allowed).any():
            first.setdefault(np.packbits(ruled_out).tobytes(), (condition, allowed))
    return dict(first.values())


class GreedyBuilder:
    """Builds one valid rule that covers many rows, a condition at a time.

    It keeps the rows with the lowest margins that the rule still lets in, and adds the condition
    that raises them most for the real rows that it loses. `wanted` marks the rows that are worth
    covering. `length_cost` is a condition's price, as the logarithm of the coverage that one less
    is worth.
    """

    def __init__(
        self,
        tester: ConjunctionTester,
        wanted: Flags,
        length_cost: float,
        most_negated: float,
        clock: Clock,
    ) -> None:
        self._tester, self._wanted, self._clock = tester, wanted, clock
        self._length_cost, self._most_negated = length_cost, most_negated
        self._moves, self._random = CellMoves(tester.pieces), np.random.default_rng(0)

    def rule(self, effort: int) -> Conjunction | None:
        """Add conditions until the rule is proved, and return it. None if that fails."""
        tester, chosen, lowest = self._tester, Conjunction(), self._tester.wanted[:0]
        while True:
            region = tester.region_with(chosen)
            lowest, margins = self._lowest(region, chosen, lowest)
            if margins[0] > tester.pieces.tolerance:
                if tester.is_valid(chosen, effort, self._clock):
                    return chosen
                if tester.outcomes.get(chosen) is Outcome.REFUTED:
                    lowest, margins = self._lowest(region, chosen, lowest)
            tester.remember(lowest[margins <= tester.pieces.tolerance])
            if (best := self._best_addition(region, chosen, lowest, margins)) is None:
                return None
            added = Conjunction([best])
            chosen = added | {
                each for each in chosen if not tester.implies(added, Conjunction([each]))
            }

    def _lowest(
        self, region: Region, chosen: Conjunction, earlier: PieceRows
    ) -> tuple[PieceRows, Floats]:
        tester = self._tester
        fresh = self._random.choice(np.flatnonzero(tester.covered_by(chosen)), _FRESH_ROWS)
        known = np.flatnonzero(tester.refuting_in(chosen))[:_FRESH_ROWS]
        starts = earlier + tester.refuting[known] + tester.wanted[np.unique(fresh)]
        points, margins = self._moves.descended(region, starts, self._clock)
        distinct = np.unique(margins, return_index=True)[1][:_LOWEST_ROWS]
        return points[distinct], margins[distinct]

    def _best_addition(
        self, region: Region, chosen: Conjunction, lowest: PieceRows, margins: Floats
    ) -> int | None:
        tester, tolerance = self._tester, self._tester.pieces.tolerance
        covered = tester.covered_by(chosen) & self._wanted
        kept = tester.covers[:, covered].sum(axis=1)
        is_open = (kept > 0) & ~tester.allowed[:, region.allowed].all(axis=1)
        if tester.is_negated[list(chosen)].sum() >= self._most_negated:
            is_open &= ~tester.is_negated
        # Where no row refutes the rule and yet no proof was found, more room makes one easier.
        goal = 2 * tolerance if margins[0] <= tolerance else 2 * margins[0] + 1
        short = margins < goal
        after = self._margins_with_each(region, lowest[short]).clip(margins[short], goal)
        gains = after.min(axis=1) - margins[0] + (after - margins[short]).mean(axis=1)
        costs = np.log(covered.sum() / np.maximum(kept, 1))
        is_tightening = np.isin(tester.columns, tester.columns[list(chosen)])
        costs += np.where(is_tightening, _COST_OF_TIGHTENING, self._length_cost)
        # Even with no gain in sight, shutting out the lowest row is a step forward.
        gains += tolerance * ~tester.met_by(lowest[:1])[:, 0]
        worth = np.where(is_open, gains / costs, 0)
        return int(worth.argmax()) if worth.max(initial=0) > 0 else None

    def _margins_with_each(self, region: Region, lowest: PieceRows) -> Floats:
        """For each candidate and row, the lowest margin once the row's cell is made to meet it."""
        tester, moves = self._tester, self._moves
        after = moves.margins_after(region, lowest, self._clock)
        margins = np.empty((len(tester.candidates), len(lowest)))
        for column in np.unique(tester.columns):
            own, there = tester.columns == column, moves.columns == column
            meets = tester.allowed[own][:, None, moves.pieces[there]]
            margins[own] = np.where(meets, after[:, there], np.inf).min(axis=2)
        return margins


def widened(
    tester: ConjunctionTester, rule: Conjunction, effort: int, most_negated: float, clock: Clock
) -> Iterator[Conjunction]:
    """Yield ever wider valid rules, each with no condition that this effort can drop."""

    def reach(chosen: Conjunction) -> tuple[int, int]:
        return tester.covered_by(chosen).sum(), tester.allowed[list(chosen)].all(axis=0).sum()

    def widest_valid(rules: Iterator[Conjunction]) -> Conjunction | None:
        ranked = sorted(rules, key=reach, reverse=True)
        return next((each for each in ranked if tester.is_valid(each, effort, clock)), None)

    while True:
        while (shorter := widest_valid(_shorter(rule))) is not None:
            rule = shorter
        yield rule
        if (looser := widest_valid(_looser(tester, rule, most_negated))) is None:
            return
        rule = looser


def _shorter(rule: Conjunction) -> Iterator[Conjunction]:
    return (rule - {each} for each in sorted(rule))


def _looser(
    tester: ConjunctionTester, rule: Conjunction, most_negated: float
) -> Iterator[Conjunction]:
    for each in sorted(rule):
        for other in np.flatnonzero(tester.columns == tester.columns[each]).tolist():
            wider = rule - {each} | {other}
            is_wider = tester.implies(rule, wider) and not tester.implies(wider, rule)
            if is_wider and tester.is_negated[list(wider)].sum() <= most_negated:
                yield wider
