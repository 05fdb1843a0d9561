"""The model's class against the tree's, for any number of classes."""

import math
from collections import Counter
from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from trepan.evaluation.fidelity import Fidelity
from trepan.evaluation.shares import Share
from trepan.tree.conditions import Value
from trepan.tree.names import Names
from trepan.wording import counted
from trepan_gui.look.appearance import Appearance
from trepan_gui.look.theme import APART, NEAR, Theme, tint
from trepan_gui.widgets.cells import Cell
from trepan_gui.widgets.grid import Grid, Index
from trepan_gui.widgets.interval_bars import share_text
from trepan_gui.widgets.plot_saving import offer_saving
from trepan_gui.widgets.plot_sheet import Sheet

_PRESSES = (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter)
_NARROWEST, _WIDEST, _TALLEST = 52, 130, 48
_MOST_SAVED, _SAVED_CELL, _SAVED_NAMES = 20, QSize(96, 34), 150
_CENTRED = Qt.AlignmentFlag.AlignCenter


class _Heat(QStyledItemDelegate):
    def __init__(self, matrix: "Matrix", appearance: Appearance) -> None:
        super().__init__(matrix)
        self._matrix, self._appearance = matrix, appearance

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        matrix, theme = self._matrix, self._appearance.theme
        painter.save()
        painter.setFont(option.font)
        matrix.paint_cell(painter, option.rect, index.row(), index.column(), theme)
        is_chosen = matrix.pair_at(index) == matrix.narrowed
        if is_chosen or option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(QPen(QColor(theme.text), 2 if is_chosen else 0.6))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(QRectF(option.rect).adjusted(2, 2, -2, -2), 4, 4)
        painter.restore()


class Matrix(Grid):
    picked = Signal(object)
    """The model's class and the tree's, or None for a second click on the same cell."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("Model against tree", appearance, of_rows=True)
        self.classes: Sequence[Value] = ()
        self.narrowed: tuple[Value, Value] | None = None
        self._confusion: Counter[tuple[Value, Value]] = Counter()
        self._given: dict[Value, Share] = {}
        self._names: list[str] = []
        self._caption = ""
        self._heat = _Heat(self, appearance)
        self.setItemDelegate(self._heat)
        self.setMinimumHeight(70)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.cells.row_title = self._row_title
        self.clicked.connect(self._pick)
        self.saving = offer_saving(self, "Model against tree", self._sheet, in_corner=False)

    def show_counts(
        self, classes: Sequence[Value], fidelity: Fidelity, names: Names, caption: str
    ) -> None:
        self.classes, self._confusion, self._given = classes, fidelity.confusion, fidelity.by_class
        self._names, self._caption = [names.of_class(label) for label in classes], caption
        self.fill(self._names, len(classes), self._cell)
        self._fit()

    def show_narrowed(self, pair: tuple[Value, Value] | None) -> None:
        if pair != self.narrowed:
            self.narrowed = pair
            if pair and set(pair) <= set(self.classes):
                self.setCurrentIndex(self.cells.index(*map(self.classes.index, pair)))
            self.viewport().update()

    def pair_at(self, index: Index) -> tuple[Value, Value]:
        return self.classes[index.row()], self.classes[index.column()]

    def paint_cell(
        self, painter: QPainter, area: QRect, row: int, column: int, theme: Theme
    ) -> None:
        """Shaded by its share of the model's class, so that a rare class shows as well."""
        share = self._share(row, column)
        ground = tint(theme.paper, theme.line, 0.2)
        if share.count:
            hue = theme.accent if row == column else "#e69f00"
            ground = tint(theme.paper, hue, 0.1 + 0.35 * math.sqrt(share.value))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(ground))
        painter.drawRoundedRect(QRectF(area).adjusted(1, 1, -1, -1), 4, 4)
        painter.setPen(QColor(theme.text if share.count else theme.disabled))
        painter.drawText(area, _CENTRED, f"{share.count:,}")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _PRESSES:
            self._pick(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _pick(self, index: QModelIndex) -> None:
        if index.isValid():
            pair = self.pair_at(index)
            self.picked.emit(None if pair == self.narrowed else pair)

    def _share(self, row: int, column: int) -> Share:
        given = self._given.get(self.classes[row])
        return Share(
            self._confusion[self.classes[row], self.classes[column]], given.total if given else 0
        )

    def _cell(self, row: int, column: int) -> Cell:
        share = self._share(row, column)
        tip = f'The model gives "{self._names[row]}", and the tree "{self._names[column]}".\n' + (
            f"{share_text(share)} rows of the model's class" if share.total else "No rows"
        )
        return Cell(f"{share.count:,}", tip=tip)

    def _row_title(self, row: int) -> str:
        room = self.verticalHeader().width() - APART
        return _fitted(self, self._names[row], room)

    def _fit(self) -> None:
        metrics, count = self.fontMetrics(), max(len(self.classes), 1)
        longest = max(map(metrics.horizontalAdvance, self._names), default=0)
        names = min(longest + APART + 2, self.width() * 3 // 10)
        across, down = self.horizontalHeader(), self.verticalHeader()
        down.setFixedWidth(names)
        across.setDefaultSectionSize(min(max((self.width() - names) // count, _NARROWEST), _WIDEST))
        tall = (self.height() - across.sizeHint().height()) // count
        down.setMinimumSectionSize(metrics.height())
        down.setDefaultSectionSize(min(max(tall, metrics.height() + 6), _TALLEST))

    def _sheet(self) -> Sheet:
        count = min(len(self.classes), _MOST_SAVED)
        longest = max(map(self.fontMetrics().horizontalAdvance, self._names[:count]))
        names = min(longest + 2, _SAVED_NAMES) + NEAR
        width, height = max(names, _SAVED_CELL.width() if count < 7 else 56), _SAVED_CELL.height()

        def paint(painter: QPainter, size: QSize, theme: Theme) -> None:
            for row in range(count):
                for column in range(count):
                    area = QRect(names + column * width, row * height, width, height)
                    self.paint_cell(painter, area, row, column, theme)
                name = _fitted(self, self._names[row], names - NEAR)
                painter.setPen(QColor(theme.text))
                beside = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                painter.drawText(QRect(0, row * height, names - NEAR, height), beside, name)
                under = QRect(names + row * width, count * height, width, height)
                painter.drawText(under, _CENTRED, name)

        rows = counted(self._confusion.total(), "held-back row")
        cut = f" These are the first {count} of {len(self.classes):,} classes."
        return Sheet(
            caption=f"{self._caption} Each cell counts those of the {rows} to which model and tree "
            "give its two classes. They agree on the diagonal." + cut * (count < len(self.classes)),
            x_name="The tree's class",
            y_name="The model's class",
            size=QSize(names + count * width, max((count + 1) * height, 120)),
            paint=paint,
        )


def _fitted(matrix: Matrix, name: str, room: int) -> str:
    plain = " ".join(name.split())
    return matrix.fontMetrics().elidedText(plain, Qt.TextElideMode.ElideMiddle, room)
