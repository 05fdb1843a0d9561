"""Two edits that show their cost first: splitting on a column, and rounding all thresholds."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QHeaderView, QWidget

from trepan.evaluation.shares import percent
from trepan.progress import Progress
from trepan.study.growth import state_of
from trepan.study.result import Result
from trepan.study.timeline import Point, Run
from trepan.tree.edits import Edit, RoundThresholds, SplitOn
from trepan.wording import counted
from trepan_gui.document.actions import Actions, Section
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.features.inspector.widgets import answers_of, cost_of, gain_meaning
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.cells import Cell
from trepan_gui.kit.controls import button, enable
from trepan_gui.kit.dialog import Dialog
from trepan_gui.kit.grid import Grid
from trepan_gui.kit.labels import Label, Paragraph
from trepan_gui.kit.layouts import column, frame
from trepan_gui.kit.status import QueryStatus
from trepan_gui.kit.tasks import Query

if TYPE_CHECKING:
    from trepan.engine.steering.editing import ColumnSplit, Rounding

T = TypeVar("T")


class _PreviewDialog(Dialog, Generic[T]):
    """Works out what an edit would do, lists that, and makes the edit if the user agrees."""

    def __init__(
        self, commands: EditCommands, result: Result, work: Callable[[Progress], T], *words: str
    ) -> None:
        """`words` are the title, the sentences under it, and the button's text."""
        title, about, verb = words
        super().__init__(title, commands.window)
        self._document, self._result, self._work = commands.document, result, work
        self._preview: Query[T] = commands.preview
        self._listed: T | None = None
        self._edit: Edit | None = None
        self.list = Grid(title, commands.appearance, opens=True)
        self.list.row_selected.connect(self._refresh)
        self.list.opened.connect(self._apply)
        self.cost = QueryStatus(self._preview, "This was cancelled.")
        self.apply = button(verb, self._apply, "primary")
        self.apply.setDefault(True)
        listed = frame(column(self.list, margins=(2, 2)), "outline")
        head = Label(title, "headline"), Paragraph(about)
        self.set_body(*head, listed, self.cost, accept=self.apply)
        self.resize(720, 540)
        self._document.changed.connect(self._refresh)
        self._refresh()

    def done(self, result: int) -> None:
        self._document.changed.disconnect(self._refresh)
        self._preview.follow(None, None)
        super().done(result)
        self._document.announce()

    def _fill(self, found: T) -> None:
        raise NotImplementedError

    def _offer(self, found: T) -> tuple[Edit | None, str]:
        """The edit with its cost, or None with the reason."""
        raise NotImplementedError

    def _refresh(self) -> None:
        waits, shown = self._document.waits_for(Command.STEER), self._document.shown
        if not waits and shown is not self._result.point:
            waits = "The tree has changed. Close this, and open it again."
        self._preview.follow(self._work, None if waits else self._work)
        found = self._preview.answer
        if found is not None and found is not self._listed:
            self._listed = found
            self._fill(found)
        self._edit, words = None, waits or "Working it out…"
        if found is not None and not waits:
            self._edit, words = self._offer(found)
        self.cost.refresh(words)
        if self._edit:
            self.cost.say(words)
        enable(self.apply, "" if self._edit else words)

    def _apply(self) -> None:
        if self._edit:
            self.accept()
            self._document.edit(self._edit)


class SplitOnDialog(_PreviewDialog[dict[str, "ColumnSplit | None"]]):
    """Lists each column's best condition at the selected node, with its cost, to choose one."""

    def __init__(self, commands: EditCommands, result: Result) -> None:
        assert result.selected
        self._node = node = result.selected
        about = "The node gets the best single condition on the column that you choose."
        if lost := node.split and node.size:
            about += (
                f" It takes the place of the {counted(lost, 'condition')} here and below, which "
                "the cost includes. Grow fills the room again."
            )
        work = partial(_column_splits, result.timeline.run, result.point, node.id)
        title = f"Split node {node.id} on a column"
        about += f" {gain_meaning(result.tree.names)}"
        super().__init__(commands, result, work, title, about, "Split")

    def _fill(self, found: dict[str, ColumnSplit | None]) -> None:
        tree, names, splits = self._result.tree, self._result.tree.names, list(found.items())

        def cell(row: int, place: int) -> Cell:
            name, split = splits[row]
            if not split:
                return Cell((names.of_column(name), "none helps here", "", "")[place], "muted")
            cost = cost_of(split.fidelity, tree).figure
            texts = names.of_column(name), str(names.in_test(split.test)), percent(split.gain), cost
            return Cell(texts[place], right=place > 1)

        self.list.fill(("Column", "Condition", "Gain", cost_of(1, tree).title), len(splits), cell)
        self.list.fit_columns()
        self.list.horizontalHeader().setStretchLastSection(False)
        self.list.horizontalHeader().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.list.selectRow(0)

    def _offer(self, found: dict[str, ColumnSplit | None]) -> tuple[Edit | None, str]:
        if not any(found.values()):
            return None, f"No column tells {answers_of(self._result.tree.names)} apart here."
        name, split = list(found.items())[self.list.selected_row or 0]
        if not split:
            return None, "Choose a column that has a condition."
        return SplitOn(self._node.id, name), cost_of(split.fidelity, self._result.tree).sentence


class RoundingDialog(_PreviewDialog["Rounding"]):
    """Lists the conditions that rounding would change, with the cost of it all."""

    def __init__(self, commands: EditCommands, result: Result) -> None:
        about = (
            "Each threshold goes to the roundest number nearby that moves few rows. Nothing is "
            "pinned, so do this last: Grow and Refine may move the thresholds again."
        )
        work = partial(_rounding, result.timeline.run, result.point)
        super().__init__(commands, result, work, "Round all thresholds", about, "Round")

    def _fill(self, found: Rounding) -> None:
        def cell(row: int, place: int) -> Cell:
            node, *conditions = found.changes[row]
            texts = node, *map(self._result.tree.names.in_condition, conditions)
            return Cell(str(texts[place]))

        self.list.fill(("Node", "Now", "Rounded"), len(found.changes), cell)
        self.list.stretch_columns()
        self.list.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        self.list.fit_columns()

    def _offer(self, found: Rounding) -> tuple[Edit | None, str]:
        from trepan.engine.steering.editing import NOTHING_TO_ROUND

        if not found.changes:
            return None, NOTHING_TO_ROUND
        return RoundThresholds(), cost_of(found.fidelity, self._result.tree).sentence


def _column_splits(
    run: Run, point: Point, node_id: int, progress: Progress
) -> dict[str, ColumnSplit | None]:
    from trepan.engine.steering.editing import column_splits_at

    assert run.live
    state = state_of(run, point, progress)
    return column_splits_at(state, node_id, run.live.model.oracle, progress)


def _rounding(run: Run, point: Point, progress: Progress) -> Rounding:
    from trepan.engine.steering.editing import rounding_of

    return rounding_of(state_of(run, point, progress), progress)


class EditCommands(QObject):
    """Opens the two dialogs from the Edit menu."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(actions.window)
        self.document, self.appearance = document, appearance
        self.window: QWidget = actions.window
        self.preview: Query[Any] = Query(document)
        """The work of the dialog that is open."""
        ask = actions.ask_about_tree
        actions.split_on.triggered.connect(lambda: ask(partial(SplitOnDialog, self)))
        self.round_thresholds = actions.add(
            *("Round all &thresholds…", lambda: ask(partial(RoundingDialog, self))),
            needs=Command.STEER,
            purpose="See what rounder thresholds would cost, and take them",
            sections=[Section.STEERING],
        )
