"""Sorts a column's cells into a few bands: ranges of numbers, named values, and the empty cell."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from trepan.engine.arrays import Indices
from trepan.engine.bins import CATEGORY_BINS
from trepan.engine.levels import Levels
from trepan.models.child.predictor import plain
from trepan.readable.entropy import threshold_between
from trepan.tree.conditions import Comparison, Condition, Value, in_order, value_text

_RANGES = 4


@dataclass(frozen=True)
class ColumnBands:
    """The bands of one column.

    In order: the named values, the ranges or "any other", and the empty cell.
    """

    column: str
    is_number: bool
    named: tuple[Value, ...]
    """The commonest categories, or the special values."""
    cuts: tuple[float, ...]
    has_rest: bool
    """Whether some row had a cell that was neither named nor empty."""
    has_empty: bool

    @staticmethod
    def of(levels: Levels, cuts: tuple[float, ...] = ()) -> "ColumnBands":
        """Return the bands of a ranked column, with its numbers parted at `cuts`."""
        if levels.is_number:
            ranks = np.flatnonzero(levels.is_special)
        else:
            ranks = np.argsort(-levels.counts[: levels.missing], kind="stable")[:CATEGORY_BINS]
        named = tuple(plain(value) for value in levels.cells.iloc[ranks].tolist())
        has_rest = len(named) < levels.missing
        return ColumnBands(
            levels.column.name, levels.is_number, named, cuts, has_rest, levels.has_missing
        )

    @staticmethod
    def few(levels: Levels, most: int) -> "ColumnBands":
        """Return at most `most` values of a ranked column, or else four ranges of its numbers."""
        bands = ColumnBands.of(levels)
        if levels.missing <= most:
            values = levels.cells.iloc[: levels.missing].tolist()
            return replace(
                bands, named=tuple(in_order([_whole(plain(v)) for v in values])), has_rest=False
            )
        if not levels.is_number:
            return replace(bands, named=bands.named[: most - 1], has_rest=True)
        ordinary, cuts = ~levels.is_special, list[float]()
        cells = levels.numbers[ordinary].repeat(levels.counts[: levels.missing][ordinary])
        # Each takes its share of the rows that are left, since one value may hold most of them.
        for left in range(_RANGES, 1, -1):
            if len(cells) and cells[0] < cells[-1]:
                # The roundest number that is near.
                low, high = (cells[int(len(cells) * share / left)] for share in (0.9, 1.1))
                low = min(low, cells[cells < cells[-1]][-1])
                cuts.append(threshold_between(low, max(high, cells[cells > low][0])))
                cells = cells[cells > cuts[-1]]
        return replace(bands, cuts=tuple(cuts))

    @property
    def states(self) -> list[Value]:
        """Each band, briefly: its value, or words such as "> 28, ≤ 37"."""
        cuts, rest = [value_text(cut) for cut in self.cuts], ["(any other)"] * self.has_rest
        if cuts:
            between = (f"> {low}, ≤ {high}" for low, high in pairwise(cuts))
            rest = [f"≤ {cuts[0]}", *between, f"> {cuts[-1]}"]
        return [*self.named, *rest, *["(empty)"] * self.has_empty]

    def __len__(self) -> int:
        return len(self.named) + self.has_rest * (len(self.cuts) + 1) + self.has_empty

    def places(self, cells: "pd.Series[Any]") -> Indices:
        """Each cell's band. One past the last is for a kind of cell that was never seen."""
        rest = len(self.named) if self.has_rest else len(self)
        empty = len(self) - self.has_empty
        if not self.is_number:
            codes, found = pd.factorize(cells)
            known = {value: at for at, value in enumerate(self.named)}
            return np.array([*(known.get(plain(v), rest) for v in found.tolist()), empty])[codes]
        numbers = cells.to_numpy(np.float64, na_value=np.nan)
        places = rest + np.searchsorted(self.cuts, numbers)
        for at, special in enumerate(self.named):
            places[numbers == special] = at
        return np.where(np.isnan(numbers), empty, places)

    def texts(self, name: str) -> list[str]:
        """Each band in words, with the column under this name."""
        texts = [str(Condition(name, Comparison.IS, value)) for value in self.named]
        if self.cuts:
            cuts = [value_text(cut) for cut in self.cuts]
            between = (f"{low} < {name} ≤ {high}" for low, high in pairwise(cuts))
            ranges = [f"{name} ≤ {cuts[0]}", *between, f"{name} > {cuts[-1]}"]
            places = np.searchsorted(self.cuts, self.named).tolist()
            for at, text in enumerate(ranges):
                but = [value_text(v) for v, p in zip(self.named, places, strict=True) if p == at]
                texts.append(f"{text}, but not {' or '.join(but)}" if but else text)
        elif self.has_rest:
            texts.append(f"{name} has any other value" if self.named else f"{name} is not empty")
        return [*texts, f"{name} is empty"] if self.has_empty else texts


def _whole(value: Value) -> Value:
    return int(value) if isinstance(value, float) and value.is_integer() else value
