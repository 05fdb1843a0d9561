"""A tree and its nodes."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from trepan.tree.columns import Column, Reading
from trepan.tree.conditions import Condition, MOfN, Value
from trepan.tree.names import Names

MOST_CLASSES = 1000
FEW_REAL_ROWS = 30

Turns = tuple[bool, ...]
"""The way from the root to a node, True for "yes"."""


@dataclass(frozen=True, slots=True)
class Split:
    """A node's test, with the child for rows that pass it and the child for those that fail."""

    test: MOfN
    yes: "Node"
    no: "Node"


@dataclass(frozen=True, slots=True)
class Scatter:
    """How far a model's numbers lie from a node's own, as root mean squares in their own units."""

    spread: float
    """Among the rows behind the node, real and made-up."""
    real_spread: float
    explained: float
    """1 less the square of `spread` over the variance of all real rows' answers. It can be < 0."""


@dataclass(frozen=True, slots=True)
class Node:
    """A node, which is a leaf when it has no split. Its answer is `Tree.classes[label]`.

    In a tree of numbers that answer is the mean, and all rows are counted as one class.
    """

    id: int
    label: int
    reach: float
    """The estimated share of all rows that arrive here."""
    class_shares: tuple[float, ...]
    """The model's classes among the rows behind the node, real and made-up."""
    real_counts: tuple[int, ...]
    """The model's classes among the real rows that arrive here."""
    made_up_rows: int
    split: Split | None = None
    pinned: bool = False
    """The user has chosen this test, or that this stays a leaf."""
    scatter: Scatter | None = None
    """Only in a tree of numbers."""

    @property
    def real_rows(self) -> int:
        """How many of the real rows used arrive here."""
        return sum(self.real_counts)

    @property
    def spread(self) -> float | None:
        """The spread that is shown: that of the real rows, if any arrive. None for classes."""
        if not self.scatter:
            return None
        return self.scatter.real_spread if self.real_rows else self.scatter.spread

    @property
    def real_rows_agreeing(self) -> int:
        """Those to which the leaves at and below this node give the model's class."""
        return sum(leaf.real_counts[leaf.label] for leaf in self.leaves)

    @property
    def fidelity(self) -> float:
        """The share of the rows behind it that get the model's class, or of variation explained."""
        return self.scatter.explained if self.scatter else self.class_shares[self.label]

    @property
    def real_fidelity(self) -> float:
        """The same for the leaves at and below this node together, on its real rows."""
        if not self.scatter:
            return self.real_rows_agreeing / self.real_rows
        own = self.scatter.real_spread
        return 1 - (self.real_error / own) ** 2 if own else 1.0

    @property
    def real_error(self) -> float:
        """In a tree of numbers, the root mean square error of those leaves on those rows."""
        squares = (n.real_rows * n.scatter.real_spread**2 for n in self.leaves if n.scatter)
        return math.sqrt(sum(squares) / max(self.real_rows, 1))

    @property
    def children(self) -> tuple["Node", ...]:
        """The "yes" and the "no" child. A leaf has none."""
        return (self.split.yes, self.split.no) if self.split else ()

    def walk(self) -> Iterator["Node"]:
        """This node and all below it: parents first, and "yes" before "no"."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting.extend(reversed(node.children))

    @property
    def leaves(self) -> list["Node"]:
        """The leaves at and below this node, "yes" before "no"."""
        return [node for node in self.walk() if not node.split]

    @property
    def tests(self) -> list[MOfN]:
        """The tests at and below this node, parents first."""
        return [node.split.test for node in self.walk() if node.split]

    @property
    def conditions(self) -> list[Condition]:
        """The conditions of all its `tests`, in order."""
        return [condition for test in self.tests for condition in test.conditions]

    @property
    def tested_columns(self) -> list[str]:
        """Each column that is tested at or below this node, once, in the order met."""
        return list(dict.fromkeys(condition.column for condition in self.conditions))

    def map_children(self, change: Callable[["Node"], "Node"]) -> "Node":
        """Return this node with each child replaced by what `change` makes of it."""
        if not self.split:
            return self
        return replace(self, split=Split(self.split.test, *map(change, self.children)))

    @property
    def size(self) -> int:
        """The number of conditions at and below this node."""
        return sum(len(test.conditions) for test in self.tests)

    @property
    def depth(self) -> int:
        """The most tests on the way from here to a leaf."""
        return 1 + max(child.depth for child in self.children) if self.split else 0


@dataclass(frozen=True)
class Tree:
    """A root node, with the columns that it may test and the classes that it may give."""

    root: Node
    columns: tuple[Column, ...]
    classes: tuple[Value, ...]
    names: Names = field(default_factory=Names)
    readings: Mapping[str, Reading] = field(default_factory=dict)
    """By tested column. They are for rows that Trepan has not read, so routing ignores them."""

    @cached_property
    def nodes(self) -> dict[int, Node]:
        """Every node by its id, parents first."""
        return {node.id: node for node in self.root.walk()}

    @cached_property
    def turns(self) -> dict[int, Turns]:
        """The way from the root to each node, by the node's id."""
        return turns_in(self.root)

    @cached_property
    def size(self) -> int:
        """The number of conditions in all tests."""
        return self.root.size

    @cached_property
    def outline(self) -> tuple[MOfN | Value, ...]:
        """The tests and classes that decide the answers, in order, without any idle split."""
        below: dict[int, tuple[MOfN | Value, ...]] = {}
        for node in reversed(self.nodes.values()):
            if not node.split:
                below[node.id] = (self.classes[node.label],)
                continue
            yes, no = (below.pop(child.id) for child in node.children)
            below[node.id] = yes if yes == no else (node.split.test, *yes, *no)
        return below[self.root.id]

    @property
    def test_count(self) -> int:
        """The number of nodes that have a test."""
        return len(self.nodes) // 2

    def class_name(self, label: int) -> str:
        """Return the name that is shown for the class at this position in `classes`."""
        return self.names.of_class(self.classes[label])

    def path_to(self, node_id: int) -> list[tuple[Node, bool]]:
        """Each node above this one, from the root down, with the turn taken at it."""
        path, node = [], self.root
        for turn in self.turns[node_id]:
            path.append((node, turn))
            node = node.children[not turn]
        return path

    def node_at(self, turns: Turns) -> Node | None:
        """Return the node that these turns lead to, or None if they go past a leaf."""
        node = self.root
        for turn in turns:
            if not node.split:
                return None
            node = node.children[not turn]
        return node

    def share_of_rows(self, node: Node) -> float:
        """The share of the real rows used that arrive at a node."""
        return node.real_rows / self.root.real_rows


def turns_in(root: Node) -> dict[int, Turns]:
    """Return the turns from the root to each node, by the node's id."""
    turns: dict[int, Turns] = {root.id: ()}
    for node in root.walk():
        for child, turn in zip(node.children, (True, False), strict=False):
            turns[child.id] = (*turns[node.id], turn)
    return turns


def collapsed(node: Node) -> Node:
    """The same answers from fewer nodes: a subtree that gives one class becomes a leaf.

    What the user has pinned stays in view.
    """
    if not node.split:
        return node
    yes, no = collapsed(node.split.yes), collapsed(node.split.no)
    idle = not yes.split and not no.split and yes.label == no.label
    if idle and not (node.pinned or yes.pinned or no.pinned):
        return replace(node, label=yes.label, split=None)
    return replace(node, split=Split(node.split.test, yes, no))


def with_node(root: Node, new: Node) -> Node:
    """The tree with `new` in place of the node that has its id."""
    if root.id == new.id:
        return new
    if not root.split:
        return root
    yes, no = with_node(root.split.yes, new), with_node(root.split.no, new)
    if yes is root.split.yes and no is root.split.no:
        return root
    return replace(root, split=Split(root.split.test, yes, no))
