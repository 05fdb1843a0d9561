"""What a committee sees of a tree: the size of its type, its leaves' figures and its weak marks."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QRectF

from tests.gui.drawn import point_of, squeezed, svg_texts, take_up, texts, timeline_of
from tests.gui.worst_trees import CATEGORIES, NUMBERS, SHAPES, measured, worst_tree
from trepan.study.presentation import Presentation, parse_picture_options
from trepan.study.result import Result
from trepan.tree.names import Names
from trepan_gui.canvas.pictures import PicturePage, picture_file, tree_diagram
from trepan_gui.canvas.report_pictures import tree_pictures
from trepan_gui.kit.tasks import run_at_once

pytestmark = pytest.mark.usefixtures("qapp")


def result_of(tree, *options, rated="Yes"):
    point = replace(point_of(tree), fidelity=measured(tree))
    timeline = timeline_of(point)
    provenance = replace(timeline.run.provenance, label="defaulted")
    timeline = replace(timeline, run=replace(timeline.run, provenance=provenance))
    picture = parse_picture_options(options)
    return Result.of(timeline, point, Presentation(picture=picture, rated_class=rated))


def type_sizes(svg):
    """In points, as the file itself has them."""
    for group in ElementTree.fromstring(svg).findall(".//{*}g[@transform]"):
        scale = float(group.get("transform").removeprefix("matrix(").split(",")[0])
        yield from (
            float(text.get("font-size")) * scale * 0.75 for text in group.findall("{*}text")
        )


@pytest.mark.parametrize("conditions", [NUMBERS, CATEGORIES], ids=["numbers", "categories"])
@pytest.mark.parametrize("shape", SHAPES)
def test_no_word_on_a_slide_of_sixteen_conditions_is_under_twelve_points(shape, conditions):
    result = result_of(worst_tree(shape, conditions), "page=slide")
    bands = Names({"Yes": "Defaulted: above 10%", "No": "Defaulted: up to 10%"})
    result = replace(result, tree=replace(result.tree, names=bands))
    assert result.tree.size == 16
    smallest = min(type_sizes(picture_file(result, ".svg", 1)[0]))
    assert smallest >= 11.995
    assert PicturePage(result).smallest_type == pytest.approx(smallest, abs=0.01)


@pytest.mark.parametrize("direction", ["down", "right"])
def test_leaves_carry_their_figures_and_weak_ones_a_word_a_dashed_line_and_a_key(direction):
    result = result_of(worst_tree("checklists", NUMBERS), f"direction={direction}")
    svg = picture_file(result, ".svg", 1)[0]
    lines, weak = svg_texts(svg), sum(row.weak for row in result.rules.rows)
    assert (weak, lines.count("weak"), svg.count(b"stroke-dasharray")) == (3, 3, 3 + 1)
    said = squeezed(*lines)
    for figure in ("2,000", "(14.3%)", "81.2%", "87.6% of 1,000", "Weak: under 70%", "14,000 used"):
        assert squeezed(figure) in said
    assert {"Defaulted: Yes", "Defaulted: No"} <= set(lines)
    assert result.rules.rows[0].figures["Lift"] in said
    assert not {"Yes", "No"} & set(lines)


def test_the_report_draws_the_outcome_that_the_user_chose():
    for rated in ("Yes", "No"):
        result = result_of(worst_tree("checklists", NUMBERS), rated=rated)
        (picture,) = run_at_once(tree_pictures(result))
        assert f"Defaulted: {rated}&quot;" in picture.drawing.markup


def test_the_canvas_follows_the_outcome_and_says_why_a_leaf_is_weak(launch):
    tree, user = worst_tree("checklists", NUMBERS), launch()
    view = take_up(user, replace(point_of(tree), fidelity=measured(tree)))
    leaf = tree.root.leaves[0]
    for rated, observed in ((leaf.label, "87.6% of 1,000"), (1 - leaf.label, "12.4% of 1,000")):
        user.document.presenter.present(rated_class=tree.classes[rated])
        assert observed in " ".join(texts(view.arrangement.nodes[tree.turns[leaf.id]].card))
    assert "Weak. It agrees with the model on only 600 of 1,000" in view.scene.story(leaf.id)
    key = " ".join(texts(user.page("Tree").canvas.legend.figure))
    assert "Weak: " in key
    assert "Rows: of the 14,000 used." in key


@pytest.mark.parametrize("direction", ["down", "right"])
def test_a_diagram_has_a_box_for_each_node_and_ties_each_edge_to_two(direction):
    result = result_of(worst_tree("pairs", CATEGORIES), f"direction={direction}")
    diagram = tree_diagram(result, 900, 440)
    areas = {box.name: QRectF(*box[1:5]).adjusted(-0.1, -0.1, 0.1, 0.1) for box in diagram.boxes}
    assert all(QRectF(-1, -1, 902, 442).contains(area) for area in areas.values())
    assert len(diagram.edges) == len(result.tree.nodes) - 1
    for edge in diagram.edges:
        assert areas[edge.start].contains(*edge.points[0])
        assert areas[edge.end].contains(*edge.points[-1])
    boxes = {box.name: box for box in diagram.boxes}
    for row in result.rules.rows:
        box = boxes[f"Leaf {row.leaf}"]
        assert row.title in [run.text for run in box.lines[0]]
        assert box.dashed == row.weak
        assert box.text_top + len(box.lines) * box.line_height <= box.height
    assert diagram.smallest_type >= 12 or direction == "down"
