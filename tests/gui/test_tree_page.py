"""The tree under the mouse and the keyboard, in a window that has no model or table."""

from dataclasses import replace

import pandas as pd
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QHelpEvent, QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QToolTip

from tests.gui.drawn import is_in_view, pixels, point_of, settled, take_up, texts, turn_wheel
from tests.gui.worst_trees import NUMBERS, worst_tree
from trepan.study.presentation import LitRow
from trepan.study.result import SEEN_HELD_BACK
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.names import Names
from trepan.tree.nodes import Node, Split, Tree, with_node
from trepan_gui.canvas.cards import CONDITION, FOUND
from trepan_gui.kit.theme import LIGHT


def leaf(id_, label):
    return Node(id_, label, 0.2, (0.5, 0.5), (10, 30) if label else (30, 10), 0)


def fork(id_, m, columns, yes, no):
    test = MOfN(m, tuple(Condition(column, Comparison.ABOVE, 5) for column in columns))
    counts = tuple(map(sum, zip(yes.real_counts, no.real_counts, strict=True)))
    return Node(id_, 0, 0.5, (0.5, 0.5), counts, 0, Split(test, yes, no))


#       1
#    2      3
#   4 5   6   7
#        8 9
TREE = Tree(
    fork(
        *(1, 2, ("age", "debt", "income")),
        fork(2, 1, ["debt"], leaf(4, 1), leaf(5, 0)),
        fork(3, 1, ["age"], fork(6, 1, ["debt"], leaf(8, 1), leaf(9, 0)), leaf(7, 0)),
    ),
    tuple(Column(name, Kind.NUMBER) for name in ("age", "debt", "income")),
    ("safe", "risky"),
)
STUMP = replace(TREE, root=fork(1, 2, ("age", "debt", "income"), leaf(2, 1), leaf(3, 0)))


@pytest.fixture
def user(launch):
    user = launch()
    user.window.activateWindow()
    user.view = take_up(user, point_of(STUMP), point_of(TREE, waiting=(7, 9, 4)))
    user.canvas = user.page("Tree").canvas
    return user


def click(user, point):
    user.qtbot.mouseClick(user.view, Qt.LeftButton, pos=QPointF(point).toPoint())
    settled(user)


def selected(user):
    return user.document.result.selected and user.document.result.selected.id


def after_keys(user, *keys):
    found = []
    for key in keys:
        user.qtbot.keyClick(user.view, key)
        found.append(selected(user))
    return found


def in_window(user, node_id):
    return user.view.mapTo(user.window, user.view.place_of(node_id).center())


def painted_in(user, colour, area):
    """How many pixels of an area have just this colour."""
    image = settled(user).grab(area.toAlignedRect()).toImage()
    return (pixels(image) == QColor(colour).getRgb()).all(axis=2).sum()


def around(user, node_id):
    return user.view.place_of(node_id).adjusted(-7, -7, 7, 7)


def test_a_click_selects_and_the_inspector_hides_nothing(user):
    view = user.view
    zoom, width = view.zoom, view.width()
    plain = painted_in(user, LIGHT.accent, around(user, 4))
    click(user, view.place_of(4).center())
    assert selected(user) == 4
    assert view.width() < width - 250
    assert all(is_in_view(view, node_id) for node_id in TREE.nodes)
    assert view.zoom > 0.8 * zoom
    assert painted_in(user, LIGHT.accent, around(user, 4)) > plain + 100
    assert view.accessibleDescription().startswith("Leaf 4: risky")
    assert user.window.width() == 1280
    click(user, QPoint(3, view.height() - 3))
    assert selected(user) is None
    assert all(is_in_view(view, node_id) for node_id in TREE.nodes)


def test_a_clicked_node_that_the_inspector_would_cover_comes_out_from_behind_it(user):
    view = user.view
    view.pan(view.width() - 20 - view.place_of(7).right(), 0)
    zoom = view.zoom
    click(user, view.place_of(7).center())
    assert is_in_view(view, 7)
    assert view.zoom == zoom
    assert view.place_of(7).right() > view.width() - 40


