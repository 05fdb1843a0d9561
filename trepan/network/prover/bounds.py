"""Lower bounds on the margins in many boxes at once.

Interval propagation (Gallant, 1993) gives each unit's least and greatest sum. For a tighter bound,
each activation is replaced by a line under or over it, from the last layer back to the first. What
is left is a sum over the columns, whose least value is found column by column.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trepan.engine.arrays import Floats
from trepan.models.weights import Layer
from trepan.network.network import Activation
from trepan.network.prover.regions import WORK_BETWEEN_TICKS, Boxes, PieceRows, Pieces, Region

Interval = tuple[Floats, Floats]
"""The low and the high ends. Each has a line for each box, and an entry for each unit."""

_NARROW = 1e-9

_BLAME_ON_WEIGHTS = 0.3


def proved_by_intervals(region: Region) -> bool:
    """Return whether interval propagation alone shows every margin to be positive."""
    pieces = region.pieces
    return region.is_empty or bool(propagated(pieces, region.box)[-1][0].min() > pieces.tolerance)


def propagated(pieces: Pieces, boxes: Boxes) -> list[Interval]:
    """Return each layer's interval in each box. The last holds the margins."""
    intervals = [first_interval(pieces, effect_ranges(pieces, boxes))]
    for layer in pieces.network.later:
        intervals.append(interval_after(layer, pieces.network.activation, intervals[-1]))
    return intervals


def effect_ranges(pieces: Pieces, boxes: Boxes) -> Interval:
    """Return the interval that each column adds to the first sums. A category takes one value."""
    base, slope = pieces.base[:, None], pieces.slope[:, None]
    middle = base + slope * (boxes.low / 2 + boxes.high / 2)[..., None]
    radius = np.abs(slope) * np.where(boxes.alive, boxes.high / 2 - boxes.low / 2, 0)[..., None]
    radius += np.where(boxes.alive, 0, -np.inf)[..., None]
    return least_by_column(pieces, middle - radius), -least_by_column(pieces, -middle - radius)


def least_by_column(pieces: Pieces, values: Floats) -> Floats:
    """Return the least of `values` among each column's pieces."""
    # Several times quicker than reduceat, which would run along the short axis.
    return np.array([values[part].min(axis=0) for part in pieces.slices])


def first_interval(pieces: Pieces, ranges: Interval) -> Interval:
    """Return the interval of the first layer's sums, from the columns' `effect_ranges`."""
    biases = pieces.network.biases
    return biases + ranges[0].sum(axis=0), biases + ranges[1].sum(axis=0)


def interval_after(layer: Layer, activation: Activation, before: Interval) -> Interval:
    """Return the interval of a layer's sums, from that of the layer before."""
    low, high = map(activation.of, before)
    middle = (low + high) / 2 @ layer.weights + layer.biases
    radius = (high - low) / 2 @ np.abs(layer.weights)
    return middle - radius, middle + radius


class Affine(NamedTuple):
    """The function `slope * x + offset`, for each unit."""

    slope: Floats
    offset: Floats


def lines_around(activation: Activation, low: Floats, high: Floats) -> tuple[Affine, Affine]:
    """Return a line under the activation and one over it, from `low` to `high`."""
    zeros = np.zeros_like(low)
    match activation:
        case Activation.IDENTITY:
            return Affine(zeros + 1, zeros), Affine(zeros + 1, zeros)
        case Activation.RELU:
            above, below = np.maximum(high, 0), np.maximum(-low, 0)
            chord = np.divide(above, above + below, out=zeros.copy(), where=above > 0)
            return Affine((above > below).astype(np.float64), zeros), Affine(chord, chord * below)
        case Activation.TANH:
            mirrored = _over_tanh(-high, -low)
            return Affine(mirrored.slope, -mirrored.offset), _over_tanh(low, high)
    # The logistic function is (1 + tanh(z / 2)) / 2.
    under, over = (
        Affine(line.slope / 4, (1 + line.offset) / 2)
        for line in lines_around(Activation.TANH, low / 2, high / 2)
    )
    return under, over


def _over_tanh(low: Floats, high: Floats) -> Affine:
    """The slope is a good guess. The offset is the least that serves for it, whatever it is."""
    # About where a line from the low end touches the curve.
    end = np.where(low < 0, np.minimum(high, np.arcsinh(-low) / 2), high)
    rise, run = np.tanh(end) - np.tanh(low), end - low
    slope = np.divide(rise, run, out=1 - np.tanh(low) ** 2, where=run > _NARROW).clip(0, 1)
    with np.errstate(divide="ignore"):
        touching = np.arccosh(1 / np.sqrt(slope)).clip(low, high)
    # The curve is farthest above a line at an end, or where its concave half has the same slope.
    return Affine(slope, np.max([np.tanh(z) - slope * z for z in (low, high, touching)], axis=0))


