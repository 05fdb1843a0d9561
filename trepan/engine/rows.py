"""Rows that the model has labelled: in storage, at a node, and at a leaf that may be split."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trepan.engine.arrays import Flags, Floats, Indices, Ranks
from trepan.engine.bins import Bins
from trepan.engine.encoding import Encoding, RankTest, UnlabelledRows
from trepan.engine.levels import Literal
from trepan.engine.objective import Objective
from trepan.engine.settings import Settings
from trepan.tree.columns import Kind
from trepan.tree.nodes import Node


@dataclass(frozen=True, eq=False)
class RowBlock:
    """Labelled rows in storage. Many nodes and many steps share one block."""

    bins: Bins
    objective: Objective
    ranks: Ranks
    binned: NDArray[np.unsignedinteger[Any]]
    labels: Indices
    weights: Floats
    """Multiples of 1/16, so that sums of them are exact in any order."""
    parents: Indices
    is_real: Flags

    @staticmethod
    def of_real_rows(
        encoding: Encoding, objective: Objective, labels: Indices, *, round_edges: bool = False
    ) -> "RowBlock":
        """Return the real rows, each with a weight of 1."""
        testable = [
            at
            for at, levels in enumerate(encoding.levels)
            if levels.column.kind is not Kind.IGNORED and len(levels.counts) > 1
        ]
        bins, count = Bins(encoding, testable, round_edges=round_edges), len(labels)
        stored = encoding.real, bins.of_rows(encoding.real), labels, np.ones(count)
        return RowBlock(bins, objective, *stored, np.arange(count), np.ones(count, bool))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def rows(self) -> "Rows":
        """All of its rows."""
        return Rows(self, np.arange(len(self)))

    @cached_property
    def stakes(self) -> Floats:
        """What a wrong answer costs on each row."""
        return self.objective.stakes(self.labels, self.weights)

    @cached_property
    def strata(self) -> Indices:
        """Each row's group: its class, or the band in which its number lies."""
        return self.objective.strata(self.labels)

    @cached_property
    def baseline_errors(self) -> float:
        """What it costs to give every row the best single answer."""
        answer = self.objective.answer(self.labels, self.weights, 0)
        return float((self.stakes * self.objective.errors(self.labels, answer)).sum())


@dataclass(frozen=True, eq=False)
class Rows:
    """Some of the rows of a block, such as those that reach a node."""

    block: RowBlock
    at: Indices

    def __len__(self) -> int:
        return len(self.at)

    @property
    def labels(self) -> Indices:
        """The model's answer for each row, as a position in the ledger's classes."""
        return self.block.labels.take(self.at)

    @property
    def weights(self) -> Floats:
        """How much each row counts."""
        return self.block.weights.take(self.at)

    @property
    def parents(self) -> Indices:
        """The position of the real row that each was made from, or is."""
        return self.block.parents.take(self.at)

    @property
    def real(self) -> "Rows":
        """Those that are not made up."""
        return self.where(self.block.is_real.take(self.at))

    def where(self, chosen: Flags) -> "Rows":
        """Return those of the rows that are flagged."""
        return Rows(self.block, self.at.compress(chosen))

    @property
    def is_pure(self) -> bool:
        """Whether the model gives all the rows one answer."""
        return bool(np.ptp(self.labels) == 0)

    @property
    def impurity(self) -> float:
        """How mixed the model's answers are, times the rows' weight."""
        return self.block.objective.impurity(self.labels, self.weights)

    @property
    def strata(self) -> Indices:
        """A group for each row, of which a sample must take from every one."""
        return self.block.objective.strata(self.labels)

    def is_final(self, settings: Settings) -> bool:
        """Return whether a leaf with these rows needs no more splitting."""
        return self.block.objective.is_final(self.labels, settings)

    def as_leaf(self, node_id: int, reach: float, on_a_tie: int = 0) -> Node:
        """Return a leaf with the objective's answer for these rows, and their figures."""
        is_real = self.block.is_real.take(self.at)
        leaf = self.block.objective.leaf(self.labels, self.weights, is_real, on_a_tie)
        return replace(leaf, id=node_id, reach=reach)

    def ranks(self, column: int) -> Ranks:
        """Return the rows' cells in the column at a position."""
        ranks: Ranks = self.block.ranks[column].take(self.at)
        return ranks

    def holds(self, literal: Literal) -> Flags:
        """Return whether a condition holds on each row."""
        levels = self.block.bins.encoding.levels[literal.column]
        return levels.holds(literal, self.ranks(literal.column))

    def passes(self, test: RankTest) -> Flags:
        """Return whether each row passes a test."""
        tested = {literal.column: self.ranks(literal.column) for literal in test.literals}
        return self.block.bins.encoding.passes(test, tested)

    def parted(self, test: RankTest) -> tuple["Rows", "Rows"]:
        """Return the rows that pass a test, and those that fail it."""
        passed = self.passes(test)
        return self.where(passed), self.where(~passed)

    def with_made_up(self, more: UnlabelledRows, labels: Indices, weights: Floats) -> "Rows":
        """Return these rows and some made-up ones, in a new block."""
        block, at = self.block, self.at
        return replace(
            block,
            ranks=np.hstack([block.ranks.take(at, axis=1), more.ranks]),
            binned=np.vstack([block.binned.take(at, axis=0), block.bins.of_rows(more.ranks)]),
            labels=np.concatenate([self.labels, labels]),
            weights=np.concatenate([self.weights, weights]),
            parents=np.concatenate([self.parents, more.parents]),
            is_real=np.concatenate([block.is_real.take(at), np.zeros(len(more), bool)]),
        ).rows


@dataclass(frozen=True, eq=False)
class Leaf:
    """A leaf that may yet be split."""

    node: Node
    rows: Rows
    path: tuple[RankTest, ...] = ()
    """The tests that its rows pass: after a turn to "no", the negation of that node's test."""
    turns: tuple[bool, ...] = ()
    distribution: Any = None
    """Whatever the row source keeps at a leaf, to draw its rows from."""

    @property
    def priority(self) -> float:
        """The share of all rows that splitting this leaf could still put right."""
        return self.node.reach * (1 - self.node.fidelity)
