"""The One row page: a row's cells, beside all that can be said of the model's answer to them."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSizeF, Qt
from PySide6.QtWidgets import QFrame, QLineEdit

from trepan.explain import charts
from trepan.explain.results import Flip
from trepan.study.one_row import RowExplanation, cell_texts, row_title
from trepan.study.presentation import LitRow, ViewState
from trepan.tree.conditions import Value
from trepan.tree.names import class_text
from trepan.wording import counted, listed
from trepan_gui.document.actions import Actions
from trepan_gui.document.document import Document, Row
from trepan_gui.features.explain.cells import CellTable
from trepan_gui.features.explain.pages import QuestionCard, QuestionPage, say_why_not, source_of
from trepan_gui.features.explain.state import Explainer, ExplainState, Method, Question
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import button, enable
from trepan_gui.kit.labels import ElidedLabel, Label, Paragraph
from trepan_gui.kit.layouts import CARD_GAP, STRETCH, column, frame, row, scrolling
from trepan_gui.kit.row_path import PathView
from trepan_gui.kit.status import StatusLine
from trepan_gui.kit.theme import NEAR, TIGHT

_MOST_FLIPS = 3


class AnswerCard(QFrame):
    """What the model and the tree answer to the row, with the row's path."""

    def __init__(self, document: Document, appearance: Appearance) -> None:
        super().__init__()
        self._state = document.state(ExplainState)
        self.setProperty("role", "well")
        self._document, self._appearance = document, appearance
        self._traced: tuple[object, ...] = ()
        self.status, self.before = StatusLine(self._state.try_again), Paragraph(role="muted")
        self.path = PathView()
        self.path.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.path.document().documentLayout().documentSizeChanged.connect(self._fit)
        parts = (self.status, self.before, self.path)
        self.setLayout(column(*parts, gap=TIGHT, margins=(CARD_GAP, NEAR)))

    def show_answers(self, question: Question, unchanged: Question | None) -> None:
        """Show the answers to the row, and to the `unchanged` row if it has been edited."""
        state, names = self._state, self._document.names
        found, result = state.answer(question), self._document.current_result
        theme = self._appearance.theme
        earlier = state.answer(unchanged) if found and unchanged else None
        self.before.say(f"Without your changes: {earlier[0].sentence(names)}" if earlier else "")
        self.path.setVisible(bool(found and result))
        if not found:
            say_why_not(self.status, self._document, question)
            return
        answers, cells = found
        self.status.say(answers.sentence(names), "strong")
        if result and (traced := (answers, question, names, theme)) != self._traced:
            self._traced = traced
            lit = replace(result.presentation, viewing=ViewState(lit_row=LitRow("", cells)))
            self.path.show_path(replace(result, presentation=lit), theme)

    def _fit(self, size: QSizeF) -> None:
        self.path.setFixedHeight(round(size.height()) + 2 * self.path.frameWidth() + TIGHT)


