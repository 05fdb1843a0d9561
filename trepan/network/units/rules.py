"""One unit's rules, fitted to rows: an M-of-N rule, and a few plain conjunctions.

A weight's sign says which side of an input can help (Fu, 1991), so a condition always holds on the
levels of its input that add most to the sum. The weights' sizes say which inputs are tried at all.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from math import gcd
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from trepan.engine.arrays import Flags, Floats
from trepan.evaluation.shares import Share
from trepan.network.units.forward_pass import ForwardPass
from trepan.network.units.results import (
    Cluster,
    CountRule,
    PlainRule,
    Term,
    Unit,
    UnitIs,
    UnitRules,
)
from trepan.progress import Progress, unwatched
from trepan.tree.rules import Clause

MOST_COLUMNS, MOST_UNITS = 30, 64

Points = NDArray[np.int64]

MOST_TERMS = 12
_MOST_POINTS = (1, 2, 3)
# In conditions: a rule with another cluster is as much harder to read as one that is this longer.
_CLUSTER_COST = 0.7
_SOFTNESS, _RIDGE = 0.15, 0.5

MOST_CONDITIONS, PRECISION = 5, 0.95
_BEAM, _LEAST_NEW = 8, 0.02
# One more condition must let a rule cover this much more.
_LONGER = 1.1

MOST_RULES = 8
# A condition must put right this share of the rows in the unit's rarer state.
_PRICE = 0.012


@dataclass(frozen=True, eq=False)
class TermPool:
    """The conditions that a rule may use, with the rows on which each holds."""

    terms: tuple[Term, ...]
    holds: Flags
    """Terms by rows."""

    def on_rows(self, rows: Flags) -> "TermPool":
        """Return the same conditions on only the flagged rows."""
        return TermPool(self.terms, self.holds[:, rows])


def terms_for_unit(
    forward: ForwardPass, unit: Unit, states: Mapping[Unit, Flags] | None = None
) -> TermPool:
    """Return a unit's conditions. `states` are the earlier units', by default the real ones."""
    mix = np.zeros((forward.network.widths[unit.layer], 1))
    mix[unit.index] = 1
    return terms_for_mixes(forward, unit.layer, mix, states)


def terms_for_mixes(
    forward: ForwardPass, layer: int, mixes: Floats, states: Mapping[Unit, Flags] | None = None
) -> TermPool:
    """Return the conditions that help any column of `mixes`, which weights the layer's sums."""
    found = _on_units(forward, layer, mixes, states) if layer else _on_columns(forward, mixes)
    holds = np.array(list(found.values()), np.bool_).reshape(len(found), len(forward.rows))
    return TermPool(tuple(found), holds)


def _on_columns(forward: ForwardPass, mixes: Floats) -> dict[Term, Flags]:
    found: dict[Term, Flags] = {}
    for place in _strongest(forward.spreads[0] @ np.abs(mixes).sum(axis=1), MOST_COLUMNS):
        column = forward.columns[place]
        for effects in (column.effects @ mixes).T:
            for least in np.unique(effects)[1:]:
                chosen = effects >= least
                if clause := column.clause(chosen):
                    found[clause] = chosen[column.codes]
    return found


def _on_units(
    forward: ForwardPass, layer: int, mixes: Floats, states: Mapping[Unit, Flags] | None
) -> dict[Term, Flags]:
    weights = forward.network.later[layer - 1].weights @ mixes
    sizes = np.abs(weights).max(axis=1) * forward.swings[layer - 1]
    if states is None:
        leading = _strongest(sizes, MOST_UNITS)
        before = forward.sums[layer - 1]
        states = {forward.unit(layer - 1, int(index)): before[:, index] > 0 for index in leading}
    units = list(states)
    found: dict[Term, Flags] = {}
    for place in _strongest(sizes[[unit.index for unit in units]], MOST_UNITS):
        unit = units[place]
        if (weights[unit.index] > 0).any():
            found[UnitIs(unit, True)] = states[unit]
        if (weights[unit.index] < 0).any():
            found[UnitIs(unit, False)] = ~states[unit]
    return found


