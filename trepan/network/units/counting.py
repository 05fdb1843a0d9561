"""A unit as counts over clusters of conditions (Towell and Shavlik, 1993), fitted to rows.

Conditions are taken one at a time, and the weights of those taken are fitted anew, so that they
stand in for those left out. The weights are then clustered into whole points, and the threshold is
fitted last.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from math import gcd

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from trepan.network.network import Floats
from trepan.network.units.candidates import Candidates
from trepan.network.units.results import Cluster, CountRule, Term
from trepan.network.units.study import Flags

Points = NDArray[np.int64]

MOST_TERMS = 12
_MOST_POINTS = (1, 2, 3)
# In conditions: a rule with another cluster is as much harder to read as one that is this longer.
_CLUSTER_COST = 0.7
_SOFTNESS, _RIDGE = 0.15, 0.5


def count_rules(candidates: Candidates, sums: Floats, prices: Sequence[float]) -> list[CountRule]:
    """For each price, the best rule for `sums > 0` where a condition costs that many errors."""
    on = sums > 0
    wrong, needed = _threshold(np.zeros(len(on), np.int64), on)
    tried = [(wrong, 0.0, np.zeros(0, np.intp), np.zeros(0, np.int64))]
    if wrong:
        for taken, weights in _selections(candidates.holds, sums):
            holds = candidates.holds[taken].astype(np.float32)
            for most in _MOST_POINTS:
                points = np.rint(weights / weights.max() * (most + 0.49)).astype(np.int64)
                wrong, _ = _threshold(_totals(points, holds), on)
                tried.append((wrong, _length(points), taken, points))
    rules = []
    for price in prices:
        _, _, taken, points = min(tried, key=lambda each: each[0] + price * each[1])
        points, needed = _tuned(points, candidates.holds[taken], on, price)
        rules.append(rule_from([candidates.terms[at] for at in taken], points.tolist(), needed))
    return rules


def rule_from(terms: Sequence[Term], points: Sequence[int], needed: int) -> CountRule:
    """In its simplest form, without the clusters that cannot change the outcome."""
    if needed <= 0 or needed > sum(points):
        return CountRule((), int(needed > 0))
    points = [min(each, needed) for each in points]
    for least in sorted(set(points) - {0}):
        others = [each for each in points if each]
        others.remove(least)
        reachable = reduce(lambda sums, each: sums | sums << each, others, 1)
        if reachable >> (needed - least) & ((1 << least) - 1):
            break
        points = [0 if each == least else each for each in points]
    step = gcd(*points)
    clusters = (
        Cluster(worth // step, tuple(t for t, p in zip(terms, points, strict=True) if p == worth))
        for worth in sorted(set(points) - {0}, reverse=True)
    )
    return CountRule(tuple(clusters), -(-needed // step))


def _selections(holds: Flags, sums: Floats) -> Iterator[tuple[NDArray[np.intp], Floats]]:
    """Ever more conditions, each with a positive weight, by forward logistic regression."""
    inputs = holds.astype(np.float32)
    # Rows near the unit's threshold are soft targets, which keeps the weights finite and steady.
    target = expit(sums / (_SOFTNESS * np.abs(sums).mean())).astype(np.float32)
    taken: list[int] = []
    is_open = np.ones(len(inputs), np.bool_)
    design, weights = np.ones((1, len(sums)), np.float32), np.zeros(1)
    for _ in range(2 * MOST_TERMS):
        weights, fitted, curvature = _refitted(design, weights, target)
        if taken and weights[1:].min() <= 0:
            worst = int(weights[1:].argmin())
            del taken[worst]
            design, weights = np.delete(design, worst + 1, 0), np.delete(weights, worst + 1)
            continue
        if taken:
            yield np.array(taken), weights[1:]
        if len(taken) == MOST_TERMS or not is_open.any():
            return
        products = inputs @ np.vstack([target - fitted, design * (fitted * (1 - fitted))]).T
        slopes, shared = products[:, 0], products[:, 1:]
        explained = (shared @ np.linalg.inv(curvature) * shared).sum(axis=1)
        room = np.maximum(shared[:, 0] - explained, 0) + _RIDGE
        gains = np.where(is_open & (slopes > 0), slopes**2 / room, 0)
        if gains[best := int(gains.argmax())] < 1:
            return
        taken.append(best)
        is_open[best] = False
        design, weights = np.vstack([design, inputs[best]]), np.r_[weights, 0]


def _refitted(
    design: NDArray[np.float32], weights: Floats, target: NDArray[np.float32]
) -> tuple[Floats, NDArray[np.float32], Floats]:
    """Newton's method. It gives the weights, the fitted shares and the curvature."""
    for _ in range(8):
        fitted = expit(weights.astype(np.float32) @ design)
        curvature = (design * (fitted * (1 - fitted))) @ design.T + _RIDGE * np.eye(len(design))
        step = np.linalg.solve(curvature, design @ (target - fitted) - _RIDGE * weights)
        if (size := np.abs(step).max()) < 0.1:
            break
        weights = weights + step * min(1, 3 / size)
    return weights, fitted, curvature


def _tuned(points: Points, holds: Flags, on: Flags, price: float) -> tuple[Points, int]:
    """Moves single conditions to the next cluster, or out, for as long as that pays."""
    totals = _totals(points, holds.astype(np.float32))
    wrong, needed = _threshold(totals, on)
    cost, improved = wrong + price * _length(points), True
    while improved:
        improved = False
        for at in range(len(points)):
            for worth in sorted({0, points[at] - 1, points[at] + 1} - {-1, _MOST_POINTS[-1] + 1}):
                moved = points.copy()
                moved[at] = worth
                new_totals = totals + (worth - points[at]) * holds[at]
                wrong, new_needed = _threshold(new_totals, on)
                if (new_cost := wrong + price * _length(moved)) < cost:
                    points, totals, needed, cost = moved, new_totals, new_needed, new_cost
                    improved = True
    return points, needed


def _totals(points: Points, holds: NDArray[np.float32]) -> Points:
    return (points.astype(np.float32) @ holds).astype(np.int64)


def _length(points: Points) -> float:
    kept = [each for each in points.tolist() if each]
    return len(kept) + _CLUSTER_COST * max(len(set(kept)) - 1, 0)


def _threshold(totals: Points, on: Flags) -> tuple[int, int]:
    """The fewest errors of `totals >= needed`, and that `needed`."""
    counts = np.bincount(2 * totals + on, minlength=2 * int(totals.max()) + 2).reshape(-1, 2)
    wrong = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts[:, 1] - counts[:, 0], out=wrong[1:])
    needed = int(wrong.argmin())
    return int(wrong[needed] + counts[:, 0].sum()), needed
