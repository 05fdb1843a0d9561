"""Each condition of a node's test, or of a leaf's rule, over its column's distribution."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QWidget

from trepan.study.result import Result
from trepan.tree.conditions import Condition
from trepan.tree.edits import KeepOut
from trepan.tree.nodes import Node
from trepan.tree.rules import Clause, rule_for
from trepan.wording import counted
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.features.inspector.chart import ClassCounts, ClassKey, SpreadChart
from trepan_gui.features.inspector.threshold_editor import ThresholdEditor
from trepan_gui.features.inspector.widgets import NOT_LIVE, hand_focus_to
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.class_colours import class_colours
from trepan_gui.kit.controls import button, enable
from trepan_gui.kit.figures import unbroken
from trepan_gui.kit.labels import Paragraph
from trepan_gui.kit.layouts import WidgetPool, column, row
from trepan_gui.kit.plot_saving import PlotSheet
from trepan_gui.kit.theme import NEAR, TIGHT

if TYPE_CHECKING:
    from trepan.evaluation.spread import NodeRows

# A card takes a few milliseconds, and a deep leaf's rule can have a hundred conditions.
_CARDS_AT_A_TIME = 10
_OTHER_CLASSES = "#8a90a0"
_KEEP_OUT = (
    "Cut back every test on this column, and keep it out of the tree. The answers may still "
    "depend on it."
)


class _Subject(NamedTuple):
    clause: Clause
    text: str
    condition: Condition | None = None
    """None in a leaf's rule, whose merged conditions belong to the nodes above."""


class ConditionCard(QFrame):
    """One condition over the distribution of its column."""

    def __init__(self, document: Document, appearance: Appearance) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._document, self._column = document, ""
        self.title = Paragraph(role="strong", selectable=True)
        self.keep_out = button("Keep out", self._keep_out, "link")
        self.chart = SpreadChart(appearance)
        self.editor = ThresholdEditor(document, self.chart)
        head = row((self.title, 1), self.keep_out)
        head.setAlignment(self.keep_out, Qt.AlignmentFlag.AlignTop)
        self.setLayout(column(head, self.chart, self.editor, gap=TIGHT + 2, margins=(NEAR, NEAR)))

    def show_subject(
        self,
        result: Result,
        node: Node,
        place: int,
        subject: _Subject,
        rows: NodeRows | None,
        key: Sequence[ClassKey],
    ) -> None:
        """Show the condition at a `place` in the node. Without `rows` there is no chart."""
        clause, text, condition = subject
        self._column, name = clause.column, result.tree.names.of_column(clause.column)
        self.title.setText(unbroken(text))
        self.keep_out.setAccessibleName(f"Keep {name} out of the tree")
        self.chart.setVisible(rows is not None and node.real_rows > 0)
        if rows:
            spread = rows.spread(clause.column, clause.thresholds, (*clause.values, *clause.but))
            caption = (
                f"The {counted(node.real_rows, 'real row')} used at node {node.id}, "
                f"{_drawn_by(result)}. The condition holds on the tinted ground."
            )
            self.chart.show_spread(spread, clause, key, result.tree, PlotSheet(text, caption))
            self.chart.let_drag(None)
        editable = bool(rows and condition and clause.thresholds)
        self.editor.setVisible(editable)
        if editable and condition:
            self.editor.show_condition(result.point_with_state, node.id, place, condition, name)
        else:
            self.editor.forget()

    def refresh_waiting(self, waits: str) -> None:
        """Disable the edits with the reason in `waits`, or enable them if it is empty."""
        enable(self.keep_out, waits, _KEEP_OUT)
        self.editor.refresh_waiting(waits)

    def _keep_out(self) -> None:
        self._document.edit(KeepOut(self._column))


