"""Pictures of the tree, and the dialog that sets them up."""

import io
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog

from tests.gui.drawn import (
    leaves_named,
    margins,
    pixels,
    point_of,
    result_of,
    squeezed,
    svg_texts,
    take_up,
)
from trepan.errors import TrepanError
from trepan.study.presentation import PageSize, PictureOptions, parse_picture_options
from trepan.tree.names import Names
from trepan_gui.canvas.pictures import LONGEST_PAGE, picture_file, picture_raster
from trepan_gui.features.exports.picture_dialog import PictureDialog
from trepan_gui.kit.theme import DARK

NAMES = ("a & b", "<b>age</b>", 'font-family="x"')
CLASSES = ("<15.75", "≥ 15.75")


@pytest.fixture
def tree(qapp, random_tree):
    return random_tree(4, 5, NAMES, CLASSES)


def words(result):
    return svg_texts(picture_file(result, ".svg", 1)[0])


def pdf_page(result):
    (page,) = PdfReader(io.BytesIO(picture_file(result, ".pdf", 1)[0])).pages
    return page


def every_phrase(result):
    root = result.tree.root
    conditions = {str(condition) for test in root.tests for condition in test.conditions}
    return {*conditions, *CLASSES, result.headline}


@pytest.mark.parametrize("direction", ["down", "right"])
def test_a_png_fits_the_drawing_at_the_scale_asked(tree, direction):
    result = result_of(tree, f"direction={direction}")
    (small, notice), (large, _) = (picture_file(result, ".png", scale) for scale in (1, 3))
    assert QImage.fromData(large).size() == QImage.fromData(small).size() * 3
    assert all(20 <= margin <= 32 for margin in margins(small))
    assert notice == ""


@pytest.mark.parametrize("option", ["page=drawing", "page=a4", "page=slide", "direction=right"])
def test_text_stays_text_in_an_svg_and_a_pdf(tree, option):
    result = result_of(tree, option, "title=<Q3> & after")
    for text in (squeezed(*words(result)), squeezed(pdf_page(result).extract_text())):
        phrases = {*every_phrase(result), "<Q3> & after"}
        assert [phrase for phrase in phrases if squeezed(phrase) not in text] == []
    assert sorted(leaves_named(*words(result))) == sorted(leaf.id for leaf in tree.root.leaves)
    elements = ElementTree.fromstring(picture_file(result, ".svg", 1)[0]).iter()
    families = {element.get("font-family") for element in elements} - {None}
    assert families
    assert all(family.endswith("sans-serif") for family in families)


def test_control_characters_leave_an_svg_well_formed(qapp, random_tree):
    found = words(result_of(random_tree(0, 1, ("two\nlines",), ("bell\x07", "b")), "title=a\x00"))
    assert "two lines > 7" in found
    # A letter from another font gets an element of its own.
    assert "bell\ufffd" in "".join(found)


def test_a_slide_is_16_by_9_and_a4_lies_the_way_that_suits_the_tree(qapp, random_tree):
    def points(tree, *options):
        box = pdf_page(result_of(tree, *options)).mediabox
        return box.width, box.height

    bushy = random_tree(1, 30)
    assert points(bushy, "page=slide") == (960, 540)
    assert picture_raster(result_of(bushy, "page=slide"), 2).image.size().toTuple() == (2560, 1440)
    assert points(bushy, "page=a4", "direction=down") == (842, 595)
    assert points(bushy, "page=a4", "direction=right") == (595, 842)


@pytest.mark.parametrize("page", ["slide", "a4"])
def test_nothing_runs_off_a_page_however_long_its_words(qapp, random_tree, page):
    tree = random_tree(0, 40, classes=[f"{number} {'long ' * 40}" for number in range(30)])
    content, notice = picture_file(result_of(tree, f"page={page}", "title=" + "W" * 300), ".png", 1)
    assert min(margins(content)) >= 24
    assert "conditions are only" in notice


def test_no_pdf_page_is_longer_than_readers_open(qapp, random_tree):
    page = pdf_page(result_of(random_tree(0, 200, chain=True)))
    assert max(page.mediabox.width, page.mediabox.height) == LONGEST_PAGE


def test_the_background_is_light_dark_or_not_there(tree):
    def corner(background):
        content, _ = picture_file(result_of(tree, f"background={background}"), ".png", 1)
        return QImage.fromData(content).pixelColor(0, 0)

    assert [corner(each).name() for each in ("light", "dark")] == ["#ffffff", DARK.paper]
    assert corner("transparent").alpha() == 0
    content, _ = picture_file(result_of(tree, "background=transparent"), ".svg", 1)
    drawn = QImage.fromData(content, "svg")
    assert (drawn.pixelColor(0, 0).alpha(), pixels(drawn)[..., 3].max()) == (0, 255)


