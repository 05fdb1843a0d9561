"""The registry of the window's actions, with the document's own commands and the file dialogs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from trepan.study.request import MODEL_SUFFIXES, TABLE_SUFFIXES, Request
from trepan.study.result import Result
from trepan.tree.edits import CutBack, Edit, SplitLeaf, Unpin
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.document.inputs import InputDocument
from trepan_gui.kit.appearance import Appearance, icon
from trepan_gui.kit.files import FileChooser, name_filter
from trepan_gui.kit.labels import plain_tip

TABLE_FILES = ("Tables", TABLE_SUFFIXES)
MODEL_FILES = ("Models", (*MODEL_SUFFIXES, ".txt", "MLmodel"))
_COMPANIONS = (".pkl", ".pickle", ".joblib", ".sav", ".skops", ".json")

Group = TypeVar("Group", bound=QObject)
Needs = Command | Callable[[], str] | None
"""A function gives what the action waits for, or nothing."""


class Section(Enum):
    """A group of entries in a menu or on the tool bar. app/menus.py says where each stands."""

    NEW = auto()
    OPEN = auto()
    OPEN_PROJECT = auto()
    READING = auto()
    SAVE_PROJECT = auto()
    PICTURES = auto()
    EXPORTS = auto()
    SAVE_MODEL = auto()
    QUIT = auto()
    UNDO = auto()
    STEERING = auto()
    NAMING = auto()
    RUN = auto()
    CHECKING = auto()
    STEPS = auto()
    ZOOM = auto()
    FINDING = auto()
    TIMELINE = auto()
    THEME = auto()
    HELP = auto()
    TOOL_BAR = auto()
    FIRST_PAGE = auto()


@dataclass(frozen=True)
class _ActionDetails:
    purpose: str
    icon: str
    needs: Needs


class FileDialogs(FileChooser):
    """Asks for a document's tables and models."""

    def __init__(self, document: InputDocument, window: QWidget) -> None:
        super().__init__(document.preferences, window)
        self._document = document

    def open_table(self, *, with_options: bool = False) -> None:
        """Ask for a table and open it, through the reading options if `with_options`."""

        def take(path: Path) -> None:
            self._document.open(Request(table=path, with_options=with_options))

        self.ask_to_open("Open a table", TABLE_FILES, take)

    def hold_back(self) -> None:
        """Ask for a second table, whose rows the tree is then measured on."""
        self.ask_to_open("Open a table of held-back rows", TABLE_FILES, self._document.hold_back)

    def open_model(self) -> None:
        """Ask for a model file and open it."""
        self.ask_to_open(
            "Open a model", MODEL_FILES, lambda path: self._document.open(Request(model=path))
        )

    def add_companions(self) -> None:
        """Ask for the scalers, encoders or column lists that were saved with the model."""

        def take(names: list[str]) -> None:
            self._document.open(Request(companions=tuple(map(Path, names))))

        filters = [name_filter("Scalers, encoders and columns", _COMPANIONS), "All files (*)"]
        dialog = self._file_dialog(
            "Add files that were saved with the model", filters, lambda _: None
        )
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.filesSelected.connect(take)
        dialog.open()


