"""The Model page's charts: the classes' shares, a histogram, and the numbers against the label."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal

from trepan.evaluation.shares import Share
from trepan.tree.bands import band_places, band_spans, edge_text
from trepan.tree.names import Quantity
from trepan.wording import capitalised, counted
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.bar_chart import BarChart, ShareBar, share_text
from trepan_gui.kit.chart import ChartPainter, ChartWidget, KeyEntry, Scale, round_step
from trepan_gui.kit.class_colours import colours_for
from trepan_gui.kit.plot_saving import PlotMenu, PlotSheet
from trepan_gui.kit.scatter_plot import ScatterPlot
from trepan_gui.kit.theme import APART, NEAR, TIGHT

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from trepan.models.check import NumberPairs

_MOST_CLASSES, _BARS = 8, 50
_ACROSS = "The model's number"
# The scores of a rare class all lie near zero, so the axis ends where they do.
_AXIS_ENDS = (0.01, 0.1, 0.2, 0.5, 1.0)


class ShareBars(BarChart):
    """Shows how the model's answers fall into classes. The rarest share one bar."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("The model's classes", appearance, "brief")

    def show_counts(self, names: Sequence[str], counts: Sequence[int]) -> None:
        """Draw a bar for each class, from its number of rows."""
        total = sum(counts)
        lines = list(zip(names, counts, colours_for(names, counts), strict=True))
        if len(lines) > _MOST_CLASSES and not band_places(names):
            lines.sort(key=lambda line: -line[1])
            lines, rest = lines[: _MOST_CLASSES - 1], lines[_MOST_CLASSES - 1 :]
            others = sum(count for _, count, _ in rest)
            lines.append((f"{len(rest):,} others", others, self.appearance.theme.edge))
        shares = [(name, Share(count, total), colour) for name, count, colour in lines]
        bars = [
            ShareBar(name.removeprefix(f"{Quantity.name}: "), share_text(share), share, colour)
            for name, share, colour in shares
        ]
        rows = counted(total, "real row")
        caption = f"How the model's answers for {rows} fall into classes, with 95% intervals."
        self.show_bars(bars, PlotSheet(caption=caption))


