"""Sets a report on numbered A4 pages, as a PDF. Lengths are pixels, at 96 to the inch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPageLayout, QPageSize, QPainter
from PySide6.QtSvg import QSvgRenderer

from trepan.evaluation.shares import Share
from trepan.export.report.blocks import (
    Block,
    Cautions,
    Drawing,
    Picture,
    Points,
    Report,
    ReportCell,
    ReportParagraph,
    ReportTable,
    Subheading,
    Tiles,
    Tone,
    displayed,
)
from trepan.wording import one_line
from trepan_gui.kit.figures import FAMILIES, PdfFile, Shape, Text, TextStyle, text_width, wrapped
from trepan_gui.kit.tasks import StagedWork
from trepan_gui.kit.theme import APART, LIGHT, NEAR, TIGHT, WIDE, tint

SHORT_SIDE, LONG_SIDE = 794, 1123
MARGIN, FOOTER = 57, 20
WIDTH = SHORT_SIDE - 2 * MARGIN

_SMALLEST, SMALL, _CELL, _BODY = map(TextStyle, (10, 11, 12, 13))
_STRONG = TextStyle(13, bold=True)
_TONES = {
    Tone.PLAIN: (_CELL, LIGHT.text),
    Tone.STRONG: (TextStyle(12, bold=True), LIGHT.text),
    Tone.MUTED: (SMALL, LIGHT.muted),
    Tone.WARNING: (TextStyle(11, bold=True), LIGHT.warning),
}
_TALLEST, _TALLEST_HEADER = 720, 200
# What a heading and a paragraph leave of a page.
_TALLEST_TABLE = 880
_SHORT_TABLE = 4
_ACCENT_GROUND, _WARNING_GROUND = tint(LIGHT.paper, LIGHT.accent, 0.09), "#fdf5e3"


def text_area(*, sideways: bool) -> tuple[int, int]:
    """Return the width and the height within a page's margins."""
    width, height = (LONG_SIDE, SHORT_SIDE) if sideways else (SHORT_SIDE, LONG_SIDE)
    return width - 2 * MARGIN, height - 2 * MARGIN - FOOTER


def picture_room(*, sideways: bool) -> tuple[int, int]:
    """Return a picture's room above its caption, and if upright under a heading and a paragraph."""
    width, height = text_area(sideways=sideways)
    return width, height - (40 if sideways else 200)


def scale_to_fit(drawing: Drawing, *, sideways: bool) -> float:
    """Return the scale, at most 1, at which a drawing fits a page."""
    width, height = picture_room(sideways=sideways)
    return min(1, width / drawing.width, height / drawing.height)


_Mark = Text | Shape


class _Band(NamedTuple):
    """One line of text, or a bar."""

    height: float
    marks: tuple[_Mark, ...] = ()


@dataclass(frozen=True)
class Strip:
    """A slice across the page. A page may end only between two strips."""

    height: float
    marks: tuple[_Mark, ...] = ()
    gap: float = 0
    """Above it, except at the top of a page."""
    keep_with_next: bool = False
    header: "Strip | None" = None
    """Repeated above it at the top of a page."""
    drawing: Drawing | None = None
    sideways: bool = False


def strips_of(report: Report) -> Iterator[Strip]:
    """Yield a report's title and blocks as strips, from the top down."""
    yield Strip(5, (Shape(0, 0, WIDTH, 5, LIGHT.accent),))
    yield from _spaced(_across([_text(report.title, TextStyle(27, bold=True))]), APART)
    yield from _across([_text(report.subtitle, TextStyle(15))])
    yield from _across([_text(report.imprint, _CELL, LIGHT.muted)], pad=TIGHT)
    for number, section in enumerate(report.sections, 1):
        yield _heading(number, section.title)
        for place, block in enumerate(section.blocks):
            # An introduction, of one paragraph or two, stays with what it introduces.
            following = section.blocks[place + 1 : place + 3]
            after = next((b for b in following if not isinstance(b, ReportParagraph)), None)
            keep_with_next = isinstance(block, Subheading) or (
                isinstance(block, ReportParagraph)
                and isinstance(after, ReportTable | Picture | Points)
            )
            gap = APART + TIGHT if isinstance(block, Subheading) else NEAR + TIGHT
            yield from _spaced(_block(block), gap, keep_with_next=keep_with_next)


