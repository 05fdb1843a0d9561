"""The first click of a double click opens the inspector, which may then lie under the second."""

from PySide6.QtCore import QEvent, QObject, QPointF, QTimer, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QWidget


class SecondClick(QObject):
    """Keeps that click from whichever of the inspector's buttons has come to be there."""

    caught = Signal()

    def __init__(self, view: QWidget) -> None:
        super().__init__(view)
        self._view = view
        self._first = QPointF()
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._give_up)

    def expect(self, on_screen: QPointF) -> None:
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
