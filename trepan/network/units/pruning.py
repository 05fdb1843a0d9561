"""Shortens a chained rule set, for as long as a condition costs more than it puts right."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trepan.network.units.counting import rule_from
from trepan.network.units.results import CountRule, Unit, UnitIs
from trepan.network.units.running import Runner
from trepan.network.units.study import Flags
from trepan.progress import Progress

_MOST_TRIES = 6_000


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
        return (self.units if isinstance(place, Unit) else dict(self.classes)).get(place)  # type: ignore[arg-type]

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
    def __init__(
        self, runner: Runner, labels: NDArray[np.intp], price: float, progress: Progress
    ) -> None:
        self._runner, self._labels, self._price, self._progress = runner, labels, price, progress
        self._known: tuple[dict[Unit, CountRule], dict[Unit, Flags]] = {}, {}

    def cost(self, draft: Draft) -> float:
        """Its errors, and the price of its conditions."""
        rules, known = self._known
        states, changed = {}, set[Unit]()
        for unit, rule in draft.units.items():
            if rules.get(unit) is rule and changed.isdisjoint(_named(rule)):
                states[unit] = known[unit]
            else:
                states[unit] = self._runner.holds(rule, states)
                changed.add(unit)
        first = self._runner.deciding([rule for _, rule in draft.classes], states)
        answers = np.array([label for label, _ in draft.classes])[first]
        return int(np.count_nonzero(answers != self._labels)) + self._price * draft.size

    def pruned(self, draft: Draft) -> Draft:
        draft, tries, improved = draft.tidied(), 0, True
        while improved and tries < _MOST_TRIES:
            improved = False
            places: list[Unit | int] = [label for label, _ in draft.classes[:-1]]
            for place in places + list(reversed(draft.units)):
                while tries < _MOST_TRIES and (rule := draft.rule_at(place)) and rule.clusters:
                    self._progress("Shortening the rule set", None)
                    self._known = draft.units, self._runner.states(draft.units)
                    others = [draft.with_rule(place, other) for other in _neighbours(rule)]
                    tries += len(others)
                    best = min([draft, *others], key=self.cost)
                    if best is draft:
                        break
                    draft, improved = best, True
        return draft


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
