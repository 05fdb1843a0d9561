"""What users of other tree viewers complain about or ask for, with a test for each."""

import html
import json
import runpy
import sqlite3
from contextlib import closing
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from PySide6.QtCore import QEvent, QRectF
from PySide6.QtGui import QFontDatabase, QHelpEvent, QImage, QTextDocument, QTextLayout
from PySide6.QtWidgets import QApplication, QToolTip
from python_calamine import CalamineWorkbook

from tests.gui.drawn import (
    is_in_view,
    margins,
    pixels,
    point_of,
    result_of,
    settled,
    squeezed,
    svg_texts,
    take_up,
    texts,
    turn_wheel,
)
from trepan.export.tree_json import tree_from_data
from trepan.study.exports import FORMATS
from trepan.tree.routing import predict
from trepan_gui.app.main import main
from trepan_gui.canvas import pictures
from trepan_gui.canvas.cards import CONDITION
from trepan_gui.canvas.pictures import LONGEST_SIDE, picture_file
from trepan_gui.kit.figures import font_for

LOW, HIGH = "<15.75", "却下 & <b>"
LONG = ("ratio of debt to income over the last twelve months " * 4)[:200]
MODEL = f"""
def predict(frame):
    low = (frame["年齢"] > 40) & (frame["home"] == "rented") | (frame[{LONG!r}] > 0.1234565)
    return low.map({{True: {LOW!r}, False: {HIGH!r}}})
"""
READ_BY_PEOPLE = (".svg", ".pdf", ".html", ".txt", ".xlsx")


class Case:
    """A model with awkward names, whose threshold lies in the seventh decimal."""

    def __init__(self, folder):
        random = np.random.default_rng(0)
        self.folder, self.model, self.table = folder, folder / "model.py", folder / "people.csv"
        self.rows = pd.DataFrame(
            {
                "年齢": random.integers(18, 80, 400),
                "home": random.choice(["rented", "owned", "parents"], 400),
                LONG: random.choice([0.1234561, 0.1234563, 0.1234564, 0.1234566], 400),
            }
        )
        self.rows.to_csv(self.table, index=False)
        self.model.write_text(MODEL, encoding="utf-8")
        self.words = [str(self.model), str(self.table), "--trust", "--conditions", "6"]

    def file(self, ending):
        path = self.folder / f"tree{ending}"
        if not path.exists():
            saves = [word for each in FORMATS for word in ("--save", self.folder / f"tree{each}")]
            assert main([*self.words, *map(str, saves)]) == 0
        return path

    def sheet(self):
        return CalamineWorkbook.from_path(self.file(".xlsx")).get_sheet_by_index(0).to_python()

    def text(self, ending):
        """What a reader sees, without the spaces."""
        path = self.file(ending)
        if ending == ".svg":
            return squeezed(*svg_texts(path.read_bytes()))
        if ending.endswith(".pdf"):
            return squeezed(*(page.extract_text() for page in PdfReader(path).pages))
        if ending == ".xlsx":
            return squeezed(*(str(cell) for row in self.sheet() for cell in row))
        source = path.read_text(encoding="utf-8")
        return squeezed(html.unescape(source) if ending == ".html" else source)

    def sql_answers(self):
        expression = self.file(".sql").read_text(encoding="utf-8")
        with closing(sqlite3.connect(":memory:")) as database:
            self.rows.to_sql("people", database, index=False)
            return [row[0] for row in database.execute(f"SELECT {expression} FROM people")]


@pytest.fixture(scope="module")
def case(qapp, tmp_path_factory):
    return Case(tmp_path_factory.mktemp("complaints"))


@pytest.fixture
def grown(launch, case):
    user = launch(*case.words)
    user.press("grow")
    settled(user)
    return user


def on_canvas(user):
    nodes = user.page("Tree").view.arrangement.nodes.values()
    return squeezed(*(text for node in nodes for text in texts(node.card)))


