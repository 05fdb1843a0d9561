"""The groups of rows that a column makes: bands of a number, or the commonest values."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from trepan.cells import codes_of, is_exactly, plain, quantities
from trepan.engine.arrays import Floats, Indices
from trepan.engine.levels import shortest_decimals
from trepan.tree.columns import Column
from trepan.tree.conditions import Comparison, Condition, bounds_on


def grouped(
    column: Column,
    cells: "pd.Series[Any]",
    *,
    bands: int = 4,
    most_values: int = 12,
    fewest_rows: int = 1,
) -> tuple[Indices, list[tuple[Condition, ...]]]:
    """Each row's group, and what defines each: bands, single values, then () for all the rest."""
    numbers = quantities(column, cells)
    on_scale = ~np.isnan(numbers)
    groups = np.full(len(cells), -1)
    groups[on_scale], definitions = _banded(column, numbers[on_scale], cells[on_scale], bands)
    rest = np.flatnonzero(~on_scale)
    codes, first, inverse, counts = np.unique(codes_of(cells.iloc[rest]), True, True, True)
    commonest = np.argsort(-counts, kind="stable")[:most_values]
    named = [at for at in commonest.tolist() if counts[at] >= fewest_rows and codes[at] >= 0]
    named += np.flatnonzero(codes < 0).tolist()
    numbering = np.full(len(codes), len(named))
    numbering[named] = np.arange(len(named))
    groups[rest] = len(definitions) + numbering[inverse]
    definitions += [(is_exactly(column.name, plain(c)),) for c in cells.iloc[rest[first[named]]]]
    if len(named) < len(codes):
        definitions.append(())
    return groups, definitions


def _banded(
    column: Column, numbers: Floats, cells: "pd.Series[Any]", bands: int
) -> tuple[Indices, list[tuple[Condition, ...]]]:
    name = column.name
    values, first, inverse, counts = np.unique(numbers, True, True, True)
    if len(values) <= bands + 2:
        return inverse, [(is_exactly(name, plain(cell)),) for cell in cells.iloc[first]]
    ends = counts.cumsum().searchsorted(np.arange(1, bands) / bands * len(numbers))
    ends = np.unique(ends.clip(max=len(values) - 2))
    cuts = shortest_decimals(values[ends], values[ends + 1])
    definitions = []
    for low, high in pairwise([-np.inf, *cuts.tolist(), np.inf]):
        bounds = bounds_on(name, low, high)
        special = [value for value in column.special_values if low < value <= high]
        definitions.append((*bounds, *(Condition(name, Comparison.IS_NOT, v) for v in special)))
    return cuts.searchsorted(numbers), definitions
