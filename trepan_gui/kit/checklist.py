"""A rule's lines, wrapped, with hanging bullets."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QGuiApplication, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from trepan.tree.names import Names
from trepan.tree.rules import Rule, rule_lines
from trepan_gui.kit.figures import unbroken

_INDENT, _BULLET = 18, 7
_WRAPPED = Qt.TextFlag.TextWordWrap.value
_LONG_WORD = re.compile(r"\S{20}(?=\S)")


class ChecklistLine(NamedTuple):
    """One line of a checklist."""

    text: str
    bullet: bool = False
    """It is one of the choices under the line before."""


def checklist(rule: Rule, names: Names) -> tuple[ChecklistLine, ...]:
    """Return a rule as lines, with an M-of-N test's conditions as bullets."""
    if not rule.parts:
        return (ChecklistLine(rule_lines(rule, names)[0]),)
    items: list[ChecklistLine] = []
    for part in rule.parts:
        joint, texts = "and " if items else "", part.texts(names)
        first = part.clauses[0]
        # "and a ≤ 1 or a > 5" could be taken to offer a way round all that stands above it.
        has_ways = len(first.spans) + bool(first.values) > 1 and len(rule.parts) > 1
        items.append(
            ChecklistLine(joint + (part.heading or (f"({texts[0]})" if has_ways else texts[0])))
        )
        if part.heading:
            items += (ChecklistLine(text, bullet=True) for text in texts)
    return tuple(items)


def height_of(items: Sequence[ChecklistLine], font: QFont, width: int) -> int:
    """Return the pixels that the lines take when wrapped to `width`."""
    described = font.toString()
    return sum(_height(item, described, width) for item in items)


def paint_items(painter: QPainter, area: QRect, items: Sequence[ChecklistLine]) -> int:
    """Paint the lines from the top of `area`, and return the height that they took."""
    top, described = area.top(), painter.font().toString()
    for item in items:
        height = _height(item, described, area.width())
        line = QRect(area.left(), top, area.width(), height)
        if item.bullet:
            painter.drawText(line.adjusted(_BULLET, 0, 0, 0), 0, "•")
        painter.drawText(line.adjusted(_INDENT * item.bullet, 0, 0, 0), _WRAPPED, _shown(item))
        top += height
    return top - area.top()


@lru_cache(maxsize=4096)
def _height(item: ChecklistLine, described_font: str, width: int) -> int:
    font = QFont()
    font.fromString(described_font)
    room = QRect(0, 0, max(width - _INDENT * item.bullet, 1), 0)
    return QFontMetrics(font).boundingRect(room, _WRAPPED, _shown(item)).height()


def _shown(item: ChecklistLine) -> str:
    """A word that is wider than the line would be cut off, unless it may break."""
    return _LONG_WORD.sub("\\g<0>\u200b", unbroken(" ".join(item.text.splitlines())))


class Checklist(QWidget):
    """Shows lines with hanging bullets, which its context menu copies."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.items: Sequence[ChecklistLine] = ()
        self._name = name
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Minimum)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.copy = self.addAction("&Copy", self._copy)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def text(self) -> str:
        """Return the lines as plain text, with their bullets."""
        return "\n".join(f"  • {item.text}" if item.bullet else item.text for item in self.items)

    def show_lines(self, items: Sequence[ChecklistLine]) -> None:
        """Show these lines, and ask for the height that they need."""
        if items != self.items:
            self.items = items
            self.setAccessibleName(f"{self._name}: {self.text()}")
            self.updateGeometry()
            self.update()

    def heightForWidth(self, width: int) -> int:
        return height_of(self.items, self.font(), width)

    def sizeHint(self) -> QSize:
        return QSize(40, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_items(painter, self.rect(), self.items)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.text())
