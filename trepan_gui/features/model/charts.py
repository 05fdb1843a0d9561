"""The Model page's charts: the shares of the classes, and a histogram of the probabilities."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal

from trepan.evaluation.shares import Share
from trepan.tree.bands import band_places
from trepan.wording import counted, cut_off_text
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.bar_chart import BarChart, ShareBar, share_text
from trepan_gui.kit.chart import ChartPainter, ChartWidget, KeyEntry, Scale, percent_tick
from trepan_gui.kit.class_colours import colours_for
from trepan_gui.kit.plot_saving import PlotMenu, PlotSheet
from trepan_gui.kit.theme import APART, NEAR

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_MOST_CLASSES, _BARS = 8, 50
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
        bars = [ShareBar(name, share_text(share), share, colour) for name, share, colour in shares]
        rows = counted(total, "real row")
        caption = f"How the model's answers for {rows} fall into classes, with 95% intervals."
        self.show_bars(bars, PlotSheet(caption=caption))


class Histogram(ChartWidget):
    """A histogram of the model's probabilities, with cut-offs to drag along it."""

    moving = Signal(tuple)
    moved = Signal(tuple)

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("Histogram of the model's probabilities", appearance)
        self.edges: tuple[float, ...] = ()
        self._counts: list[int] = []
        self._colours: Sequence[str] = ()
        self._scores: NDArray[np.float64] | tuple[()] = ()
        self._of_class = ""
        self._end = 1.0
        self._in_hand = 0
        self.setMinimumHeight(140)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setToolTip(
            "Click or drag to place a cut-off. Left and Right move it, and Up and Down take "
            "another.\nA bar's height is the square root of its rows, so that small ones show."
        )
        self.saving = PlotMenu(self, "The model's probabilities", self._sheet, in_corner=True)

    def show_scores(
        self,
        scores: NDArray[np.float64],
        edges: tuple[float, ...],
        colours: Sequence[str],
        of_class: str = "",
    ) -> None:
        """`colours` has one for each band."""
        import numpy as np

        highest = max([float(np.nanmax(scores)), *edges])
        if not self.is_dragging:
            self._end = next((end for end in _AXIS_ENDS if end >= highest), 1.0)
        self._counts = np.histogram(scores.clip(0, 1), _BARS, (0, self._end))[0].tolist()
        self.edges, self._colours = edges, colours
        self._scores, self._of_class = scores, of_class
        self._in_hand = min(self._in_hand, max(len(edges) - 1, 0))
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(300, 220)

    def x_scale(self, width: int) -> Scale:
        """Return the scale from a probability to a place across `width` pixels."""
        return Scale(0, self._end, APART + 2, width - APART - 2)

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
            band = bisect_left(self.edges, (place + 0.5) / _BARS * self._end)
            colour = self._colours[band] if self.edges else theme.edge
            chart.box(x.start + place * width, bottom - height, width - 1, height, colour)
        chart.box(x.start, bottom, x.length, 1, theme.line)
        chart.x_axis(x, bottom, (self._end * fifth / 5 for fifth in range(6)), percent_tick)
        # The one in hand goes on top.
        for place in sorted(range(len(self.edges)), key=lambda at: at == self._in_hand):
            is_held = chart.on_screen and self.hasFocus() and place == self._in_hand
            at, text = x(self.edges[place]), cut_off_text(self.edges[place])
            width = chart.text_width(text) + NEAR + 4
            left = min(max(at - width / 2, 1), chart.width - width - 1)
            handle = QRectF(left, 1, width, line + 4)
            chart.line([(at, handle.bottom()), (at, bottom)], theme.accent, 2)
            chart.rounded_box(handle, 5, theme.accent, theme.text if is_held else theme.accent, 2)
            chart.write(text, handle.center().x(), handle.center().y(), theme.on_accent, 0.5)

    def _sheet(self) -> PlotSheet:
        import numpy as np

        edges = [*map(cut_off_text, self.edges)]
        key = []
        if edges:
            names = [f"Up to {edges[0]}", *map(" to ".join, pairwise(edges)), f"Above {edges[-1]}"]
            counts = np.bincount(np.searchsorted(self.edges, self._scores), minlength=len(names))
            for name, count, colour in zip(names, counts.tolist(), self._colours, strict=True):
                share = Share(count, len(self._scores))
                key.append(KeyEntry(f"{name}: {share_text(share)}", colour))
        subject = f'probability of "{self._of_class}"' if self._of_class else "probabilities"
        return PlotSheet(
            title=f"The model's {subject}",
            caption=f"For {counted(len(self._scores), 'real row')}. A bar's height is the square "
            f"root of its rows, and the tallest has {max(self._counts, default=0):,}.",
            x_name="Probability",
            y_name="Rows, on a square-root scale",
            key=key,
            size=QSize(640, 280),
            paint=self.paint,
        )

    def _stride(self) -> float:
        return 0.01 if self._end > 0.2 else self._end / 100

    def _place(self, probability: float) -> None:
        """A cut-off stays between its neighbours."""
        edges, at, step = list(self.edges or (0.5,)), self._in_hand, self._stride()
        low, high = [0.0, *edges][at], [*edges, 1.0][at + 1]
        placed = max(round(min(probability, self._end) / step) * step, low + step)
        placed = round(min(placed, high - step), 10)
        if low < placed < high:
            edges[at] = placed
            self.edges = tuple(edges)
            self.moving.emit(self.edges)
