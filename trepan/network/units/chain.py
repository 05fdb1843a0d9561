"""The units' rules chained from the columns to the classes, then pruned and refitted."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trepan.engine.arrays import Flags, Floats
from trepan.evaluation.shares import Share
from trepan.network.units.forward_pass import ForwardPass
from trepan.network.units.layout import importances
from trepan.network.units.results import Chain, ChainedUnit, ClassRule, CountRule, Unit, UnitIs
from trepan.network.units.rules import (
    RuleRunner,
    count_rules,
    rule_from,
    terms_for_mixes,
    terms_for_unit,
)
from trepan.progress import Progress, unwatched

# A try runs every rule, so the limit on one pruning is in rules run.
_MOST_RUN = 20_000
# A rule may differ from its unit on this share of the rows. Each row more is part of an error.
_LEEWAY, _STRAYING = 0.2, 0.25

MOST_CLASSES = 20
"""The commonest get a rule."""

# On one in so many of the other rows a rule must match its unit, so that it stays that unit's rule.
_ANCHORED = 10
_RIVALS, _MOST_TUNED = 3, 24
_ALWAYS = CountRule((), 0)

MOST_TRIED = 32
"""The units of one layer that get a rule."""

# Each is the share of the rows that a condition must put right. One on a unit brings that unit's
# own rule with it, at a cost that is not yet known, so a draft is made for each of several.
_PRICE, _UNIT_PRICES = 0.0015, (0.012, 0.004)
# In a small table a condition must be worth most of a real row, up to this share.
_SMALL_TABLE_PRICE = 0.005
_ROUNDS = 2


@dataclass(frozen=True)
class _ChainDraft:
    """A chain in the making: each unit's rule, and the classes' rules in order."""

    units: dict[Unit, CountRule]
    classes: list[tuple[int, CountRule]]

    @property
    def size(self) -> int:
        """The number of conditions in all its rules."""
        rules = [*self.units.values(), *(rule for _, rule in self.classes)]
        return sum(len(rule.terms) for rule in rules)

    def answers(self, runner: RuleRunner, states: Mapping[Unit, Flags]) -> NDArray[np.intp]:
        """Each row's class, given its units' states."""
        first = runner.deciding([rule for _, rule in self.classes], states)
        return np.array([label for label, _ in self.classes])[first]

    def rule_at(self, place: Unit | int) -> CountRule | None:
        """A unit's rule or a class's, unless it has gone."""
        return self.units.get(place) if isinstance(place, Unit) else dict(self.classes).get(place)

    def with_rule(self, place: Unit | int, rule: CountRule) -> "_ChainDraft":
        """Return the draft, tidied, with another rule for this unit or class."""
        if isinstance(place, Unit):
            return _ChainDraft({**self.units, place: rule}, self.classes).tidied()
        classes = [(label, rule if label == place else old) for label, old in self.classes]
        return _ChainDraft(self.units, classes).tidied()

    def tidied(self) -> "_ChainDraft":
        """Drop the units that never change or that nothing names, and classes no row gets."""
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
        return _ChainDraft({unit: rule for unit, rule in units.items() if unit in named}, classes)


class _Pruner:
    """Shortens a draft for as long as a condition costs more than it puts right."""

    def __init__(
        self, forward: ForwardPass, runner: RuleRunner, price: float, progress: Progress
    ) -> None:
        """`price` is the number of the fitted rows that a condition must put right."""
        self._forward, self._runner, self.price, self._progress = forward, runner, price, progress

    def best(self, draft: _ChainDraft, others: Iterable[_ChainDraft]) -> _ChainDraft:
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

    def pruned(self, draft: _ChainDraft) -> _ChainDraft:
        """Return the draft once no small change to any one rule makes it cheaper."""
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

    def _faults(self, draft: _ChainDraft, earlier: _ChainDraft, known: dict[Unit, Flags]) -> float:
        """Its errors, and more where a rule strays so far that it is no longer its unit's."""
        states, changed, strayed = {}, set[Unit](), 0.0
        for unit, rule in draft.units.items():
            if earlier.units.get(unit) is rule and changed.isdisjoint(_named(rule)):
                states[unit] = known[unit]
            else:
                states[unit] = self._runner.holds(rule, states)
                changed.add(unit)
            real = self._forward.sums_of(unit) > 0
            strayed += max(int(np.count_nonzero(states[unit] != real)) - _LEEWAY * len(real), 0)
        answers = draft.answers(self._runner, states)
        return int(np.count_nonzero(answers != self._forward.labels)) + _STRAYING * strayed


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


