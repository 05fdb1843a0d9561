"""Slides as plain data, and as a PowerPoint file whose every word and shape can be edited.

Lengths are in points. The text is fitted to the slides beforehand, where a font can be measured.
"""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from datetime import UTC, datetime
from typing import Any, NamedTuple

import pptx
from pptx.dml.color import RGBColor
from pptx.enum.dml import MSO_LINE
from pptx.enum.shapes import MSO_CONNECTOR, MSO_SHAPE, PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from trepan.export.diagram import Diagram, DiagramBox, DiagramEdge
from trepan.export.report.blocks import Line, ReportCell, ReportTable, Tone, displayed

WIDTH, HEIGHT, MARGIN = 960, 540, 20
TOP, BOTTOM = 56, 530
"""Of the room under the title, which the body and the note share."""
BODY_WIDTH, NOTE_WIDTH = WIDTH - 2 * MARGIN, WIDTH - 2 * MARGIN - 40
TEXT_TYPE, SMALL_TYPE = 18, 12
LEADING = 1.2
"""A line's height over the size of its type."""
PARAGRAPH_GAP, INDENT, PADDING, SWATCH = 8, 20, 4, 14

_TEXT, _MUTED, _LINE, _WELL, _ACCENT = "#1c2030", "#5d6477", "#d9dce5", "#f4f5f8", "#5147c9"
_INKS = {Tone.MUTED: _MUTED, Tone.WARNING: "#8a5a00"}
_COVER, _TITLE_AND_TEXT, _TITLE_ONLY = "Title Slide", "Title and Content", "Title Only"
_PLAIN_TABLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"
_SITE_ANGLES = ("3cd4", "cd2", "cd4", "0", "3cd4", "cd4")
_LEFTOVERS = ("thumbnail", "extended-properties", "printerSettings")

_WITHIN_ESCAPE = re.compile(r"(?<=_)(?=x[0-9a-fA-F]{4}_)")


class SlideTable(NamedTuple):
    """As much of a table as one slide holds."""

    table: ReportTable
    heights: Sequence[float]
    """Of the header, and then of each row."""


class SlidePlot(NamedTuple):
    """A plot as a picture, which is the one thing on the slides that cannot be edited."""

    png: bytes
    width: float
    description: str
    """For those who cannot see it."""


class Slide(NamedTuple):
    """A title over paragraphs, a tree, a table or a plot, with a note in small type at the foot."""

    title: str
    body: Sequence[Line] | Diagram | SlideTable | SlidePlot
    note: str = ""
    type_size: int = TEXT_TYPE
    """Of the paragraphs or the table."""
    lead: Sequence[Line] = ()
    """A finding above a table or a plot, wrapped to the lines that it takes."""

    @property
    def body_top(self) -> float:
        """Where a table or a plot starts."""
        return TOP + (len(self.lead) * TEXT_TYPE * LEADING + PARAGRAPH_GAP if self.lead else 0)


def pptx_file(title: str, about: Sequence[str], slides: Iterable[Slide]) -> bytes:
    """Return a 16:9 .pptx file: a cover with `title` and the lines `about` it, and the slides."""
    deck = _blank_deck(title)
    cover = _add_slide(deck, _COVER, title)
    _write(cover.placeholders[1].text_frame, [Line(line, Tone.MUTED) for line in about])
    for content in slides:
        (heading, body, note, size, lead), top = content, content.body_top
        is_text = not isinstance(body, Diagram | SlideTable | SlidePlot)
        slide = _add_slide(deck, _TITLE_AND_TEXT if is_text else _TITLE_ONLY, heading)
        if lead:
            _add_lead(slide.shapes, " ".join(line.text for line in lead), top - TOP)
        if isinstance(body, SlidePlot):
            _add_plot(slide.shapes, body, top)
        elif isinstance(body, Diagram):
            _add_diagram(slide.shapes, body)
        elif isinstance(body, SlideTable):
            _add_table(slide.shapes, *body, size, top)
        else:
            _add_paragraphs(slide.placeholders[1].text_frame, body, size)
        if note:
            _add_note(slide.shapes, note)
    file = io.BytesIO()
    deck.save(file)
    return file.getvalue()


