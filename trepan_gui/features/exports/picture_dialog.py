"""The choices for a picture of the tree, beside a preview of it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QPointF, QRect, QRectF, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from trepan.study.presentation import (
    LONGEST_TITLE,
    Background,
    Direction,
    PageSize,
    Part,
    PictureOptions,
)
from trepan.study.result import Result
from trepan_gui.canvas.cards import node_name
from trepan_gui.canvas.pictures import PicturePage, painted, pdf_points, raster_size
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.kit.controls import SegmentedButtons, button, enable
from trepan_gui.kit.dialog import Dialog
from trepan_gui.kit.labels import Label, Paragraph
from trepan_gui.kit.layouts import STRETCH, column, frame, row
from trepan_gui.kit.preferences import PNG_SCALES
from trepan_gui.kit.theme import APART, LIGHT, NEAR, TIGHT

SUFFIXES = (".png", ".svg", ".pdf")

_CHOICES: dict[str, tuple[str, Mapping[object, str]]] = {
    "part": ("Show", {Part.WHOLE: "Whole tree", Part.FOLDED: "As folded", Part.SUBTREE: "Subtree"}),
    "page": ("Page", {PageSize.DRAWING: "Fitted", PageSize.SLIDE: "16:9 slide", PageSize.A4: "A4"}),
    "direction": (
        "Direction",
        {Direction.BEST: "Best fit", Direction.DOWN: "Top-down", Direction.RIGHT: "Left to right"},
    ),
    "background": (
        "Background",
        {Background.LIGHT: "Light", Background.DARK: "Dark", Background.TRANSPARENT: "Transparent"},
    ),
}
_FORM_WIDTH, _SQUARE = 390, 8
# Typing a title then draws a large tree now and then, and not at every letter.
_MILLISECONDS_BETWEEN_PREVIEWS = 120


class PictureDialog(Dialog):
    """The picture's options. They take effect at once, so Copy image follows them too."""

    save_wanted = Signal(str)
    """With the ending of the format."""

    def __init__(self, document: Document, suffix: str, window: QWidget) -> None:
        super().__init__("Save the tree as a picture", window)
        self._document, self.suffix = document, suffix
        self._previewed: Result | None = None
        self._rest = QTimer(self, singleShot=True, interval=_MILLISECONDS_BETWEEN_PREVIEWS)
        self._rest.timeout.connect(self._refresh)
        self.preview = PicturePreview()
        self.measures, self.notice = Paragraph(role="muted"), Paragraph(role="warning")
        form = self._form()
        self.copy = button("Copy", self._copy)
        enable(self.copy, "", "Copy it as a PNG, to paste into a slide")
        self.save = button("Save…", self._save, "primary")
        buttons = row(STRETCH, button("Close", self.reject), self.copy, self.save)
        side = frame(column(form, STRETCH, self.notice, self.measures, TIGHT, buttons))
        side.setFixedWidth(max(_FORM_WIDTH, side.minimumSizeHint().width()))
        well = frame(column(self.preview), "well")
        self.setLayout(row((well, 1), side, gap=APART, margins=(APART, APART)))
        # Only now that it is in the dialog, or Enter would go to the first button.
        self.save.setDefault(True)
        self.resize(min(1100, window.width() - 2 * APART), 540)
        document.changed.connect(self._refresh)
        self._refresh()

    def _form(self) -> QFormLayout:
        form = QFormLayout(horizontalSpacing=APART, verticalSpacing=NEAR + 2)

        def add(name: str, texts: list[str]) -> SegmentedButtons:
            segments = SegmentedButtons(texts)
            for segment in segments.buttons:
                segment.setAutoDefault(False)
                segment.setAccessibleName(f"{name}: {segment.text()}")
            form.addRow(_tall_label(name, segments), segments)
            return segments

        self.format = add("Format", [suffix[1:].upper() for suffix in SUFFIXES])
        self.format.chosen.connect(self._choose_format)
        self.scale = add("PNG scale", [f"{scale}×" for scale in PNG_SCALES])
        self.scale.chosen.connect(self._choose_scale)
        self.choices = {}
        for field, (name, texts) in _CHOICES.items():
            self.choices[field] = add(name, list(texts.values()))
            self.choices[field].chosen.connect(partial(self._choose, field))
        self.title = QLineEdit(
            self._options.title, placeholderText="Optional", maxLength=LONGEST_TITLE
        )
        self.title.setAccessibleName("Title")
        self.title.textEdited.connect(lambda text: self._change(title=text))
        form.addRow(_tall_label("Title", self.title), self.title)
        self.legend, self.caption = QCheckBox("Legend"), QCheckBox("How well the tree agrees")
        self.legend.clicked.connect(lambda on: self._change(legend=on))
        self.caption.clicked.connect(lambda on: self._change(caption=on))
        form.addRow(_tall_label("Below it", self.caption), column(self.caption, self.legend))
        return form

    @property
    def _options(self) -> PictureOptions:
        return self._document.presenter.presentation.picture

    def _choose(self, field: str, place: int) -> None:
        self._change(**{field: list(_CHOICES[field][1])[place]})

    def _change(self, **changes: Any) -> None:
        self._document.presenter.present(picture=replace(self._options, **changes))

    def _choose_format(self, place: int) -> None:
        self.suffix = SUFFIXES[place]
        self._refresh()

    def _choose_scale(self, place: int) -> None:
        self._document.preferences.png_scale = PNG_SCALES[place]
        self._refresh()

    def _refresh(self) -> None:
        result, options = self._document.result, self._options
        if not result:
            self.reject()
            return
        self.format.show_chosen(SUFFIXES.index(self.suffix))
        self.scale.show_chosen(PNG_SCALES.index(self._document.preferences.png_scale))
        enable(self.scale, "" if self.suffix == ".png" else "SVG and PDF are sharp at any size.")
        self.legend.setChecked(options.legend)
        self.caption.setChecked(options.caption)
        enable(self.save, self._document.waits_for(Command.SAVE))
        self._offer_parts(result)
        for field, (_, texts) in _CHOICES.items():
            chosen = _part_drawn(result) if field == "part" else getattr(options, field)
            self.choices[field].show_chosen(list(texts).index(chosen))
        if result is not self._previewed and not self._rest.isActive():
            self._previewed = result
            self.preview.show_sheet(PicturePage(result))
            self._rest.start()
        self._describe()

    def _offer_parts(self, result: Result) -> None:
        _, folded, subtree = self.choices["part"].buttons
        enable(folded, "" if result.folded else "Waits for a node that is folded in the tree.")
        if node := result.selected:
            enable(subtree, "", f"{node_name(node)} and all below it, under its rule")
        else:
            enable(subtree, "Waits for a node: close this, and click one in the tree.")

    def _describe(self) -> None:
        sheet = self.preview.sheet
        assert sheet
        size, notice = sheet.size.toSize(), ""
        if self.suffix == ".png":
            size, notice = raster_size(sheet, self._document.preferences.png_scale)
        measures = f"{size.width():,} × {size.height():,} pixels"
        if self.suffix == ".pdf":
            page = pdf_points(sheet).toSizeF() * (25.4 / 72)
            measures = f"{page.width():,.0f} × {page.height():,.0f} mm"
        self.measures.setText(measures + ("" if self.suffix == ".png" else ". Text stays text."))
        self.notice.say(f"{sheet.notice} {notice}".strip())

    def _copy(self) -> None:
        self.accept()
        self._document.copy_picture()

    def _save(self) -> None:
        self.accept()
        self.save_wanted.emit(self.suffix)


