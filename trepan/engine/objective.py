"""The objective: the sums for a set of rows, the score of a split, and a leaf's answer.

Growth, the search and Polish learn what the labels mean only from here.
"""

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, ndtri

from trepan.engine.arrays import Flags, Floats, Indices, weight_by
from trepan.engine.settings import Settings
from trepan.tree.nodes import Node

Cost = Callable[[Floats, Floats], Floats]
"""From the sums where a test holds and where it fails. Lower is better."""

Errors = NDArray[Any]
"""For each row, a flag where an answer is right or wrong, or else the size of its error."""

_TINY = 1e-300


class Criterion(Protocol):
    """Scores the splits of one set of rows, from sums to which each row adds its part.

    Sums lie along the first axis of an array, and any number of tests along the others.
    """

    def sums(self, chosen: Flags | None = None) -> Floats:
        """Return the sums over the chosen rows, or over all."""

    def histogram(self, rows: Indices, bins: NDArray[Any], bin_count: int) -> Floats:
        """Return the sums for each bin. Each of `rows` adds to every bin in its line of `bins`."""

    def cost(self, yes: Floats, no: Floats) -> Floats:
        """Return the cost of each test, from the sums on its two sides. Lower is better."""

    def are_alike(self, rows: Indices) -> bool:
        """Return whether these rows all belong on the same side of a test."""


class Objective(Protocol):
    """What a tree is to get right, given the rows' labels and weights."""

    real_share: float = 0.5
    """What very many real rows weigh together, against all the made-up ones."""
    gain_is_loss: bool = False
    """Whether the criterion "gain" is just what a split takes off the errors of its leaves."""
    pool_share: float = 1
    """How much of the usual pool is needed."""

    def criterion(self, labels: Indices, weights: Floats, name: str) -> Criterion:
        """Return what scores splits of these rows. `name` is the setting `criterion`."""

    def differs(self, yes: Floats, before: Floats, total: Floats, significance: float) -> Flags:
        """Return, for each test's sums, whether they differ significantly from `before`."""

    def impurity(self, labels: Indices, weights: Floats) -> float:
        """Return how mixed the labels are, in the units of the criterion "gain"."""

    def stakes(self, labels: Indices, weights: Floats) -> Floats:
        """Return what a wrong answer costs on each row."""

    def strata(self, labels: Indices) -> Indices:
        """Return a group for each row. A sample of the rows takes from every group."""

    def answer(self, labels: Indices, weights: Floats, on_a_tie: int) -> int:
        """Return the best label for a leaf that has these rows."""

    def errors(self, labels: Indices, answer: int) -> Errors:
        """Return how wrong a leaf's answer is on each row."""

    def leaf(self, labels: Indices, weights: Floats, is_real: Flags, on_a_tie: int) -> Node:
        """Return a root leaf with the answer and the figures of these rows."""

    def is_final(self, labels: Indices, settings: Settings) -> bool:
        """Return whether a leaf with these rows needs no more splitting."""


class ClassCriterion(Criterion):
    """The criterion whose sums are the weight of each class that the rows hold."""

    def __init__(self, labels: Indices, weights: Floats, cost: Cost) -> None:
        present = np.bincount(labels) > 0
        self._class_count = int(present.sum())
        self._labels = (present.cumsum() - 1).take(labels)
        self._weights, self._cost = weights, cost

    def sums(self, chosen: Flags | None = None) -> Floats:
        weights = self._weights if chosen is None else self._weights * chosen
        if self._class_count == 1:
            return np.array([weights.sum()])
        return weight_by(self._labels, weights, self._class_count)

    def histogram(self, rows: Indices, bins: NDArray[Any], bin_count: int) -> Floats:
        weights = self._weights.take(rows).repeat(bins.shape[1])
        if self._class_count > 1:
            bins = bins + (self._labels.take(rows) * bin_count)[:, None]
        histogram = weight_by(bins.ravel(), weights, self._class_count * bin_count)
        return histogram.reshape(self._class_count, -1)

    def cost(self, yes: Floats, no: Floats) -> Floats:
        return self._cost(yes, no)

    def are_alike(self, rows: Indices) -> bool:
        return len(np.unique(2 * self._labels.take(rows) + (self._weights.take(rows) > 0))) == 1


class LeastRowsCriterion(Criterion):
    """Another criterion, which also refuses a split that leaves a side too few real rows."""

    def __init__(self, criterion: Criterion, is_real: Flags, least: int) -> None:
        self._criterion, self._least = criterion, least
        self._real = harm_criterion(is_real.astype(np.float64))

    def sums(self, chosen: Flags | None = None) -> Floats:
        return np.append(self._criterion.sums(chosen), self._real.sums(chosen))

    def histogram(self, rows: Indices, bins: NDArray[Any], bin_count: int) -> Floats:
        parts = self._criterion, self._real
        return np.vstack([part.histogram(rows, bins, bin_count) for part in parts])

    def cost(self, yes: Floats, no: Floats) -> Floats:
        has_enough = np.minimum(yes[-1], no[-1]) >= self._least
        return np.where(has_enough, self._criterion.cost(yes[:-1], no[:-1]), np.inf)

    def are_alike(self, rows: Indices) -> bool:
        return self._criterion.are_alike(rows)


