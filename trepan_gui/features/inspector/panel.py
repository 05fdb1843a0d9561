"""The inspector: the selected node's rule and figures, its conditions, and its runner-up tests."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QToolButton, QWidget

from trepan.evaluation.fidelity import ClassFidelity, doubts_about_node
from trepan.evaluation.rule_table import nearness_text
from trepan.evaluation.shares import Share, percent
from trepan.study.result import Result
from trepan.tree.edits import SplitOn, UseTest
from trepan.tree.names import Names
from trepan.tree.nodes import Node
from trepan.tree.rules import rule_for
from trepan.wording import counted
from trepan_gui.document.actions import Actions
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.document.inputs import TREE_PAGE
from trepan_gui.document.widgets import LeafSection
from trepan_gui.features.inspector.conditions import ConditionList
from trepan_gui.features.inspector.state import InspectorState
from trepan_gui.features.inspector.widgets import (
    answers_of,
    gain_meaning,
    hand_focus_to,
    small_button,
)
from trepan_gui.kit.appearance import Appearance, icon
from trepan_gui.kit.checklist import Checklist, ChecklistLine, checklist
from trepan_gui.kit.class_colours import class_colours
from trepan_gui.kit.controls import action_button, enable
from trepan_gui.kit.figures import Shape
from trepan_gui.kit.labels import ElidedLabel, Label, Paragraph
from trepan_gui.kit.layouts import STRETCH, WidgetPool, column, frame, keep_scroll_room, row, rule
from trepan_gui.kit.status import QueryStatus
from trepan_gui.kit.theme import APART, NEAR, TIGHT

if TYPE_CHECKING:
    from trepan.engine.steering.editing import RatedTest


class NodeSummary(QWidget):
    """The node's figures, doubts and rule."""

    def __init__(self, unpin: QAction, *sections: QWidget) -> None:
        """The `sections` stand above the rule, which can be longer than the window is tall."""
        super().__init__()
        self.doubts = Paragraph(role="warning")
        self._doubts_box = frame(row(self.doubts, margins=(NEAR, TIGHT + 2)), "warning box")
        self.pinned = Paragraph("Pinned: growth and Refine keep it.", "muted")
        self.unpin = action_button(unpin, "link")
        self._pin_line = frame(row((self.pinned, 1), self.unpin))
        self.agreement = Paragraph(selectable=True)
        self.rows = Paragraph(role="muted", selectable=True)
        self.turn = Paragraph(role="muted")
        self.rule = Checklist("Rule")
        figures = column(self.agreement, self.rows, self.turn, self._pin_line, gap=TIGHT)
        rule = column(Label("Rule", "section"), self.rule, gap=2)
        self.setLayout(
            column(column(self._doubts_box, figures), *sections, rule, gap=APART - TIGHT)
        )

    def show_node(self, result: Result, node: Node) -> None:
        """Show the figures, doubts and rule of a node in the result's tree."""
        tree, fidelity = result.tree, result.point.fidelity
        doubts = doubts_about_node(node, fidelity, result.tree.names)
        self.doubts.setText(" ".join(doubts))
        self._doubts_box.setVisible(bool(doubts))
        self.agreement.say(_figures(result, node))
        share = Share(node.real_rows, tree.root.real_rows)
        among = f" It gets {percent(share.value)} ({share.interval_text}) of the real rows used."
        rows = f"{node.real_rows:,} real and {counted(node.made_up_rows, 'made-up row')}"
        if result.timeline.run.provenance.is_recorded:
            rows = counted(node.real_rows, "real row")
        self.rows.setText(f"Learnt from {rows}." + (among if node.id != tree.root.id else ""))
        self.turn.say(_turn(result, node))
        self._pin_line.setVisible(node.pinned)
        self.rule.show_lines(checklist(rule_for(tree, node.id), tree.names))


def _figures(result: Result, node: Node) -> str:
    fidelity, names = result.point.fidelity, result.tree.names
    if isinstance(fidelity, ClassFidelity):
        start = f"{'Its leaves agree' if node.split else 'Agrees'} with the {names.source} on"
        if found := fidelity.at(node):
            rows = f"{found.count:,} of {counted(found.total, 'held-back row')}"
            return f"{start} {percent(found.value)} ({found.interval_text}): {rows}."
        rows = f"{node.real_rows_agreeing:,} of the {counted(node.real_rows, 'real row')}"
        if node.real_rows:
            return f"{start} {rows} that it was grown from."
        return f"Its class is that of {percent(node.fidelity)} of its made-up rows."
    mean, spread = result.tree.class_name(node.label), names.of_error(node.spread or 0)
    sentences, tally = [f"Mean: {mean}, give or take {spread}."], fidelity.tally_at(node)
    if near := nearness_text(node, fidelity, names):
        sentences.append(f"{'This part' if node.split else 'The leaf'} {near}")
    if tally.observed is not None:
        rows = counted(tally.labelled, "held-back row")
        sentences.append(f"Observed mean: {names.of_number(tally.observed)} on {rows}.")
    return "\n".join(sentences)