def _class_rules(
    forward: ForwardPass,
    runner: RuleRunner,
    states: Mapping[Unit, Flags],
    price: float,
    progress: Progress,
) -> list[tuple[int, CountRule]]:
    """Fit each class's rule against those after it, on the rows still open. Bands go in order."""
    decision, labels = forward.network.decision.weights, forward.labels
    counts = np.bincount(labels)
    commonest = np.argsort(-counts, kind="stable")[:MOST_CLASSES]
    waiting = sorted(commonest[counts[commonest] > 0].tolist())
    is_open = np.ones(len(labels), np.bool_)
    rules, total = [], len(waiting)
    while len(waiting) > 1 and (rows := is_open & np.isin(labels, waiting)).any():
        progress("Finding the classes' rules", 1 - len(waiting) / total)
        label = waiting.pop()
        others = forward.scores[rows][:, waiting]
        margins = forward.scores[rows, label] - others.max(axis=1)
        closest = np.bincount(others.argmax(axis=1))
        rivals = [waiting[at] for at in np.argsort(-closest)[:_RIVALS] if closest[at]]
        mixes = decision[:, [label]] - decision[:, rivals]
        candidates = terms_for_mixes(forward, len(forward.sums) - 1, mixes, states).on_rows(rows)
        [rule] = count_rules(candidates, margins, [price])
        rules.append((label, rule))
        is_open &= ~runner.holds(rule, states)
    return [*rules, (waiting[-1], _ALWAYS)]


def _tuned(
    forward: ForwardPass,
    runner: RuleRunner,
    pruner: _Pruner,
    draft: _ChainDraft,
    spare: dict[Unit, CountRule],
    progress: Progress,
) -> _ChainDraft:
    """Fit each rule again on the rows where it decides the answer, and return the best draft.

    Units that had been left out can come back, with their `spare` rules.
    """
    for unit in list(draft.units)[-_MOST_TUNED:]:
        if unit not in draft.units:
            continue
        progress("Fitting the rules to one another", None)
        rows, wanted = _wanted(forward, runner, draft, unit)
        every, others = {**spare, **draft.units}, []
        for known in (draft.units, every) if unit.layer else ({},):
            candidates = terms_for_unit(forward, unit, _layer_states(runner, known, unit.layer - 1))
            prices = [pruner.price, 3 * pruner.price]
            for rule in count_rules(candidates.on_rows(rows), wanted[rows], prices):
                others.append(_ChainDraft({**every, unit: rule}, draft.classes).tidied())
        draft = pruner.best(draft, others)
    every, others = {**spare, **draft.units}, []
    for known, price in ((draft.units, pruner.price), (every, 3 * pruner.price)):
        states = _layer_states(runner, known, len(forward.sums) - 2)
        others.append(
            _ChainDraft(every, _class_rules(forward, runner, states, price, progress)).tidied()
        )
    return pruner.best(draft, others)


def _layer_states(
    runner: RuleRunner, rules: dict[Unit, CountRule], layer: int
) -> dict[Unit, Flags]:
    states = runner.states({unit: rule for unit, rule in rules.items() if unit.layer <= layer})
    return {unit: on for unit, on in states.items() if unit.layer == layer}


def _wanted(
    forward: ForwardPass, runner: RuleRunner, draft: _ChainDraft, unit: Unit
) -> tuple[Flags, Floats]:
    """The rows to fit the unit's rule to, and for each a number above 0 where it should hold."""
    labels, right = forward.labels, []
    for needed in (0, 1):
        states = runner.states({**draft.units, unit: CountRule((), needed)})
        right.append(draft.answers(runner, states) == labels)
    decides = right[0] != right[1]
    on = np.where(decides, right[0], forward.sums_of(unit) > 0)
    return decides | (np.arange(len(labels)) % _ANCHORED == 0), np.where(on, 1.0, -1.0)


