"""A tree as the items of a graphics scene."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsItem, QGraphicsScene, QStyleOptionGraphicsItem, QWidget

from trepan.tree.nodes import Tree
from trepan_gui.canvas.arrangement import SLIDE, Room, arranged
from trepan_gui.canvas.cards import SMALL
from trepan_gui.canvas.figures import Figure, Text, text_width
from trepan_gui.canvas.layout import FLANK_EXIT, LEVEL_GAP, Box
from trepan_gui.look.theme import Theme

THINNEST_EDGE, THICKEST_EDGE = 1.3, 9.0
# Room for the glow around the newest split.
_BLEED = 5


class FigureItem(QGraphicsItem):
    def __init__(self, figure: Figure, left: float, top: float, node_id: int | None = None) -> None:
        super().__init__()
        self.figure = figure
        self.node_id = node_id
        self._bounds = QRectF(0, 0, figure.width, figure.height)
        self._bounds.adjust(-_BLEED, -_BLEED, _BLEED, _BLEED)
        self.setPos(left, top)

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        self.figure.paint(painter)


class EdgeItem(QGraphicsItem):
    """From a test to one of its children, as wide as the child's share of the rows."""

    def __init__(self, parent: Box, child: Box, share: float, theme: Theme) -> None:
        super().__init__()
        self.width = THINNEST_EDGE + (THICKEST_EDGE - THINNEST_EDGE) * share
        self._colour = QColor(theme.edge)
        side = -1 if child.centre < parent.centre else 1
        if child.top - parent.bottom < LEVEL_GAP / 2:
            self._path = _flank(parent, child, side)
            left = parent.centre + side * (parent.width / 2 + 5)
            bottom = parent.top + FLANK_EXIT - self.width / 2
        else:
            self._path = _elbow(parent, child, side)
            left, bottom = child.centre + side * (self.width / 2 + 5), child.top - 3
        word = "yes" if side < 0 else "no"
        left -= text_width(word, SMALL) if side < 0 else 0
        self._word = Text(left, bottom - SMALL.line_height, word, SMALL, theme.muted)
        self._bounds = self._path.boundingRect().adjusted(-32, -24, 32, 0)
        self.setZValue(-1)

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        # However far the view is zoomed out, an edge keeps a whole pixel.
        width = max(self.width, 1 / painter.worldTransform().m11())
        painter.setPen(QPen(self._colour, width, c=Qt.PenCapStyle.FlatCap))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPath(self._path)
        self._word.paint(painter)


def _flank(parent: Box, child: Box, side: int) -> QPainterPath:
    """Out of the test's side, and round a corner down to the child."""
    level, bend = parent.top + FLANK_EXIT, 12
    path = QPainterPath()
    path.moveTo(parent.centre + side * parent.width / 2, level)
    path.lineTo(child.centre - side * bend, level)
    path.quadTo(child.centre, level, child.centre, level + bend)
    path.lineTo(child.centre, child.top)
    return path


def _elbow(parent: Box, child: Box, side: int) -> QPainterPath:
    """Down, across and down again with round corners, or straight down where the parent is wide."""
    if parent.left + 14 <= child.centre <= parent.right - 14:
        path = QPainterPath()
        path.moveTo(child.centre, parent.bottom)
        path.lineTo(child.centre, child.top)
        return path
    start = parent.centre + side * min(parent.width / 4, abs(child.centre - parent.centre) / 3)
    level = parent.bottom + (child.top - parent.bottom) * 0.4
    bend = min(12, abs(child.centre - start) / 2)
    path = QPainterPath()
    path.moveTo(start, parent.bottom)
    path.lineTo(start, level - bend)
    path.quadTo(start, level, start + side * bend, level)
    path.lineTo(child.centre - side * bend, level)
    path.quadTo(child.centre, level, child.centre, level + bend)
    path.lineTo(child.centre, child.top)
    return path


def draw_tree(
    scene: QGraphicsScene, tree: Tree, theme: Theme, newest: int | None = None, room: Room = SLIDE
) -> QRectF:
    """Adds the tree's items to the scene, and gives the area that they cover."""
    cards, boxes, area = arranged(tree, theme, newest, room)
    for node in tree.nodes.values():
        box = boxes[node.id]
        scene.addItem(FigureItem(cards[node.id], box.left, box.top, node.id))
        for child in node.children:
            scene.addItem(EdgeItem(box, boxes[child.id], tree.share_of_rows(child), theme))
    return QRectF(*area)