def test_a_double_click_zooms_to_the_node_and_never_lands_on_the_inspector(
    user, qtbot, monkeypatch
):
    monkeypatch.setattr(QApplication, "doubleClickInterval", lambda: 60_000)
    view, window = user.view, user.window
    turn_wheel(view, view.place_of(7).center(), -2)
    view.pan(view.width() - 100 - view.place_of(7).center().x(), 0)
    at = in_window(user, 7).toPoint()
    qtbot.mouseClick(view, Qt.LeftButton, pos=view.mapFrom(window, at))
    QApplication.sendPostedEvents()
    assert user.inspector.isAncestorOf(window.childAt(at))
    QTest.mouseDClick(window.windowHandle(), Qt.LeftButton, Qt.NoModifier, at)
    assert (selected(user), view.zoom) == (7, pytest.approx(1))
    assert is_in_view(view, 7)


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_line_more_above_the_tree_clips_nothing_and_moves_no_view_set_by_hand(user, by_hand):
    user.document._growing.take_up(*with_edit(user))
    user.document.show_neighbour(-1)
    click(user, settled(user).place_of(6).center())
    if by_hand:
        user.view.pan(1, 0)
    place, top = in_window(user, 6), user.view.mapTo(user.window, QPoint()).y()
    assert not user.page("Tree").edited.isVisible()
    user.document.show_neighbour(1)
    view = settled(user)
    assert user.page("Tree").edited.text() == SEEN_HELD_BACK
    assert view.mapTo(user.window, QPoint()).y() > top
    if by_hand:
        assert in_window(user, 6) == place
    else:
        assert all(is_in_view(view, node_id) for node_id in TREE.nodes)


def test_a_tree_of_many_leaves_runs_sideways_and_the_keys_and_knobs_turn_with_it(user):
    tree = worst_tree("bushy", NUMBERS)
    view = take_up(user, point_of(tree))
    assert view.arrangement.style.sideways
    assert view.zoom * CONDITION.pixels >= 11
    yes, no = (child.id for child in tree.root.children)
    keys = Qt.Key_Down, Qt.Key_Right, Qt.Key_Down, Qt.Key_Up, Qt.Key_Left
    assert after_keys(user, *keys) == [1, yes, no, yes, 1]
    assert all(is_in_view(settled(user), node_id) for node_id in tree.nodes)
    click(user, view.place_of(yes).center())
    assert (selected(user), user.document.result.folded) == (yes, set())
    place = view.place_of(yes)
    click(user, QPointF(place.right() + 3, place.center().y()))
    assert user.document.result.folded == {yes}


def with_edit(user):
    point = point_of(TREE, edits=("Moved a threshold.",))
    return user.document.timeline.with_step(point), point


def test_dragging_pans_and_selects_nothing(user, qtbot):
    view, before = user.view, user.view.place_of(2)
    start = before.center().toPoint()
    qtbot.mousePress(view, Qt.LeftButton, pos=start)
    qtbot.mouseMove(view, start + QPoint(60, 30))
    qtbot.mouseRelease(view, Qt.LeftButton, pos=start + QPoint(60, 30))
    assert view.place_of(2) == before.translated(60, 30)
    assert selected(user) is None


def test_the_wheel_zooms_at_the_pointer_and_fit_comes_back(user):
    view, zoom = user.view, user.view.zoom
    pointer = view.place_of(6).center()
    turn_wheel(view, pointer, 4)
    assert view.zoom == pytest.approx(zoom * 1.25**4)
    assert view.place_of(6).center() == pointer
    user.command("fit").trigger()
    assert view.zoom == zoom


