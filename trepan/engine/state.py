"""A run between two steps. It is immutable, so any earlier state can be taken up again."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from trepan.engine.encoding import Encoding
from trepan.engine.labeller import Ledger
from trepan.engine.row_sources import RowSource
from trepan.engine.rows import Leaf, Rows
from trepan.engine.settings import Settings
from trepan.tree.nodes import Node, Tree
from trepan.tree.routing import fidelity_of, predict
from trepan.tree.snapshots import Event, Snapshot


@dataclass(frozen=True, eq=False)
class Validation:
    """The rows set aside to choose among the nested trees, with the model's classes."""

    rows: pd.DataFrame
    model_labels: NDArray[Any]

    def fidelity(self, tree: Tree) -> float:
        """Return the share of the validation rows on which a tree agrees with the model."""
        return fidelity_of(tree, predict(tree, self.rows), self.model_labels)


@dataclass(frozen=True, eq=False)
class Setup:
    """What stays the same throughout a run."""

    settings: Settings
    source: RowSource
    validation: Validation | None
    of_changes: bool = False
    """The classes are `SAME`, and the ways in which a second model answers otherwise."""

    @property
    def encoding(self) -> Encoding:
        """The translation between the table's cells and ranks."""
        return self.source.block.bins.encoding

    @property
    def least_leaf_rows(self) -> int:
        """How many real rows every leaf must hold."""
        return self.settings.least_leaf_rows(self.encoding.real_count)

    @property
    def real_rows(self) -> Rows:
        """The real rows used, with their labels."""
        return self.source.block.rows.real


@dataclass(frozen=True, eq=False)
class Growth:
    """The tree as grown: never collapsed, and with the ledger's numbering of the classes.

    The root is node 1, and the k-th split makes the nodes 2k and 2k + 1, unless Polish has
    taken those numbers.
    """

    root: Node
    waiting: tuple[Leaf, ...]
    ledger: Ledger
    expansion_order: tuple[int, ...] = ()
    kept_out: frozenset[int] = frozenset()
    """The columns that the user has barred."""
    edits: tuple[str, ...] = ()

    @property
    def line(self) -> list[Leaf]:
        """The waiting leaves, in the order of their turns."""
        return sorted(self.waiting, key=lambda leaf: (-leaf.priority, leaf.node.id))

    @property
    def next_id(self) -> int:
        """The id for the "yes" side of the next split."""
        highest = max(node.id for node in self.root.walk())
        return 2 * (max(len(self.expansion_order), highest // 2) + 1)


@dataclass(frozen=True, eq=False)
class State:
    """A run after a step: all that the next step needs, and the snapshot to show."""

    setup: Setup
    growth: Growth
    snapshot: Snapshot
    closing_steps: tuple[Event, ...]
    """What is still to do once growth has ended."""
    validation_curve: tuple[float, ...] = ()
    """Fidelity on the validation rows before the first split and after each."""
    pruned_splits: int = 0
    """How many splits were made and then collapsed, or left out by the choice of a tree."""
    sizes: tuple["State", ...] = ()
    """Where a short method's run ends: its best tree at every size, the smallest first."""
