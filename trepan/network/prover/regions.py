"""The rows that meet a rule, and boxes of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from trepan.network.network import Floats, Network
from trepan.network.prover.pieces import Flags, Indices, Pieces, Points
from trepan.tree.conditions import Value
from trepan.tree.rules import Path

_NEVER = -(2**20)


@dataclass(frozen=True, eq=False)
class Boxes:
    """Each array has a line for each piece, and an entry for each box."""

    alive: Flags
    low: Floats
    high: Floats
    shares: Floats
    """Of the region, taking each split as even."""

    def __len__(self) -> int:
        return len(self.shares)

    def __getitem__(self, chosen: Any) -> "Boxes":
        low, high = self.low[:, chosen], self.high[:, chosen]
        return Boxes(self.alive[:, chosen], low, high, self.shares[chosen])

    def __add__(self, others: "Boxes") -> "Boxes":
        return Boxes(
            np.hstack([self.alive, others.alive]),
            np.hstack([self.low, others.low]),
            np.hstack([self.high, others.high]),
            np.hstack([self.shares, others.shares]),
        )


@dataclass(frozen=True, eq=False)
class Region:
    """A row is in it if its pieces are allowed, and their counts add up to each test's need.

    A test that is failed is one whose counts and need are negative.
    """

    pieces: Pieces
    allowed: Flags
    counts: Indices
    """A line for each test, and an entry for each piece."""
    needs: Indices

    @staticmethod
    def of(pieces: Pieces, path: Path) -> "Region":
        counts = np.zeros((len(path), len(pieces)), np.intp)
        for line, (test, is_passed) in zip(counts, path, strict=True):
            line += sum(map(pieces.meeting, test.conditions)) * (1 if is_passed else -1)
        needs = np.array([test.m if is_passed else 1 - test.m for test, is_passed in path], np.intp)
        return Region(pieces, np.ones(len(pieces), bool), counts, needs)._simplified()

    def within(self, allowed: Flags) -> "Region":
        return Region(self.pieces, self.allowed & allowed, self.counts, self.needs)._simplified()

    @property
    def is_empty(self) -> bool:
        """As far as its tests show one at a time."""
        return not np.logical_or.reduceat(self.allowed, self.pieces.starts).all()

    @property
    def box(self) -> Boxes:
        pieces = self.pieces
        return Boxes(self.allowed[:, None], pieces.low[:, None], pieces.high[:, None], np.ones(1))

    def holds(self, points: Points) -> Flags:
        holds = self.allowed[points.pieces].all(axis=1)
        for counts, need in zip(self.counts, self.needs, strict=True):
            holds &= counts[points.pieces].sum(axis=1) >= need
        return np.asarray(holds)

    def trimmed(self, boxes: Boxes) -> Boxes:
        """Without the pieces with which a test cannot be met, and the boxes that have no others."""
        alive, pieces = boxes.alive, self.pieces
        while len(self.needs):
            counts = np.where(alive, self.counts[..., None], _NEVER)
            best = np.maximum.reduceat(counts, pieces.starts, axis=1)
            slack = best.sum(axis=1, keepdims=True) - self.needs[:, None, None]
            before, alive = alive, alive & (counts >= (best - slack)[:, pieces.column]).all(axis=0)
            if np.array_equal(alive, before):
                break
        is_left = np.logical_or.reduceat(alive, pieces.starts).all(axis=0)
        return Boxes(alive, boxes.low, boxes.high, boxes.shares)[is_left]

    def _simplified(self) -> "Region":
        """The tests on one column, and others that leave no choice, are now in `allowed` alone."""
        if not len(box := self.trimmed(self.box)):
            return Region(self.pieces, self.allowed & False, self.counts[:0], self.needs[:0])
        counts = np.where(box.alive[:, 0], self.counts, -_NEVER)
        can_fail = np.minimum.reduceat(counts, self.pieces.starts, axis=1).sum(axis=1) < self.needs
        return Region(self.pieces, box.alive[:, 0], self.counts[can_fail], self.needs[can_fail])


def region_of(network: Network, label: Value, path: Path) -> Region:
    conditions = (condition for test, _ in path for condition in test.conditions)
    return Region.of(Pieces(network, label, conditions), path)