def test_the_legend_and_the_caption_can_be_left_out(tree):
    for legend in ("yes", "no"):
        for caption in ("yes", "no"):
            content, _ = picture_file(
                result_of(tree, f"legend={legend}", f"caption={caption}"), ".svg", 1
            )
            assert (b"Rows: of the" in content) == (legend == "yes")
            assert (b"held-back" in content) == (caption == "yes")


def test_only_the_view_as_folded_hides_what_is_folded(tree):
    def leaves(*options):
        return leaves_named(*words(result_of(tree, *options, depth=0)))

    assert (len(leaves()), leaves("part=folded")) == (6, [])


def test_a_subtree_says_under_what_rule_it_stands_and_how_well_it_agrees(qapp, random_tree):
    tree = replace(random_tree(0, 1, ("age",)), names=Names(columns={"age": "Age"}))
    said = " ".join(words(result_of(tree, "part=subtree", selected=(False,))))
    assert said.startswith("Leaf 3 of a larger tree, for the rows where Age ≤ 7")
    assert "90.0% of its 10 held-back rows (59.6–98.2)" in said
    assert "of 20 held-back rows" in said
    assert "Leaf 2" not in said
    assert "No node is selected" in picture_file(result_of(tree, "part=subtree"), ".svg", 1)[1]


def test_marks_of_the_screen_stay_out_of_a_picture(tree):
    plain = result_of(tree)
    point = point_of(tree, newest=1, waiting=(tree.root.leaves[0].id,))
    marked = replace(result_of(tree, selected=(), search="age"), point=point)
    assert picture_file(marked, ".svg", 1) == picture_file(plain, ".svg", 1)


def test_options_are_read_from_pairs():
    options = parse_picture_options(["page=A4", "title= a=b ", "legend=no"])
    assert options == PictureOptions(page=PageSize.A4, title=" a=b ", legend=False)
    assert parse_picture_options(["legend=yes"], options) == replace(options, legend=True)
    for pair, advice in (
        ("page=letter", "Use drawing, slide or a4"),
        ("legend", "Write KEY=VALUE"),
        ("colour=red", "KEY is part, page"),
        ("title=" + "x" * 301, "Shorten it to 300"),
    ):
        with pytest.raises(TrepanError, match=advice):
            parse_picture_options([pair])


def test_the_dialog_previews_each_choice_and_saves_what_it_shows(launch, qtbot, tree, tmp_path):
    user = launch()
    take_up(user, point_of(tree))
    user.press("save_image")
    dialog = user.dialog(PictureDialog)
    assert [button.isEnabled() for button in dialog.choices["part"].buttons] == [True, False, False]
    user.document.presenter.select(2)
    for field, place in (("part", 2), ("page", 1), ("direction", 2), ("background", 1)):
        user.click(dialog.choices[field].buttons[place])
    user.type(dialog.title, "Q3 <draft>")
    qtbot.keyClick(dialog.legend, Qt.Key_Space)
    pairs = "part=subtree", "page=slide", "direction=right", "background=dark", "legend=no"
    wanted = parse_picture_options([*pairs, "title=Q3 <draft>"])
    assert user.document.result.presentation.picture == wanted
    user.wait(lambda: dialog.preview.sheet.options == wanted)
    assert dialog.measures.text() == "2,560 × 1,440 pixels"
    assert (pixels(dialog.preview.grab().toImage())[..., 0] < 40).mean() > 0.4

    user.click(dialog.format.buttons[2])
    assert not dialog.scale.isEnabled()
    assert dialog.measures.text().startswith("339 × 190 mm")
    qtbot.keyClick(dialog.title, Qt.Key_Return)
    user.dialog(QFileDialog).accept()
    user.wait()
    assert "Q3<draft>" in squeezed(PdfReader(tmp_path / "tree.pdf").pages[0].extract_text())

    user.press("save_image")
    dialog = user.dialog(PictureDialog)
    assert (dialog.title.text(), dialog.suffix) == ("Q3 <draft>", ".pdf")
    user.click(dialog.copy)
    copied = QGuiApplication.clipboard().image()
    QGuiApplication.clipboard().clear()
    assert (copied.width(), copied.pixelColor(0, 0).name()) == (2560, DARK.paper)


def test_letters_that_no_font_has_are_told_of(tree):
    # A private-use character of the last plane, which no font draws.
    assert "No font" in picture_file(result_of(tree, "title=\U0010fffd"), ".png", 1)[1]
