"""Turns a series of numbers into symbols, after Lawrence, Giles and Tsoi (1997)."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trepan.engine.arrays import Floats, Indices
from trepan.errors import TrepanError
from trepan.sequences.symbols import Events

SYMBOLS, WINDOW, MEMORY = ("A", "B", "C"), 4, 3
# Each day that is learnt from gives `MEMORY` sequences, and those have a limit too.
FEWEST_DAYS, MOST_DAYS = 100, 40_000
_USED_SHARE, _FURTHEST = 0.75, 4


class SymbolSeries(NamedTuple):
    """Each day's last symbols, with the direction of the next change. Level days are left out."""

    sequences: list[Events]
    labels: list[str]
    used: int
    """How many, from the first, may be learnt from."""
    shapes: Floats
    """Each symbol's typical window of changes."""
    is_relative: bool
    """Whether changes are of logarithms. They are differences where a value is not above 0."""


def symbol_series(values: Floats) -> SymbolSeries:
    """Name each window of changes by a self-organising map that sees only the earlier days."""
    if not FEWEST_DAYS <= len(values) <= MOST_DAYS:
        raise TrepanError(
            f"The series has {len(values):,} values, and needs {FEWEST_DAYS} to "
            f"{MOST_DAYS:,}. Give a longer or a shorter one."
        )
    is_relative = bool(values.min() > 0)
    changes = np.diff(np.log(values) if is_relative else values)
    first_unseen = int(_USED_SHARE * len(changes))
    if len(set(np.sign(changes[WINDOW + MEMORY : first_unseen])) - {0}) < 2:
        raise TrepanError("The series does not both rise and fall. Choose another column.")
    # One crash would otherwise take a symbol for itself.
    furthest = _FURTHEST * np.abs(changes[:first_unseen]).mean()
    windows = sliding_window_view(changes.clip(-furthest, furthest), WINDOW)
    shapes = _map_of(windows[: first_unseen - WINDOW + 1])
    symbols = [SYMBOLS[at] for at in _nearest(windows, shapes)]
    days = [day for day in range(WINDOW + MEMORY - 1, len(changes)) if changes[day]]
    if (used := sum(day < first_unseen for day in days)) == len(days):
        raise TrepanError("The last quarter of the series never changes. Leave those rows out.")
    sequences = [tuple(symbols[day - WINDOW - MEMORY + 1 : day - WINDOW + 1]) for day in days]
    labels = ["up" if changes[day] > 0 else "down" for day in days]
    return SymbolSeries(sequences, labels, used, shapes, is_relative)


def _nearest(windows: Floats, shapes: Floats) -> Indices:
    nearest: Indices = np.square(windows[:, None] - shapes).sum(axis=2).argmin(axis=1)
    return nearest


def _map_of(windows: Floats) -> Floats:
    """Kohonen's batch map, with its units in a line that starts from falling to rising."""
    places = np.arange(len(SYMBOLS))
    shapes: Floats = windows.mean() + np.outer(places - places.mean(), windows.std(axis=0) / 2)
    for reach in np.geomspace(1, 0.2, 20):
        pull = np.exp(-np.square((places[:, None] - _nearest(windows, shapes)) / reach) / 2)
        shapes = pull @ windows / pull.sum(axis=1, keepdims=True)
    return shapes