def _turn(result: Result, node: Node) -> str:
    waiting = result.point.snapshot.waiting
    if node.id not in waiting:
        return ""
    place = waiting.index(node.id) + 1
    if place == 1:
        return "It is next in line to be split."
    return f"It is number {place:,} of {len(waiting):,} in line to be split."


_USE = "Give the node this test and pin it. Two new leaves take the place of what is below it."


class RunnerUpCard(QFrame):
    """One test that the node could have had, with its gain and a button to use it."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._document = document
        self._edit: UseTest | None = None
        self.test, self.gain = Checklist("Test"), Paragraph(role="muted")
        self.use = small_button("Use", self._use)
        foot = row((self.gain, 1), self.use)
        self.setLayout(column(self.test, foot, gap=TIGHT, margins=(NEAR, NEAR)))

    def show_test(self, node: int, rated: RatedTest, present: float, names: Names) -> None:
        """Offer a test for the node with this id, beside the gain of its `present` test."""
        self._edit, test = UseTest(node, rated.test), names.in_test(rated.test)
        lines = [
            ChecklistLine(test.heading),
            *(ChecklistLine(str(each), bullet=True) for each in test.conditions),
        ]
        self.test.show_lines(lines if test.heading else [ChecklistLine(str(test))])
        self.gain.setText(f"Gain {percent(rated.gain)}, against {percent(present)} now")
        self.use.setAccessibleName(f"Use the test {test}")

    def _use(self) -> None:
        if self._edit:
            self._document.edit(self._edit)


class RunnerUpList(QWidget):
    """The other tests that the selected node could have had."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._state = document.state(InspectorState)
        self._listed: object = None
        self.state = QueryStatus(self._state.contest, "The search was cancelled.")
        self.cards = WidgetPool(self._new_card, NEAR)
        head = column(Label("Runner-up tests", "section"), self.state, gap=2)
        self.setLayout(column(head, self.cards))

    def _new_card(self) -> RunnerUpCard:
        card = RunnerUpCard(self._document)
        hand_focus_to(self, card.use)
        return card

    def refresh(self, node: int, names: Names) -> None:
        """List the runner-ups of the node with this id, or say how the search stands."""
        contest, waits = self._state.contest.answer, self._document.waits_for(Command.STEER)
        others = contest.runner_ups if contest else ()
        if contest:
            none = f"No other test tells {answers_of(names)} apart here."
            self.state.refresh(gain_meaning(names) if others else none)
        else:
            self.state.refresh(waits or "Searching…")
        if (listed := (node, contest, names)) != self._listed:
            self._listed = listed
            for card, rated in zip(self.cards.take(len(others)), others, strict=True):
                assert contest
                card.show_test(node, rated, contest.present.gain, names)
        for card in self.cards.shown:
            enable(card.use, waits, _USE)


_NARROWEST = 296


