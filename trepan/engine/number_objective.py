"""The objective for a model that gives a number: leaves hold means, and errors are squared."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri

from trepan.engine.arrays import Flags, Floats, Indices, weight_by
from trepan.engine.objective import Criterion, Errors, Objective, rows_to_be_sure
from trepan.engine.settings import Settings
from trepan.tree.nodes import Node, Scatter

ROWS_FOR_A_MEAN = 10
"""With this many real rows, a node's number is their own mean, which anybody can check."""
_STRATA = 5
_LIGHTEST = 1e-3
"""Less than any row weighs. It keeps an empty side from a division by zero."""


class SquaredError(Criterion):
    """The criterion whose two sums are the rows' weight and their weighted total."""

    def __init__(self, numbers: Floats, weights: Floats) -> None:
        self._numbers, self._parts = numbers, np.stack([weights, weights * numbers])

    def sums(self, chosen: Flags | None = None) -> Floats:
        sums: Floats = (self._parts if chosen is None else self._parts * chosen).sum(axis=1)
        return sums

    def histogram(self, rows: Indices, bins: NDArray[Any], bin_count: int) -> Floats:
        places, columns = bins.ravel().astype(np.intp), bins.shape[1]
        parts = self._parts.take(rows, axis=1)
        return np.stack([weight_by(places, part.repeat(columns), bin_count) for part in parts])

    def cost(self, yes: Floats, no: Floats) -> Floats:
        # The squared error, less the sum of squares, which no split changes.
        cost: Floats = -(yes[1] ** 2 / yes[0].clip(_LIGHTEST) + no[1] ** 2 / no[0].clip(_LIGHTEST))
        return cost

    def are_alike(self, rows: Indices) -> bool:
        return bool(np.ptp(self._numbers.take(rows)) == 0)


class NumberObjective(Objective):
    """Come as near as possible to the model's numbers.

    Costs are in variances of the real rows' answers, so the prices of conditions fit any amount.
    """

    real_share, gain_is_loss = 1.5, True
    # A number says more about a row than a class does.
    pool_share = 0.5

    def __init__(self, real_labels: Indices, unit: float) -> None:
        """A label is a number of `unit`s."""
        self._centre, self._scale = real_labels.mean(), max(float(real_labels.std()), 1)
        self._edges, self._unit = np.quantile(real_labels, np.arange(1, _STRATA) / _STRATA), unit

    def criterion(self, labels: Indices, weights: Floats, name: str) -> Criterion:
        return SquaredError((labels - self._centre) / self._scale, weights)

    def differs(self, yes: Floats, before: Floats, total: Floats, significance: float) -> Flags:
        """By a χ² test of the variance that is removed."""
        cost, total = SquaredError(np.empty(0), np.empty(0)).cost, total[:, None]
        gain = cost(before[:, None], total - before[:, None]) - cost(yes, total - yes)
        differs: Flags = gain >= chdtri(1, significance)
        return differs

    def impurity(self, labels: Indices, weights: Floats) -> float:
        return float((weights * self.errors(labels, self.answer(labels, weights, 0))).sum())

    def stakes(self, labels: Indices, weights: Floats) -> Floats:
        return weights

    def strata(self, labels: Indices) -> Indices:
        return self._edges.searchsorted(labels)

    def answer(self, labels: Indices, weights: Floats, on_a_tie: int) -> int:
        return round((weights * labels).sum() / weights.sum()) if len(labels) else on_a_tie

    def errors(self, labels: Indices, answer: int) -> Errors:
        return np.square((labels - float(answer)) / self._scale).astype(np.float32)

    def leaf(self, labels: Indices, weights: Floats, is_real: Flags, on_a_tie: int) -> Node:
        real_rows = int(is_real.sum())
        counted = is_real if real_rows >= ROWS_FOR_A_MEAN else True
        mean = self.answer(labels, weights * counted, on_a_tie)
        squares = np.square(labels - float(mean))
        variance = float((weights * squares).sum() / weights.sum())
        scatter = Scatter(
            spread=self._unit * math.sqrt(variance),
            real_spread=self._unit * math.sqrt(squares.sum(where=is_real) / max(real_rows, 1)),
            explained=1 - variance / self._scale**2,
        )
        return Node(1, mean, 1.0, (1.0,), (real_rows,), len(labels) - real_rows, scatter=scatter)

    def is_final(self, labels: Indices, settings: Settings) -> bool:
        return not len(labels) or bool(
            np.ptp(labels) == 0 and len(labels) >= rows_to_be_sure(settings)
        )
