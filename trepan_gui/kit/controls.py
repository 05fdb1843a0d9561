"""Buttons, fields and drop-down lists, and numbers as people type them."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QWheelEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QComboBox,
    QFrame,
    QLineEdit,
    QPushButton,
    QToolButton,
    QWidget,
)

from trepan_gui.kit.labels import plain_tip
from trepan_gui.kit.layouts import row

_MILLISECONDS_OF_REST = 600

_GROUPED = re.compile(r"[1-9]\d{0,2}([,. '’]\d{3})+")


def enable(control: QWidget | QAction, waits: str, purpose: str = "") -> None:
    """Disable a control while it `waits` for something, and say so in its tooltip."""
    control.setEnabled(not waits)
    control.setToolTip(plain_tip(waits or purpose))


class TypedField(QLineEdit):
    """A field that reports its text once the typing rests, since a click on Grow ends no edit."""

    typed = Signal(str)

    def __init__(self, name: str, example: str = "") -> None:
        super().__init__(placeholderText=example)
        self.setAccessibleName(name)
        self._rest = QTimer(self, singleShot=True, interval=_MILLISECONDS_OF_REST)
        self._rest.timeout.connect(self._report)
        self.textEdited.connect(self._start_waiting)
        self.editingFinished.connect(self.finish)

    def finish(self) -> None:
        """Emit `typed` now for any typing that has not been reported yet."""
        if self._rest.isActive():
            self._rest.stop()
            self._report()

    def show_text(self, text: str) -> None:
        """Set the text, unless the user is typing in the field."""
        if not (self.hasFocus() and self.isModified()) and not self._rest.isActive():
            self.setText(text)

    def _start_waiting(self) -> None:
        self._rest.start()

    def _report(self) -> None:
        self.typed.emit(self.text())


class Choice(QComboBox):
    """A drop-down list that is as narrow as its place, and ignores the mouse wheel."""

    def __init__(self, name: str) -> None:
        super().__init__(maxVisibleItems=20)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class SegmentedButtons(QFrame):
    """A row of buttons of which one is down."""

    chosen = Signal(int)

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self.setProperty("role", "segments")
        self.buttons = [QPushButton(name) for name in names]
        self._group = QButtonGroup(self)
        for place, segment in enumerate(self.buttons):
            segment.setCheckable(True)
            segment.setProperty("role", "segment")
            self._group.addButton(segment, place)
        # The arrow keys put a button down without a click.
        self._group.idToggled.connect(self._report)
        self.setLayout(row(*self.buttons, gap=2, margins=(2, 2)))

    def show_chosen(self, place: int) -> None:
        """Put the button at `place` down, without emitting `chosen`."""
        with QSignalBlocker(self):
            self.buttons[place].setChecked(True)

    def _report(self, place: int, down: bool) -> None:
        if down:
            self.chosen.emit(place)


def button(text: str, pressed: Callable[[], object], role: str = "") -> QPushButton:
    """Return a push button that calls `pressed`, with a look from window.qss."""
    made = QPushButton(text)
    made.setProperty("role", role)
    # Not connected directly, or Qt would pass "checked" to any slot with an optional argument.
    made.clicked.connect(lambda: pressed())
    return made


def tool_button(action: QAction) -> QToolButton:
    """Return a small button for an action."""
    made = QToolButton()
    made.setDefaultAction(action)
    made.setAccessibleName(action.iconText())
    return made


class Picker(Choice):
    """A drop-down list whose entries stand for values."""

    def __init__(self, name: str, picked: Callable[[Any], None], width: int | None = 200) -> None:
        super().__init__(name)
        self._entries: Sequence[tuple[str, object]] = ()
        if width:
            self.setFixedWidth(width)
        self.activated.connect(lambda place: picked(self._entries[place][1]))

    def offer(self, entries: Sequence[tuple[str, object]], chosen: object) -> None:
        """List these pairs of a text and its value, and show the one whose value is `chosen`."""
        if entries != self._entries:
            self._entries = entries
            self.clear()
            self.addItems([" ".join(text.split()) for text, _ in entries])
        self.setCurrentIndex(next((at for at, e in enumerate(entries) if e[1] == chosen), -1))


def action_button(action: QAction, role: str = "") -> QPushButton:
    """Return a push button that triggers an action, and follows its state and tooltip."""
    made = button(action.iconText(), action.trigger, role)

    def follow() -> None:
        made.setEnabled(action.isEnabled())
        made.setToolTip(action.toolTip())

    action.changed.connect(follow)
    follow()
    return made


def typed_number(text: str, kind: type[int] | type[float]) -> int | float | str:
    """Return the number, or the text itself where it is none, for its owner to refuse."""
    text = text.strip()
    try:
        if kind is int:
            return int(re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else text)
        # "1,000" could be one or a thousand, and a guess would be silent.
        return text if "," in text and _GROUPED.fullmatch(text) else float(text.replace(",", "."))
    except ValueError:
        return text


def number_text(number: float) -> str:
    """Return a number as a field shows it."""
    return f"{number:,}" if isinstance(number, int) and number >= 10_000 else f"{number:.12g}"
