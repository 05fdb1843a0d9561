"""The scales, painter and widget that every chart is built from.

A chart subclasses `ChartWidget` and paints its own marks with a `ChartPainter`. The same code then
paints it on the screen and in a saved picture.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QPolygonF,
)
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.figures import printable
from trepan_gui.kit.labels import plain_tip
from trepan_gui.kit.theme import DARK, NEAR, TIGHT, Theme, tint

Point = tuple[float, float]
Colour = str | QColor
Symbol = Literal["box", "line", "dashes", "dot", "diamond", "square", "star"]

SYMBOL_WIDTH = 14
ORANGE = "#e08a1e"
"""For what stands against the accent colour."""
DASHED, DOTTED = Qt.PenStyle.DashLine, Qt.PenStyle.DotLine

_ROLES = {colour: role for role, colour in asdict(DARK).items()}
_OUTLINES: dict[Symbol, Sequence[Point]] = {
    "diamond": ((0, -6), (4.8, 0), (0, 6), (-4.8, 0)),
    "square": ((-4, -4), (4, -4), (4, 4), (-4, 4)),
    "star": [
        (radius * math.sin(corner * math.pi / 5), -radius * math.cos(corner * math.pi / 5))
        for corner, radius in enumerate((7, 2.7) * 5)
    ],
}
_ARROWS = {
    Qt.Key.Key_Left.value: (-1, 0),
    Qt.Key.Key_Right.value: (1, 0),
    Qt.Key.Key_Up.value: (0, -1),
    Qt.Key.Key_Down.value: (0, 1),
}


@dataclass(frozen=True)
class Scale:
    """Maps the values from `low` to `high` onto the pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        # In halves, since the distance between two finite numbers may not be finite.
        span = self.high / 2 - self.low / 2 or 1
        return self.start + (self.end - self.start) * ((value / 2 - self.low / 2) / span)

    @property
    def length(self) -> float:
        """The pixels between its two ends."""
        return abs(self.end - self.start)

    def value_at(self, pixel: float) -> float:
        """Return the value that is drawn at this pixel."""
        return self.low + (pixel - self.start) / (self.end - self.start) * (self.high - self.low)

    def ticks(self, most: float) -> list[float]:
        """Return round values along the scale, with about `most` steps at most."""
        low, high, most = self.low, self.high, max(most, 2.5)
        least = high / most - low / most
        if not 1e-300 < least < 1e300:
            return [low, high]
        step, digits = round_step(least), -math.floor(math.log10(least))
        places = range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)
        return [round(place * step, digits) for place in places]


def round_step(least: float) -> float:
    """Return the smallest of 1, 2, 5, 10, 20 and so on, or their tenths, that reaches `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(digit * power for digit in (1, 2, 5, 10, 20) if digit * power >= least)


def percent_tick(share: float) -> str:
    """Return a share as an axis shows it, such as "12.5%"."""
    return f"{share * 100:g}%"


def translucent(colour: Colour, alpha: int) -> QColor:
    """Return the colour with an opacity from 0 to 255."""
    thinned = QColor(colour)
    thinned.setAlpha(alpha)
    return thinned


def in_theme(colour: Colour, theme: Theme) -> QColor:
    """Return a colour of the dark theme as `theme` has that role, and any other as it is."""
    colour = QColor(colour)
    return translucent(getattr(theme, _ROLES.get(colour.name(), ""), colour), colour.alpha())


class KeyEntry(NamedTuple):
    """A symbol in a chart's key, with what it stands for."""

    text: str
    colour: Colour
    symbol: Symbol = "box"


