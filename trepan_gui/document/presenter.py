"""The user's choices that change how the tree is shown, and no tree."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Generic, TypeVar

from PySide6.QtGui import QUndoCommand, QUndoStack

from trepan.study.presentation import LitRow, Presentation, ViewState
from trepan.tree.names import Names
from trepan.tree.nodes import Tree

T = TypeVar("T")


class SwapCommand(QUndoCommand, Generic[T]):
    """Trades a value for the one that it holds, so what grew after an edit returns with Redo."""

    def __init__(self, text: str, other: T, trade: Callable[[T], T]) -> None:
        super().__init__(text)
        self._other, self._trade = other, trade

    def redo(self) -> None:
        self._other = self._trade(self._other)

    def undo(self) -> None:
        self.redo()


class Presenter:
    """Holds the names, the selection, the folds and the results that are in the report."""

    def __init__(
        self, tree: Callable[[], Tree | None], history: QUndoStack, announce: Callable[[], None]
    ) -> None:
        self.presentation = Presentation()
        self._tree, self._history, self._announce = tree, history, announce

    @property
    def viewing(self) -> ViewState:
        """The selection, the folds, the search text and the lit row."""
        return self.presentation.viewing

    def present(self, **changes: Any) -> None:
        """Change these fields of the `Presentation`, and announce it if anything differs."""
        if (wanted := replace(self.presentation, **changes)) != self.presentation:
            self.presentation = wanted
            self._announce()

    def view(self, **changes: Any) -> None:
        """Change these fields of the `ViewState`, and announce it if anything differs."""
        self.present(viewing=replace(self.viewing, **changes))

    def rename(self, names: Names) -> None:
        """Use these names for the classes and columns, as a step that can be undone."""
        if names != self.presentation.names:
            self._history.push(SwapCommand("renaming", names, self._trade_names))
            self._announce()

    def select(self, node_id: int | None) -> None:
        """Select a node and unfold the way to it. None or an unknown id selects nothing."""
        tree = self._tree()
        if tree is None or node_id not in tree.nodes:
            self.view(selected=None)
        else:
            way = tree.turns[node_id]
            self.present(viewing=replace(self.viewing.revealing(way), selected=way))

    def fold(self, node_id: int, *, folded: bool) -> None:
        """Hide all that is below a node, or show it again."""
        tree, viewing = self._tree(), self.viewing
        if tree is None or node_id not in tree.nodes:
            return
        way = tree.turns[node_id]
        if folded:
            self._hide(replace(viewing, folded=viewing.folded | {way}))
        elif len(way) == viewing.depth:
            # The limit gives way here alone: the other nodes that it folded stay folded.
            others = {tree.turns[each] for each in viewing.folded_in(tree)}
            self.view(folded=frozenset((viewing.folded | others) - {way}), depth=None)
        else:
            self.view(folded=viewing.folded - {way})

    def limit_depth(self, depth: int | None) -> None:
        """Show only this many levels of the tree, or all of them for None."""
        self._hide(replace(self.viewing, depth=depth))

    def unfold_all(self) -> None:
        """Remove every fold and the limit on the depth."""
        self.view(folded=frozenset(), depth=None)

    def light(self, row: LitRow | None) -> None:
        """Highlight a row's path through the tree and unfold it, or none for None."""
        viewing, tree = replace(self.viewing, lit_row=row), self._tree()
        if row and tree:
            from trepan.tree.routing import leaf_ids

            viewing = viewing.revealing(tree.turns[int(leaf_ids(tree, row.cells)[0])])
        self.present(viewing=viewing)

    def forget_places(self) -> None:
        """Drop the selection, folds and lit row, which mean nothing in another run's tree."""
        viewing = ViewState(depth=self.viewing.depth, search=self.viewing.search)
        self.presentation = replace(self.presentation, viewing=viewing)

    def _hide(self, viewing: ViewState) -> None:
        """A selection that goes out of sight moves up to the node that hides it."""
        way = viewing.selected or ()
        hiding = (
            way[:n] for n in range(len(way)) if way[:n] in viewing.folded or n == viewing.depth
        )
        self.present(viewing=replace(viewing, selected=next(hiding, viewing.selected)))

    def _trade_names(self, names: Names) -> Names:
        before = self.presentation.names
        self.presentation = replace(self.presentation, names=names)
        return before
