"""Tries conjunctions of candidate conditions, and remembers what it has learnt."""

import numpy as np
import pandas as pd

from trepan.network.network import Network
from trepan.network.prover.candidates import conditions_on, is_negated
from trepan.network.prover.clock import Clock
from trepan.network.prover.pieces import Flags, Pieces, Points
from trepan.network.prover.regions import Region, region_of
from trepan.network.prover.splitting import Splitting
from trepan.network.results import Outcome
from trepan.tree.conditions import Condition, Value
from trepan.tree.rules import Path, all_of

Chosen = frozenset[int]
"""Positions among the candidates. The rule is that they all hold, and the path too."""

LITTLE_EFFORT, EFFORT, GREAT_EFFORT = 6, 40, 160
"""The batches of boxes that a trial may take. Being work and not time, they let a slower machine
find the same rules, only later.
"""
_MOST_REFUTING_ROWS = 4_000


class Trials:
    """The rules are for the rows on `path`. Those of `rows` that get `label` there are wanted."""

    def __init__(
        self, network: Network, label: Value, path: Path, rows: pd.DataFrame, clock: Clock
    ) -> None:
        self._network, self._label, self._path = network, label, path
        self.outcomes: dict[Chosen, Outcome] = {}
        self._hard: list[tuple[Chosen, int]] = []
        plain = region_of(network, label, path)
        points = plain.pieces.points_of(rows)
        inside = plain.holds(points)
        leads, tolerance = plain.pieces.least_leads(points, clock), plain.pieces.tolerance
        wanted = inside & (leads > tolerance)
        if not wanted.any() and (leads[inside] >= -tolerance).any():
            # The rows that may be the class's are too close to call, and nothing more is tried.
            self.outcomes[Chosen()] = Outcome.UNDECIDED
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

    def met_by(self, points: Points) -> Flags:
        met = np.empty((len(self.candidates), len(points)), bool)
        for column in np.unique(self.columns):
            own = self.columns == column
            met[own] = self.allowed[own][:, points.pieces[:, column]]
        return met

    def remember(self, refuting: Points) -> None:
        refuting = refuting[:_MOST_REFUTING_ROWS]
        self.refuting = (refuting + self.refuting)[:_MOST_REFUTING_ROWS]
        self.lets_in = np.hstack([self.met_by(refuting), self.lets_in])[:, :_MOST_REFUTING_ROWS]

    def region_with(self, chosen: Chosen) -> Region:
        return self.region.within(np.asarray(self.allowed[list(chosen)].all(axis=0)))

    def covered_by(self, chosen: Chosen) -> Flags:
        return np.asarray(self.covers[list(chosen)].all(axis=0))

    def refuting_in(self, chosen: Chosen) -> Flags:
        return np.asarray(self.lets_in[list(chosen)].all(axis=0))

    def conditions(self, chosen: Chosen) -> tuple[Condition, ...]:
        return tuple(self.candidates[place] for place in sorted(chosen))

    def implies(self, chosen: Chosen, others: Chosen) -> bool:
        allowed = self.region.allowed & self.allowed[list(chosen)].all(axis=0)
        return bool(self.allowed[list(others)][:, allowed].all())

    def is_valid(self, chosen: Chosen, effort: int, clock: Clock) -> bool:
        clock.tick()
        if self.outcomes.get(chosen, Outcome.UNDECIDED) is Outcome.UNDECIDED:
            # A rule is seldom easier to prove than one that lies within it.
            if any(self.implies(within, chosen) for within, spent in self._hard if spent >= effort):
                return False
            self.outcomes[chosen] = outcome = self._outcome_of(chosen, effort, clock)
            self._hard += [(chosen, effort)] * (outcome is Outcome.UNDECIDED)
        return self.outcomes[chosen] is Outcome.PROVED

    def _outcome_of(self, chosen: Chosen, effort: int, clock: Clock) -> Outcome:
        if self.refuting_in(chosen).any():
            return Outcome.REFUTED
        # Cut at its own thresholds alone, a box has far fewer pieces.
        path = (*self._path, *all_of(self.conditions(chosen)))
        region = region_of(self._network, self._label, path)
        splitting = Splitting(region)
        splitting.go_on(clock, effort)
        if (row := splitting.counterexample) is not None:
            self.remember(self.pieces.points_from(row, pieces := region.pieces))
            is_clear = pieces.least_lead_from(pieces.first_sums(row))[0] < -pieces.tolerance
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
