"""The Answers page: a column that stands in for a model, and the columns that give it away."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from trepan.models.recorded import ANSWER_KINDS, AnswersChoice, RecordedAnswers
from trepan.wording import counted, excerpt
from trepan_gui.document.actions import Actions
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.document.problems import Place
from trepan_gui.document.widgets import Notice, PageWidget
from trepan_gui.features.model.page import CheckCard, TargetCard
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import Picker, SegmentedButtons, button, enable
from trepan_gui.kit.labels import Label, Paragraph
from trepan_gui.kit.layouts import STRETCH, Card, WidgetPool, column, frame, row, scrolling
from trepan_gui.kit.status import Notes
from trepan_gui.kit.theme import NEAR, TIGHT

_ABOUT = (
    "With no model to ask, the tree learns from the table's own rows, and describes only what "
    "was recorded."
)


class LeakLine(QWidget):
    """One column that gives the answer away, with the reason and a button to let it in."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._column = document, ""
        self.name, self.reason = Paragraph(role="strong"), Paragraph(role="muted")
        self.toggle = button("", self._toggle)
        self.setLayout(row((column(self.name, self.reason, gap=0), 1), self.toggle))

    def show_leak(self, name: str, recorded: RecordedAnswers) -> None:
        """Show the leak of this name."""
        self._column, is_out = name, name in recorded.left_out
        self.name.setText(f"{name} · {'left out' if is_out else 'let in'}")
        self.reason.setText(recorded.leaks[name])
        self.toggle.setText("Let it in" if is_out else "Leave it out")
        self.toggle.setAccessibleDescription(name)

    def _toggle(self) -> None:
        if choice := self._document.wanted_answers:
            let_in = tuple(sorted({*choice.let_in} ^ {self._column}))
            self._document.choose_answers(replace(choice, let_in=let_in))


class AnswersPage(PageWidget):
    """Chooses the column of answers, how it is read, and which doubtful columns are let in."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        self.grow = button("Grow the tree", document.grow, "primary")
        self.column = Picker("The column of answers", self._choose_column)
        self.column.setPlaceholderText("Choose a column")
        self.likely = button("", self._take_likely, "primary")
        self.kind = SegmentedButtons(("Decisions", "A score or an amount"))
        self.kind.chosen.connect(self._choose_kind)
        caption = Label("Column", "muted")
        self._choice = frame(row(caption, self.column, self.likely, self.kind, STRETCH))
        self.notice = Notice(document, Place.MATCHING)
        self.warnings = Notes(4, box=(NEAR + TIGHT, NEAR))
        self.leaks = WidgetPool(lambda: LeakLine(document), NEAR)
        self._leak_card = Card("Columns that give the answer away", self.leaks)
        self.check, self.target = CheckCard(document, appearance), TargetCard(document, appearance)
        cards = self._leak_card, self.check, self.target
        body = scrolling(self._choice, self.notice, self.warnings, *cards)
        self.set_body(column(body), self.grow)

    def refresh(self) -> None:
        document, inputs = self._document, self._document.inputs
        recorded = inputs.model.recorded if inputs.model else None
        name, likely = recorded and recorded.choice.column, inputs.likely_answers
        question = "Which column holds the decisions, scores or amounts to explain?"
        self.title.setText(_finding(recorded) if recorded else question)
        self.about.setText(_ABOUT)
        self.grow.setVisible(bool(recorded) and not document.waits_for(Command.GROW))
        self.likely.setVisible(bool(likely and not recorded))
        self.likely.setText(f"Explain {excerpt(likely)}".replace("&", "&&"))
        self.warnings.say(inputs.warnings if recorded else ())
        self.kind.setVisible(bool(recorded))
        self._leak_card.setVisible(bool(recorded))
        self.check.setVisible(bool(recorded and not recorded.gives_number))
        self.target.setVisible(bool(recorded and recorded.gives_number))
        for part in (self._choice, self._leak_card):
            enable(part, document.waits_for(Command.ADJUST))
        if not document.is_adjusting:
            self.column.offer([(each, each) for each in inputs.columns], name)
            self.kind.show_chosen(bool(recorded and recorded.gives_number))
        if recorded:
            found = (
                "A tree of these would explain nothing." if recorded.leaks else "None was found."
            )
            self._leak_card.about.setText(
                f"{found} If any other was not known when the answer was given, make it Ignored "
                "under Columns."
            )
            for line, leak in zip(
                self.leaks.take(len(recorded.leaks)), recorded.leaks, strict=True
            ):
                line.show_leak(leak, recorded)

    def _choose_column(self, name: str) -> None:
        if not ((choice := self._document.wanted_answers) and choice.column == name):
            self._document.choose_answers(AnswersChoice(name))

    def _take_likely(self) -> None:
        # The button is about to go, and would hand its focus to a setting.
        self.column.setFocus()
        self._choose_column(str(self._document.inputs.likely_answers))

    def _choose_kind(self, place: int) -> None:
        if choice := self._document.wanted_answers:
            self._document.choose_answers(replace(choice, kind=ANSWER_KINDS[place]))


def _finding(recorded: RecordedAnswers) -> str:
    what = "a score or an amount" if recorded.gives_number else "decisions"
    inputs = counted(len(recorded.columns) - 1, "column")
    left_out = f", with {len(recorded.left_out):,} left out" if recorded.left_out else ""
    return f"{excerpt(recorded.choice.column)} holds {what}, to be explained by {inputs}{left_out}"
