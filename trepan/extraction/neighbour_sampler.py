"""Makes up rows that stay near real ones."""

import math
from collections.abc import Sequence

import numpy as np

from trepan.extraction.arrays import Indices, Ranks
from trepan.extraction.encoding import Encoding, RankTest, Unlabelled
from trepan.extraction.neighbours import nearest_rows
from trepan.progress import Progress
from trepan.tree.columns import Kind

SPREAD = 0.6
"""How far numbers move, in differences between two neighbours."""
BORROW = 0.4
"""The chance that a category, or a number that is mostly one value, comes from a neighbour."""
SWAP = 0.5
MOSTLY_ONE_VALUE = 0.3
_TRIES = 3


class NeighbourSampler:
    """Every cell that it draws is a value that the column really holds."""

    def __init__(self, encoding: Encoding, progress: Progress) -> None:
        self._encoding = encoding
        self._nearest = nearest_rows(encoding, progress)
        rows = encoding.real_count
        columns = sum(column.kind is not Kind.IGNORED for column in encoding.columns)
        # Few rows of many columns say little of where other rows may lie, so more cells roam.
        self._swap_chance = min(0.8, SWAP * math.sqrt(columns / rows))

    def draw(self, parents: Indices, rng: np.random.Generator) -> Unlabelled:
        """One made-up row from each of these real rows."""
        real, count = self._encoding.real, len(parents)
        first, second = self._neighbours_of(parents, rng), self._neighbours_of(parents, rng)
        stride = (SPREAD * rng.standard_normal(count)).astype(np.float32)
        ranks = real.take(parents, axis=1)
        for column, levels in enumerate(self._encoding.levels):
            if levels.column.kind is Kind.IGNORED:
                continue
            chance = rng.random(count, np.float32)
            if levels.is_number and levels.counts.max() <= MOSTLY_ONE_VALUE * real.shape[1]:
                ranks[column] = self._moved(column, ranks[column], first, second, stride)
            else:
                borrowing = np.flatnonzero(chance > 1 - BORROW)
                lenders = self._neighbours_of(parents.take(borrowing), rng)
                ranks[column, borrowing] = real[column].take(lenders)
            swapping = np.flatnonzero(rng.random(count, np.float32) < self._swap_chance)
            ranks[column, swapping] = rng.choice(real[column], len(swapping))
        return Unlabelled(ranks, parents)

    def draw_on_path(
        self, path: Sequence[RankTest], parents: Indices, count: int, rng: np.random.Generator
    ) -> Unlabelled:
        """Up to `count` rows that pass every test, drawn around the given real rows."""
        found: list[Unlabelled] = []
        arriving = 0.4
        for _ in range(_TRIES):
            drawn = self.draw(rng.choice(parents, math.ceil(1.2 * count / arriving)), rng)
            passed = np.ones(len(drawn), bool)
            for test in path:
                passed &= self._encoding.passes(test, drawn.ranks)
            found.append(drawn.take(np.flatnonzero(passed)[:count]))
            count -= len(found[-1])
            arriving = max(float(passed.mean()), 0.1)
            if not count:
                break
        return Unlabelled.joined(found)

    def _neighbours_of(self, rows: Indices, rng: np.random.Generator) -> Indices:
        width = self._nearest.shape[1]
        neighbours: Indices = self._nearest.take(rows * width + rng.integers(width, size=len(rows)))
        return neighbours

    def _moved(
        self, column: int, ranks: Ranks, first: Indices, second: Indices, stride: np.ndarray
    ) -> Ranks:
        """Ranks moved along the difference between two neighbours."""
        levels, real = self._encoding.levels[column], self._encoding.real[column]
        quantities = np.flatnonzero(levels.is_quantity)
        if not len(quantities):
            return ranks
        one, other = real.take(first), real.take(second)
        moved = ranks + stride * np.subtract(one, other, dtype=np.float32)
        landed: Ranks = np.rint(moved).clip(quantities[0], quantities[-1]).astype(np.uint16)
        if len(quantities) == len(levels.counts):
            return landed
        free = np.logical_and.reduce(
            [levels.is_quantity.take(r) for r in (ranks, one, other, landed)]
        )
        return np.where(free, landed, ranks)
