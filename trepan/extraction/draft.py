"""A bare tree for Polish to rework, and its routing of the pool."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trepan.extraction.arrays import Flags
from trepan.extraction.costs import net_harm
from trepan.extraction.encoding import RankTest
from trepan.extraction.levels import Literal
from trepan.extraction.rows import Block, Rows
from trepan.extraction.scoring import Scorer


class Fork(NamedTuple):
    test: RankTest
    yes: "Draft"
    no: "Draft"


Draft = Fork | int
"""A leaf is just its label."""
Turns = tuple[bool, ...]


def size_of(draft: Draft) -> int:
    if isinstance(draft, int):
        return 0
    return len(draft.test.literals) + size_of(draft.yes) + size_of(draft.no)


def forks_in(draft: Draft) -> int:
    return 0 if isinstance(draft, int) else 1 + forks_in(draft.yes) + forks_in(draft.no)


def grafted(draft: Draft, turns: Turns, new: Draft) -> Draft:
    """The draft with `new` at the end of these turns."""
    if not turns or isinstance(draft, int):
        return new
    if turns[0]:
        return Fork(draft.test, grafted(draft.yes, turns[1:], new), draft.no)
    return Fork(draft.test, draft.yes, grafted(draft.no, turns[1:], new))


class Router:
    """Sets of rows are flags over the whole pool, so that combining two takes a microsecond."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.everything = np.ones(len(block), bool)
        self._holds: dict[Literal, Flags] = {}
        self._passes: dict[RankTest, Flags] = {}
        self._of_class: dict[int, Flags] = {}

    def rows(self, chosen: Flags) -> Rows:
        return Rows(self.block, np.flatnonzero(chosen))

    def weight(self, chosen: Flags) -> float:
        return float(np.dot(self.block.weights, chosen))

    def holds(self, literal: Literal) -> Flags:
        if literal not in self._holds:
            levels = self.block.bins.encoding.levels[literal.column]
            self._holds[literal] = levels.holds(literal, self.block.ranks[literal.column])
        return self._holds[literal]

    def passes(self, test: RankTest) -> Flags:
        if test not in self._passes:
            met = np.zeros(len(self.block), np.uint8)
            for literal in test.literals:
                met += self.holds(literal).view(np.uint8)
            self._passes[test] = met >= test.m
        return self._passes[test]

    def right(self, draft: Draft) -> Flags:
        """The rows for which a subtree would give the model's class, were they all sent to it."""
        if isinstance(draft, int):
            if draft not in self._of_class:
                self._of_class[draft] = self.block.labels == draft
            return self._of_class[draft]
        passed = self.passes(draft.test)
        return (passed & self.right(draft.yes)) | (self.right(draft.no) > passed)

    def agreement(self, draft: Draft) -> float:
        return self.weight(self.right(draft))

    def walk(
        self, draft: Draft, reach: Flags | None = None, turns: Turns = ()
    ) -> Iterator[tuple[Turns, Draft, Flags]]:
        """Each subtree, parents first, with the way to it and the rows that reach it."""
        reach = self.everything if reach is None else reach
        yield turns, draft, reach
        if isinstance(draft, Fork):
            passed = self.passes(draft.test)
            yield from self.walk(draft.yes, reach & passed, (*turns, True))
            yield from self.walk(draft.no, reach > passed, (*turns, False))

    def scorer(self, fork: Fork, reach: Flags) -> Scorer:
        """Scores tests on the rows for which exactly one side gives the model's class."""
        right_on_yes = self.right(fork.yes)
        rows = self.rows(reach & (right_on_yes ^ self.right(fork.no)))
        harm = rows.weights * (1 - 2 * right_on_yes.take(rows.at))
        return Scorer(rows, np.zeros(len(rows), np.intp), harm, net_harm)
