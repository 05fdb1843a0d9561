"""The chart of each classifier's share of the held-back rows against its size."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from PySide6.QtCore import QPointF, QRectF, QSize, Qt

from trepan.readable.results import ClassifierComparison, Contender, Entry, Measure
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.bar_chart import share_text
from trepan_gui.kit.chart import (
    DASHED,
    ORANGE,
    ChartPainter,
    ChartWidget,
    KeyEntry,
    Scale,
    percent_tick,
)
from trepan_gui.kit.figures import TextStyle, font_for, text_width
from trepan_gui.kit.plot_saving import PlotMenu, PlotSheet
from trepan_gui.kit.theme import APART, LIGHT, NEAR, TIGHT, tint

_TYPE, _CHOSEN = TextStyle(12), TextStyle(12, bold=True)
_LINE, _TICK_ROOM, _NAME_ROOM, _REACH = 16, 42, 68, 9
_MODEL_AND_TREE = (Contender.MODEL, Contender.TREE)
_NAMES = {
    Contender.MODEL: "Model",
    Contender.TREE: "Its tree",
    Contender.DIRECT_TREE: "Direct tree",
    Contender.PERCEPTRON: "Scorecard",
    Contender.NAIVE_BAYES: "Naive Bayes",
    Contender.BAYESIAN_NETWORK: "Bayes net",
}

_SAVED = QSize(640, 360)


class ScoreLayout:
    """The places of points, intervals and names. A model of unknown size has its band alone."""

    def __init__(self, found: ClassifierComparison, size: QSize) -> None:
        self._found, top = found, _LINE + NEAR
        self.area = QRectF(_TICK_ROOM, top, size.width() - _TICK_ROOM - 1, 0)
        self.area.setBottom(size.height() - 2 * _LINE - TIGHT)
        ends = [end for entry in found.entries for end in self.interval(entry)]
        spare = max(max(ends) - min(ends), 0.02) * 0.08
        self._y = Scale(min(ends) - spare, max(ends) + spare, self.area.bottom(), top)
        sized = sorted((e for e in found.entries if e.size is not None), key=lambda e: _log(e.size))
        least, most = _log(sized[0].size) - 0.1, _log(sized[-1].size) + 0.1
        # The smallest ones stand close together, and need the room at their left for a name.
        a_pixel = (most - least) / max(self.area.width() - _NAME_ROOM - 2 * APART, 1)
        least, most = least - _NAME_ROOM * a_pixel, most + 2 * APART * a_pixel
        self._x = Scale(least, most, self.area.left(), self.area.right())
        self.points: dict[Contender, QPointF] = {}
        self.whiskers: dict[Contender, QRectF] = {}
        for entry in sized:
            whisker = self._between(entry, self._x(_log(entry.size)) - 4, 8)
            # An interval that would hide another stands beside it.
            while any(map(whisker.adjusted(-2, -4, 2, 4).intersects, self.whiskers.values())):
                whisker.translate(1, 0)
            self.whiskers[entry.who] = whisker
            self.points[entry.who] = QPointF(whisker.center().x(), self._y(entry.share.value))
        self.band = self._between(found.entry(Contender.MODEL), self.area.left(), self.area.width())
        self.labels: dict[Contender, QRectF] = {}
        for entry in sorted(found.entries, key=lambda entry: entry.size is None):
            self.labels[entry.who] = min(self._places_for(entry), key=self._crowding)

    def interval(self, entry: Entry) -> tuple[float, float]:
        """Return a score's 95% interval, which is a point for the model against itself."""
        by_definition = entry.who is Contender.MODEL and self._found.measure is Measure.FIDELITY
        return (1, 1) if by_definition else entry.share.interval

    def at(self, spot: QPointF) -> Contender | None:
        """Return the classifier whose name, interval or band is at this point, or None."""

        def distance(who: Contender) -> float:
            whisker = self.whiskers[who]
            beyond = max(whisker.top() - spot.y(), spot.y() - whisker.bottom(), 0)
            return math.hypot(whisker.center().x() - spot.x(), beyond)

        named = next((who for who, label in self.labels.items() if label.contains(spot)), None)
        nearest = min(self.points, key=distance)
        on_band = self.band.adjusted(0, -TIGHT, 0, TIGHT).contains(spot)
        return named or (
            nearest if distance(nearest) <= _REACH else Contender.MODEL if on_band else None
        )

    def paint(self, chart: ChartPainter, chosen: Contender | None = None) -> None:
        """Paint the axes and the classifiers, with a halo around the `chosen` one."""
        theme, area = chart.theme, self.area
        chart.set_font(font_for(_TYPE))
        chart.rounded_box(self.band, 0, tint(theme.paper, ORANGE, 0.13))
        self._paint_axes(chart)
        level, left = self._y(self._found.entry(Contender.MODEL).share.value), area.left()
        crossed = (each for each in self.labels.values() if each.top() < level < each.bottom())
        for label in (*sorted(crossed, key=QRectF.left), QRectF(area.right(), 0, 0, 0)):
            if left < label.left():
                chart.line([(left, level), (label.left(), level)], ORANGE, 1, DASHED)
            left = max(left, label.right())
        for who, point in self.points.items():
            ink = ORANGE if who in _MODEL_AND_TREE else theme.accent
            whisker, x, y = self.whiskers[who], point.x(), point.y()
            if who is chosen:
                chart.disc((x, y), 8, tint(theme.paper, ink, 0.35))
            chart.disc((x, y), 4, ink)
            chart.interval((x, whisker.top()), (x, whisker.bottom()), ink, 1.3)
        for who, label in self.labels.items():
            is_left = who in self.points and label.right() <= self.points[who].x() + NEAR
            x, anchor = (label.right(), 1) if is_left else (label.left(), 0)
            ink = theme.warning if who in _MODEL_AND_TREE else theme.accent
            chart.set_font(font_for(_CHOSEN if who is chosen else _TYPE))
            chart.write(self._name(who), x, label.center().y(), ink, anchor)

    def _paint_axes(self, chart: ChartPainter) -> None:
        x, y, muted = self._x, self._y, chart.theme.muted
        shares = (tick for tick in y.ticks(y.length / 26) if 0 <= tick <= 1)
        chart.y_axis(x, y, shares, percent_tick)
        chart.box(x.start, y.start, x.length, 1, chart.theme.edge)
        sizes = self._size_ticks()
        chart.x_axis(x, y.start, sizes, lambda place: f"{sizes[place]:,}")
        chart.write(f"{self._found.measure}, with 95% intervals", 0, TIGHT + _LINE / 2, muted)
        middle = y.start + 1.5 * _LINE + 3
        chart.write("Size, in conditions or weights", self.area.center().x(), middle, muted, 0.5)

    def _size_ticks(self) -> dict[float, int]:
        """Round sizes, by their places on the scale."""
        for digits in ((1, 2, 5), (1, 3), (1,)):
            sizes = (0, *(digit * 10**power for power in range(10) for digit in digits))
            ticks = {at: n for n in sizes if self._x.low <= (at := _log(n)) <= self._x.high}
            if all(right - left >= 40 for left, right in pairwise(map(self._x, ticks))):
                break
        return ticks

    def _name(self, who: Contender) -> str:
        return _NAMES[who] if who in self.points else "Model, of unknown size"

    def _places_for(self, entry: Entry) -> Iterator[QRectF]:
        """The best first."""
        width, area = text_width(self._name(entry.who), _CHOSEN), self.area
        if (point := self.points.get(entry.who)) is None:
            y = self._y(entry.share.value)
            for top in (y - _LINE, y + 1):
                for left in (area.right() - width, area.left() + TIGHT):
                    yield QRectF(left, top, width, _LINE)
            return
        for shift in (0, -0.6, 0.6, -1.1, 1.1):
            for left in (point.x() + _REACH + 1, point.x() - _REACH - 1 - width):
                yield QRectF(left, point.y() + (shift - 0.5) * _LINE, width, _LINE)
        whisker = self.whiskers[entry.who]
        for top in (whisker.bottom() + 1, whisker.top() - _LINE - 1):
            for left in (point.x() - width / 2, point.x() - NEAR, point.x() + NEAR - width):
                yield QRectF(left, top, width, _LINE)

    def _crowding(self, label: QRectF) -> int:
        def covered(other: QRectF) -> float:
            shared = label.intersected(other)
            return shared.width() * shared.height()

        outside = covered(label) - covered(self.area.adjusted(0, -TIGHT, 0, 0))
        marks = [whisker.adjusted(0, -3, 0, 3) for whisker in self.whiskers.values()]
        return round(outside + 2 * sum(map(covered, [*marks, *self.labels.values()])))

    def _between(self, entry: Entry, left: float, width: float) -> QRectF:
        bottom, top = map(self._y, self.interval(entry))
        return QRectF(left, top, width, max(bottom - top, 0.1))


