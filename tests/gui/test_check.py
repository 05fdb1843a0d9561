"""The Check tab, against answers worked out from the table itself."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

from trepan.tree.names import Names
from trepan.tree.routing import leaf_ids, predict
from trepan_gui.kit.class_colours import shortened

LONG = "x" * 200


def answers(rows):
    signs = (rows.age <= 40) * 1 + (rows.debt > 5) + (rows.home == "rented")
    return np.where(rows.height % 25 == 0, "rare", np.where(signs >= 2, "risky", "safe"))


@pytest.fixture
def user(launch, files, script):
    signs = 'signs = (frame["age"] <= 40) * 1 + (frame["debt"] > 5) + (frame["home"] == "rented")'
    said = '(signs >= 2).map({True: "risky", False: "safe"}).mask(frame.height % 25 == 0, "rare")'
    words = ("--trust", "--label", "outcome", "--conditions", 3)
    user = launch(script(signs, said), files.table, *words)
    user.document.choose("min_sample", 50)
    user.press("grow")
    user.turn_to("Agreement")
    return user


def held_back(user, files):
    held = pd.read_csv(files.table).iloc[user.document.inputs.table.held_back]
    return held.assign(
        model=answers(held), tree=predict(user.tree, held), leaf=leaf_ids(user.tree, held)
    )


def listed(user):
    grid = user.page("Agreement").rows.grid
    return [user.read(grid, row)[:5] for row in range(grid.model().rowCount())]


def as_listed(rows):
    return [[str(r.Index + 1), r.model, r.tree, str(r.leaf), r.outcome] for r in rows.itertuples()]


def test_every_figure_and_row_is_that_of_the_held_back_rows(user, files, qtbot):
    part, held = user.page("Agreement"), held_back(user, files)
    classes = held.model.value_counts().index.tolist()
    for place, given in enumerate(classes):
        theirs = held[held.model == given]
        assert user.read(part.matrix, place) == [str((theirs.tree == c).sum()) for c in classes]
        line = part.classes.bars.accessibleDescription().splitlines()[place]
        assert line.startswith(given)
        assert f"{(theirs.tree == given).sum()} of {len(theirs)}" in line
        assert line.endswith("missed") == (given == "rare")
    assert '"rare"' in part.doubts.text()
    correct = [(held[who] == held.outcome).sum() for who in ("model", "tree")]
    correct.append(held.outcome.value_counts().max())
    assert [
        line.split()[-2] for line in part.accuracy.bars.accessibleDescription().splitlines()
    ] == list(map(str, correct))
    assert "may have been trained on these rows" in part.accuracy.note.text()

    wrong = held[held.model != held.tree]
    assert listed(user) == as_listed(wrong) != []
    assert f"on {len(wrong)} of 150 held-back rows" in user.page("Agreement").title.text()
    user.click_cell(part.matrix, 2, 0)
    assert listed(user) == as_listed(wrong[(wrong.model == "rare") & (wrong.tree == classes[0])])
    qtbot.keyClick(part.matrix, Qt.Key_Space)
    assert listed(user) == as_listed(wrong)
    user.click_cell(part.matrix, 1, 1)
    assert listed(user) == as_listed(held[(held.model == classes[1]) & (held.tree == classes[1])])
    assert part.rows.title.text().endswith("they agree")
    user.pick(part.rows.which, f"All {len(wrong)} disagreements")
    assert part.matrix.narrowed is None


def test_it_says_why_there_is_no_accuracy(launch):
    user = launch("--sample", "iris")
    document, card = user.document, user.page("Agreement").accuracy
    document.choose("min_sample", 20)
    user.press("step")
    user.turn_to("Agreement")
    assert "held back from the network's training" in card.note.text()
    label = document.inputs.label
    for other, reason in ((None, "Waits for a label"), (user.conditions[0].column, "not the")):
        document.choose_label(other)
        user.wait(lambda reason=reason: reason in card.note.text())
        assert not card.bars.isVisible()
    document.choose_label(label)
    document.aim(edges=(0.5,))
    user.wait()
    user.press("step")
    user.turn_to("Agreement")
    assert "a band is neither correct nor wrong" in card.note.text()


def test_a_click_on_a_row_ticks_its_conditions_and_keeps_the_place(user, files, qtbot):
    rows, document, held = (
        user.page("Agreement").rows,
        user.document,
        held_back(user, files),
    )
    wrong = held[held.model != held.tree]
    assert not rows.to_tree.isEnabled()
    user.click_cell(rows.grid, 0, 1)
    qtbot.keyClick(rows.grid, Qt.Key_Down)
    row = wrong.iloc[1]
    assert rows.row_title.text() == f'Row {row.name + 1}: the model gives "{row.model}"'
    lines = rows.path.toPlainText().splitlines()
    assert lines[-1] == f'Leaf {row.leaf} gives "{row.tree}"'
    conditions = user.tree.root.split.test.conditions
    assert len(conditions) == 3
    for condition in conditions:
        cell, value = row[condition.column], condition.value
        meets = {
            "≤": cell <= value,
            ">": cell > value,
            "is": cell == value,
            "is not": cell != value,
        }
        at = lines.index(f"{condition}  · has {cell}")
        assert lines[at - 1] == ("✓" if meets[condition.comparison] else "✗")

    user.click(rows.to_tree)
    assert user.page("Tree").isVisible()
    assert list(document.result.lit_path)[-1] == row.leaf
    user.turn_to("Agreement")
    assert [index.row() for index in rows.grid.selectionModel().selectedRows()] == [1]

    names = Names({"rare": "<15.75", "safe": LONG}, {"age": "<b>a & b</b>", "debt": "年齢"})
    document.presenter.rename(names)
    document.announce()
    assert rows.row_title.text().endswith('"<15.75"')
    assert "<b>a & b</b>" in rows.path.toPlainText()
    assert "年齢" in rows.grid.cells.titles
    assert user.page("Agreement").matrix.confusion.names == [LONG, "risky", "<15.75"]
    qtbot.wait(1)
    assert user.window.width() == 1280

    pd.read_csv(files.table).assign(age=lambda t: t.age + 100).to_csv("new.csv", index=False)
    document.hold_back(Path("new.csv"))
    user.wait()
    assert "Out of date" in user.page("Agreement").about.text()
    user.press("grow")
    user.turn_to("Agreement")
    assert rows.title.text() == "Rows of new.csv on which they disagree"
    assert not rows.path.isVisible()
    assert len(listed(user)) > len(wrong)


def test_a_project_without_its_inputs_shows_all_but_the_rows(user, qtbot):
    part, document = user.page("Agreement"), user.document
    before = (
        user.read(part.matrix, 0),
        part.classes.bars.accessibleDescription().splitlines(),
        part.accuracy.bars.accessibleDescription().splitlines(),
    )
    user.click_cell(part.rows.grid, 0, 0)
    bare = document.timeline.mapped(None, lambda point: replace(point, state=None))
    document._growing.take_up(bare, bare.latest)
    document.announce()
    assert (
        user.read(part.matrix, 0),
        part.classes.bars.accessibleDescription().splitlines(),
        part.accuracy.bars.accessibleDescription().splitlines(),
    ) == before
    assert "Waits for the project's model and table" in part.rows.empty.text()
    assert not part.rows.grid.isVisible()
    assert document.presenter.viewing.lit_row is None
    user.click_cell(part.matrix, 0, 0)
    assert "model and table" in user.command("check_stability").toolTip()

    user.turn_to("Tree")
    curve = user.curve
    qtbot.keyClick(curve, Qt.Key_Home)
    assert curve.story.text().startswith("Step 0. One leaf")
    curve.keep_run.trigger()
    assert len(document.kept_runs[0].points) == len(bare.points)


def test_score_bands_can_be_told_apart_in_a_narrow_matrix(qapp):
    metrics = QFontMetrics(qapp.font())
    bands = ["decline: up to 30%", "decline: 30% to 60%", "decline: above 60%"]
    room = metrics.horizontalAdvance("30–60%") + 2
    assert [shortened(band, metrics, room) for band in bands] == ["≤ 30%", "30–60%", "> 60%"]
    assert shortened(bands[1], metrics, 500) == bands[1]


def test_narrow_heads_of_the_matrix_drop_the_words_that_all_classes_share(user):
    names = {each: f"Outcome of the application: {each}" for each in ("safe", "risky", "rare")}
    user.document.presenter.rename(Names(names))
    user.wait()
    matrix = user.page("Agreement").matrix
    for across in (True, False):
        heads = (matrix.header(at, across=across) for at in range(3))
        assert {head.text: head.tip for head in heads} == names
