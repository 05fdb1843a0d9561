"""The table's rows in segments, and what sets each apart."""

from PySide6.QtWidgets import QWidget

from trepan_gui.look.appearance import Appearance
from trepan_gui.session import Session


class SegmentsPart(QWidget):
    def __init__(self, session: Session, appearance: Appearance) -> None:
        super().__init__()

    def refresh(self) -> None:
        pass