def test_the_keys_walk_the_tree_and_without_a_selection_the_timeline(user):
    down, up, left, right = Qt.Key_Down, Qt.Key_Up, Qt.Key_Left, Qt.Key_Right
    assert after_keys(user, down, down, right, right, Qt.Key_N, down) == [1, 2, 3, 3, 7, 7]
    assert after_keys(user, left, left, up, Qt.Key_Home, up) == [6, 5, 2, 1, 1]
    assert user.tree is TREE
    assert after_keys(user, Qt.Key_N, Qt.Key_Space) == [3, 3]
    assert (user.document.result.folded, user.view.place_of(6)) == ({3}, None)
    assert after_keys(user, Qt.Key_Y, Qt.Key_Escape, left) == [6, None, None]
    assert not user.document.result.folded
    assert user.tree is STUMP


def test_the_menu_acts_on_the_node_under_the_pointer_and_opens_by_key(user, qtbot):
    at = user.view.place_of(3).center().toPoint()
    event = QContextMenuEvent(QContextMenuEvent.Mouse, at, user.view.mapToGlobal(at))
    QApplication.sendEvent(user.view, event)
    menu = user.dialog(QMenu)
    steering = map(user.command, ("split_leaf", "cut_back", "unpin", "show_rows"))
    for action in steering:
        assert action in menu.actions()
        assert "Waits for the project" in action.toolTip()
    for text, folded in (("Fol&d", {3}), ("Unfol&d", set())):
        menu.setActiveAction(user.menu_entry(text))
        qtbot.keyClick(menu, Qt.Key_Return)
        assert user.document.result.folded == folded
        qtbot.keyClick(user.view, Qt.Key_Return)
    menu.close()


def test_the_knob_under_a_test_folds_it_in_place(user):
    view = user.view
    for folded in ({3}, set()):
        before = view.place_of(3)
        click(user, QPointF(before.center().x(), before.bottom() + 2))
        assert (user.document.result.folded, selected(user)) == (folded, None)
        now = view.place_of(3)
        assert (now.center().x(), now.top()) == pytest.approx((before.center().x(), before.top()))


def test_the_depth_can_be_limited(user):
    folding = user.canvas.folding
    user.click(folding.button)
    entries = [action.text() for action in folding.menu.actions()]
    assert entries == ["All levels", "1 level", "2 levels", "", "&Unfold all"]
    user.menu_entry("1 level").trigger()
    folding.menu.close()
    assert {node.id for node in user.view.arrangement.nodes.values()} == {1, 2, 3}
    assert folding.button.text() == "1 level"
    folding.unfold_all.trigger()
    assert len(user.view.arrangement.nodes) == 9


def test_a_search_counts_marks_and_visits_its_matches_also_in_folded_nodes(user, qtbot):
    finding, presenter = user.canvas.finding, user.document.presenter
    presenter.rename(Names(columns={"debt": "Owed <€>"}))
    presenter.fold(3, folded=True)
    finding.find_column.trigger()
    for typed, said in (("x", "No test uses it"), ("DEB", None), ("owed <", None)):
        user.type(finding.field, typed)
        assert finding.count.text() == (said or "3 tests, 1 folded")
    marked = [id_ for id_ in (1, 2, 3, 4) if painted_in(user, FOUND, around(user, id_)) > 100]
    assert marked == [1, 2, 3]

    visited = []
    for _ in range(4):
        qtbot.keyClick(finding.field, Qt.Key_Return)
        visited.append(selected(user))
        assert is_in_view(settled(user), visited[-1])
    assert visited == [1, 2, 6, 1]
    finding.previous.trigger()
    assert (selected(user), finding.count.text()) == (6, "3 of 3 tests")
    assert finding.count.width() > finding.fontMetrics().horizontalAdvance(
        "12 of 34 tests, 5 folded"
    )
    qtbot.keyClick(finding.field, Qt.Key_Escape)
    assert (presenter.viewing.search, user.canvas.legend.isVisible()) == ("", True)


def test_a_selection_from_elsewhere_is_brought_into_view_large_enough_to_read(user, random_tree):
    tree = random_tree(0, 120)
    view = take_up(user, point_of(tree))
    assert view.zoom < 0.2
    user.document.turn_to("Tree/Rules")
    user.document.presenter.select(last := tree.root.leaves[-1].id)
    assert view.scene.selected is None
    user.document.turn_to("Tree/Diagram")
    assert is_in_view(settled(user), last)
    assert view.zoom >= 0.75


