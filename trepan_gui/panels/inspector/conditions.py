"""Each condition of a node's test, or of a leaf's rule, over its column's distribution."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from trepan.tree.clauses import Clause
from trepan.tree.conditions import Condition
from trepan.tree.edits import KeepOut
from trepan.tree.nodes import Node
from trepan.tree.rules import rule_for
from trepan.wording import counted
from trepan_gui.look.appearance import Appearance
from trepan_gui.look.class_colours import class_colours
from trepan_gui.look.theme import NEAR, TIGHT
from trepan_gui.panels.inspector.chart import SpreadChart
from trepan_gui.panels.inspector.drawing import ClassKey
from trepan_gui.panels.inspector.parts import NOT_LIVE, Pool, selectable
from trepan_gui.panels.inspector.threshold import ThresholdEditor
from trepan_gui.session import Session
from trepan_gui.state.availability import Command
from trepan_gui.steps.result import Result
from trepan_gui.widgets.boxes import button, column, row
from trepan_gui.widgets.fields import enable
from trepan_gui.widgets.plain import Paragraph, plain_tip

if TYPE_CHECKING:
    from trepan.evaluation.spread import RowsAt

# A card takes a few milliseconds, and a deep leaf's rule can have a hundred conditions.
_CARDS_AT_A_TIME = 6
_OTHER_CLASSES = "#8a90a0"
_KEEP_OUT = (
    "Cut back every test on this column, and keep it out of the tree. The model still gets it."
)


class _Subject(NamedTuple):
    clause: Clause
    text: str
    condition: Condition | None = None
    """None in a leaf's rule, whose merged conditions belong to the nodes above."""


class ConditionCard(QFrame):
    def __init__(self, session: Session, appearance: Appearance) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._session, self._column = session, ""
        self.title = selectable("strong")
        self.keep_out = button("Keep out", self._keep_out, "link")
        self.chart = SpreadChart(appearance)
        self.editor = ThresholdEditor(session, self.chart)
        head = row(self.title, self.keep_out)
        head.setStretch(0, 1)
        head.setAlignment(self.keep_out, Qt.AlignmentFlag.AlignTop)
        self.setLayout(column(head, self.chart, self.editor, gap=TIGHT + 2, margins=(NEAR, NEAR)))

    def show_subject(
        self,
        result: Result,
        node: Node,
        place: int,
        subject: _Subject,
        rows: RowsAt | None,
        key: Sequence[ClassKey],
    ) -> None:
        clause, text, condition = subject
        self._column, name = clause.column, result.tree.names.of_column(clause.column)
        self.title.setText(text)
        self.keep_out.setAccessibleName(f"Keep {name} out of the tree")
        self.chart.setVisible(rows is not None and node.real_rows > 0)
        if rows:
            spread = rows.spread(clause.column, clause.thresholds, (*clause.values, *clause.but))
            caption = (
                f"The {counted(node.real_rows, 'real row')} used at node {node.id}, by the model's "
                "class. The condition holds on the tinted ground."
            )
            self.chart.show_spread(spread, clause, key, text, caption)
            self.chart.let_drag(None)
        editable = bool(rows and condition and clause.thresholds)
        self.editor.setVisible(editable)
        if editable and condition:
            self.editor.show_condition(result.point, node.id, place, condition, name)
        else:
            self.editor.forget()

    def refresh_waiting(self, waits: str) -> None:
        enable(self.keep_out, waits, _KEEP_OUT)
        self.editor.refresh_waiting()

    def _keep_out(self) -> None:
        self._session.edit(KeepOut(self._column))


