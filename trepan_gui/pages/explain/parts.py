"""What the parts of the Explain tab have in common."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget

from trepan.wording import counted
from trepan_gui.look.theme import NEAR, TIGHT
from trepan_gui.session import Session
from trepan_gui.steps.explaining import Question
from trepan_gui.steps.wording import size_text
from trepan_gui.widgets.boxes import STRETCH, button, column, frame, row
from trepan_gui.widgets.fields import Choice
from trepan_gui.widgets.plain import Paragraph, plain_tip, set_role

GAP = NEAR + TIGHT


def scrolling(*parts: QWidget | QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(frame(column(*parts, STRETCH, gap=GAP), "paper"))
    return area


def source_of(session: Session, question: Question) -> str:
    footing, point = session.explaining.footing, question.point
    assert footing
    source = f"{footing.model.name} on {footing.table.name}."
    if point:
        share = point.fidelity.agreement
        agreeing = f"{share.count:,} of {counted(share.total, 'held-back row')}"
        source += f" Tree: {size_text(point.snapshot.tree)}, agreeing on {agreeing}."
    return source


class Picker(Choice):
    """Each entry stands for a value."""

    def __init__(self, name: str, picked: Callable[[Any], None]) -> None:
        super().__init__(name)
        self._entries: Sequence[tuple[str, object]] = ()
        self.setFixedWidth(200)
        self.activated.connect(lambda place: picked(self._entries[place][1]))

    def offer(self, entries: Sequence[tuple[str, object]], chosen: object) -> None:
        if entries != self._entries:
            self._entries = entries
            self.clear()
            self.addItems([" ".join(text.split()) for text, _ in entries])
        self.setCurrentIndex(next((at for at, e in enumerate(entries) if e[1] == chosen), -1))


class Standing(QWidget):
    """An answer's sentence, or why there is none yet."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._explaining = session.explaining
        self.words = Paragraph()
        self.words.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.again = button("Try again", self._explaining.try_again, "link")
        self.setLayout(column(self.words, row(self.again, STRETCH), gap=0))

    def say(self, text: str, role: str = "", *, again: str = "", details: str = "") -> None:
        self.words.setText(text)
        self.words.setToolTip(plain_tip(details[-2000:]))
        set_role(self.words, role)
        self.again.setText(again)
        self.again.setVisible(bool(again))

    def wait_for(self, question: Question) -> None:
        explaining = self._explaining
        if waits := explaining.waits():
            self.say(waits, "muted")
        elif problem := explaining.problem(question):
            again = "Reload the model" if problem.model_stopped else "Try again"
            self.say(problem.sentence, "error", again=again, details=problem.details)
        elif explaining.is_stopped:
            self.say("This was cancelled.", "muted", again="Go on")
        else:
            self.say("Asking the model…", "muted")
