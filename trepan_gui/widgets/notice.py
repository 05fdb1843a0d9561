"""An error where it happened: the sentence, with its details folded away."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPlainTextEdit

from trepan_gui.look.theme import APART, NEAR, TIGHT
from trepan_gui.session import Session
from trepan_gui.state.lane import Place, Problem
from trepan_gui.widgets.boxes import STRETCH, button, column, row
from trepan_gui.widgets.plain import Paragraph


class Notice(QFrame):
    def __init__(self, session: Session, place: Place) -> None:
        super().__init__()
        self.setProperty("role", "error box")
        self.sentence = Paragraph(role="error")
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._details = QPlainTextEdit(readOnly=True)
        self._details.setAccessibleName("Details of the error")
        self._details.setFixedHeight(120)
        self._unfold = button("Details", self._toggle_details, "link")
        self.reload = button("Reload the model", partial(session.reload_model, place), "link")
        links = row(
            self.reload,
            self._unfold,
            STRETCH,
            button("Dismiss", partial(session.dismiss, place), "link"),
            gap=APART,
        )
        self.setLayout(column(self.sentence, links, self._details, gap=TIGHT, margins=(NEAR, NEAR)))
        self._problem: Problem | None = None
        self._session, self._place = session, place
        session.changed.connect(self._refresh)

    def _refresh(self) -> None:
        problem = self._session.problems.get(self._place)
        if problem and problem is not self._problem:
            self.sentence.setText(problem.sentence)
            self._details.setPlainText(problem.details)
            self._details.hide()
            self.reload.setVisible(problem.model_stopped)
            self._unfold.setVisible(bool(problem.details))
        self._problem = problem
        self.setVisible(problem is not None)

    def _toggle_details(self) -> None:
        self._details.setVisible(self._details.isHidden())
