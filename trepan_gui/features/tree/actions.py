"""The commands and dialogs that rename classes and columns, and keep columns out of the tree."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QTableView, QWidget

from trepan.errors import TrepanError
from trepan.evaluation.fidelity import ClassFidelity
from trepan.study.result import Result
from trepan.tree.columns import Kind
from trepan.tree.conditions import Value, value_text
from trepan.tree.edits import Edit, KeepOut, LetIn
from trepan.tree.names import Names, Quantity
from trepan.wording import counted
from trepan_gui.document.actions import Actions, Section
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.features.tree.state import EditQueue
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.cells import Cell
from trepan_gui.kit.controls import button, enable
from trepan_gui.kit.dialog import Dialog
from trepan_gui.kit.grid import FilteredGrid, Index
from trepan_gui.kit.labels import Label, Paragraph
from trepan_gui.kit.layouts import row
from trepan_gui.kit.theme import APART

K = TypeVar("K", Value, str)


def classes_of(result: Result) -> list[Value]:
    """Return the classes that can be renamed, even those never given, or the number's name."""
    if not isinstance(fidelity := result.point.fidelity, ClassFidelity):
        return [(result.timeline.run.provenance.quantity or Quantity()).name]
    tallies = fidelity.leaves.values()
    met = (label for each in tallies for label in (*each.model, *each.probability_sums))
    return list(dict.fromkeys([*result.tree.classes, *met]))


def columns_of(result: Result) -> list[str]:
    """Return the columns that can be renamed, those that the tree tests first."""
    tree, live = result.tree, result.timeline.run.live
    tested = {condition.column for test in tree.root.tests for condition in test.conditions}
    columns = (*tree.columns, *(live.table.columns if live else ()))
    return sorted(dict.fromkeys(each.name for each in columns), key=lambda name: name not in tested)


def renamed(before: Names, classes: Mapping[Value, str], columns: Mapping[str, str]) -> Names:
    """From what was typed for each. An empty text stands for the original."""
    return Names(
        _merged(before.classes, classes, "classes"), _merged(before.columns, columns, "columns")
    )


def _merged(before: Mapping[K, str], typed: Mapping[K, str], kinds: str) -> dict[K, str]:
    tidy = {thing: " ".join(text.split()) for thing, text in typed.items()}
    new = {thing: text for thing, text in tidy.items() if text not in ("", value_text(thing))}
    # Originals that look alike are the table's affair, so they go in unchecked.
    holders = {_look(value_text(thing)): thing for thing in typed if thing not in new}
    for thing, text in new.items():
        if (other := holders.setdefault(_look(text), thing)) != thing:
            raise TrepanError(
                f'The {kinds} "{value_text(other)}" and "{value_text(thing)}" would both be shown '
                f'as "{text}". Give each a name of its own.'
            )
    # A class that this tree lacks may come back at another step.
    absent = {thing: text for thing, text in before.items() if thing not in typed}
    return {thing: text for thing, text in absent.items() if _look(text) not in holders} | new


