"""How one column's cells fall among the real rows at a node, by the model's answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from trepan.engine.arrays import native
from trepan.engine.levels import Levels
from trepan.engine.state import State
from trepan.tree.conditions import Value

MOST_CLASSES_APART = 6
MOST_CATEGORIES = 6
_BINS, _MOST_SINGLE_VALUES = 24, 36
_TAIL = 0.01

_Table = NDArray[np.float64]
"""By a column's levels: the `Counts`, and last the sum of the model's numbers, or NaN."""


class Counts(tuple[int, ...]):
    """The rows of each of `NodeRows.classes`, and last those of all other classes."""

    mean: float | None = None
    """Of the model's numbers, in a tree of numbers and if there are rows."""


def _counts(line: _Table) -> Counts:
    counts = Counts(map(int, line[:-1]))
    if sum(counts) and not math.isnan(line[-1]):
        counts.mean = float(line[-1]) / sum(counts)
    return counts


@dataclass(frozen=True)
class NumberHistogram:
    """A number column's rows in bins of equal width, by the model's class.

    Bin k holds edges[k] < cell ≤ edges[k + 1]. The outer bins hold the tails too.
    """

    edges: tuple[float, ...]
    counts: tuple[Counts, ...]
    lowest: float
    highest: float
    """The ends of what the bins stand for, without the tails."""
    tails: tuple[bool, bool]
    """Whether there are cells below `lowest`, and above `highest`."""
    single_values: bool
    """Each bin holds only the value at its upper edge."""
    whole_numbers: bool


@dataclass(frozen=True)
class Spread:
    """How one column's cells are distributed among the rows at a node."""

    bins: NumberHistogram | None
    """Of a number column's quantities, if any arrive."""
    named: dict[Value | None, Counts] = field(default_factory=dict)
    """Categories, special values and infinities. None stands for the empty cells."""
    others: tuple[int, Counts] | None = None
    """How many rarer ones are not in `named`, and their rows."""


class NodeRows:
    """The real rows used that arrive at a node of the state's tree. It asks no model."""

    def __init__(self, state: State, node_id: int) -> None:
        tree, self._encoding = state.snapshot.tree, state.setup.encoding
        self._rows = state.setup.real_rows
        for above, turn in tree.path_to(node_id):
            assert above.split
            passed = self._rows.passes(self._encoding.on_ranks(above.split.test))
            self._rows = self._rows.where(passed == turn)
        node, ledger = tree.nodes[node_id], state.growth.ledger
        counts = () if node.scatter else node.real_counts
        commonest = sorted(range(len(counts)), key=lambda at: -counts[at])[:MOST_CLASSES_APART]
        self.classes = sorted(at for at in commonest if counts[at])
        """Positions in the tree's classes. A tree of numbers has none."""
        places = {tree.classes[at]: place for place, at in enumerate(self.classes)}
        groups = [places.get(label, len(places)) for label in ledger.classes]
        labels = self._rows.labels
        self._groups = np.zeros_like(labels) if node.scatter else np.array(groups).take(labels)
        self._numbers = labels * (float(ledger.answer_of(1)) if node.scatter else math.nan)

    def spread(
        self, column: str, thresholds: Sequence[float] = (), wanted: Sequence[Value] = ()
    ) -> Spread:
        """Return a column's spread, with `thresholds` within the bins and `wanted` named."""
        position = self._encoding.positions[column]
        levels, width = self._encoding.levels[position], len(self.classes) + 1
        ranks, size = self._rows.ranks(position).astype(np.intp), len(levels.counts)
        rows = np.bincount(ranks * width + self._groups, minlength=size * width).reshape(-1, width)
        table = np.column_stack([rows, np.bincount(ranks, self._numbers, size)])
        is_binned = levels.is_quantity.copy()
        # A number that a condition names gets a bar of its own, and so does the other of two.
        is_named = np.isin(levels.numbers, wanted if levels.is_number else ())
        is_binned[: len(is_named)] &= ~(is_named | (len(is_named) == 2 and is_named.any()))
        quantities = np.flatnonzero(is_binned & rows.any(axis=1))
        bins = None
        if len(quantities):
            bins = _bins(levels.numbers[quantities], table[quantities], thresholds)
        return Spread(bins, *_named(levels, table, is_binned, wanted))


def _named(
    levels: Levels, table: _Table, is_binned: NDArray[np.bool_], wanted: Sequence[Value]
) -> tuple[dict[Value | None, Counts], tuple[int, Counts] | None]:
    totals = table[:, :-1].sum(axis=1)
    ranks = np.flatnonzero(~is_binned[: levels.missing])
    ranks = ranks[np.argsort(-totals[ranks], kind="stable")]
    values = dict(zip(ranks.tolist(), levels.bare_cells.take(ranks).tolist(), strict=True))
    present = [rank for rank in values if totals[rank]]
    common = set(present[: MOST_CATEGORIES + (len(present) == MOST_CATEGORIES + 1)])
    shown = {rank: value for rank, value in values.items() if rank in common or value in wanted}
    named: dict[Value | None, Counts] = {
        native(value): _counts(table[rank]) for rank, value in shown.items()
    }
    if levels.has_missing and totals[levels.missing]:
        named[None] = _counts(table[levels.missing])
    rest = [rank for rank in present if rank not in shown]
    return named, (len(rest), _counts(table[rest].sum(axis=0))) if rest else None


def _bins(
    numbers: NDArray[np.float64], table: _Table, thresholds: Sequence[float]
) -> NumberHistogram | None:
    shares = table[:, :-1].sum(axis=1).cumsum() / table[:, :-1].sum()
    whole = bool((numbers == np.rint(numbers)).all())
    marks = [each for each in thresholds if math.isfinite(each)]
    low, high = min([float(numbers[0]), *marks]), max([float(numbers[-1]), *marks])
    single = whole and high - low < _MOST_SINGLE_VALUES
    if not single:
        # One outlier would otherwise squeeze all other rows into a single bin.
        inner = [*numbers[shares.searchsorted([_TAIL, 1 - _TAIL])].tolist(), *marks]
        if 0 < max(inner) - min(inner) < (high - low) * 0.7:
            low, high = min(inner), max(inner)
    width = 1.0 if single else (high - low) / _BINS or abs(high) or 1.0
    if not math.isfinite(width) or low - width == low:
        return None
    # An edge lies on the threshold, so that no bin has rows from both of its sides.
    anchor = marks[0] if marks else high
    if whole:
        width, anchor = math.ceil(width), math.floor(anchor)
    steps = np.arange(math.ceil((low - anchor) / width) - 1, math.ceil((high - anchor) / width) + 1)
    edges = anchor + steps * float(width)
    counts = np.zeros((len(edges) - 1, table.shape[1]))
    np.add.at(counts, edges[1:-1].searchsorted(numbers), table)
    tails = bool(numbers[0] < low), bool(numbers[-1] > high)
    by_bin = tuple(map(_counts, counts))
    return NumberHistogram(
        tuple(edges.tolist()), by_bin, low, high, tails, whole and width == 1, whole
    )
