"""The Network tab."""

from PySide6.QtWidgets import QWidget

from trepan_gui.actions import Actions
from trepan_gui.look.appearance import Appearance
from trepan_gui.session import Session


class NetworkPage(QWidget):
    def __init__(self, session: Session, actions: Actions, appearance: Appearance) -> None:
        super().__init__()
