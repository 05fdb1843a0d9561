"""Rows run through a network once, and all that the units' rules and the diagram need of that."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trepan.engine.arrays import Flags, Floats
from trepan.engine.levels import shortest_decimals
from trepan.errors import TrepanError
from trepan.network.network import ColumnEffect, Network, at_most, deciding_by
from trepan.network.units.results import Unit
from trepan.progress import Progress, unwatched
from trepan.tree.conditions import Value, within
from trepan.tree.rules import EVERYTHING, Clause, Span

_BANDS, _MOST_CATEGORIES, _MOST_NAMED = 12, 24, 8

MOST_USED, MOST_HELD_BACK = 3_000, 10_000
_FITTED, _FEWEST_FITTED, _MOST_SUMS = 4_000, 1_500, 12_000_000
_SWAPPED = 0.15
_BATCH_WORK = 20_000_000


@dataclass(frozen=True, eq=False)
class ColumnLevels:
    """A column cut into a few levels, so that any set of them is one readable condition.

    First the named cells. Then the bands of numbers, or one level for all rarer categories.
    """

    column: str
    named: tuple[Value | None, ...]
    cuts: tuple[float, ...]
    is_number: bool
    codes: NDArray[np.intp]
    """Each row's level."""
    effects: Floats
    """Levels by units: what the level's rows add to the first sums, on average."""
    spread: Floats
    """For each unit, the standard deviation of what the real rows add."""

    def clause(self, chosen: NDArray[np.bool_]) -> Clause | None:
        """Return the condition for exactly these levels, or None if it is too long to read."""
        named = list(zip(self.named, chosen, strict=False))
        inside = tuple(cell for cell, held in named if held and cell is not None)
        outside = tuple(cell for cell, held in named if not held and cell is not None)
        or_empty = any(cell is None and held for cell, held in named)
        rest = np.flatnonzero(chosen[len(named) :])
        if self.is_number and len(rest):
            if rest[-1] - rest[0] >= len(rest):
                return None
            ends = (None, *self.cuts, None)
            span: Span = (ends[rest[0]], ends[rest[-1] + 1])
            inside = tuple(cell for cell in inside if not within(float(cell), span))
            outside = tuple(cell for cell in outside if within(float(cell), span))
            return Clause(self.column, (span,), outside, inside, or_empty)
        all_named = len(chosen) == len(named)
        if len(rest) or (all_named and not self.is_number and len(outside) < len(inside)):
            clause = Clause(self.column, (EVERYTHING,), but=outside, or_empty=or_empty)
        else:
            clause = Clause(self.column, values=inside, or_empty=or_empty)
        return clause if len(clause.but + clause.values) <= _MOST_NAMED else None


def _column_levels(source: ColumnEffect, cells: "pd.Series[Any]", real: int) -> ColumnLevels:
    """Cut a column into levels. The first `real` cells are real, and the others repeat some."""
    places, numbers = source.locate(cells)
    counts = np.bincount(places[:real][places[:real] >= 0], minlength=len(source.cells))
    seen = np.flatnonzero(counts)
    kept = seen
    if not source.span:
        is_empty = np.array([source.cells[place] is None for place in seen])
        commonest = np.lexsort((-counts[seen], ~is_empty))[:_MOST_CATEGORIES]
        kept = np.sort(seen[commonest])
    level_of = np.full(len(source.cells) + 1, len(kept))
    level_of[kept] = np.arange(len(kept))
    codes, effects = level_of[places], [source.effects[kept]]
    # The real rows as groups, each with its size and its mean effect.
    sizes, means = counts[seen], source.effects[seen]
    cuts, within_span = np.zeros(0), 0.0
    if source.span and (is_ordinary := places < 0).any():
        span, ordinary = source.span, numbers[:real][is_ordinary[:real]]
        cuts = _cuts(ordinary)
        codes[is_ordinary] += np.searchsorted(cuts, numbers[is_ordinary])
        bands = np.searchsorted(cuts, ordinary)
        centres = np.bincount(bands, ordinary) / np.bincount(bands)
        effects.append(span.offset + centres[:, None] * span.slope)
        sizes = np.r_[sizes, len(ordinary)]
        means = np.vstack([means, span.offset + ordinary.mean() * span.slope])
        within_span = ordinary.var() * len(ordinary) / real * span.slope**2
    elif len(rare := np.setdiff1d(seen, kept)):
        effects.append(np.average(source.effects[rare], axis=0, weights=counts[rare])[None])
    means = means - means[0]
    variance = sizes @ (means - sizes @ means / real) ** 2 / real + within_span
    return ColumnLevels(
        source.column,
        tuple(source.cells[place] for place in kept),
        tuple(cuts.tolist()),
        source.span is not None,
        codes,
        np.vstack(effects),
        np.sqrt(variance),
    )


