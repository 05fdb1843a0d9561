"""Builds one valid rule that covers many rows, a condition at a time.

It keeps the rows with the lowest leads that the rule still lets in, and adds the condition that
raises them most for the real rows that it loses.
"""

import numpy as np

from trepan.network.network import Floats
from trepan.network.prover.clock import Clock
from trepan.network.prover.descending import Moves
from trepan.network.prover.pieces import Flags, Points
from trepan.network.prover.regions import Region
from trepan.network.prover.trials import Chosen, Trials
from trepan.network.results import Outcome

_LOWEST_ROWS, _FRESH_ROWS = 12, 4
_COST_OF_TIGHTENING = 0.02


class Greedy:
    """`wanted` marks the rows that are worth covering. `length_cost` is a condition's price, as the
    logarithm of the coverage that one less is worth.
    """

    def __init__(
        self, trials: Trials, wanted: Flags, length_cost: float, most_negated: float, clock: Clock
    ) -> None:
        self._trials, self._wanted, self._clock = trials, wanted, clock
        self._length_cost, self._most_negated = length_cost, most_negated
        self._moves, self._random = Moves(trials.pieces), np.random.default_rng(0)

    def rule(self, effort: int) -> Chosen | None:
        trials, chosen, lowest = self._trials, Chosen(), self._trials.wanted[:0]
        while True:
            region = trials.region_with(chosen)
            lowest, leads = self._lowest(region, chosen, lowest)
            if leads[0] > trials.pieces.tolerance:
                if trials.is_valid(chosen, effort, self._clock):
                    return chosen
                if trials.outcomes.get(chosen) is Outcome.REFUTED:
                    lowest, leads = self._lowest(region, chosen, lowest)
            trials.remember(lowest[leads <= trials.pieces.tolerance])
            if (best := self._best_addition(region, chosen, lowest, leads)) is None:
                return None
            added = Chosen([best])
            chosen = added | {each for each in chosen if not trials.implies(added, Chosen([each]))}

    def _lowest(self, region: Region, chosen: Chosen, earlier: Points) -> tuple[Points, Floats]:
        trials = self._trials
        fresh = self._random.choice(np.flatnonzero(trials.covered_by(chosen)), _FRESH_ROWS)
        known = np.flatnonzero(trials.refuting_in(chosen))[:_FRESH_ROWS]
        starts = earlier + trials.refuting[known] + trials.wanted[np.unique(fresh)]
        points, leads = self._moves.descended(region, starts, self._clock)
        distinct = np.unique(leads, return_index=True)[1][:_LOWEST_ROWS]
        return points[distinct], leads[distinct]

    def _best_addition(
        self, region: Region, chosen: Chosen, lowest: Points, leads: Floats
    ) -> int | None:
        trials, tolerance = self._trials, self._trials.pieces.tolerance
        covered = trials.covered_by(chosen) & self._wanted
        kept = trials.covers[:, covered].sum(axis=1)
        is_open = (kept > 0) & ~trials.allowed[:, region.allowed].all(axis=1)
        if trials.is_negated[list(chosen)].sum() >= self._most_negated:
            is_open &= ~trials.is_negated
        # Where no row refutes the rule and yet no proof was found, more room makes one easier.
        goal = 2 * tolerance if leads[0] <= tolerance else 2 * leads[0] + 1
        short = leads < goal
        after = self._leads_with_each(region, lowest[short]).clip(leads[short], goal)
        gains = after.min(axis=1) - leads[0] + (after - leads[short]).mean(axis=1)
        costs = np.log(covered.sum() / np.maximum(kept, 1))
        is_tightening = np.isin(trials.columns, trials.columns[list(chosen)])
        costs += np.where(is_tightening, _COST_OF_TIGHTENING, self._length_cost)
        # Even with no gain in sight, shutting out the lowest row is a step forward.
        gains += tolerance * ~trials.met_by(lowest[:1])[:, 0]
        worth = np.where(is_open, gains / costs, 0)
        return int(worth.argmax()) if worth.max(initial=0) > 0 else None

    def _leads_with_each(self, region: Region, lowest: Points) -> Floats:
        """For each candidate and row, the lowest lead once the row's cell is made to meet it."""
        trials, moves = self._trials, self._moves
        after = moves.leads_after(region, lowest, self._clock)
        leads = np.empty((len(trials.candidates), len(lowest)))
        for column in np.unique(trials.columns):
            own, there = trials.columns == column, moves.columns == column
            meets = trials.allowed[own][:, None, moves.pieces[there]]
            leads[own] = np.where(meets, after[:, there], np.inf).min(axis=2)
        return leads