class ChartPainter:
    """Paints text, marks and axes in an area of `size`, starting in the painter's own font."""

    def __init__(
        self, painter: QPainter, size: QSize, theme: Theme, *, on_screen: bool = False
    ) -> None:
        """A chart shows its selection and handles only `on_screen`."""
        self.painter, self.theme, self.on_screen = painter, theme, on_screen
        self.size, self.width, self.height = size, size.width(), size.height()
        self.metrics = QFontMetricsF(painter.font())
        self.grid_colour = tint(theme.paper, theme.line, 0.7)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def set_font(self, font: QFont) -> None:
        """Write and measure in this font from now on."""
        self.painter.setFont(font)
        self.metrics = QFontMetricsF(font)

    def text_width(self, text: str) -> float:
        """Return the pixels that `write` needs for the whole text."""
        return self.metrics.horizontalAdvance(printable(text))

    def write(
        self,
        text: str,
        x: float,
        middle: float,
        colour: Colour,
        anchor: float = 0,
        room: float = 10_000,
        elide: Qt.TextElideMode = Qt.TextElideMode.ElideMiddle,
    ) -> None:
        """Write one line, shortened to `room`. `anchor` is the share that lies left of `x`."""
        metrics = self.metrics
        short = metrics.elidedText(printable(text), elide, room)
        length = metrics.horizontalAdvance(short)
        # By its baseline, or the taller letters of another script would push the line down.
        baseline = middle + round((metrics.ascent() - metrics.descent()) / 2)
        self.painter.setPen(QColor(colour))
        self.painter.drawText(
            QPointF(min(x - anchor * length, self.width - length), baseline), short
        )

    def box(self, left: float, top: float, width: float, height: float, colour: Colour) -> None:
        """Fill a rectangle."""
        self.painter.fillRect(QRectF(left, top, width, height), QColor(colour))

    def rounded_box(
        self, area: QRectF, radius: float, fill: Colour = "", rim: Colour = "", width: float = 1
    ) -> None:
        """Paint a rounded rectangle, with a fill, a rim of `width` pixels, or both."""
        self._set_inks(fill, rim, width)
        self.painter.drawRoundedRect(area, radius, radius)

    def disc(self, centre: Point, radius: float, fill: Colour, rim: Colour = "") -> None:
        """Paint a filled circle, with a rim if it is given a colour."""
        self._set_inks(fill, rim, 1.2)
        self.painter.drawEllipse(QPointF(*centre), radius, radius)

    def polygon(self, corners: Iterable[Point], fill: Colour, rim: Colour = "") -> None:
        """Fill the shape that these corners enclose, with a rim if it is given a colour."""
        self._set_inks(fill, rim, 1.2)
        self.painter.drawPolygon(_polygon(corners))

    def line(
        self,
        points: Iterable[Point],
        colour: Colour,
        width: float = 1,
        style: Qt.PenStyle = Qt.PenStyle.SolidLine,
    ) -> None:
        """Join the points with straight lines."""
        self.painter.setPen(QPen(QColor(colour), width, style))
        self.painter.drawPolyline(_polygon(points))

    def interval(self, start: Point, end: Point, colour: Colour, width: float = 1) -> None:
        """Paint a level or an upright error bar, with a cap at each end."""
        self.line([start, end], colour, width)
        across, down = (0, 3) if start[1] == end[1] else (3, 0)
        for x, y in (start, end):
            self.line([(x - across, y - down), (x + across, y + down)], colour, width)

    def stacked_bar(
        self, left: float, top: float, height: float, parts: Iterable[tuple[float, Colour]]
    ) -> None:
        """Paint `parts`, each a length and a colour, end to end."""
        for length, colour in parts:
            self.box(left, top, length, height, colour)
            left += length

    def symbol(self, symbol: Symbol, centre: Point, colour: Colour, scale: float = 1) -> None:
        """Paint the mark of a data point or of a key's entry."""
        x, y = centre
        if symbol == "box":
            self.rounded_box(QRectF(x - 5, y - 5, 10, 10), 2, colour)
        elif symbol == "dot":
            self.disc(centre, 3 * scale, colour, colour)
        elif symbol in _OUTLINES:
            corners = [(x + right * scale, y + down * scale) for right, down in _OUTLINES[symbol]]
            self.polygon(corners, colour if symbol == "star" else self.theme.paper, colour)
        else:
            ends = [(x - SYMBOL_WIDTH / 2 + 1, y), (x + SYMBOL_WIDTH / 2 - 1, y)]
            self.line(ends, colour, *((1.2, DASHED) if symbol == "dashes" else (2,)))

    def key_symbol(self, entry: KeyEntry, left: float, middle: float) -> None:
        """Paint a key entry's symbol from `left` on, in this theme's shade of its colour."""
        centre = left + SYMBOL_WIDTH / 2, middle
        self.symbol(entry.symbol, centre, in_theme(entry.colour, self.theme))

    def y_axis(
        self, x: Scale, y: Scale, ticks: Iterable[float], text: Callable[[float], str]
    ) -> None:
        """Paint a grid line across `x` at each tick, with its label at the left."""
        for tick in ticks:
            self.line([(x.start, y(tick)), (x.end, y(tick))], self.grid_colour)
            self.write(text(tick), x.start - TIGHT, y(tick), self.theme.muted, 1)

    def x_axis(
        self, x: Scale, bottom: float, ticks: Iterable[float], text: Callable[[float], str]
    ) -> None:
        """Paint a short mark under `bottom` at each tick, with its label below."""
        for tick in ticks:
            self.line([(x(tick), bottom), (x(tick), bottom + TIGHT)], self.theme.edge)
            self.write(text(tick), x(tick), bottom + 12, self.theme.muted, 0.5)

    def x_grid(
        self, x: Scale, bottom: float, ticks: Iterable[float], text: Callable[[float], str]
    ) -> None:
        """Paint a grid line down to `bottom` at each tick, with its label below."""
        for tick in ticks:
            colour = self.grid_colour if tick else self.theme.edge
            self.line([(x(tick), 0), (x(tick), bottom)], colour)
            self.write(text(tick), x(tick), bottom + 9, self.theme.muted, 0.5)

    def _set_inks(self, fill: Colour, rim: Colour, width: float) -> None:
        self.painter.setPen(QPen(QColor(rim), width) if rim else QPen(Qt.PenStyle.NoPen))
        self.painter.setBrush(QColor(fill) if fill else Qt.BrushStyle.NoBrush)


