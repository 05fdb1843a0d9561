"""Proves a region part by part: a box whose bound falls short is split in two."""

from collections.abc import Callable

import numpy as np

from trepan.engine.arrays import Flags, Floats
from trepan.network.prover.bounds import bounds_of, work_of_a_box
from trepan.network.prover.clock import Clock
from trepan.network.prover.counterexamples import CellMoves
from trepan.network.prover.regions import (
    WORK_BETWEEN_TICKS,
    Boxes,
    PieceRows,
    Pieces,
    Region,
    number_after,
)

_MOST_BOXES = 128
_MOST_WAITING_PIECES = 5_000_000
_BATCHES_BETWEEN_DESCENTS, _DESCENTS = 6, 6
# Sharing out cells can take all the spread off a column, where cutting numbers only halves it.
_GAIN_FROM_CELLS = 2.5


class BranchAndBound:
    """Proves a region by halving each box whose bound falls short, or finds a counterexample.

    `refutes` has the last word on a row whose margin is no more than rounding.
    """

    def __init__(
        self, region: Region, refutes: Callable[[PieceRows], bool] = lambda _: True
    ) -> None:
        self.counterexample: PieceRows | None = None
        self._batches = 0
        self._given_up: list[float] = []
        """The shares of boxes that there was no room or no time to settle."""
        self._region, self._refutes = region, refutes
        self._waiting = [] if region.is_empty else [region.box]
        self._batch = int(
            np.clip(WORK_BETWEEN_TICKS // work_of_a_box(region.pieces), 1, _MOST_BOXES)
        )

    @property
    def is_proved(self) -> bool:
        """Whether every box has been proved, with no counterexample."""
        return not (self._waiting or self._given_up) and self.counterexample is None

    @property
    def share_proved(self) -> float:
        """The share of the region that is neither waiting nor given up."""
        waiting = sum(float(boxes.shares.sum()) for boxes in self._waiting)
        return max(0.0, 1 - waiting - sum(self._given_up))

    def go_on(self, clock: Clock, rounds: float = np.inf) -> None:
        """Split until it is proved or refuted, or for `rounds` batches. It can be resumed."""
        while self._waiting and self.counterexample is None and rounds > 0:
            clock.tick()
            self._split_a_batch(clock)
            rounds -= 1

    def _split_a_batch(self, clock: Clock) -> None:
        region, pieces, boxes = self._region, self._region.pieces, self._next_batch()
        bounds = bounds_of(region, boxes)
        # The worst come last, and so are taken next. Written so that a NaN proves nothing.
        order = np.argsort(-bounds.least_margin)
        order = order[~(bounds.least_margin[order] > pieces.tolerance)]
        if not len(order):
            return
        boxes, suspects = bounds.in_doubt[order], bounds.suspects[order]
        can_split = _splittable(pieces, boxes)
        is_one_row = can_split.sum(axis=1) == 0
        margins = pieces.least_margin_from(pieces.first_sums(suspects))
        doubtful = np.flatnonzero(region.holds(suspects) & ~(margins > pieces.tolerance))
        # Until the rows are judged, in which the time may run out.
        self._given_up.append(float(boxes.shares.sum()))
        for rank, place in enumerate(doubtful[np.argsort(margins[doubtful])]):
            if rank == 0 or is_one_row[place]:
                if self._is_refuted_by(suspects[[place]]):
                    return
                clock.tick()
        self._given_up.pop()
        blame = np.where(can_split, bounds.blame[order], -np.inf)
        blame[:, ~np.logical_or.reduceat(pieces.is_span, pieces.starts)] *= _GAIN_FROM_CELLS
        halves = region.trimmed(_halved(pieces, boxes[~is_one_row], blame[~is_one_row]))
        if len(halves):
            self._put_off(halves)
        # Last, since the time may run out in it, and by now no box can be lost.
        self._batches += 1
        if self._batches % _BATCHES_BETWEEN_DESCENTS == 0:
            lowest = suspects[np.argsort(margins)[:_DESCENTS]]
            found, margins = CellMoves(pieces).descended(region, lowest, clock, until_refuted=True)
            if len(found) and margins[0] <= pieces.tolerance:
                self._is_refuted_by(found[:1])

    def _put_off(self, boxes: Boxes) -> None:
        # Where margins are too close to call, no split helps, and the boxes would fill the memory.
        if len(self._waiting) * self._batch * len(boxes.alive) > _MOST_WAITING_PIECES:
            self._given_up.append(float(boxes.shares.sum()))
        else:
            self._waiting.append(boxes)

    def _is_refuted_by(self, row: PieceRows) -> bool:
        if self._refutes(row):
            self.counterexample = row
        return self.counterexample is not None

    def _next_batch(self) -> Boxes:
        """Depth first, so that few boxes wait."""
        boxes = self._waiting.pop()
        while self._waiting and len(boxes) < self._batch:
            boxes = self._waiting.pop() + boxes
        if len(boxes) > self._batch:
            self._waiting.append(boxes[: -self._batch])
        return boxes[-self._batch :]


def _splittable(pieces: Pieces, boxes: Boxes) -> Flags:
    choices = boxes.alive * (1 + (boxes.low < boxes.high))
    return np.asarray(np.add.reduceat(choices, pieces.starts).T > 1)


def _halved(pieces: Pieces, boxes: Boxes, blame: Floats) -> Boxes:
    """The column most to blame has its pieces shared out, or its one piece cut in the middle."""
    chosen = boxes.alive & (pieces.column[:, None] == blame.argmax(axis=1))
    count = chosen.sum(axis=0)
    is_first = chosen.cumsum(axis=0) <= count // 2
    shared, cut = chosen & (count > 1), chosen & (count == 1)
    is_whole = pieces.is_whole[:, None]
    middle = boxes.low / 2 + boxes.high / 2
    middle = np.where(is_whole, np.floor(middle), middle)
    # Between neighbouring floats the middle can round up, which would leave the box as it was.
    middle = np.where(middle < boxes.high, middle, boxes.low)
    lower_high = np.where(cut, middle, boxes.high)
    upper_low = np.where(cut, number_after(middle, is_whole), boxes.low)
    lower = Boxes(boxes.alive & ~(shared & ~is_first), boxes.low, lower_high, boxes.shares / 2)
    upper = Boxes(boxes.alive & ~(shared & is_first), upper_low, boxes.high, boxes.shares / 2)
    # Each box's halves stay side by side, in the order of the boxes.
    return (lower + upper)[np.arange(2 * len(boxes)).reshape(2, -1).T.ravel()]
