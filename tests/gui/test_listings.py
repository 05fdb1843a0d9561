"""A result that is a table of words: in its card, in the reports, and in a project."""

import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from trepan.charts import Bar, Chart, Listing, shared_out
from trepan.export.report.blocks import Report, ReportSection
from trepan.export.report.tables import listing_tables
from trepan.study.project.file import read_project
from trepan_gui.app.main import main
from trepan_gui.canvas.report_pdf import paginated, strips_of
from trepan_gui.document.chart_card import ChartCard
from trepan_gui.kit.labels import menu_text

VERSION_2 = Path(__file__).parents[1] / "project" / "version_2" / "listings.trepan"
RULES = Listing(
    ("Rule", "If", "Rows"),
    tuple((f"r{n}", "income ≤ 32,000 and " * 20 + "x" * 200, f"{n:,}") for n in range(500)),
)


@pytest.fixture
def user(launch):
    user = launch(shutil.copy(VERSION_2, "."))
    user.turn_to("In the report")
    return user


@pytest.fixture
def cards(user):
    return [card for card in user.window.findChildren(ChartCard) if card.isVisible()]


def test_narrow_columns_keep_their_width_and_wide_ones_share_the_rest():
    assert shared_out([10, 500, 20, 900], 230) == [10, 100, 20, 100]
    assert shared_out([10, 21], 50) == [20, 30]


def test_a_stored_listing_is_shown_and_copied_as_text(user, cards, qtbot):
    assert [card.table.isVisible() for card in cards] == [False, False, True, True]
    table = cards[2].table
    assert (cards[2].view.isVisible(), cards[3].view.isVisible()) == (False, True)
    assert user.read(table, 1) == ["a & b\n<b>both</b>", "−0.5"]
    assert table.rowHeight(1) > table.rowHeight(0) + 10
    table.copy.trigger()
    assert QGuiApplication.clipboard().text() == (
        "If\tPoints\n年齢 <15.75\t+1,200\na & b <b>both</b>\t-0.5\n'=1+1\t"
    )
    table.selectRow(0)
    qtbot.keyClick(table, Qt.Key_Down)
    table.copy.trigger()
    assert QGuiApplication.clipboard().text() == "If\tPoints\na & b <b>both</b>\t-0.5"


def test_long_rules_wrap_within_the_card_and_the_rest_scrolls(user, cards):
    user.document.presenter.present(charts=(Chart("Rules", "", "", listing=RULES),))
    table = cards[0].table
    user.wait(lambda: table.rowHeight(499) == table.rowHeight(0))
    assert table.rowHeight(0) > 4 * table.fontMetrics().height()
    assert table.horizontalHeader().length() <= table.viewport().width()
    assert table.columnWidth(1) > 5 * table.columnWidth(2)
    assert (table.height(), table.verticalScrollBar().isVisible()) == (400, True)


def test_what_the_button_keeps_opens_again(user, cards):
    card = cards[2]
    card.show_chart(Chart("Broken", "", "", (Bar("", "", 0, 1e300),)))
    assert not card.keep.isEnabled()
    assert "A project cannot hold" in card.keep.toolTip()
    card.show_chart(Chart("Rules", "", "", listing=Listing(RULES.titles, RULES.rows * 2)))
    user.click(card.keep)
    user.document.save(Path("again.trepan").absolute())
    user.wait()
    kept = read_project(Path("again.trepan")).presentation.charts[-1]
    assert (kept.listing, "first 500 of 1,000 lines" in kept.sentence) == (RULES, True)


def test_a_project_alone_gives_reports_with_its_listings():
    shutil.copy(VERSION_2, ".")
    assert main(["listings.trepan", "--save", "r.html", "--save", "r.report.pdf"]) == 0
    page = Path("r.html").read_text(encoding="utf-8")
    for text in (">年齢 &lt;15.75<", ">a &amp; b<", ">&lt;b&gt;both&lt;/b&gt;<", ">Points</th>"):
        assert text in page
    assert page.index("A network on people.csv.") < page.index(">Points</th>")
    assert Path("r.report.pdf").read_bytes().startswith(b"%PDF")


def test_on_paper_every_line_is_there_and_every_page_has_the_titles(qapp):
    (table,) = listing_tables(Listing(RULES.titles, RULES.rows[:30]))
    pages = paginated(strips_of(Report("", "", "", (ReportSection("Rules", (table,)),))))
    texts = [
        {getattr(mark, "text", "") for _, strip in page.strips for mark in strip.marks}
        for page in pages
    ]
    assert len(pages) > 2
    assert all({"Rule", "If", "Rows"} <= on_page for on_page in texts)
    assert {f"r{n}" for n in range(30)} <= set().union(*texts)


def test_many_columns_scroll_in_the_card_and_are_parted_in_the_report(user, cards):
    titles = tuple(f"class {n}" for n in range(30))
    wide = Listing(titles, (titles,))
    user.document.presenter.present(charts=(Chart("Wide", "", "", listing=wide),))
    table = cards[0].table
    user.wait(table.horizontalScrollBar().isVisible)
    assert table.rowHeight(0) < 2 * table.fontMetrics().height()
    parts = [part.titles for part in listing_tables(wide)]
    assert [(part[0], len(part)) for part in parts] == [("class 0", n) for n in (8, 8, 8, 8, 2)]
    assert tuple(title for part in parts for title in part[1:]) == titles[1:]


def test_a_menu_shows_text_as_it_was_typed():
    assert menu_text("a & b\tCtrl+Q\n&c") == "a && b Ctrl+Q &&c"
