"""The tree's view: selecting, folding, panning and zooming by mouse and keyboard."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from trepan.tree.nodes import Tree, Turns
from trepan_gui.canvas.arrangement import Arrangement
from trepan_gui.canvas.scene import Hover
from trepan_gui.canvas.viewport import ZOOM_STEP, TreeViewport
from trepan_gui.kit.labels import plain_tip
from trepan_gui.kit.theme import tint

_Key = Qt.Key
_PANS = {
    _Key.Key_Left: (1, 0),
    _Key.Key_Right: (-1, 0),
    _Key.Key_Up: (0, 1),
    _Key.Key_Down: (0, -1),
}
"""With Shift, how each key moves the drawing."""

_ENTERING = (_Key.Key_Down, _Key.Key_Up, _Key.Key_Return, _Key.Key_Enter, _Key.Key_Space)
_TURNS = {_Key.Key_Down: True, _Key.Key_Y: True, _Key.Key_N: False}
_ALONG = {_Key.Key_Left: -1, _Key.Key_Right: 1}
_SIDEWAYS = {
    _Key.Key_Right: _Key.Key_Down,
    _Key.Key_Left: _Key.Key_Up,
    _Key.Key_Down: _Key.Key_Right,
    _Key.Key_Up: _Key.Key_Left,
}
"""In a tree that runs from left to right, the key that does the same in one that runs down."""

_KNOB_REACH = 10
# On smaller cards a click that was meant to select would land on the knob.
_LEAST_KNOB_ZOOM = 0.35
_PAN_STEP = 60


def _way_after(key: Qt.Key, way: Turns | None, tree: Tree, shown: Arrangement) -> Turns | None:
    """Return where a key takes the selection, or None for a key that does not move it."""
    if way is None:
        return () if key in _ENTERING else None
    if shown.style.sideways:
        key = _SIDEWAYS.get(key, key)
    if key == _Key.Key_Home:
        return ()
    if key == _Key.Key_Up:
        return way[:-1]
    if key in _TURNS:
        below = (*way, _TURNS[key])
        return below if tree.node_at(below) else way
    if key in _ALONG:
        level = [each for each in shown.nodes if len(each) == len(way)]
        level.sort(key=lambda each: shown.nodes[each].box.top if shown.style.sideways else 0)
        place = level.index(way) + _ALONG[key] if way in level else -1
        return level[place] if 0 <= place < len(level) else way
    return None


class _DoubleClickGuard(QObject):
    """Keeps the second click of a double click from the inspector, which the first has opened."""

    caught = Signal()

    def __init__(self, view: QWidget) -> None:
        super().__init__(view)
        self._view = view
        self._first = QPointF()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._give_up)

    def expect(self, on_screen: QPointF) -> None:
        """Watch for a second click at this point."""
        self._first = on_screen
        self._view.window().windowHandle().installEventFilter(self)
        self._timer.start(QApplication.doubleClickInterval())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        presses = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick)
        if not (isinstance(event, QMouseEvent) and event.type() in presses):
            return False
        point, view = event.globalPosition(), self._view
        moved = (point - self._first).manhattanLength() >= QApplication.startDragDistance()
        if moved or view.rect().contains(view.mapFromGlobal(point).toPoint()):
            return False
        if event.type() == QEvent.Type.MouseButtonDblClick:
            self.caught.emit()
        return True

    def _give_up(self) -> None:
        if window := self._view.window().windowHandle():
            window.removeEventFilter(self)


class TreeView(TreeViewport):
    """The interactive tree. It asks for each change by a signal, and is given the new scene."""

    chosen = Signal(object)
    """A node's id, or None for no node."""
    fold_toggled = Signal(int)
    menu_wanted = Signal(QPoint)
    escaped = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._grip: QPointF | None = None
        self._dragging = False
        self._tabbed_to = False
        self._second_click = _DoubleClickGuard(self)
        self._second_click.caught.connect(self._zoom_to_selection)
        self.setAccessibleName("Tree. Down selects the first node, and the arrow keys move on.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() in (Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton):
            self._grip, self._dragging = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is None:
            self._point_at(self._under(event.position()))
            return
        moved = event.position() - self._grip
        if self._dragging or moved.manhattanLength() >= QApplication.startDragDistance():
            self._grip, self._dragging = event.position(), True
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            self.pan(moved.x(), moved.y())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked = self._grip is not None and not self._dragging
        self._grip, under = None, self._under(event.position())
        self._point_at(under)
        if not clicked or event.button() != Qt.MouseButton.LeftButton:
            return
        if under and under.on_knob:
            self._fitting = False
            with self._touching(under.way) as node_id:
                self.fold_toggled.emit(node_id)
        else:
            self._choose(under.way if under else None)
            self._second_click.expect(event.globalPosition())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        under = self._under(event.position())
        if under and under.on_knob:
            self.mousePressEvent(event)
        elif self._selected_area():
            self._zoom_to_selection()
        elif self._fitting and self.zoom < 1:
            self.zoom_at(event.position(), 1 / self.zoom, glide=True)
        else:
            self.fit()

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Only a touchpad's scrolling has phases. Two fingers pan, as they do everywhere else.
        touchpad = event.phase() != Qt.ScrollPhase.NoScrollPhase
        if touchpad and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.pan(event.pixelDelta().x(), event.pixelDelta().y())
        else:
            self.zoom_at(event.position(), ZOOM_STEP ** (event.angleDelta().y() / 120))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            under = self._under(QPointF(event.pos()))
            self._choose(under.way if under else None)
            self.menu_wanted.emit(event.globalPos())
        else:
            self._open_menu()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, scene = Qt.Key(event.key()), self.scene
        held = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        if held == Qt.KeyboardModifier.ShiftModifier and key in _PANS:
            self.pan(*(_PAN_STEP * each for each in _PANS[key]))
        elif held == Qt.KeyboardModifier.ShiftModifier and key == Qt.Key.Key_F10:
            self._open_menu()
        elif held or not scene or not self.arrangement:
            event.ignore()
        elif key == Qt.Key.Key_Escape:
            self.escaped.emit()
        elif (way := _way_after(key, scene.selected, scene.tree, self.arrangement)) is not None:
            self._choose(way)
        elif scene.selected is None:
            # Left and Right go on to the timeline.
            event.ignore()
        elif key == Qt.Key.Key_Space and (node := scene.tree.node_at(scene.selected)):
            self.fold_toggled.emit(node.id)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._open_menu()
        else:
            event.ignore()

    def focusInEvent(self, event: QFocusEvent) -> None:
        by_tab = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        self._tabbed_to = event.reason() in by_tab
        super().focusInEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.scene and self._tabbed_to and self.hasFocus():
            theme = self.scene.theme
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor(tint(theme.paper, theme.accent, 0.35)), 2))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(4, 2, -4, -1), 6, 6)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self.zoom_at(event.position(), 1 + event.value())
            return True
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), plain_tip(self._tip(QPointF(event.pos()))), self)
            return True
        return super().event(event)

    def _zoom_to_selection(self) -> None:
        if self.zoom < 1:
            self.zoom_at(self._focus(), 1 / self.zoom, glide=True)
            self._bring(self._selected_area(), closer=False)

    def _tip(self, point: QPointF) -> str:
        under, scene = self._under(point), self.scene
        node = scene.tree.node_at(under.way) if scene and under else None
        if not (scene and under and node):
            return ""
        if under.on_knob:
            return f"{'Unfold' if node.id in scene.folded else 'Fold'} node {node.id} (Space)"
        return scene.story(node.id)

    def _under(self, point: QPointF) -> Hover | None:
        if not (self.scene and self.arrangement):
            return None
        camera, tree = self.motion.camera, self.scene.tree
        at = camera.in_drawing(point)
        x, y = at.x(), at.y()
        for way, node in self.motion.nodes.items():
            if way not in self.arrangement.nodes:
                continue
            box, (right, down) = node.box, node.card.knob
            on_knob = max(abs(x - box.left - right), abs(y - box.top - down)) <= _KNOB_REACH
            if on_knob and tree.nodes[node.id].split and camera.zoom >= _LEAST_KNOB_ZOOM:
                return Hover(way, on_knob=True)
            if box.left <= x <= box.right and box.top <= y <= box.bottom:
                return Hover(way, on_knob=False)
        return None

    def _point_at(self, pointer: Hover | None) -> None:
        shapes = Qt.CursorShape
        self.setCursor(shapes.PointingHandCursor if pointer else shapes.OpenHandCursor)
        if pointer != self._pointer:
            self._pointer = pointer
            self.update()

    def _choose(self, way: Turns | None) -> None:
        if way is None:
            self.chosen.emit(None)
        else:
            with self._touching(way) as node_id:
                self.chosen.emit(node_id)

    @contextmanager
    def _touching(self, way: Turns) -> Iterator[int]:
        node = self.scene and self.scene.tree.node_at(way)
        assert node
        self._touched = way
        try:
            yield node.id
        finally:
            self._touched = None

    def _open_menu(self) -> None:
        area, view = self._selected_area(), QRectF(self.rect())
        seen = self.motion.goal.in_view(area).intersected(view) if area else QRectF()
        point = view.center() if seen.isEmpty() else QPointF(seen.center().x(), seen.bottom())
        self.menu_wanted.emit(self.mapToGlobal(point.toPoint()))
