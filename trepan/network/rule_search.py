"""The searches for valid rules: of a class (Saito and Nakano, 1988), and of a part of a leaf."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd

from trepan.engine.arrays import Flags
from trepan.errors import TrepanError
from trepan.evaluation.shares import Share
from trepan.network.network import Network, place_of
from trepan.network.prover.clock import Clock, OutOfTime
from trepan.network.prover.conjunctions import (
    EFFORT,
    GREAT_EFFORT,
    LITTLE_EFFORT,
    Conjunction,
    ConjunctionTester,
    GreedyBuilder,
    widened,
)
from trepan.network.prover.regions import (
    WORK_BETWEEN_TICKS,
    Pieces,
    measurable,
    sample_of,
    work_of_a_row,
)
from trepan.network.results import (
    SECONDS,
    Outcome,
    RuleSearch,
    SearchEnding,
    SearchLimits,
    ValidRule,
)
from trepan.progress import Progress, unwatched
from trepan.tree.conditions import Condition, Value
from trepan.tree.nodes import Tree
from trepan.tree.routing import leaf_ids
from trepan.tree.rules import Rule, path_of, rule_for

MOST_CONDITIONS = 200
_LENGTH_COSTS = (0.04, 0.15, 0.5, 2.0)
_SHORT, _SHARE_FOR_SHORT_RULES, _SHARE_FOR_COVERING = 2, 0.3, 0.9

_ATTEMPTS = ((0.15, LITTLE_EFFORT), (0.04, EFFORT), (0.15, EFFORT))
"""Each has a price for a condition, and an effort for a proof."""
# A reader would give up about this share of the rows for one condition less.
_WORTH_OF_A_CONDITION = 0.04


def valid_rules(
    network: Network,
    label: Value,
    *,
    rows: pd.DataFrame,
    held_back: pd.DataFrame,
    limits: SearchLimits,
    progress: Progress = unwatched,
) -> RuleSearch:
    """Search for proved rules for `label`.

    They are chosen on `rows`, of which each covers at least one, and measured on `held_back`.
    """
    _check(limits)
    clock = Clock(limits.seconds, "Searching for valid rules", progress)
    of_class = _given(label, network, measurable(held_back, network), clock)
    try:
        tester = ConjunctionTester(network, label, (), sample_of(rows, network), clock)
    except OutOfTime:
        return RuleSearch(
            label, (), Share(0, len(of_class)), SearchEnding.OUT_OF_TIME, 0, 0, clock.elapsed
        )
    search = _RuleEnumerator(tester, limits)
    ending = search.run(clock)
    found = sorted(search.rules, key=lambda rule: (-tester.covered_by(rule).sum(), len(rule)))
    rules = [tester.conditions(rule) for rule in found]
    met = _rows_meeting(rules, network, of_class)
    return RuleSearch(
        label,
        tuple(ValidRule(label, rule, Share.of(own)) for rule, own in zip(rules, met, strict=True)),
        Share.of(np.asarray(met.any(axis=0))),
        ending,
        tried=len(tester.outcomes) + search.refuted_at_sight.total(),
        undecided=Counter(tester.outcomes.values())[Outcome.UNDECIDED],
        seconds=clock.elapsed,
    )


def _given(label: Value, network: Network, rows: pd.DataFrame, clock: Clock) -> pd.DataFrame:
    """The rows of the class, which even a search that runs out of time has to count."""
    place, is_given = place_of(label, network), np.zeros(len(rows), bool)
    size = max(500, WORK_BETWEEN_TICKS // work_of_a_row(network))
    for start in range(0, len(rows), size):
        clock.report()
        is_given[start : start + size] = network.labels(rows.iloc[start : start + size]) == place
    return rows[is_given]


def _check(limits: SearchLimits) -> None:
    for name, least in (("positive", 0), ("negated", 0), ("rules", 1)):
        limit = getattr(limits, name)
        if not (isinstance(limit, Integral) and int(limit) >= least):
            raise TrepanError(
                f'The limit "{name}" must be a whole number, {least} or more, not {limit!r}.'
            )
    if limits.positive + limits.negated > MOST_CONDITIONS:
        raise TrepanError(
            f"A rule can have {MOST_CONDITIONS} conditions at most. Lower the limits."
        )


class _Enough(Exception):
    pass


class _RuleEnumerator:
    def __init__(self, tester: ConjunctionTester, limits: SearchLimits) -> None:
        self.rules: list[Conjunction] = []
        self.refuted_at_sight: Counter[int] = Counter()
        """By length."""
        self._length = 0
        self._tester, self._limits = tester, limits

    def run(self, clock: Clock) -> SearchEnding:
        if not len(self._tester.wanted):
            return SearchEnding.COMPLETE
        try:
            longest = self._limits.positive + self._limits.negated
            with suppress(OutOfTime):
                self._by_length(min(longest, _SHORT), clock.share(_SHARE_FOR_SHORT_RULES))
            # On a real table the full search would not get deep enough in time to find a rule.
            with suppress(OutOfTime):
                self._cover_the_rows(clock.share(_SHARE_FOR_COVERING))
            self._by_length(longest, clock)
        except OutOfTime:
            return SearchEnding.OUT_OF_TIME
        except _Enough:
            return SearchEnding.ENOUGH_RULES
        return SearchEnding.COMPLETE

    def _by_length(self, longest: int, clock: Clock) -> None:
        """Goes on with the first length that has not been searched to its end."""
        every_candidate = np.ones(len(self._tester.candidates), bool)
        while self._length <= longest:
            self.refuted_at_sight[self._length] = 0
            goes_on = self._extend(Conjunction(), every_candidate, self._length, clock)
            self._length = self._length + 1 if goes_on else MOST_CONDITIONS + 1

    def _cover_the_rows(self, clock: Clock) -> None:
        """Each rule is built for the rows that the ones before it leave out."""
        tester, negated = self._tester, self._limits.negated
        left = np.ones(len(tester.wanted), bool)
        for kept in self.rules:
            left &= ~tester.covered_by(kept)
        for length_cost in _LENGTH_COSTS:
            while left.any():
                before = left
                rule = GreedyBuilder(tester, left, length_cost, negated, clock).rule(EFFORT)
                wider = () if rule is None else widened(tester, rule, EFFORT, negated, clock)
                for each in filter(self._fits, wider):
                    self._keep(each)
                    left = left & ~tester.covered_by(each)
                if left is before:
                    break
                self._stop_if_enough()

    def _extend(self, chosen: Conjunction, is_open: Flags, more: int, clock: Clock) -> bool:
        """Tries all rules with up to `more` further conditions. True if longer ones may be valid.

        A valid rule must shut out each refuting row, so only the conditions that shut out one such
        row are tried next, in their fixed order, and each is closed to the branches after its own.
        """
        clock.tick()
        tester = self._tester
        if tester.refuting_in(chosen).any():
            self.refuted_at_sight[self._length] += not more and chosen not in tester.outcomes
        elif tester.is_valid(chosen, EFFORT, clock):
            if not any(tester.is_valid(chosen - {each}, EFFORT, clock) for each in chosen):
                self._keep(chosen)
                self._stop_if_enough()
            return False
        if not more:
            return True
        is_open = is_open & self._has_room(chosen)
        is_open[is_open] = tester.covers[is_open][:, tester.covered_by(chosen)].any(axis=1)
        nexts = np.flatnonzero(is_open)
        shuts_out = ~tester.lets_in[nexts][:, tester.refuting_in(chosen)]
        if shuts_out.shape[1]:
            nexts = nexts[shuts_out[:, shuts_out.sum(axis=0).argmin()]]
        goes_on = False
        for place in nexts.tolist():
            is_open[place] = False
            goes_on |= self._extend(chosen | {place}, is_open, more - 1, clock)
        return goes_on

    def _has_room(self, chosen: Conjunction) -> Flags:
        is_negated, limits = self._tester.is_negated, self._limits
        negated = int(is_negated[list(chosen)].sum())
        return np.where(
            is_negated, negated < limits.negated, len(chosen) - negated < limits.positive
        )

    def _fits(self, chosen: Conjunction) -> bool:
        negated = int(self._tester.is_negated[list(chosen)].sum())
        return negated <= self._limits.negated and len(chosen) - negated <= self._limits.positive

    def _keep(self, chosen: Conjunction) -> None:
        """A rule that lies within another says nothing new."""
        implies = self._tester.implies
        if not any(implies(chosen, rule) for rule in self.rules):
            self.rules = [*(rule for rule in self.rules if not implies(rule, chosen)), chosen]

    def _stop_if_enough(self) -> None:
        if len(self.rules) >= self._limits.rules:
            raise _Enough


def narrower_rule(
    network: Network,
    tree: Tree,
    leaf_id: int,
    *,
    rows: pd.DataFrame,
    held_back: pd.DataFrame,
    seconds: float = SECONDS,
    progress: Progress = unwatched,
) -> ValidRule | None:
    """Search for conditions to add to a leaf's rule so that it can be proved.

    They are chosen on `rows`, of which they cover at least one, and measured on `held_back`.
    """
    clock = Clock(seconds, "Looking for a narrower rule", progress)
    label, path = tree.classes[tree.nodes[leaf_id].label], path_of(tree, leaf_id)
    at_leaf, conditions = measurable(held_back[leaf_ids(tree, held_back) == leaf_id], network), None
    with suppress(OutOfTime):
        tester = ConjunctionTester(network, label, path, sample_of(rows, network), clock)
        for best in _better_and_better(tester, clock):
            conditions = tester.conditions(best)
    if conditions is None:
        return None
    return ValidRule(label, conditions, Share.of(_rows_meeting([conditions], network, at_leaf)[0]))


def narrowed_rule(tree: Tree, leaf_id: int, narrower: ValidRule) -> Rule:
    """Return the leaf's own tests and the added conditions, merged."""
    return rule_for(tree, leaf_id, narrower.conditions)


