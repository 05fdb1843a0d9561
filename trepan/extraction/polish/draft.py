"""A bare tree for Polish to rework: tests and labels, without figures."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from trepan.extraction.encoding import Encoding, RankTest
from trepan.extraction.growth import node_for
from trepan.extraction.rows import Block, Rows
from trepan.tree.nodes import Node, Split


class Fork(NamedTuple):
    test: RankTest
    yes: "Draft"
    no: "Draft"


Draft = Fork | int
"""A leaf is just its label."""
Turns = tuple[bool, ...]
"""The way from the root to a node, True for "yes"."""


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


def without_columns(draft: Draft, columns: frozenset[int]) -> Draft:
    """The draft with no condition on these columns. A fork left bare gives way to one side."""
    if isinstance(draft, int):
        return draft
    yes, no = without_columns(draft.yes, columns), without_columns(draft.no, columns)
    kept = tuple(literal for literal in draft.test.literals if literal.column not in columns)
    if not kept:
        return max(yes, no, key=size_of)
    return Fork(RankTest(min(draft.test.m, len(kept)), kept), yes, no)


def draft_of(node: Node, encoding: Encoding) -> Draft:
    if not node.split:
        return node.label
    yes, no = (draft_of(child, encoding) for child in node.children)
    return Fork(encoding.on_ranks(node.split.test), yes, no)


def nodes_of(draft: Draft, pool: Block) -> Node:
    """The draft with its figures from the pool, numbered from the top. No leaf may be empty."""
    return _node_of(draft, pool.rows, count(1), float(pool.weights.sum()))


def _node_of(draft: Draft, rows: Rows, ids: Iterator[int], whole: float) -> Node:
    reach = float(rows.weights.sum()) / whole
    if isinstance(draft, int):
        return node_for(next(ids), rows, reach, draft)
    node = node_for(next(ids), rows, reach)
    encoding = rows.block.bins.encoding
    if encoding.plainer_way_round(draft.test) != draft.test:
        draft = Fork(draft.test.negation(), draft.no, draft.yes)
    passing, failing = rows.parted(draft.test)
    yes, no = _node_of(draft.yes, passing, ids, whole), _node_of(draft.no, failing, ids, whole)
    return replace(node, split=Split(encoding.readable(draft.test), yes, no))