def _heading(number: int, title: str) -> Strip:
    style = TextStyle(18, bold=True)
    marks = (
        Text(0, 0, str(number), style, LIGHT.accent),
        Text(10 + text_width(str(number), style), 0, title, style, LIGHT.text),
        Shape(0, 29, WIDTH, 0.8, LIGHT.line),
    )
    return Strip(30, marks, gap=WIDE + TIGHT, keep_with_next=True)


def _block(block: Block) -> Iterator[Strip]:
    match block:
        case ReportParagraph(text):
            yield from _across([_text(text, _BODY)])
        case Subheading(text):
            yield from _across([_text(text, TextStyle(14, bold=True))])
        case Points(points):
            for title, text in points:
                bands = [*_text(title, _STRONG), *_text(text, _BODY)] if title else _item(text)
                yield from _spaced(_across([bands]), NEAR if title else 2)
        case Cautions():
            yield from _cautions(block)
        case Tiles():
            yield from _tiles(block)
        case ReportTable(compact=True):
            tries = [list(_table(block, style)) for style in (SMALL, _SMALLEST)]
            fitting = (s for s in tries if sum(strip.height for strip in s) <= _TALLEST_TABLE)
            yield from next(fitting, tries[0])
        case ReportTable():
            yield from _table(block)
        case Picture():
            yield from _picture(block)


def _cautions(block: Cautions) -> Iterator[Strip]:
    room = WIDTH - 2 * APART
    title = _text(block.title, _STRONG, LIGHT.warning, APART, room)
    groups = [[_Band(2), *_item(sentence, APART, room)] for sentence in block.sentences]
    groups[0] = [_Band(NEAR + 2), *title, *groups[0]]
    groups[-1].append(_Band(NEAR + 2))
    for strip in (strip for bands in groups for strip in _across([bands])):
        # A little too tall, or viewers show a seam between two strips.
        ground = Shape(0, 0, WIDTH, strip.height + 0.5, _WARNING_GROUND)
        edge = ground._replace(width=3, fill=LIGHT.warning)
        yield replace(strip, marks=(ground, edge, *strip.marks))


def _tiles(block: Tiles) -> Iterator[Strip]:
    gap = NEAR + TIGHT
    pitch = (WIDTH + gap) / len(block.tiles)
    columns, grounds = [], []
    for place, tile in enumerate(block.tiles):
        where = place * pitch + APART, pitch - gap - 2 * APART
        bands = _text(tile.title, _STRONG, LIGHT.text, *where)
        bands += _text(
            tile.figure, TextStyle(30, True), LIGHT.text if place else LIGHT.accent, *where
        )
        bands += [band for note in tile.notes for band in _text(note, _CELL, LIGHT.muted, *where)]
        columns.append(bands)
        fill = LIGHT.window if place else _ACCENT_GROUND
        grounds.append(Shape(place * pitch, 0, pitch - gap, 0, fill, NEAR))
    for strip in _across(columns, pad=gap):
        under = (ground._replace(height=strip.height) for ground in grounds)
        yield replace(strip, marks=(*under, *strip.marks))