def _blank_deck(title: str) -> Any:
    """python-pptx's template, made wide, in the report's looks, and without its author's traces."""
    deck: Any = pptx.Presentation()
    deck.slide_width, deck.slide_height = Pt(WIDTH), Pt(HEIGHT)
    del deck.element.sldSz.attrib["type"]
    for owner in (deck.part, deck.part.package):
        for key, link in list(owner._rels.items()):
            if link.reltype.endswith(_LEFTOVERS):
                owner._rels.pop(key)
    facts = deck.core_properties
    facts.title, facts.comments, facts.last_modified_by = title, "", ""
    facts.created = facts.modified = datetime.now(UTC)
    theme = deck.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    theme.blob = theme.blob.replace(b"Calibri", b"Arial").replace(b"4F81BD", _ACCENT[1:].encode())
    for layout in list(deck.slide_layouts):
        if layout.name not in (_COVER, _TITLE_AND_TEXT, _TITLE_ONLY):
            deck.slide_layouts.remove(layout)
    _restyle(deck.slide_master)
    return deck


def _restyle(master: Any) -> None:
    """On the master, so that slides which the user adds look the same."""
    kinds = PP_PLACEHOLDER
    for page in (master, *master.slide_layouts):
        for shape in list(page.placeholders):
            if shape.placeholder_format.type in (kinds.DATE, kinds.FOOTER):
                shape.element.getparent().remove(shape.element)
    title, body, number = master.placeholders
    cover_title, cover_text, _ = master.slide_layouts[0].placeholders
    for shape, place in (
        (title, (MARGIN, 14, BODY_WIDTH, TOP - 18)),
        (body, (MARGIN, TOP, BODY_WIDTH, BOTTOM - TOP - 14)),
        (number, (MARGIN + NOTE_WIDTH, BOTTOM - 15, BODY_WIDTH - NOTE_WIDTH, 15)),
        (cover_title, (60, 170, WIDTH - 120, 70)),
        (cover_text, (60, 250, WIDTH - 120, 250)),
    ):
        shape.left, shape.top, shape.width, shape.height = map(Pt, place)
        _unpadded(shape.text_frame)
    (heading,) = master.element.xpath(".//p:titleStyle/a:lvl1pPr")
    for paragraph in (heading, *cover_text.element.xpath(".//a:lstStyle/*")):
        paragraph.set("algn", "l")
    heading[-1].attrib.update({"sz": "2400", "b": "1"})
    for level, paragraph in enumerate(master.element.xpath(".//p:bodyStyle/*"), 1):
        paragraph.attrib.update({"marL": str(Pt(INDENT * level)), "indent": str(-Pt(INDENT))})
        paragraph[-1].set("sz", str(100 * TEXT_TYPE))


def _add_slide(deck: Any, layout_name: str, title: str) -> Any:
    layout = deck.slide_layouts.get_by_name(layout_name)
    slide = deck.slides.add_slide(layout)
    slide.shapes.title.text = title
    if layout_name == _COVER:
        slide.shapes.title.text_frame.paragraphs[0].runs[0].font.size = Pt(36)
    else:
        # python-pptx leaves the slide's number on the layout, where it is not shown.
        number = deepcopy(list(layout.placeholders)[-1].element)
        number.nvSpPr.cNvPr.id = max(shape.shape_id for shape in slide.shapes) + 1
        slide.shapes.element.append(number)
    return slide


def _add_paragraphs(frame: Any, lines: Sequence[Line], size: int) -> None:
    """A plain line has a bullet. A muted one hangs under it, and any other is a heading."""
    _write(frame, lines, size)
    for paragraph, line in zip(frame.paragraphs, lines, strict=True):
        paragraph.space_before = Pt(gap_before(line))
        if line.tone is not Tone.PLAIN:
            style = paragraph._p.get_or_add_pPr()
            style.attrib.update(
                {"marL": str(Pt(INDENT * (line.tone is Tone.MUTED))), "indent": "0"}
            )
            style.append(_xml("buNone"))


def gap_before(line: Line) -> float:
    """Return the space above a paragraph on a slide of text."""
    return PARAGRAPH_GAP * {Tone.MUTED: 0.25, Tone.PLAIN: 1}.get(line.tone, 2)


def _add_note(shapes: Any, note: str) -> None:
    height = 2 * SMALL_TYPE * LEADING
    box = shapes.add_textbox(*map(Pt, (MARGIN, BOTTOM - height, NOTE_WIDTH, height)))
    box.name, frame = "Note", _unpadded(box.text_frame)
    frame.word_wrap, frame.vertical_anchor = True, MSO_ANCHOR.BOTTOM
    _write(frame, [Line(note, Tone.MUTED)], SMALL_TYPE)


def _add_lead(shapes: Any, text: str, height: float) -> None:
    box = shapes.add_textbox(*map(Pt, (MARGIN, TOP, BODY_WIDTH, height)))
    box.name, frame = "Finding", _unpadded(box.text_frame)
    frame.word_wrap = True
    _write(frame, [Line(text)], TEXT_TYPE)


