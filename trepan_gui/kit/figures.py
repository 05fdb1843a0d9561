"""Text and shapes of a known size, painted alike on the screen and in SVG and PDF files."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFont,
    QFontDatabase,
    QFontMetricsF,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
    QPen,
    QTextLayout,
    QTextOption,
)
from PySide6.QtSvg import QSvgGenerator

# These share their letter widths, so an SVG fits its boxes on whichever one the reader has.
FAMILIES = ("Arial", "Liberation Sans", "Helvetica")
# An SVG is drawn in the reader's font, which may run a little wider.
SLACK = 1.04
# XML cannot hold most of these, and no font draws them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


class TextStyle(NamedTuple):
    """A font's size and weight."""

    pixels: int
    bold: bool = False

    @property
    def line_height(self) -> int:
        """The pixels from one line to the next."""
        return round(self.pixels * 1.3)


@cache
def font_for(style: TextStyle) -> QFont:
    """Return the font for a style, whose widths do not change with the zoom."""
    font = QFont()
    for family in FAMILIES:
        if QFontDatabase.hasFamily(family):
            font.setFamily(family)
            break
    font.setPixelSize(style.pixels)
    font.setBold(style.bold)
    # Hinted letters change width with the zoom, and would leave their boxes.
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return font


@lru_cache(maxsize=1000)
def _pen(colour: str | None, width: float = 1, *, dashed: bool = False) -> QPen:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    return QPen(QColor(colour), width, style) if colour else QPen(Qt.PenStyle.NoPen)


@lru_cache(maxsize=1000)
def _brush(colour: str | None) -> QBrush:
    return QBrush(QColor(colour)) if colour else QBrush()


@lru_cache(maxsize=20_000)
def text_width(text: str, style: TextStyle) -> float:
    """Return the pixels that a line of text takes."""
    return QFontMetricsF(font_for(style)).horizontalAdvance(text)


def printable(text: str) -> str:
    """Return the text on one line, with a replacement sign for each character that has no shape."""
    return _UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def unbroken(text: str) -> str:
    """Return the text with each sign tied to its threshold, and to a short word before it."""
    return re.sub(r"(?<!\S{17}) (?=[≤>] )|(?<= [≤>]) ", "\xa0", text)


@lru_cache(maxsize=20_000)
def wrapped(text: str, style: TextStyle, width: float) -> tuple[str, ...]:
    """Return every character of the text, in lines no wider than `width`."""
    text = printable(text)
    if text_width(text, style) <= width:
        return (text,)
    layout = laid_out(unbroken(text), font_for(style), width)
    # Qt counts in UTF-16, where an emoji takes two places.
    units = text.encode("utf-16-le")
    return tuple(
        units[2 * line.textStart() :][: 2 * line.textLength()].decode("utf-16-le").rstrip(" ")
        for line in map(layout.lineAt, range(layout.lineCount()))
    )


def laid_out(
    text: str, font: QFont, width: float, side: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft
) -> QTextLayout:
    """Return the text broken into lines no wider than `width`, to measure or to draw."""
    layout, option = QTextLayout(text.replace("\n", "\u2028"), font), QTextOption(side)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.setCacheEnabled(True)
    layout.beginLayout()
    top = 0.0
    while (line := layout.createLine()).isValid():
        line.setLineWidth(max(width, 1))
        line.setPosition(QPointF(0, top))
        top += line.height()
    layout.endLayout()
    return layout


def widest(lines: Iterable[str], style: TextStyle) -> float:
    """Return the width of the widest line."""
    return max((text_width(line, style) for line in lines), default=0)


class Text(NamedTuple):
    """One line of text at a place."""

    left: float
    top: float
    text: str
    style: TextStyle
    colour: str

    def paint(self, painter: QPainter) -> None:
        """Draw the text in its own font and colour, which stay set on the painter."""
        painter.setFont(font_for(self.style))
        painter.setPen(_pen(self.colour))
        baseline = self.top + self.style.line_height / 2 + self.style.pixels * 0.35
        painter.drawText(QPointF(self.left, baseline), self.text)

    def as_bar(self) -> QRectF:
        """Return the rectangle that stands for the text where it is too small to read."""
        height = self.style.line_height
        return QRectF(
            self.left, self.top + height * 0.3, text_width(self.text, self.style), height * 0.4
        )


