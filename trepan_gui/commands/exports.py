"""The report, the rules as code, and the scored rows."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from trepan_gui.actions import Actions, Section
from trepan_gui.look.appearance import Appearance
from trepan_gui.session import Session
from trepan_gui.state.availability import Command
from trepan_gui.steps.exports import TEXTS


class ExportCommands(QObject):
    def __init__(
        self, session: Session, actions: Actions, appearance: Appearance, window: QWidget
    ) -> None:
        super().__init__(window)
        export = partial(
            actions.dialogs.ask_to_save, "Export the tree", "tree", TEXTS, session.save
        )
        self.export = actions.add(
            *("&Export text, code or rows…", export, "Ctrl+E", Command.SAVE),
            sections=[Section.EXPORTS],
        )