class ClassCounts(QWidget):
    """The key to the charts' colours, with each class's rows."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__()
        self._appearance = appearance
        self.key: list[ClassKey] = []

    def show_key(self, key: Sequence[ClassKey]) -> None:
        self.key = [each for each in key if each.rows]
        told = "\n".join(f"{each.name}: {counted(each.rows, 'row')}" for each in self.key)
        self.setToolTip(plain_tip(told))
        self.setAccessibleName(told)
        self.setFixedHeight(len(self.key) * (self.fontMetrics().height() + 2))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, theme, middle = (
            self.fontMetrics(),
            self._appearance.theme,
            Qt.AlignmentFlag.AlignVCenter,
        )
        height = metrics.height() + 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, (name, colour, rows) in enumerate(self.key):
                line = QRectF(16, place * height, self.width() - 16, height)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(colour))
                painter.drawRoundedRect(QRectF(0, line.center().y() - 5, 10, 10), 2, 2)
                room = int(line.width()) - metrics.horizontalAdvance(f"{rows:,}") - NEAR
                short = metrics.elidedText(
                    " ".join(name.split()), Qt.TextElideMode.ElideRight, room
                )
                painter.setPen(QColor(theme.text))
                painter.drawText(line, middle, short)
                painter.setPen(QColor(theme.muted))
                painter.drawText(line, middle | Qt.AlignmentFlag.AlignRight, f"{rows:,}")


class Conditions(QWidget):
    wants_in_view = Signal(QWidget)

    def __init__(self, session: Session, appearance: Appearance) -> None:
        super().__init__()
        self._session, self._appearance = session, appearance
        self._room = _CARDS_AT_A_TIME
        self._node = 0
        self.title, self.about = Paragraph(role="section"), Paragraph(role="muted")
        self.classes = ClassCounts(appearance)
        self.cards = Pool(self._new_card, NEAR)
        self.more = button("", self._show_more, "link")
        head = column(self.title, self.about, self.classes, gap=2)
        self.setLayout(column(head, self.cards, self.more))

    def show_node(self, result: Result, node: Node) -> None:
        if node.id != self._node:
            self._node, self._room = node.id, _CARDS_AT_A_TIME
        subjects, rows = _subjects(result, node), None
        about = f"Each column's distribution {NOT_LIVE}"
        if state := result.point.state:
            from trepan.evaluation.spread import RowsAt

            rows = RowsAt(state, node.id)
            about = "The real rows used here, by the model's class:"
        heading = node.split and node.split.test.heading
        title = "Its test" + (f": {heading}" if heading else "") if node.split else "Its conditions"
        self.title.setText(title if subjects else "Its rows")
        self.about.setText(about if node.real_rows else "No real row used arrives here.")
        key = _key(result, node, rows)
        self.classes.show_key(key)
        shown = subjects[: self._room]
        for place, card in enumerate(self.cards.take(len(shown))):
            card.show_subject(result, node, place, shown[place], rows, key)
        self.more.setText(f"Show more ({len(subjects) - len(shown):,} to go)")
        self.more.setVisible(len(subjects) > len(shown))
        self.refresh_waiting()

    def forget(self) -> None:
        """A card would otherwise keep its draft, and a whole run alive."""
        for card in self.findChildren(ConditionCard):
            card.editor.forget()

    def refresh_waiting(self) -> None:
        waits = self._session.waits_for(Command.STEER)
        for card in self.cards.shown:
            card.refresh_waiting(waits)

    def _new_card(self) -> ConditionCard:
        card = ConditionCard(self._session, self._appearance)
        card.editor.opened.connect(lambda: self.wants_in_view.emit(card.editor))
        return card

    def _show_more(self) -> None:
        self._room += _CARDS_AT_A_TIME
        if (result := self._session.result) and result.selected:
            self.show_node(result, result.selected)


def _subjects(result: Result, node: Node) -> list[_Subject]:
    names = result.tree.names
    if node.split:
        conditions = node.split.test.conditions
        return [_Subject(Clause.of(c), str(names.in_condition(c)), c) for c in conditions]
    parts = rule_for(result.tree, node.id).parts
    clauses = dict.fromkeys(clause for part in parts for clause in part.clauses)
    return [_Subject(clause, clause.text(names.of_column(clause.column))) for clause in clauses]


def _key(result: Result, node: Node, rows: RowsAt | None) -> list[ClassKey]:
    tree, counts = result.tree, node.real_counts
    classes = rows.classes if rows else sorted(range(len(counts)), key=lambda at: -counts[at])[:6]
    colours = class_colours(tree)
    key = [ClassKey(tree.class_name(at), colours[at], counts[at]) for at in classes]
    rest = node.real_rows - sum(each.rows for each in key)
    return [*key, ClassKey("other classes", _OTHER_CLASSES, rest)]