def _add_plot(shapes: Any, plot: SlidePlot, top: float) -> None:
    picture = shapes.add_picture(io.BytesIO(plot.png), Pt(MARGIN), Pt(top), Pt(plot.width))
    picture.name = "Plot"
    picture.element.nvPicPr.cNvPr.set("descr", displayed(plot.description))


def _add_table(
    shapes: Any, content: ReportTable, heights: Sequence[float], size: int, top: float
) -> None:
    place = map(Pt, (MARGIN, top, BODY_WIDTH, sum(heights)))
    frame = shapes.add_table(len(heights), len(content.widths), *place)
    frame.name, table = "Table", frame.table
    frame.element.xpath(".//a:tableStyleId")[0].text = _PLAIN_TABLE
    for column, width in zip(table.columns, content.widths, strict=True):
        column.width = Pt(BODY_WIDTH * width / 100)
    header = tuple(ReportCell((Line(title, Tone.STRONG),)) for title in content.titles)
    for row, height, cells in zip(table.rows, heights, (header, *content.rows), strict=True):
        row.height = Pt(height)
        for target, cell in zip(row.cells, cells, strict=True):
            target.margin_left = target.margin_right = Pt(PADDING)
            target.margin_top = target.margin_bottom = Pt(PADDING)
            _write(target.text_frame, cell.lines, size, cell.colour)
            rule = _xml("lnB", f"<a:solidFill><a:srgbClr val='{_LINE[1:]}'/></a:solidFill>")
            rule.set("w", str(Pt(0.75)))
            target._tc.get_or_add_tcPr().append(rule)
            if cells is header:
                _fill(target.fill, _WELL)


def _add_diagram(shapes: Any, diagram: Diagram) -> None:
    behind = shapes.element[-1]
    placed = {box.name: _add_box(shapes, box) for box in diagram.boxes}
    for edge in diagram.edges:
        behind.addnext(_add_connector(shapes, edge, placed).element)


def _add_box(shapes: Any, box: DiagramBox) -> Any:
    place = map(Pt, (MARGIN + box.left, TOP + box.top, box.width, box.height))
    if box.fill or box.border:
        shape = shapes.add_shape(MSO_SHAPE.RECTANGLE, *place)
        _fill(shape.fill, box.fill)
        _outline(shape, box.border, 1.5 if box.dashed else 1)
        shape.line.dash_style = MSO_LINE.DASH if box.dashed else None
    else:
        shape = shapes.add_textbox(*place)
    shape.name, frame = box.name, _unpadded(shape.text_frame)
    # The lines come wrapped, so they get room to spare. Unwrapped, LibreOffice would centre them.
    frame.word_wrap, frame.vertical_anchor, frame.margin_right = True, MSO_ANCHOR.TOP, Pt(-72)
    left = min((runs[0].left for runs in box.lines), default=0)
    frame.margin_top, frame.margin_left = Pt(box.text_top), Pt(left)
    for number, runs in enumerate(box.lines):
        paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
        paragraph.alignment, paragraph.line_spacing = PP_ALIGN.LEFT, Pt(box.line_height)
        stops = [run.left - left for run in runs if run.left > left]
        # Before Chinese or Japanese, a bullet is drawn so wide that it passes its stop.
        stops += [stop + box.type_size / 2 for stop in stops[-1:]]
        tabs = "".join(f"<a:tab pos='{Pt(stop)}' algn='l'/>" for stop in stops)
        paragraph._p.pPr.append(_xml("tabLst", tabs))
        for run in runs:
            _add_words(paragraph, run.text, box.type_size, run.bold, run.colour, run.left > left)
    return shape