def _table(table: ReportTable, compact: TextStyle | None = None) -> Iterator[Strip]:
    side, pad = (TIGHT, TIGHT) if compact else (NEAR, 6 if table.titles else 3)
    places = [
        (WIDTH * sum(table.widths[:at]) / 100 + side, WIDTH * width / 100 - 2 * side)
        for at, width in enumerate(table.widths)
    ]
    header = None
    if table.titles:
        pairs = zip(table.titles, places, strict=True)
        titles = [_text(title, TextStyle(11, True), LIGHT.muted, *where) for title, where in pairs]
        for strip in _across(titles, pad):
            ground = Shape(0, 0, WIDTH, strip.height, LIGHT.window)
            header = replace(strip, marks=(ground, *strip.marks), keep_with_next=True)
            yield header
    if header and header.height > _TALLEST_HEADER:
        header = None
    # A short table stays on one page, and a last row is not left alone on one.
    last = len(table.rows) - 1
    is_whole = bool(compact) or last < _SHORT_TABLE
    for number, row in enumerate(table.rows):
        cells = [_cell(cell, *at, compact) for cell, at in zip(row, places, strict=True)]
        for strip in _across(cells, pad):
            rule = Shape(0, strip.height - 0.8, WIDTH, 0.8, LIGHT.line)
            keep_with_next = number < last and (is_whole or number == last - 1)
            yield replace(
                strip, marks=(*strip.marks, rule), header=header, keep_with_next=keep_with_next
            )


def _cell(cell: ReportCell, left: float, width: float, compact: TextStyle | None) -> list[_Band]:
    indent, bands = APART if cell.colour else 0, []
    for line in cell.lines:
        style, ink = _TONES[line.tone]
        style = compact._replace(bold=style.bold) if compact else style
        bands += _text(line.text, style, ink, left + indent, width - indent)
    if cell.colour:
        swatch = Shape(left, 2 if compact else 3, 10, 10, cell.colour, 2)
        bands[0] = bands[0]._replace(marks=(swatch, *bands[0].marks))
    return [*bands, _bar(cell.bar, left, min(width, 180))] if cell.bar else bands


def _bar(share: Share, left: float, width: float) -> _Band:
    low, high = share.interval
    marks = (
        Shape(left, 2, width, 5, LIGHT.hover),
        Shape(left, 2, width * share.value, 5, tint(LIGHT.paper, LIGHT.accent, 0.5)),
        Shape(left + width * low, 3.75, width * (high - low), 1.5, LIGHT.text),
    )
    return _Band(NEAR, marks)


def _picture(picture: Picture) -> Iterator[Strip]:
    drawing, sideways = picture.drawing, picture.sideways
    height = drawing.height * scale_to_fit(drawing, sideways=sideways)
    yield Strip(height, keep_with_next=True, drawing=drawing, sideways=sideways)
    width, _ = text_area(sideways=sideways)
    left = max(0, (width - text_width(picture.caption, SMALL)) / 2 - 1)
    for strip in _across([_text(picture.caption, SMALL, LIGHT.muted, left, width - left)], TIGHT):
        yield replace(strip, sideways=sideways)


def _text(
    text: str, style: TextStyle, ink: str = LIGHT.text, left: float = 0, width: float = WIDTH
) -> list[_Band]:
    leading = (
        round(style.pixels * 1.45)
        if SMALL.pixels < style.pixels <= _BODY.pixels
        else style.line_height
    )
    lines = wrapped(displayed(text), style, width)
    return [_Band(leading, (Text(left, 0, line, style, ink),)) for line in lines]


def _item(text: str, left: float = 0, width: float = WIDTH) -> list[_Band]:
    first, *rest = _text(text, _BODY, LIGHT.text, left + APART, width - APART)
    bullet = Text(left + 6, 0, "•", _BODY, LIGHT.muted)
    return [first._replace(marks=(bullet, *first.marks)), *rest]


def _across(columns: Sequence[Sequence[_Band]], pad: float = 0) -> Iterator[Strip]:
    """Columns side by side. Only where no page could hold them do they part, between lines."""
    waiting = [list(reversed(column)) for column in columns]
    while any(waiting):
        marks: list[_Mark] = []
        bottom = pad
        for bands in waiting:
            top = pad
            while bands and top + bands[-1].height <= _TALLEST:
                band = bands.pop()
                marks += [mark._replace(top=mark.top + top) for mark in band.marks]
                top += band.height
            bottom = max(bottom, top)
        yield Strip(bottom + pad, tuple(marks))


def _spaced(
    strips: Iterable[Strip], gap: float, *, keep_with_next: bool = False
) -> Iterator[Strip]:
    for place, strip in enumerate(strips):
        yield replace(
            strip,
            gap=strip.gap if place else gap,
            keep_with_next=keep_with_next or strip.keep_with_next,
        )