def _part_drawn(result: Result) -> Part:
    """A choice that has nothing to act on gives the whole tree."""
    part = result.presentation.picture.part
    there = {Part.WHOLE: True, Part.FOLDED: result.folded, Part.SUBTREE: result.selected}
    return part if there[part] else Part.WHOLE


def _tall_label(text: str, beside: QWidget) -> Label:
    label = Label(text)
    label.setFixedHeight(beside.sizeHint().height())
    return label


class PicturePreview(QWidget):
    """A small copy of the picture, as it would be saved."""

    def __init__(self) -> None:
        super().__init__()
        self.sheet: PicturePage | None = None
        self._image = QImage()
        self.setAccessibleName("Preview of the picture")
        self.setMinimumSize(240, 200)

    def show_sheet(self, sheet: PicturePage) -> None:
        """Preview this page."""
        self.sheet, self._image = sheet, QImage()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._image = QImage()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.sheet:
            return
        size, ratio = self.sheet.size, self.devicePixelRatioF()
        fitting = min((self.width() - 2) / size.width(), (self.height() - 2) / size.height(), 1.25)
        page = QRectF(QPointF(), size * fitting).toAlignedRect()
        page.moveCenter(self.rect().center())
        if self._image.isNull():
            self._image = painted(self.sheet, page.size() * ratio)
        with QPainter(self) as painter:
            if self._image.hasAlphaChannel():
                _chequer(painter, page)
            painter.drawImage(page, self._image)
            painter.setPen(self.palette().mid().color())
            painter.drawRect(page.adjusted(-1, -1, 0, 0))


def _chequer(painter: QPainter, page: QRect) -> None:
    tile = QImage(2 * _SQUARE, 2 * _SQUARE, QImage.Format.Format_RGB32)
    tile.fill(QColor(LIGHT.paper))
    with QPainter(tile) as squares:
        for corner in (0, _SQUARE):
            squares.fillRect(corner, corner, _SQUARE, _SQUARE, QColor(LIGHT.hover))
    painter.fillRect(page, tile)
