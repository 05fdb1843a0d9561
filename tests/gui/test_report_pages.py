"""How the report lies on paper."""

import io
import re
from dataclasses import replace
from datetime import date
from types import SimpleNamespace

import pytest
from pypdf import PdfReader
from PySide6.QtGui import QFontDatabase

from tests.export.pages import Page
from tests.export.subjects import SCRIPT, measured, subject
from tests.gui.drawn import leaves_named, point_of
from trepan.export.report.blocks import (
    Line,
    Report,
    ReportCell,
    ReportParagraph,
    ReportSection,
    ReportTable,
    Subheading,
    cell,
)
from trepan.export.report.content import Artwork, report_html, report_on
from trepan.export.report.curve import CurvePoint
from trepan.study.presentation import Background, PictureOptions, Presentation, ViewState
from trepan.study.result import Result
from trepan_gui.canvas.report_pdf import paginated, report_pdf, scale_to_fit, strips_of, text_area
from trepan_gui.canvas.report_pictures import LEGIBLE, tree_pictures
from trepan_gui.kit.figures import Text, text_width
from trepan_gui.kit.tasks import run_at_once

pytestmark = pytest.mark.usefixtures("qapp")


def pictures_of(tree, **presented):
    measured = subject()
    point = point_of(tree)
    timeline = SimpleNamespace(run=SimpleNamespace(provenance=measured.provenance))
    return run_at_once(tree_pictures(Result(timeline, point, tree, Presentation(**presented))))


def whole_report(measured):
    curve = [CurvePoint(3, measured.fidelity.agreement, measured.snapshot.event)]
    artwork = Artwork(pictures_of(measured.tree), ("#0072b2", "#e69f00"), curve, *curve * 2)
    return report_on(measured, artwork, date(2026, 3, 5))


def of_sections(*sections):
    return Report("Title", "About", "Imprint", sections)


def pages_of(report):
    return PdfReader(io.BytesIO(run_at_once(report_pdf(report)))).pages


def words(page):
    return " ".join(page.extract_text().split())


def test_a_result_s_title_and_sentences_stay_with_its_table():
    table = ReportTable((100,), ("Part",), ((cell("Reason", *["more"] * 10),),))
    result = Subheading("Row 2"), ReportParagraph("Finding"), ReportParagraph("Source"), table
    before = [ReportParagraph("Earlier")] * 22
    pages = pages_of(of_sections(ReportSection("Results", (*before, *result * 6))))
    assert len(pages) > 2
    assert all(words(page).count("Row 2") == words(page).count("Reason") for page in pages)


def test_a_long_table_repeats_its_header_on_numbered_a4_pages_and_cuts_no_row():
    rows = tuple((cell(f"top{n}", *["more"] * (n % 9), f"end{n}"), cell("x")) for n in range(60))
    pages = pages_of(
        of_sections(ReportSection("Rules", (ReportTable((50, 50), ("Left", "Right"), rows),)))
    )
    assert len(pages) > 3
    seen = []
    for number, page in enumerate(pages, 1):
        text = words(page)
        assert (page.mediabox.width, page.mediabox.height, len(page.images)) == (595, 842, 0)
        assert "Left Right" in text
        assert f"Page {number} of {len(pages)}" in text
        assert re.findall(r"top(\d+)", text) == re.findall(r"end(\d+)", text)
        seen += map(int, re.findall(r"top(\d+)", text))
    assert seen == list(range(60))


def test_a_row_that_no_page_can_hold_loses_no_line():
    row = (ReportCell(tuple(Line(f"line{n}") for n in range(150))),)
    pages = pages_of(of_sections(ReportSection("Rules", (ReportTable((100,), ("If",), (row,)),))))
    found = re.findall(r"line(\d+)", " ".join(map(words, pages)))
    assert list(map(int, found)) == list(range(150))