def _strongest(sizes: Floats, most: int) -> NDArray[np.intp]:
    order = np.argsort(-sizes, kind="stable")[:most]
    return order[sizes[order] > 0]


class RuleRunner:
    """Runs rules on rows, exactly as they are printed."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self._rows = rows
        self._met: dict[Clause, Flags] = {}

    def meets(self, term: Term, states: Mapping[Unit, Flags]) -> Flags:
        """Return which rows meet one condition. `states` has where each unit is on."""
        if isinstance(term, UnitIs):
            return states[term.unit] if term.on else ~states[term.unit]
        if term not in self._met:
            self._met[term] = _meeting(term, self._rows[term.column])
        return self._met[term]

    def meets_all(self, terms: Iterable[Term], states: Mapping[Unit, Flags]) -> Flags:
        """Return which rows meet every one of the conditions."""
        met = np.ones(len(self._rows), np.bool_)
        for term in terms:
            met &= self.meets(term, states)
        return met

    def holds(self, rule: CountRule, states: Mapping[Unit, Flags]) -> Flags:
        """Return which rows reach the points that an M-of-N rule needs."""
        # Bytes are enough for a dozen terms of up to three points, and much quicker.
        totals = np.zeros(len(self._rows), np.uint8)
        for cluster in rule.clusters:
            for term in cluster.terms:
                met = self.meets(term, states).view(np.uint8)
                totals += met if cluster.points == 1 else met * cluster.points
        return totals >= rule.needed

    def states(self, rules: Mapping[Unit, CountRule]) -> dict[Unit, Flags]:
        """Run the units' rules layer by layer, and return where each unit is on."""
        states: dict[Unit, Flags] = {}
        for unit in sorted(rules):
            states[unit] = self.holds(rules[unit], states)
        return states

    def deciding(
        self, rules: Sequence[CountRule], states: Mapping[Unit, Flags]
    ) -> NDArray[np.intp]:
        """For each row, the position of the first rule that holds."""
        first = np.zeros(len(self._rows), np.intp)
        for place in reversed(range(len(rules))):
            first[self.holds(rules[place], states)] = place
        return first


def _meeting(clause: Clause, cells: "pd.Series[Any]") -> Flags:
    if not clause.thresholds:
        codes, distinct = pd.factorize(cells)
        return np.array([clause.holds(cell) for cell in [*distinct.tolist(), None]])[codes]
    numbers = cells.to_numpy(np.float64, na_value=np.nan)
    met = np.zeros(len(numbers), np.bool_)
    for low, high in clause.spans:
        met |= (low is None or numbers > low) & (high is None or numbers <= high)
    met = met & ~np.isin(numbers, clause.but) | np.isin(numbers, clause.values)
    return np.where(np.isnan(numbers), clause.or_empty, met)


def count_rules(
    candidates: TermPool, sums: NDArray[Any], prices: Sequence[float]
) -> list[CountRule]:
    """Return, for each price, the best rule for `sums > 0` where a condition costs so many errors.

    As in Towell and Shavlik (1993), it counts over clusters. Conditions are taken one at a time,
    and the weights of those taken are fitted anew, so that they stand in for those left out. The
    weights are then clustered into whole points, and the threshold is fitted last.
    """
    sums, on = sums.astype(np.float64), sums > 0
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
    """Return the M-of-N rule in its simplest form, without clusters that cannot change it."""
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


def _plain_rules(
    candidates: TermPool, on: Flags, real: int, most: int, progress: Progress
) -> tuple[list[tuple[Term, ...]], bool]:
    """Return the conjunctions that cover most of the first `real` rows, and if there are more."""
    if on.all():
        return [()], False
    search = _BeamSearch(candidates, on, progress)
    found: list[tuple[int, ...]] = []
    left = on.copy()
    # One more than is wanted, to know whether there are more.
    while len(found) <= most and (rule := search.best(left, len(found) / (most + 1))):
        met = search.met(rule)
        if not (met & left)[:real].any():
            break
        found.append(rule)
        left &= ~met
    kept = sorted(found[:most], key=lambda rule: -int(search.met(rule)[:real].sum()))
    return [tuple(candidates.terms[at] for at in rule) for rule in kept], len(found) > most