def _add_connector(shapes: Any, edge: DiagramEdge, placed: Mapping[str, Any]) -> Any:
    """It is glued to both boxes, so it follows when they are moved."""
    start, second, *_, last, end = (*edge.points[:2], *edge.points[-2:])
    line = shapes.add_connector(MSO_CONNECTOR.ELBOW, 0, 0, 0, 0)
    line.name, leaves = f"To {edge.end.lower()}", _side(start, second)
    line.begin_connect(placed[edge.start], leaves)
    line.end_connect(placed[edge.end], _side(end, last))
    if len(edge.points) == 3:
        line.begin_x = Pt(MARGIN + start[0])
        line.element.xpath(".//a:stCxn")[0].idx = _corner_site(placed[edge.start], line, leaves)
    _outline(line, edge.colour, edge.width)
    x, y = (line.begin_x + line.end_x) // 2, (line.begin_y + line.end_y) // 2
    along, across, axis = line.end_x - line.begin_x, line.end_y - line.begin_y, 0
    frame = line.element.spPr.xfrm
    if leaves % 2 == 0:
        # An elbow sets out sideways, so one that leaves up or down is turned by a quarter.
        along, across, axis, frame.rot = across, -along, 1, 90
    frame.flipH, frame.flipV, frame.cx, frame.cy = along < 0, across < 0, abs(along), abs(across)
    frame.x, frame.y = x - frame.cx // 2, y - frame.cy // 2
    (geometry,) = line.element.xpath(".//a:prstGeom")
    geometry.set("prst", f"bentConnector{len(edge.points) - 1}")
    if len(edge.points) == 4:
        turn = (second[axis] - start[axis]) / (end[axis] - start[axis])
        geometry.rewrite_guides([("adj1", round(100_000 * turn))])
    return line


def _corner_site(shape: Any, line: Any, side: int) -> int:
    """Give a box two more places to glue to, above and below where `line` starts. Return one.

    A ready-made rectangle has them only in the middle of its sides.
    """
    x = line.begin_x - shape.left
    spots = (("hc", "t"), ("l", "vc"), ("hc", "b"), ("r", "vc"), (x, "t"), (x, "b"))
    sites = "".join(
        f"<a:cxn ang='{angle}'><a:pos x='{across}' y='{down}'/></a:cxn>"
        for angle, (across, down) in zip(_SITE_ANGLES, spots, strict=True)
    )
    corners = "".join(f"<a:lnTo><a:pt x='{a}' y='{b}'/></a:lnTo>" for a, b in ("10", "11", "01"))
    outline = f"<a:moveTo><a:pt x='0' y='0'/></a:moveTo>{corners}<a:close/>"
    for ready_made in shape.element.xpath(".//a:prstGeom"):
        parts = (
            f"<a:avLst/><a:gdLst/><a:ahLst/><a:cxnLst>{sites}</a:cxnLst>"
            "<a:rect l='l' t='t' r='r' b='b'/>"
            f"<a:pathLst><a:path w='1' h='1'>{outline}</a:path></a:pathLst>"
        )
        shape.element.spPr.replace(ready_made, _xml("custGeom", parts))
    return 4 + side // 2


def _side(start: tuple[float, float], goal: tuple[float, float]) -> int:
    """The side by which a line leaves a box. PowerPoint counts anticlockwise from the top."""
    right, down = goal[0] - start[0], goal[1] - start[1]
    return (3 if right > 0 else 1) if abs(right) > abs(down) else (2 if down > 0 else 0)


def _write(frame: Any, lines: Sequence[Line], size: float = 0, swatch: str = "") -> None:
    for number, line in enumerate(lines):
        paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
        if swatch and not number:
            _add_words(paragraph, "■ ", size, False, swatch)
        _add_words(paragraph, line.text, size, line.tone.is_bold, _INKS.get(line.tone, _TEXT))


def _add_words(
    paragraph: Any, text: str, size: float, bold: bool, ink: str, tab: bool = False
) -> None:
    """Without a `size`, the words have the master's."""
    # Within one run, PowerPoint would read "_x0041_" as "A".
    for piece in _WITHIN_ESCAPE.split("\t" * tab + displayed(text)):
        run = paragraph.add_run()
        run.text, run.font.bold, run.font.color.rgb = piece, bold, _rgb(ink)
        run.font.size = Pt(max(1, int(size * 10 + 0.01) / 10)) if size else None


def _unpadded(frame: Any) -> Any:
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    frame.auto_size = MSO_AUTO_SIZE.NONE
    return frame


def _outline(shape: Any, colour: str | None, width: float) -> None:
    _fill(shape.line.fill, colour)
    shape.line.width = Pt(width)
    # The template's style casts a shadow.
    shape.element.remove(*shape.element.xpath("p:style"))


def _fill(fill: Any, colour: str | None) -> None:
    if colour:
        fill.solid()
        fill.fore_color.rgb = _rgb(colour)
    else:
        fill.background()


def _rgb(colour: str) -> RGBColor:
    return RGBColor(*bytes.fromhex(colour[1:]))  # type: ignore[no-untyped-call]


def _xml(tag: str, content: str = "") -> Any:
    """An element of DrawingML for which python-pptx has no call."""
    return parse_xml(f"<a:{tag} {nsdecls('a')}>{content}</a:{tag}>")
