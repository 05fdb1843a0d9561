"""Traces weighted sums of a layer back to the columns, through the lines around each activation."""

from typing import NamedTuple

import numpy as np

from trepan.network.network import Floats
from trepan.network.prover.pieces import Pieces
from trepan.network.prover.regions import Boxes, Region
from trepan.network.prover.relaxing import Line

Around = tuple[Line, Line]


class Trace(NamedTuple):
    """In each box, each sum is at least `weights` times the columns' effects, plus `constant`."""

    weights: Floats
    constant: Floats
    pulls: list[Floats]
    """The weights on each hidden layer's activations on the way."""


def traced_back(pieces: Pieces, lines: list[Around], sums: Floats, boxes: int) -> Trace:
    """`sums` weigh the layer after the last of `lines`."""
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
    """For each piece, box and sum, the least that the piece adds; and the slopes of numbers."""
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