def _cuts(numbers: Floats) -> Floats:
    """Round thresholds near the quantiles, with rows in every band."""
    distinct = np.unique(numbers)
    if len(distinct) <= _BANDS:
        return shortest_decimals(distinct[:-1], distinct[1:])
    shares = np.r_[0.03, np.arange(1, _BANDS) / _BANDS, 0.97]
    lower = np.quantile(numbers, shares - 0.015, method="lower")
    upper = np.quantile(numbers, shares + 0.015, method="higher")
    lower = np.minimum(lower, distinct[-2])
    upper = np.maximum(upper, distinct[np.searchsorted(distinct, lower, side="right")])
    cuts = np.unique(shortest_decimals(lower, upper))
    _, first = np.unique(np.searchsorted(distinct, cuts, side="right"), return_index=True)
    return cuts[first]


@dataclass(frozen=True, eq=False)
class HeldBackPass:
    """The held-back rows, with their units' states and their classes."""

    rows: pd.DataFrame
    on: tuple[Flags, ...]
    """For each layer, rows by units."""
    labels: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class ForwardPass:
    """Every unit's sums on the rows that rules are fitted to, and each link's spread."""

    network: Network
    rows: pd.DataFrame
    """Those that rules are fitted to: `real` rows used, and then made-up ones."""
    real: int
    sums: tuple[NDArray[np.float32], ...]
    """For each layer, rows by units."""
    scores: Floats
    columns: tuple[ColumnLevels, ...]
    spreads: tuple[Floats, ...]
    """For each layer, sources by units: the standard deviation of what each adds to each sum."""
    swings: tuple[Floats, ...]
    """For each hidden unit, the spread of its activation, were that only its on or off level."""
    held_back: HeldBackPass

    @cached_property
    def labels(self) -> NDArray[np.intp]:
        """Each row's class, as a position among the network's."""
        return np.asarray(self.scores.argmax(axis=1))

    def sums_of(self, unit: Unit) -> NDArray[np.float32]:
        """Return the unit's weighted sum on each of `rows`."""
        return self.sums[unit.layer][:, unit.index]

    def unit(self, layer: int, index: int) -> Unit:
        """Return the unit at this place, counted from 0, or refuse a place that has none."""
        widths = self.network.widths
        if not (0 <= layer < len(widths) and 0 <= index < widths[layer]):
            raise TrepanError(
                f"The network has no unit {index} in layer {layer}. "
                f"Its layers have {widths} units, and both are counted from 0."
            )
        return Unit(layer, index, layer == len(widths) - 1)

    def stands_for(self, unit: Unit) -> Value | None:
        """Return the class for which an output speaks, if it speaks for one."""
        network = self.network
        outputs = network.widths[-1]
        is_usual = np.array_equal(deciding_by(outputs).weights, network.decision.weights)
        if not (unit.is_output and is_usual) or network.decision.biases.any():
            return None
        return network.classes[1 if outputs == 1 else unit.index]


