"""The changes that a user can make to a tree by hand. engine/steering carries them out.

`node` is a node's id. Each edit of a node pins it: growth and Refine then leave it, and the tests
on the way to it, as they are.
"""

from dataclasses import dataclass

from trepan.tree.conditions import MOfN


@dataclass(frozen=True)
class SplitLeaf:
    """Splits a leaf out of turn, even past the size limit."""

    node: int


@dataclass(frozen=True)
class SplitOn:
    """Gives a node the best single condition on a column, and two new leaves below it."""

    node: int
    column: str


@dataclass(frozen=True)
class CutBack:
    """Makes a node a leaf, which growth does not split again."""

    node: int


@dataclass(frozen=True)
class UseTest:
    """Gives a node another test, and two new leaves in place of what was below it."""

    node: int
    test: MOfN


@dataclass(frozen=True)
class SetThreshold:
    """Moves one threshold. The nodes below keep their tests and their classes."""

    node: int
    condition: int
    """Its position in the node's test."""
    threshold: float
    end: int | None = None
    """Of a range, 0 for its lower end and 1 for its upper. None takes the nearer."""


@dataclass(frozen=True)
class RoundThresholds:
    """Moves each threshold to the roundest number nearby that moves few rows. It pins nothing."""


@dataclass(frozen=True)
class Unpin:
    """Lets growth and Refine change a node again."""

    node: int


@dataclass(frozen=True)
class KeepOut:
    """Cuts back every test on a column, and bars it from later ones. The model still gets it."""

    column: str


@dataclass(frozen=True)
class LetIn:
    """Ends a `KeepOut`."""

    column: str


Edit = (
    SplitLeaf
    | SplitOn
    | CutBack
    | UseTest
    | SetThreshold
    | RoundThresholds
    | Unpin
    | KeepOut
    | LetIn
)