Relaxation = tuple[Affine, Affine]


class Trace(NamedTuple):
    """A linear lower bound: each sum is at least `weights` times the effects, plus `constant`."""

    weights: Floats
    constant: Floats
    pulls: list[Floats]
    """The weights on each hidden layer's activations on the way."""


def traced_back(pieces: Pieces, lines: list[Relaxation], sums: Floats, boxes: int) -> Trace:
    """Trace weighted `sums` of the layer after the last of `lines` back to the columns."""
    weights, constant, pulls = sums[None], np.zeros((boxes, len(sums))), []
    for layer, (under, over) in reversed(list(zip(pieces.network.later, lines, strict=False))):
        constant += weights @ layer.biases
        pull = _times(weights, layer.weights.T)
        up, down = np.maximum(pull, 0), np.minimum(pull, 0)
        constant += (up @ under.offset[..., None] + down @ over.offset[..., None])[..., 0]
        weights = up * under.slope[:, None]
        weights += down * over.slope[:, None]
        pulls.append(np.broadcast_to(pull, weights.shape))
    weights = np.broadcast_to(weights, (boxes, *weights.shape[1:]))
    return Trace(weights, constant + weights @ pieces.network.biases, pulls[::-1])


def _times(stack: Floats, matrix: Floats) -> Floats:
    """One large product, where `@` would make a small one for each box."""
    return (stack.reshape(-1, len(matrix)) @ matrix).reshape(*stack.shape[:-1], -1)


def piece_values(pieces: Pieces, boxes: Boxes, weights: Floats) -> tuple[Floats, Floats]:
    """Return the least that each piece adds in each box and sum, and the slopes of numbers."""
    flat, spans = weights.reshape(-1, weights.shape[2]).T, pieces.is_span
    values = (pieces.base @ flat).reshape(len(pieces), *weights.shape[:2])
    slopes = (pieces.slope[spans] @ flat).reshape(spans.sum(), *weights.shape[:2])
    ends = np.where(slopes > 0, boxes.low[spans, :, None], boxes.high[spans, :, None])
    values[spans] += slopes * ends
    values[~boxes.alive] = np.inf
    return values, slopes


def priced(region: Region, values: Floats) -> tuple[Floats, Floats]:
    """Brings the m-of-n tests into the bound, as Lagrange's multipliers do.

    A row of the region has counts to spare, so taking them off at any price of 0 or more keeps the
    bound true. Each test's price in turn is set where the cheapest pieces just meet its need.
    """
    pieces, total = region.pieces, np.zeros(values.shape[1:])
    for counts, need in zip(region.counts, region.needs, strict=True):
        parts = [part for part in pieces.slices if counts[part].any()]
        floors, steps = 0, []
        for part in parts:
            levels = range(counts[part].min(), counts[part].max() + 1)
            # The least that the column adds while it counts at least this much.
            least = np.array([values[part][counts[part] >= level].min(axis=0) for level in levels])
            floors += levels[0]
            with np.errstate(invalid="ignore"):
                steps.append(np.diff(least, axis=0))
        costs = np.sort(np.concatenate(steps), axis=0)
        price = np.nan_to_num(costs[min(need - floors, len(costs)) - 1], nan=0, posinf=0)
        values = values - counts[:, None, None] * price
        total += need * price
    return values, total


@dataclass(frozen=True, eq=False)
class Bounds:
    """What `bounds_of` finds in each box."""

    intervals: list[Interval]
    """Those of the hidden layers."""
    least_margin: Floats
    """In each box, no row has a lower one."""
    suspects: PieceRows
    """The row of each box where the bound is lowest. It need not meet the rule."""
    blame: Floats
    """For each box and column, roughly what splitting there would add to the bound."""
    in_doubt: Boxes
    """Each box without the cells and numbers for which the bound already proves the rule."""


def work_of_a_box(pieces: Pieces) -> int:
    """Return roughly how many multiplications it takes to bound one box."""
    *hidden, margins = pieces.network.widths
    bounded = 2 * sum(hidden[1:]) if _is_narrow(pieces) else 0
    return (bounded + margins + 8) * _work_of_a_sum(pieces)


