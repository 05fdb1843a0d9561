"""A tree's picture as PNG, SVG or PDF."""

import math
from collections.abc import Container
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QIODevice, QRectF, QSize, QSizeF
from PySide6.QtGui import QColor, QImage, QImageWriter, QPaintDevice, QPainter

from trepan.evaluation.rule_table import nearness_text
from trepan.export.diagram import Diagram
from trepan.study.presentation import Background, PageSize, Part, PictureOptions, ViewState
from trepan.study.result import Result
from trepan.tree.nodes import Node
from trepan.tree.rules import rule_for, rule_text
from trepan_gui.canvas.arrangement import SLIDE, Arrangement, Arranger, Room
from trepan_gui.canvas.cards import CONDITION, node_name
from trepan_gui.canvas.diagram import POINTS, Place, diagram_of
from trepan_gui.canvas.legend import legend, legend_notes
from trepan_gui.kit.figures import (
    SLACK,
    Figure,
    Mark,
    PdfFile,
    Text,
    TextStyle,
    lacks_a_font,
    paragraph,
    svg_file,
    text_width,
    wrapped,
)
from trepan_gui.kit.theme import DARK, LIGHT, NEAR, WIDE, Theme

_TITLE_STYLE, _CAPTION_STYLE = TextStyle(20, bold=True), CONDITION
_LEAST_WIDTH = 560
_MOST_CLASSES = 24
_SMALLEST_POINTS = 6
_LEAST_EDGE = 0.6
# The most of a page's height that the words may take.
_WORDS_SHARE = 0.45
# The words around a tree give way to it in steps, down to 12 points where they began at 14.
_WORD_SCALES = [half_points / 28 for half_points in range(28, 23, -1)]

# QPainter draws nothing past this, and says nothing.
LONGEST_SIDE = 32_767
# 256 MB, past which Qt's own reader, like many others, refuses a picture.
MOST_PIXELS = 64_000_000
# Acrobat opens no page longer than 200 inches.
LONGEST_PAGE = 14_400
_TITLE = "Decision tree"


class _Paper(NamedTuple):
    """In pixels of 1/96 inch."""

    width: float
    height: float
    margin: float
    words: float
    """The scale of the title, the caption and the legend."""
    largest_zoom: float


_A4 = _Paper(210 / 25.4 * 96, 297 / 25.4 * 96, 56, 1, 1.1)
_SLIDE = _Paper(1280, 720, 26, 1 / POINTS, 1.8)
_PAPERS = {
    PageSize.SLIDE: (_SLIDE,),
    PageSize.A4: (_A4, _A4._replace(width=_A4.height, height=_A4.width)),
}


class _Plan(NamedTuple):
    paper: _Paper
    head: Figure
    foot: Figure
    arrangement: Arrangement
    zoom: float

    @property
    def head_at(self) -> Place:
        return self.paper.margin, self.paper.margin, self.paper.words

    @property
    def foot_at(self) -> Place:
        _, height, margin, words, _ = self.paper
        return margin, height - margin - self.foot.height * words, words

    @property
    def tree_at(self) -> Place:
        paper, area, zoom = self.paper, self.arrangement.area, self.zoom
        middle = (paper.margin + self.head.height * paper.words + self.foot_at[1]) / 2
        return paper.width / 2 - area.centre * zoom, middle - area.middle * zoom, zoom


