"""Finds rounder thresholds for a tree. It looks at the real rows used, and asks no model."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

import numpy as np

from trepan.engine.arrays import Indices
from trepan.engine.levels import Levels
from trepan.engine.rows import Rows
from trepan.engine.state import State
from trepan.engine.steering.edit_checks import with_threshold
from trepan.errors import TrepanError
from trepan.progress import Progress
from trepan.tree.edits import SetThreshold
from trepan.tree.nodes import Node, Split, with_node

FARTHEST = 0.2
"""A rounding changes a threshold by at most this share of it."""
NEARBY = 0.05
"""At most this share of the real rows have their cell between a threshold and its rounding."""
FEW = 0.005
"""At most this share of the real rows, or one row, change their leaf at a rounding."""


def rounded_root(state: State, progress: Progress) -> Node:
    """Return the grown root with each threshold in view as round as it can be.

    The nodes keep their classes, and their figures are not measured again.
    """
    before, root = None, state.growth.root
    # One move can make room for another, and a second rounding should find nothing to do.
    while root != before:
        before = root
        root = _rounded(root, state.setup.real_rows, state, progress)
    return root


def _rounded(node: Node, rows: Rows, state: State, progress: Progress) -> Node:
    if not (node.split and state.snapshot.tree.nodes[node.id].split):
        return node
    progress("Rounding the thresholds", None)
    encoding = state.setup.encoding
    for place, condition in enumerate(node.split.test.conditions):
        levels = encoding.levels[encoding.positions[condition.column]]
        for end, old in enumerate(condition.thresholds):
            nearby = (new for new in rounder_than(old) if _is_nearby(old, new, levels))
            for edit in (SetThreshold(node.id, place, new, end) for new in nearby):
                if moved := _moved(node, edit, rows, state.setup.least_leaf_rows):
                    node = moved
                    break
    sides = rows.parted(encoding.on_ranks(node.tests[0]))
    for child, side in zip(node.children, sides, strict=True):
        node = with_node(node, _rounded(child, side, state, progress))
    return node


def rounder_than(number: float) -> Iterator[float]:
    """Yield the rounder numbers near a number, the roundest and then nearest first.

    For 3,240 they are 3,000, 3,500, 3,200, 3,300 and 3,250. Numbers like 3,000 and 3,500 have none.
    """
    exact = Decimal(repr(number)).normalize()
    if exact.as_tuple().digits[1:] in ((), (5,)):
        return
    step, seen = Decimal(1).scaleb(exact.adjusted()), set()
    while rest := exact % step:
        towards_zero = exact - rest
        both = towards_zero, towards_zero + step.copy_sign(exact)
        for each in sorted(both, key=lambda each: abs(each - exact)):
            if each not in seen and abs(each / exact - 1) <= FARTHEST:
                seen.add(each)
                yield float(each)
        step /= 5 if step.normalize().as_tuple().digits == (5,) else 2


def _is_nearby(old: float, new: float, levels: Levels) -> bool:
    between = slice(*sorted(map(levels.ranks_up_to, (old, new))))
    is_few = levels.counts[between].sum() <= NEARBY * levels.counts.sum()
    return bool(is_few and not levels.is_special[between].any())


def _moved(node: Node, edit: SetThreshold, rows: Rows, min_leaf_rows: int) -> Node | None:
    """The node with the threshold moved, unless that moves many rows or spoils the tree below."""
    encoding = rows.block.bins.encoding
    try:
        test = with_threshold(node, edit, encoding)
    except TrepanError:
        return None
    moved = replace(node, split=Split(test, *node.children))
    (before, was_idle), (after, idle) = _routed(node, rows), _routed(moved, rows)
    is_few = np.count_nonzero(before != after) <= max(1, FEW * encoding.real_count)
    keeps_leaves = all(
        np.count_nonzero(after == leaf) >= min(count, max(1, min_leaf_rows))
        for leaf, count in zip(*np.unique(before, return_counts=True), strict=True)
    )
    return moved if is_few and keeps_leaves and idle <= was_idle else None


def _routed(node: Node, rows: Rows) -> tuple[Indices, int]:
    """Each row's leaf, and how many conditions are repeated or say the same of all their rows."""
    ids, idle = np.full(len(rows), node.id), 0
    if node.split:
        test = rows.block.bins.encoding.on_ranks(node.split.test)
        parting = {each for each in test.literals if 0 < rows.holds(each).sum() < len(rows)}
        passed, idle = rows.passes(test), len(test.literals) - len(parting)
        for child, here in zip(node.children, (passed, ~passed), strict=True):
            ids[here], below = _routed(child, rows.where(here))
            idle += below
    return ids, idle