def test_a_class_that_looks_like_markup_shows_as_typed(grown, case):
    view, leaf = grown.page("Tree").view, grown.tree.root.leaves[0]
    assert squeezed(HIGH) in on_canvas(grown)
    assert {LOW, HIGH} <= set(texts(grown.page("Tree").canvas.legend.figure))
    at = view.place_of(leaf.id).center().toPoint()
    QApplication.sendEvent(view, QHelpEvent(QEvent.ToolTip, at, view.mapToGlobal(at)))
    tip = QTextDocument()
    tip.setHtml(QToolTip.text())
    QToolTip.hideText()
    assert f": {grown.tree.classes[leaf.label]}\n" in tip.toPlainText()

    for ending in (*READ_BY_PEOPLE, ".sql"):
        assert LOW in case.text(ending), ending
        assert "&<b>" in case.text(ending), ending
    assert "& <b>" not in case.file(".html").read_text(encoding="utf-8")


def test_long_column_names_neither_overlap_nor_are_cut(grown, case):
    view = grown.page("Tree").view
    assert squeezed(LONG) in on_canvas(grown)
    assert all(is_in_view(view, node_id) for node_id in grown.tree.nodes)
    assert not any(
        a.intersects(b) for a, b in combinations(map(view.place_of, grown.tree.nodes), 2)
    )
    assert max(node.card.width for node in view.arrangement.nodes.values()) < 800
    assert all(squeezed(LONG) in case.text(ending) for ending in READ_BY_PEOPLE)


def test_the_view_holds_through_a_change_and_thin_edges_stay(launch, random_tree):
    user = launch()
    view = take_up(user, point_of(random_tree(1, 9)), point_of(random_tree(2, 40)))
    turn_wheel(view, QRectF(view.rect()).center() / 2, 3)
    held = view.motion.goal
    user.document.show_neighbour(-1)
    assert len(settled(user).arrangement.nodes) == 19
    assert view.motion.camera == held

    user.document.show_neighbour(1)
    view.fit()
    turn_wheel(settled(user), QRectF(view.rect()).center(), -3)
    image, camera = pixels(view.grab().toImage()), view.motion.camera
    edges = [node.edge for node in view.arrangement.nodes.values() if node.edge]
    assert min(edge.width for edge in edges) * camera.zoom < 0.3
    long = [e.points[1:3] for e in edges if abs(e.points[1][0] - e.points[2][0]) * camera.zoom > 14]
    assert long
    for (start, level), (end, _) in long:
        x, y = int((start + end) / 2 * camera.zoom + camera.x), int(level * camera.zoom + camera.y)
        # A whole pixel of the edge's grey takes 70 from the red of white.
        assert (255 - image[y - 1 : y + 2, x, 0]).sum() > 55


def test_a_pdf_is_neither_clipped_nor_mostly_margin(case):
    (page,) = PdfReader(case.file(".pdf")).pages
    png = case.file(".png").read_bytes()
    image = QImage.fromData(png)
    # The PNG is the same sheet at 2×, and there the ink can be measured.
    assert all(40 <= margin <= 80 for margin in margins(png))
    size = float(page.mediabox.width), float(page.mediabox.height)
    assert size == pytest.approx((image.width() * 0.375, image.height() * 0.375), abs=1)
    places = []
    page.extract_text(visitor_text=lambda text, matrix, *_: text.strip() and places.append(matrix))
    assert places
    assert all(0 < x < size[0] and 0 < y < size[1] for *_, x, y in places)


def test_a_large_png_is_whole_and_says_that_it_is_scaled_down(qapp, random_tree, monkeypatch):
    monkeypatch.setattr(pictures, "MOST_PIXELS", 4_000_000)
    content, notice = picture_file(result_of(random_tree(0, 250, chain=True)), ".png", 4)
    image = QImage.fromData(content)
    assert 3_900_000 < image.width() * image.height() <= 4_000_000
    assert max(image.width(), image.height()) <= LONGEST_SIDE
    assert all(margin > 0 for margin in margins(content))
    assert "too large for a picture at 4×" in notice


