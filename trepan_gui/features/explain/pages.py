"""The Columns and Groups pages, and what they share with the One row page."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget

from trepan.evaluation.shares import Share, percent
from trepan.explain.charts import GroupComparison, dependence_chart, importance_chart
from trepan.explain.results import Importance
from trepan.models.recorded import NEEDS_QUESTIONS
from trepan.study.result import size_text
from trepan.tree.conditions import Value
from trepan.tree.names import column_text
from trepan.wording import counted, listed
from trepan_gui.document.actions import Actions
from trepan_gui.document.chart_card import ChartCard
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.document.widgets import PageWidget
from trepan_gui.features.explain.fairer import FAIRER_PAGE
from trepan_gui.features.explain.fairer.state import FairerState
from trepan_gui.features.explain.state import ExplainState, Question
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import Picker, button, enable
from trepan_gui.kit.labels import Label
from trepan_gui.kit.layouts import CARD_GAP, STRETCH, WidgetPool, column, frame, row, scrolling
from trepan_gui.kit.status import StatusLine

_MOST_NAMED = 3
_INSTEAD = "Tree ▸ Rules and Check ▸ Groups need only the real rows."


class QuestionPage(PageWidget):
    """A page that questions the model about its number, or about a class that is chosen here."""

    makes_up_rows = True
    class_caption = "Class"

    def __init__(self, document: Document, appearance: Appearance, title: str, about: str) -> None:
        super().__init__(document, appearance)
        self._state, self._question, self._about = document.state(ExplainState), title, about
        self.label = Picker("The class to explain", self._choose_class)
        self._class_choice = frame(row(Label(self.class_caption, "muted"), self.label))

    def set_body(self, body: QLayout, *controls: QWidget) -> None:
        """Lay `body` out under a row of `controls` and the choice of class."""
        self._body = frame(column(row(*controls, STRETCH, self._class_choice), (body, 1)))
        super().set_body(column((self._body, 1000), STRETCH))

    def refresh(self) -> None:
        document, about = self._document, self._about
        is_barred = self.makes_up_rows and bool(document.inputs.answers)
        self._body.setVisible(not is_barred)
        if is_barred:
            self.set_head("This page tries made-up rows", "", f"{NEEDS_QUESTIONS} {_INSTEAD}")
            return
        if not document.current_result:
            why = f"is {document.tree_absence.brief}"
            about += f" The tree {why}, so its parts are left out."
        first = next(iter(self._state.questions), None)
        found = first and self._state.answer(first)
        self.set_head(self._question, self._finding(found) if found else "", about)
        model, names = document.inputs.model, document.names
        assert model
        self._class_choice.setVisible(not model.quantity)
        if not model.quantity:
            self._offer([(names.of_class(each), each) for each in model.classes])
        self._show_answers()

    def _show_answers(self) -> None:
        """Fill the page's body."""
        raise NotImplementedError

    def _finding(self, found: Any) -> str:
        """Word the answer to the page's first question as its headline."""
        raise NotImplementedError

    def _offer(self, classes: list[tuple[str, Value]]) -> None:
        self.label.offer(classes, self._state.label)

    def _choose_class(self, label: Value | None) -> None:
        self._state.ask(label=label)


class QuestionCard(ChartCard):
    """The chart that answers one question, or why there is none yet."""

    def __init__(self, document: Document, appearance: Appearance) -> None:
        super().__init__(document, appearance, document.state(ExplainState).try_again)

    def wait_for(self, title: str, question: Question) -> None:
        """Show a title, and why `question` has no answer yet."""
        self.show_nothing(title)
        say_why_not(self.status, self._document, question)


def source_of(document: Document, question: Question) -> str:
    """Return the caption that names the model, the table and the tree behind an answer."""
    explainer, point = document.state(ExplainState).explainer, question.point
    assert explainer
    source = f"{explainer.model.name} on {explainer.table.name}."
    if explainer.model.is_recorded:
        source = f'The answers recorded in "{explainer.model.name}" of {explainer.table.name}.'
    if point:
        share = point.fidelity.agreement
        if isinstance(share, Share):
            nearness = f"agreeing on {share.count:,} of"
        else:
            nearness = f"explaining {percent(share.value)} of the variation on"
        rows = counted(share.total, "held-back row")
        source += f" Tree: {size_text(point.snapshot.tree)}, {nearness} {rows}."
    return source


def say_why_not(status: StatusLine, document: Document, question: Question) -> None:
    """Say why `question` has no answer yet, and offer the way on."""
    state = document.state(ExplainState)
    if waits := document.waits_for(Command.ANALYSE):
        status.say(waits, "muted")
    elif problem := state.problem(question):
        status.say_problem(problem)
    elif state.is_stopped:
        status.say("This was cancelled.", "muted", again="Go on")
    else:
        status.say("Counting…" if document.inputs.answers else "Asking the model…", "muted")


