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
from trepan.network.prover.relaxing import lines_around
from trepan.network.prover.tracing import Around, piece_values, priced, traced_back

_BLAME_ON_WEIGHTS = 0.3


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
    in_doubt: Boxes
    """Each box without the cells and numbers for which the bound already proves the rule."""


def work_of_a_box(pieces: Pieces) -> int:
    *hidden, leads = pieces.network.widths
    bounded = 2 * sum(hidden[1:]) if _is_narrow(pieces) else 0
    return (bounded + leads + 8) * _work_of_a_sum(pieces)


def bounds_of(region: Region, boxes: Boxes) -> Bounds:
    pieces, each_box = region.pieces, np.arange(len(boxes))
    ranges = effect_ranges(pieces, boxes)
    intervals, lines = _layer_by_layer(pieces, boxes, first_interval(pieces, ranges))
    trace = traced_back(pieces, lines, np.eye(pieces.network.widths[-1]), len(boxes))
    values, slopes = piece_values(pieces, boxes, trace.weights)
    values, price = priced(region, values)
    least = least_by_column(pieces, values)
    leads = least.sum(axis=0) + trace.constant + price
    room = pieces.tolerance - leads - (values - least[pieces.column])
    leads = np.maximum(leads, intervals[-1][0])
    room[:, leads > pieces.tolerance] = -np.inf
    worst = (each_box, leads.argmin(axis=1))

    values, numbers = values[:, *worst], np.zeros(boxes.low.shape)
    spans = pieces.is_span
    numbers[spans] = np.where(slopes[:, *worst] > 0, boxes.low[spans], boxes.high[spans])
    chosen = np.array([part.start + values[part].argmin(axis=0) for part in pieces.slices])
    suspects = Points(chosen.T, numbers[chosen, each_box].T)

    stakes = _stakes(pieces, intervals, lines, [pull[worst] for pull in trace.pulls])
    stakes += _BLAME_ON_WEIGHTS * np.abs(trace.weights[worst])
    blame = np.einsum("cbh,bh->bc", ranges[1] - ranges[0], stakes)
    return Bounds(
        intervals[:-1], leads[worst], suspects, blame, _in_doubt(pieces, boxes, room, slopes)
    )


def _in_doubt(pieces: Pieces, boxes: Boxes, room: Floats, slopes: Floats) -> Boxes:
    """`room` is how much more than its least a piece can add before the lead is sure."""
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
    """Whether there is time to bound each hidden unit in this way, and not only the leads."""
    return 2 * sum(pieces.network.widths[1:-1]) * _work_of_a_sum(pieces) < 4 * WORK_BETWEEN_TICKS


def _layer_by_layer(
    pieces: Pieces, boxes: Boxes, first: Interval
) -> tuple[list[Interval], list[Around]]:
    network, intervals, lines = pieces.network, [first], []
    for layer in network.later:
        lines.append(lines_around(network.activation, *intervals[-1]))
        low, high = through(layer, network.activation, intervals[-1])
        if layer is not network.later[-1] and _is_narrow(pieces):
            both_ways = np.vstack([np.eye(low.shape[1]), -np.eye(low.shape[1])])
            trace = traced_back(pieces, lines, both_ways, len(boxes))
            values, _ = piece_values(pieces, boxes, trace.weights)
            least, most = np.hsplit(least_by_column(pieces, values).sum(axis=0) + trace.constant, 2)
            low, high = np.maximum(low, least), np.minimum(high, -most)
        intervals.append((low, np.maximum(low, high)))
    return intervals, lines


def _stakes(
    pieces: Pieces, intervals: list[Interval], lines: list[Around], pulls: list[Floats]
) -> Floats:
    """What the lines cost the bound, for each unit of width in a first sum's interval."""
    stakes = np.zeros_like(intervals[-1][0])
    hidden = zip(pieces.network.later, intervals, lines, pulls, strict=False)
    for layer, (low, high), (under, over), pull in reversed(list(hidden)):
        gap = (over.slope - under.slope) * (low + high) / 2 + over.offset - under.offset
        own = np.abs(pull) * gap / np.maximum(high - low, 1e-12)
        stakes = own + stakes @ np.abs(layer.weights).T * (over.slope + under.slope) / 2
    return stakes