class PicturePage:
    """Lays out a picture's title, tree, caption and legend.

    It follows the picture options, whatever the window's theme, zoom and marks. With an `area`,
    a width and a height in points, it fills that part of a slide in place of their page.
    """

    def __init__(
        self, result: Result, area: Room | None = None, folded: Container[int] = ()
    ) -> None:
        self._result = result
        self.options = options = result.presentation.picture
        self.theme = DARK if options.background is Background.DARK else LIGHT
        selected = result.selected if options.part is Part.SUBTREE else None
        self._top = top = selected or result.tree.root
        self.caption = _one_line(_caption(result, top)) if options.caption else ""
        self.title = _one_line(options.title).strip()
        self._rule = _rule(result, top)
        arranger = Arranger(
            *(result.tree, self.theme, result.folded if options.part is Part.FOLDED else folded),
            top,
            rules=result.rules,
            direction=options.direction,
        )
        if area:
            part = _SLIDE._replace(width=area[0] / POINTS, height=area[1] / POINTS, margin=1)
            self._plan = self._on(part, arranger)
        elif options.page is PageSize.DRAWING:
            self._plan = self._around(arranger.to_fit(SLIDE))
        else:
            plans = (self._on(paper, arranger) for paper in _PAPERS[options.page])
            self._plan = max(plans, key=lambda plan: plan.zoom)
        self.size = QSizeF(self._plan.paper.width, self._plan.paper.height)

    @property
    def smallest_type(self) -> float:
        """The size in points of the smallest words, in the tree or around it."""
        return CONDITION.pixels * min(self._plan.zoom, self._plan.paper.words) * POINTS

    @property
    def notice(self) -> str:
        """What the user should know of this picture, if anything."""
        notices = []
        if self.options.part is Part.SUBTREE and not self._result.selected:
            notices.append("No node is selected, so it shows the whole tree.")
        if (points := CONDITION.pixels * self._plan.zoom * POINTS) < _SMALLEST_POINTS:
            notices.append(
                f"On this page the conditions are only {points:.1f} pt high. "
                "Fold some nodes, or take a subtree."
            )
        tree = self._result.tree
        conditions = (each for test in self._top.tests for each in test.conditions)
        texts = (f"{tree.names.of_column(each.column)} {each.value}" for each in conditions)
        if any(map(lacks_a_font, {self.title, *map(tree.names.of_class, tree.classes), *texts})):
            notices.append(
                "No font on this computer has all the letters, so some are boxes, except in SVG. "
                "Install a font for that script, or rename what uses it."
            )
        return " ".join(notices)

    def paint(self, painter: QPainter) -> None:
        """Paint all but the background, in pixels of 1/96 inch."""
        plan = self._plan
        plan.head.paint_at(painter, *plan.head_at)
        painter.save()
        painter.translate(*plan.tree_at[:2])
        painter.scale(plan.zoom, plan.zoom)
        paint_tree(painter, plan.arrangement, self.theme, plan.zoom)
        painter.restore()
        plan.foot.paint_at(painter, *plan.foot_at)

    def diagram(self) -> Diagram:
        """Return what `paint` draws as boxes and lines, for a program that draws them itself."""
        plan = self._plan
        words = {"Title": (plan.head, plan.head_at), "Key": (plan.foot, plan.foot_at)}
        return diagram_of(self._result.tree, plan.arrangement, plan.tree_at, words, self.theme)

    def _around(self, arrangement: Arrangement) -> _Plan:
        area = arrangement.area
        width = max(area.width, _LEAST_WIDTH)
        # On a slide a wide tree is shrunk, and its caption must still be read from the back row.
        words = max(1, width / SLIDE[0])
        head = self._head(width / words)
        foot = self._foot(width / words, sideways=arrangement.style.sideways)
        width = max(area.width, head.width * words, foot.width * words)
        height = area.height + (head.height + foot.height) * words
        size = math.ceil(width + 2 * WIDE), math.ceil(height + 2 * WIDE)
        return _Plan(_Paper(*size, WIDE, words, 1), head, foot, arrangement, 1)

    def _on(self, paper: _Paper, arranger: Arranger) -> _Plan:
        """The plan whose smallest type is largest."""
        plans = []
        for scale in _WORD_SCALES:
            plans.append(plan := self._under(paper._replace(words=paper.words * scale), arranger))
            if plan.zoom >= plan.paper.words:
                break
        return max(plans, key=lambda plan: min(plan.zoom, plan.paper.words))

    def _under(self, paper: _Paper, arranger: Arranger) -> _Plan:
        """The plan with words of the paper's scale, unless they would crowd the tree out."""
        width, height = paper.width - 2 * paper.margin, paper.height - 2 * paper.margin
        head = self._head(width / paper.words)
        # The key of a tree that runs down is the longer, so that is tried first.
        for sideways in (False, True):
            foot = self._foot(width / paper.words, sideways=sideways)
            taken = (head.height + foot.height) * paper.words
            if taken > height * _WORDS_SHARE:
                return self._under(paper._replace(words=paper.words * 0.8), arranger)
            room = width, height - taken
            # A slide is read from afar, so its tree takes the shape for a smaller room.
            scaled = room[0] / paper.words, room[1] / paper.words
            arrangement = arranger.to_fit(scaled, sideways=sideways or None)
            if not arrangement.style.sideways:
                break
        zoom = min(arrangement.zoom_to_fit(room), paper.largest_zoom)
        return _Plan(paper, head, foot, arrangement, zoom)

    def _head(self, width: float) -> Figure:
        marks: list[Mark] = []
        top = 0.0
        for text, style in ((self.title, _TITLE_STYLE), (self._rule, _CAPTION_STYLE)):
            if text:
                lines = wrapped(text, style, width / SLACK)
                marks += paragraph(0, top, lines, style, self.theme.text)
                top += len(lines) * style.line_height + NEAR
        return _figure(marks, top)

    def _foot(self, width: float, *, sideways: bool) -> Figure:
        result, options, theme = self._result, self.options, self.theme
        lines = wrapped(self.caption, _CAPTION_STYLE, width / SLACK) if self.caption else ()
        marks: list[Mark] = [*paragraph(0, NEAR, lines, _CAPTION_STYLE, theme.text)]
        top: float = NEAR + len(lines) * _CAPTION_STYLE.line_height
        if options.legend:
            # A table of leaves has no bars, and each of its lines names its colour.
            classes = 0 if sideways else _MOST_CLASSES
            key = legend(
                *(
                    result.tree,
                    theme,
                    width,
                    classes,
                    legend_notes(result.tree, result.rules, sideways=sideways),
                ),
                weak=any(result.rules.by_leaf[leaf.id].weak for leaf in self._top.leaves),
                pins=any(node.pinned for node in self._top.walk()),
            )
            marks += key.moved(0, top)
            top += key.height
        return _figure(marks, top)