class ConditionList(QWidget):
    """A card for each condition of the node's test or the leaf's rule."""

    wants_in_view = Signal(QWidget)

    def __init__(self, document: Document, appearance: Appearance) -> None:
        super().__init__()
        self._document, self._appearance = document, appearance
        self._room = _CARDS_AT_A_TIME
        self._node = 0
        self._drawn: object = None
        self._drawing: Iterator[bool] = iter(())
        self._next_card = QTimer(self, singleShot=True, interval=0)
        self._next_card.timeout.connect(self._go_on_drawing)
        self.title, self.about = Paragraph(role="section"), Paragraph(role="muted")
        self.classes = ClassCounts(appearance)
        self.cards = WidgetPool(self._new_card, NEAR)
        self.more = button("", self._show_more, "link")
        self.more.hide()
        hand_focus_to(self, self.more)
        head = column(self.title, self.about, self.classes, gap=2)
        self.setLayout(column(head, self.cards, self.more))

    @property
    def is_drawing(self) -> bool:
        """Whether more cards are still to come."""
        return self._next_card.isActive()

    def show_node(self, result: Result, node: Node) -> None:
        """Show a node's cards, and draw them again only if its path or test has changed."""
        if node.id != self._node:
            self._node, self._room = node.id, _CARDS_AT_A_TIME
        tree, path = result.tree, [*result.tree.path_to(node.id), (node, True)]
        tests = [(each.id, each.split and each.split.test, turn) for each, turn in path]
        # Most steps of a run change nothing on the way to a node, and so none of its charts.
        has_state = result.point_with_state.state is not None
        classes = None if node.scatter else tree.classes
        drawn = (result.timeline.run, has_state, tests, tree.names, classes, self._room)
        if drawn == self._drawn and not self.is_drawing:
            for card in self.cards.shown:
                card.editor.move_to(result.point_with_state)
        else:
            self._drawn = drawn
            self._drawing = self._draw(result, node)
            self._go_on_drawing()

    def _go_on_drawing(self) -> None:
        if next(self._drawing, False):
            self._next_card.start()
        self.refresh_waiting()

    def _draw(self, result: Result, node: Node) -> Iterator[bool]:
        """It pauses before each card that has to be made first, for the window to answer."""
        subjects, rows = _subjects(result, node), None
        about = f"Each column's distribution {NOT_LIVE}"
        if state := result.point_with_state.state:
            from trepan.evaluation.spread import NodeRows

            rows = NodeRows(state, node.id)
            about = f"Real rows here, {_drawn_by(result)}"
        heading = node.split and node.split.test.heading
        title = "Its test" + (f": {heading}" if heading else "") if node.split else "Its conditions"
        self.title.setText(title if subjects else "Its rows")
        self.about.setText(about if node.real_rows else "No real row used arrives here.")
        key = _key(result, node, rows)
        self.classes.show_key(key)
        shown = subjects[: self._room]
        for card in self.cards.shown[len(shown) :]:
            card.editor.forget()
        ready = min(len(shown), self.cards.made)
        self.cards.take(ready)
        for place, subject in enumerate(shown):
            if place >= ready:
                yield True
                self.cards.take(place + 1)
            self.cards.shown[place].show_subject(result, node, place, subject, rows, key)
        self.more.setText(f"Show more ({len(subjects) - len(shown):,} to go)")
        self.more.setVisible(len(subjects) > len(shown))

    def forget(self) -> None:
        """A card would otherwise keep its draft, and a whole run alive."""
        self._drawn, self._drawing = None, iter(())
        for card in self.cards.shown:
            card.editor.forget()

    def refresh_waiting(self) -> None:
        """Enable or disable each card's edits, by whether the tree can be steered now."""
        waits = self._document.waits_for(Command.STEER)
        for card in self.cards.shown:
            card.refresh_waiting(waits)

    def _new_card(self) -> ConditionCard:
        card = ConditionCard(self._document, self._appearance)
        hand_focus_to(self, card.keep_out)
        card.editor.opened.connect(lambda: self.wants_in_view.emit(card.editor))
        return card

    def _show_more(self) -> None:
        self._room += _CARDS_AT_A_TIME
        if (result := self._document.result) and result.selected:
            self.show_node(result, result.selected)


def _subjects(result: Result, node: Node) -> list[_Subject]:
    names = result.tree.names
    if node.split:
        conditions = node.split.test.conditions
        return [_Subject(Clause.of(c), str(names.in_condition(c)), c) for c in conditions]
    parts = rule_for(result.tree, node.id).parts
    clauses = dict.fromkeys(clause for part in parts for clause in part.clauses)
    return [_Subject(clause, clause.text(names.of_column(clause.column))) for clause in clauses]


def _drawn_by(result: Result) -> str:
    source = result.tree.names.source
    if result.tree.root.scatter:
        return f"with the {source}'s mean as dots"
    return f"by the {source}'s class"


def _key(result: Result, node: Node, rows: NodeRows | None) -> list[ClassKey]:
    tree, counts = result.tree, node.real_counts
    if node.scatter:
        return [ClassKey("real rows", _OTHER_CLASSES, node.real_rows)]
    classes = rows.classes if rows else sorted(range(len(counts)), key=lambda at: -counts[at])[:6]
    colours = class_colours(tree)
    key = [ClassKey(tree.class_name(at), colours[at], counts[at]) for at in classes]
    rest = node.real_rows - sum(each.rows for each in key)
    return [*key, ClassKey("other classes", _OTHER_CLASSES, rest)]
