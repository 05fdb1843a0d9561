"""A grid of words whose cells wrap, for a result's `Listing`."""

import heapq
import math

from PySide6.QtCore import QRect, QRectF, Qt, QTimer
from PySide6.QtGui import (
    QKeySequence,
    QPainter,
    QResizeEvent,
)

from trepan.charts import Listing, shared_out
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.cells import Cell
from trepan_gui.kit.figures import laid_out
from trepan_gui.kit.grid import Grid, bold_metrics
from trepan_gui.kit.theme import NEAR, TIGHT

_TALLEST, _NARROWEST_WRAPPED, _PADDING = 400, 100, TIGHT + 1
_ROWS_AT_ONCE, _TEXTS_MEASURED = 40, 5


class ListingView(Grid):
    """Shows a `Listing` with its cells wrapped, as tall as its rows up to a limit."""

    def __init__(self, appearance: Appearance, *, fills: bool = False) -> None:
        """One that `fills` takes the room that it is given instead, and must not be scrolled."""
        super().__init__("Table", appearance)
        self._fills, self.listing = fills, Listing((), ())
        self._wanted: list[int] = []
        self._rows_fitted = 0
        self._later = QTimer(self, singleShot=True, interval=0)
        self._later.timeout.connect(self._fit_more_rows)
        self.prepare_for_tall_rows()
        self.setSelectionMode(Grid.SelectionMode.ExtendedSelection)
        self.horizontalHeader().setMinimumSectionSize(1)
        self.copy = self.addAction("Copy", self.copy_rows)
        self.copy.setShortcut(QKeySequence.StandardKey.Copy)
        self.copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.addAction("Select all", self.selectAll)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def show_listing(self, listing: Listing, name: str) -> None:
        """Show a listing from its top, unless it is shown. `name` is for a screen reader."""
        self.setAccessibleName(f"Table: {name}")
        if listing == self.listing:
            return
        self.listing, places = listing, range(len(listing.titles))
        rows, right = listing.rows, [listing.holds_figures(place) for place in places]
        self.fill(
            listing.titles, len(rows), lambda row, at: Cell(rows[row][at], "", None, right[at])
        )
        self.clearSelection()
        self.ensurePolished()
        self._wanted = [self._unwrapped_width(place) for place in places]
        self._fit()
        self.scrollToTop()

    def highlight(self, row: int, *, is_selected: bool) -> float:
        is_current = self.hasFocus() and self.currentIndex().row() == row
        return super().highlight(row, is_selected=is_selected) or 0.06 * is_current

    def paint_cell(self, painter: QPainter, area: QRect, row: int, column: int) -> None:
        cell, inner = self.cells.cell(row, column), QRectF(area.adjusted(NEAR, _PADDING, -NEAR, 0))
        side = Qt.AlignmentFlag.AlignRight if cell.right else Qt.AlignmentFlag.AlignLeft
        laid_out(cell.text, painter.font(), inner.width(), side).draw(painter, inner.topLeft())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._widths() != [self.columnWidth(at) for at in range(len(self._wanted))]:
            self._fit()
        else:
            self._fit_height()

    def _unwrapped_width(self, place: int) -> int:
        lines = {line for row in self.listing.rows for line in row[place].split("\n")}
        longest = heapq.nlargest(_TEXTS_MEASURED, lines, key=len)
        title = bold_metrics(self.font()).horizontalAdvance(self.listing.titles[place])
        return max([title, *map(self.fontMetrics().horizontalAdvance, longest)]) + 2 * NEAR + NEAR

    def _widths(self) -> list[int]:
        # The bar's room is always left, or its coming would rewrap the rows that called for it.
        room = self.width() - self.verticalScrollBar().sizeHint().width()
        least = sum(min(width, _NARROWEST_WRAPPED) for width in self._wanted)
        return shared_out(self._wanted, max(room, least))

    def _fit(self) -> None:
        for place, width in enumerate(self._widths()):
            self.setColumnWidth(place, width)
        self._rows_fitted = 0
        self._fit_more_rows()

    def _fit_more_rows(self) -> None:
        """A few at a time, since wrapping hundreds of long rules would hold up the window."""
        rows, font, first = self.listing.rows, self.font(), self._rows_fitted
        self._rows_fitted = min(first + _ROWS_AT_ONCE, len(rows))
        for place in range(first, self._rows_fitted):
            heights = (
                laid_out(text, font, self.columnWidth(at) - 2 * NEAR).boundingRect().height()
                for at, text in enumerate(rows[place])
            )
            self.setRowHeight(place, math.ceil(max(heights)) + 2 * _PADDING + 1)
        if self._rows_fitted < len(rows):
            self._later.start()
        self._fit_height()

    def _fit_height(self) -> None:
        across, bar = self.horizontalHeader(), self.horizontalScrollBar().sizeHint().height()
        too_wide = across.length() > self.width() - bar
        on, off = Qt.ScrollBarPolicy.ScrollBarAlwaysOn, Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        self.setHorizontalScrollBarPolicy(on if too_wide else off)
        if not self._fills:
            whole = across.sizeHint().height() + self.verticalHeader().length() + bar * too_wide
            self.setFixedHeight(min(whole, _TALLEST))
            self.setVerticalScrollBarPolicy(on if whole > _TALLEST else off)