def _figure(marks: list[Mark], height: float) -> Figure:
    """As wide as its words."""
    texts = [mark for mark in marks if isinstance(mark, Text)]
    width = max((text.left + text_width(text.text, text.style) for text in texts), default=0)
    return Figure(width, height if marks else 0, tuple(marks))


def tree_diagram(
    result: Result,
    width: float,
    height: float,
    top: Node | None = None,
    folded: Container[int] = (),
) -> Diagram:
    """Return the tree and its key as boxes and lines that fill an area, all in points.

    It starts at `top` if that is given, and leaves out what is below the `folded` nodes.
    """
    direction, way = (
        result.presentation.picture.direction,
        result.tree.turns[top.id] if top else None,
    )
    options = PictureOptions(Part.SUBTREE, direction=direction, caption=False)
    plain = replace(result.presentation, picture=options, viewing=ViewState(selected=way))
    # Pins are for steering, and are drawn in strokes, which a diagram lacks.
    tree = replace(result.tree, root=_unpinned(result.tree.root))
    page = PicturePage(replace(result, tree=tree, presentation=plain), (width, height), folded)
    return page.diagram()


def _unpinned(node: Node) -> Node:
    return replace(node.map_children(_unpinned), pinned=False)


def paint_tree(painter: QPainter, arrangement: Arrangement, theme: Theme, zoom: float) -> None:
    """Paint the edges and cards. `zoom` is the scale that the painter already has."""
    # However far the tree is shrunk, an edge can be seen on paper and keeps a whole pixel.
    least = max(_LEAST_EDGE / zoom, 1 / painter.worldTransform().m11())
    for node in arrangement.nodes.values():
        if node.edge:
            node.edge.paint(painter, theme.edge, least)
            node.edge.label(theme.muted).paint(painter)
    arrangement.headings.paint(painter)
    for node in arrangement.nodes.values():
        node.card.paint_at(painter, node.box.left, node.box.top)