def test_japanese_names_are_letters_on_screen_and_in_every_export(case):
    for ending in (".svg", ".html", ".txt", ".xlsx", ".sql", ".py", ".dot", ".json", ".csv"):
        assert "年齢" in case.text(ending), ending
    if not QFontDatabase.families(QFontDatabase.Japanese):
        pytest.skip("The screen, a PNG and a PDF can use only a font that is installed.")
    assert all("却下" in case.text(ending) for ending in (".pdf", ".report.pdf"))
    layout = QTextLayout("年齢却下", font_for(CONDITION))
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    # A box is glyph 0, whatever letter it stands for.
    glyphs = {glyph for run in layout.glyphRuns(0, 4) for glyph in run.glyphIndexes()}
    assert len(glyphs - {0}) == 4


def test_conditions_use_the_tables_own_categories_and_no_codes(case):
    for ending in READ_BY_PEOPLE:
        assert "homeisrented" in case.text(ending), ending


def test_a_class_keeps_its_colour_from_tree_to_tree(launch, random_tree):
    user, colours = launch(), []
    for seed, classes in enumerate((("oak", "ash"), ("ash", "oak"), ("ash", "oak"))):
        tree = random_tree(seed, 8, classes=classes)
        nodes = take_up(user, point_of(tree)).arrangement.nodes
        leaves = tree.root.leaves
        colours.append({(classes[n.label], nodes[tree.turns[n.id]].card.border) for n in leaves})
    assert len({colour for _, colour in colours[0]}) == 2
    assert colours[0] == colours[1] == colours[2]


def test_no_threshold_is_rounded_so_every_export_gives_the_trees_answer(case):
    scored = pd.read_csv(case.file(".csv"))
    answers = scored.tree.tolist()
    # The tree is right on every row, which it can be only with all seven decimals.
    assert answers == runpy.run_path(str(case.model))["predict"](case.rows).tolist()
    function = runpy.run_path(str(case.file(".py")))["predict"]
    assert [function(row) for row in case.rows.to_dict("records")] == answers
    assert case.sql_answers() == answers
    tree = tree_from_data(json.loads(case.file(".json").read_text(encoding="utf-8")))
    assert predict(tree, case.rows).tolist() == answers
    (threshold,) = {
        c.value for test in tree.root.tests for c in test.conditions if c.column == LONG
    }
    assert all(str(threshold) in case.text(ending) for ending in READ_BY_PEOPLE)


def test_a_long_run_shows_progress_and_can_be_cancelled(launch, files, script, gate):
    reached = gate.with_name("reached")
    hold = (
        f"while os.path.exists({str(gate)!r}): "
        f"open({str(reached)!r}, 'w').close(); time.sleep(0.01)"
    )
    user = launch(script(hold), files.table, "--trust", "--label", "outcome")
    gate.touch()
    user.press("grow", wait=False)
    user.wait(reached.exists)
    activity = user.window.activity
    user.wait(activity.bar.isVisible)
    user.wait(lambda: "Asking the model" in activity.text.text())
    user.click(activity.cancel, wait=False)
    gate.unlink()
    user.wait()
    assert not user.document.is_growing
    assert user.document.timeline is None
    assert not activity.bar.isVisible()


def test_there_is_a_rule_table_and_sql(case):
    scored = pd.read_csv(case.file(".csv"))
    assert case.sql_answers() == scored.tree.tolist()
    rows = case.sheet()
    heading = next(row for row in rows if "Leaf" in row)
    leaf, rule, answer = (heading.index(name) for name in ("Leaf", "Rule", "Class"))
    rules = [row for row in rows if isinstance(row[leaf], float)]
    assert {row[leaf]: row[answer] for row in rules} == dict(
        zip(scored.leaf, scored.tree, strict=True)
    )
    assert len({row[rule] for row in rules}) == len(rules) > 1
