"""The values that a model has kept of its training inputs, held against a table's numbers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trepan.models.feeds import Scaling

Matrix = NDArray[np.float64]

FEWEST_ROWS = 10
_EXACT = 1e-5
_MOST_NEAR, _MOST_LINES = 50, 60


class Forest:
    """The upper nodes of some trees, with the training rows that each sent either way."""

    def __init__(self, trees: list[list[list[float]]]) -> None:
        sizes = [len(tree) for tree in trees]
        self._roots = np.cumsum([0, *sizes[:-1]])
        nodes = np.concatenate(trees)
        self._inputs, self._cuts, self._counts = nodes[:, 0].astype(int), nodes[:, 1], nodes[:, 5]
        self._ways = nodes[:, 2:5].astype(int) + np.repeat(self._roots, sizes)[:, None]
        self._splits = np.flatnonzero(self._inputs >= 0)
        self.n_splits = len(self._splits)

    def upper_cuts(self, position: int) -> Matrix:
        """One input's thresholds in the nodes that hold a good share of the rows."""
        is_large = self._counts > 0.15 * self._counts[self._roots].mean()
        return np.unique(self._cuts[(self._inputs == position) & is_large])

    def misfit(self, inputs: Matrix) -> float:
        """The mean chi-square between those shares and the shares of these rows."""
        with np.errstate(over="ignore"):
            cells = inputs.astype(np.float32)
        rows = np.tile(np.arange(len(inputs)), len(self._roots))
        nodes, arrived = np.repeat(self._roots, len(inputs)), np.zeros(len(self._counts))
        while len(nodes):
            values = cells[rows, self._inputs[nodes]]
            nodes = self._ways[nodes, (values > self._cuts[nodes]) + 2 * np.isnan(values)]
            arrived += np.bincount(nodes, minlength=len(arrived))
            going = self._inputs[nodes] >= 0
            rows, nodes = rows[going], nodes[going]
        left, right = self._ways[self._splits, :2].T
        theirs, ours = self._counts[left] + self._counts[right], arrived[left] + arrived[right]
        theirs, seen = np.maximum(theirs, 1e-9), np.maximum(ours, 1e-9)
        pooled = ((self._counts[left] + arrived[left] + 0.5) / (theirs + ours + 1)).clip(0.02, 0.98)
        squares = (self._counts[left] / theirs - arrived[left] / seen) ** 2
        return float(np.mean(squares / (pooled * (1 - pooled) * (1 / theirs + 1 / seen))))


