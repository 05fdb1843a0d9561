"""The search for rows that refute a rule, by changing one cell at a time to lower the margin."""

from contextlib import suppress

import numpy as np

from trepan.engine.arrays import Floats
from trepan.network.prover.clock import Clock, OutOfTime
from trepan.network.prover.regions import PieceRows, Pieces, Region, batches

_MOST_DIGITS = 17


class CellMoves:
    """All changes of one cell: to a category, or to one end of a piece of numbers."""

    def __init__(self, pieces: Pieces) -> None:
        wide = np.flatnonzero(pieces.low < pieces.high)
        self.pieces = np.concatenate([np.arange(len(pieces)), wide])
        self.numbers = np.concatenate([pieces.low, pieces.high[wide]])
        self.columns = pieces.column[self.pieces]

    def margins_after(self, region: Region, points: PieceRows, clock: Clock) -> Floats:
        """Return the margin after each move of each row, or infinity if it leaves the region."""
        pieces, margins = region.pieces, np.full((len(points), len(self.pieces)), np.inf)
        outside = ~region.allowed[points.pieces]
        is_open = region.allowed[self.pieces] & (
            outside.sum(axis=1, keepdims=True) == outside[:, self.columns]
        )
        for counts, need in zip(region.counts, region.needs, strict=True):
            held = counts[points.pieces]
            spare = held.sum(axis=1, keepdims=True) - need
            is_open &= spare >= held[:, self.columns] - counts[self.pieces]
        effects = pieces.effects(points.pieces, points.numbers)
        without = pieces.network.biases + effects.sum(axis=1, keepdims=True) - effects
        rows, moves = np.nonzero(is_open)
        for part in batches(len(rows), pieces.work_of_a_point + 40 * effects.shape[2], clock):
            row, move = rows[part], moves[part]
            added = pieces.effects(self.pieces[move], self.numbers[move])
            margins[row, move] = pieces.least_margin_from(without[row, self.columns[move]] + added)
        return margins

    def descended(
        self, region: Region, points: PieceRows, clock: Clock, *, until_refuted: bool = False
    ) -> tuple[PieceRows, Floats]:
        """Where the rows end up, lowest first, and their margins. A step may bring one inside."""
        tolerance, points = region.pieces.tolerance, points[np.arange(len(points))]
        margins = np.where(region.holds(points), region.pieces.least_margins(points, clock), np.inf)
        moving = np.arange(len(points))
        while len(moving) and not (until_refuted and margins.min() < -tolerance):
            after = self.margins_after(region, points[moving], clock)
            best, lowest = after.argmin(axis=1), after.min(axis=1)
            gains = lowest < margins[moving] - tolerance
            moving, best = moving[gains], best[gains]
            points.pieces[moving, self.columns[best]] = self.pieces[best]
            points.numbers[moving, self.columns[best]] = self.numbers[best]
            margins[moving] = lowest[gains]
        order = np.argsort(margins, kind="stable")[: np.isfinite(margins).sum()]
        return points[order], margins[order]


def rounded(pieces: Pieces, point: PieceRows, clock: Clock) -> PieceRows:
    """Return a refuting row with as few digits as still refute: 32,001, not 32,000.000000004."""
    point = point[[0]]
    sums = pieces.first_sums(point)[0]
    with suppress(OutOfTime):
        for column, piece in enumerate(point.pieces[0]):
            exact, low, high = point.numbers[0, column], pieces.low[piece], pieces.high[piece]
            if pieces.is_whole[piece] or low == high:
                continue
            clock.tick()
            numbers = _ever_closer(float(exact), low, high)
            moved = sums + (numbers - exact)[:, None] * pieces.slope[piece]
            if (refutes := pieces.least_margin_from(moved) < -pieces.tolerance).any():
                point.numbers[0, column], sums = numbers[refutes][0], moved[refutes][0]
    return point


def _ever_closer(exact: float, low: float, high: float) -> Floats:
    """Numbers from `low` to `high`, each with one more digit of `exact`."""
    coarsest, numbers = 1 - int(np.floor(np.log10(high / 2 - low / 2 or high - low))), []
    for digits in range(coarsest, coarsest + _MOST_DIGITS):
        nearby = (round(exact + way * 10.0**-digits, digits) for way in (0, 1, -1))
        numbers.append(next((number for number in nearby if low <= number <= high), exact))
    return np.array(numbers)
