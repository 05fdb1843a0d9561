"""Save and Copy for any chart: its menu, and its picture with a title, a key and axis names."""

import re
import struct
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPointF, QRect, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QGuiApplication,
    QImage,
    QKeySequence,
    QPaintDevice,
    QPainter,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from trepan.errors import TrepanError
from trepan.export.saving import write_atomically
from trepan.progress import Progress
from trepan_gui.kit.appearance import icon
from trepan_gui.kit.chart import SYMBOL_WIDTH, ChartPainter, KeyEntry, Paint
from trepan_gui.kit.figures import PdfFile, svg_file
from trepan_gui.kit.files import FileChooser
from trepan_gui.kit.theme import APART, LIGHT, NEAR, TIGHT, WIDE

FORMATS = {".png": "PNG picture", ".svg": "SVG drawing", ".pdf": "PDF document"}
_LEAST_WIDTH = 420
_CENTRED = Qt.AlignmentFlag.AlignCenter

_HOVER_EVENTS = (
    *(QEvent.Type.Enter, QEvent.Type.Leave, QEvent.Type.FocusIn, QEvent.Type.FocusOut),
    QEvent.Type.Resize,
)


class Pixels(NamedTuple):
    """An RGB image that the worker can pack as PNG, where Qt's own writer may not go."""

    data: bytes
    """Three bytes a pixel, in lines that may be padded."""
    width: int
    height: int
    dots_per_metre: int

    def png(self) -> bytes:
        """Return the content of a PNG file, with the image's resolution."""
        starts = range(0, len(self.data), len(self.data) // self.height)
        lines = b"".join(b"\0" + self.data[start : start + 3 * self.width] for start in starts)
        chunks = (
            b"IHDR" + struct.pack(">IIBBBBB", self.width, self.height, 8, 2, 0, 0, 0),
            b"pHYs" + struct.pack(">IIB", self.dots_per_metre, self.dots_per_metre, 1),
            b"IDAT" + zlib.compress(lines),
            b"IEND",
        )
        return b"\x89PNG\r\n\x1a\n" + b"".join(
            struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
            for chunk in chunks
        )


@dataclass(frozen=True)
class PlotSheet:
    """A chart to save, with the words that it needs to make sense alone."""

    title: str = ""
    """In place of the chart's name."""
    caption: str = ""
    x_name: str = ""
    y_name: str = ""
    key: Sequence[KeyEntry] = ()
    size: QSize | None = None
    """Of the chart alone."""
    paint: Paint | None = None
    """Paints the chart afresh, in the light theme."""


class PlotPicture:
    """Lays out a sheet in the pixels and the font of the chart's widget, for any format."""

    def __init__(self, sheet: PlotSheet, widget: QWidget) -> None:
        assert sheet.paint
        assert sheet.size
        self._sheet, self._paint_chart = sheet, sheet.paint
        self._font, self._dpi = widget.font(), widget.logicalDpiY()
        line = QFontMetrics(self._font).height()
        chart = sheet.size
        left = WIDE + (line + TIGHT if sheet.y_name else 0)
        self._right = max(left + chart.width(), _LEAST_WIDTH)
        self._parts: list[Paint] = []
        self._top = WIDE - NEAR

        title = QFont(self._font)
        title.setWeight(QFont.Weight.DemiBold)
        title.setPointSizeF(title.pointSizeF() * 1.2)
        self._write(sheet.title, title, LIGHT.text)
        self._write(sheet.caption, self._font, LIGHT.muted)
        self._chart = QRect(left, self._top + NEAR, chart.width(), chart.height())
        self._top = self._chart.bottom() + NEAR + (line + TIGHT if sheet.x_name else 0)
        self._write_key(sheet.key)
        self._size = QSize(self._right + WIDE, self._top + APART)

    def image(self, scale: int) -> QImage:
        """Return the picture as an image, with `scale` pixels for each on the screen."""
        image = QImage(self._size * scale, QImage.Format.Format_RGB32)
        self._paint(image, scale)
        # Slide programs then place it at the same size whatever the scale.
        image.setDotsPerMeterX(round(scale * self._dpi / 0.0254))
        image.setDotsPerMeterY(image.dotsPerMeterX())
        return image

    def file(self, suffix: str, scale: int) -> bytes | Pixels:
        """Return the content of an .svg or .pdf file, or a .png's pixels for the worker."""
        if suffix == ".png":
            image = self.image(scale).convertToFormat(QImage.Format.Format_RGB888)
            return Pixels(bytes(image.bits()), image.width(), image.height(), image.dotsPerMeterX())
        title, size = self._sheet.title, self._size
        if suffix == ".svg":
            caption, version = self._sheet.caption, QSvgGenerator.SvgVersion.Svg11
            return svg_file(size, self._paint, title, caption, dpi=self._dpi, version=version)
        pdf = PdfFile(title, (QSizeF(size) * 72 / self._dpi).toSize(), self._dpi)
        self._paint(pdf.writer)
        return pdf.content

    def _write_key(self, keys: Sequence[KeyEntry]) -> None:
        """Short entries share a line."""
        metrics, left = QFontMetrics(self._font), self._right
        for key in keys:
            width = SYMBOL_WIDTH + NEAR + round(metrics.horizontalAdvance(key.text) * 1.05) + 2
            if left + width <= self._right:
                self._top -= metrics.height() + 2
            else:
                left = WIDE
            middle = self._top + metrics.height() / 2
            self._parts.append(
                partial(ChartPainter.key_symbol, entry=key, left=left, middle=middle)
            )
            self._write(key.text or "–", self._font, LIGHT.text, left + SYMBOL_WIDTH + NEAR)
            left += width + APART

    def _write(self, text: str, font: QFont, colour: str, left: int = WIDE) -> None:
        metrics = QFontMetrics(font)
        # The slack is for a reader of the SVG who has a wider font.
        for line in _wrapped(text, metrics, (self._right - left) / 1.05):
            start = QPointF(left, self._top + metrics.ascent())
            self._parts.append(partial(_paint_line, start, line, font, colour))
            self._top += metrics.height() + 2

    def _paint(self, device: QPaintDevice, scale: int = 1) -> None:
        sheet, chart = self._sheet, self._chart
        metrics = QFontMetrics(self._font)
        with QPainter(device) as painter:
            painter.scale(scale, scale)
            page = ChartPainter(painter, self._size, LIGHT)
            painter.fillRect(0, 0, self._size.width(), self._size.height(), QColor(LIGHT.paper))
            for part in self._parts:
                part(page)
            painter.setFont(self._font)
            painter.setPen(QColor(LIGHT.muted))
            for name, length, start, turn in (
                (sheet.x_name, chart.width(), (chart.left(), chart.bottom() + TIGHT), 0),
                (sheet.y_name, chart.height(), (WIDE, chart.bottom()), -90),
            ):
                painter.save()
                painter.translate(*start)
                painter.rotate(turn)
                short = metrics.elidedText(
                    " ".join(name.split()), Qt.TextElideMode.ElideMiddle, length
                )
                painter.drawText(QRect(0, 0, length, metrics.height()), _CENTRED, short)
                painter.restore()
            painter.translate(chart.topLeft())
            self._paint_chart(ChartPainter(painter, chart.size(), LIGHT))


def _paint_line(start: QPointF, line: str, font: QFont, colour: str, page: ChartPainter) -> None:
    page.painter.setFont(font)
    page.painter.setPen(QColor(colour))
    page.painter.drawText(start, line)


def _wrapped(text: str, metrics: QFontMetrics, width: float) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and metrics.horizontalAdvance(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
            continue
        lines.append("")
        for letter in word:
            if lines[-1] and metrics.horizontalAdvance(lines[-1] + letter) > width:
                lines.append("")
            lines[-1] += letter
    return lines


class PlotSaver(QObject):
    """Saves and copies the charts of one window, which find it among the window's children."""

    def __init__(
        self,
        window: QWidget,
        chooser: FileChooser,
        tell: Callable[[str], None],
        run: Callable[[Callable[[Progress], str]], None],
    ) -> None:
        """`run` does a saving on the worker, and shows its news or its error."""
        super().__init__(window)
        self._chooser, self._tell, self._run = chooser, tell, run

    def copy(self, picture: PlotPicture) -> None:
        """Put the picture on the clipboard, at the preferred scale."""
        QGuiApplication.clipboard().setImage(picture.image(self._chooser.preferences.png_scale))
        self._tell("Copied the plot.")

    def ask_to_save(self, name: str, save: Callable[[Path], None]) -> None:
        """Ask for a file, suggesting one named after `name`, and pass it to `save`."""
        stem = "-".join(re.findall(r"\w+", name.lower()))[:60] or "plot"
        self._chooser.ask_to_save("Save the plot", stem, FORMATS, save)

    def save(self, picture: PlotPicture, path: Path) -> None:
        """Draw the picture in the format of the path's ending, and write it on the worker."""
        suffix, scale = path.suffix.lower(), self._chooser.preferences.png_scale
        # Drawn here, since no Qt object may live on the worker.
        content = picture.file(suffix, scale) if suffix in FORMATS else None

        def work(progress: Progress) -> str:
            if content is None:
                raise TrepanError(
                    f'A plot cannot be saved as "{suffix}". End its name in .png, .svg or .pdf.'
                )
            progress(f"Saving {path.name}", None)
            write_atomically(path, content if isinstance(content, bytes) else content.png())
            return f"Saved {path.name}."

        self._run(work)


class PlotMenu(QObject):
    """Gives a chart Save and Copy: a context menu, a button, and a place in the tab order."""

    def __init__(
        self, widget: QWidget, name: str, sheet: Callable[[], PlotSheet], *, in_corner: bool = False
    ) -> None:
        """`sheet` is asked at each saving for the chart and the words around it.

        A button `in_corner` shows under the pointer or the focus. Any other, the caller places.
        """
        super().__init__(widget)
        self._widget, self._name, self._sheet = widget, name, sheet
        self.save = widget.addAction("&Save plot…", self._ask_to_save)
        self.copy = widget.addAction("&Copy plot", self._copy)
        self.copy.setShortcuts(QKeySequence.StandardKey.Copy)
        self.copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        if widget.focusPolicy() == Qt.FocusPolicy.NoFocus:
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)

        self.button = QToolButton(widget)
        self.button.setAccessibleName(f"Save or copy the plot: {name}")
        self.button.setToolTip("Save this plot as PNG, SVG or PDF, or copy it")
        self.button.setCursor(Qt.CursorShape.ArrowCursor)
        self.button.clicked.connect(self._open)
        self.button.installEventFilter(self)
        if in_corner:
            self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.button.setIconSize(QSize(14, 14))
            self.button.setStyleSheet(
                "QToolButton { background: palette(base); border-color: palette(mid);"
                " padding: 1px }"
            )
            self.button.hide()
            widget.installEventFilter(self)

    def save_as(self, path: Path) -> None:
        """Save the chart as it is now, in the format of the path's ending."""
        self._saver().save(self.picture(), path)

    def picture(self) -> PlotPicture:
        """Return the chart as it is now, laid out with its title, caption and key."""
        sheet = self._sheet()
        return PlotPicture(replace(sheet, title=sheet.title or self._name), self._widget)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind in (QEvent.Type.Polish, QEvent.Type.PaletteChange) and watched is self.button:
            ink = self.button.palette().placeholderText().color().name()
            self.button.setIcon(icon("save", ink, ink))
        elif kind in _HOVER_EVENTS and watched is self._widget:
            widget = self._widget
            by_keyboard = widget.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
            self.button.adjustSize()
            self.button.move(widget.width() - self.button.width(), 0)
            self.button.setVisible(widget.underMouse() or (widget.hasFocus() and by_keyboard))
        return False

    def _open(self) -> None:
        menu = QMenu(self._widget)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions([self.save, self.copy])
        menu.popup(self.button.mapToGlobal(self.button.rect().bottomLeft()))

    def _ask_to_save(self) -> None:
        self._saver().ask_to_save(self._sheet().title or self._name, self.save_as)

    def _copy(self) -> None:
        self._saver().copy(self.picture())

    def _saver(self) -> PlotSaver:
        top = self._widget
        while parent := top.parentWidget():
            top = parent
        saver = top.findChild(PlotSaver)
        assert saver
        return saver
