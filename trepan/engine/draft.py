"""The bare tree that Polish reworks, and the routing of the pool's rows through it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from trepan.engine.arrays import Flags
from trepan.engine.encoding import Encoding, RankTest
from trepan.engine.objective import Errors, harm_criterion
from trepan.engine.rows import RowBlock, Rows
from trepan.engine.scorer import Scorer
from trepan.engine.search import MOST_LITERALS, detail_price
from trepan.engine.settings import Settings
from trepan.engine.short_scorer import scorer_for
from trepan.tree.nodes import Node, Split, Turns, turns_in

_CACHE_BYTES = 32_000_000


class Fork(NamedTuple):
    """A draft's inner node: a test and its two sides."""

    test: RankTest
    yes: "Draft"
    no: "Draft"


Draft = Fork | int
"""A leaf is just its label."""
Fixed = frozenset[Turns]
"""The nodes that Polish may not change: those pinned, and those on the way to them."""


def size_of(draft: Draft) -> int:
    """Return the number of conditions in a draft."""
    if isinstance(draft, int):
        return 0
    return len(draft.test.literals) + size_of(draft.yes) + size_of(draft.no)


def forks_in(draft: Draft) -> int:
    """Return the number of tests in a draft."""
    return 0 if isinstance(draft, int) else 1 + forks_in(draft.yes) + forks_in(draft.no)


def rule_length(draft: Draft, turns: Turns = ()) -> int:
    """Return the conditions in the longest rule that starts with these turns."""
    if isinstance(draft, int):
        return 0
    sides = [draft.yes if turns[0] else draft.no] if turns else [draft.yes, draft.no]
    return len(draft.test.literals) + max(rule_length(side, turns[1:]) for side in sides)


def grafted(draft: Draft, turns: Turns, new: Draft) -> Draft:
    """The draft with `new` at the end of these turns."""
    if not turns or isinstance(draft, int):
        return new
    if turns[0]:
        return Fork(draft.test, grafted(draft.yes, turns[1:], new), draft.no)
    return Fork(draft.test, draft.yes, grafted(draft.no, turns[1:], new))


def fixed_in(root: Node) -> Fixed:
    """Return the places of the pinned nodes and of all nodes above them."""
    ways = turns_in(root)
    pinned = (ways[node.id] for node in root.walk() if node.pinned)
    return frozenset(way[:length] for way in pinned for length in range(len(way) + 1))


def fixed_part(draft: Draft, fixed: Fixed, turns: Turns = ()) -> Draft:
    """The draft with a leaf of the first class in place of all that may be changed."""
    if turns not in fixed or isinstance(draft, int):
        return 0
    yes, no = (
        fixed_part(draft.yes, fixed, (*turns, True)),
        fixed_part(draft.no, fixed, (*turns, False)),
    )
    return Fork(draft.test, yes, no)


def without_columns(
    draft: Draft, columns: frozenset[int], fixed: Fixed, turns: Turns = ()
) -> Draft:
    """The draft with no condition on these columns. A fork left bare gives way to one side."""
    if isinstance(draft, int):
        return draft
    yes = without_columns(draft.yes, columns, fixed, (*turns, True))
    no = without_columns(draft.no, columns, fixed, (*turns, False))
    if turns in fixed:
        return Fork(draft.test, yes, no)
    kept = tuple(literal for literal in draft.test.literals if literal.column not in columns)
    if not kept:
        return max(yes, no, key=size_of)
    return Fork(RankTest(min(draft.test.m, len(kept)), kept), yes, no)


def draft_of(node: Node, encoding: Encoding) -> Draft:
    """Return a tree without its figures, and with its tests on ranks."""
    if not node.split:
        return node.label
    yes, no = (draft_of(child, encoding) for child in node.children)
    return Fork(encoding.on_ranks(node.split.test), yes, no)


def nodes_of(draft: Draft, pool: RowBlock, before: Node) -> Node:
    """The draft with its figures from the pool, numbered from the top.

    Its fixed tests keep the very wording that they had `before`, such as a round threshold.
    """
    return _node_of(draft, pool.rows, count(1), float(pool.weights.sum()), before)


