"""The marks of a plot's key, for the screen and for a saved sheet."""

from typing import Literal, NamedTuple

from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QTransform

from trepan_gui.look.theme import Theme

MARK_WIDTH = 14

Mark = Literal["box", "line", "dashes", "o", "d", "s", "star"]
"""The last four are pyqtgraph's symbols."""

SYMBOL_SIZES = {"o": 6, "d": 12, "s": 8, "star": 14}
HOLLOW = ("d", "s")


class Key(NamedTuple):
    text: str
    colour: str
    mark: Mark = "box"


def paint_mark(painter: QPainter, left: QPointF, key: Key, theme: Theme) -> None:
    """`left` is the middle of the mark's left edge."""
    colour, centre = QColor(key.colour), left + QPointF(MARK_WIDTH / 2, 0)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if key.mark == "box":
        painter.fillRect(QRectF(centre.x() - 5, centre.y() - 5, 10, 10), colour)
    elif key.mark in ("line", "dashes"):
        style = Qt.PenStyle.DashLine if key.mark == "dashes" else Qt.PenStyle.SolidLine
        painter.setPen(QPen(colour, 1.2 if key.mark == "dashes" else 2, style))
        painter.drawLine(left, left + QPointF(MARK_WIDTH, 0))
    else:
        size = SYMBOL_SIZES[key.mark]
        painter.setPen(QPen(colour, 1.2))
        painter.setBrush(QColor(theme.paper) if key.mark in HOLLOW else colour)
        placed = QTransform.fromTranslate(centre.x(), centre.y()).scale(size, size)
        painter.drawPath(placed.map(Symbols[key.mark]))
    painter.restore()