def run_forward(
    network: Network, rows: pd.DataFrame, held_back: pd.DataFrame, progress: Progress = unwatched
) -> ForwardPass:
    """Run the rows used, some made-up ones and the `held_back` rows through the network."""
    if missing := [name for name in network.columns if name not in rows or name not in held_back]:
        raise TrepanError(
            f'The network needs the column "{missing[0]}", and these rows have none. '
            "Give rows of the table that it was read with."
        )
    if not len(rows):
        raise TrepanError("There are no rows to fit the units' rules to. Give at least one.")
    room = int(np.clip(_MOST_SUMS // sum(network.widths), _FEWEST_FITTED, _FITTED))
    real = at_most(rows[network.columns], min(MOST_USED, room))
    fitted = _with_made_up(real, room)
    sums = [np.empty((len(fitted), width), np.float32) for width in network.widths]
    scores = _run(network, fitted, sums, "Running the rows used through the network", progress)
    measured = at_most(held_back[network.columns], MOST_HELD_BACK)
    on = [np.empty((len(measured), width), np.bool_) for width in network.widths]
    labels = _run(network, measured, on, "Running the held-back rows", progress).argmax(axis=1)
    columns = []
    for done, each in enumerate(network.inputs):
        progress("Measuring the columns' effects", done / len(network.inputs))
        columns.append(_column_levels(each, fitted[each.column], len(real)))
    spreads = [np.array([column.spread for column in columns])]
    swings = []
    for before, layer in zip(sums, network.later, strict=False):
        progress("Measuring the units' effects", None)
        activations = network.activation.of(before[: len(real)].astype(np.float64))
        spreads.append(np.abs(layer.weights) * activations.std(axis=0)[:, None])
        swings.append(_swings(activations, before[: len(real)] > 0))
    return ForwardPass(
        network,
        fitted,
        len(real),
        tuple(sums),
        scores,
        tuple(columns),
        tuple(spreads),
        tuple(swings),
        HeldBackPass(measured, tuple(on), labels),
    )


def _swings(activations: Floats, on: Flags) -> Floats:
    """A level is the mean activation on the rows in that state, since a ReLU's is not 0 or 1."""
    high, low = (activations.sum(0, where=rows) / np.maximum(rows.sum(0), 1) for rows in (on, ~on))
    return np.asarray((high - low) * on.std(axis=0))


def _with_made_up(real: pd.DataFrame, total: int) -> pd.DataFrame:
    """Real rows with a few cells taken from others. A small table alone would be learnt by rote."""
    random, count = np.random.default_rng(0), total - len(real)
    parents = np.resize(random.permutation(len(real)), count)
    cells = {}
    for name in real.columns:
        donors = random.integers(len(real), size=count)
        taken = np.where(random.random(count) < _SWAPPED, donors, parents)
        cells[name] = real[name].iloc[np.r_[: len(real), taken]].reset_index(drop=True)
    return pd.DataFrame(cells)


def _run(
    network: Network,
    rows: pd.DataFrame,
    into: list[NDArray[np.float32]] | list[Flags],
    activity: str,
    progress: Progress,
) -> Floats:
    """Fills in each layer's sums, or its states, and gives the classes' scores."""
    scores = np.empty((len(rows), len(network.classes)))
    work = 4 * len(network.inputs) * network.widths[0]
    work += sum(layer.weights.size for layer in network.later) // 20
    batch = int(np.clip(_BATCH_WORK // work, 50, 2_000))
    for start in range(0, len(rows), batch):
        progress(activity, start / len(rows))
        here = slice(start, start + batch)
        sums = network.sums_from(network.first_sums(rows.iloc[here]))
        for kept, layer in zip(into, sums, strict=True):
            kept[here] = layer > 0 if kept.dtype == np.bool_ else layer
        scores[here] = sums[-1] @ network.decision.weights + network.decision.biases
    return scores
