"""Shares the findings, tree, rules and added results out among slides, legible to a room."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import chain, groupby, zip_longest

from PySide6.QtCore import QSize
from PySide6.QtGui import QImage, QPainter

from trepan.charts import Chart
from trepan.evaluation.rule_table import RuleTable
from trepan.evaluation.shares import percent
from trepan.export import slides
from trepan.export.findings import Finding, findings_on
from trepan.export.report import words
from trepan.export.report.blocks import Line, ReportCell, ReportTable, Tone
from trepan.export.report.content import imprint, subtitle
from trepan.export.report.tables import listing_tables, rules_note, rules_table
from trepan.export.slides import (
    BODY_WIDTH,
    LEADING,
    SMALL_TYPE,
    TEXT_TYPE,
    Slide,
    SlidePlot,
    SlideTable,
)
from trepan.export.subject import NO_MODEL
from trepan.progress import Progress
from trepan.study import exports
from trepan.study.presentation import PictureOptions
from trepan.study.result import Result
from trepan.tree.names import class_text
from trepan.wording import one_line
from trepan_gui.canvas.pictures import tree_diagram
from trepan_gui.canvas.report_pictures import tree_parts
from trepan_gui.kit.chart import ChartPainter
from trepan_gui.kit.chart_view import chart_height, paint_result
from trepan_gui.kit.class_colours import class_colours
from trepan_gui.kit.figures import SLACK, TextStyle, wrapped
from trepan_gui.kit.plot_saving import Pixels
from trepan_gui.kit.tasks import StagedWork, on_worker
from trepan_gui.kit.theme import LIGHT

_FITTING = "Laying out the slides"
_SMALL_LINE = SMALL_TYPE * LEADING
_FINDING_TYPES, _TABLE_TYPES = (TEXT_TYPE, 17, 16), (14, 13, SMALL_TYPE)
_MOST_NOTE_LINES = _MOST_LEAD_LINES = 4
_TITLE_TYPE, _TITLE_WIDTH = 24, BODY_WIDTH - 130
"""A title leaves room for "(10 of 12)"."""
_PLOT_ZOOM, _PLOT_PIXELS = 1.3, 3
_IN_DETAIL = "Findings: the rules that matter most"
_TERMS = (
    "The tree was grown on the rows used, and tested on the held-back rows. A leaf is where a rule "
    "ends. Ranges are 95% intervals."
)

_Passage = list[list[Line]]
"""Groups of paragraphs. A slide should end only between two groups."""


def slides_file(result: Result) -> StagedWork[tuple[bytes, str]]:
    """Make the content of a .pptx file, and any notice about it."""
    findings, table, note = yield from on_worker(partial(_words, result))
    tree_slides, notice = yield from _tree_slides(result)
    yield _FITTING
    rules = _numbered(_table_slides(table, Slide("The rules", (), note)))
    deck = [*_finding_slides(findings, result.rules), *tree_slides, *rules]
    for chart in result.charts:
        yield _FITTING
        deck += _chart_slides(chart)
    subject = result.subject
    explains = result.tree.names.in_sentence(subject.provenance.explains)
    about = (
        *([NO_MODEL] if result.tree.names.source == "record" else []),
        subtitle(subject),
        f"Explained: {explains[0].lower()}{explains[1:]}",
        imprint(date.today()),
    )
    title = words.title(result.tree.names)
    content = yield from on_worker(lambda _: slides.pptx_file(title, about, deck))
    return content, f"{notice} {exports.totals_notice(result)}".strip()


def _words(result: Result, progress: Progress) -> tuple[Sequence[Finding], ReportTable, str]:
    progress("Writing the slides", None)
    subject = exports.with_totals(result, progress)
    table = rules_table(subject, class_colours(result.tree), on_one_page=False)
    return findings_on(subject), table, rules_note(subject)


def _finding_slides(findings: Sequence[Finding], rules: RuleTable) -> list[Slide]:
    """If one slide cannot hold it all, the first is a summary, and the details follow."""

    def fitted(title: str, some: Sequence[Finding], note: str = "") -> list[Slide]:
        topics = [*_topics(some)]
        return min((_text_slides(title, topics, size, note) for size in _FINDING_TYPES), key=len)

    whole = fitted("Findings", findings, _TERMS)
    detailed = [each for each in findings if each.details]
    if len(whole) == 1 or not detailed:
        return whole
    summary = fitted("Findings", [replace(each, details=()) for each in findings], _TERMS)
    # A rule reads best as a list, and one that is alone can fill the slide.
    lists = [*_listed_rules(detailed, rules)]
    tries = (_text_slides(_IN_DETAIL, lists, size, "") for size in (21, *_FINDING_TYPES))
    return summary + (next((s for s in tries if len(s) == 1), []) or fitted(_IN_DETAIL, detailed))


def _topics(findings: Sequence[Finding]) -> Iterator[_Passage]:
    for topic, found in groupby(findings, lambda finding: finding.topic):
        groups = []
        for finding in found:
            groups.append([Line(finding.text)])
            groups += ([Line(said), Line(more, Tone.MUTED)] for said, more in finding.details)
        groups[0].insert(0, Line(topic, Tone.WARNING if topic.is_caution else Tone.STRONG))
        yield groups


def _listed_rules(findings: Sequence[Finding], rules: RuleTable) -> Iterator[_Passage]:
    for finding in findings:
        for leaf, (_, figures) in zip(finding.leaves, finding.details, strict=True):
            row = rules.by_leaf[leaf]
            answer = class_text(row.answer, row.tree.names)
            start = f"Leaf {leaf}: {answer} if{' all of these hold' * bool(row.lines[1:])}"
            yield [[Line(start, Tone.STRONG), *map(Line, row.lines), Line(figures, Tone.MUTED)]]


def _text_slides(title: str, passages: Sequence[_Passage], size: int, note: str) -> list[Slide]:
    width, room = BODY_WIDTH - slides.INDENT, slides.BOTTOM - slides.TOP - _SMALL_LINE

    def height_of(lines: Sequence[Line]) -> float:
        gaps = sum(map(slides.gap_before, lines))
        return len(_wrapped(lines, size, width)) * size * LEADING + gaps

    blocks: list[Sequence[Line]] = []
    for groups in passages:
        # A passage stays on one slide if it can, and else each rule stays with its figures.
        whole = [*chain(*groups)]
        for group in [whole] if height_of(whole) <= room else groups:
            fits = height_of(group) <= room
            blocks += [group] if fits else _pieces(group, size, width, room / 2)
    pages = _pages([*map(height_of, blocks)], room)
    return _numbered([Slide(title, [*chain(*blocks[page])], note, size) for page in pages])


def _tree_slides(result: Result) -> StagedWork[tuple[list[Slide], str]]:
    yield _FITTING
    note, height = _note(result.headline)
    whole = tree_diagram(result, BODY_WIDTH, height)
    if whole.smallest_type < SMALL_TYPE:
        # The direction that was chosen for pictures gives way before the tree is cut up.
        result = replace(
            result, presentation=replace(result.presentation, picture=PictureOptions())
        )
        whole = tree_diagram(result, BODY_WIDTH, height)
    shown, notices = [(whole, note)], []
    if whole.smallest_type < SMALL_TYPE and result.tree.test_count > 1:
        # Two lines less, for where each part goes on.
        drawn = partial(tree_diagram, result, BODY_WIDTH, height - 2 * _SMALL_LINE)
        parts = yield from tree_parts(
            result.tree, lambda *part: drawn(*part).smallest_type >= SMALL_TYPE
        )
        shown = []
        for top, folded, caption in parts:
            yield _FITTING
            note, height = _note(f"{caption} The whole tree: {result.headline}")
            shown.append((tree_diagram(result, BODY_WIDTH, height, top, folded), note))
        notices.append(
            f"On one slide the tree's type would be {_points(whole.smallest_type)}, so it is "
            f"spread over {len(shown)} slides. A tree of fewer conditions would fit one."
        )
    if (least := min(diagram.smallest_type for diagram, _ in shown)) < SMALL_TYPE:
        notices.append(f"One test or rule is so long that its type is only {_points(least)}.")
    title = "The tree"
    if len(shown) == 1:
        agreement = percent(result.point.fidelity.agreement.value)
        title += " " + words.measure(result.tree.names).claim.format(agreement)
    return _numbered([Slide(title, *each) for each in shown]), " ".join(notices)


def _points(size: float) -> str:
    return f"{math.floor(size * 10) / 10:g} pt"


def _chart_slides(chart: Chart) -> list[Slide]:
    """The finding stands over the plot or the table, unless it is too long, or all there is."""
    title = _wrapped([Line(chart.title, Tone.STRONG)], _TITLE_TYPE, _TITLE_WIDTH) or [Line("")]
    blank = Slide(title[0].text + "…" * (len(title) > 1), (), _note(chart.source)[0])
    lead = _wrapped([Line(chart.sentence)], TEXT_TYPE, BODY_WIDTH)
    tables = listing_tables(chart.listing) if chart.listing and chart.listing.rows else ()
    series = []
    if len(lead) > _MOST_LEAD_LINES or not (chart.is_drawn or tables):
        series = _text_slides(blank.title, [[[Line(chart.sentence)]]], TEXT_TYPE, blank.note)
        lead = []
    if chart.is_drawn:
        series += _plot_slides(chart, blank._replace(lead=lead))
        lead = []
    for table in tables:
        series += _table_slides(table, blank._replace(lead=lead))
    return _numbered([slide._replace(title=blank.title) for slide in series])


def _plot_slides(chart: Chart, blank: Slide) -> list[Slide]:
    """Bars that would be too small on one slide go on to the next, against the same axis."""
    room = _note(blank.note)[1] - (blank.body_top - slides.TOP)
    most = max(len(chart.bars), 1)
    while most > 1 and chart_height(replace(chart, bars=chart.bars[:most]), int(BODY_WIDTH)) > room:
        most -= 1
    series = []
    for start in range(0, len(chart.bars) or 1, most):
        shown = slice(start, start + most)
        part = replace(chart, bars=chart.bars[shown])
        height = int(room) if chart.graph else chart_height(part, int(BODY_WIDTH))
        zoom = min(_PLOT_ZOOM, room / height)
        size = QSize(int(BODY_WIDTH / zoom), height)
        image = QImage(size * _PLOT_PIXELS, QImage.Format.Format_RGB888)
        image.fill(LIGHT.paper)
        with QPainter(image) as painter:
            painter.scale(_PLOT_PIXELS, _PLOT_PIXELS)
            paint_result(chart, ChartPainter(painter, size, LIGHT), shown=shown)
        png = Pixels(bytes(image.bits()), image.width(), image.height(), 0).png()
        described = " ".join([chart.axis or chart.sentence, *map(chart.bar_text, part.bars)])
        series.append(blank._replace(body=SlidePlot(png, size.width() * zoom, described)))
    return series


def _table_slides(table: ReportTable, blank: Slide) -> list[Slide]:
    """In the largest type that needs no more slides than the smallest does."""
    return min((_in_type(table, blank, size) for size in _TABLE_TYPES), key=len)


def _in_type(table: ReportTable, blank: Slide, size: int) -> list[Slide]:
    note, room = _note(blank.note)
    room -= blank.body_top - slides.TOP
    widths = [BODY_WIDTH * width / 100 - 2 * slides.PADDING for width in table.widths]
    widths[0] -= slides.SWATCH

    def height_of(row: Iterable[ReportCell]) -> float:
        cells = zip(row, widths, strict=True)
        lines = max(len(_wrapped(cell.lines, size, width)) for cell, width in cells)
        return lines * size * LEADING + 2 * slides.PADDING

    rows: list[tuple[ReportCell, ...]] = []
    header = height_of(ReportCell((Line(title, Tone.STRONG),)) for title in table.titles)
    tallest = room - header - 2 * slides.PADDING
    for row in table.rows:
        cut = (
            [ReportCell(piece, cell.colour) for piece in _pieces(cell.lines, size, width, tallest)]
            for cell, width in zip(row, widths, strict=True)
        )
        rows += zip_longest(*cut, fillvalue=ReportCell((Line(""),)))
    heights = [*map(height_of, rows)]
    parts = (
        SlideTable(replace(table, rows=tuple(rows[page])), (header, *heights[page]))
        for page in _pages(heights, room - header)
    )
    return [blank._replace(body=part, note=note, type_size=size) for part in parts]


def _note(text: str) -> tuple[str, float]:
    """A note, cut short if a name in it is very long, and the height that it leaves the body."""
    lines = [line.text for line in _wrapped([Line(text)], SMALL_TYPE, slides.NOTE_WIDTH)]
    if len(lines) > _MOST_NOTE_LINES:
        lines = lines[:_MOST_NOTE_LINES]
        text = f"{' '.join(lines)[:-3]}…"
    return text, slides.BOTTOM - slides.TOP - len(lines) * _SMALL_LINE - slides.PADDING


def _wrapped(lines: Iterable[Line], size: int, width: float) -> list[Line]:
    """Points serve as pixels here, since only their ratio counts."""
    return [
        Line(text, line.tone)
        for line in lines
        for text in wrapped(one_line(line.text), TextStyle(size, line.tone.is_bold), width / SLACK)
    ]


def _pieces(lines: Sequence[Line], size: int, width: float, room: float) -> list[tuple[Line, ...]]:
    """The lines as they are, or cut into pieces of which each is no taller than `room`."""
    cut, most = _wrapped(lines, size, width), int(room / size / LEADING)
    if len(cut) <= most:
        return [tuple(lines)]
    return [tuple(cut[at : at + most]) for at in range(0, len(cut), most)]


def _pages(heights: Sequence[float], room: float) -> list[slice]:
    starts = [0]
    for at in range(1, len(heights)):
        if sum(heights[starts[-1] : at + 1]) > room:
            starts.append(at)
    return [slice(*ends) for ends in zip_longest(starts, starts[1:])]


def _numbered(series: list[Slide]) -> list[Slide]:
    if len(series) == 1:
        return series
    return [
        slide._replace(title=f"{slide.title} ({number} of {len(series)})")
        for number, slide in enumerate(series, 1)
    ]
