"""The entries in the main window's File menu that open the window for sequences."""

from functools import partial

from PySide6.QtCore import QObject

from trepan_gui.document.actions import Actions, Section
from trepan_gui.document.document import Document
from trepan_gui.kit.appearance import Appearance


class SequenceCommands(QObject):
    """Opens the window, none of which is imported before then."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(actions.window)
        self._preferences, self._python = document.preferences, document.python
        self._appearance = appearance
        add = partial(actions.add, sections=[Section.NEW, Section.FIRST_PAGE])
        self.automaton = add("New a&utomaton from sequences…", partial(self._open, 0))
        self.pairs = add("New rules from pairs of strin&gs…", partial(self._open, 1))

    def _open(self, page: int) -> None:
        from trepan_gui.features.sequences.window import SequenceWindow

        SequenceWindow(self._preferences, self._appearance, self._python).turn_to(page)
