"""Straight lines that lie under and over an activation throughout an interval."""

from typing import NamedTuple

import numpy as np

from trepan.network.network import Activation, Floats

_NARROW = 1e-9


class Line(NamedTuple):
    slope: Floats
    offset: Floats


def lines_around(activation: Activation, low: Floats, high: Floats) -> tuple[Line, Line]:
    """The lower line and the upper one."""
    zeros = np.zeros_like(low)
    match activation:
        case Activation.IDENTITY:
            return Line(zeros + 1, zeros), Line(zeros + 1, zeros)
        case Activation.RELU:
            above, below = np.maximum(high, 0), np.maximum(-low, 0)
            chord = np.divide(above, above + below, out=zeros.copy(), where=above > 0)
            return Line((above > below).astype(np.float64), zeros), Line(chord, chord * below)
        case Activation.TANH:
            mirrored = _over_tanh(-high, -low)
            return Line(mirrored.slope, -mirrored.offset), _over_tanh(low, high)
    # The logistic function is (1 + tanh(z / 2)) / 2.
    under, over = (
        Line(line.slope / 4, (1 + line.offset) / 2)
        for line in lines_around(Activation.TANH, low / 2, high / 2)
    )
    return under, over


def _over_tanh(low: Floats, high: Floats) -> Line:
    """The slope is a good guess. The offset is the least that serves for it, whatever it is."""
    # About where a line from the low end touches the curve.
    end = np.where(low < 0, np.minimum(high, np.arcsinh(-low) / 2), high)
    rise, run = np.tanh(end) - np.tanh(low), end - low
    slope = np.divide(rise, run, out=1 - np.tanh(low) ** 2, where=run > _NARROW).clip(0, 1)
    with np.errstate(divide="ignore"):
        touching = np.arccosh(1 / np.sqrt(slope)).clip(low, high)
    # The curve is farthest above a line at an end, or where its concave half has the same slope.
    return Line(slope, np.max([np.tanh(z) - slope * z for z in (low, high, touching)], axis=0))