def _look(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


_ABOUT = (
    "The names are for reading: the tree, the rules and the report use them. SQL, Python and CSV "
    "files keep the table's own. Leave a name empty for the original."
)
_KIND, _TYPED = 1, 2


class RenamingDialog(Dialog):
    """Asks for the user's own names for classes and columns."""

    def __init__(
        self, document: Document, appearance: Appearance, window: QWidget, result: Result
    ) -> None:
        kinds = "the number and columns" if result.tree.names.quantity else "classes and columns"
        super().__init__(f"Rename {kinds}", window)
        self._document, self._before = document, result.tree.names
        self._names: Names | None = self._before
        self._classes, self._columns = classes_of(result), columns_of(result)
        self._typed = [self._before.classes.get(each, "") for each in self._classes]
        self._typed += [self._before.columns.get(each, "") for each in self._columns]
        self._originals = [value_text(each) for each in (*self._classes, *self._columns)]
        titles = ("Original", "Kind", "Shown as")
        self.list = FilteredGrid("Names", titles, len(self._typed), self._cell, appearance)
        view = self.list.view
        # Every key reaches the list at once, so a clash shows early and Enter loses nothing.
        view.edited.connect(self._take)
        # The fields look like a form's, so Enter and Esc in them are the dialog's.
        view.opened.connect(self._rename, Qt.ConnectionType.QueuedConnection)
        view.itemDelegate().closeEditor.connect(self._leave_on_escape)
        view.setEditTriggers(QTableView.EditTrigger.AllEditTriggers)
        view.horizontalHeader().setSectionResizeMode(_KIND, QHeaderView.ResizeMode.Fixed)
        view.setColumnWidth(_KIND, self.fontMetrics().horizontalAdvance("number") + 2 * APART)
        view.clicked.connect(self._edit)

        self.fault = Paragraph(role="error")
        self.rename = button("Rename", self._rename, "primary")
        self.rename.setDefault(True)
        self.clear = button("Use the originals", self._clear)
        parts = Label(self.windowTitle(), "headline"), Paragraph(_ABOUT), self.list, self.fault
        self.set_body(*parts, accept=self.rename, aside=self.clear)
        self.resize(580, 540)
        self._check()
        view.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._edit(self.list.view.model().index(0, 0))

    def _edit(self, index: Index) -> None:
        self.list.view.setCurrentIndex(index.sibling(index.row(), _TYPED))

    def _leave_on_escape(self, _: QWidget, hint: QStyledItemDelegate.EndEditHint) -> None:
        if hint == QStyledItemDelegate.EndEditHint.RevertModelCache:
            self.reject()

    def _cell(self, row: int, column: int) -> Cell:
        if column == _TYPED:
            return Cell(self._typed[row], tip=None, typed=self._typed[row], boxed=True)
        if column == _KIND:
            return Cell(self._before.answer_noun if row < len(self._classes) else "column", "muted")
        return Cell(self._originals[row])

    def _take(self, row: int, text: str) -> None:
        self._typed[row] = text
        self._check()

    def _clear(self) -> None:
        self.list.view.reset()
        self._typed = [""] * len(self._typed)
        self._check()

    def _check(self) -> None:
        classes = dict(zip(self._classes, self._typed, strict=False))
        columns = dict(zip(self._columns, self._typed[len(classes) :], strict=True))
        try:
            self._names, fault = renamed(self._before, classes, columns), ""
        except TrepanError as error:
            self._names, fault = None, str(error)
        self.fault.say(fault)
        enable(self.rename, fault and "Waits for a different name for each.")
        enable(self.clear, "" if any(self._typed) else "Waits for a name to take back.")

    def _rename(self) -> None:
        if self._names and self.isVisible():
            self.accept()
            self._document.presenter.rename(self._names)
            self._document.announce()


_ABOUT_KEEPING_OUT = (
    "The tree will not test a column that you tick. The answers may still depend on it, so the "
    "tree may fit them less well. Tests on it are cut back, and Grow fills the room again."
)


class KeepingOutDialog(Dialog):
    """Asks which columns the tree may not test."""

    def __init__(
        self, document: Document, appearance: Appearance, window: QWidget, result: Result
    ) -> None:
        super().__init__("Keep columns out of the tree", window)
        self._document, self._tree = document, result.tree
        self._before = set(result.point.snapshot.kept_out)
        tests = self._tree.root.tests
        uses = Counter(name for test in tests for name in {each.column for each in test.conditions})
        names = [each.name for each in self._tree.columns if each.kind is not Kind.IGNORED]
        names.sort(key=lambda name: (name not in self._before, -uses[name]))
        self._columns, self._uses, self._ticked = names, uses, set(self._before)
        titles = ("Keep out", "Now")
        self.list = FilteredGrid("Columns to keep out", titles, len(names), self._cell, appearance)
        self.list.view.toggled.connect(self._toggle)
        self.tick_all = button("Tick all shown", partial(self._tick_shown, ticked=True), "link")
        self.untick_all = button("Untick them", partial(self._tick_shown, ticked=False), "link")
        self.outcome = Paragraph(role="muted")
        self.apply = button("Apply", self._apply, "primary")
        self.apply.setDefault(True)
        ticking = row(self.tick_all, self.untick_all, gap=APART)
        head = Label(self.windowTitle(), "headline"), Paragraph(_ABOUT_KEEPING_OUT)
        self.set_body(*head, self.list, self.outcome, accept=self.apply, aside=ticking)
        self.resize(520, 540)
        self._refresh()
        document.changed.connect(self._refresh)

    def _cell(self, row: int, column: int) -> Cell:
        name = self._columns[row]
        if not column:
            return Cell(self._tree.names.of_column(name), ticked=name in self._ticked)
        now = f"in {counted(self._uses[name], 'test')}" if self._uses[name] else "not tested"
        return Cell("kept out" if name in self._before else now, "muted")

    def _changes(self) -> tuple[list[str], list[str]]:
        """The columns to keep out, and those to let in."""
        out, back = self._ticked - self._before, self._before - self._ticked
        return [n for n in self._columns if n in out], [n for n in self._columns if n in back]

    def _toggle(self, row: int) -> None:
        self._ticked ^= {self._columns[row]}
        self._refresh()

    def _tick_shown(self, *, ticked: bool) -> None:
        shown = {self._columns[row] for row in self.list.view.cells.places}
        self._ticked = self._ticked | shown if ticked else self._ticked - shown
        self.list.view.viewport().update()
        self._refresh()

    def _refresh(self) -> None:
        out, back = self._changes()
        barred = set(out)
        lost = {
            below.id
            for node in self._tree.nodes.values()
            if node.split and any(each.column in barred for each in node.split.test.conditions)
            for below in node.walk()
            if below.split
        }
        told = []
        if out:
            tests = f"{len(lost):,} of the {counted(len(self._tree.root.tests), 'test')}"
            told.append(f"Keeps {counted(len(out), 'column')} out, which cuts back {tests}.")
        if back:
            told.append(f"Lets {counted(len(back), 'column')} in again.")
        if len(out) + len(back) > 1:
            told.append("Undo takes back one column at a time.")
        self.outcome.setText(" ".join(told) or "Nothing is changed yet.")
        unchanged = "" if told else "Waits for a column to be ticked or unticked."
        enable(self.apply, self._document.waits_for(Command.STEER) or unchanged)

    def _apply(self) -> None:
        out, back = self._changes()
        edits: list[Edit] = [*map(LetIn, back), *map(KeepOut, out)]
        self.accept()
        self._document.state(EditQueue).edit_in_turn(edits)


class NamingCommands(QObject):
    """Adds the two dialogs to the Edit menu."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(actions.window)
        renaming, keeping_out = (
            partial(actions.ask_about_tree, partial(dialog, document, appearance, actions.window))
            for dialog in (RenamingDialog, KeepingOutDialog)
        )
        self.rename = actions.add(
            *("Re&name…", renaming, "F2"),
            needs=Command.LOOK,
            purpose="Show the classes or the number, and the columns, under names of your own",
            sections=[Section.NAMING],
        )
        self.keep_out = actions.add(
            *("&Keep columns out of the tree…", keeping_out),
            needs=Command.STEER,
            purpose="Bar columns from the tree's tests. The answers may still depend on them.",
            sections=[Section.NAMING],
        )
