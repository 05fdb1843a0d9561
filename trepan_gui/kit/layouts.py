"""Rows, columns, cards and stacks on the one spacing scale, and the tab order through them."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from trepan_gui.kit.labels import Label, Paragraph
from trepan_gui.kit.theme import NEAR, TIGHT

W = TypeVar("W", bound=QWidget)
STRETCH = None
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | int | None
"""A number is a gap of that many pixels. A pair is a part with its stretch factor."""

CARD_GAP = NEAR + TIGHT


def row(*parts: Part, gap: int = NEAR, margins: tuple[int, int] = (0, 0)) -> QBoxLayout:
    """Return the parts side by side. `STRETCH` and `(part, factor)` take spare room."""
    return _filled(QHBoxLayout(), parts, gap, margins)


def column(*parts: Part, gap: int = NEAR, margins: tuple[int, int] = (0, 0)) -> QBoxLayout:
    """Return the parts one under the other. `STRETCH` and `(part, factor)` take spare room."""
    return _filled(QVBoxLayout(), parts, gap, margins)


def _filled(
    box: QBoxLayout, parts: tuple[Part, ...], gap: int, margins: tuple[int, int]
) -> QBoxLayout:
    box.setSpacing(gap)
    box.setContentsMargins(*margins, *margins)
    for part in parts:
        if part is STRETCH:
            box.addStretch(1)
        elif isinstance(part, int):
            box.addSpacing(part)
        else:
            inner, stretch = part if isinstance(part, tuple) else (part, 0)
            if isinstance(inner, QLayout):
                box.addLayout(inner, stretch)
            else:
                box.addWidget(inner, stretch)
    return box


def frame(layout: QLayout, role: str = "") -> QFrame:
    """Return a widget around a layout, with a look from window.qss."""
    made = QFrame()
    made.setProperty("role", role)
    made.setLayout(layout)
    return made


def page_head(title: QWidget, about: QWidget, *controls: QWidget) -> QBoxLayout:
    """Return a page's title over its explanation, with controls at the right."""
    return row((column(title, about, gap=2), 1), NEAR, *controls)


def rule() -> QFrame:
    """Return a thin horizontal line."""
    line = frame(row(), "rule")
    line.setFixedHeight(1)
    return line


class Card(QFrame):
    """A framed part of a page, under a title and a line of explanation."""

    def __init__(self, title: str, *parts: QWidget, beside: QWidget | None = None) -> None:
        super().__init__()
        self.setProperty("role", "outline")
        self.title, self.about = Label(title, "section"), Paragraph(role="muted")
        heading = row(self.title, STRETCH, beside or 0)
        margin = NEAR + TIGHT
        layout = column(column(heading, self.about, gap=2), *parts, margins=(margin, margin))
        layout.setStretchFactor(parts[-1], 1)
        self.setLayout(layout)


def scrolling(*parts: QWidget | QLayout, gap: int = CARD_GAP) -> QScrollArea:
    """Return a scroll area with the parts one under the other."""
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(frame(column(*parts, STRETCH, gap=gap), "paper"))
    return area


class Stack(QStackedWidget):
    """A stack where only the page shown asks for room. In Qt's, the widest sets the width."""

    def addWidget(self, page: QWidget) -> int:
        place = super().addWidget(page)
        self._ask_for_room()
        return place

    def setCurrentWidget(self, page: QWidget) -> None:
        if page is not self.currentWidget():
            super().setCurrentWidget(page)
            self._ask_for_room()

    def _ask_for_room(self) -> None:
        shown, hidden = QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored
        for place in range(self.count()):
            if page := self.widget(place):
                policy = shown if place == self.currentIndex() else hidden
                page.setSizePolicy(policy, policy)


class WidgetPool(QWidget, Generic[W]):
    """A column of like widgets. They are used again, since making one takes milliseconds."""

    def __init__(self, make: Callable[[], W], gap: int) -> None:
        super().__init__()
        self._make = make
        self._made: list[W] = []
        self.shown: list[W] = []
        self._box = column(gap=gap)
        self.setLayout(self._box)

    @property
    def made(self) -> int:
        """How many widgets exist, shown or not."""
        return len(self._made)

    def take(self, count: int) -> list[W]:
        """Show and return the first `count` widgets, making more if need be. The rest hide."""
        while len(self._made) < count:
            self._made.append(self._make())
            self._box.addWidget(self._made[-1])
        for place, widget in enumerate(self._made):
            widget.setVisible(place < count)
        self.setVisible(count > 0)
        self.shown = self._made[:count]
        return self.shown


def keep_scroll_room(area: QAbstractScrollArea) -> None:
    """Keep the room for a scroll bar, so that content is as wide with it as without."""
    bar = area.verticalScrollBar()

    def hide_idle_handle(least: int, most: int) -> None:
        look = "" if most > least else "QScrollBar::handle { background: none }"
        if look != bar.styleSheet():
            bar.setStyleSheet(look)

    area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
    bar.rangeChanged.connect(hide_idle_handle)
    hide_idle_handle(bar.minimum(), bar.maximum())


def order_as_laid_out(whole: QWidget) -> None:
    """Make Tab go through controls as they are laid out, and not as they were made."""
    for first, second in pairwise(_stops(whole)):
        QWidget.setTabOrder(first, second)


def _stops(widget: QWidget | None) -> Iterator[QWidget]:
    if widget is None or widget.isHidden():
        return
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
        yield widget
    if isinstance(widget, QSplitter):
        for index in range(widget.count()):
            yield from _stops(widget.widget(index))
    elif isinstance(widget, QScrollArea):
        yield from _stops(widget.widget())
    elif (layout := widget.layout()) is not None:
        yield from _stops_in(layout)


def _stops_in(layout: QLayout) -> Iterator[QWidget]:
    for item in filter(None, map(layout.itemAt, range(layout.count()))):
        inner = item.layout()
        yield from _stops(item.widget()) if inner is None else _stops_in(inner)
