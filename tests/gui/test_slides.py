"""The .pptx file, read back as PowerPoint would find it."""

import io
import re
import zipfile
from types import SimpleNamespace

import pptx
import pytest
from pptx.enum.shapes import MSO_SHAPE_TYPE
from pptx.util import Pt

from tests.export.subjects import SCRIPT, measured, subject
from trepan.charts import Bar, Chart, Listing
from trepan.export.findings import findings_on
from trepan.study.presentation import Direction, PictureOptions, Presentation
from trepan.study.result import Result
from trepan.study.timeline import Point, StepKind
from trepan_gui.canvas.files import drawn_file
from trepan_gui.kit.tasks import run_at_once

pytestmark = pytest.mark.usefixtures("qapp")


def chain(leaves):
    return measured([("ab"[n % 2], {"ab"[n % 2]: 50 + n, "ba"[n % 2]: 9}) for n in range(leaves)])


def saved(about, **presented):
    point = Point(about.snapshot, about.fidelity, StepKind.START, None)
    run = SimpleNamespace(provenance=about.provenance, settings=about.settings, live=None)
    result = Result(SimpleNamespace(run=run), point, about.tree, Presentation(**presented))
    return run_at_once(drawn_file(result, ".pptx", 1))


def slides_in(content, title=""):
    slides = pptx.Presentation(io.BytesIO(content)).slides
    return [slide for slide in slides if slide.shapes.title.text.startswith(title)]


def words(slides):
    paragraphs = (each for slide in slides for each in slide.element.xpath(".//a:p"))
    return " ".join(paragraph.text for paragraph in paragraphs)


def sizes(slides):
    return {int(size) / 100 for slide in slides for size in slide.element.xpath(".//a:rPr/@sz")}


def check_all_is_on_the_slides(content):
    for shape in (shape for slide in slides_in(content) for shape in slide.shapes):
        if shape.shape_type != MSO_SHAPE_TYPE.LINE:
            assert 0 <= shape.left <= shape.left + shape.width <= Pt(960)
            assert 0 <= shape.top <= shape.top + shape.height <= Pt(540)


def ends(line):
    """Where a connector is drawn from and to: flipped first, and then turned about its centre."""
    frame = line.element.spPr.xfrm
    half = complex(frame.cx * (-1) ** frame.flipH, frame.cy * (-1) ** frame.flipV) / 2
    half *= 1j ** (frame.rot / 90)
    centre = complex(frame.x + frame.cx / 2, frame.y + frame.cy / 2)
    return centre - half, centre + half


def glue_sites(box):
    own = [(spot.get("x"), spot.get("y")) for spot in box.element.xpath(".//a:cxn/a:pos")]
    at = {
        "l": 0,
        "t": 0,
        "hc": box.width / 2,
        "vc": box.height / 2,
        "r": box.width,
        "b": box.height,
    }
    return [
        complex(box.left + float(at.get(x, x)), box.top + at[y])
        for x, y in own or (("hc", "t"), ("l", "vc"), ("hc", "b"), ("r", "vc"))
    ]


def test_the_slides_are_wide_and_hold_the_findings_the_tree_and_the_rules():
    about = chain(4)
    content, notice = saved(about)
    deck = pptx.Presentation(io.BytesIO(content))
    assert (deck.slide_width, deck.slide_height, notice) == (Pt(960), Pt(540), "")
    _, *findings, tree, rules = (slide.shapes.title.text for slide in deck.slides)
    assert {title[:8] for title in findings} == {"Findings"}
    assert (tree, rules) == (
        "The tree agrees with the model on 85.1% of held-back rows",
        "The rules",
    )
    assert all(each.text in words(slides_in(content, "Findings")) for each in findings_on(about))
    assert min(sizes(deck.slides)) >= 12
    check_all_is_on_the_slides(content)


@pytest.mark.parametrize("direction", Direction)
def test_each_node_is_a_shape_that_a_connector_ties_to_its_parent(direction):
    about = chain(4)
    (slide,) = slides_in(saved(about, picture=PictureOptions(direction=direction))[0], "The tree")
    shapes = {shape.shape_id: shape for shape in slide.shapes}
    assert len(shapes) == len(slide.shapes)
    assert all(shape.shape_type != MSO_SHAPE_TYPE.PICTURE for shape in slide.shapes)
    tied = set()
    for line in (shape for shape in slide.shapes if shape.shape_type == MSO_SHAPE_TYPE.LINE):
        glue = line.element.xpath(".//a:stCxn | .//a:endCxn")
        for end, tie in zip(ends(line), glue, strict=True):
            assert abs(end - glue_sites(shapes[tie.id])[tie.idx]) < Pt(0.1)
        tied.add(tuple(int(shapes[tie.id].name.split()[1]) for tie in glue))
    nodes = about.tree.nodes.values()
    assert tied == {(node.id, child.id) for node in nodes for child in node.children}
    assert "c0 > 7" in next(shape for shape in slide.shapes if shape.name == "Node 1").text


