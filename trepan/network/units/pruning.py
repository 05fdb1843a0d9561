"""Shortens a chained rule set, for as long as a condition costs more than it puts right."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from trepan.network.units.counting import rule_from
from trepan.network.units.results import CountRule, Unit, UnitIs
from trepan.network.units.running import Runner
from trepan.network.units.study import Flags, Study
from trepan.progress import Progress

# A try runs every rule, so the limit on one pruning is in rules run.
_MOST_RUN = 20_000
# A rule may differ from its unit on this share of the rows. Each row more is part of an error.
_LEEWAY, _STRAYING = 0.2, 0.25


@dataclass(frozen=True)
class Draft:
    units: dict[Unit, CountRule]
    classes: list[tuple[int, CountRule]]

    @property
    def size(self) -> int:
        rules = [*self.units.values(), *(rule for _, rule in self.classes)]
        return sum(len(rule.terms) for rule in rules)

    def rule_at(self, place: Unit | int) -> CountRule | None:
        """A unit's rule or a class's, unless it has gone."""
        return self.units.get(place) if isinstance(place, Unit) else dict(self.classes).get(place)

    def with_rule(self, place: Unit | int, rule: CountRule) -> "Draft":
        if isinstance(place, Unit):
            return Draft({**self.units, place: rule}, self.classes).tidied()
        classes = [(label, rule if label == place else old) for label, old in self.classes]
        return Draft(self.units, classes).tidied()

    def tidied(self) -> "Draft":
        """Without units that never change or that nothing names, and classes that no row gets."""
        units, fixed = {}, dict[Unit, bool]()
        for unit in sorted(self.units):
            units[unit] = rule = _given(self.units[unit], fixed)
            if not rule.clusters:
                fixed[unit] = not rule.needed
        classes = []
        for label, rule in ((label, _given(rule, fixed)) for label, rule in self.classes):
            if rule.clusters or not rule.needed:
                classes.append((label, rule))
            if not rule.needed:
                break
        named = {unit for _, rule in classes for unit in _named(rule)}
        for unit in reversed(units):
            if unit in named:
                named.update(_named(units[unit]))
        return Draft({unit: rule for unit, rule in units.items() if unit in named}, classes)


class Pruner:
    def __init__(self, study: Study, runner: Runner, price: float, progress: Progress) -> None:
        """`price` is the number of the study's rows that a condition must put right."""
        self._study, self._runner, self.price, self._progress = study, runner, price, progress
        self._labels = study.scores.argmax(axis=1)

    def best(self, draft: Draft, others: Iterable[Draft]) -> Draft:
        """The one whose faults and conditions cost least."""
        known = self._runner.states(draft.units)
        best, faults = draft, self._faults(draft, draft, known)
        least = faults + self.price * draft.size
        for other in others:
            self._progress("Shortening the rule set", None)
            other_faults = self._faults(other, draft, known)
            # A long rule is no reason to give a class up: that takes its being of next to no use.
            if len(other.classes) < len(draft.classes) and other_faults > faults + 3 * self.price:
                continue
            if (cost := other_faults + self.price * other.size) < least:
                best, least = other, cost
        return best

    def pruned(self, draft: Draft) -> Draft:
        draft, run, improved = draft.tidied(), 0, True
        while improved:
            improved = False
            places: list[Unit | int] = [label for label, _ in draft.classes[:-1]]
            for place in places + list(reversed(draft.units)):
                while run < _MOST_RUN and (rule := draft.rule_at(place)) and rule.clusters:
                    others = dict.fromkeys(_neighbours(rule))
                    run += len(others) * (len(draft.units) + len(draft.classes))
                    best = self.best(draft, (draft.with_rule(place, other) for other in others))
                    if best is draft:
                        break
                    draft, improved = best, True
        return draft

    def _faults(self, draft: Draft, earlier: Draft, known: dict[Unit, Flags]) -> float:
        """Its errors, and more where a rule strays so far that it is no longer its unit's."""
        states, changed, strayed = {}, set[Unit](), 0.0
        for unit, rule in draft.units.items():
            if earlier.units.get(unit) is rule and changed.isdisjoint(_named(rule)):
                states[unit] = known[unit]
            else:
                states[unit] = self._runner.holds(rule, states)
                changed.add(unit)
            real = self._study.sums[unit.layer][:, unit.index] > 0
            strayed += max(int(np.count_nonzero(states[unit] != real)) - _LEEWAY * len(real), 0)
        first = self._runner.deciding([rule for _, rule in draft.classes], states)
        answers = np.array([label for label, _ in draft.classes])[first]
        return int(np.count_nonzero(answers != self._labels)) + _STRAYING * strayed


def _neighbours(rule: CountRule) -> Iterator[CountRule]:
    terms, points = rule.terms, _points(rule)
    for needed in (0, rule.needed - 1, rule.needed + 1, sum(points) + 1):
        yield rule_from(terms, points, needed)
    for at, worth in enumerate(points):
        without = [*points[:at], 0, *points[at + 1 :]]
        for less in range(worth + 1):
            yield rule_from(terms, without, rule.needed - less)


def _points(rule: CountRule) -> list[int]:
    return [cluster.points for cluster in rule.clusters for _ in cluster.terms]


def _named(rule: CountRule) -> list[Unit]:
    return [term.unit for term in rule.terms if isinstance(term, UnitIs)]


def _given(rule: CountRule, fixed: dict[Unit, bool]) -> CountRule:
    if not fixed or fixed.keys().isdisjoint(_named(rule)):
        return rule
    points, needed = _points(rule), rule.needed
    for at, term in enumerate(rule.terms):
        if isinstance(term, UnitIs) and term.unit in fixed:
            needed -= points[at] * (fixed[term.unit] == term.on)
            points[at] = 0
    return rule_from(rule.terms, points, needed)
