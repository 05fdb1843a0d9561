"""A tree as a picture for a slide, with its legend and its caption."""

import math
import re
from dataclasses import dataclass

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, QSize, QSizeF
from PySide6.QtGui import (
    QColor,
    QImage,
    QImageWriter,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsScene

from trepan.tree.nodes import Tree
from trepan_gui.canvas.figures import FAMILIES, Figure, Shape, Type, paragraph, widest, wrapped
from trepan_gui.canvas.items import FigureItem, draw_tree
from trepan_gui.canvas.legend import legend
from trepan_gui.look.theme import APART, LIGHT, NEAR, WIDE
from trepan_gui.steps.result import Result

# QPainter draws nothing past this, and says nothing.
LONGEST_SIDE = 32_767
# 256 MB, past which Qt's own reader, like many others, refuses a picture.
MOST_PIXELS = 64_000_000
# Acrobat opens no page longer than 200 inches.
LONGEST_PAGE = 14_400

_CAPTION = Type(14)
_LEAST_WIDTH, _SLIDE_WIDTH = 420, 1000
_MOST_CLASSES = 24
_TITLE = "Decision tree"


@dataclass(frozen=True)
class Raster:
    image: QImage
    notice: str
    """Says so where the picture is smaller than was asked."""


class Picture:
    """A scene of its own in the light theme, whatever the window shows."""

    def __init__(self, tree: Tree, caption: str) -> None:
        self._caption = " ".join(wrapped(caption, _CAPTION, math.inf))
        self._scene = QGraphicsScene()
        drawn = draw_tree(self._scene, tree, LIGHT)
        width = max(drawn.width(), _LEAST_WIDTH)
        left, top = drawn.center().x() - width / 2, drawn.bottom() + APART + NEAR
        # On a slide a wide tree is shrunk, and its caption must still be read from the back row.
        scale = max(1, width / _SLIDE_WIDTH)
        room = width / scale
        lines = wrapped(caption, _CAPTION, room / 1.04)
        words = paragraph(0, 0, lines, _CAPTION, LIGHT.text)
        for figure in (
            Figure(room, 1, (Shape(0, 0, room, 1, LIGHT.line),)),
            Figure(widest(lines, _CAPTION), len(lines) * _CAPTION.line_height, tuple(words)),
            legend(tree, LIGHT, room, _MOST_CLASSES),
        ):
            item = FigureItem(figure, left, top)
            item.setScale(scale)
            self._scene.addItem(item)
            top += (figure.height + NEAR) * scale
        area = QRectF(left, drawn.top(), width, top - NEAR * scale - drawn.top())
        self._area = QRectF(area.adjusted(-WIDE, -WIDE, WIDE, WIDE).toAlignedRect())

    def raster(self, scale: float) -> Raster:
        width, height = self._area.width(), self._area.height()
        used = min(
            scale, LONGEST_SIDE / max(width, height), math.sqrt(MOST_PIXELS / (width * height))
        )
        size = QSize(int(width * used), int(height * used))
        image = QImage(size, QImage.Format.Format_RGB32)
        self._paint(image, QSizeF(size))
        # Slide programs then place it at the same size whatever the scale.
        image.setDotsPerMeterX(round(used * 96 / 0.0254))
        image.setDotsPerMeterY(image.dotsPerMeterX())
        notice = (
            f"The tree is too large for a picture at {scale:g}×, so it is whole at {used:.2f}×. "
            "SVG and PDF stay sharp at any size."
        )
        return Raster(image, notice if used < scale else "")

    def svg(self) -> bytes:
        buffer = _open_buffer()
        generator = QSvgGenerator()
        generator.setOutputDevice(buffer)
        generator.setResolution(96)
        generator.setSize(self._area.size().toSize())
        generator.setViewBox(QRectF(0, 0, self._area.width(), self._area.height()))
        generator.setTitle(_TITLE)
        generator.setDescription(self._caption)
        self._paint(generator, self._area.size())
        # No font is embedded, so the reader needs others to fall back on. The pattern cannot
        # match a user's text, in which every quotation mark is escaped.
        fallbacks = ", ".join((*FAMILIES, "sans-serif")).encode()
        return re.sub(rb'(font-family="[^"]*)"', rb"\1, " + fallbacks + b'"', _bytes(buffer))

    def pdf(self) -> bytes:
        longest = max(self._area.width(), self._area.height())
        points = (self._area.size() * min(72 / 96, LONGEST_PAGE / longest)).toSize()
        buffer = _open_buffer()
        writer = QPdfWriter(buffer)
        writer.setTitle(_TITLE)
        writer.setCreator("Trepan")
        writer.setPageSize(QPageSize(points, "", QPageSize.SizeMatchPolicy.ExactMatch))
        writer.setPageMargins(QMarginsF())
        self._paint(writer, QSizeF(writer.width(), writer.height()))
        return _bytes(buffer)

    def _paint(self, device: QPaintDevice, size: QSizeF) -> None:
        target = QRectF(0, 0, size.width(), size.height())
        with QPainter(device) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(target, QColor(LIGHT.paper))
            self._scene.render(painter, target, self._area)


def picture_raster(result: Result, scale: int) -> Raster:
    return Picture(result.tree, result.headline).raster(scale)


def picture_file(result: Result, suffix: str, scale: int) -> tuple[bytes, str]:
    """The content of a .png, .svg or .pdf file, and any notice about it."""
    picture = Picture(result.tree, result.headline)
    if suffix != ".png":
        return picture.svg() if suffix == ".svg" else picture.pdf(), ""
    raster = picture.raster(scale)
    buffer = _open_buffer()
    writer = QImageWriter(buffer, b"png")
    if not writer.write(raster.image):
        raise RuntimeError(writer.errorString())
    return _bytes(buffer), raster.notice


def _open_buffer() -> QBuffer:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    return buffer


def _bytes(buffer: QBuffer) -> bytes:
    return bytes(buffer.data().data())