class _BeamSearch:
    def __init__(self, candidates: TermPool, on: Flags, progress: Progress) -> None:
        self._holds, self._on, self._progress = candidates.holds, on, progress
        self._inputs = candidates.holds.astype(np.float32)
        sources = [t.column if isinstance(t, Clause) else t.unit for t in candidates.terms]
        self._sources = np.array([sources.index(each) for each in sources], np.intp)
        self._least = max(_LEAST_NEW * on.sum(), 1)
        # A rule for a unit that is nearly always on must still beat having no condition.
        self._precision = max(PRECISION, (1 + on.mean()) / 2)

    def met(self, rule: tuple[int, ...]) -> Flags:
        return np.asarray(self._holds[list(rule)].all(axis=0))

    def best(self, left: Flags, share_done: float) -> tuple[int, ...]:
        """The precise rule that covers most of the rows `left`, by beam search, or nothing."""
        best: tuple[int, ...] = ()
        beam, to_beat = [best], float(self._least - 1)
        for _ in range(MOST_CONDITIONS if len(self._holds) else 0):
            to_beat *= _LONGER if best else 1
            self._progress("Searching for the unit's rules", share_done)
            met = np.array([self.met(rule) for rule in beam])
            counted = np.vstack([met & left, met & self._on, met & ~self._on]).astype(np.float32)
            new, right, wrong = (counted @ self._inputs.T).reshape(3, len(beam), -1)
            for place, rule in enumerate(beam):
                new[place, np.isin(self._sources, self._sources[list(rule)])] = 0
            is_precise = right >= self._precision * (right + wrong)
            if (covered := np.where(is_precise, new, 0)).max() > to_beat:
                place, at = divmod(int(covered.argmax()), new.shape[1])
                best, to_beat = (*beam[place], at), covered.max()
            promise = new * (new / np.maximum(new + wrong, 1)) ** 3 * (new > to_beat) * ~is_precise
            longer: dict[frozenset[int], tuple[int, ...]] = {}
            for flat in np.argsort(-promise, axis=None, kind="stable")[: 20 * _BEAM].tolist():
                place, at = divmod(flat, new.shape[1])
                if promise[place, at] > 0:
                    rule = (*beam[place], at)
                    longer.setdefault(frozenset(self._sources[list(rule)].tolist()), rule)
            if not (beam := list(longer.values())[:_BEAM]):
                break
        return self._general(best)

    def _general(self, rule: tuple[int, ...]) -> tuple[int, ...]:
        """Drops conditions until none can go."""
        for at in rule:
            shorter = tuple(each for each in rule if each != at)
            if self._on[self.met(shorter)].mean() >= self._precision:
                return self._general(shorter)
        return rule


def rules_of_unit(forward: ForwardPass, unit: Unit, progress: Progress = unwatched) -> UnitRules:
    """Return a unit's M-of-N rule and its few best plain ones, measured against the real unit."""
    unit = forward.unit(unit.layer, unit.index)
    progress("Counting the unit's conditions", None)
    candidates = terms_for_unit(forward, unit)
    sums = forward.sums_of(unit)
    on = sums > 0
    [m_of_n] = count_rules(candidates, sums, [max(_PRICE * min(on.sum(), (~on).sum()), 3)])
    plain, is_cut = _plain_rules(candidates, on, forward.real, MOST_RULES, progress)

    held_back = forward.held_back
    runner, truth = RuleRunner(held_back.rows), held_back.on[unit.layer][:, unit.index]
    before = held_back.on[unit.layer - 1].T if unit.layer else ()
    states = {Unit(unit.layer - 1, index): flags for index, flags in enumerate(before)}
    met = [runner.meets_all(terms, states) for terms in plain]
    return UnitRules(
        unit,
        forward.stands_for(unit),
        Share.of(truth),
        tuple(PlainRule(terms, Share.of(truth[m])) for terms, m in zip(plain, met, strict=True)),
        is_cut,
        Share.of(np.any(met, axis=0) == truth),
        m_of_n,
        Share.of(runner.holds(m_of_n, states) == truth),
    )
