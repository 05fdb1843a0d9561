"""A chart of named shares, each a bar or a dot with its interval and its figures."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetrics

from trepan.evaluation.shares import Estimate, Share, percent
from trepan.wording import counted
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.chart import (
    ChartPainter,
    ChartWidget,
    Scale,
    in_theme,
    percent_tick,
    round_step,
)
from trepan_gui.kit.class_colours import shortened
from trepan_gui.kit.plot_saving import PlotMenu, PlotSheet
from trepan_gui.kit.theme import APART, NEAR, TIGHT

_THICKNESS, _LEAST_NAME = 8, 56
_MOST_SAVED, _SAVED_WIDTH = 40, 680

BarStyle = Literal["plain", "stacked", "brief", "dots"]
"""A stacked bar has its words above it, and a brief one only its share and count beside it.

Dots are on an axis that is zoomed in, which would make a bar lie.
"""


class ShareBar(NamedTuple):
    """One line of a `BarChart`."""

    name: str
    figures: str
    share: Share | Estimate
    colour: str
    warning: str = ""
    """A word after the name."""
    has_interval: bool = True

    @property
    def text(self) -> str:
        """Its name, figures and warning on one line, for a tooltip or a screen reader."""
        return f"{self.name}: {self.figures}" + (f", {self.warning}" if self.warning else "")


def share_text(share: Share, *, of_total: bool = True) -> str:
    """Return a share with its interval and its rows, such as "50% (40–60%), 50 of 100"."""
    rows = f"{share.count:,} of {share.total:,}" if of_total else counted(share.count, "row")
    return f"{percent(share.value)} ({share.interval_text}), {rows}"


class BarChart(ChartWidget):
    """Shows shares one under the other. It is as tall as they are, so many need a scroll area."""

    def __init__(self, name: str, appearance: Appearance, style: BarStyle = "plain") -> None:
        """The caller places `saving.button`, but for a brief chart, which has it in its corner."""
        super().__init__(name, appearance)
        self._style = style
        self._layout, self._words = _BarLayout((), self.fontMetrics(), style), PlotSheet()
        self.saving = PlotMenu(self, name, self._sheet, in_corner=style == "brief")

    @property
    def bars(self) -> Sequence[ShareBar]:
        """The bars that are shown, from the top down."""
        return self._layout.bars

    def show_bars(self, bars: Sequence[ShareBar], words: PlotSheet) -> None:
        """Show these bars, with the `words` that stand around the chart once it is saved."""
        self._layout, self._words = _BarLayout(bars, self.fontMetrics(), self._style), words
        self.setAccessibleDescription("\n".join(bar.text for bar in bars[:_MOST_SAVED]))
        self.setFixedHeight(self._layout.height)
        if self._style != "brief":
            self.setVisible(bool(bars))
            self.saving.button.setVisible(bool(bars))
        self.update()

    def paint(self, chart: ChartPainter) -> None:
        self._layout.paint(chart)

    def tip_at(self, point: QPointF) -> str:
        place = min(int(point.y()) // self._layout.pitch, len(self.bars) - 1)
        return self.bars[place].text if self.bars else ""

    def _sheet(self) -> PlotSheet:
        style: BarStyle = "dots" if self._style == "dots" else "plain"
        layout = _BarLayout(self.bars[:_MOST_SAVED], self.fontMetrics(), style)
        caption = self._words.caption
        if len(self.bars) > _MOST_SAVED:
            caption += f" These are the first {_MOST_SAVED} of {len(self.bars):,}."
        size = QSize(_SAVED_WIDTH, max(layout.height, 1))
        return replace(self._words, caption=caption, size=size, paint=layout.paint)


class _BarLayout:
    def __init__(self, bars: Sequence[ShareBar], metrics: QFontMetrics, style: BarStyle) -> None:
        self.bars, self._metrics, self._style = bars, metrics, style
        self.pitch = metrics.height() + (_THICKNESS + NEAR + 2 if style == "stacked" else 6)
        self._ticks = _zoomed_ticks(bars) if style == "dots" and bars else []
        self.height = self.pitch * (len(bars) + bool(self._ticks))
        width, in_columns = metrics.horizontalAdvance, () if style == "stacked" else bars
        names = (width(b.name + b.warning) + 2 + 2 * NEAR * bool(b.warning) for b in in_columns)
        self._names = max(names, default=0)
        self._figures = max((width(bar.figures) for bar in in_columns), default=0)
        if style == "brief" and bars:
            self._counts = width(f"{bars[0].share.total:,}") + 2 * NEAR
            self._figures = width("<0.1%") + self._counts - NEAR

    def paint(self, chart: ChartPainter) -> None:
        width, line, stacked = chart.width, self._metrics.height(), self._style == "stacked"
        names = min(self._names, (width - self._figures) // 2)
        left, right = (0, width) if stacked else (names + APART, width - self._figures - APART)
        x = Scale(min(self._ticks, default=0), max(self._ticks, default=1), left, right)
        chart.x_grid(x, self.pitch * len(self.bars), self._ticks, percent_tick)
        exposed = chart.painter.clipBoundingRect()
        for place, bar in enumerate(self.bars):
            top = place * self.pitch
            if chart.on_screen and not exposed.top() - self.pitch < top < exposed.bottom():
                continue
            middle = y = top + self.pitch / 2
            if stacked:
                middle, y = top + line / 2, top + line + 2 + _THICKNESS / 2
                names = width - self._metrics.horizontalAdvance(bar.figures) - TIGHT
            self._paint_words(chart, bar, middle, names)
            self._paint_share(chart, bar, x, y)

    def _paint_share(self, chart: ChartPainter, bar: ShareBar, x: Scale, y: float) -> None:
        theme, colour = chart.theme, in_theme(bar.colour, chart.theme)
        if self._ticks:
            chart.disc((x(bar.share.value), y), 4, colour)
        else:
            for share, fill in ((1, theme.hover), (max(bar.share.value, 0), colour)):
                body = QRectF(x.start, y - _THICKNESS / 2, x(share) - x.start, _THICKNESS)
                chart.rounded_box(body, 2, fill)
        if bar.has_interval and self._style != "brief":
            low, high = (x(max(end, x.low)) for end in bar.share.interval)
            chart.interval((low, y), (high, y), colour if self._ticks else theme.text, 1.2)

    def _paint_words(self, chart: ChartPainter, bar: ShareBar, middle: float, room: int) -> None:
        theme, right, width = chart.theme, chart.width, self._metrics.horizontalAdvance
        room -= width(bar.warning) + 2 * NEAR if bar.warning else 0
        name = shortened(bar.name, self._metrics, max(room, _LEAST_NAME))
        chart.write(name, 0, middle, theme.text)
        if self._style == "brief" and isinstance(bar.share, Share):
            chart.write(percent(bar.share.value), right - self._counts, middle, theme.text, 1)
            chart.write(f"{bar.share.count:,}", right, middle, theme.muted, 1)
            return
        colour = theme.warning if bar.warning else theme.muted
        chart.write(bar.warning, width(name) + NEAR, middle, colour)
        rest = right - width(name) - (NEAR + width(bar.warning) if bar.warning else TIGHT)
        chart.write(bar.figures, right, middle, colour, 1, rest + 2, Qt.TextElideMode.ElideRight)


def _zoomed_ticks(bars: Sequence[ShareBar]) -> list[float]:
    """A few round shares, from just below the lowest interval to just above the highest."""
    ends = [end for bar in bars for end in bar.share.interval]
    step = round_step(max((max(ends) - min(ends)) / 3, 0.001))
    first, last = math.floor(min(ends) / step), math.ceil(max(ends) / step - 1e-9)
    return [place * step for place in range(first, last + 1)]
