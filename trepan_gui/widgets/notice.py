"""An error where it happened: the sentence, with its details folded away."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPlainTextEdit

from trepan_gui.look.theme import NEAR, TIGHT
from trepan_gui.state.lane import Problem
from trepan_gui.widgets.boxes import STRETCH, button, column, row
from trepan_gui.widgets.plain import Paragraph


class Notice(QFrame):
    def __init__(self, dismissed: Callable[[], None]) -> None:
        super().__init__()
        self.setProperty("role", "error")
        self.sentence = Paragraph(role="error")
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._details = QPlainTextEdit(readOnly=True)
        self._details.setAccessibleName("Details of the error")
        self._details.setFixedHeight(120)
        self._unfold = button("Details", self._toggle_details, "link")
        links = row(self._unfold, STRETCH, button("Dismiss", dismissed, "link"))
        self.setLayout(column(self.sentence, links, self._details, gap=TIGHT, margins=(NEAR, NEAR)))
        self._problem: Problem | None = None
        self.hide()

    def show_problem(self, problem: Problem | None) -> None:
        if problem and problem is not self._problem:
            self.sentence.setText(problem.sentence)
            self._details.setPlainText(problem.details)
            self._details.hide()
            self._unfold.setVisible(bool(problem.details))
        self._problem = problem
        self.setVisible(problem is not None)

    def _toggle_details(self) -> None:
        self._details.setVisible(self._details.isHidden())