class Shape(NamedTuple):
    """A rectangle, which may be rounded, filled and bordered."""

    left: float
    top: float
    width: float
    height: float
    fill: str | None
    radius: float = 0
    border: str | None = None
    border_width: float = 1
    dashed: bool = False

    def paint(self, painter: QPainter) -> None:
        """Draw the rectangle with its own brush and pen, which stay set on the painter."""
        painter.setBrush(_brush(self.fill))
        painter.setPen(_pen(self.border, self.border_width, dashed=self.dashed))
        area = QRectF(self.left, self.top, self.width, self.height)
        painter.drawRoundedRect(area, self.radius, self.radius)


class Stroke(NamedTuple):
    """A line through some points, such as a tick."""

    points: tuple[tuple[float, float], ...]
    colour: str
    width: float

    def paint(self, painter: QPainter) -> None:
        """Draw the line, with round ends and corners."""
        pen = QPen(QColor(self.colour), self.width, c=Qt.PenCapStyle.RoundCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        painter.setPen(pen)
        painter.drawPolyline([QPointF(x, y) for x, y in self.points])


Mark = Text | Shape | Stroke


@dataclass(frozen=True)
class Figure:
    """Marks that are painted together, in an area of a known size."""

    width: float
    height: float
    marks: tuple[Mark, ...]

    def paint(self, painter: QPainter) -> None:
        """Paint the marks in order, from the painter's origin."""
        for mark in self.marks:
            mark.paint(painter)

    def paint_at(self, painter: QPainter, left: float, top: float, scale: float = 1) -> None:
        """Paint the marks from this corner at this scale, and leave the painter as it was."""
        painter.save()
        painter.translate(left, top)
        painter.scale(scale, scale)
        self.paint(painter)
        painter.restore()

    def moved(self, right: float, down: float) -> list[Mark]:
        """Return its marks, shifted by these pixels, to be part of another figure."""
        return [
            mark._replace(points=tuple((x + right, y + down) for x, y in mark.points))
            if isinstance(mark, Stroke)
            else mark._replace(left=mark.left + right, top=mark.top + down)
            for mark in self.marks
        ]


def paragraph(
    left: float, top: float, lines: Iterable[str], style: TextStyle, ink: str
) -> list[Text]:
    """Return the lines as marks, one under the other."""
    return [
        Text(left, top + row * style.line_height, line, style, ink)
        for row, line in enumerate(lines)
    ]


def lacks_a_font(text: str) -> bool:
    """Return whether some letter is in no installed font, and would be drawn as a box."""
    layout = QTextLayout(_UNPRINTABLE.sub("", text), font_for(TextStyle(12)))
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    return any(0 in run.glyphIndexes() for run in layout.glyphRuns())


def svg_file(
    size: QSize,
    paint: Callable[[QPaintDevice], None],
    title: str = "",
    description: str = "",
    *,
    dpi: int = 96,
    version: QSvgGenerator.SvgVersion = QSvgGenerator.SvgVersion.SvgTiny12,
) -> bytes:
    """Return what `paint` draws as the content of an SVG file."""
    buffer, generator = QBuffer(), QSvgGenerator(version)
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    generator.setOutputDevice(buffer)
    generator.setResolution(dpi)
    generator.setSize(size)
    generator.setViewBox(QRectF(0, 0, size.width(), size.height()))
    generator.setTitle(title)
    generator.setDescription(description)
    paint(generator)
    # XML has no way to hold a control character.
    content = re.sub(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", b"", bytes(buffer.data().data()))
    # No font is embedded, so the reader needs others to fall back on. The pattern cannot
    # match a user's text, in which every quotation mark is escaped.
    fallbacks = ", ".join((*FAMILIES, "sans-serif")).encode()
    return re.sub(rb'(font-family="[^"]*)"', rb"\1, " + fallbacks + b'"', content)


class PdfFile:
    """A PDF in memory, on pages without margins. Paint on `writer`, and then take `content`."""

    def __init__(self, title: str, page: QPageSize | QSize, dpi: int = 1200) -> None:
        """A `page` that is a plain size is in points."""
        self._buffer = QBuffer()
        self._buffer.open(QIODevice.OpenModeFlag.WriteOnly)
        self.writer = QPdfWriter(self._buffer)
        self.writer.setTitle(title)
        self.writer.setCreator("Trepan")
        self.writer.setResolution(dpi)
        exact = QPageSize.SizeMatchPolicy.ExactMatch
        self.writer.setPageSize(QPageSize(page, "", exact) if isinstance(page, QSize) else page)
        self.writer.setPageMargins(QMarginsF())

    @property
    def content(self) -> bytes:
        """The file's bytes, which are whole once the painting has ended."""
        return bytes(self._buffer.data().data())