def test_a_large_tree_and_its_rules_go_on_over_slides_in_type_that_can_be_read():
    about = chain(31)
    content, notice = saved(about)
    trees, leaves = slides_in(content, "The tree ("), sorted(about.rules.by_leaf)
    assert f"spread over {len(trees)} slides" in notice
    names = [shape.name for slide in trees for shape in slide.shapes]
    assert sorted(int(name[5:]) for name in names if re.fullmatch(r"Leaf \d+", name)) == leaves
    rules = slides_in(content, "The rules (")
    assert all("The tree says" in words([slide]) for slide in rules)
    assert sorted(map(int, re.findall(r"Leaf (\d+)", words(rules)))) == leaves
    assert min(sizes(slides_in(content))) >= 12
    check_all_is_on_the_slides(content)


def test_no_rule_runs_on_however_many_there_are():
    assert "If all of these hold" in words(slides_in(saved(chain(20))[0], "The rules (")[:1])


def test_main_rules_on_a_slide_of_their_own_are_lists():
    about = measured([("a", {"a": 9, "b": 8}), ("b", {"b": 9, "a": 7}), ("a", {"a": 3})])
    (finding,) = (each for each in findings_on(about) if each.leaves)
    summary, details = slides_in(saved(about)[0], "Findings")
    assert finding.text in words([summary])
    paragraphs = {each.text for each in details.placeholders[1].text_frame.paragraphs}
    assert all({*about.rules.by_leaf[leaf].lines} <= paragraphs for leaf in finding.leaves)


def test_one_leaf_makes_slides_too():
    content, notice = saved(measured([("a", {"a": 9})], labelled=False, scored=False))
    assert "every row" in words(slides_in(content, "The rules"))
    assert not notice


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        (SCRIPT, SCRIPT),
        ("年齢", "年齢"),
        ("a\0b\vc\nd", r"a\x00b\x0bc\nd"),
        ("a\udc80\uffff\u202eb", "a\ufffd\ufffd\ufffdb"),
        ("שם פרטי", "\u200eשם פרטי\u200e"),
        ("a_x0041_b", "a_x0041_b"),
    ],
)
def test_a_name_stays_text(name, shown):
    content, _ = saved(subject(classes=("a", name), column=name))
    assert f"{shown} ≤ -2.5" in words(slides_in(content, "The rules")[-1:])
    runs = (run for slide in slides_in(content) for run in slide.element.xpath(".//a:t/text()"))
    assert not any("_x00" in run for run in runs)


def test_a_very_long_name_loses_no_letter_and_leaves_no_slide():
    content, notice = saved(subject(classes=("a", "W" * 300), column="Ж" * 2500))
    assert words(slides_in(content, "The rules (")).count("Ж") == 2 * 2500
    assert "its type is only" in notice
    check_all_is_on_the_slides(content)


def test_the_file_names_no_author_and_keeps_nothing_of_the_templates():
    content, _ = saved(chain(2))
    facts = pptx.Presentation(io.BytesIO(content)).core_properties
    assert (facts.author, facts.last_modified_by, facts.comments) == ("", "", "")
    assert facts.created.year > 2013
    with zipfile.ZipFile(io.BytesIO(content)) as file:
        assert not re.search("thumbnail|printer|app.xml", " ".join(file.namelist()))
        parts = b"".join(map(file.read, file.namelist()))
    assert not re.search(rb"Canny|python-pptx|4x3|1/27/13", parts)


def test_added_results_get_slides_with_their_findings_and_every_bar_and_row():
    bars = tuple(Bar(f"Group {n}", f"{n}%", 0, n / 100) for n in range(40))
    listing = Listing(("Leaf", "Now"), tuple((f"Row {n}.", SCRIPT) for n in range(30)))
    charts = (
        Chart("Bars", "The last group leads.", "Share", bars, source="loans.csv"),
        Chart("Listed", "Two leaves moved.", "", listing=listing),
        Chart("Said " + "at length " * 20, "Nothing changed. " * 60, ""),
    )
    content, _ = saved(subject(), charts=charts)
    check_all_is_on_the_slides(content)
    plotted, listed = slides_in(content, "Bars"), slides_in(content, "Listed")
    described = " ".join(text for each in plotted for text in each.element.xpath(".//@descr"))
    assert [described.count(f"{bar.label}: ") for bar in bars] == [1] * 40
    assert "The last group leads." in words(plotted[:1])
    assert "Two leaves moved." in words(listed[:1])
    assert [words(listed).count(row[0]) for row in listing.rows] == [1] * 30
    assert words(slides_in(content, "Said")).count("Nothing changed.") == 60
    assert min(sizes(plotted + listed)) >= 12