def bounds_of(region: Region, boxes: Boxes) -> Bounds:
    """Bound the margins in each box, and find where to look for a counterexample or to split."""
    pieces, each_box = region.pieces, np.arange(len(boxes))
    ranges = effect_ranges(pieces, boxes)
    intervals, lines = _layer_by_layer(pieces, boxes, first_interval(pieces, ranges))
    trace = traced_back(pieces, lines, np.eye(pieces.network.widths[-1]), len(boxes))
    values, slopes = piece_values(pieces, boxes, trace.weights)
    values, price = priced(region, values)
    least = least_by_column(pieces, values)
    margins = least.sum(axis=0) + trace.constant + price
    room = pieces.tolerance - margins - (values - least[pieces.column])
    margins = np.maximum(margins, intervals[-1][0])
    room[:, margins > pieces.tolerance] = -np.inf
    worst = (each_box, margins.argmin(axis=1))

    values, numbers = values[:, *worst], np.zeros(boxes.low.shape)
    spans = pieces.is_span
    numbers[spans] = np.where(slopes[:, *worst] > 0, boxes.low[spans], boxes.high[spans])
    chosen = np.array([part.start + values[part].argmin(axis=0) for part in pieces.slices])
    suspects = PieceRows(chosen.T, numbers[chosen, each_box].T)

    stakes = _stakes(pieces, intervals, lines, [pull[worst] for pull in trace.pulls])
    stakes += _BLAME_ON_WEIGHTS * np.abs(trace.weights[worst])
    blame = np.einsum("cbh,bh->bc", ranges[1] - ranges[0], stakes)
    return Bounds(
        intervals[:-1], margins[worst], suspects, blame, _in_doubt(pieces, boxes, room, slopes)
    )


def _in_doubt(pieces: Pieces, boxes: Boxes, room: Floats, slopes: Floats) -> Boxes:
    """`room` is how much more than its least a piece can add before the margin is sure."""
    is_open, spans = ~(room < 0), pieces.is_span
    low, high = boxes.low.copy(), boxes.high.copy()
    with np.errstate(all="ignore"):
        reach = np.nan_to_num(room[spans] / np.abs(slopes), nan=np.inf)
        from_high = np.where(slopes > 0, -np.inf, high[spans, :, None] - reach)
        from_low = np.where(slopes > 0, low[spans, :, None] + reach, np.inf)
    least = np.where(is_open[spans], from_high, np.inf).min(axis=2).clip(low[spans], high[spans])
    most = np.where(is_open[spans], from_low, -np.inf).max(axis=2).clip(least, high[spans])
    is_whole = pieces.is_whole[spans, None]
    low[spans] = np.where(is_whole, np.ceil(least), least)
    high[spans] = np.where(is_whole, np.floor(most), most)
    return Boxes(boxes.alive & is_open.any(axis=2), low, high, boxes.shares)


def _work_of_a_sum(pieces: Pieces) -> int:
    return 4 * pieces.work_of_a_point + len(pieces) * (pieces.network.widths[0] + 40)


def _is_narrow(pieces: Pieces) -> bool:
    """Whether there is time to bound each hidden unit in this way, and not only the margins."""
    return 2 * sum(pieces.network.widths[1:-1]) * _work_of_a_sum(pieces) < 4 * WORK_BETWEEN_TICKS


def _layer_by_layer(
    pieces: Pieces, boxes: Boxes, first: Interval
) -> tuple[list[Interval], list[Relaxation]]:
    network, intervals, lines = pieces.network, [first], []
    for layer in network.later:
        lines.append(lines_around(network.activation, *intervals[-1]))
        low, high = interval_after(layer, network.activation, intervals[-1])
        if layer is not network.later[-1] and _is_narrow(pieces):
            both_ways = np.vstack([np.eye(low.shape[1]), -np.eye(low.shape[1])])
            trace = traced_back(pieces, lines, both_ways, len(boxes))
            values, _ = piece_values(pieces, boxes, trace.weights)
            least, most = np.hsplit(least_by_column(pieces, values).sum(axis=0) + trace.constant, 2)
            low, high = np.maximum(low, least), np.minimum(high, -most)
        intervals.append((low, np.maximum(low, high)))
    return intervals, lines


def _stakes(
    pieces: Pieces, intervals: list[Interval], lines: list[Relaxation], pulls: list[Floats]
) -> Floats:
    """What the lines cost the bound, for each unit of width in a first sum's interval."""
    stakes = np.zeros_like(intervals[-1][0])
    hidden = zip(pieces.network.later, intervals, lines, pulls, strict=False)
    for layer, (low, high), (under, over), pull in reversed(list(hidden)):
        gap = (over.slope - under.slope) * (low + high) / 2 + over.offset - under.offset
        own = np.abs(pull) * gap / np.maximum(high - low, 1e-12)
        stakes = own + stakes @ np.abs(layer.weights).T * (over.slope + under.slope) / 2
    return stakes