class Landmarks(NamedTuple):
    """Values that lie within the range of one input in training."""

    values: Matrix
    are_cuts: bool = False
    """They are thresholds."""
    are_values: bool = False
    """Each is a value that the input had."""
    may_overshoot: bool = False
    """They are drawn from a mean and a spread, so the lowest may lie below every real value."""
    upper: Matrix | None = None
    """The thresholds of nodes with many rows, which lie between near neighbours."""

    @classmethod
    def of_moments(cls, mean: float, deviation: float) -> Landmarks:
        """Return the landmarks of an input that had this mean and deviation in training."""
        is_standard = abs(mean) < 0.2 and abs(deviation - 1) < 0.2
        return cls(mean + deviation * np.linspace(-1.5, 2, 15), may_overshoot=not is_standard)

    @classmethod
    def of_scale(cls, scale: Scaling) -> Landmarks:
        """Return the landmarks of the column that a saved scaler was fitted on."""
        if scale.method == "min-max":
            return cls(scale.centre + scale.spread * np.linspace(-1, 1, 9), may_overshoot=True)
        if scale.method == "standard":
            return cls.of_moments(scale.centre, scale.spread)
        return cls(np.empty(0))

    def distance(self, values: Matrix) -> float:
        """From 0, where they spread over these distinct values, to about 1 where they do not."""
        ranks = np.searchsorted(values, self.values) / max(len(values), 1)
        even = (np.arange(len(ranks)) + 0.5) / len(ranks)
        outside = np.mean((self.values < values[0]) | (self.values > values[-1]))
        # Thresholds are midpoints or values of the column, and stored rows are its values.
        halves = np.concatenate([values, (values[1:] + values[:-1]) / 2]).astype(np.float32)
        hits = np.isin(self.values.astype(np.float32), halves).mean() * (len(values) < 500)
        return float(np.abs(ranks - even).mean() + outside / 2 - hits / 4)

    def matching_scalings(
        self, values: Matrix, centre: float, spread: float, *, exactly: bool = False
    ) -> list[tuple[float, float]]:
        """The centres and spreads near these that put the landmarks on the column's values.

        Stored rows and XGBoost's thresholds are such values, and other thresholds lie midway
        between two. That gives the figures of the owner's training rows in place of the table's.
        Values in even steps fit in several ways, of which the nearest come first. With
        `exactly`, only these very figures are tried.
        """
        # LightGBM also splits at zero, wherever that lies.
        marks = self.upper if self.upper is not None and len(self.upper) > 5 else self.values
        marks = marks[(marks == 0) | (np.abs(marks) > 1e-30)]
        marks = marks[:: -(-len(marks) // 60) or 1]
        if not (self.are_cuts or self.are_values) or not len(marks) or len(values) < 2:
            return []
        grid = neighbours = values
        if not self.are_values:
            pairs = [(values[step:] + values[:-step]) / 2 for step in range(1, 5)]
            grid, neighbours = np.unique(np.concatenate(pairs).round(10)), pairs[0]
        lines = (
            np.array([[centre, spread]]) if exactly else _lines_through(marks, grid, centre, spread)
        )
        moved = np.hypot(lines[:, 0] - centre, lines[:, 1] - spread) / spread
        raw = lines[:, :1] + lines[:, 1:] * marks
        points = _nearest(grid, raw)
        hits, between_neighbours = (
            np.abs(raw - each) < _EXACT * spread for each in (points, _nearest(neighbours, raw))
        )
        merits = (1.5 * hits + 0.6 * between_neighbours).sum(axis=1)
        merits -= 3 * np.log1p(moved**2 / 0.003)
        # A few landmarks fit anywhere, unless the column has just a few values.
        enough = max(0.4 * len(marks), 4 if len(values) > 25 else 1)
        # A value that equals a threshold must fall on the side that it did in training.
        nudge = (-2e-6 if self.are_cuts and self.are_values else 1e-12) * spread
        found: dict[tuple[float, ...], tuple[float, float]] = {}
        for at in np.argsort(-merits)[:8]:
            if hits[at].sum() >= enough and merits[at] > merits.max() - 8:
                line = (centre, spread) if moved[at] < _EXACT else lines[at]
                if moved[at] >= _EXACT and hits[at].sum() > 2:
                    line = np.polyfit(marks[hits[at]], points[at, hits[at]], 1)[::-1]
                key = tuple((lines[at] / spread).round(4))
                found.setdefault(key, (float(line[0] + nudge), float(line[1])))
        return list(found.values())[:5]

    def are_foreign(self, column: Matrix) -> bool:
        """Whether the column is in other units, and has not just drifted."""
        column, marks = column[np.isfinite(column)], self.values
        values, counts = np.unique(column, return_counts=True)
        if len(column) < FEWEST_ROWS or len(values) < 2 or not len(marks):
            return False
        low, high, largest = values[0], values[-1], np.abs(marks).max()
        commonest = counts.max() / len(column)
        # Where most cells are equal, a few rows decide the size, and thresholds lie close to them.
        is_sparse = commonest > (0.5 if len(values) > 2 else 0.8)
        if is_sparse:
            is_larger = len(marks) > 2 and column.std() > 50 * largest
        else:
            first, middle, third = np.percentile(column, (25, 50, 75))
            leeway = 4 if len(marks) > 2 else 20 if largest <= 1 else 100
            # A column that has only shifted keeps its spread.
            size = largest if self.are_cuts or self.are_values else max(largest, 0.1)
            is_larger = abs(middle) > leeway * size and third - first > 3 * np.ptp(marks)
            # One with a long tail may shift past them all. They then lie in its bulk, seen from 0.
            is_larger &= not (low > largest and np.mean(column - low < np.median(marks)) > 0.1)
        if is_larger and largest > 0:
            # They may all fall between two values, such as 0 and the next.
            n_gaps = len(np.unique(np.searchsorted(values, marks)))
            is_crowded = n_gaps <= min(len(marks), len(values)) / 4
            is_outside = np.mean((marks < low) | (marks > high)) > 0.7
            return bool(is_crowded or is_outside or not self.are_cuts)
        if np.median(np.abs(marks)) > 5 * max(-low, high) and not is_sparse:
            return len(values) > 2 or not self.may_overshoot
        if low >= 0 and marks.min() < -0.05 and largest < 40 and not self.may_overshoot:
            # Standard scaling has left negative values, where the column has none.
            is_standard = abs(column.mean()) < 1 and 0.5 < column.std() < 2
            if (self.are_cuts or self.are_values) or not (is_standard or is_sparse):
                return bool(len(column) >= 30 and len(marks) >= 3 and np.mean(marks < low) > 0.15)
        return bool(
            marks.min() >= 0 and largest <= 1 and low >= 1 and not is_sparse and middle >= 2.5
        )


def _lines_through(marks: Matrix, grid: Matrix, centre: float, spread: float) -> Matrix:
    """This centre and spread, and those nearby that put two marks, and most others, on the grid."""

    def near(mark: float) -> Matrix:
        raw = mark * spread + centre
        place = int(np.searchsorted(grid, raw))
        points = grid[max(0, place - _MOST_NEAR) : place + _MOST_NEAR]
        return points[np.abs(points - raw) < (0.1 + 0.1 * abs(mark)) * spread]

    found = []
    # Either mark may lie between values that are not neighbours, so a few pairs are tried.
    for at in {0, len(marks) // 8, len(marks) // 4}:
        first, last = marks[at], marks[-1 - at]
        low, high = map(np.ravel, np.meshgrid(near(first), near(last) if last > first else [0]))
        spreads = (high - low) / (last - first) if last > first else np.full(len(low), spread)
        found.append(np.column_stack([low - first * spreads, spreads]))
    lines = np.vstack(found)
    lines = lines[np.abs(lines[:, 1] / spread - 1) < 0.3]
    raw = lines[:, :1] + lines[:, 1:] * marks[1 :: len(marks) // 5 + 1]
    hits = (np.abs(raw - _nearest(grid, raw)) < _EXACT * spread).sum(axis=1)
    moved = np.hypot(lines[:, 0] - centre, lines[:, 1] - spread) / spread
    return np.vstack([(centre, spread), lines[np.argsort(moved - hits)[:_MOST_LINES]]])


def _nearest(grid: Matrix, numbers: Matrix) -> Matrix:
    above = np.searchsorted(grid, numbers)
    lower, upper = grid.take(above - 1, mode="clip"), grid.take(above, mode="clip")
    return np.where(numbers - lower < upper - numbers, lower, upper)
