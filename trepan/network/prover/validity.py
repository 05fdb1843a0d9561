"""Validity interval analysis (Thrun, 1995).

Assume that a rival class wins. Linear programs then tighten each unit's interval, from the layers
before it and from those after it. If nothing is left, the assumption was false.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog

from trepan.engine.arrays import Floats
from trepan.network.network import Activation, sizes_of
from trepan.network.prover.bounds import Affine, bounds_of, lines_around, propagated
from trepan.network.prover.clock import Clock
from trepan.network.prover.regions import Region

# The solver cannot be cancelled from inside.
_SECONDS_A_PROGRAM = 0.4

# Past this many entries the solver would not finish one program in its time.
_LARGEST_PROGRAM = 2_000_000
_WORTHWHILE_SHRINKING = 0.99
MOST_SWEEPS = 20


@dataclass(frozen=True, eq=False)
class LinearProgram:
    """All x with `rows @ x <= limits`, `choices @ x == 1` and `low <= x <= high`."""

    rows: Floats
    limits: Floats
    choices: Floats
    low: Floats
    high: Floats

    def least(self, costs: Floats, clock: Clock) -> float:
        """No x has a lower `costs @ x`. It is −∞ where the solver gives up.

        The figure is worked out from the solver's multipliers, and holds however far off they are
        (Neumaier and Shcherbina, 2004).
        """
        clock.tick()
        ones = np.ones(len(self.choices))
        ends, options = np.column_stack([self.low, self.high]), {"time_limit": _SECONDS_A_PROGRAM}
        found = linprog(costs, self.rows, self.limits, self.choices, ones, ends, options=options)
        if not found.success:
            return -np.inf
        on_rows, on_choices = np.minimum(found.ineqlin.marginals, 0), found.eqlin.marginals
        left = costs - on_rows @ self.rows - on_choices @ self.choices
        at_ends = np.minimum(left * self.low, left * self.high).sum()
        return float(on_rows @ self.limits + on_choices.sum() + at_ends)

    def least_violation(self, clock: Clock) -> float:
        """Every x breaks some row by this much or more. Above 0, there is no solution."""
        farthest = np.maximum(np.abs(self.low), np.abs(self.high))
        most = (np.abs(self.rows) @ farthest + np.abs(self.limits)).max()
        loosened = LinearProgram(
            np.pad(self.rows, ((0, 0), (0, 1)), constant_values=-1),
            self.limits,
            np.pad(self.choices, ((0, 0), (0, 1))),
            np.append(self.low, 0),
            np.append(self.high, most),
        )
        return loosened.least(np.append(np.zeros(len(self.low)), 1), clock)


def proves(region: Region, clock: Clock, sweeps: int = MOST_SWEEPS) -> bool:
    """Return whether up to `sweeps` of tightening show that no rival can win in the region."""
    if region.is_empty:
        return True
    pieces = region.pieces
    least_margins = propagated(pieces, region.box)[-1][0][0]
    rivals = [
        int(at) for at in np.argsort(least_margins) if not least_margins[at] > pieces.tolerance
    ]
    hidden = sum(pieces.network.widths[:-1])
    if (5 * hidden + len(pieces)) * (2 * len(pieces) + hidden) > _LARGEST_PROGRAM:
        return not rivals
    return all(_Assumption(region, rival).is_impossible(clock, sweeps) for rival in rivals)


class _Assumption:
    """That a row of the region has no margin over one rival.

    The unknowns are a dummy for each piece, how far along each piece of numbers the row lies, and
    the activation of each hidden unit. A unit's sum is a line in them.
    """

    def __init__(self, region: Region, rival: int) -> None:
        self._region, self._rival = region, rival
        pieces, network, allowed = region.pieces, region.pieces.network, region.allowed
        wide = allowed & (pieces.low < pieces.high)
        sizes = [allowed.sum(), wide.sum(), *network.widths[:-1]]
        self._dummies, along, *self._activations = np.vsplit(
            np.eye(sum(sizes)), np.cumsum(sizes)[:-1]
        )
        self._along_own_piece = along - self._dummies[wide[allowed]]
        at_low = pieces.base + pieces.low[:, None] * pieces.slope
        across = (pieces.high - pieces.low)[:, None] * pieces.slope
        first = at_low[allowed].T @ self._dummies + across[wide].T @ along
        self._sums = [Affine(first, network.biases)] + [
            Affine(layer.weights.T @ before, layer.biases)
            for layer, before in zip(network.later, self._activations, strict=True)
        ]
        # Rounding alone must not leave the program without a solution. The tolerance of the margins
        # does not see to that: a unit that hardly counts towards them can have a far larger sum.
        self._slacks = [network.rounding * (size + 1) for size in sizes_of(network)]
        self._intervals = [
            (low[0], high[0]) for low, high in bounds_of(region, region.box).intervals
        ]

    def is_impossible(self, clock: Clock, sweeps: int) -> bool:
        if self._is_empty(clock):
            return True
        for _ in range(sweeps):
            before = self._width()
            for layer in reversed(range(len(self._intervals))):
                self._tighten(layer, clock)
                if self._is_empty(clock):
                    return True
            if self._width() >= _WORTHWHILE_SHRINKING * before:
                break
        return False

    def _width(self) -> float:
        return sum(float((high - low).sum()) for low, high in self._intervals)

    def _is_empty(self, clock: Clock) -> bool:
        return self._program().least_violation(clock) > self._region.pieces.tolerance

    def _tighten(self, layer: int, clock: Clock) -> None:
        (low, high), sums, pieces = self._intervals[layer], self._sums[layer], self._region.pieces
        under, over = lines_around(pieces.network.activation, low, high)
        # Where the two lines are one, the program already knows all about the unit.
        for unit in np.flatnonzero((under.slope != over.slope) | (under.offset != over.offset)):
            program, weights, bias = self._program(), sums.slope[unit], sums.offset[unit]
            least = bias + program.least(weights, clock) - pieces.tolerance
            most = bias - program.least(-weights, clock) + pieces.tolerance
            low[unit] = np.clip(least, low[unit], high[unit])
            high[unit] = np.clip(most, low[unit], high[unit])

    def _program(self) -> LinearProgram:
        region, pieces, margins = self._region, self._region.pieces, self._sums[-1]
        activation, rival = pieces.network.activation, [self._rival]
        rows: list[tuple[Floats, Floats]] = [
            (margins.slope[rival], pieces.tolerance - margins.offset[rival]),
            (-region.counts[:, region.allowed] @ self._dummies, -region.needs.astype(np.float64)),
            (self._along_own_piece, np.zeros(len(self._along_own_piece))),
        ]
        inputs = len(self._dummies) + len(self._along_own_piece)
        lows, highs = [np.zeros(inputs)], [np.ones(inputs)]
        hidden = zip(self._sums, self._activations, self._intervals, self._slacks, strict=False)
        for sums, units, (low, high), slack in hidden:
            under, over = lines_around(activation, low, high)
            if activation is Activation.RELU:
                # The other line under it is 0, which the unit's own bounds see to.
                under = Affine(np.ones(len(low)), under.offset)
            rows.append((sums.slope, high - sums.offset + slack))
            rows.append((-sums.slope, sums.offset - low + slack))
            for sign, line in ((1, over), (-1, under)):
                limit = sign * (line.slope * sums.offset + line.offset) + slack
                rows.append((sign * (units - line.slope[:, None] * sums.slope), limit))
            lows.append(activation.of(low))
            highs.append(activation.of(high))
        columns = np.arange(len(pieces.slices))[:, None] == pieces.column[region.allowed]
        return LinearProgram(
            np.vstack([matrix for matrix, _ in rows]),
            np.concatenate([limits for _, limits in rows]),
            columns @ self._dummies,
            np.concatenate(lows),
            np.concatenate(highs),
        )