def _polygon(points: Iterable[Point]) -> QPolygonF:
    return QPolygonF([QPointF(*point) for point in points])


Paint = Callable[[ChartPainter], None]


class ChartWidget(QWidget):
    """The base of every chart: it turns Qt's events into the few questions below.

    A subclass gives `paint`, and any of the others. A `PlotMenu` adds Save and Copy.
    """

    picked = Signal(object)
    """The item that was clicked, or reached with an arrow key."""

    def __init__(self, name: str, appearance: Appearance) -> None:
        super().__init__()
        self.appearance = appearance
        self.is_dragging = False
        self._layers: dict[str, tuple[object, QPixmap]] = {}
        self.setAccessibleName(name)
        self.setMouseTracking(True)

    def paint(self, chart: ChartPainter) -> None:
        """Paint the whole chart, at the size and in the theme that `chart` has."""
        raise NotImplementedError

    def item_at(self, point: QPointF) -> object:
        """Return what a click at this point picks, or None."""

    def tip_at(self, point: QPointF) -> str:
        """Return the tooltip for this point, as plain text."""
        return ""

    def step(self, right: int, down: int) -> bool:
        """Act on an arrow key, and return whether it was of use here."""
        return False

    def can_drag(self, point: QPointF) -> bool:
        """Return whether a press at this point starts a drag."""
        return False

    def drag(self, point: QPointF, *, starting: bool) -> None:
        """Follow the pointer, from the press on."""

    def drop(self) -> None:
        """End a drag."""

    def cursor_at(self, point: QPointF) -> Qt.CursorShape:
        """Return the pointer's shape at this point: for a drag, for a click, or plain."""
        shapes = Qt.CursorShape
        if self.can_drag(point):
            return shapes.SizeHorCursor
        return shapes.ArrowCursor if self.item_at(point) is None else shapes.PointingHandCursor

    def paint_cached(self, chart: ChartPainter, paint: Paint, inputs: object) -> None:
        """Paint a slow layer. The screen reuses its pixels while `inputs` stay equal."""
        if not chart.on_screen:
            paint(chart)
            return
        name, ratio = paint.__name__, self.devicePixelRatioF()
        drawn = (inputs, chart.size, chart.theme, ratio)
        if name not in self._layers or self._layers[name][0] != drawn:
            pixmap = QPixmap(chart.size * ratio)
            pixmap.setDevicePixelRatio(ratio)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                painter.setFont(self.font())
                paint(ChartPainter(painter, chart.size, chart.theme, on_screen=True))
            self._layers[name] = drawn, pixmap
        chart.painter.drawPixmap(0, 0, self._layers[name][1])

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self.appearance.theme
        by_keyboard = self.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
        with QPainter(self) as painter:
            painter.setClipRect(event.rect())
            chart = ChartPainter(painter, self.size(), theme, on_screen=True)
            self.paint(chart)
            if self.hasFocus() and by_keyboard:
                ring = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
                chart.rounded_box(ring, 4, rim=tint(theme.paper, theme.accent, 0.6))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            tip = plain_tip(self.tip_at(QPointF(event.pos())))
            QToolTip.showText(event.globalPos(), tip or self.toolTip(), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if self.can_drag(event.position()):
            self.is_dragging = True
            self.drag(event.position(), starting=True)
        elif (item := self.item_at(event.position())) is not None:
            self.picked.emit(item)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.is_dragging:
            self.drag(event.position(), starting=False)
        else:
            self.setCursor(self.cursor_at(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.is_dragging:
            self.is_dragging = False
            self.drop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not (event.key() in _ARROWS and self.step(*_ARROWS[event.key()])):
            super().keyPressEvent(event)


class LineChart(ChartWidget):
    """A chart whose x axis counts something. A subclass sets the ranges and paints its lines."""

    SAVED_SIZE = QSize(720, 340)

    def __init__(self, name: str, appearance: Appearance) -> None:
        super().__init__(name, appearance)
        self.x_range = self.y_range = (0.0, 1.0)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return QSize(600, 480)

    def scales(self, size: QSize) -> tuple[Scale, Scale]:
        """Return the x and the y scale of a chart of this size."""
        bottom = size.height() - self.fontMetrics().height() - TIGHT
        return Scale(*self.x_range, 46, size.width() - NEAR), Scale(*self.y_range, bottom, 6)

    def paint_axes(
        self, chart: ChartPainter, y_text: Callable[[float], str], limits: Point = (0, math.inf)
    ) -> None:
        """Paint both axes and the grid, with no y tick beyond `limits`."""
        x, y = self.scales(chart.size)
        ticks = y.ticks(y.length / (24 if chart.on_screen else 32))
        chart.y_axis(x, y, (tick for tick in ticks if limits[0] <= tick <= limits[1]), y_text)
        chart.box(x.start, y.start, x.length, 1, chart.theme.edge)
        counts = x.ticks(min(x.length / 56, x.high - x.low))
        chart.x_axis(x, y.start, (tick for tick in counts if tick == int(tick)), "{:g}".format)


class KeyStrip(ChartWidget):
    """A chart's key on one line. Where it is narrow, the last entries are left out."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__("Key", appearance)
        self.keys: Sequence[KeyEntry] = ()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(self.fontMetrics().height() + 2)

    def show_keys(self, keys: Sequence[KeyEntry]) -> None:
        """Show these entries, and list them all in the tooltip."""
        self.keys, told = keys, "\n".join(key.text for key in keys)
        self.setAccessibleName(f"Key {told}".strip())
        self.setToolTip(plain_tip(told))
        self.update()

    def paint(self, chart: ChartPainter) -> None:
        left, middle, elide = 1.0, chart.height / 2, Qt.TextElideMode.ElideRight
        for place, key in enumerate(self.keys):
            start, length = left + SYMBOL_WIDTH + TIGHT, chart.text_width(key.text)
            if place and start + length > chart.width:
                break
            chart.key_symbol(key, left, middle)
            chart.write(key.text, start, middle, chart.theme.muted, 0, chart.width - start, elide)
            left = start + length + NEAR + 2
