"""The space that a proof covers: pieces of columns, and rows, boxes and regions made of them.

The table's ranges are cut into pieces, on each of which every condition is simply true or false.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.engine.arrays import Flags, Floats
from trepan.errors import TrepanError
from trepan.network.network import ColumnEffect, Network, at_most, margin_network, tolerance_of
from trepan.network.prover.clock import Clock
from trepan.tree.conditions import Condition, Value, value_text
from trepan.tree.rules import Path

Indices = NDArray[np.intp]

WORK_BETWEEN_TICKS = 40_000_000
"""In multiplications: a few hundredths of a second."""

_NEVER = -(2**20)

_MOST_CELLS, _MOST_ROWS, _FEWEST_ROWS = 2_000_000, 20_000, 100
_MOST_WORK = 50 * WORK_BETWEEN_TICKS


@dataclass(frozen=True, eq=False)
class PieceRows:
    """Real or made-up rows, as each cell's piece and number. The arrays are rows by columns."""

    pieces: Indices
    numbers: Floats
    """0 where the piece is a single cell."""

    def __len__(self) -> int:
        return len(self.pieces)

    def __getitem__(self, chosen: Any) -> "PieceRows":
        return PieceRows(self.pieces[chosen], self.numbers[chosen])

    def __add__(self, others: "PieceRows") -> "PieceRows":
        return PieceRows(
            np.vstack([self.pieces, others.pieces]), np.vstack([self.numbers, others.numbers])
        )


class Pieces:
    """Every column's pieces, side by side. A piece is a cell, or the numbers `low` to `high`.

    It adds `base + number * slope` to the first sums of `network`, whose outputs are the margins
    of `label`.
    """

    def __init__(self, network: Network, label: Value, conditions: Iterable[Condition]) -> None:
        self.label, self.tolerance = label, tolerance_of(network)
        self.network = network = margin_network(network, label)
        on: dict[str, list[Condition]] = {name: [] for name in network.columns}
        for condition in conditions:
            if condition.column not in on:
                raise TrepanError(
                    f'The rule tests "{condition.column}", which the model is not given. '
                    "Grow the tree on the model's own columns."
                )
            on[condition.column].append(condition)
        self.cells: list[Value | None] = []
        """A piece's cell, or the lowest of its numbers."""
        self.of_column: dict[str, slice] = {}
        ends, bases, slopes, is_span, is_whole = [], [], [], [], []
        for each in network.inputs:
            start, cuts = len(self.cells), list(_cut(each, on[each.column]))
            self.cells += [*each.cells, *(low for low, _ in cuts)]
            self.of_column[each.column] = slice(start, len(self.cells))
            ends += [(0.0, 0.0)] * len(each.cells) + cuts
            is_span += [False] * len(each.cells) + [True] * len(cuts)
            is_whole += [bool(each.span and each.span.is_whole)] * (len(self.cells) - start)
            bases.append(each.effects)
            slopes.append(np.zeros_like(each.effects))
            if each.span:
                bases.append(np.tile(each.span.offset, (len(cuts), 1)))
                slopes.append(np.tile(each.span.slope, (len(cuts), 1)))
        self.low, self.high = np.array(ends, np.float64).T
        self.base, self.slope = np.vstack(bases), np.vstack(slopes)
        self.is_span, self.is_whole = np.array(is_span), np.array(is_whole)
        self.slices = list(self.of_column.values())
        self.starts = np.array([part.start for part in self.slices])
        self.column = np.repeat(np.arange(len(self.slices)), np.diff([*self.starts, len(self)]))
        self.work_of_a_point = network.widths[0] + sum(a * b for a, b in pairwise(network.widths))

    def __len__(self) -> int:
        return len(self.cells)

    def meeting(self, condition: Condition) -> Flags:
        """The pieces of the condition's column that meet it. It must be among those cut by."""
        part = self.of_column[condition.column]
        meets = np.zeros(len(self), bool)
        meets[part] = [condition.holds(cell) for cell in self.cells[part]]
        return meets

    def allowed_by(self, condition: Condition) -> Flags:
        """Return the pieces that meet the condition, and all pieces of the other columns."""
        allowed, part = np.ones(len(self), bool), self.of_column[condition.column]
        allowed[part] = self.meeting(condition)[part]
        return allowed

    def points_of(self, rows: pd.DataFrame) -> PieceRows:
        """Return a table's rows as pieces and numbers."""
        places, numbers = zip(
            *(_located(each, rows[each.column]) for each in self.network.inputs), strict=True
        )
        return self._placed(np.column_stack(places), np.column_stack(numbers))

    def points_from(self, points: PieceRows, cut: "Pieces") -> PieceRows:
        """The same rows, which were given in the pieces of another cut of the same network."""
        places = np.where(cut.is_span[points.pieces], -1, points.pieces - cut.starts)
        return self._placed(places, points.numbers)

    def _placed(self, places: Indices, numbers: Floats) -> PieceRows:
        pieces = self.starts + places
        for at, (each, part) in enumerate(zip(self.network.inputs, self.slices, strict=True)):
            if each.span:
                first = part.start + len(each.cells)
                passed = np.searchsorted(self.low[first + 1 : part.stop], numbers[:, at], "right")
                pieces[:, at] = np.where(places[:, at] < 0, first + passed, pieces[:, at])
        return PieceRows(pieces, numbers)

    def cells_of(self, point: PieceRows) -> tuple[tuple[str, Value | None], ...]:
        """Return the first row of `point` as pairs of a column's name and its cell."""

        def cell(piece: int, number: float) -> Value | None:
            if not self.is_span[piece]:
                return self.cells[piece]
            return int(number) if self.is_whole[piece] and abs(number) < 2**63 else number

        cells = map(cell, point.pieces[0].tolist(), point.numbers[0].tolist())
        return tuple(zip(self.network.columns, cells, strict=True))

    def effects(self, pieces: Indices, numbers: Floats) -> Floats:
        """Return what each piece, at its number, adds to the first layer's sums."""
        return self.base[pieces] + numbers[..., None] * self.slope[pieces]

    def first_sums(self, points: PieceRows) -> Floats:
        """Return the first layer's sums for each row."""
        sums = np.tile(self.network.biases, (len(points), 1))
        for pieces, numbers in zip(points.pieces.T, points.numbers.T, strict=True):
            sums += self.effects(pieces, numbers)
        return sums

    def least_margins(self, points: PieceRows, clock: Clock) -> Floats:
        """Return each row's smallest margin for `label`, ticking the clock between batches."""
        margins = np.empty(len(points))
        for part in batches(len(points), work_of_a_row(self.network), clock):
            margins[part] = self.least_margin_from(self.first_sums(points[part]))
        return margins

    def least_margin_from(self, first_sums: Floats) -> Floats:
        """Return the smallest margin for `label`, from the first layer's sums."""
        return np.asarray(self.network.sums_from(first_sums)[-1].min(axis=-1))


