"""Where the tree and the model disagree."""

from PySide6.QtWidgets import QWidget

from trepan_gui.actions import Actions
from trepan_gui.look.appearance import Appearance
from trepan_gui.session import Session
from trepan_gui.widgets.plot_saving import PlotSaver


class CheckPage(QWidget):
    def __init__(self, session: Session, actions: Actions, appearance: Appearance) -> None:
        super().__init__()
        PlotSaver(session, actions, appearance)
