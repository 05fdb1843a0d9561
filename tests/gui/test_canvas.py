from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QTextDocument, QWheelEvent

from trepan.models.targets import ScoreBands
from trepan.tree.nodes import with_node
from trepan_gui.canvas.arrangement import arranged
from trepan_gui.canvas.cards import CONDITION, leaf_card, node_story
from trepan_gui.canvas.figures import Shape, Text, text_width, wrapped
from trepan_gui.canvas.items import THINNEST_EDGE, EdgeItem
from trepan_gui.canvas.layout import FLANK_DROP, LEVEL_GAP, SIDE_GAP, tidy_layout
from trepan_gui.canvas.legend import legend
from trepan_gui.canvas.view import TreeView
from trepan_gui.look.class_colours import SAFE_COLOURS, class_colours, colours_for
from trepan_gui.look.theme import LIGHT
from trepan_gui.widgets.plain import plain_tip

AWKWARD = ("<15.75", "a & b", "年齢", "x" * 200, "many short words " * 12, "<b>bold</b>", "🙂" * 40)


def texts(figure):
    return [mark.text for mark in figure.marks if isinstance(mark, Text)]


@pytest.mark.parametrize("share_flanked", [0, 0.5, 1])
@pytest.mark.parametrize("seed", range(0, 40, 2))
def test_no_node_overlaps_another_or_an_edge(random_tree, seed, share_flanked):
    random = np.random.default_rng(seed)
    tree = random_tree(seed, tests=seed)
    sizes = {id_: (random.uniform(20, 500), random.uniform(20, 300)) for id_ in tree.nodes}
    flanked = {id_ for id_ in tree.nodes if random.random() < share_flanked}
    boxes = tidy_layout(tree.root, sizes, flanked)
    areas = [QRectF(*box) for box in boxes.values()]
    for node in tree.nodes.values():
        if node.split:
            own, yes, no = (boxes[each.id] for each in (node, *node.children))
            assert yes.right < no.left
            assert own.centre == pytest.approx((yes.centre + no.centre) / 2)
            if node.id in flanked:
                reach = own.left - yes.centre
                assert reach > 30
                areas += [QRectF(x, own.top, reach, FLANK_DROP) for x in (yes.centre, own.right)]
            else:
                areas.append(QRectF(yes.centre, own.bottom, no.centre - yes.centre, LEVEL_GAP))
    shrunk = [area.adjusted(0.01, 0.01, -0.01, -0.01) for area in areas]
    assert not any(one.intersects(other) for one, other in combinations(shrunk, 2))


def test_two_leaves_stand_as_close_as_they_may(random_tree):
    boxes = tidy_layout(random_tree(0, 1).root, {1: (50, 30), 2: (100, 40), 3: (60, 40)})
    assert boxes[3].left - boxes[2].right == SIDE_GAP


def test_a_tree_takes_the_shape_of_its_room(qapp, random_tree):
    tree = random_tree(
        2, 12, ("years in the present job or trade",), ("high risk of default", "low risk")
    )
    plain = arranged(tree, LIGHT, None, (10_000, 10_000))
    for room in ((2000, 300), (600, 2000)):
        fitted = arranged(tree, LIGHT, None, room)
        assert fitted.zoom_to_fit(room) > 1.2 * plain.zoom_to_fit(room)
        for id_, card in fitted.cards.items():
            assert " ".join(texts(card)).split() == " ".join(texts(plain.cards[id_])).split()


def test_a_tree_that_can_be_read_keeps_the_plain_shape(qapp, random_tree):
    plain = arranged(random_tree(0, 3), LIGHT, None, (10_000, 10_000))
    room = (10_000, plain.area.height * 0.8)
    assert arranged(random_tree(0, 3), LIGHT, None, room) == plain


@pytest.mark.parametrize("room", [(10_000, 200), (200, 10_000)])
@pytest.mark.parametrize("seed", range(6))
def test_text_stays_inside_its_card_and_off_other_text(qapp, random_tree, seed, room):
    tree = random_tree(seed, 6, AWKWARD, AWKWARD)
    for card in arranged(tree, LIGHT, None, room).cards.values():
        lines = [
            QRectF(m.left, m.top, text_width(m.text, m.style), m.style.line_height)
            for m in card.marks
            if isinstance(m, Text)
        ]
        assert all(QRectF(0, 0, card.width, card.height).contains(line) for line in lines)
        assert not any(one.intersects(other) for one, other in combinations(lines, 2))


@pytest.mark.parametrize("name", AWKWARD)
def test_wrapping_and_tooltips_lose_no_character(qapp, name):
    assert "".join(wrapped(name, CONDITION, 90)).replace(" ", "") == name.replace(" ", "")
    shown = QTextDocument()
    shown.setHtml(plain_tip(name))
    assert shown.toPlainText() == name


def test_a_threshold_stays_with_its_sign(qapp):
    width = text_width("petal length ≤ 3", CONDITION)
    assert wrapped("petal length ≤ 3.25", CONDITION, width) == ("petal length", "≤ 3.25")


def test_a_leaf_shows_its_id_class_share_and_bar(qapp, random_tree):
    tree = random_tree(0, 1)
    leaf = replace(tree.nodes[2], real_counts=(10, 30), label=1)
    tree = replace(tree, root=replace(with_node(tree.root, leaf), real_counts=(100, 60)))
    card = leaf_card(tree, leaf, ("#000001", "#000002"), LIGHT, newest=False)
    assert texts(card) == ["b", "25.0% of rows", "Leaf 2"]
    bar = {mark.fill: mark.width for mark in card.marks if isinstance(mark, Shape)}
    assert bar["#000002"] == pytest.approx(3 * bar["#000001"])