def work_of_a_row(network: Network) -> int:
    """Return roughly how many multiplications it takes to run one row."""
    widths = network.widths
    return (10 * widths[0] + 200) * len(network.inputs) + sum(a * b for a, b in pairwise(widths))


def batches(count: int, work_of_one: int, clock: Clock) -> Iterator[slice]:
    """Yield slices of `count` items that are each short work, and tick the clock before each."""
    size = max(1, WORK_BETWEEN_TICKS // work_of_one)
    for start in range(0, count, size):
        clock.tick()
        yield slice(start, start + size)


def number_after(numbers: Any, is_whole: Any) -> Any:
    """Return the next float above each number, or the next whole number."""
    # Past 2⁵³, adding 1 leaves a number as it was.
    after = np.nextafter(numbers, math.inf)
    return np.where(is_whole, np.ceil(after), after)


def _located(each: ColumnEffect, cells: "pd.Series[Any]") -> tuple[Indices, Floats]:
    places, numbers = each.locate(cells)
    if span := each.span:
        held = numbers[places < 0]
        is_outside = held != (np.floor(held) if span.is_whole else held).clip(span.low, span.high)
        if is_outside.any():
            raise TrepanError(
                f'"{each.column}" holds {value_text(float(held[is_outside][0]))}, which is outside '
                "the ranges that the network was read with. Read the network with a table that "
                "has these rows too."
            )
    return places, numbers


def _cut(each: ColumnEffect, conditions: Sequence[Condition]) -> Iterator[tuple[float, float]]:
    if not (span := each.span):
        return
    # A special value is a cell of its own, and so leaves a hole among the numbers.
    holes = {float(cell) for cell in each.cells if cell is not None}
    named = holes | {float(v) for c in conditions for v in c.named if isinstance(v, int | float)}
    thresholds = {end for condition in conditions for end in condition.thresholds}
    ends = {*thresholds, *named, *(math.nextafter(value, -math.inf) for value in named)}
    low = span.low
    for end in [*sorted(end for end in ends if span.low <= end < span.high), span.high]:
        high = float(math.floor(end)) if span.is_whole else end
        if low < high or (low == high and low not in holes):
            yield low, high
        low = float(number_after(end, span.is_whole))


@dataclass(frozen=True, eq=False)
class Boxes:
    """Parts of a region, as the pieces and ranges left in each. The arrays are pieces by boxes."""

    alive: Flags
    low: Floats
    high: Floats
    shares: Floats
    """Of the region, taking each split as even."""

    def __len__(self) -> int:
        return len(self.shares)

    def __getitem__(self, chosen: Any) -> "Boxes":
        low, high = self.low[:, chosen], self.high[:, chosen]
        return Boxes(self.alive[:, chosen], low, high, self.shares[chosen])

    def __add__(self, others: "Boxes") -> "Boxes":
        return Boxes(
            np.hstack([self.alive, others.alive]),
            np.hstack([self.low, others.low]),
            np.hstack([self.high, others.high]),
            np.hstack([self.shares, others.shares]),
        )


@dataclass(frozen=True, eq=False)
class Region:
    """The rows that meet a rule: their pieces are allowed, and their counts meet each test's need.

    A test that is failed is one whose counts and need are negative.
    """

    pieces: Pieces
    allowed: Flags
    counts: Indices
    """A line for each test, and an entry for each piece."""
    needs: Indices

    @staticmethod
    def of(pieces: Pieces, path: Path) -> "Region":
        """Return the region of the rows that take a path."""
        counts = np.zeros((len(path), len(pieces)), np.intp)
        for line, (test, is_passed) in zip(counts, path, strict=True):
            line += sum(map(pieces.meeting, test.conditions)) * (1 if is_passed else -1)
        needs = np.array([test.m if is_passed else 1 - test.m for test, is_passed in path], np.intp)
        return Region(pieces, np.ones(len(pieces), bool), counts, needs)._simplified()

    def within(self, allowed: Flags) -> "Region":
        """Return the part of it that has only the `allowed` pieces."""
        return Region(self.pieces, self.allowed & allowed, self.counts, self.needs)._simplified()

    @property
    def is_empty(self) -> bool:
        """Whether no row can be in it, as far as its tests show one at a time."""
        return not np.logical_or.reduceat(self.allowed, self.pieces.starts).all()

    @property
    def box(self) -> Boxes:
        """One box that holds the whole region."""
        pieces = self.pieces
        return Boxes(self.allowed[:, None], pieces.low[:, None], pieces.high[:, None], np.ones(1))

    def holds(self, points: PieceRows) -> Flags:
        """Return whether each row lies in the region."""
        holds = self.allowed[points.pieces].all(axis=1)
        for counts, need in zip(self.counts, self.needs, strict=True):
            holds &= counts[points.pieces].sum(axis=1) >= need
        return np.asarray(holds)

    def trimmed(self, boxes: Boxes) -> Boxes:
        """Drop the pieces with which a test cannot be met, and the boxes that have no others."""
        alive, pieces = boxes.alive, self.pieces
        while len(self.needs):
            counts = np.where(alive, self.counts[..., None], _NEVER)
            best = np.maximum.reduceat(counts, pieces.starts, axis=1)
            slack = best.sum(axis=1, keepdims=True) - self.needs[:, None, None]
            before, alive = alive, alive & (counts >= (best - slack)[:, pieces.column]).all(axis=0)
            if np.array_equal(alive, before):
                break
        is_left = np.logical_or.reduceat(alive, pieces.starts).all(axis=0)
        return Boxes(alive, boxes.low, boxes.high, boxes.shares)[is_left]

    def _simplified(self) -> "Region":
        """The tests on one column, and others that leave no choice, are now in `allowed` alone."""
        if not len(box := self.trimmed(self.box)):
            return Region(self.pieces, self.allowed & False, self.counts[:0], self.needs[:0])
        counts = np.where(box.alive[:, 0], self.counts, -_NEVER)
        can_fail = np.minimum.reduceat(counts, self.pieces.starts, axis=1).sum(axis=1) < self.needs
        return Region(self.pieces, box.alive[:, 0], self.counts[can_fail], self.needs[can_fail])


def region_of(network: Network, label: Value, path: Path) -> Region:
    """Return the region of the rows on `path`, for proving that they get `label`."""
    conditions = (condition for test, _ in path for condition in test.conditions)
    return Region.of(Pieces(network, label, conditions), path)


def sample_of(rows: pd.DataFrame, network: Network, seed: int = 0) -> pd.DataFrame:
    """Return as many rows as a search has time to be guided by. No proof depends on which."""
    most = min(_MOST_ROWS, _MOST_CELLS // len(network.inputs), _affordable(network))
    return at_most(rows, most, seed)


def measurable(rows: pd.DataFrame, network: Network) -> pd.DataFrame:
    """Return the rows to count a coverage on: all, unless that takes over about a second."""
    return at_most(rows, _affordable(network))


def _affordable(network: Network) -> int:
    return max(_FEWEST_ROWS, _MOST_WORK // work_of_a_row(network))
