"""The inspector's chart of a column's cells by the model's answer, and its key."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics

from trepan.tree.conditions import value_text
from trepan.tree.nodes import Tree
from trepan.tree.rules import Clause
from trepan.wording import counted
from trepan_gui.features.inspector.typed_thresholds import rounded
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.chart import DASHED, ChartPainter, ChartWidget, KeyEntry, Scale, round_step
from trepan_gui.kit.class_colours import colour_scale
from trepan_gui.kit.labels import plain_tip
from trepan_gui.kit.plot_saving import PlotMenu, PlotSheet
from trepan_gui.kit.theme import NEAR, TIGHT, tint

if TYPE_CHECKING:
    from trepan.evaluation.spread import Counts, NumberHistogram, Spread


_TALLEST, _BAR, _SIDE = 48, 8, 5
_MEANS = 56
"""The height of the means, which stand over bins of half the usual height."""

_STOPS_ACROSS, _KEY_STOPS_ACROSS = 200, 60
_SHEET_WIDTH = 480


class ClassKey(NamedTuple):
    """A class in the key, with its rows at the node."""

    name: str
    colour: str
    rows: int


class _Bar(NamedTuple):
    name: str
    counts: Counts
    holds: bool
    is_value: bool
    """Otherwise the name is the product's own word, such as "empty"."""


def _ends(bins: NumberHistogram) -> tuple[str, str]:
    low, high = bins.tails
    first, last = _short(bins.lowest), _short(bins.highest)
    return f"≤ {first}" if low else first, f"≥ {last}" if high else last


def _bin_name(bins: NumberHistogram, at: int) -> str:
    low, high = _short(bins.edges[at]), _short(bins.edges[at + 1])
    if at == len(bins.counts) - 1 and bins.tails[1]:
        return f"Above {low}"
    if at == 0 and (bins.tails[0] or not bins.single_values):
        return f"Up to {high}"
    return high if bins.single_values else f"Above {low}, up to {high}"


def _short(number: float) -> str:
    return value_text(round(number) if 1000 <= abs(number) < 1e15 else float(f"{number:.4g}"))