def test_a_lit_path_in_a_tree_too_large_to_read_fills_the_view_until_dismissed(user, random_tree):
    view = take_up(user, point_of(random_tree(0, 60)))
    whole = view.zoom
    user.document.presenter.light(LitRow("Row 1", pd.DataFrame({"age": [9], "income": [1]})))
    assert all(is_in_view(settled(user), id_) for id_ in user.document.result.lit_path)
    assert view.zoom > 1.2 * whole
    after_keys(user, Qt.Key_Escape)
    assert settled(user).zoom == whole


def test_the_minimap_appears_when_the_tree_outgrows_the_view_and_moves_it(user, qtbot):
    view, minimap = user.view, user.view.minimap
    assert not minimap.isVisible()
    turn_wheel(view, view.place_of(4).center(), 5)
    assert minimap.isVisible()
    seven, four = (
        minimap.place_of(view.arrangement.nodes[TREE.turns[id_]].box).center().toPoint()
        for id_ in (7, 4)
    )
    assert not is_in_view(view, 7)
    qtbot.mousePress(minimap, Qt.LeftButton, pos=seven)
    assert view.place_of(7).contains(view.rect().center())
    qtbot.mouseMove(minimap, four)
    qtbot.mouseRelease(minimap, Qt.LeftButton, pos=four)
    assert view.place_of(4).contains(view.rect().center())


def test_waiting_and_pinned_nodes_are_marked_and_have_a_key(user):
    view = user.view
    assert view.scene.turns == {7: 1, 9: 2, 4: 3}
    assert painted_in(user, LIGHT.accent, around(user, 7)) > 50
    assert not painted_in(user, LIGHT.accent, around(user, 5))
    assert {"1st", "Next to be split"} <= set(texts(user.canvas.legend.figure))
    user.document.presenter.fold(3, folded=True)
    assert view.scene.turns == {3: 1, 4: 3}

    user.document.presenter.unfold_all()
    take_up(
        user, point_of(replace(TREE, root=with_node(TREE.root, replace(leaf(5, 0), pinned=True))))
    )
    key = texts(user.canvas.legend.figure)
    assert ("Pinned by hand" in key, "1st" in key) == (True, False)
    inked = [painted_in(user, LIGHT.text, around(user, id_)) for id_ in (5, 7)]
    assert inked[0] > inked[1] + 20

    at = view.place_of(5).center().toPoint()
    QApplication.sendEvent(view, QHelpEvent(QEvent.ToolTip, at, view.mapToGlobal(at)))
    tip = QTextDocument()
    tip.setHtml(QToolTip.text())
    QToolTip.hideText()
    assert tip.toPlainText().startswith("Leaf 5: safe\nPinned")


def test_a_lit_row_shows_its_path_and_ticks_the_conditions_that_it_meets(user):
    user.document.presenter.fold(3, folded=True)
    row = pd.DataFrame({"age": [9], "debt": [1], "income": [1]})
    user.document.presenter.light(LitRow("Row 12: <b>risky", row))
    view = settled(user)
    assert user.canvas.lit_row.text() == "Row 12: <b>risky"
    assert all(is_in_view(view, id_) for id_ in (1, 3, 6, 9))

    def ticked(id_):
        node = view.arrangement.nodes[TREE.turns[id_]]
        boxes = (
            node.box._replace(
                left=node.box.left + x + 1.5, top=node.box.top + y - 5, width=4, height=10
            )
            for x, y in node.card.ticks
        )
        return [painted_in(user, LIGHT.accent, view.motion.goal.in_view(box)) > 0 for box in boxes]

    assert [ticked(id_) for id_ in (1, 3, 6, 2)] == [[True, False, False], [True], [False], [False]]
    user.click(user.canvas.unlight)
    assert not user.canvas.lit_row.isVisible()
    assert ticked(1) == [False] * 3