class FitPlot(ScatterPlot):
    """Plots the label against the model's number."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("The label against the model's number", appearance)
        self._label, self.margin = "", self.fontMetrics().height() + TIGHT
        self.setMinimumHeight(200)
        self.saving = PlotMenu(self, self.accessibleName(), self._sheet, in_corner=True)

    def show_fit(self, fit: NumberPairs) -> None:
        """Plot every row of `fit`."""
        self._label = fit.label
        self.show_rows((fit.given, fit.wanted), _span_of(fit.given, 0), _span_of(fit.wanted, 0))

    def paint(self, chart: ChartPainter) -> None:
        super().paint(chart)
        # A saved picture names its axes itself.
        if chart.on_screen:
            middle, ink = chart.metrics.height() / 2, chart.theme.muted
            chart.write(self._label, 0, middle, ink, room=chart.width / 2)
            chart.write(_ACROSS, chart.width - NEAR, chart.height - middle, ink, 1)

    def _sheet(self) -> PlotSheet:
        rows = counted(len(self.rows[0]) if self.rows else 0, "real row")
        caption = f"For {rows}. On the dashes, the two are equal."
        return PlotSheet("", caption, _ACROSS, self._label, (), self.SAVED_SIZE, self.paint)


def round_edges(numbers: NDArray[np.float64], count: int) -> tuple[float, ...]:
    """Return `count` round cut-offs that part the numbers into bands of about one size."""
    import numpy as np

    width = np.ptp(np.quantile(numbers, (0.25, 0.75))) or np.ptp(numbers) or 1
    step, edges = round_step(float(width) / 4), list[float]()
    for even in np.quantile(numbers, np.arange(1, count + 1) / (count + 1)).tolist():
        edges.append(_tidy(max([round(even / step) * step, *(e + step for e in edges)]), step))
    return tuple(edges)


def _tidy(number: float, step: float) -> float:
    """Without the digits that arithmetic adds to a multiple of `step`."""
    return round(number, 6 - math.floor(math.log10(step))) + 0.0


def _span_of(numbers: NDArray[np.float64], tail: float) -> tuple[float, float]:
    """Round ends for an axis, which leave out at most this share of the numbers on each side."""
    import numpy as np

    low, high = np.quantile(numbers, (tail, 1 - tail)).tolist()
    if low == high:
        low, high = float(numbers.min()), float(numbers.max())
    step = round_step((high - low or abs(high) or 1) / 25)
    return math.floor(low / step) * step, (math.floor(high / step) + 1) * step


class Histogram(ChartWidget):
    """A histogram of the model's probabilities or numbers, with cut-offs to drag along it."""

    moving = Signal(tuple)
    moved = Signal(tuple)

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("Histogram of the model's answers", appearance)
        self.edges: tuple[float, ...] = ()
        self._counts: list[int] = []
        self._colours: Sequence[str] = ()
        self._scores: NDArray[np.float64] | tuple[()] = ()
        self._title, self._x_name, self._in_percent = "", "", True
        self._start, self._end = 0.0, 1.0
        self._in_hand = 0
        self.setMinimumHeight(140)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setToolTip(
            "Click or drag to place a cut-off. Left and Right move it, and Up and Down take "
            "another.\nA bar's height is the square root of its rows, so that small ones show. "
            "The bars at the ends hold all that lies beyond."
        )
        self.saving = PlotMenu(self, "The model's answers", self._sheet, in_corner=True)

    def show_scores(
        self,
        scores: NDArray[np.float64],
        edges: tuple[float, ...],
        colours: Sequence[str],
        quantity: Quantity,
        source: str,
    ) -> None:
        """Draw the `source`'s scores, which are of `quantity`. `colours` has one for each band."""
        import numpy as np

        if quantity.is_probability and not self.is_dragging:
            highest = max([float(np.nanmax(scores)), *edges])
            self._start, self._end = 0, next((end for end in _AXIS_ENDS if end >= highest), 1.0)
        elif not self.is_dragging:
            ends = *_span_of(scores, 0.002), *edges
            self._start, self._end = min(ends), max(ends)
        places = (scores - self._start) / (self._end - self._start or 1)
        self._counts = np.histogram(places.clip(0, 1), _BARS, (0, 1))[0].tolist()
        self.edges, self._colours, self._scores = edges, colours, scores
        self._in_percent = quantity.is_probability
        subject = f"p{quantity.name[1:]}" if self._in_percent else "numbers"
        self._title = f"The {source}'s {subject}"
        self._x_name = "Probability" if self._in_percent else quantity.name
        self._in_hand = min(self._in_hand, max(len(edges) - 1, 0))
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(300, 220)

    def x_scale(self, width: int) -> Scale:
        """Return the scale from a score to a place across `width` pixels."""
        margin = APART + 2 if self._in_percent else 2 * APART
        return Scale(self._start, self._end, margin, width - margin)

    def can_drag(self, point: QPointF) -> bool:
        return True

    def drag(self, point: QPointF, *, starting: bool) -> None:
        x = self.x_scale(self.width())
        if starting:
            distances = [abs(x(edge) - point.x()) for edge in self.edges]
            self._in_hand = distances.index(min(distances)) if distances else 0
        self._place(x.value_at(point.x()))

    def drop(self) -> None:
        self.moved.emit(self.edges)

    def step(self, right: int, down: int) -> bool:
        if self.edges and right:
            self._place(self.edges[self._in_hand] + right * self._stride())
            self.moved.emit(self.edges)
        elif self.edges:
            self._in_hand = (self._in_hand - down) % len(self.edges)
            self.update()
        return bool(self.edges)

    def paint(self, chart: ChartPainter) -> None:
        if not self._counts:
            return
        theme, line, x = chart.theme, self.fontMetrics().height(), self.x_scale(chart.width)
        bottom, width = chart.height - line - 6, x.length / _BARS
        heights = Scale(0, math.sqrt(max(self._counts) or 1), 0, bottom - line - NEAR - 2)
        for place, count in enumerate(self._counts):
            height = heights(math.sqrt(count))
            band = bisect_left(self.edges, x.value_at(x.start + (place + 0.5) * width))
            colour = self._colours[band] if self.edges else theme.edge
            chart.box(x.start + place * width, bottom - height, width - 1, height, colour)
        chart.box(x.start, bottom, x.length, 1, theme.line)
        chart.x_axis(x, bottom, x.ticks(5.01), self._text)
        handles: list[QRectF] = []
        for edge in self.edges:
            width = chart.text_width(self._text(edge)) + NEAR + 4
            left = min(max(x(edge) - width / 2, 1), chart.width - width - 1)
            handle = QRectF(left, 1, width, line + 4)
            # A handle that is partly hidden would read as another number.
            while any(map(handle.intersects, handles)):
                handle.translate(0, line + 6)
            handles.append(handle)
            chart.line([(x(edge), handle.bottom()), (x(edge), bottom)], theme.accent, 2)
        for place, handle in enumerate(handles):
            is_held = chart.on_screen and self.hasFocus() and place == self._in_hand
            text = self._text(self.edges[place])
            chart.rounded_box(handle, 5, theme.accent, theme.text if is_held else theme.accent, 2)
            chart.write(text, handle.center().x(), handle.center().y(), theme.on_accent, 0.5)

    def _sheet(self) -> PlotSheet:
        import numpy as np

        key = []
        if self.edges:
            names = [*map(capitalised, band_spans(self.edges, self._in_percent))]
            counts = np.bincount(np.searchsorted(self.edges, self._scores), minlength=len(names))
            for name, count, colour in zip(names, counts.tolist(), self._colours, strict=True):
                share = Share(count, len(self._scores))
                key.append(KeyEntry(f"{name}: {share_text(share)}", colour))
        return PlotSheet(
            title=self._title,
            caption=f"For {counted(len(self._scores), 'real row')}. A bar's height is the square "
            f"root of its rows, and the tallest has {max(self._counts, default=0):,}.",
            x_name=self._x_name,
            y_name="Rows, on a square-root scale",
            key=key,
            size=QSize(640, 280),
            paint=self.paint,
        )

    def _text(self, score: float) -> str:
        return edge_text(score, self._in_percent)

    def _stride(self) -> float:
        if self._in_percent:
            return 0.01 if self._end > 0.2 else self._end / 100
        return round_step((self._end - self._start or 1) / 120)

    def _place(self, score: float) -> None:
        """A cut-off stays between its neighbours."""
        edges, at, step = list(self.edges or (0.5,)), self._in_hand, self._stride()
        least, most = (0, 1) if self._in_percent else (-math.inf, math.inf)
        low, high = [least, *edges][at], [*edges, most][at + 1]
        placed = max(round(min(max(score, self._start), self._end) / step) * step, low + step)
        placed = _tidy(min(placed, high - step), step)
        if low < placed < high:
            edges[at] = placed
            self.edges = tuple(edges)
            self.moving.emit(self.edges)
