"""The Columns, One row and Groups pages, on models whose rules are known."""

import html
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from trepan.errors import TrepanError
from trepan.study.request import Request
from trepan.tree.columns import Kind
from trepan.tree.names import Names
from trepan_gui.features.explain.cells import cell_from
from trepan_gui.features.explain.state import Method

LONG = "年齢 <15.75 a & b " + "x" * 200


def turn_to(user, name):
    page = user.turn_to(name)
    user.wait()
    return page


def type_cell(user, table, place, text):
    user.click_cell(table, place, 1)
    editor = table.indexWidget(table.currentIndex())
    field = editor.lineEdit() if isinstance(editor, QComboBox) else editor
    assert isinstance(field, QLineEdit)
    user.type(field, text)
    user.qtbot.keyClick(editor, Qt.Key_Return)
    user.wait(lambda: table.state() != table.State.EditingState)
    user.qtbot.wait(20)
    user.wait()


def said(card):
    return card.status.words.text()


def is_risky(rows):
    return (rows.age <= 40) * 1 + (rows.debt > 5) + (rows.home == "rented") >= 2


def test_the_three_parts_find_the_rule_of_the_model_and_are_kept(launch, files, tmp_path):
    table = shutil.copy(files.table, tmp_path)
    user = launch(files.model, table, "--trust", "--label", "outcome")
    document, rows = user.document, pd.read_csv(files.table)
    assert not user.window.findChild(QWidget, "Explain/Columns")
    columns = turn_to(user, "Explain/Columns")
    assert not columns.importance.chart.key
    assert "not grown yet" in columns.about.text()

    user.press("grow")
    turn_to(user, "Explain/Columns")
    bars = columns.importance.chart.bars
    assert (bars[-1].label, bars[-1].end, bars[-1].ink) == ("height", 0, "quiet")
    assert {bar.ink for bar in bars[:3]} == {"main"}
    named = columns.title.text().split('"')[1::2]
    assert sorted(named) == ["age", "debt", "home"]
    place, view = [bar.label for bar in bars].index("debt"), columns.importance.view
    user.qtbot.mouseClick(view, Qt.LeftButton, pos=QPoint(100, 22 * place + 10))
    assert columns.dependence.chart is None or "debt" in columns.dependence.chart.title
    user.wait()
    user.pick(columns.label, "risky")
    curves = columns.dependence.chart.curves
    assert curves.thresholds
    assert all(5 <= threshold < 6 for threshold in curves.thresholds)
    for debt, score, _ in curves.points:
        assert score == pytest.approx(is_risky(rows.assign(debt=debt)).mean())
    user.click(columns.dependence.keep)
    columns.dependence.menu.save_as(tmp_path / "debt.svg")
    user.wait()
    assert "The tree's thresholds" in html.unescape((tmp_path / "debt.svg").read_text("utf-8"))

    place = int(rows.query("age < 35 and debt < 4 and home == 'rented'").index[0])
    user.turn_to("Rows")
    assert not user.page("Rows").explain.isEnabled()
    user.click_cell(user.page("Rows").grid, place, 0)
    user.click(user.page("Rows").explain)
    row = user.page("One row")
    assert row.row_title.text() == f"Row {place + 1}"
    assert row.title.text().startswith(f'Row {place + 1}: the model says "risky", with a prob')
    lines = dict(row.summary.chart.listing.rows)
    assert 'gives "risky"' in lines["Path in the tree"]
    assert lines["Reason 1"].startswith(("age is", 'home is "rented"'))
    assert lines["Nearest change"].endswith('the model then says "safe".')
    assert row.summary.keep.isEnabled()
    assert said(row.answers).startswith('The model says "risky"')
    assert 'gives "risky"' in row.answers.path.toPlainText()
    first, *steps, last = row.cards[Method.SHAPLEY].chart.bars
    assert first.end == pytest.approx(is_risky(rows).mean())
    assert steps[-1].end == pytest.approx(last.end) == 1
    assert "R²" in row.cards[Method.LIME].chart.axis
    assert "home is rented" in said(row.cards[Method.ANCHOR])
    assert "cells" in row.cards[Method.SHAPLEY].keep.text()
    user.click(row.cards[Method.SHAPLEY].keep)
    user.click(row.changes.tries[0], wait=False)
    assert row.cards[Method.SHAPLEY].chart is None
    user.wait()
    assert said(row.answers).startswith('The model says "safe"')
    assert '"risky"' in row.answers.before.text()
    user.click(row.undo)
    type_cell(user, row.cells, 0, "4,5")
    assert "needs a number" in row.fault.text()
    type_cell(user, row.cells, 2, "owned")
    assert not row.fault.isVisible()
    assert said(row.answers).startswith('The model says "safe"')
    user.enter(row.number, "601")
    assert "from 1 to 600" in row.fault.text()
    user.click(row.type_row)
    for at, text in enumerate(("70", "9", "rented")):
        type_cell(user, row.cells, at, text)
    assert row.hint.text() == "Waits for 1 more cell."
    type_cell(user, row.cells, 3, "170")
    assert said(row.answers).startswith('The model says "risky"')

    groups = turn_to(user, "Groups")
    user.pick(groups.column, "home")
    document.presenter.rename(Names({"risky": "<b>&"}, {"home": LONG}))
    rented = rows.iloc[document.inputs.table.held_back].query("home == 'rented'")
    assert groups.label.currentText() == "safe"
    user.pick(groups.label, "<b>&")
    rates = groups.cards.shown[1]
    (bar,) = (bar for bar in rates.chart.bars if bar.label == f"{LONG} is rented")
    assert bar.figure.endswith(f"{is_risky(rented).sum()} of {len(rented)}")
    assert 'get "<b>&" 0.' in groups.title.text()
    assert '"<b>&"' in rates.chart.title
    user.click(rates.keep)
    assert user.window.width() == 1280

    kept = document.presenter.presentation.charts
    assert len(kept) == 3
    document.save(tmp_path / "work.trepan")
    user.wait()
    Path(table).unlink()

    user = launch(tmp_path / "work.trepan")
    document = user.document
    assert document.inputs.table is None
    cards = user.turn_to("In the report").cards.shown
    assert tuple(card.chart for card in cards) == kept
    assert f"age: {rows.age[place]};" in cards[1].note.text()
    user.wait(cards[0].keep.isVisible)
    user.click(cards[0].keep)
    assert document.project.is_unsaved
    for name in ("report.html", "work.report.pdf"):
        document.save(tmp_path / name)
        user.wait()
    assert (tmp_path / "work.report.pdf").read_bytes().startswith(b"%PDF")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert '"<b>&' not in page
    sentences = [chart.sentence in html.unescape(page) for chart in kept]
    assert sentences == [False, True, True]
    assert ">On average</text>" in page
    assert f"age: {rows.age[place]};" in page