class ChangesCard(QFrame):
    """The fewest changes to the row that flip the answer, each of which can be tried."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._state = document.state(ExplainState)
        self.setProperty("role", "outline")
        self._document = document
        self._flips: tuple[Flip, ...] = ()
        self.status = StatusLine(self._state.try_again)
        self._texts = [Paragraph(role="muted") for _ in range(_MOST_FLIPS)]
        self.tries = [button("Try it", partial(self._try, at), "link") for at in range(_MOST_FLIPS)]
        self._lines = []
        for text, trying in zip(self._texts, self.tries, strict=True):
            trying.setToolTip("Put these changes in the row's cells")
            self._lines.append(frame(row((text, 1), trying)))
        parts = (Label("What would change it?", "section"), self.status, *self._lines)
        self.setLayout(column(*parts, gap=TIGHT, margins=(CARD_GAP, NEAR)))

    def show_changes(self, question: Question | None) -> None:
        """List the changes that answer `question`, which is None without a tree."""
        names = self._document.names
        found = self._state.answer(question) if question else None
        self._flips = found.flips if found else ()
        if found:
            self.status.say(found.sentence(names))
        elif question:
            say_why_not(self.status, self._document, question)
        else:
            self.status.say("The search for the fewest changes waits for a tree.", "muted")
        for place, line in enumerate(self._lines):
            line.setVisible(place < len(self._flips))
        for text, flip in zip(self._texts, self._flips, strict=False):
            changes = listed(change.text(names) for change in flip.changes)
            tree, model = class_text(flip.tree_label, names), class_text(flip.model_label, names)
            text.setText(f"{changes}: the tree says {tree}, and the model {model}.")

    def _try(self, place: int) -> None:
        self._state.edit({c.column: c.new for c in self._flips[place].changes})


_CELLS_WIDTH = 280
_ABOUT = "Edit a cell to ask what if."
_ONLY_PATH = "All but the path needs a model, and a column of answers cannot be asked."
_HINT = (
    "Enter a row's number, or type a row of your own. Or choose one on the Rows or the Agreement "
    'page, and press "Explain this row".'
)
_CHARTS = (
    (Method.SHAPLEY, charts.WHY, charts.waterfall),
    (Method.LIME, charts.NEARBY, charts.lime_chart),
    (Method.ANCHOR, charts.ENOUGH, charts.anchor_chart),
)


class RowPage(QuestionPage):
    """One row's cells, which can be edited, and the explanations of its answer."""

    makes_up_rows = False
    """A recorded answer still has its path."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(
            document,
            appearance,
            "Why this answer, and what would change it?",
            _ABOUT,
        )
        self._shown: tuple[object, ...] = ()
        self.number = QLineEdit(placeholderText="Number")
        self.number.setAccessibleName("The number of the row to explain")
        self.number.setFixedWidth(90)
        self.number.editingFinished.connect(self._go_to_number)
        self.type_row = button("Type a row", lambda: self._state.ask(row=Row()))

        self.row_title, self.fault = ElidedLabel("section"), Paragraph(role="error")
        self.undo = button("Undo changes", self._undo, "link")
        self.cells = CellTable(document, appearance)
        self.cells.validated.connect(self.fault.say)
        head = row((self.row_title, 1), self.undo)
        self._left = frame(column(head, self.cells, gap=TIGHT))
        self._left.setFixedWidth(_CELLS_WIDTH)

        self.hint = Paragraph(role="muted")
        self.leave_empty = button("Leave the rest empty", self._leave_empty)
        self.answers, self.changes = AnswerCard(document, appearance), ChangesCard(document)
        self.cards = {method: QuestionCard(document, appearance) for method, _, _ in _CHARTS}
        self.summary = QuestionCard(document, appearance)
        why, *others = self.cards.values()
        self._results = frame(
            column(self.summary, why, self.changes, self.answers, *others, gap=CARD_GAP)
        )
        self._waiting = frame(column(self.hint, row(self.leave_empty, STRETCH)))
        self.area = scrolling(self._waiting, self._results)
        self.set_body(
            column(self.fault, row(self._left, self.area, gap=CARD_GAP)),
            Label("Row", "muted"),
            self.number,
            self.type_row,
        )

    def refresh(self) -> None:
        is_recorded = self._document.inputs.answers
        self._about = _ONLY_PATH if is_recorded else _ABOUT
        super().refresh()

    def _show_answers(self) -> None:
        explainer, chosen = self._state.explainer, self._state.selection.row
        untyped = self._state.untyped_columns
        assert explainer
        can_ask = not explainer.model.is_recorded
        for part in (self.type_row, self.undo):
            part.setVisible(can_ask)
        if not can_ask:
            self._class_choice.hide()
        if (shown := (id(explainer), chosen)) != self._shown:
            self._shown = shown
            self.area.verticalScrollBar().setValue(0)
            self.fault.say("")
            self.number.setText(
                str(chosen.place + 1) if chosen and chosen.place is not None else ""
            )
        self._left.setVisible(chosen is not None)
        self._waiting.setVisible(not self._state.questions)
        self._results.setVisible(bool(self._state.questions))
        self.leave_empty.setVisible(bool(untyped))
        self.hint.setText(f"Waits for {counted(len(untyped), 'more cell')}." if untyped else _HINT)
        if chosen:
            self.row_title.setText(_title(explainer, chosen))
            self.undo.setText("Clear" if chosen.place is None else "Undo changes")
            enable(self.undo, "" if chosen.edits else "Waits for a cell to be edited.")
            self.cells.show_row(explainer, chosen)
            if not untyped:
                self._show_results(explainer, chosen)

    def _finding(self, found: object) -> str:
        earlier = self._found(Method.ANSWERS)
        return self._explanation().finding(earlier[0] if earlier else None)

    def _found(self, method: Method) -> Any:
        """The answer to the question of this kind that follows the first, if there is one yet."""
        asked = (each for each in self._state.questions[1:] if each.method is method)
        return next(map(self._state.answer, asked), None)

    def _explanation(self) -> RowExplanation:
        """As much as has been found, once the first question has its answer."""
        document, explainer, first = self._document, self._state.explainer, self._state.questions[0]
        assert explainer
        result, names = document.current_result, document.names
        return RowExplanation(
            _title(explainer, first.row),
            names,
            result.tree if result else None,
            self._state.answer(first)[0],
            self._found(Method.REASONS),
            self._found(Method.CHANGES),
            cell_texts(explainer.cells(first.row), names),
            source_of(document, first),
        )

    def _offer(self, classes: list[tuple[str, Value]]) -> None:
        self.label.offer([("The model's answer", None), *classes], self._state.selection.row_label)

    def _choose_class(self, label: Value | None) -> None:
        self._state.ask(row_label=label)

    def _show_results(self, explainer: Explainer, chosen: Row) -> None:
        document = self._document
        names, (first, *rest) = document.names, self._state.questions
        questions = {question.method: question for question in rest}
        self.answers.show_answers(first, questions.get(Method.ANSWERS))
        self._show_summary(first, questions)
        self.changes.setVisible(not (explainer.model.quantity or explainer.model.is_recorded))
        self.changes.show_changes(questions.get(Method.CHANGES))
        cells = cell_texts(explainer.cells(chosen), names)
        for method, title, chart_of in _CHARTS:
            question, card = questions.get(method), self.cards[method]
            if method is Method.SHAPLEY:
                question = question or questions.get(Method.REASONS)
            card.setVisible(question is not None)
            if question is None:
                continue
            if found := self._state.answer(question):
                found = found.shapley if question.method is Method.REASONS else found
                source = f"{_title(explainer, chosen)}. {source_of(document, question)}"
                card.show_chart(replace(chart_of(found, names), source=source, row=cells))
            else:
                card.wait_for(title, question)

    def _show_summary(self, first: Question, questions: dict[Method, Question]) -> None:
        parts = (first, questions.get(Method.REASONS), questions.get(Method.CHANGES))
        unanswered = next((each for each in parts if each and not self._state.answer(each)), None)
        card = self.summary
        # The headline has the card's sentence.
        card.status.setVisible(bool(unanswered or not first.point))
        if unanswered is first:
            card.wait_for("In short", first)
            return
        card.show_chart(self._explanation().charts[0])
        if unanswered:
            card.keep.offer(None)
            say_why_not(card.status, self._document, unanswered)
        else:
            card.status.say("The rest waits for a tree.", "muted")

    def _go_to_number(self) -> None:
        text = self.number.text().replace(",", "").strip()
        if not (self._state.explainer and text and self.number.isModified()):
            return
        self.number.setModified(False)
        chosen = self._state.selection.row or Row()
        count = len(self._state.explainer.frame_of(chosen))
        if text.isdecimal() and len(text) < 20 and 1 <= int(text) <= count:
            self.fault.say("")
            self._state.ask(row=Row(int(text) - 1, chosen.in_second))
        else:
            self.fault.say(f'There is no row "{text}". Enter a number from 1 to {count:,}.')

    def _undo(self) -> None:
        if chosen := self._state.selection.row:
            self.cells.setFocus()
            self._state.ask(row=replace(chosen, edits=()))

    def _leave_empty(self) -> None:
        self.cells.setFocus()
        self._state.edit(dict.fromkeys(self._state.untyped_columns))


def _title(explainer: Explainer, chosen: Row) -> str:
    if chosen.place is None:
        return "A typed row"
    second = explainer.table.second if chosen.in_second else None
    source = f" of {second.source.path.name}" if second else ""
    return row_title(explainer.table, explainer.frame_of(chosen), chosen.place, source) + (
        ", changed" if chosen.edits else ""
    )