def chain_of(forward: ForwardPass, progress: Progress = unwatched) -> Chain:
    """Return a short rule set that answers as the network does, measured on held-back rows."""
    runner, labels = RuleRunner(forward.rows), forward.labels
    tried, is_cut = _units_to_try(forward)
    least = float(np.clip(0.75 / forward.real, _PRICE, _SMALL_TABLE_PRICE))
    pruner = _Pruner(forward, runner, least * len(labels), progress)
    first: dict[Unit, CountRule] = {}
    for done, unit in enumerate(tried[0] if tried else []):
        progress("Finding the first layer's rules", done / len(tried[0]))
        [first[unit]] = count_rules(
            terms_for_unit(forward, unit), forward.sums_of(unit), [2 * pruner.price]
        )
    drafts: list[_ChainDraft] = []
    for share in _UNIT_PRICES if tried else [least]:
        rules, price = dict(first), share * len(labels)
        states = runner.states(rules)
        for layer in tried[1:]:
            # Fitted to the states that the rules give, and so it makes up for some of their errors.
            before, states = states, {}
            for done, unit in enumerate(layer):
                progress(f"Chaining layer {unit.layer + 1}", done / len(layer))
                candidates = terms_for_unit(forward, unit, before)
                [rules[unit]] = count_rules(candidates, forward.sums_of(unit), [price])
                states[unit] = runner.holds(rules[unit], before)
        draft = _ChainDraft(rules, _class_rules(forward, runner, states, price, progress))
        # At the full price, a long draft would be cheaper thrown away whole than shortened.
        for part in (0.1, 0.4):
            draft = _Pruner(forward, runner, part * pruner.price, progress).pruned(draft)
        for _ in range(_ROUNDS if tried else 0):
            draft = pruner.pruned(_tuned(forward, runner, pruner, draft, rules, progress))
        drafts.append(draft)
    drafts.sort(key=lambda draft: -len(draft.classes))
    return _measured(forward, pruner.best(drafts[0], drafts[1:]), is_cut)


def _units_to_try(forward: ForwardPass) -> tuple[list[list[Unit]], bool]:
    """In each hidden layer, the most important of those that are ever both on and off."""
    tried, is_cut = [], False
    for layer, importance in enumerate(importances(forward)[1:-1]):
        on = forward.sums[layer][: forward.real] > 0
        worth = importance * on.std(axis=0)
        order = np.argsort(-worth, kind="stable")[: np.count_nonzero(worth)]
        tried.append([Unit(layer, int(index)) for index in order[:MOST_TRIED]])
        is_cut |= len(order) > MOST_TRIED
    return tried, is_cut


def _measured(forward: ForwardPass, draft: _ChainDraft, is_cut: bool) -> Chain:
    held_back, classes = forward.held_back, forward.network.classes
    runner = RuleRunner(held_back.rows)
    states = runner.states(draft.units)
    first = runner.deciding([rule for _, rule in draft.classes], states)
    agrees = draft.answers(runner, states) == held_back.labels
    given = forward.labels[: forward.real]
    # As for the tree: the best that one answer can do on these very rows.
    commonest = int(np.bincount(held_back.labels, minlength=1).argmax())
    return Chain(
        tuple(
            ChainedUnit(
                unit, draft.units[unit], Share.of(on == held_back.on[unit.layer][:, unit.index])
            )
            for unit, on in states.items()
        ),
        tuple(
            ClassRule(classes[label], rule, Share.of(agrees[first == place]))
            for place, (label, rule) in enumerate(draft.classes)
        ),
        Share.of(agrees),
        classes[commonest],
        Share.of(held_back.labels == commonest),
        sum(forward.network.widths[:-1]),
        is_cut,
        len(set(given.tolist()) - {label for label, _ in draft.classes}),
    )
