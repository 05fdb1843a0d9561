"""Cards, their layout and their colours."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QTextDocument

from tests.gui.drawn import AWKWARD, texts
from tests.gui.worst_trees import measured
from trepan.evaluation.rule_table import rule_table
from trepan.models.targets import Bands
from trepan.study.presentation import Direction
from trepan.tree.names import Names
from trepan.tree.nodes import with_node
from trepan_gui.canvas.arrangement import Arranger, LayoutStyle
from trepan_gui.canvas.cards import (
    CONDITION,
    WRAP,
    ClassPalette,
    card_for,
    node_text,
    node_tooltip,
    palette_of,
    turn_badge,
)
from trepan_gui.canvas.layout import LEVEL_GAP, SIDE_GAP, tidy_layout
from trepan_gui.canvas.legend import legend
from trepan_gui.canvas.motion import Camera, Motion
from trepan_gui.kit.class_colours import SAFE_COLOURS, class_colours, colours_for
from trepan_gui.kit.figures import Shape, Text, text_width, wrapped
from trepan_gui.kit.labels import plain_tip
from trepan_gui.kit.theme import LIGHT

ROOMY = (10_000, 10_000)


def leaf_card(tree, leaf):
    palette = ClassPalette(("#000001", "#000002"), None)
    return card_for(node_text(tree, leaf, palette, rule_table(tree, None)), LIGHT)


@pytest.mark.parametrize("seed", range(0, 40, 2))
def test_no_node_overlaps_another_or_an_edge(random_tree, seed):
    random = np.random.default_rng(seed)
    tree = random_tree(seed, tests=seed)
    sizes = {id_: (random.uniform(20, 500), random.uniform(20, 300)) for id_ in tree.nodes}
    boxes = tidy_layout(tree.root, sizes)
    areas = [QRectF(*box) for box in boxes.values()]
    for node in tree.nodes.values():
        if node.split:
            own, yes, no = (boxes[each.id] for each in (node, *node.children))
            assert yes.right < no.left
            assert own.centre == pytest.approx((yes.centre + no.centre) / 2)
            areas.append(QRectF(yes.centre, own.bottom, no.centre - yes.centre, LEVEL_GAP))
    shrunk = [area.adjusted(0.01, 0.01, -0.01, -0.01) for area in areas]
    assert not any(one.intersects(other) for one, other in combinations(shrunk, 2))


def test_two_leaves_stand_as_close_as_they_may(random_tree):
    boxes = tidy_layout(random_tree(0, 1).root, {1: (50, 30), 2: (100, 40), 3: (60, 40)})
    assert boxes[3].left - boxes[2].right == SIDE_GAP


@pytest.mark.parametrize("sideways", [False, True])
@pytest.mark.parametrize("seed", range(0, 32, 2))
def test_no_two_cards_overlap_for_any_tree_labels_folds_and_room(qapp, random_tree, seed, sideways):
    random = np.random.default_rng(seed)
    names = ["".join(random.choice(list("iW年 -"), n)) for n in random.integers(1, 200, 6)]
    tree = random_tree(seed, seed, names, (*names[:3], "a"), chain=seed % 5 == 0)
    tests = [node for node in tree.nodes.values() if node.split]
    folded = {node.id for node in tests if random.random() < (0, 0.1, 0.3)[seed % 3]}
    hidden = {each.id for id_ in folded for each in list(tree.nodes[id_].walk())[1:]}
    arranger = Arranger(
        tree, LIGHT, folded, direction=Direction.RIGHT if sideways else Direction.DOWN
    )
    nodes, area, *_ = arranger.to_fit(tuple(random.uniform(200, 3000, 2)))

    assert {node.id for node in nodes.values()} == tree.nodes.keys() - hidden
    cards = [QRectF(n.box.left, n.box.top, n.card.width, n.card.height) for n in nodes.values()]
    assert not any(a.adjusted(-1, -1, 1, 1).intersects(b) for a, b in combinations(cards, 2))
    words = [node.edge.label("").as_bar() for node in nodes.values() if node.edge]
    assert not any(a.intersects(b) for a, b in combinations(words + cards, 2))
    assert all(QRectF(*area).adjusted(-0.01, -0.01, 0.01, 0.01).contains(card) for card in cards)
    for way, node in list(nodes.items())[1:]:
        assert node.edge.word == ("yes" if way[-1] else "no")
        parent = nodes[way[:-1]].box
        assert QRectF(*parent).adjusted(-0.01, -0.01, 0.01, 0.01).contains(*node.edge.points[0])
        assert node.box.left > parent.left if sideways else node.box.top > parent.top
        # No edge turns back, but for one to a leaf beside its test.
        is_fork = sideways and (*way, True) not in nodes
        assert node.box.top > parent.top or is_fork
        for (x, y), (next_x, next_y) in pairwise(node.edge.points):
            line = QRectF(x, y, next_x - x, next_y - y).normalized().adjusted(-0.1, -0.1, 0.1, 0.1)
            assert not any(line.intersects(card.adjusted(1, 1, -1, -1)) for card in cards)


def test_a_tree_takes_the_shape_of_its_room(qapp, random_tree):
    tree = random_tree(
        2, 12, ("years in the present job or trade",), ("high risk of default", "low risk")
    )
    plain = Arranger(tree, LIGHT).to_fit(ROOMY)
    for room in ((1500, 700), (600, 2000)):
        fitted = Arranger(tree, LIGHT).to_fit(room)
        assert fitted.zoom_to_fit(room) > 1.2 * plain.zoom_to_fit(room)
        assert Arranger(tree, LIGHT).in_style(fitted.style) == fitted


def test_a_tree_that_can_be_read_keeps_the_plain_shape(qapp, random_tree):
    arranger = Arranger(random_tree(0, 3), LIGHT)
    plain = arranger.to_fit(ROOMY)
    room = 10_000, plain.area.height * 0.95
    assert arranger.to_fit(room, plain.style) == plain
    assert arranger.to_fit(room).style.sideways


def test_words_that_were_wrapped_for_a_narrow_room_spread_out_again(qapp, random_tree):
    tree = random_tree(0, 3, ("years in the present job or trade",))
    arranger = Arranger(tree, LIGHT, direction=Direction.RIGHT)
    narrow = arranger.to_fit((400, 2000))
    assert narrow.style.wrap < arranger.to_fit(ROOMY).style.wrap
    assert arranger.to_fit(ROOMY, narrow.style) == arranger.to_fit(ROOMY)


@pytest.mark.parametrize("style", [LayoutStyle(s, w) for s in (False, True) for w in (WRAP, 160)])
@pytest.mark.parametrize("seed", range(3))
def test_text_stays_inside_its_card_and_off_other_text(qapp, random_tree, seed, style):
    tree = random_tree(seed, 6, AWKWARD, AWKWARD)
    rules = rule_table(tree, measured(tree))
    for folded in ((), {node.id for node in tree.root.children}):
        for _, card, *_ in (
            Arranger(tree, LIGHT, folded, rules=rules).in_style(style).nodes.values()
        ):
            lines = [
                QRectF(m.left, m.top + 1, text_width(m.text, m.style), m.style.line_height - 1)
                for m in card.marks
                if isinstance(m, Text)
            ]
            assert all(QRectF(0, 0, card.width, card.height).contains(line) for line in lines)
            assert not any(one.intersects(other) for one, other in combinations(lines, 2))


def test_cards_legend_and_tooltips_number_the_nodes_and_use_the_users_names(qapp, random_tree):
    names = Names({"a": "<keep>", "b": "drop & go"}, {"age": "Age in years"})
    tree = replace(random_tree(1, 6, ("age",)), names=names)
    for node in Arranger(tree, LIGHT).to_fit(ROOMY).nodes.values():
        own = tree.nodes[node.id]
        name = f"Node {own.id}" if own.split else f"Leaf {own.id}"
        said = "Age in years > 7" if own.split else ("<keep>", "drop & go")[own.label]
        assert {name, said} <= set(texts(node.card))
        assert all(part in node_tooltip(tree, own) for part in (name, said, "<keep>: "))
    assert texts(legend(tree, LIGHT, 5000, 12))[:2] == ["<keep>", "drop & go"]


def test_a_folded_node_says_what_it_hides(qapp, random_tree):
    tree = random_tree(3, 4, ("age",))
    conditions = sum(len(node.split.test.conditions) for node in tree.nodes.values() if node.split)
    rows = f"{tree.root.real_rows} rows (100%)"
    (node,) = Arranger(tree, LIGHT, {1}).to_fit(ROOMY).nodes.values()
    assert texts(node.card) == [f"5 leaves, {conditions} conditions", rows, "Node 1"]
    assert "It tests:\n  • age\n" in node_tooltip(tree, tree.root, folded=True)


def test_turns_are_ordinals(qapp):
    said = [texts(turn_badge(turn, LIGHT))[0] for turn in (1, 2, 3, 4, 11, 12, 21, 113)]
    assert said == ["1st", "2nd", "3rd", "4th", "11th", "12th", "21st", "113th"]


def test_nodes_glide_from_their_old_places_and_new_ones_from_their_parent(qtbot, qapp, random_tree):
    tree = random_tree(3, 4, chain=True)
    test = tree.root.split.no
    old, new = (Arranger(tree, LIGHT, folded).to_fit(ROOMY).nodes for folded in ({test.id}, ()))
    motion, frames = Motion(qapp), []
    motion.go(Camera(), old)
    motion.moved.connect(lambda: frames.append(motion.nodes))
    motion.go(Camera(), new)
    qtbot.waitUntil(lambda: not motion.is_gliding)
    motion.deleteLater()

    assert [frames[0][way].box.centre for way in old] == [
        pytest.approx(node.box.centre) for node in old.values()
    ]
    born = [frame[False, True] for frame in frames]
    assert (born[0].box.top, born[0].opacity) == (old[(False,)].box.top, 0)
    assert [node.box.top for node in born] == sorted(node.box.top for node in born)
    assert frames[-1] == new


@pytest.mark.parametrize("name", AWKWARD)
def test_wrapping_and_tooltips_lose_no_character(qapp, name):
    assert "".join(wrapped(name, CONDITION, 90)).replace(" ", "") == name.replace(" ", "")
    shown = QTextDocument()
    shown.setHtml(plain_tip(name))
    assert shown.toPlainText() == name


def test_a_threshold_stays_with_its_sign_and_its_column(qapp):
    width = text_width("petal length ≤ 3", CONDITION)
    assert wrapped("petal length ≤ 3.25", CONDITION, width) == ("petal", "length ≤ 3.25")


def test_a_leaf_shows_its_id_class_share_and_bar(qapp, random_tree):
    tree = random_tree(0, 1)
    leaf = replace(tree.nodes[2], real_counts=(10, 30), label=1)
    tree = replace(tree, root=replace(with_node(tree.root, leaf), real_counts=(100, 60)))
    card = leaf_card(tree, leaf)
    assert texts(card) == ["Class: b", "40 rows (25.0%)", "Leaf 2"]
    bar = {mark.fill: mark.width for mark in card.marks if isinstance(mark, Shape)}
    assert bar["#000002"] == pytest.approx(3 * bar["#000001"])


def test_a_leaf_without_real_rows_says_so_and_shows_the_made_up_ones(qapp, random_tree):
    tree = random_tree(0, 1)
    leaf = replace(tree.nodes[2], real_counts=(0, 0), class_shares=(0.8, 0.2), label=0)
    card = leaf_card(replace(tree, root=with_node(tree.root, leaf)), leaf)
    assert "No real rows" in texts(card)
    bar = {mark.fill: mark.width for mark in card.marks if isinstance(mark, Shape)}
    assert bar["#000001"] == pytest.approx(4 * bar["#000002"])
    assert "a: 80.0%" in node_tooltip(tree, leaf)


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
    bands = Bands("bad: 5% to 9%", (1e-7, 0.08, 0.2)).labels
    tree = random_tree(0, 0, classes=sorted(bands))
    assert tuple(texts(legend(tree, LIGHT, 5000, most_classes=12))[:4]) == bands

    colours = colours_for(bands, (1, 1, 1, 1))
    assert (len(set(colours)), colours[0], colours[-1]) == (4, *SAFE_COLOURS[:2])
    card = card_for(node_text(tree, tree.root, palette_of(tree), rule_table(tree, None)), LIGHT)
    assert tuple(mark.fill for mark in card.marks[-4:]) == colours
    assert colours_for(bands[1:], (1, 1, 1)) == colours[1:]


def test_the_legend_of_a_hundred_classes_names_those_on_leaves(qapp, random_tree):
    tree = random_tree(1, 5, classes=[f"class {number}" for number in range(100)])
    key = legend(tree, LIGHT, 500, most_classes=12)
    assert {tree.classes[leaf.label] for leaf in tree.root.leaves} <= set(texts(key))
    assert "and 88 more" in texts(key)
    assert key.width <= 500


def test_one_long_class_does_not_push_the_others_out_of_the_legend(qapp, random_tree):
    tree = random_tree(0, 3, classes=("ab", "long " * 39 + "tail", "cd"))
    key = legend(tree, LIGHT, 500, 12, widest_name=180)
    first, shortened, last = texts(key)
    assert (first, shortened[:4], shortened[-4:], last) == ("ab", "long", "tail", "cd")
    assert key.height < 20
