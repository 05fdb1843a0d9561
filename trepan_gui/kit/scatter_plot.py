"""The plot of one number against another that it should equal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QSize

from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.chart import DASHED, ChartPainter, ChartWidget, Scale, percent_tick, translucent
from trepan_gui.kit.theme import NEAR, TIGHT

if TYPE_CHECKING:
    from trepan.engine.arrays import Floats

_DOT = 3
"""In pixels: rows this close share a dot."""


def padded(numbers: list[float], share: float) -> tuple[float, float]:
    """Return the ends of an axis for these numbers, with a share of their range to spare."""
    low, high = float(min(numbers)), float(max(numbers))
    margin = share * (high - low or abs(high) or 1)
    return low - margin, high + margin


class ScatterPlot(ChartWidget):
    """Draws the axes, the rows, and dashes where a row's two numbers would be equal."""

    SAVED_SIZE = QSize(560, 400)

    def __init__(self, name: str, appearance: Appearance) -> None:
        super().__init__(name, appearance)
        self.rows: tuple[Floats, Floats] | None = None
        """Their numbers across and up."""
        self.in_percent = False
        self.margin = 0
        """Room above and below, for the names of the axes."""
        self._across = self._up = (0.0, 1.0)
        self._version = 0

    def show_rows(
        self,
        rows: tuple[Floats, Floats] | None,
        across: tuple[float, float],
        up: tuple[float, float],
    ) -> None:
        """Plot any `rows` on axes with these ends."""
        self.rows, self._across, self._up = rows, across, up
        self._version += 1
        self.update()

    def scales(self, size: QSize) -> tuple[Scale, Scale]:
        """Return the scales across and up, for a plot of this size."""
        metrics = self.fontMetrics()
        bottom = size.height() - metrics.height() - TIGHT - self.margin
        y = Scale(*self._up, bottom, NEAR + self.margin)
        labels = map(self._tick, y.ticks(y.length / 28))
        left = max(map(metrics.horizontalAdvance, labels), default=0) + NEAR
        return Scale(*self._across, left, size.width() - NEAR), y

    def places(self, size: QSize) -> tuple[Floats, Floats]:
        """Return each row's pixels across and up. There must be rows."""
        assert self.rows
        (x, y), (across, up) = self.scales(size), self.rows
        # A scale is plain arithmetic, so it takes arrays too.
        return x(across), y(up)  # type: ignore[arg-type,return-value]

    def paint(self, chart: ChartPainter) -> None:
        (x, y), theme = self.scales(chart.size), chart.theme
        chart.y_axis(x, y, y.ticks(y.length / 28), self._tick)
        chart.box(x.start, y.start, x.length, 1, theme.edge)
        chart.x_axis(x, y.start, x.ticks(x.length / (x.start + NEAR)), self._tick)
        if self.rows:
            self.paint_cached(chart, self._paint_rows, self._version)
        if (low := max(x.low, y.low)) < (high := min(x.high, y.high)):
            chart.line([(x(end), y(end)) for end in (low, high)], theme.text, 1, DASHED)

    def _paint_rows(self, chart: ChartPainter) -> None:
        """Rows that fall together share a larger dot, so any number of them is drawn quickly."""
        import numpy as np

        across, up = self.places(chart.size)
        cells = np.column_stack([across.round(), (up / _DOT).round() * _DOT])
        dots, counts = np.unique(cells, axis=0, return_counts=True)
        radii = 1.6 + 4.5 * np.sqrt((counts - 1) / max(counts.max(), 20))
        colour = translucent(chart.theme.accent, 120)
        for (x, y), radius in zip(dots.tolist(), radii.tolist(), strict=True):
            chart.disc((x, y), radius, colour)

    def _tick(self, value: float) -> str:
        return (percent_tick(value) if self.in_percent else f"{value:,.12g}").replace("-", "−")
