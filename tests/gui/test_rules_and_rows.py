import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from tests.gui.steering import HIGH, HOME, INCOME, LOW, people, select, steered
from trepan.study import result as arrivals
from trepan.tree.names import Names
from trepan_gui.features.rules import state
from trepan_gui.features.tree.actions import KeepingOutDialog, RenamingDialog

SHARE, OBSERVED, TOTAL = 3, 5, 7


@pytest.fixture
def user(launch, tmp_path, monkeypatch):
    monkeypatch.setattr(arrivals, "_ROWS_AT_ONCE", 150)
    return steered(launch, tmp_path)


def figures(user, column):
    grid = user.page("Rules").grid
    return [user.read(grid, row)[column].split("\n")[0] for row in range(grid.model().rowCount())]


@pytest.mark.parametrize("most_at_once", [60, 0])
def test_the_rules_are_rated_totalled_sorted_and_copied(user, monkeypatch, most_at_once):
    monkeypatch.setattr(state, "_MOST_CONDITIONS_AT_ONCE", most_at_once)
    page, rows = user.page("Rules"), people()
    user.turn_to("Rules")
    user.wait()
    assert (page.rated.currentText(), figures(user, OBSERVED)[2]) == (HIGH, "0%")
    user.pick(page.rated, LOW)
    assert figures(user, OBSERVED)[2] == "100%"

    user.pick(page.total, INCOME)
    poor, owned = rows[INCOME].between(0, 32_400), rows[HOME] == "owned"
    sums = [
        rows[INCOME][each].sum() for each in (poor & owned, poor & ~owned, rows[INCOME] > 32_400)
    ]
    page.grid.sort_by(TOTAL)
    assert figures(user, TOTAL) == [f"{each:,.0f}" for each in sorted(sums, reverse=True)]
    page.grid.sort_by(TOTAL)
    assert figures(user, TOTAL) == [f"{each:,.0f}" for each in sorted(sums)]

    user.document.presenter.rename(Names({HIGH: "=1+1"}))
    user.document.announce()
    user.wait()
    user.click(page.copy)
    titles, *lines = (line.split("\t") for line in QGuiApplication.clipboard().text().splitlines())
    assert [float(line[-1]) for line in lines] == sorted(sums)
    assert {line[titles.index("Class")] for line in lines} == {"'=1+1", LOW}
    assert {len(line) for line in lines} == {len(titles)}


def test_the_rules_and_the_tree_share_their_selection(user):
    document, grid, root = user.document, user.page("Rules").grid, user.tree.root
    select(user, root.split.no)
    user.turn_to("Rules")
    assert grid.selected_rule.leaf == root.split.no.id
    document.presenter.select(root.split.yes.id)
    assert (grid.selected_rule, grid.marked) == (None, {leaf.id for leaf in root.split.yes.leaves})
    grid.sort_by(SHARE)
    user.click_cell(grid, 2, 1)
    assert document.result.selected == min(root.leaves, key=lambda leaf: leaf.real_rows)
    user.qtbot.keyClick(grid, Qt.Key_Return)
    assert (document.page, user.inspector.isVisible()) == ("Tree/Diagram", True)


def test_the_rows_of_a_node_are_listed_and_one_lights_its_path(user, tmp_path):
    document, page, root, rows = user.document, user.page("Rows"), user.tree.root, people()
    user.click(select(user, root.split.yes).show_rows)
    poor, model = np.flatnonzero(rows[INCOME] <= 32_400), page.grid.model()
    assert page.narrowing.text() == f"{len(poor)} of the 400 rows reach node {root.split.yes.id}"
    numbers = [model.headerData(at, Qt.Vertical) for at in range(model.rowCount())]
    assert numbers == [str(place + 1) for place in poor]
    assert user.read(page.grid, 7)[list(page.grid.titles).index("age")] == str(rows["age"][poor[7]])

    assert not page.light.isEnabled()
    user.click_cell(page.grid, 7, 0)
    user.click(page.light)
    assert document.page == "Tree/Diagram"
    assert document.result.viewing.lit_row.title.startswith(f"Row {poor[7] + 1}")
    assert document.result.lit_path[root.id] == (True,)

    user.turn_to("Rows")
    user.click(page.show_all)
    assert (model.rowCount(), page.narrowing.isVisible()) == (400, False)
    document.show_rows()
    rows.head(200).to_csv(tmp_path / "fewer.csv", index=False)
    document.open_files([tmp_path / "fewer.csv"])
    user.wait()
    assert document.inputs.table.name == "fewer.csv"
    user.turn_to("Rows")
    assert (model.rowCount(), page.narrowing.isVisible()) == (200, False)
    user.click_cell(page.grid, 0, 0)
    assert "a tree grown on this table" in page.light.toolTip()


def test_names_are_typed_checked_shown_and_undone(user):
    inspector = select(user, user.tree.root.split.no)
    user.command("rename").trigger()
    dialog = user.dialog(RenamingDialog)

    def name(original, text):
        dialog.list.filter.setText(original)
        user.click_cell(dialog.list.view, 0, 0)
        user.type(dialog.list.view.indexWidget(dialog.list.view.currentIndex()), text)

    name(LOW, HIGH)
    assert "would both be shown as" in dialog.fault.text()
    assert not dialog.rename.isEnabled()
    name(HIGH, "risky")
    name("age", "  ")
    name(INCOME, "pay & <i>")
    view = dialog.list.view
    user.qtbot.keyClick(view.indexWidget(view.currentIndex()), Qt.Key_Return)
    user.wait(lambda: user.dialog(RenamingDialog) is None)
    assert user.document.result.tree.names == Names(
        {LOW: HIGH, HIGH: "risky"}, {INCOME: "pay & <i>"}
    )
    assert (inspector.title.text(), inspector.summary.rule.text()[:9]) == (HIGH, "pay & <i>")
    user.document.undo()
    assert inspector.title.text() == LOW


def test_several_columns_are_kept_out_and_let_in_again(user):
    user.command("keep_out").trigger()
    dialog = user.dialog(KeepingOutDialog)
    assert not dialog.apply.isEnabled()
    dialog.list.filter.setText("A")
    user.click(dialog.tick_all)
    assert dialog.outcome.text().startswith(
        "Keeps 2 columns out, which cuts back 1 of the 2 tests."
    )
    user.click(dialog.apply)
    assert user.document.shown.snapshot.kept_out == (HOME, "age")
    user.press("grow")
    assert {condition.column for condition in user.conditions} == {INCOME}

    user.command("keep_out").trigger()
    dialog = user.dialog(KeepingOutDialog)
    user.click_cell(dialog.list.view, 0, 0)
    user.qtbot.keyClick(dialog.list.view, Qt.Key_Space)
    user.click(dialog.apply)
    assert user.document.shown.snapshot.kept_out == ("age",)