@dataclass
class PdfPage:
    """The strips on one page."""

    sideways: bool
    strips: list[tuple[float, Strip]] = field(default_factory=list)
    """Each with its top."""
    bottom: float = 0

    def has_room(self, strips: Iterable[Strip]) -> bool:
        """Return whether these strips fit under those that the page has."""
        needed = sum(strip.gap + strip.height for strip in strips)
        return self.bottom + needed <= text_area(sideways=self.sideways)[1]

    def add(self, strip: Strip) -> None:
        """Put a strip under the last, or at the top with its table's header."""
        if not self.strips and strip.header:
            self.add(strip.header)
        top = self.bottom + strip.gap if self.strips else 0
        self.strips.append((top, strip))
        self.bottom = top + strip.height


def report_pdf(report: Report) -> StagedWork[bytes]:
    """Return the content of the report's PDF, made in stages."""
    strips = []
    for strip in strips_of(report):
        strips.append(strip)
        yield "Laying out the report"
    pages = paginated(strips)
    title = one_line(f"{report.title}: {report.subtitle}")
    pdf = PdfFile(title, QPageSize(QPageSize.PageSizeId.A4), 96)
    writer = pdf.writer
    with QPainter(writer) as painter:
        for number, page in enumerate(pages, 1):
            if number > 1:
                turns = QPageLayout.Orientation
                writer.setPageOrientation(turns.Landscape if page.sideways else turns.Portrait)
                writer.newPage()
            place = f"Page {number} of {len(pages)}"
            for top, strip in (*page.strips, _footer(page, report.subtitle, place)):
                _paint(painter, top, strip)
                yield "Drawing the report's pages"
    return pdf.content


def paginated(strips: Iterable[Strip]) -> list[PdfPage]:
    """Return the strips shared out among pages."""
    pages = [PdfPage(sideways=False)]
    for group in _groups(strips):
        sideways = group[0].sideways
        turning = sideways != pages[-1].sideways
        if turning or (pages[-1].strips and not pages[-1].has_room(group)):
            pages.append(PdfPage(sideways))
        for strip in group:
            if pages[-1].strips and not pages[-1].has_room([strip]):
                pages.append(PdfPage(sideways))
            pages[-1].add(strip)
    return pages


def _groups(strips: Iterable[Strip]) -> Iterator[list[Strip]]:
    """The strips that belong on one page, where a page can hold them."""
    group: list[Strip] = []
    for strip in strips:
        if group and not (group[-1].keep_with_next and group[-1].sideways == strip.sideways):
            yield group
            group = []
        group.append(strip)
    yield group


def _footer(page: PdfPage, about: str, place: str) -> tuple[float, Strip]:
    width, height = text_area(sideways=page.sideways)
    first, *rest = wrapped(one_line(about), SMALL, width - 120)
    marks = (
        Text(0, 0, f"{first}…" if rest else first, SMALL, LIGHT.muted),
        Text(width - text_width(place, SMALL), 0, place, SMALL, LIGHT.muted),
    )
    return height + FOOTER, Strip(FOOTER, marks)


def _paint(painter: QPainter, top: float, strip: Strip) -> None:
    painter.save()
    painter.translate(MARGIN, MARGIN + top)
    for mark in strip.marks:
        mark.paint(painter)
    if drawing := strip.drawing:
        width = drawing.width * strip.height / drawing.height
        left = (text_area(sideways=strip.sideways)[0] - width) / 2
        _renderer(drawing).render(painter, QRectF(left, 0, width, strip.height))
    painter.restore()


def _renderer(drawing: Drawing) -> QSvgRenderer:
    root = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {drawing.width} {drawing.height}"'
    # Qt reads no list of families here.
    font = f'font-family="{FAMILIES[0]}"'
    renderer = QSvgRenderer(f"<svg {root} {font}>{drawing.markup}</svg>".encode())
    if not renderer.isValid():
        raise RuntimeError("Qt cannot read a drawing of the report.")
    return renderer
