"""Renaming classes and columns, and keeping columns out of the tree."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from trepan_gui.actions import Actions
from trepan_gui.look.appearance import Appearance
from trepan_gui.session import Session


class NamingCommands(QObject):
    def __init__(
        self, session: Session, actions: Actions, appearance: Appearance, window: QWidget
    ) -> None:
        super().__init__(window)