@pytest.mark.parametrize("filler", range(22, 32))
def test_no_page_ends_in_a_heading_or_an_introduction(filler):
    table = ReportTable((100,), ("Header",), tuple((cell("Row"),) for _ in range(9)))
    first = ReportSection("One", (ReportParagraph("Filler"),) * filler)
    report = of_sections(first, ReportSection("Two", (ReportParagraph("Introduction"), table)))
    for page in paginated(strips_of(report)):
        last = [mark.text for mark in page.strips[-1][1].marks if isinstance(mark, Text)]
        assert last in (["Filler"], ["Row"])


def test_long_names_stay_inside_the_margins():
    name = "W" * 200
    report = whole_report(subject(classes=(name, "年" * 3000), column=name, category=name))
    for page in paginated(strips_of(report)):
        width, height = text_area(sideways=page.sideways)
        assert 0 < page.bottom <= height
        for text in (m for _, strip in page.strips for m in strip.marks if isinstance(m, Text)):
            assert text.left + text_width(text.text, text.style) <= width + 1


def test_awkward_names_stay_text_in_the_picture_and_on_paper():
    report = whole_report(subject())
    page = Page(report_html(report))
    page.check_it_runs_and_fetches_nothing()
    drawn = Page(report.sections[1].blocks[1].drawing.markup).text
    assert all(name in drawn for name in ("<15.75", "=1+1", "年齢", "<script"))
    printed = "".join("".join(map(words, pages_of(report))).split())
    assert printed.count("".join(SCRIPT.split())) == 4
    if QFontDatabase.families(QFontDatabase.WritingSystem.Japanese):
        assert printed.count("年齢") >= 4


def test_a_big_tree_comes_in_legible_parts_that_hold_every_node_once(random_tree):
    tree = random_tree(0, 40)
    outline, *parts = pictures_of(tree)
    assert f"in {len(parts)} parts" in outline.caption
    assert all(scale_to_fit(part.drawing, sideways=False) >= LEGIBLE - 0.005 for part in parts)
    texts = [Page(part.drawing.markup).text for part in parts]
    assert sorted(leaves_named(*texts)) == sorted(leaf.id for leaf in tree.root.leaves)
    assert " ".join(texts).count("> 7") == tree.size
    onward = re.findall(r"Node (\d+) goes on in part (\d+)", " ".join(p.caption for p in parts))
    assert len(onward) == len(parts) - 1
    for node, part in onward:
        assert parts[int(part) - 1].caption.startswith(f"Part {part}: from node {node} on.")


def test_a_drawing_leaves_the_font_to_the_page(random_tree):
    """Qt would not read the list of families in an SVG, and the letters would leave their boxes."""
    assert all("font-family" not in each.drawing.markup for each in pictures_of(random_tree(0, 9)))


def test_a_wide_tree_gets_a_landscape_page():
    (picture,) = pictures_of(subject().tree)
    blocks = (replace(picture, sideways=True), ReportParagraph("After"))
    pages = pages_of(of_sections(ReportSection("Tree", blocks)))
    assert [page.mediabox.width for page in pages] == [595, 842, 595]
    assert "at least 2 of" in words(pages[1])


def test_the_reports_picture_ignores_folds_and_the_choices_for_other_pictures():
    tree, dark = subject().tree, PictureOptions(background=Background.DARK, title="Mine")
    assert pictures_of(tree, picture=dark, viewing=ViewState(depth=0)) == pictures_of(tree)


@pytest.mark.parametrize("column", ["c{}", "late_payments_made_{}"])
def test_twelve_rules_stand_on_one_page_with_their_figures(column):
    leaves = [("ab"[n % 2], {"a": 1000 + n, "b": 1000}) for n in range(12)]
    texts = map(words, pages_of(whole_report(measured(leaves, column=column))))
    (page,) = (text for text in texts if "Every row meets exactly one rule" in text)
    assert len(set(re.findall(r"Leaf (\d+)", page))) >= 12
    assert page.count("×") == 12