class ClassObjective(Objective):
    """The objective of a classifier: give its class to as much weight as possible."""

    def __init__(self, class_weights: Floats | None = None) -> None:
        """An error counts `class_weights` times, by the row's class. A later class counts once."""
        self.class_weights = None if class_weights is None else np.append(class_weights, 1.0)

    def stakes(self, labels: Indices, weights: Floats) -> Floats:
        if self.class_weights is None:
            return weights
        stakes: Floats = weights * self.class_weights.take(labels, mode="clip")
        return stakes

    def criterion(self, labels: Indices, weights: Floats, name: str) -> Criterion:
        return ClassCriterion(labels, self.stakes(labels, weights), CRITERIA[name])

    def differs(self, yes: Floats, before: Floats, total: Floats, significance: float) -> Flags:
        """By a χ² test of whether another share of each class passes."""
        before, total = before[:, None], total[:, None]
        passing = yes + before
        variance = passing * (2 * total - passing) / (2 * total)
        statistic = ((yes - before) ** 2 / np.maximum(variance, 1e-12)).sum(axis=0)
        differs: Flags = statistic >= chdtri(len(total), significance)
        return differs

    def impurity(self, labels: Indices, weights: Floats) -> float:
        return float(entropy(weight_by(labels, self.stakes(labels, weights))))

    def strata(self, labels: Indices) -> Indices:
        return labels

    def answer(self, labels: Indices, weights: Floats, on_a_tie: int) -> int:
        by_class = weight_by(labels, self.stakes(labels, weights), on_a_tie + 1)
        return on_a_tie if by_class[on_a_tie] == by_class.max() else int(by_class.argmax())

    def errors(self, labels: Indices, answer: int) -> Errors:
        return np.not_equal(labels, answer)

    def leaf(self, labels: Indices, weights: Floats, is_real: Flags, on_a_tie: int) -> Node:
        by_class, real = weight_by(labels, weights, on_a_tie + 1), labels.compress(is_real)
        return Node(
            id=1,
            label=self.answer(labels, weights, on_a_tie),
            reach=1.0,
            class_shares=tuple((by_class / by_class.sum()).tolist()),
            real_counts=tuple(np.bincount(real, minlength=len(by_class)).tolist()),
            made_up_rows=len(labels) - len(real),
        )

    def is_final(self, labels: Indices, settings: Settings) -> bool:
        count = len(labels)
        if not count:
            return True
        agreeing = int(np.bincount(labels).max())
        if settings.stopping_rule == "strict":
            return agreeing == count and count >= rows_to_be_sure(settings)
        z = float(ndtri(1 - settings.delta))
        margin = z * math.sqrt(agreeing * (count - agreeing) / count + z**2 / 4)
        wilson_lower_bound = (agreeing + z**2 / 2 - margin) / (count + z**2)
        return wilson_lower_bound >= 1 - settings.epsilon


def entropy(weights: Floats) -> Floats:
    """The entropy of the classes in nats, times their total weight."""
    total = weights.sum(axis=0)
    spread: Floats = total * np.log(total + _TINY) - (weights * np.log(weights + _TINY)).sum(axis=0)
    return spread


def entropy_left(yes: Floats, no: Floats) -> Floats:
    """Return the entropy that remains on the two sides of a test."""
    return entropy(yes) + entropy(no)


def negative_gain_ratio(yes: Floats, no: Floats) -> Floats:
    """Return minus the gain ratio, scaled so that an even split scores its gain.

    One price of a condition then serves both criteria.
    """
    sides = np.stack([yes.sum(axis=0), no.sum(axis=0)])
    gain = entropy(yes + no) - entropy_left(yes, no)
    ratio = np.where(sides.min(axis=0) > 0, gain / np.maximum(entropy(sides), 1e-9), 0)
    cost: Floats = -ratio * sides.sum(axis=0) * math.log(2)
    return cost


def harm_criterion(harm: Floats) -> Criterion:
    """Return the criterion for rows that each fare this much worse on a test's "yes" side."""
    return ClassCriterion(np.zeros(len(harm), np.intp), harm, lambda yes, no: yes[0])


CRITERIA: dict[str, Cost] = {"gain": entropy_left, "gain_ratio": negative_gain_ratio}


def rows_to_be_sure(settings: Settings) -> int:
    """How many rows must all agree before fewer than ε of the rest are likely to differ."""
    z = float(ndtri(1 - settings.delta))
    return math.ceil(z**2 * (1 - settings.epsilon) / settings.epsilon)
