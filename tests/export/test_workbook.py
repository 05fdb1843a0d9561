import io
import re
import zipfile

import pytest
from python_calamine import CalamineWorkbook

from tests.export.subjects import MODEL_SHA, SCRIPT, subject
from trepan.export.subject import Totals
from trepan.export.workbook import rule_workbook
from trepan.tree.names import Names


def sheet(content, name):
    return CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_name(name).to_python()


def rules(content):
    header, *rows = sheet(content, "Rules")
    return [dict(zip(header, row, strict=True)) for row in rows]


def xml(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return archive.read("xl/worksheets/sheet1.xml").decode()


def test_each_leaf_has_its_rule_and_its_figures_as_numbers():
    content = rule_workbook(subject(totals=Totals("debt", {2: -1250.5, 3: 80.0})))
    first, second = rules(content)
    assert first == {
        "Leaf": 2,
        "Rule": f"at least 2 of (年齢 ≤ -2.5; home is {SCRIPT}; debt > 7)",
        "Class": "=1+1",
        "Share of rows": 0.1,
        "Rows used": 20,
        "Agrees with the model": 0.6,
        "Agrees: low": pytest.approx(0.3127, abs=1e-4),
        "Agrees: high": pytest.approx(0.8318, abs=1e-4),
        "Agrees: rows": 6,
        "Held-back rows": 10,
        'Model\'s mean probability of "=1+1"': 0.6,
        'Observed "=1+1"': 0.5,
        "Observed: low": pytest.approx(0.2366, abs=1e-4),
        "Observed: high": pytest.approx(0.7634, abs=1e-4),
        "Observed: rows": 5,
        "Labelled held-back rows": 10,
        "Lift": "",
        "Weak": "weak",
        "Total of debt": -1250.5,
        "Warnings": ("It agrees with the model on only 6 of 10 held-back rows."),
    }
    assert (second["Class"], second["Weak"], second["Warnings"]) == ("<15.75", "", "")
    assert second["Lift"] == pytest.approx(0.2 / 0.23)
    assert re.search(r'<pane [^>]*ySplit="1"[^>]*state="frozen"', xml(content))


@pytest.mark.parametrize(
    "text",
    ["=A1", "+1", "-5", "@x", "{=1}", "https://example.invalid", "007", "<r>&</r>", "a\x01\tb\n"],
)
def test_text_stays_text(text):
    content = rule_workbook(subject(classes=("other", text)))
    assert rules(content)[0]["Class"] == text
    assert not re.search("<f[ >]|<hyperlink", xml(content))


@pytest.mark.parametrize(
    ("classes", "names", "cells"),
    [
        ((-1, 1), {}, [1, -1]),
        ((-1, 1), {1: "bad"}, ["bad", -1]),
        ((False, True), {}, ["True", "False"]),
        ((0, 10**17 + 1), {}, ["100,000,000,000,000,001", 0]),
    ],
)
def test_a_class_that_is_a_number_stays_one(classes, names, cells):
    content = rule_workbook(subject(classes=classes, names=Names(names)))
    assert [row["Class"] for row in rules(content)] == cells


def test_a_bare_class_is_also_put_in_words():
    content = rule_workbook(subject(classes=(0, 1), names=Names(implied={1: "Defaulted: 1"})))
    cells = [(row["Answer"], row["Class"]) for row in rules(content)]
    assert cells == [("Defaulted: 1", 1), ("Class: 0", 0)]


@pytest.mark.parametrize("letter", ["x", "😀"])
def test_a_rule_too_long_for_a_cell_goes_on_in_further_columns(letter):
    long = subject(category=letter * 40_000)
    first, _ = rules(rule_workbook(long))
    pieces = [text for title, text in first.items() if title.startswith("Rule")]
    assert "".join(pieces) == long.rules.rows[0].text
    assert max(len(piece.encode("utf-16-le")) // 2 for piece in pieces) <= 32_767


def test_the_second_sheet_says_what_was_explained():
    about = dict(sheet(rule_workbook(subject(names=Names(columns={"debt": "Owed"}))), "About"))
    assert about["Model's SHA-256"] == MODEL_SHA
    assert about["Setting: Seed"] == "123456"
    assert about["Column renamed"] == '"Owed" stands for "debt"'
    assert about["Edit by hand"] == 'Kept "Owed" in the test.'
    assert "87.0% of 100 held-back rows" in about["The whole tree"]