def test_a_leaf_without_real_rows_says_so_and_shows_the_made_up_ones(qapp, random_tree):
    tree = random_tree(0, 1)
    leaf = replace(tree.nodes[2], real_counts=(0, 0), class_shares=(0.8, 0.2), label=0)
    card = leaf_card(tree, leaf, ("#000001", "#000002"), LIGHT, newest=False)
    assert "no real rows" in texts(card)
    bar = {mark.fill: mark.width for mark in card.marks if isinstance(mark, Shape)}
    assert bar["#000001"] == pytest.approx(4 * bar["#000002"])
    assert "a: 80.0%" in node_story(tree, leaf)


def test_only_the_newest_split_is_highlighted(qapp, random_tree):
    cards = arranged(random_tree(3, 4), LIGHT, newest=1).cards
    borders = {id_: {getattr(m, "border", None) for m in card.marks} for id_, card in cards.items()}
    assert [id_ for id_, colours in borders.items() if LIGHT.accent in colours] == [1]


def test_two_classes_never_get_two_shades_of_one_colour():
    names = ("big", "small", "benign", "0", "4", "<=50K", ">50K", "oak", "ash", "elm")
    for pair in combinations(names, 2):
        first, second = (QColor(colour).hue() for colour in colours_for(pair, (1, 1)))
        assert abs(first - second) > 30, pair


def test_a_class_keeps_its_colour_when_another_turns_up_in_made_up_rows(random_tree):
    def colours(classes, counts):
        tree = random_tree(0, 0, classes=classes)
        tree = replace(tree, root=replace(tree.root, real_counts=counts))
        return dict(zip(classes, class_colours(tree), strict=True))

    before = colours(("pear", "plum"), (5, 9))
    for newcomer in "abcdefghijklmnop":
        after = colours((newcomer, "plum", "pear"), (0, 2, 7))
        assert before.items() <= after.items()
        assert len(set(after.values()) & set(SAFE_COLOURS)) == 3


def test_score_bands_read_from_the_lowest_and_keep_their_colours(qapp, random_tree):
    bands = ScoreBands("bad: 5% to 9%", (1e-7, 0.08, 0.2)).labels
    tree = random_tree(0, 0, classes=sorted(bands))
    assert tuple(texts(legend(tree, LIGHT, 5000, most_classes=12))[:4]) == bands

    colours = colours_for(bands, (1, 1, 1, 1))
    assert (len(set(colours)), colours[0], colours[-1]) == (4, *SAFE_COLOURS[:2])
    card = leaf_card(tree, tree.root, class_colours(tree), LIGHT, newest=False)
    assert tuple(mark.fill for mark in card.marks[-4:]) == colours
    assert colours_for(bands[1:], (1, 1, 1)) == colours[1:]


def test_the_legend_of_a_hundred_classes_names_those_on_leaves(qapp, random_tree):
    tree = random_tree(1, 5, classes=[f"class {number}" for number in range(100)])
    key = legend(tree, LIGHT, 500, most_classes=12)
    assert {tree.classes[leaf.label] for leaf in tree.root.leaves} <= set(texts(key))
    assert "and 88 more" in texts(key)
    assert key.width <= 500


@pytest.fixture
def view(qtbot, random_tree):
    view = TreeView()
    qtbot.addWidget(view)
    view.resize(700, 400)
    view.show()
    view.show_tree(random_tree(2, 12), None, LIGHT)
    return view


def all_in_view(view):
    cards = [item for item in view.items() if not isinstance(item, EdgeItem)]
    seen = view.mapToScene(view.viewport().rect()).boundingRect()
    return all(seen.contains(card.sceneBoundingRect()) for card in cards)


def test_the_wheel_zooms_at_the_pointer_and_the_view_then_holds(qapp, view, random_tree):
    pointer, zoom = QPoint(520, 130), view.zoom
    under = view.mapToScene(pointer)
    place, turn = QPointF(pointer), QPoint(0, 480)
    wheel = QWheelEvent(
        place, place, QPoint(), turn, Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False
    )
    qapp.sendEvent(view.viewport(), wheel)
    assert view.zoom > 2 * zoom
    assert (view.mapFromScene(under) - pointer).manhattanLength() <= 2

    held = view.viewportTransform()
    view.show_tree(random_tree(5, 20), None, LIGHT)
    assert view.viewportTransform() == held
    assert not all_in_view(view)
    view.fit()
    assert all_in_view(view)


def test_dragging_pans(qtbot, view):
    grabbed = view.mapToScene(QPoint(100, 100))
    qtbot.mousePress(view.viewport(), Qt.LeftButton, pos=QPoint(100, 100))
    qtbot.mouseMove(view.viewport(), QPoint(160, 130))
    qtbot.mouseRelease(view.viewport(), Qt.LeftButton, pos=QPoint(160, 130))
    assert view.mapFromScene(grabbed) == QPoint(160, 130)


def test_edges_widen_with_their_share_and_never_vanish(view):
    widths = [item.width for item in view.items() if isinstance(item, EdgeItem)]
    assert min(widths) >= THINNEST_EDGE
    assert max(widths) > 2 * min(widths)
