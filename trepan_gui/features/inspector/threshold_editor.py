"""Tries out another threshold, says what it would cost, and applies it."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit, QWidget

from trepan.errors import TrepanError
from trepan.study.timeline import Point
from trepan.tree.conditions import Condition, value_text
from trepan.tree.edits import SetThreshold
from trepan.tree.rules import Clause
from trepan_gui.document.document import Document
from trepan_gui.features.inspector.chart import SpreadChart
from trepan_gui.features.inspector.typed_thresholds import likely_readings, readings, round_values
from trepan_gui.features.inspector.widgets import cost_of, keep_focus_near, small_button
from trepan_gui.kit.controls import SegmentedButtons, button, enable
from trepan_gui.kit.labels import Label, Paragraph, set_role
from trepan_gui.kit.layouts import STRETCH, column, frame, row
from trepan_gui.kit.theme import APART, NEAR, TIGHT

_NARROWEST_FIELD, _WIDEST_FIELD, _ROW_WIDTH = 72, 110, 216
_HISTORY_KEYS = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
_NUDGES = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1}


class ThresholdEditor(QWidget):
    """Takes a new threshold, previews its effect on the agreement, and applies it as an edit."""

    opened = Signal()
    """It has grown, to say what a new threshold would do."""

    def __init__(self, document: Document, chart: SpreadChart) -> None:
        super().__init__()
        self._document, self._chart = document, chart
        self._subject: tuple[int, int, Condition] | None = None
        """The node, and the condition with its place in the test."""
        self._point: Point | None = None
        self._limits, self._span = (0.0, 0.0), 0.0
        self._edit: SetThreshold | None = None
        self._exact: float | None = None
        """The number in the field, where it was put there and not typed."""
        self._offered: list[float] = []
        self._waits = ""

        self.field = QLineEdit(maxLength=40)
        self.field.setToolTip("Type a threshold, or drag the line. Up and Down move it a step.")
        self.field.textEdited.connect(self._read)
        self.field.installEventFilter(self)
        chart.installEventFilter(self)
        chart.dragged.connect(self._put)
        chart.grabbed.connect(self._choose_end)
        self.ends = SegmentedButtons(["Lower end", "Upper end"])
        self.ends.chosen.connect(self._choose_end)
        self._sign, self._offer_words = Label(role="muted"), Label(role="muted")
        self.offers = [button("", partial(self._take_offer, at), "link") for at in range(2)]
        self.cost = Paragraph()
        self.apply = small_button("Apply", self._apply, "primary")
        self.reset = button("Reset", self._reset, "link")
        buttons = row(self.apply, self.reset, STRETCH, gap=NEAR + TIGHT)
        self._draft = frame(column(self.cost, buttons, gap=TIGHT + 2))
        offers = row(self._offer_words, *self.offers, gap=TIGHT + 2)
        entry = row(self._sign, self.field, STRETCH, offers, gap=TIGHT)
        self.setLayout(column(self.ends, entry, self._draft))
        # Long numbers must not widen the panel.
        self.setMinimumWidth(1)

    def show_condition(
        self, point: Point, node: int, place: int, condition: Condition, name: str
    ) -> None:
        """Edit the condition at a `place` in a node's test. `name` is its column's, as shown."""
        assert point.state
        encoding, bins = point.state.setup.encoding, self._chart.bins
        numbers = encoding.levels[encoding.positions[condition.column]].numbers
        self._point, self._limits = point, (float(numbers[0]), float(numbers[-1]))
        self._span = bins.highest - bins.lowest if bins else 0
        self._chart.let_drag(self._limits)
        self.ends.setVisible(condition.comparison.is_range)
        length = max(map(self.fontMetrics().horizontalAdvance, map(value_text, condition.values)))
        self.field.setFixedWidth(min(max(length + 2 * APART, _NARROWEST_FIELD), _WIDEST_FIELD))
        self.field.setAccessibleName(f"Threshold of {name}")
        self.apply.setAccessibleName(f"Apply the threshold of {name}")
        self.reset.setAccessibleName(f"Reset the threshold of {name}")
        # A step of growth elsewhere takes nothing from under the user's fingers.
        before, self._subject = self._subject, (node, place, condition)
        if before == self._subject:
            self._weigh()
        else:
            # After Apply it stays at the same end.
            is_same = before and before[:2] == (node, place) and condition.comparison.is_range
            self._choose_end(self._chart.end if is_same else 0)

    def move_to(self, point: Point) -> None:
        """Another tree, in which the node has the same rows and the same test."""
        if self._subject:
            self._point = point
            if not self._draft.isHidden():
                self._weigh()

    def forget(self) -> None:
        """Drop the condition and any draft, and let go of the run."""
        self._subject = self._point = self._edit = None

    def refresh_waiting(self, waits: str) -> None:
        """Disable Apply with the reason in `waits`, or enable it if there is a threshold."""
        self._waits = waits
        no_number = "" if self._edit else "Waits for a threshold that can be used."
        enable(self.apply, waits or no_number, "Use this threshold, and pin the test (Enter)")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.KeyRelease:
            return False
        if event.type() == QEvent.Type.ShortcutOverride:
            # After Apply, Undo is for the tree. The field would claim the keys for its own text.
            return self._draft.isHidden() and any(map(event.matches, _HISTORY_KEYS))
        key = Qt.Key(event.key())
        if key in _NUDGES and watched is self.field:
            self._chart.nudge(_NUDGES[key])
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._edit:
            self._apply()
        elif key == Qt.Key.Key_Escape and self._subject and self._draft.isVisible():
            self._reset()
        else:
            return False
        return True

    @property
    def _present(self) -> float:
        assert self._subject
        return self._subject[2].thresholds[self._chart.end]

    def _choose_end(self, end: int) -> None:
        assert self._subject
        condition, self._chart.end = self._subject[2], end
        is_above = condition.comparison.is_negation == (end == len(condition.values) - 1)
        self._sign.setText(">" if is_above else "≤")
        self.ends.show_chosen(end)
        self._reset()

    def _reset(self) -> None:
        self._put(self._present)

    def _put(self, number: float) -> None:
        self._exact = number
        self.field.setText(value_text(number))
        self._weigh()

    def _take_offer(self, place: int) -> None:
        self.field.setFocus()
        self._put(self._offered[place])

    def _read(self) -> None:
        self._exact = None
        self._weigh()

    def _weigh(self) -> None:
        assert self._subject
        (node, place, condition), text = self._subject, self.field.text().strip()
        found = [self._exact]
        if self._exact is None:
            found = [*likely_readings(text, self._present, *self._limits)]
        number = found[0] if len(found) == 1 else None
        self._edit, words, low, high = None, "", *self._limits
        if number is None:
            self._offer("Use", [each for each in found if each is not None])
            words = "Type a number, such as 30,000 or 0.25."
            if found:
                words = f'"{text}" can be read in two ways. Choose the one that you mean.'
        else:
            near = round_values(number, self._span) if low <= number < high else []
            self._offer("Round to", [each for each in near if low <= each < high])
            if number != self._present:
                words = self._cost_of(SetThreshold(node, place, number, self._chart.end))
        draft = condition.with_threshold(self._chart.end, number or 0.0) if self._edit else None
        self._chart.show_draft(Clause.of(draft) if draft else None)
        self.cost.setText(words)
        set_role(self.cost, "" if self._edit else "error")
        if not words:
            keep_focus_near(self._draft, self.field)
        opens = bool(words) and self._draft.isHidden()
        self._draft.setVisible(bool(words))
        self.refresh_waiting(self._waits)
        if opens:
            self.opened.emit()

    def _cost_of(self, edit: SetThreshold) -> str:
        """Keeps the edit for Apply, unless it is refused."""
        from trepan.engine.steering.editing import fidelity_with_threshold

        assert self._point
        assert self._point.state
        result = self._document.result
        tree = result.tree if result else self._point.snapshot.tree
        try:
            fidelity = fidelity_with_threshold(self._point.state, edit)
        except TrepanError as error:
            return tree.names.in_sentence(str(error))
        self._edit = edit
        two_ways = self._exact is None and len(readings(self.field.text())) > 1
        read = f"Read as {edit.threshold:.14g}. " if two_ways else ""
        return read + cost_of(fidelity, tree).sentence

    def _offer(self, words: str, numbers: list[float]) -> None:
        # Without a thousands mark where it is the mark that is in doubt.
        texts = [f"{each:.14g}" if words == "Use" else value_text(each) for each in numbers]
        length = self.fontMetrics().horizontalAdvance(words + "".join(texts))
        fits = self.field.width() + length <= _ROW_WIDTH
        self._offered = numbers if fits or words == "Use" else numbers[:1]
        self._offer_words.setText(words if numbers else "")
        for place, offer in enumerate(self.offers):
            if place < len(self._offered):
                offer.setText(texts[place])
                offer.setAccessibleName(f"{words} {texts[place]}")
            offer.setVisible(place < len(self._offered))

    def _apply(self) -> None:
        if self._edit and self.apply.isEnabled():
            self.field.setFocus()
            self._document.edit(self._edit)