class ClassCounts(ChartWidget):
    """The key to the charts' colours, with each class's rows."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("Classes", appearance)
        self.key: list[ClassKey] = []

    def show_key(self, key: Sequence[ClassKey]) -> None:
        """List the classes that have any rows."""
        self.key = [each for each in key if each.rows]
        told = "\n".join(f"{each.name}: {counted(each.rows, 'row')}" for each in self.key)
        self.setToolTip(plain_tip(told))
        self.setAccessibleName(told)
        self.setFixedHeight(len(self.key) * (self.fontMetrics().height() + 2))
        self.update()

    def paint(self, chart: ChartPainter) -> None:
        theme, pitch = chart.theme, self.fontMetrics().height() + 2
        for place, (name, colour, rows) in enumerate(self.key):
            middle, room = (place + 0.5) * pitch, chart.width - chart.text_width(f"{rows:,}") - 24
            chart.symbol("box", (5, middle), colour)
            chart.write(name, 16, middle, theme.text, 0, room, Qt.TextElideMode.ElideRight)
            chart.write(f"{rows:,}", chart.width, middle, theme.muted, 1)


class SpreadChart(ChartWidget):
    """Shows a column at a node: bins for the numbers, and a bar for each other value.

    Where the condition holds, the ground is tinted. Its threshold can be dragged.
    """

    dragged = Signal(float)
    grabbed = Signal(int)
    """A drag has begun at the other end of a range."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("Distribution", appearance)
        self.spread: Spread | None = None
        self.bins: NumberHistogram | None = None
        self._draft: Clause | None = None
        self._limits: tuple[float, float] | None = None
        self.end = 0
        """Which of the condition's thresholds is being moved."""
        self.menu = PlotMenu(self, "Distribution", self._sheet, in_corner=True)

    def show_spread(
        self, spread: Spread, clause: Clause, key: Sequence[ClassKey], tree: Tree, words: PlotSheet
    ) -> None:
        """Draw a column's spread under a condition in a tree. `words` head a saved plot."""
        self._colours, self._number = colour_scale(tree), tree.names.of_number
        self._tallest = _TALLEST // 2 if self._colours else _TALLEST
        self._floor = self._tallest + NEAR + (_MEANS if self._colours else 0)
        self.spread, self.bins, self._key = spread, spread.bins, key
        self._clause, self._draft, self._words = clause, None, words
        self._font = self.font()
        self._font.setPointSizeF(self._font.pointSizeF() * 0.9)
        self._line = QFontMetrics(self._font).height() + 2
        self._bars_top = self._floor + self._line + 2 if self.bins else 0
        bars = self._bars(clause)
        told = [self._told(bar.name, bar.counts) for bar in bars]
        if self.bins:
            told.insert(0, " to ".join(_ends(self.bins)))
        self.setAccessibleName(f"Distribution for {words.title}")
        self.setAccessibleDescription("; ".join(told))
        self.setFixedHeight(self._bars_top + len(bars) * self._line)
        self.update()

    def let_drag(self, limits: tuple[float, float] | None) -> None:
        """From the first limit up to, but not including, the second."""
        self._limits = limits if self.bins else None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if limits else Qt.FocusPolicy.TabFocus)

    def show_draft(self, clause: Clause | None) -> None:
        """Draw a condition that is being tried in place of the present one, or with None, stop."""
        self._draft = clause
        self.update()

    def nudge(self, towards: int) -> None:
        """Offer the next round threshold: above for a positive `towards`, and else below."""
        if self._limits:
            step = self._stride(_KEY_STOPS_ACROSS)
            stops = round((self._draft or self._clause).thresholds[self.end] / step, 6)
            stop = math.floor(stops) + 1 if towards > 0 else math.ceil(stops) - 1
            self._offer(stop * step, step)

    def x_of(self, number: float, width: int) -> float:
        """Return the pixel at which a threshold stands, in a chart of this width."""
        assert self.bins
        x = self._scale(width)
        number = min(max(number, x.low), x.high)
        return x(math.floor(number) if self.bins.single_values else number)

    def tip_at(self, point: QPointF) -> str:
        bins, bars = self.bins, self._bars(self._clause) if self.spread else []
        if bins and point.y() < self._bars_top:
            number = self._number_at(point.x())
            at = sum(number > edge for edge in bins.edges[1:-1])
            name, counts = _bin_name(bins, at), bins.counts[at]
        elif 0 <= (at := int(point.y() - self._bars_top) // self._line) < len(bars):
            name, counts = bars[at].name, bars[at].counts
        else:
            return ""
        lines = (f"{key.name}: {n:,}" for key, n in zip(self._key, counts, strict=True) if n)
        return "\n".join([self._told(name, counts), *(() if self._colours else lines)])

    def _told(self, name: str, counts: Counts) -> str:
        mean = "" if counts.mean is None else f", mean {self._number(counts.mean)}"
        return f"{name}: {counted(sum(counts), 'row')}{mean}"

    def can_drag(self, point: QPointF) -> bool:
        return bool(self._limits and point.y() < self._bars_top)

    def drag(self, point: QPointF, *, starting: bool) -> None:
        if self._limits:
            number, ends = self._number_at(point.x()), (self._draft or self._clause).thresholds
            nearer = min(range(len(ends)), key=lambda end: abs(ends[end] - number))
            if starting and nearer != self.end:
                self.grabbed.emit(nearer)
            self._offer(number, self._stride(_STOPS_ACROSS))

    def step(self, right: int, down: int) -> bool:
        if right:
            self.nudge(right)
        return bool(right and self._limits)

    def paint(self, chart: ChartPainter) -> None:
        if not self.spread:
            return
        chart.set_font(self._font)
        theme, width = chart.theme, chart.width
        clause = self._draft if self._draft and chart.on_screen else self._clause
        ground = tint(theme.card, theme.accent, 0.15)
        if bins := self.bins:
            self._paint_bins(chart, bins, clause, ground)
        bars = self._bars(clause)
        # The bins' rows count too, or three empty cells would get a bar of the full length.
        most = max([sum(bar.counts) for bar in bars] + [sum(map(sum, bins.counts)) if bins else 1])
        names = min(max((chart.text_width(bar.name) for bar in bars), default=0), width * 0.42)
        left = _SIDE + names + NEAR
        length = width - left - chart.text_width(f"{most:,}") - NEAR - _SIDE
        means = [self._number(bar.counts.mean) for bar in bars if bar.counts.mean is not None]
        means_end = left + NEAR + TIGHT + max(map(chart.text_width, means), default=0)
        if means:
            left, length = means_end + NEAR, length - (means_end + NEAR - left)
        for place, bar in enumerate(bars):
            middle = self._bars_top + (place + 0.5) * self._line
            if bar.holds:
                chart.box(0, middle - self._line / 2, width, self._line, ground)
            ink = theme.text if bar.is_value else theme.muted
            chart.write(bar.name, _SIDE, middle, ink, room=names + 2)
            chart.write(f"{sum(bar.counts):,}", width - _SIDE, middle, theme.muted, 1)
            if self._colours and (mean := bar.counts.mean) is not None:
                chart.disc((_SIDE + names + NEAR + 3, middle), 3.5, self._colours.colour(mean))
                chart.write(self._number(mean), means_end, middle, theme.text, 1)
            counted_keys = zip(bar.counts, self._key, strict=True)
            parts = ((max(length * n / most, 1), key.colour) for n, key in counted_keys if n)
            chart.stacked_bar(left, round(middle - _BAR / 2), _BAR, parts)

    def _paint_bins(
        self, chart: ChartPainter, bins: NumberHistogram, clause: Clause, ground: str
    ) -> None:
        width, floor, tallest = chart.width, self._floor, max(map(sum, bins.counts))
        for low, high in clause.spans:
            left = 0 if low is None else self.x_of(low, width)
            right = width if high is None else self.x_of(high, width)
            chart.box(left, 0, right - left, floor, ground)
        step = (width - 2 * _SIDE) / len(bins.counts)
        for at, counts in enumerate(bins.counts):
            left, right, top = round(_SIDE + at * step), round(_SIDE + (at + 1) * step), floor
            # A bin with any rows at all stays in sight.
            rows_a_pixel = min(tallest / self._tallest, sum(counts)) or 1
            for key, rows in zip(self._key, accumulate(counts), strict=True):
                bottom, top = top, floor - round(rows / rows_a_pixel)
                chart.box(left + 1, top, right - left - 1, bottom - top, key.colour)
        chart.box(0, floor, width, 1, chart.theme.edge)
        self._paint_means(chart, bins, step)
        taken = self._paint_thresholds(chart, clause)
        for text, is_last in zip(_ends(bins), (False, True), strict=True):
            room = self._label_room(text, width if is_last else 0, width)
            if not any(room.adjusted(-TIGHT, 0, TIGHT, 0).intersects(each) for each in taken):
                chart.write(text, room.center().x(), room.center().y(), chart.theme.muted, 0.5)

    def _paint_means(self, chart: ChartPainter, bins: NumberHistogram, step: float) -> None:
        found = ((_SIDE + (at + 0.5) * step, each.mean) for at, each in enumerate(bins.counts))
        means = {x: mean for x, mean in found if mean is not None}
        if not (self._colours and means):
            return
        y = Scale(min(means.values()), max(means.values()), _MEANS, NEAR)
        chart.line([(x, y(mean)) for x, mean in means.items()], chart.theme.edge, 1)
        for x, mean in means.items():
            chart.disc((x, y(mean)), 3, self._colours.colour(mean))
        for end in dict.fromkeys((y.low, y.high)):
            # Each end of the axis is named at the side where the dots are farther from it.
            near = [x for x, mean in means.items() if abs(y(mean) - y(end)) < self._line * 0.7]
            is_right = chart.width - max(near) > min(near)
            x = chart.width - 3 * _SIDE if is_right else 3 * _SIDE
            chart.write(self._number(end), x, y(end), chart.theme.muted, is_right)

    def _paint_thresholds(self, chart: ChartPainter, clause: Clause) -> list[QRectF]:
        """Returns where their labels stand."""
        theme, taken = chart.theme, list[QRectF]()
        if clause is not self._clause:
            x = self.x_of(self._clause.thresholds[self.end], chart.width)
            chart.line([(x, 0), (x, self._floor)], theme.muted, 1, DASHED)
        for threshold in clause.thresholds:
            x, text = self.x_of(threshold, chart.width), value_text(threshold)
            chart.line([(x, 1), (x, self._floor + 2)], theme.accent, 1.6)
            if self._limits and chart.on_screen:
                chart.rounded_box(QRectF(x - 4, 1, 8, 13), 3, theme.card, theme.accent, 1.6)
            room = self._label_room(text, x, chart.width)
            if not any(room.intersects(each) for each in taken):
                chart.write(text, room.center().x(), room.center().y(), theme.accent, 0.5)
                taken.append(room)
        return taken

    def _label_room(self, text: str, middle: float, width: int) -> QRectF:
        length = QFontMetrics(self._font).horizontalAdvance(text) + TIGHT
        left = min(max(middle - length / 2, 0), width - length)
        return QRectF(left, self._floor + 2, length, self._line)

    def _scale(self, width: int) -> Scale:
        assert self.bins
        return Scale(self.bins.edges[0], self.bins.edges[-1], _SIDE, width - _SIDE)

    def _number_at(self, x: float) -> float:
        return self._scale(self.width()).value_at(min(max(x, _SIDE), self.width() - _SIDE))

    def _bars(self, clause: Clause) -> list[_Bar]:
        spread = self.spread
        assert spread
        bars = [
            _Bar(
                "empty" if value is None else value_text(value),
                counts,
                clause.holds(value),
                value is not None,
            )
            for value, counts in spread.named.items()
        ]
        if spread.others:
            # Every value that the clause names has a bar of its own.
            holds = clause.spans == ((None, None),)
            bars.append(_Bar(f"{spread.others[0]:,} others", spread.others[1], holds, False))
        return bars

    def _stride(self, stops: int) -> float:
        bins = self.bins
        assert bins
        # A hair less, or a rounding error would double a step that is round already.
        step = round_step((bins.edges[-1] - bins.edges[0]) / stops * 0.999)
        return max(step, 1) if bins.whole_numbers else step

    def _offer(self, number: float, step: float) -> None:
        assert self._limits
        low, high = self._limits
        number = rounded(min(max(number, low), high), step)
        if number >= high:
            number = rounded(number - step, step)
        self.dragged.emit(max(number, low))

    def _sheet(self) -> PlotSheet:
        key = [KeyEntry(each.name, each.colour) for each in self._key if each.rows]
        size = QSize(_SHEET_WIDTH, self.height())
        return replace(self._words, key=key, size=size, paint=self.paint)
