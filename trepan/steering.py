"""Steering from Python: the edits that the window offers, on a fitted `Trepan`."""

from collections.abc import Callable
from typing import Self

from trepan.engine import run
from trepan.engine.oracle import Oracle
from trepan.engine.state import State
from trepan.engine.steering.editing import edited, runner_ups_at
from trepan.errors import TrepanError
from trepan.tree import edits
from trepan.tree.conditions import MOfN
from trepan.tree.snapshots import Snapshot


class Steering:
    """Edits a fitted tree by hand. Each edit pins its node, and changes the estimator at once.

    Nodes go by their `id`, which for a leaf is the number that `apply` and `export_text` give.
    Edits return this object, so they can be chained, and raise `TrepanError` if they do not fit.
    """

    def __init__(self, state: State, oracle: Oracle, adopt: Callable[[State], object]) -> None:
        self._states, self._oracle, self._adopt = [state], oracle, adopt

    @property
    def snapshot(self) -> Snapshot:
        """The present tree. Its `story` says what the last edit gained or lost."""
        return self._states[-1].snapshot

    def split_leaf(self, node: int) -> Self:
        """Split a leaf by its best test, even past the size limit."""
        return self._edit(edits.SplitLeaf(node))

    def split_on(self, node: int, column: str) -> Self:
        """Give a node the best single condition on a column, and two new leaves below it."""
        return self._edit(edits.SplitOn(node, column))

    def cut_back(self, node: int) -> Self:
        """Make a node a leaf, which growth does not split again."""
        return self._edit(edits.CutBack(node))

    def runner_ups(self, node: int) -> list[MOfN]:
        """Return other tests for a node, the best first, to give to `use_test`."""
        return [
            rated.test for rated in runner_ups_at(self._states[-1], node, self._oracle).runner_ups
        ]

    def use_test(self, node: int, test: MOfN) -> Self:
        """Give a node this test, and two new leaves in place of what was below it."""
        return self._edit(edits.UseTest(node, test))

    def set_threshold(
        self, node: int, condition: int, threshold: float, end: int | None = None
    ) -> Self:
        """Move one threshold. `condition` is its position in the node's test, from 0.

        Of a range it moves the nearer end, unless `end` is 0 for the lower or 1 for the upper.
        """
        return self._edit(edits.SetThreshold(node, condition, threshold, end))

    def round_thresholds(self) -> Self:
        """Move each threshold to the roundest number nearby that moves few rows.

        It pins nothing, so do it last: `grow` and `polish` may move the thresholds again.
        """
        return self._edit(edits.RoundThresholds())

    def unpin(self, node: int) -> Self:
        """Let growth and Refine change a node again."""
        return self._edit(edits.Unpin(node))

    def keep_out(self, column: str) -> Self:
        """Cut back every test on a column, and bar it from later ones."""
        return self._edit(edits.KeepOut(column))

    def let_in(self, column: str) -> Self:
        """Let a column that was kept out be tested again."""
        return self._edit(edits.LetIn(column))

    def grow(self) -> Self:
        """Grow on to the size limit, and polish if the method does."""
        *_, last = run.steps(self._states[-1], self._oracle)
        return self._move_to(last)

    def polish(self) -> Self:
        """Rework all that is not pinned into a tree that is no larger and no less faithful."""
        return self._move_to(run.polish(self._states[-1], self._oracle))

    def undo(self) -> Self:
        """Take back the last edit, growth or refining."""
        if len(self._states) == 1:
            raise TrepanError(
                "There is nothing to undo: this is the tree that steering began with."
            )
        self._states.pop()
        self._adopt(self._states[-1])
        return self

    def _edit(self, edit: edits.Edit) -> Self:
        return self._move_to(edited(self._states[-1], edit, self._oracle))

    def _move_to(self, state: State) -> Self:
        self._states.append(state)
        self._adopt(state)
        return self
