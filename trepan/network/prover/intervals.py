"""Interval propagation (Gallant, 1993): each unit's least and greatest sum in a box."""

import numpy as np

from trepan.models.weights import Layer
from trepan.network.network import Activation, Floats
from trepan.network.prover.pieces import Pieces
from trepan.network.prover.regions import Boxes, Region

Interval = tuple[Floats, Floats]
"""The low and the high ends. Each has a line for each box, and an entry for each unit."""


def proves(region: Region) -> bool:
    pieces = region.pieces
    return region.is_empty or bool(propagated(pieces, region.box)[-1][0].min() > pieces.tolerance)


def propagated(pieces: Pieces, boxes: Boxes) -> list[Interval]:
    """One for each layer. The last holds the leads."""
    intervals = [first_interval(pieces, effect_ranges(pieces, boxes))]
    for layer in pieces.network.later:
        intervals.append(through(layer, pieces.network.activation, intervals[-1]))
    return intervals


def effect_ranges(pieces: Pieces, boxes: Boxes) -> Interval:
    """For each column, the interval that it adds to the first sums. A category takes one value."""
    base, slope = pieces.base[:, None], pieces.slope[:, None]
    middle = base + slope * (boxes.low / 2 + boxes.high / 2)[..., None]
    radius = np.abs(slope) * np.where(boxes.alive, boxes.high / 2 - boxes.low / 2, 0)[..., None]
    radius += np.where(boxes.alive, 0, -np.inf)[..., None]
    return least_by_column(pieces, middle - radius), -least_by_column(pieces, -middle - radius)


def least_by_column(pieces: Pieces, values: Floats) -> Floats:
    # Several times quicker than reduceat, which would run along the short axis.
    return np.array([values[part].min(axis=0) for part in pieces.slices])


def first_interval(pieces: Pieces, ranges: Interval) -> Interval:
    biases = pieces.network.biases
    return biases + ranges[0].sum(axis=0), biases + ranges[1].sum(axis=0)


def through(layer: Layer, activation: Activation, before: Interval) -> Interval:
    low, high = map(activation.of, before)
    middle = (low + high) / 2 @ layer.weights + layer.biases
    radius = (high - low) / 2 @ np.abs(layer.weights)
    return middle - radius, middle + radius
