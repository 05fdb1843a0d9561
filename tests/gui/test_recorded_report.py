"""What the report, the slides and the workbook say of a tree of recorded answers."""

import re

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from tests.export.pages import Page
from tests.export.test_workbook import sheet
from tests.gui.test_slides import slides_in, words
from trepan import Study, open_project
from trepan.export.findings import Topic
from trepan.export.subject import NO_MODEL

pytestmark = pytest.mark.usefixtures("qapp")


def grown(**choices):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({name: random.integers(0, 100, 400) for name in ("debt", "age", "years")})
    rows["score"] = rows.debt - rows.age + random.normal(0, 15, 400)
    rows["decision"] = np.where(rows.score > 20, "Declined", "Approved")
    rows["defaulted"] = np.where(rows.score + random.normal(0, 40, 400) > 30, "Yes", "No")
    rows.loc[:4, ["score", "decision"]] = None
    settings = {"max_feature_references": 3, "polish": False}
    return Study(table=rows, label="defaulted", **settings, **choices).grow()


def texts_of(study, folder):
    """The words of each file, saved from a project so that nothing but what it stores counts."""
    study.save(folder / "work.trepan")
    stored = open_project(folder / "work.trepan")
    page, pdf, slides, book = (folder / f"a.{e}" for e in ("html", "report.pdf", "pptx", "xlsx"))
    for path in (page, pdf, slides, book):
        stored.save(path)
    rows = [*sheet(book.read_bytes(), "About"), *sheet(book.read_bytes(), "Rules")]
    texts = (
        Page(page.read_text(encoding="utf-8")).text,
        " ".join(each.extract_text() for each in PdfReader(pdf).pages),
        words(slides_in(slides.read_bytes())),
        " ".join(str(cell) for row in rows for cell in row),
        stored.summary().text,
    )
    return [" ".join(text.split()) for text in texts]


@pytest.mark.parametrize(
    "choices",
    [
        {"answers": "decision"},
        {"answers": "score"},
        {"answers": "score", "cut_off": [0, 40]},
        {"answers": "score", "cut_off": 900},
        {"answers": "decision", "min_leaf_rows": 200},
        {"answers": "decision", "method": "paper"},
    ],
    ids=["decisions", "amount", "bands", "one band", "one leaf", "paper"],
)
def test_a_model_is_named_only_to_say_that_there_is_none(choices, tmp_path):
    for text in texts_of(grown(**choices), tmp_path):
        assert NO_MODEL in text[:600]
        rest = text.replace(NO_MODEL, "")
        assert not re.findall(r".{0,60}(?:model|made.up|question|\bask).{0,60}", rest, re.I)


def test_the_columns_that_give_the_answer_away_are_listed(tmp_path):
    study = grown(answers="decision", let_in="score")
    texts = texts_of(study, tmp_path)
    for text in texts:
        assert 'Left out for signs of giving the answer away: "defaulted".' in text
        assert 'Let in despite signs of giving the answer away: "score".' in text
        assert "let it in" not in text
    assert "defaulted Left out It is the label" in texts[0]
    assert "score Let in By itself it tells" in texts[0]
    assert "The tree uses 1 of the 4 columns" in texts[0]


def test_the_findings_on_bands_are_about_the_highest():
    study = grown(answers="score", cut_off=[-60, 0])
    (rules,) = (each for each in study.summary().findings if each.topic is Topic.RULES)
    assert 'the record\'s "score: above 0" answers' in rules.text