def _log(size: int | None) -> float:
    """On a logarithmic scale that has room for a tree of one leaf."""
    return math.log10(1 + (size or 0))


class ScorePlot(ChartWidget):
    """Plots each classifier's share, with its interval, against its size. It picks a contender."""

    def __init__(self, appearance: Appearance) -> None:
        """The caller places `saving.button`."""
        name = "Plot: each classifier's share of the held-back rows, by its size"
        super().__init__(name, appearance)
        self._found: ClassifierComparison | None = None
        self._chosen, self._words = Contender.MODEL, PlotSheet()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumWidth(220)
        self.saving = PlotMenu(self, "comparison", self._sheet)

    @property
    def plan(self) -> ScoreLayout:
        """Where the points and names lie at the widget's present size."""
        assert self._found
        return ScoreLayout(self._found, self.size())

    def show_scores(
        self, found: ClassifierComparison, chosen: Contender, title: str, caption: str
    ) -> None:
        """Plot the scores and mark the `chosen` one. `title` and `caption` head a saved plot."""
        self._found, self._chosen, self._words = found, chosen, PlotSheet(title, caption)
        self.setAccessibleDescription(
            "\n".join(self._description(entry.who) for entry in found.entries)
        )
        self.update()

    def paint(self, chart: ChartPainter) -> None:
        if self._found:
            chosen = self._chosen if chart.on_screen else None
            ScoreLayout(self._found, chart.size).paint(chart, chosen)

    def item_at(self, point: QPointF) -> Contender | None:
        return self.plan.at(point) if self._found else None

    def tip_at(self, point: QPointF) -> str:
        who = self.item_at(point)
        return self._description(who) if who else ""

    def step(self, right: int, down: int) -> bool:
        self.picked.emit(
            list(Contender)[(list(Contender).index(self._chosen) + right + down) % len(Contender)]
        )
        return True

    def _description(self, who: Contender) -> str:
        assert self._found
        entry = self._found.entry(who)
        by_definition = who is Contender.MODEL and self._found.measure is Measure.FIDELITY
        figures = "100% by definition" if by_definition else share_text(entry.share)
        return f"{who}: {figures}. Size: {entry.size_text}."

    def _sheet(self) -> PlotSheet:
        key = (
            KeyEntry("The model and its tree", ORANGE, "dot"),
            KeyEntry("Readable classifiers", LIGHT.accent, "dot"),
            KeyEntry("The model's level", ORANGE, "dashes"),
        )
        return replace(self._words, key=key, size=_SAVED, paint=self.paint)