class ColumnEffectsPage(QuestionPage):
    """The importance of each column, beside the effect of the chosen one."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(
            document,
            appearance,
            "Which columns matter, and how?",
            "Click a bar to see what its column does.",
        )
        self._ranked: list[str] = []
        self.column = Picker("The column to look at", self._choose)
        self.importance = QuestionCard(document, appearance)
        self.dependence = QuestionCard(document, appearance)
        self.importance.view.setCursor(Qt.CursorShape.PointingHandCursor)
        self.importance.view.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.importance.view.picked.connect(lambda place: self._choose(self._ranked[place]))
        layout = row((scrolling(self.importance), 1), (scrolling(self.dependence), 1), gap=CARD_GAP)
        self.set_body(layout, Label("Column", "muted"), self.column)

    def _show_answers(self) -> None:
        document = self._document
        assert self._state.explainer
        names, (first, *rest) = document.names, self._state.questions
        chosen = rest[0].column if rest else None
        self.column.offer(
            [(names.of_column(n), n) for n in self._state.explainer.varied_columns], chosen
        )
        if found := self._state.answer(first):
            chart = importance_chart(found, names, has_tree=first.point is not None)
            self._ranked = ranked = [each.column for each in found.columns[: len(chart.bars)]]
            self.importance.view.chosen = ranked.index(chosen) if chosen in ranked else None
            self.importance.show_chart(replace(chart, source=source_of(document, first)))
        else:
            self.importance.wait_for("Which columns matter?", first)
        if chosen is None:
            self.dependence.show_nothing("What does a column do?", "Waits for a column.")
        elif found := self._state.answer(rest[0]):
            chart = dependence_chart(found, names)
            self.dependence.show_chart(replace(chart, source=source_of(document, rest[0])))
        else:
            self.dependence.wait_for(f'What does "{names.of_column(chosen)}" do?', rest[0])

    def _finding(self, found: Importance) -> str:
        clear = [each.column for each in found.columns[:_MOST_NAMED] if each.value > each.error]
        if not clear:
            return "No column clearly matters on its own"
        return (
            f"The model leans most on {listed(column_text(c, self._document.names) for c in clear)}"
        )

    def _choose(self, name: str) -> None:
        self._state.ask(column=name)


_ABOUT = "Measured on the held-back rows. Whether a difference is fair is for you to judge."
_TITLE = "What does each group get?"
_HINT = "Choose the column that makes the groups. It can be any column of the table."


class GroupsPage(QuestionPage):
    """The model's answers for each group that a column makes."""

    makes_up_rows = False
    class_caption = "Favourable answer"

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance, "Are groups treated alike?", _ABOUT)
        self.column = Picker("The column that makes the groups", self._choose)
        self.column.setPlaceholderText("Choose a column")
        self.label.setAccessibleName("The favourable answer")
        self.label.setPlaceholderText("Choose it, for the ratios")
        self.cards = WidgetPool(lambda: QuestionCard(document, appearance), CARD_GAP)
        self.mend = button("Train a fairer network", lambda: document.state(FairerState).train())
        controls = Label("Groups by", "muted"), self.column, self.mend
        self.set_body(column(scrolling(self.cards)), *controls)

    def _show_answers(self) -> None:
        document = self._document
        names, questions = document.names, self._state.questions
        answers = document.inputs.answers.column if document.inputs.answers else None
        entries = [(names.of_column(n), n) for n in document.inputs.columns if n != answers]
        self.column.offer(entries, self._state.selection.grouped_by)
        self.mend.setVisible(document.offers(FAIRER_PAGE.path))
        waits = document.waits_for(Command.ANALYSE) if questions else "Waits for a column."
        enable(self.mend, waits, "See what it costs to give these groups equal rates")
        found = self._state.answer(questions[0]) if questions else None
        charts = replace(found, names=names).charts if found else ()
        cards = self.cards.take(max(1, len(charts)))
        for card, chart in zip(cards, charts, strict=False):
            source = f"{source_of(document, questions[0])} Measured on held-back rows."
            card.show_chart(replace(chart, source=source))
        if not questions:
            cards[0].show_nothing(_TITLE, _HINT)
        elif not found:
            cards[0].wait_for(_TITLE, questions[0])

    def _finding(self, found: GroupComparison) -> str:
        return replace(found, names=self._document.names).finding

    def _offer(self, classes: list[tuple[str, Value]]) -> None:
        self.label.offer(classes, self._state.favourable)

    def _choose_class(self, label: Value | None) -> None:
        self._state.ask(favourable=label)

    def _choose(self, name: str) -> None:
        self._state.ask(grouped_by=name)