class Actions(QObject):
    """Every action of the window. Each is enabled when it can work, or says what it waits for.

    The attributes are the commands that several features offer. A feature adds its own by `add`.
    """

    def __init__(self, document: Document, appearance: Appearance, window: QWidget) -> None:
        super().__init__(window)
        self._document, self._appearance, self.window = document, appearance, window
        self._details: dict[QAction, _ActionDetails] = {}
        self._waiting: dict[QAction, str] = {}
        self.sections: dict[Section, list[QAction]] = {section: [] for section in Section}
        self.dialogs = FileDialogs(document, window)
        self.may_close: Callable[[], bool] = lambda: True
        """Asked before the window closes."""
        self._add_opening()
        self._add_steering()
        self._add_run()
        document.work_changed.connect(self._name_undo_steps)
        document.changed.connect(self._refresh)
        appearance.changed.connect(self._apply_theme)

    def _add_opening(self) -> None:
        dialogs, add = self.dialogs, partial(self.add, icon="open", sections=[Section.OPEN])
        self.open_table = add("Open &table…", dialogs.open_table, "Ctrl+O")
        self.open_model = add("Open &model…", dialogs.open_model, "Ctrl+Shift+O")
        self.choose_python = self.add("Model's P&ython…", None)

    def _add_steering(self) -> None:
        document, history = self._document, self._document.history
        add = partial(self.add, sections=[Section.UNDO])
        self.undo = add(
            *("&Undo", document.undo, QKeySequence.StandardKey.Undo),
            lambda: "" if history.canUndo() else "Waits for an edit to undo.",
        )
        self.redo = add(
            *("&Redo", document.redo, QKeySequence.StandardKey.Redo),
            lambda: "" if history.canRedo() else "Waits for an edit that was undone.",
        )
        add = partial(self.add, sections=[Section.STEERING])
        self.split_leaf = add(
            *("&Split this leaf", partial(self._edit, SplitLeaf), "Ctrl+D", Command.SPLIT_LEAF),
            purpose="Split this leaf now, out of turn, and pin its test",
        )
        self.split_on = add(
            *("Split on a co&lumn…", None, "Ctrl+Shift+D", Command.SPLIT_ON),
            purpose="See what each column would gain or cost at this node, and choose one",
        )
        self.cut_back = add(
            *("&Cut back", partial(self._edit, CutBack), "Ctrl+K", Command.CUT_BACK),
            purpose="Make this node a leaf, and keep it one",
        )
        self.unpin = add(
            *("Un&pin", partial(self._edit, Unpin), "", Command.UNPIN),
            purpose="Let growth and Refine change this node again",
        )
        self.show_rows = self.add(
            *("Show these ro&ws", document.show_rows, "", Command.SHOW_ROWS),
            purpose="List the table's rows that arrive at this node",
        )

    def _edit(self, kind: Callable[[int], Edit]) -> None:
        if node := self._document.result and self._document.result.selected:
            self._document.edit(kind(node.id))

    def _add_run(self) -> None:
        document = self._document

        def add(text: str, run: Callable[[], None], keys: str, needs: Command, tip: str) -> QAction:
            return self.add(text, run, keys, needs, icon=run.__name__, purpose=tip)

        self.grow = add("&Grow", document.grow, "Ctrl+G", Command.GROW, "Grow the tree to its end")
        self.step = add("&Step", document.step, "Ctrl+T", Command.GROW, "Split one more leaf")
        self.pause = add(
            "&Pause", document.pause, "Ctrl+.", Command.PAUSE, "Stop, and lose nothing"
        )
        self.polish = add(
            *("Re&fine", document.polish, "Ctrl+L", Command.POLISH),
            "Rework the tree shown into one that agrees more often and is no larger",
        )
        self.restart = add(
            *("&Restart", document.restart, "Ctrl+R", Command.RESTART),
            "Go back to one leaf, with the present settings",
        )
        self.run = [self.grow, self.step, self.pause, self.polish, self.restart]
        self.cancel = self.add("&Cancel", document.cancel, "Esc", Command.CANCEL)
        self.sections[Section.RUN] += [*self.run, self.cancel]

    def add(
        self,
        text: str,
        run: Callable[[], object] | None,
        keys: str | QKeySequence.StandardKey = "",
        needs: Needs = None,
        *,
        icon: str = "",
        purpose: str = "",
        sections: Iterable[Section] = (),
    ) -> QAction:
        """Make an action, and put it in `sections` of the menus.

        `keys` are its shortcuts, as in "Ctrl++; Ctrl+=". `purpose` is its tooltip. Without `run`,
        whoever carries it out connects to it. The menus are built once, with the window.
        """
        action = QAction(text, self)
        action.setIconText(text.replace("&", ""))
        action.setIconVisibleInMenu(False)
        if not isinstance(keys, str):
            action.setShortcuts(keys)
        elif keys:
            action.setShortcuts(QKeySequence.listFromString(keys))
        for section in sections:
            self.sections[section].append(action)
        if run:
            action.triggered.connect(lambda: run())
        self._details[action] = _ActionDetails(
            purpose or action.iconText().rstrip("…"), icon, needs
        )
        self._give_icon(action)
        return action

    def ask_about_tree(self, dialog: Callable[[Result], QDialog]) -> None:
        """Open the dialog that `dialog` makes for the tree shown, if there is one."""
        if result := self._document.result:
            dialog(result).open()

    def group(self, kind: type[Group]) -> Group:
        """Return the instance of one of the classes that a feature lists as its `commands`."""
        group = self.window.findChild(kind)
        assert group
        return group

    def one_of(self, options: Iterable[tuple[str, bool, Callable[[], None]]]) -> list[QAction]:
        """Make actions of which one is checked, from a text, a state and a slot for each."""
        group = QActionGroup(self)
        for text, chosen, run in options:
            action = group.addAction(self.add(text, run))
            action.setCheckable(True)
            action.setChecked(chosen)
        return group.actions()

    def _apply_theme(self) -> None:
        for action in self._details:
            self._give_icon(action)

    def _give_icon(self, action: QAction) -> None:
        if name := self._details[action].icon:
            theme = self._appearance.theme
            colour = theme.on_accent if name == "grow" else theme.text
            action.setIcon(icon(name, colour, theme.disabled))

    def _name_undo_steps(self) -> None:
        history = self._document.history
        self.undo.setText(f"&Undo {history.undoText()}".strip())
        self.redo.setText(f"&Redo {history.redoText()}".strip())

    def _refresh(self) -> None:
        waits_for = cache(self._document.waits_for)
        for action, details in self._details.items():
            needs = details.needs
            waits = needs() if callable(needs) else waits_for(needs) if needs else ""
            if self._waiting.get(action) == waits:
                continue
            self._waiting[action] = waits
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setEnabled(not waits)
            action.setToolTip(plain_tip(waits or details.purpose + (f" ({keys})" if keys else "")))