def _better_and_better(tester: ConjunctionTester, clock: Clock) -> Iterator[Conjunction]:
    """A rule that is easy to prove comes first, so that there is one when the time runs out."""
    found: list[Conjunction] = []

    def worth(rule: Conjunction) -> float:
        return float(tester.covered_by(rule).sum() * (1 - _WORTH_OF_A_CONDITION) ** len(rule))

    def best_with(rule: Conjunction) -> Conjunction:
        # In front: of two that cover the same rows, the later is wider.
        found.insert(0, rule)
        return max(found, key=worth)

    wanted = np.ones(len(tester.wanted), bool)
    for length_cost, effort in _ATTEMPTS if wanted.any() else ():
        rule = GreedyBuilder(tester, wanted, length_cost, np.inf, clock).rule(effort)
        if rule is not None:
            yield best_with(rule)
            if effort != LITTLE_EFFORT:
                yield from map(best_with, widened(tester, rule, effort, np.inf, clock))
    if found:
        best = max(found, key=worth)
        yield from map(best_with, widened(tester, best, GREAT_EFFORT, np.inf, clock))


def _rows_meeting(
    rules: Sequence[Sequence[Condition]], network: Network, rows: pd.DataFrame
) -> Flags:
    """Return which rows meet each rule. Being past the time limit, it tries a condition once."""
    meets = np.ones((len(rules), len(rows)), bool)
    for each in network.inputs:
        if not (own := {c for rule in rules for c in rule if c.column == each.column}):
            continue
        pieces = Pieces(replace(network, inputs=(each,)), network.classes[0], own)
        held = pieces.points_of(rows).pieces[:, 0]
        for condition in own:
            meets[[condition in rule for rule in rules]] &= pieces.meeting(condition)[held]
    return meets
