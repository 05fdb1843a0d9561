"""The Bayesian network page, and the layout of its graph."""

import random
import re
import zipfile
from dataclasses import replace
from itertools import combinations

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

from trepan import Study
from trepan.progress import unwatched
from trepan.study.dependencies import ANSWER, dependencies
from trepan.study.presentation import GraphChoices
from trepan.tree.names import Names
from trepan_gui.features.dependencies.page import ColumnsDialog
from trepan_gui.kit.graph_layout import on_grid


def click(user, page, item):
    view = page.card.view
    grid = (QPoint(x, y) for x in range(0, view.width(), 8) for y in range(0, view.height(), 7))
    spot = next(point for point in grid if view.item_at(QPointF(point)) == item)
    user.qtbot.mouseClick(view, Qt.LeftButton, pos=spot)


def edit(user, page, how, tail, head):
    user.pick(page.ends[0], tail)
    user.pick(page.ends[1], head)
    user.click(page.edits[how])


def test_values_are_fixed_and_arrows_edited_and_both_are_kept(launch, files, script, tmp_path):
    model = script(
        answer='((frame.home == "rented") & (frame.debt > 4)).map({True: "no", False: "ok"})'
    )
    user = launch(model, files.table, "--trust", "--label", "outcome", "--conditions", 2)
    page = user.turn_to("Bayesian network")
    user.wait()
    assert {("home", ANSWER), ("debt", ANSWER)} <= set(page.found.network.edges_)
    assert "not a cause" in page.card.chart.sentence
    user.pick(page.protected, "home")
    assert page.title.text() == '"home" reaches the answer directly'

    home, answer = map(page.found.columns.index, ("home", ANSWER))
    click(user, page, (home, 0))
    assert re.fullmatch('The answer "ok" goes from .+%, given home "owned"', page.title.text())
    assert page.card.chart.sentence.startswith('"home" reaches the answer directly. The path')
    click(user, page, (answer, 0))
    assert "cannot be that" in page.refusal.text()
    assert page.card.chart.graph.nodes[answer].bars == (("no", 0), ("ok", 1))
    user.click(page.card.keep)
    kept = page.card.chart
    user.click(page.free)
    assert not any(node.is_fixed for node in page.card.chart.graph.nodes)

    edit(user, page, "Add", "age", "height")
    edit(user, page, "Add", "height", "debt")
    edit(user, page, "Add", "debt", "age")
    assert "cycle" in page.refusal.text()
    click(user, page, page.found.network.edges_.index(("age", "height")))
    user.click(page.edits["Remove"])
    edit(user, page, "Forbid", "home", ANSWER)
    edges = page.found.network.edges_
    assert ("height", "debt") in edges
    assert not {("age", "height"), ("home", ANSWER)} & set(edges)

    user.press("grow")
    for name in ("work.trepan", "report.html", "slides.pptx"):
        user.document.save(tmp_path / name)
        user.wait()
    assert ">fixed<" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert any("media" in name for name in zipfile.ZipFile(tmp_path / "slides.pptx").namelist())
    again = launch(tmp_path / "work.trepan", "--trust")
    page = again.turn_to("Bayesian network")
    again.wait()
    assert page.found.network.edges_ == edges
    assert again.document.presenter.presentation.charts == (kept,)
    again.click(page.forget)
    assert ("home", ANSWER) in page.found.network.edges_


def test_a_table_alone_has_a_graph_of_the_ticked_columns(launch, files):
    user = launch(files.table)
    page = user.turn_to("Bayesian network")
    user.wait()
    user.click(page.columns)
    user.dialog(ColumnsDialog).list.item(0).setCheckState(Qt.Unchecked)
    user.dialog(ColumnsDialog).accept()
    user.wait()
    assert page.found.columns == ["debt", "home", "height", "outcome"]
    for key in (Qt.Key_Right, Qt.Key_Down, Qt.Key_Space):
        user.qtbot.keyClick(page.card.view, key)
    assert re.fullmatch('outcome "risky" goes from .+%, given home "rented"', page.title.text())


def test_edits_are_not_taken_to_other_answers_or_columns(files):
    def inputs(column, cut):
        with Study(lambda rows: rows[column] > cut, files.table) as study:
            return study._inputs

    first = dependencies(inputs("debt", 4), GraphChoices(), unwatched)
    edits = first.edited("Remove", "debt", ANSWER)
    same = dependencies(inputs("debt", 4), replace(edits, protected="debt"), unwatched)
    assert not same.network.variables_[ANSWER].parents
    assert same.chart({}, Names()).sentence.startswith("The model is given that column")
    edits = replace(edits, columns=("debt", "of another table"))
    other = dependencies(inputs("age", 40), edits, unwatched)
    assert other.columns == first.columns
    assert ("age", ANSWER) in other.network.edges_
    assert "edited" not in other.source


@pytest.mark.parametrize("count", [1, 5, 12, 30])
def test_no_nodes_overlap_and_no_arrow_passes_through_one(qapp, count):
    dice = random.Random(count)
    edges = dice.sample(list(combinations(range(count), 2)), 2 * count - 2)
    layout = on_grid([(164, dice.randint(50, 130)) for _ in range(count)], edges, (56, 30))
    assert not any(a.intersects(b) for a, b in combinations(layout.boxes, 2))
    for way in layout.ways:
        points = [way.pointAtPercent(step / 50) for step in range(1, 50)]
        inner = (box.adjusted(3, 3, -3, -3) for box in layout.boxes)
        assert not any(box.contains(point) for box in inner for point in points)