def _node_of(draft: Draft, rows: Rows, ids: Iterator[int], whole: float, was: Node | None) -> Node:
    """`was` is the earlier node in this place, for as long as the way to it is the same."""
    reach = float(rows.weights.sum()) / whole
    if was and not len(rows):
        # Only rows that topped a node up get here. Polish itself leaves no node empty.
        node = replace(was, id=next(ids), split=None)
    else:
        node = rows.as_leaf(next(ids), reach, draft if isinstance(draft, int) else 0)
        node = replace(node, pinned=bool(was and was.pinned))
    if isinstance(draft, int):
        return node
    encoding = rows.block.bins.encoding
    kept = was.split if was and fixed_in(was) else None
    if not kept and encoding.plainer_way_round(draft.test) != draft.test:
        draft = Fork(draft.test.negation(), draft.no, draft.yes)
    passing, failing = rows.parted(draft.test)
    yes = _node_of(draft.yes, passing, ids, whole, kept.yes if kept else None)
    no = _node_of(draft.no, failing, ids, whole, kept.no if kept else None)
    return replace(node, split=Split(kept.test if kept else encoding.readable(draft.test), yes, no))


class PoolRouter:
    """Routes the pool's rows through drafts, and remembers the results.

    Sets of rows are flags over the whole pool, so that combining two takes a microsecond.

    On flags, `a > b` is "a and not b" in one operation.
    """

    def __init__(
        self, pool: RowBlock, barred: frozenset[int], fixed: Fixed, settings: Settings
    ) -> None:
        self.pool, self.barred, self.fixed, self.settings = pool, barred, fixed, settings
        self.detail_price = detail_price(pool, settings)
        self.least_leaf_rows = settings.least_leaf_rows(pool.bins.encoding.real_count)
        self._barred_offers = pool.bins.offers_on(barred)
        self.everything = np.ones(len(pool), bool)
        self.whole = self.weight(self.everything)
        self._passes: dict[RankTest, Flags] = {}
        self._labels: dict[tuple[int, int], int] = {}
        self._errors: dict[Draft, Errors] = {}

    def rows(self, chosen: Flags) -> Rows:
        """Return the pool's rows that are flagged."""
        return Rows(self.pool, chosen.nonzero()[0])

    def weight(self, chosen: Errors) -> float:
        """Return what wrong answers on the flagged rows would cost together."""
        return float(np.einsum("i,i", self.pool.stakes, chosen))

    def passes(self, test: RankTest) -> Flags:
        """Return which of the pool's rows pass a test."""
        if test not in self._passes:
            self._forget_if_full()
            self._passes[test] = self.pool.bins.encoding.passes(test, self.pool.ranks)
        return self._passes[test]

    def errors(self, draft: Draft) -> Errors:
        """Return how wrong a subtree would be on each row, were they all sent to it."""
        errors = self._errors.get(draft)
        if errors is None:
            if isinstance(draft, int):
                errors = self.pool.objective.errors(self.pool.labels, draft)
            else:
                # On flags these are "and" and "or", and much quicker than np.where.
                passed = self.passes(draft.test)
                errors = self.errors(draft.yes) * passed + self.errors(draft.no) * ~passed
            self._forget_if_full()
            self._errors[draft] = errors
        return errors

    def loss(self, draft: Draft, reach: Flags) -> float:
        """Return what a subtree's errors cost on the rows that reach it."""
        return self.weight(self.errors(draft) * reach)

    def agreement(self, draft: Draft) -> float:
        """Return the weight of the pool's rows, less what a draft's errors cost."""
        return self.whole - self.weight(self.errors(draft))

    def best(self, *drafts: Draft) -> Draft:
        """Return the draft that agrees most with the model; of equals, the smallest."""
        return max(drafts, key=lambda draft: (self.agreement(draft), -size_of(draft)))

    def best_label(self, reach: Flags, on_a_tie: int = 0) -> int:
        """Return the best answer for a leaf that the flagged rows reach."""
        if (key := (key_of(reach), on_a_tie)) not in self._labels:
            rows = self.rows(reach)
            self._labels[key] = self.pool.objective.answer(rows.labels, rows.weights, on_a_tie)
        return self._labels[key]

    def rebuilt(self, draft: Draft, test_for: Callable[[Fork, Flags], RankTest]) -> Draft:
        """The draft with new tests from the top down, its leaves relabelled, and no idle fork."""

        def below(draft: Draft, reach: Flags, turns: Turns) -> Draft:
            if isinstance(draft, int):
                return self.best_label(reach, draft)
            free = turns not in self.fixed
            test = test_for(draft, reach) if free else draft.test
            if test != draft.test and self._starves(draft._replace(test=test), reach):
                test = draft.test
            passing, failing = reach & self.passes(test), reach > self.passes(test)
            if free and not (self._has_rows(passing) and self._has_rows(failing)):
                return below(draft.yes if self._has_rows(passing) else draft.no, reach, turns)
            yes = below(draft.yes, passing, (*turns, True))
            no = below(draft.no, failing, (*turns, False))
            return yes if free and yes == no else Fork(test, yes, no)

        return below(draft, self.everything, ())

    def _has_rows(self, reach: Flags) -> bool:
        if self.least_leaf_rows:
            return bool(np.count_nonzero(reach & self.pool.is_real) >= self.least_leaf_rows)
        return bool(reach.any())

    def _starves(self, draft: Draft, reach: Flags) -> bool:
        """Return whether a leaf would have fewer real rows than the settings ask for."""
        if not self.least_leaf_rows:
            return False
        if isinstance(draft, int):
            return not self._has_rows(reach)
        passed = self.passes(draft.test)
        return self._starves(draft.yes, reach & passed) or self._starves(draft.no, reach > passed)

    def room(self, draft: Draft, turns: Turns) -> int:
        """Return how many conditions a node can gain before a rule through it is too long."""
        longest = self.settings.max_rule_length
        return longest - rule_length(draft, turns) if longest else MOST_LITERALS

    def walk(self, draft: Draft) -> Iterator[tuple[Turns, Draft, Flags]]:
        """Each subtree that may be changed, parents first, with its way and its rows."""
        waiting: list[tuple[Turns, Draft, Flags]] = [((), draft, self.everything)]
        while waiting:
            turns, draft, reach = waiting.pop()
            if turns not in self.fixed:
                yield turns, draft, reach
            if isinstance(draft, Fork):
                passed = self.passes(draft.test)
                waiting.append(((*turns, False), draft.no, reach > passed))
                waiting.append(((*turns, True), draft.yes, reach & passed))

    def scorer(self, fork: Fork, reach: Flags) -> Scorer | None:
        """Return what scores tests on the rows for which one side is better, if there are any."""
        if self._moves_with_test(fork):
            rows = self.rows(reach)
            criterion = self.pool.objective.criterion(rows.labels, rows.weights, "gain")
            return (
                scorer_for(rows, criterion, self._barred_offers, self.detail_price)
                if rows
                else None
            )
        yes, no = self.errors(fork.yes), self.errors(fork.no)
        rows = self.rows(reach & (yes != no))
        if not len(rows):
            return None
        worse_on_yes = np.subtract(yes.take(rows.at), no.take(rows.at), dtype=np.float64)
        harm = self.pool.stakes.take(rows.at) * worse_on_yes
        return scorer_for(rows, harm_criterion(harm), self._barred_offers, self.detail_price)

    def refit_key(self, fork: Fork, reach: Flags) -> tuple[RankTest, int, int]:
        """A key that stays the same for as long as a test and the rows that it decides do."""
        if self._moves_with_test(fork):
            return fork.test, key_of(reach), 0
        yes, no = self.errors(fork.yes), self.errors(fork.no)
        return fork.test, key_of(reach & (yes > no)), key_of(reach & (no > yes))

    def _moves_with_test(self, fork: Fork) -> bool:
        """Whether both sides are leaves whose best answers follow from the criterion's sums."""
        is_lowest = isinstance(fork.yes, int) and isinstance(fork.no, int)
        return is_lowest and self.pool.objective.gain_is_loss

    def _forget_if_full(self) -> None:
        if (len(self._passes) + len(self._errors)) * len(self.pool) > _CACHE_BYTES:
            self._passes.clear()
            self._errors.clear()


def key_of(chosen: Flags) -> int:
    """Return a hash of a set of rows."""
    return hash(np.packbits(chosen).tobytes())
