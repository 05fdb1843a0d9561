"""The whole tree in small, with a frame around the part that is in view."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from trepan_gui.canvas.arrangement import Arrangement
from trepan_gui.canvas.cards import FOUND
from trepan_gui.canvas.layout import Box
from trepan_gui.canvas.motion import Camera
from trepan_gui.canvas.scene import TreeScene
from trepan_gui.kit.figures import Shape
from trepan_gui.kit.labels import plain_tip
from trepan_gui.kit.theme import NEAR

_LARGEST, _SMALLEST = (150, 76), (56, 32)


class Minimap(QWidget):
    """An overview in a corner of the view. A click or a drag in it moves the view."""

    pointed = Signal(QPointF)
    """The place in the drawing that should come to the middle of the view."""
    released = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._shown: tuple[TreeScene, Arrangement] | None = None
        self._camera = Camera()
        self._is_behind = self._is_gliding = False
        self._seen = QRectF()
        self._grip: QPointF | None = None
        self._tree = QPixmap()
        self._corner = 0
        self.setAccessibleName(
            "Map of the tree. In the tree, Shift and an arrow key move the view."
        )
        self.setToolTip(plain_tip("The whole tree. Click or drag to move the view."))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.hide()

    @property
    def is_dragged(self) -> bool:
        """Whether the mouse holds the frame."""
        return self._grip is not None

    def show_tree(self, scene: TreeScene, arrangement: Arrangement) -> None:
        """Take the shape of a tree, and show it."""
        self._shown, self._is_behind = (scene, arrangement), True
        area, zoom = arrangement.area, arrangement.zoom_to_fit(_LARGEST)
        width, height = map(max, (area.width * zoom, area.height * zoom), _SMALLEST)
        self.resize(round(width) + 2 * NEAR, round(height) + 2 * NEAR)
        shift = QRectF(self.rect()).center() - QRectF(*area).center() * zoom
        self._camera = Camera(zoom, shift.x(), shift.y())
        self.update()

    def show_seen(self, seen: QRectF, *, gliding: bool) -> None:
        """The map takes on a new tree once the nodes have come to rest."""
        self._seen, self._is_gliding = seen, gliding
        self.update()

    def keep_clear_of(self, *ranks: Sequence[QRectF]) -> None:
        """Moves to another corner if that covers less, of the first places above all."""
        parent = self.parentWidget()
        assert parent
        spare = parent.size() - self.size()
        corners = [
            QRectF(x, y, self.width(), self.height())
            for y in (NEAR, spare.height() - NEAR)
            for x in (NEAR, spare.width() - NEAR)
        ]
        self._corner = min(
            (self._corner, *range(len(corners))),
            key=lambda corner: [sum(map(corners[corner].intersects, places)) for places in ranks],
        )
        self.move(corners[self._corner].topLeft().toPoint())

    def place_of(self, box: Box) -> QRectF:
        """Return where a box of the drawing is on the map."""
        return self._camera.in_view(box)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        # The frame is dragged by the point at which it is taken, and a click elsewhere fetches it.
        point = self._camera.in_drawing(event.position())
        self._grip = self._seen.center() - point if self._seen.contains(point) else QPointF()
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None:
            x = min(max(event.position().x(), 0), self.width())
            y = min(max(event.position().y(), 0), self.height())
            self.pointed.emit(self._camera.in_drawing(QPointF(x, y)) + self._grip)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grip = None
        self.released.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        assert self._shown
        scene, arrangement = self._shown
        is_due = self._tree.isNull() or (self._is_behind and not self._is_gliding)
        if is_due or self._tree.devicePixelRatio() != self.devicePixelRatioF():
            self._tree, self._is_behind = self._drawn(scene, arrangement), False
        seen = self._seen
        frame = self.place_of(Box(seen.left(), seen.top(), seen.width(), seen.height()))
        frame = frame.intersected(QRectF(self.rect()).adjusted(2, 2, -2, -2))
        wash = QColor(scene.theme.accent)
        wash.setAlphaF(0.1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.drawPixmap(self.rect(), self._tree)
            painter.setPen(QPen(QColor(scene.theme.accent), 1.2))
            painter.setBrush(wash)
            painter.drawRoundedRect(frame, 3, 3)

    def _drawn(self, scene: TreeScene, arrangement: Arrangement) -> QPixmap:
        theme, ratio = scene.theme, self.devicePixelRatioF()
        pixmap = QPixmap(self.size() * ratio)
        pixmap.setDevicePixelRatio(ratio)
        pixmap.fill(Qt.GlobalColor.transparent)
        places = {way: self.place_of(node.box) for way, node in arrangement.nodes.items()}
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            size = self.width() - 1, self.height() - 1
            Shape(0.5, 0.5, *size, theme.window, 6, theme.line).paint(painter)
            painter.setPen(QPen(QColor(theme.edge), 0.7))
            painter.drawLines(
                [
                    QLineF(places[way[:-1]].center(), at.center())
                    for way, at in places.items()
                    if way
                ]
            )
            for way, node in arrangement.nodes.items():
                painter.fillRect(places[way], QColor(node.card.border))
            for way, node in arrangement.nodes.items():
                marked = places[way].adjusted(-1, -1, 1, 1)
                if way == scene.selected or node.id in scene.lit_path:
                    painter.fillRect(marked, QColor(theme.accent))
                elif node.id in scene.matches or node.id in scene.hidden_matches:
                    painter.setPen(QPen(QColor(theme.text), 1))
                    painter.setBrush(QColor(FOUND))
                    painter.drawRect(marked)
        return pixmap
