"""Bounds on the leads in many boxes at once, tighter than plain intervals.

Each activation is replaced by a line under or over it, from the last layer back to the first.
What is left is a sum over the columns, whose least value is found column by column.
"""

from dataclasses import dataclass

import numpy as np

from trepan.network.network import Floats
from trepan.network.prover.intervals import (
    Interval,
    effect_ranges,
    first_interval,
    least_by_column,
    through,
)
from trepan.network.prover.pieces import WORK_BETWEEN_TICKS, Pieces, Points
from trepan.network.prover.regions import Boxes, Region
from trepan.network.prover.relaxing import Line, lines_around


@dataclass(frozen=True, eq=False)
class Bounds:
    intervals: list[Interval]
    """Those of the hidden layers."""
    least_lead: Floats
    """In each box, no row has a lower one."""
    suspects: Points
    """The row of each box where the bound is lowest. It need not meet the rule."""
    blame: Floats
    """For each box and column, roughly what splitting there would add to the bound."""


def work_of_a_box(pieces: Pieces) -> int:
    *hidden, leads = pieces.network.widths
    bounded = 2 * sum(hidden[1:]) if _is_narrow(pieces) else 0
    return (bounded + leads + 8) * _work_of_a_sum(pieces)


def bounds_of(region: Region, boxes: Boxes) -> Bounds:
    pieces, network = region.pieces, region.pieces.network
    ranges = effect_ranges(pieces, boxes)
    intervals, lines = [first_interval(pieces, ranges)], []
    for layer in network.later:
        lines.append(lines_around(network.activation, *intervals[-1]))
        low, high = through(layer, network.activation, intervals[-1])
        if layer is not network.later[-1] and _is_narrow(pieces):
            both_ways = np.vstack([np.eye(low.shape[1]), -np.eye(low.shape[1])])
            least, most = np.hsplit(_least(pieces, boxes, lines, both_ways), 2)
            low, high = np.maximum(low, least), np.minimum(high, -most)
        intervals.append((low, np.maximum(low, high)))
    every_lead = np.eye(network.widths[-1])
    weights, constant, pulls = _traced_back(pieces, lines, every_lead, len(boxes))
    values, numbers = _piece_values(pieces, boxes, weights)
    values, price = _priced(region, values)
    leads = least_by_column(pieces, values).sum(axis=0) + constant + price
    leads = np.maximum(leads, intervals[-1][0])
    worst = (np.arange(len(boxes)), leads.argmin(axis=1))
    values, numbers = values[:, worst[0], worst[1]], numbers[:, worst[0], worst[1]]
    chosen = np.array([part.start + values[part].argmin(axis=0) for part in pieces.slices])
    suspects = Points(chosen.T, np.take_along_axis(numbers, chosen, axis=0).T)
    spread = ranges[1] - ranges[0]
    stakes = _stakes(pieces, intervals, lines, [pull[worst] for pull in pulls])
    blame = np.einsum("cbh,bh->bc", spread, stakes + 0.01 * np.abs(weights[worst]))
    return Bounds(intervals[:-1], leads[worst], suspects, blame)


def _work_of_a_sum(pieces: Pieces) -> int:
    return 4 * pieces.work_of_a_point + len(pieces) * (pieces.network.widths[0] + 40)


def _is_narrow(pieces: Pieces) -> bool:
    """Whether there is time to bound each hidden unit in this way, and not only the leads."""
    return 2 * sum(pieces.network.widths[1:-1]) * _work_of_a_sum(pieces) < 4 * WORK_BETWEEN_TICKS


def _least(pieces: Pieces, boxes: Boxes, lines: list[tuple[Line, Line]], sums: Floats) -> Floats:
    weights, constant, _ = _traced_back(pieces, lines, sums, len(boxes))
    values, _ = _piece_values(pieces, boxes, weights)
    return np.asarray(least_by_column(pieces, values).sum(axis=0) + constant)


def _traced_back(
    pieces: Pieces, lines: list[tuple[Line, Line]], sums: Floats, count: int
) -> tuple[Floats, Floats, list[Floats]]:
    """Weights on the columns' effects, and a constant, that together stay under each of `sums`.

    `sums` weigh the layer after the last of `lines`. The pulls are the weights on each hidden
    layer's activations on the way.
    """
    weights = np.broadcast_to(sums, (count, *sums.shape))
    constant, pulls = np.zeros(weights.shape[:2]), []
    for layer, (under, over) in reversed(list(zip(pieces.network.later, lines, strict=False))):
        constant += weights @ layer.biases
        pull = _times(weights, layer.weights.T)
        up, down = np.maximum(pull, 0), np.minimum(pull, 0)
        constant += (up @ under.offset[..., None] + down @ over.offset[..., None])[..., 0]
        weights = up * under.slope[:, None] + down * over.slope[:, None]
        pulls.append(pull)
    return weights, constant + weights @ pieces.network.biases, pulls[::-1]


def _times(stack: Floats, matrix: Floats) -> Floats:
    """One large product, where `@` would make a small one for each box."""
    return (stack.reshape(-1, len(matrix)) @ matrix).reshape(*stack.shape[:-1], -1)


def _piece_values(pieces: Pieces, boxes: Boxes, weights: Floats) -> tuple[Floats, Floats]:
    """For each piece, box and sum: the least that the piece adds, and at which of its numbers."""
    flat, shape = weights.reshape(-1, weights.shape[2]).T, (-1, *weights.shape[:2])
    values, spans = (pieces.base @ flat).reshape(shape), pieces.is_span
    numbers = np.zeros(values.shape)
    if spans.any():
        slopes = (pieces.slope[spans] @ flat).reshape(shape)
        ends = np.where(slopes > 0, boxes.low[spans, :, None], boxes.high[spans, :, None])
        values[spans] += slopes * ends
        numbers[spans] = ends
    values += np.where(boxes.alive, 0, np.inf)[..., None]
    return values, numbers


def _priced(region: Region, values: Floats) -> tuple[Floats, Floats]:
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


def _stakes(
    pieces: Pieces, intervals: list[Interval], lines: list[tuple[Line, Line]], pulls: list[Floats]
) -> Floats:
    """What the lines cost the bound, for each unit of width in a first sum's interval."""
    stakes = np.zeros_like(intervals[-1][0])
    hidden = zip(pieces.network.later, intervals, lines, pulls, strict=False)
    for layer, (low, high), (under, over), pull in reversed(list(hidden)):
        gap = (over.slope - under.slope) * (low + high) / 2 + over.offset - under.offset
        own = np.abs(pull) * gap / np.maximum(high - low, 1e-12)
        stakes = own + stakes @ np.abs(layer.weights).T * (over.slope + under.slope) / 2
    return stakes
