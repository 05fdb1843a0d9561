"""The confusion matrix: the model's class against the tree's, on the screen and saved."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from PySide6.QtCore import QModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView

from trepan.evaluation.fidelity import ClassFidelity
from trepan.evaluation.shares import Share
from trepan.tree.bands import band_named
from trepan.tree.conditions import Value
from trepan.wording import counted
from trepan_gui.features.check.common import against_tree
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.bar_chart import share_text
from trepan_gui.kit.cells import Cell
from trepan_gui.kit.chart import ChartPainter
from trepan_gui.kit.class_colours import shortened
from trepan_gui.kit.grid import Grid, Header
from trepan_gui.kit.plot_saving import PlotMenu, PlotSheet
from trepan_gui.kit.theme import APART, NEAR, tint

_WRONG = "#e69f00"
_MOST_SAVED, _SAVED_NAMES, _SAVED_WIDTH, _SAVED_HEIGHT = 20, 130, 420, 140

_PRESSES = (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter)
_NAME_ROOM, _WIDEST, _TALLEST = 60, 160, 56


@dataclass(frozen=True)
class Confusion:
    """The counts of held-back rows: a row for each class as the model's, a column as the tree's."""

    classes: Sequence[Value]
    names: Sequence[str]
    fidelity: ClassFidelity
    caption: str
    source: str
    """As in `Names`."""

    @cached_property
    def _counts(self) -> dict[tuple[Value, Value], int]:
        return self.fidelity.confusion

    @cached_property
    def _totals(self) -> dict[Value, int]:
        return {label: share.total for label, share in self.fidelity.by_class.items()}

    def share(self, row: int, column: int) -> Share:
        """Return a cell's rows as a share of the model's class, so that a rare one shows."""
        given, answered = self.classes[row], self.classes[column]
        return Share(self._counts.get((given, answered), 0), self._totals.get(given, 0))

    def cell(self, row: int, column: int) -> Cell:
        """Return a cell's count, with the tooltip that says what it counts."""
        share, names = self.share(row, column), self.names
        rows = (
            f"{share_text(share)} rows of the {self.source}'s class" if share.total else "No rows"
        )
        told = f'The {self.source} gives "{names[row]}", and the tree "{names[column]}".\n{rows}'
        return Cell(f"{share.count:,}", tip=told, spoken=told)

    def paint_cell(self, chart: ChartPainter, area: QRectF, row: int, column: int) -> None:
        """Paint a cell's count in `area`, shaded by its share."""
        theme = chart.theme
        share, ground = self.share(row, column), tint(theme.paper, theme.line, 0.2)
        if share.count:
            hue = theme.accent if row == column else _WRONG
            ground = tint(theme.paper, hue, 0.1 + 0.35 * math.sqrt(share.value))
        chart.rounded_box(area.adjusted(1, 1, -1, -1), 4, ground)
        ink = theme.text if share.count else theme.disabled
        chart.write(f"{share.count:,}", area.center().x(), area.center().y(), ink, 0.5)

    def sheet(self, metrics: QFontMetrics) -> PlotSheet:
        """Return the matrix as a plot to save, cut to its first classes if there are many."""
        count = min(len(self.classes), _MOST_SAVED)
        longest = max(map(metrics.horizontalAdvance, self.names[:count]))
        names = min(longest + 2, _SAVED_NAMES) + NEAR
        width, height = max(names, 56, _SAVED_WIDTH // count), max(30, _SAVED_HEIGHT // count)
        under = metrics.height() + NEAR

        def paint(chart: ChartPainter) -> None:
            for row in range(count):
                for column in range(count):
                    area = QRectF(names + column * width, row * height, width, height)
                    self.paint_cell(chart, area, row, column)
                name, ink = shortened(self.names[row], metrics, names - NEAR), chart.theme.text
                chart.write(name, names - NEAR, (row + 0.5) * height, ink, 1)
                chart.write(name, names + (row + 0.5) * width, count * height + under / 2, ink, 0.5)

        rows = counted(self.fidelity.agreement.total, "held-back row")
        cut = f" These are the first {count} of {len(self.classes):,} classes."
        cut = cut if count < len(self.classes) else ""
        return PlotSheet(
            title=against_tree(self.source),
            caption=f"{self.caption} The {rows}, by the class that each gives. They agree on the "
            f"diagonal.{cut}",
            x_name="The tree's class",
            y_name=f"The {self.source}'s class",
            size=QSize(names + count * width, count * height + under),
            paint=paint,
        )


class Matrix(Grid):
    """Shows a `Confusion` as shaded cells, of which a click or Space picks one."""

    picked = Signal(object)
    """The model's class and the tree's, or None for a second click on the same cell."""

    confusion: Confusion
    rule_strength = 0

    def __init__(self, appearance: Appearance) -> None:
        super().__init__(
            "Confusion matrix. Space lists the rows of a cell.", appearance, of_rows=True
        )
        self.narrowed: tuple[Value, Value] | None = None
        self._longest = self._widest_count = 0
        self.setMinimumHeight(70)
        self.setSelectionMode(Grid.SelectionMode.NoSelection)
        self.setStyleSheet(
            "QHeaderView::section, QTableCornerButton::section"
            " { border: 0; padding: 0 2px; font-weight: 400 }"
        )
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            header.setMinimumSectionSize(1)
        self.clicked.connect(self._pick)
        self.saving = PlotMenu(self, "Confusion matrix", self._sheet)

    def show_counts(self, confusion: Confusion) -> None:
        """Show these counts, keeping the place in view while the classes stay the same."""
        self.confusion, is_new = confusion, confusion.names != self.cells.titles
        self.fill(confusion.names, len(confusion.names), confusion.cell)
        if is_new:
            self._longest = max(map(self.fontMetrics().horizontalAdvance, confusion.names))
            most = max(share.total for share in confusion.fidelity.by_class.values())
            self._widest_count = self.fontMetrics().horizontalAdvance(f"{most:,}")
            self._fit()

    def show_narrowed(self, pair: tuple[Value, Value] | None) -> None:
        """Ring the cell of this pair of the model's and the tree's class, or none for None."""
        if pair != self.narrowed:
            self.narrowed, classes = pair, self.confusion.classes
            if pair and set(pair) <= set(classes):
                row, column = map(classes.index, pair)
                self.setCurrentIndex(self.cells.index(row, column))
            self.viewport().update()

    def header(self, section: int, *, across: bool) -> Header:
        room = self.columnWidth(section) if across else self.verticalHeader().width()
        name, sides = self.cells.titles[section], Qt.AlignmentFlag
        side = sides.AlignCenter if across else sides.AlignLeft | sides.AlignVCenter
        stem, colon, own = name.partition(": ")
        # "Defaulted: Yes" is better cut to "Yes". Bands have a short form of their own.
        is_cut = self._longest > room - NEAR and not band_named(name)
        is_shared = is_cut and colon and all(t.startswith(stem + colon) for t in self.cells.titles)
        text = shortened(own if is_shared else name, self.fontMetrics(), room - NEAR)
        return Header(text, name, side)

    def paint_cell(self, painter: QPainter, area: QRect, row: int, column: int) -> None:
        chart = ChartPainter(painter, self.viewport().size(), self.appearance.theme)
        self.confusion.paint_cell(chart, QRectF(area), row, column)
        is_chosen = self._pair(row, column) == self.narrowed
        if is_chosen or (self.hasFocus() and self.currentIndex() == self.cells.index(row, column)):
            ring, width = QRectF(area).adjusted(2, 2, -2, -2), 2 if is_chosen else 0.6
            chart.rounded_box(ring, 4, rim=chart.theme.text, width=width)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _PRESSES:
            self._pick(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
        super().resizeEvent(event)

    def _pair(self, row: int, column: int) -> tuple[Value, Value]:
        return self.confusion.classes[row], self.confusion.classes[column]

    def _pick(self, index: QModelIndex) -> None:
        if index.isValid():
            pair = self._pair(index.row(), index.column())
            self.picked.emit(None if pair == self.narrowed else pair)

    def _sheet(self) -> PlotSheet:
        return self.confusion.sheet(self.fontMetrics())

    def _fit(self) -> None:
        line, count = self.fontMetrics().height(), max(self.cells.rows, 1)
        names = min(self._longest + APART, self.width() * 3 // 10)
        across, down = self.horizontalHeader(), self.verticalHeader()
        down.setFixedWidth(names)
        across.setFixedHeight(line + NEAR)
        narrowest = max(self._widest_count, min(self._longest, _NAME_ROOM - NEAR)) + NEAR + 1
        across.setDefaultSectionSize(min(max((self.width() - names) // count, narrowest), _WIDEST))
        tall = (self.height() - across.height()) // count
        down.setDefaultSectionSize(min(max(tall, line + 3), _TALLEST))
        self.updateGeometries()
