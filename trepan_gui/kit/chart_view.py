"""Draws a `trepan.charts.Chart`, alike on the screen, in a saved picture and in the report."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from PySide6.QtCore import QPointF, QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent

from trepan.charts import Chart, Curves, Ink, Plot
from trepan.tree.conditions import value_text
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.chart import (
    DASHED,
    ORANGE,
    ChartPainter,
    ChartWidget,
    Point,
    Scale,
    percent_tick,
)
from trepan_gui.kit.figures import SLACK, TextStyle, font_for, text_width
from trepan_gui.kit.graph_view import Spot, graph_height, item_in, item_text, paint_graph
from trepan_gui.kit.plot_saving import PlotSheet
from trepan_gui.kit.theme import APART, NEAR, TIGHT, Theme, tint

_STYLE = TextStyle(12)
_LINE, _BAR, _PLOT, _TICK_ROOM = 18, 22, 220, 40
_CURVES = _PLOT + 4 * _LINE + APART
_SAVED_WIDTH, _SAVED_GRAPH_WIDTH, _WIDEST_KEY = 680, 900, 400
_ALL = slice(None)


class ChartView(ChartWidget):
    """Shows a result's bars, and its curves or plot, or its graph.

    It picks a bar or an arrow by its position, and a graph's bar as a `Spot`.
    """

    mark_dragged = Signal(float)
    """The x to which the user has dragged the plot's mark."""
    mark_stepped = Signal(int)
    """1 for the Right key, and -1 for Left."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("Plot", appearance)
        self.chart = Chart("", "", "")
        self.chosen: int | Spot | None = None
        self.has_handle = False
        """Whether the user may move the plot's mark."""

    def show_chart(self, chart: Chart) -> None:
        """Draw this chart, and take the height that it needs."""
        self.chart = chart
        self.setAccessibleName(f"Plot: {chart.title}")
        self.setAccessibleDescription(" ".join(map(chart.bar_text, chart.bars)) or chart.sentence)
        self.setFixedHeight(chart_height(chart, self.width()))
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setFixedHeight(chart_height(self.chart, self.width()))

    def sheet(self) -> PlotSheet:
        """Return the chart as a plot to save, under its title and sentence."""
        result = self.chart
        width = _SAVED_GRAPH_WIDTH if result.graph else _SAVED_WIDTH
        size, paint = QSize(width, chart_height(result, width)), partial(paint_result, result)
        return PlotSheet(result.title, f"{result.sentence} {result.source}", size=size, paint=paint)

    def paint(self, chart: ChartPainter) -> None:
        paint_result(self.chart, chart, self.chosen)

    def item_at(self, point: QPointF) -> int | Spot | None:
        if self.chart.graph:
            return item_in(self.chart.graph, self.size(), point)
        place = int((point.y() - _height_above(self.chart)) // _BAR)
        return place if 0 <= place < len(self.chart.bars) else None

    def tip_at(self, point: QPointF) -> str:
        place = self.item_at(point)
        if graph := self.chart.graph:
            return item_text(graph, place)
        return self.chart.bar_text(self.chart.bars[place]) if isinstance(place, int) else ""

    def cursor_at(self, point: QPointF) -> Qt.CursorShape:
        is_live = self.has_handle or self.focusPolicy() == Qt.FocusPolicy.StrongFocus
        return super().cursor_at(point) if is_live else Qt.CursorShape.ArrowCursor

    def can_drag(self, point: QPointF) -> bool:
        return self.has_handle

    def drag(self, point: QPointF, *, starting: bool) -> None:
        if self.has_handle and self.chart.plot:
            x, _ = plot_scales(self.chart, self.chart.plot, self.width())
            self.mark_dragged.emit(x.value_at(point.x()))

    def step(self, right: int, down: int) -> bool:
        if self.has_handle and right:
            self.mark_stepped.emit(right)
            return True
        if not (isinstance(self.chosen, int) and down and self.chart.bars):
            return False
        self.picked.emit((self.chosen + down) % len(self.chart.bars))
        return True


def chart_height(result: Chart, width: int) -> int:
    """Return the pixels that a result's drawing takes at this width, with its axes and key."""
    if result.graph:
        return graph_height(result.graph, width)
    bars = _BAR * len(result.bars) + _LINE * (2 + bool(result.key)) + TIGHT if result.bars else 0
    return _height_above(result) + bars


def _height_above(result: Chart) -> int:
    return _CURVES if result.curves or result.plot else 0


def paint_result(
    result: Chart, chart: ChartPainter, chosen: int | Spot | None = None, shown: slice = _ALL
) -> None:
    """Paint a result's curves or plot above its `shown` bars, and shade the `chosen` bar's line."""
    chart.painter.save()
    chart.set_font(font_for(_STYLE))
    if result.graph:
        paint_graph(result.graph, chart, chosen)
    elif result.curves:
        _paint_curves(result, result.curves, chart)
    elif result.plot:
        _paint_plot(result, result.plot, chart)
    chart.painter.translate(0, _height_above(result))
    if result.bars:
        _paint_bars(result, chart, chosen, shown)
    chart.painter.restore()


def _paint_bars(result: Chart, chart: ChartPainter, chosen: object, shown: slice) -> None:
    bars, width, theme = result.bars, chart.width, chart.theme
    colours = _inks(theme, 0.7, 0.85)
    left = min(_widest(bar.label for bar in bars), width * 0.36) + APART
    right = width - min(_widest(bar.figure for bar in bars), width * 0.45) - APART
    ends = [end for bar in bars for end in (bar.start, bar.end, *(bar.interval or ()))]
    x = Scale(min(0, *ends), max(0.01 if result.in_percent else 1, *ends), left, right)
    if result.is_amount and min(ends) < max(ends):
        x = Scale(min(ends), max(ends), left, right)
    room = max(50, _widest(_amount(result, tick) for tick in x.ticks(10) or [0]) + APART)
    bottom = _BAR * len(bars[shown])
    if isinstance(chosen, int):
        chart.box(0, _BAR * chosen, width, _BAR, tint(theme.paper, theme.accent, 0.12))
    chart.x_grid(x, bottom, x.ticks((right - left) / room), partial(_amount, result))
    for place, bar in enumerate(bars[shown]):
        middle = _BAR * (place + 0.5)
        chart.write(bar.label, TIGHT, middle, theme.text, room=left - NEAR - TIGHT)
        chart.write(bar.figure, width - TIGHT, middle, theme.muted, 1, width - right - NEAR)
        start, end = sorted((x(bar.start), x(bar.end)))
        if result.is_amount and bar.start == bar.end:
            chart.disc((start, middle), 5, colours[bar.ink])
        else:
            chart.box(start, middle - 6, max(end - start, 1), 12, colours[bar.ink])
        if bar.interval:
            first, last = map(x, bar.interval)
            chart.interval((first, middle), (last, middle), theme.text)
    chart.write(result.axis, width / 2, bottom + 1.5 * _LINE, theme.muted, 0.5, width)
    key = [(colours[ink], 10, text) for ink, text in result.key]
    _paint_key(chart, key, bottom + 2.5 * _LINE + TIGHT)


def _paint_curves(result: Chart, curves: Curves, chart: ChartPainter) -> None:
    theme, width, top = chart.theme, chart.width, _LINE + NEAR
    values, bottom = [point[0] for point in curves.points], top + _PLOT
    lows, highs = ([y + side * error for _, y, error in curves.points] for side in (-1, 1))
    lowest, highest = min(*lows, *map(min, curves.singles)), max(*highs, *map(max, curves.singles))
    if result.is_amount:
        spare = (highest - lowest) / 20 or abs(highest) / 20 or 1
        y = Scale(lowest - spare, highest + spare, bottom, top)
    else:
        lows, highs = [max(0, low) for low in lows], [min(1, high) for high in highs]
        y = Scale(0, min(1, 1.05 * max(0.01, highest)), bottom, top)
    first, last = min((values[0], *curves.thresholds)), max((values[-1], *curves.thresholds))
    ticks = y.ticks(8 if result.is_amount else 5)
    left = max(_TICK_ROOM, _widest(_amount(result, tick) for tick in ticks or [0]) + NEAR)
    x = Scale(first, last, left, width - APART)

    def points(scores: Sequence[float]) -> list[Point]:
        return [(x(value), y(score)) for value, score in zip(values, scores, strict=True)]

    _paint_axes(result, chart, (x, y), ticks, curves.x_name, value_text)
    faint = tint(theme.paper, theme.edge, 0.7)
    for scores in curves.singles:
        chart.line(points(scores), faint, 0.7)
    chart.polygon([*points(lows), *reversed(points(highs))], tint(theme.paper, theme.accent, 0.3))
    chart.line(points([point[1] for point in curves.points]), theme.accent, 2.2)
    free = 0.0
    for threshold in curves.thresholds:
        at, text = x(threshold), value_text(threshold)
        chart.line([(at, top), (at, bottom)], theme.warning, 1.2, DASHED)
        if free <= at <= width - (room := chart.text_width(text) + NEAR):
            chart.box(at + 1, top + 1, room - 2, _LINE - 2, theme.paper)
            chart.write(text, at + TIGHT, top + _LINE / 2, theme.warning)
            free = at + room
    key = [(theme.accent, 3, "Average"), (faint, 1, f"{len(curves.singles)} single rows")]
    if curves.thresholds:
        key.append((theme.warning, 1, "The tree's thresholds"))
    _paint_key(chart, key, bottom + APART + 2 * _LINE)


def plot_scales(result: Chart, plot: Plot, width: int) -> tuple[Scale, Scale]:
    """Return the x and the y scale of a result's plot that is drawn `width` pixels wide."""
    xs = [x for each in plot.series for x, _ in each.points] + ([plot.mark[0]] if plot.mark else [])
    ys = [y for each in plot.series for _, y in each.points]
    ys += [end for each in plot.series for ends in each.intervals for end in ends]
    if not result.is_amount:
        ys.append(0)
    if plot.x_in_percent and plot.mark:
        xs += 0, 1  # So that the axis stands still while the mark moves.
    if plot.diagonal:
        xs = ys = xs + ys
    y = Scale(min(ys), max(ys), _LINE + NEAR + _PLOT, _LINE + NEAR)
    left = max(_TICK_ROOM, _widest(_amount(result, tick) for tick in y.ticks(8) or [0]) + NEAR)
    return Scale(min(xs), max(xs), left, width - APART), y


def _paint_plot(result: Chart, plot: Plot, chart: ChartPainter) -> None:
    theme, inks = chart.theme, _inks(chart.theme, 1, 1)
    x, y = plot_scales(result, plot, chart.width)
    x_text = percent_tick if plot.x_in_percent else _number
    _paint_axes(result, chart, (x, y), y.ticks(8), plot.x_name, x_text)
    key = [(inks[each.ink], 3 if each.is_line else 8, each.name) for each in plot.series]
    key = [entry for entry in key if entry[2]]
    if plot.diagonal:
        chart.line([(x.start, y.start), (x.end, y.end)], theme.muted, 1, DASHED)
        key.append((theme.muted, 1, plot.diagonal))
    for each in reversed(plot.series):
        points, colour = [(x(across), y(up)) for across, up in each.points], inks[each.ink]
        for (across, _), (low, high) in zip(points, each.intervals, strict=False):
            chart.interval((across, y(low)), (across, y(high)), colour)
        if each.is_line and len(points) > 1:
            chart.line(points, colour, 2)
        else:
            for point in points:
                chart.disc(point, 3.5, colour)
    if plot.mark:
        at, text = x(plot.mark[0]), plot.mark[1]
        chart.line([(at, y.end), (at, y.start)], theme.text, 1.5)
        chart.disc((at, y.end), 5, theme.paper, theme.text)
        length = chart.text_width(text)
        at += NEAR if at < x.end - length - APART else -NEAR - length
        chart.box(at - 2, y.end + TIGHT, length + 4, _LINE, theme.paper)
        chart.write(text, at, y.end + TIGHT + _LINE / 2, theme.text)
    _paint_key(chart, key, y.start + APART + 2 * _LINE)


def _paint_axes(
    result: Chart,
    chart: ChartPainter,
    scales: tuple[Scale, Scale],
    y_ticks: Iterable[float],
    x_name: str,
    x_text: Callable[[float], str],
) -> None:
    (x, y), muted, width = scales, chart.theme.muted, chart.width
    chart.write(result.axis, 0, _LINE / 2, muted, room=width - 2 * APART)
    chart.y_axis(x, y, y_ticks, partial(_amount, result))
    room = _widest(map(x_text, x.ticks(10) or [x.high])) + 2 * APART
    chart.x_axis(x, y.start, x.ticks(width / max(room, 60)), x_text)
    chart.write(x_name, width / 2, y.start + 12 + _LINE, muted, 0.5, width)


def _inks(theme: Theme, main: float, opposite: float) -> dict[Ink, str]:
    return {
        Ink.MAIN: tint(theme.paper, theme.accent, main),
        Ink.OPPOSITE: tint(theme.paper, ORANGE, opposite),
        Ink.QUIET: theme.edge,
    }


def _paint_key(chart: ChartPainter, entries: Iterable[tuple[str, int, str]], middle: float) -> None:
    left: float = TIGHT
    for colour, height, text in entries:
        chart.box(left, middle - height / 2, 12, height, colour)
        chart.write(text, left + 18, middle, chart.theme.muted, room=_WIDEST_KEY)
        left += 18 + chart.text_width(text) + APART


def _amount(result: Chart, tick: float) -> str:
    return percent_tick(tick).replace("-", "−") if result.in_percent else _number(tick)


def _number(tick: float) -> str:
    return f"{tick:,.12g}".replace("-", "−")


def _widest(texts: Iterable[str]) -> float:
    return max(text_width(text, _STYLE) for text in texts) * SLACK