def _rule(result: Result, top: Node) -> str:
    tree = result.tree
    if top is tree.root:
        return ""
    rule = rule_text(rule_for(tree, top.id), tree.names)
    return f"{node_name(top)} of a larger tree, for the rows where {rule}."


def _caption(result: Result, top: Node) -> str:
    if top is result.tree.root:
        return result.headline
    found = nearness_text(top, result.point.fidelity, result.tree.names)
    here = f"This part {found}" if found else "No held-back row arrives at this part."
    return f"{here} The whole tree: {result.headline}"


def _one_line(text: str) -> str:
    return " ".join(wrapped(text, _CAPTION_STYLE, math.inf))


@dataclass(frozen=True)
class Raster:
    """A tree's picture as pixels."""

    image: QImage
    notice: str
    """Says so where the picture is not quite what was asked."""


def picture_raster(result: Result, scale: int) -> Raster:
    """Return the tree's picture at `scale`, or as near it as an image can be."""
    page = PicturePage(result)
    size, notice = raster_size(page, scale)
    image = painted(page, size)
    # Slide programs then place it at the same size whatever the scale.
    image.setDotsPerMeterX(round(size.width() / page.size.width() * 96 / 0.0254))
    image.setDotsPerMeterY(image.dotsPerMeterX())
    return Raster(image, f"{page.notice} {notice}".strip())


def picture_file(result: Result, suffix: str, scale: int) -> tuple[bytes, str]:
    """Return the content of a .png, .svg or .pdf file, and any notice about it."""
    if suffix != ".png":
        page = PicturePage(result)
        return _svg(page) if suffix == ".svg" else _pdf(page), page.notice
    raster = picture_raster(result, scale)
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QImageWriter(buffer, b"png")
    if not writer.write(raster.image):
        raise RuntimeError(writer.errorString())
    return bytes(buffer.data().data()), raster.notice


def raster_size(page: PicturePage, scale: float) -> tuple[QSize, str]:
    """Return the size of a PNG, and a notice where that is smaller than was asked."""
    width, height = page.size.width(), page.size.height()
    used = min(scale, LONGEST_SIDE / max(width, height), math.sqrt(MOST_PIXELS / (width * height)))
    if used == scale:
        return (page.size * scale).toSize(), ""
    return QSize(int(width * used), int(height * used)), (
        f"The tree is too large for a picture at {scale:g}×, so it is whole at {used:.2f}×. "
        "SVG and PDF stay sharp at any size."
    )


def painted(page: PicturePage, size: QSize) -> QImage:
    """Return the page as an image of this size."""
    clear = page.options.background is Background.TRANSPARENT
    formats = QImage.Format
    image = QImage(size, formats.Format_ARGB32_Premultiplied if clear else formats.Format_RGB32)
    image.fill(0)
    _paint(page, image, QSizeF(size))
    return image


def pdf_points(page: PicturePage) -> QSize:
    """Return the size of the PDF's page, in points."""
    longest = max(page.size.width(), page.size.height())
    return (page.size * min(POINTS, LONGEST_PAGE / longest)).toSize()


def _svg(page: PicturePage) -> bytes:
    size = page.size.toSize()
    description = page.caption if page.options.caption else _TITLE
    paint = partial(_paint, page, size=QSizeF(size))
    return svg_file(size, paint, page.title or _TITLE, description)


def _pdf(page: PicturePage) -> bytes:
    pdf = PdfFile(page.title or _TITLE, pdf_points(page))
    _paint(page, pdf.writer, QSizeF(pdf.writer.width(), pdf.writer.height()))
    return pdf.content


def _paint(page: PicturePage, device: QPaintDevice, size: QSizeF) -> None:
    scale = min(size.width() / page.size.width(), size.height() / page.size.height())
    with QPainter(device) as painter:
        if page.options.background is not Background.TRANSPARENT:
            painter.fillRect(QRectF(0, 0, size.width(), size.height()), QColor(page.theme.paper))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(scale, scale)
        page.paint(painter)