def test_cancel_a_failure_and_another_model_leave_nothing_stale(launch, files, script, gate):
    waiting = f"while os.path.exists({str(gate)!r}): time.sleep(0.01)"
    answer = '(frame["debt"].astype(int) // 4).map({0: "low", 1: "mid", 2: "high"})'
    user = launch(script(waiting, answer), files.table, "--trust")
    document = user.document
    gate.touch()
    columns = user.turn_to("Explain/Columns")
    importance = columns.importance
    assert document.activity
    document.cancel()
    gate.unlink()
    user.wait()
    assert said(importance) == "This was cancelled."
    user.click(importance.status.again)
    assert [bar.label for bar in importance.chart.bars if bar.end] == ["debt"]
    user.pick(columns.label, "mid")
    chart = columns.dependence.chart
    assert chart.axis == 'Share of "mid" answers'
    assert [score for _, score, _ in chart.curves.points] == [0] * 4 + [1] * 4 + [0] * 2

    row = turn_to(user, "One row")
    user.click(row.type_row)
    user.click(row.leave_empty)
    assert row.answers.status.words.property("role") == "error"

    user.press("grow")
    document.open(Request(model=files.model, trusted=True))
    user.wait()
    turn_to(user, "Explain/Columns")
    assert "out of date" in columns.about.text()
    assert not importance.chart.key
    assert {bar.label for bar in importance.chart.bars if bar.end} == {"age", "debt", "home"}
    document.aim(edges=(0.5,))
    user.wait()
    assert columns.dependence.chart.axis == 'Share of "risky: above 50%" answers'

    user.set("max_feature_references", "1")
    user.press("grow")
    user.turn_to("Agreement")
    listing = user.page("Agreement").rows
    user.click_cell(listing.grid, 0, 0)
    number = user.read(listing.grid, 0)[0]
    user.click(listing.explain)
    assert document.page == "Explain/One row"
    assert row.row_title.text() == f"Row {number}"
    assert "but the tree says" in said(row.answers)


@pytest.mark.parametrize(
    ("text", "cells", "kind", "cell"),
    [
        (" −1.5e2 ", [1, 2], Kind.NUMBER, -150),
        ("9007199254740993", [1, 2], Kind.NUMBER, 9007199254740993),
        ("", [1, 2], Kind.NUMBER, None),
        ("3", [3.0, np.nan], Kind.CATEGORY, 3),
        ("007", ["7", "007"], Kind.CATEGORY, "007"),
        ("False", [True, False], Kind.CATEGORY, False),
    ],
)
def test_typed_text_becomes_the_cell_meant(text, cells, kind, cell):
    assert cell_from(text, pd.Series(cells), kind, "a") == cell


@pytest.mark.parametrize(
    ("text", "kind"),
    [("1,500", Kind.NUMBER), ("nan", Kind.NUMBER), ("1e999", Kind.NUMBER), ("3", Kind.CATEGORY)],
)
def test_doubtful_text_is_refused(text, kind):
    with pytest.raises(TrepanError, match=text):
        cell_from(text, pd.Series([1, 2]), kind, "a")
