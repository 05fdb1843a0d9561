"""Linear programs whose answers do not rest on the solver's tolerances."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog

from trepan.network.network import Floats
from trepan.network.prover.clock import Clock

# The solver cannot be cancelled from inside.
_SECONDS_A_PROGRAM = 0.4


@dataclass(frozen=True, eq=False)
class Program:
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
        loosened = Program(
            np.pad(self.rows, ((0, 0), (0, 1)), constant_values=-1),
            self.limits,
            np.pad(self.choices, ((0, 0), (0, 1))),
            np.append(self.low, 0),
            np.append(self.high, most),
        )
        return loosened.least(np.append(np.zeros(len(self.low)), 1), clock)