class InspectorPanel(QWidget):
    """Shows the selected node, with the buttons that edit it."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__()
        self._document, self._appearance = document, appearance
        self._tree: object = None
        self._shown: object = None
        self._way: object = None
        self.setAccessibleName("Inspector")
        self.setMinimumWidth(_NARROWEST)

        self.title, self.subtitle = ElidedLabel("headline"), ElidedLabel("muted")
        self._swatch = Swatch()
        self.close_button = QToolButton()
        self.close_button.setToolTip("Close the inspector (Esc)")
        self.close_button.setAccessibleName("Close the inspector")
        self.close_button.clicked.connect(self._close)
        head = row(self._swatch, column(self.title, self.subtitle, gap=0), self.close_button)
        head.setAlignment(self.close_button, Qt.AlignmentFlag.AlignTop)
        head.setContentsMargins(APART, NEAR, NEAR, NEAR)

        self.leaf_sections: list[LeafSection] = [make(document) for make in document.leaf_sections]
        for section in self.leaf_sections:
            section.answered.connect(self._show_answer)
        self.summary = NodeSummary(actions.unpin, *self.leaf_sections)
        self.conditions = ConditionList(document, appearance)
        self.conditions.wants_in_view.connect(self._bring_into_view)
        self.runner_ups = RunnerUpList(document)
        sections = (self.summary, self.conditions, self.runner_ups)
        body = column(*sections, STRETCH, gap=APART - TIGHT)
        body.setContentsMargins(APART, NEAR, APART - 10, APART)
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.scroller.setAccessibleName("About the node")
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # Or the charts would change their width under a drag that opens the editor.
        keep_scroll_room(self.scroller)
        self.scroller.setWidget(frame(body))

        self.split_leaf, self.split_on, self.cut_back = map(
            action_button, (actions.split_leaf, actions.split_on, actions.cut_back)
        )
        self.show_rows = action_button(actions.show_rows)
        hand_focus_to(self.scroller, self.split_leaf, self.cut_back, self.summary.unpin)
        steering = row(self.split_leaf, self.cut_back, self.show_rows)
        foot = column(steering, self.split_on, gap=TIGHT, margins=(APART, NEAR))
        self.setLayout(column(head, rule(), self.scroller, rule(), foot, gap=0))
        self._dress()
        document.changed.connect(self._refresh)
        appearance.changed.connect(self._dress)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._close()
        else:
            event.ignore()

    def _close(self) -> None:
        self.window().setFocus()
        self._document.presenter.select(None)

    def _dress(self) -> None:
        theme = self._appearance.theme
        self.close_button.setIcon(icon("remove", theme.muted, theme.disabled))

    def _bring_into_view(self, widget: QWidget) -> None:
        # Once the layout has made room for it.
        QTimer.singleShot(30, self, partial(self.scroller.ensureWidgetVisible, widget, 0, APART))

    def _show_answer(self) -> None:
        # Only for a user who is waiting there: one of many answers must not move the panel.
        for section in filter(QWidget.hasFocus, self.leaf_sections):
            QTimer.singleShot(30, self, partial(self._scroll_to, section))

    def _scroll_to(self, section: QWidget) -> None:
        bar, area = self.scroller.verticalScrollBar(), section.geometry()
        area.translate(self.summary.pos())
        to_its_end = area.bottom() + NEAR - self.scroller.viewport().height()
        bar.setValue(min(max(bar.value(), to_its_end), area.top() - NEAR))

    def _refresh(self) -> None:
        result = self._document.result
        node = result and result.selected
        if not (result and node) or self._document.page != TREE_PAGE:
            if self._shown:
                self._tree = self._shown = None
                self.conditions.forget()
            return
        shown = result.point.fidelity, node.id, result.point_with_state.state
        if result.tree is not self._tree or shown != self._shown:
            self._tree, self._shown = result.tree, shown
            self._show(result, node)
        self.conditions.refresh_waiting()
        if node.split:
            self.runner_ups.refresh(node.id, result.tree.names)
        else:
            for section in self.leaf_sections:
                section.show_leaf(result, node)

    def _show(self, result: Result, node: Node) -> None:
        tree = result.tree
        name = tree.class_name(node.label)
        quantity = tree.names.quantity
        leaf = f"Leaf {node.id}" + (f" · {quantity.name}" if quantity else "")
        self.title.setText(f"Node {node.id}" if node.split else name)
        self.subtitle.setText(f"As a leaf it would say {name}" if node.split else leaf)
        self._swatch.show_colour(class_colours(tree)[node.label])
        self.summary.show_node(result, node)
        self.conditions.show_node(result, node)
        self.runner_ups.setVisible(bool(node.split))
        for section in self.leaf_sections:
            section.setVisible(not node.split)
        self.split_leaf.setVisible(not node.split)
        self.cut_back.setVisible(bool(node.split))
        if result.viewing.selected != self._way or isinstance(result.point.move, UseTest | SplitOn):
            self._way = result.viewing.selected
            self.scroller.verticalScrollBar().setValue(0)


class Swatch(QWidget):
    """A stripe in the colour of the node's answer."""

    def __init__(self) -> None:
        super().__init__()
        self._colour = ""
        self.setFixedWidth(TIGHT)

    def show_colour(self, colour: str) -> None:
        """Paint the stripe in a colour such as "#0072b2"."""
        self._colour = colour
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            Shape(0, 2, self.width(), self.height() - 4, self._colour, 2).paint(painter)
