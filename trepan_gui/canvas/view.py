"""The tree on the screen: zoom at the pointer, pan and fit."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QGraphicsScene, QGraphicsView, QToolTip

from trepan.tree.nodes import Tree
from trepan_gui.canvas.arrangement import SLIDE
from trepan_gui.canvas.cards import node_story
from trepan_gui.canvas.items import FigureItem, draw_tree
from trepan_gui.look.theme import APART, Theme
from trepan_gui.widgets.plain import plain_tip

LEAST_ZOOM, MOST_ZOOM = 0.02, 4.0
ZOOM_STEP = 1.25
# A tree of one leaf should not fill the window.
_LARGEST_FIT = 1.15
# A scene far larger than any tree, so that the view never shifts to keep within it.
_WORLD = QRectF(-1e6, -1e6, 2e6, 2e6)
_PAN_KEYS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class TreeView(QGraphicsView):
    """Keeps the whole tree in view until the user zooms or pans. From then on it holds still."""

    zoomed = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self._scene = QGraphicsScene(_WORLD, self)
        self._scene.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self._tree: Tree | None = None
        self._drawn: tuple[int | None, Theme] | None = None
        self._room = SLIDE
        """As it was at the last fit, so that a tree that is being studied keeps its shape."""
        self._fitting = True
        self.setScene(self._scene)
        self.setAccessibleName("Tree")
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.NoAnchor)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # Dropped files are the window's business.
        self.setAcceptDrops(False)

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    def show_tree(self, tree: Tree, newest: int | None, theme: Theme) -> None:
        if tree is self._tree and self._drawn == (newest, theme):
            return
        self._tree, self._drawn = tree, (newest, theme)
        self.setBackgroundBrush(QColor(theme.paper))
        if self._fitting:
            self.fit()
        else:
            self._draw()

    def fit(self) -> None:
        self._fitting = True
        size = self.viewport().size()
        self._room = width, height = max(size.width() - 2 * APART, 1), max(size.height() - APART, 1)
        if self._tree:
            area = self._draw()
            self._set_zoom(min(width / area.width(), height / area.height(), _LARGEST_FIT))
            self.centerOn(area.center())

    def _draw(self) -> QRectF:
        assert self._tree
        assert self._drawn
        newest, theme = self._drawn
        self._scene.clear()
        return draw_tree(self._scene, self._tree, theme, newest, self._room)

    def zoom_in(self) -> None:
        self._zoom_at(QRectF(self.viewport().rect()).center(), ZOOM_STEP)

    def zoom_out(self) -> None:
        self._zoom_at(QRectF(self.viewport().rect()).center(), 1 / ZOOM_STEP)

    def _zoom_at(self, point: QPointF, factor: float) -> None:
        under_pointer = self.viewportTransform().inverted()[0].map(point)
        self._set_zoom(self.zoom * factor)
        drift = self.viewportTransform().map(under_pointer) - point
        self._pan(drift.x(), drift.y())

    def _set_zoom(self, zoom: float) -> None:
        factor = min(max(zoom, LEAST_ZOOM), MOST_ZOOM) / self.zoom
        self.scale(factor, factor)
        self.zoomed.emit(self.zoom)

    def _pan(self, right: float, down: float) -> None:
        self._fitting = False
        for bar, pixels in ((self.horizontalScrollBar(), right), (self.verticalScrollBar(), down)):
            bar.setValue(bar.value() + round(pixels))

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Only a touchpad's scrolling has phases. Two fingers pan, as they do everywhere else.
        touchpad = event.phase() != Qt.ScrollPhase.NoScrollPhase
        if touchpad and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._pan(-event.pixelDelta().x(), -event.pixelDelta().y())
        else:
            self._zoom_at(event.position(), ZOOM_STEP ** (event.angleDelta().y() / 120))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._fitting = False
        super().mouseMoveEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._fitting and self.zoom < 1:
            self._zoom_at(event.position(), 1 / self.zoom)
        else:
            self.fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # While the whole tree is in view there is nowhere to pan to, and the curve takes the keys.
        if not self._fitting and (direction := _PAN_KEYS.get(Qt.Key(event.key()))):
            self._pan(60 * direction[0], 60 * direction[1])
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._fitting:
            self.fit()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self._zoom_at(event.position(), 1 + event.value())
            return True
        if isinstance(event, QHelpEvent):
            item = self.itemAt(event.pos())
            story = ""
            if self._tree and isinstance(item, FigureItem) and item.node_id is not None:
                story = node_story(self._tree, self._tree.nodes[item.node_id])
            QToolTip.showText(event.globalPos(), plain_tip(story), self)
            return True
        return super().viewportEvent(event)
