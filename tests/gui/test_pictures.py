import io
from xml.etree import ElementTree

import numpy as np
import pytest
from pypdf import PdfReader
from PySide6.QtGui import QFontDatabase, QImage

from trepan_gui.canvas import pictures
from trepan_gui.canvas.pictures import LONGEST_PAGE, LONGEST_SIDE, picture_file

CAPTION = 'Agrees on 94.1% of rows. Always "<15.75": 71%.'
NAMES = ("a & b", "<b>age</b>", 'font-family="x"')
CLASSES = ("<15.75", "≥ 15.75")


@pytest.fixture
def tree(qapp, random_tree):
    return random_tree(4, 5, NAMES, CLASSES)


def svg_texts(content):
    return [
        e.text for e in ElementTree.fromstring(content).iter("{http://www.w3.org/2000/svg}text")
    ]


def margins(png):
    """The white around the drawing: above, below, left and right."""
    image = QImage.fromData(png).convertToFormat(QImage.Format_Grayscale8)
    grey = np.array(image.constBits()).reshape(image.height(), -1)[:, : image.width()]
    inked = [np.flatnonzero((grey < 250).any(axis=axis)) for axis in (1, 0)]
    return [
        gap for at, size in zip(inked, grey.shape, strict=True) for gap in (at[0], size - at[-1])
    ]


def every_phrase(tree):
    conditions = {str(condition) for test in tree.root.tests for condition in test.conditions}
    return {*conditions, *CLASSES, CAPTION, *(f"Leaf {leaf.id}" for leaf in tree.root.leaves)}


def test_a_png_fits_the_drawing_at_the_scale_asked(tree):
    (small, notice), (large, _) = (picture_file(tree, CAPTION, ".png", s) for s in (1, 3))
    assert QImage.fromData(large).size() == QImage.fromData(small).size() * 3
    assert all(20 <= margin <= 32 for margin in margins(small))
    assert notice == ""


def test_text_stays_text_in_an_svg(tree):
    content, _ = picture_file(tree, CAPTION, ".svg", 1)
    assert every_phrase(tree) <= set(svg_texts(content))
    families = {e.get("font-family") for e in ElementTree.fromstring(content).iter()} - {None}
    assert families
    assert all(family.endswith("sans-serif") for family in families)


def test_a_pdf_is_one_page_of_the_drawings_size_with_its_text(tree):
    (page,) = PdfReader(io.BytesIO(picture_file(tree, CAPTION, ".pdf", 1)[0])).pages
    text = "".join(page.extract_text().split())
    assert [p for p in every_phrase(tree) if p.replace(" ", "") not in text] == []
    image = QImage.fromData(picture_file(tree, CAPTION, ".png", 1)[0])
    assert float(page.mediabox.width) == pytest.approx(image.width() * 0.75, abs=1)
    assert float(page.mediabox.height) == pytest.approx(image.height() * 0.75, abs=1)


def test_japanese_names_reach_the_svg_and_the_pdf(qapp, random_tree):
    tree = random_tree(0, 1, ("年齢",), ("承認", "却下"))
    assert "年齢" in "".join(svg_texts(picture_file(tree, CAPTION, ".svg", 1)[0]))
    if not QFontDatabase.families(QFontDatabase.Japanese):
        pytest.skip("A PDF can embed only a font that is installed.")
    (page,) = PdfReader(io.BytesIO(picture_file(tree, CAPTION, ".pdf", 1)[0])).pages
    assert "承認" in page.extract_text()


def test_control_characters_leave_an_svg_well_formed(qapp, random_tree):
    tree = random_tree(0, 1, ("two\nlines",), ("bell\x07", "b"))
    found = svg_texts(picture_file(tree, "caption\x00", ".svg", 1)[0])
    assert "two lines > 7" in found
    # A letter from another font gets an element of its own.
    assert "bell\ufffd" in "".join(found)


def test_a_tree_too_large_for_a_png_is_scaled_down_whole_with_a_notice(
    qapp, random_tree, monkeypatch
):
    monkeypatch.setattr(pictures, "MOST_PIXELS", 4_000_000)
    tree = random_tree(0, 250, chain=True)
    content, notice = picture_file(tree, CAPTION, ".png", 4)
    image = QImage.fromData(content)
    assert 3_900_000 < image.width() * image.height() <= 4_000_000
    assert max(image.width(), image.height()) <= LONGEST_SIDE
    assert all(margin > 0 for margin in margins(content))
    assert "too large for a picture at 4×" in notice
    (page,) = PdfReader(io.BytesIO(picture_file(tree, CAPTION, ".pdf", 1)[0])).pages
    assert max(page.mediabox.width, page.mediabox.height) == LONGEST_PAGE
