from dataclasses import replace
from datetime import date
from xml.etree import ElementTree

import pytest

from tests.export.pages import Page
from tests.export.subjects import MODEL_SHA, SCRIPT, TABLE_SHA, subject
from trepan.evaluation.shares import Share
from trepan.export.report.content import Artwork, report_html, report_on
from trepan.export.report.curve import CurvePoint, curve_drawing
from trepan.export.subject import Totals
from trepan.tree.names import Names
from trepan.tree.snapshots import Event

CURVE = [CurvePoint(0, Share(85, 100), Event.START), CurvePoint(3, Share(87, 100), Event.EDIT)]


def page_of(subject):
    artwork = Artwork((), ("#0072b2", "#e69f00"), CURVE, CURVE[1], CURVE[1])
    return Page(report_html(report_on(subject, artwork, date(2026, 3, 5))))


def test_the_report_holds_what_a_committee_needs():
    text = page_of(subject(totals=Totals("debt", {2: -1250.5, 3: 80}))).text
    for wanted in (
        "Agrees with the model 87.0% 87 of 100 held-back rows 95% interval: 79.0–92.2%",
        'Always "<15.75" 85.0% 85 of 100 held-back rows',
        "does not clearly agree more often than always giving one answer",
        f"=1+1 Leaf 2, weak • at least 2 of – 年齢 ≤ -2.5 – home is {SCRIPT} – debt > 7 20 10.0% "
        "6 of 10 (31.3–83.2) 60.0% 5 of 10 (23.7–76.3) – -1,250.50",
        "1 Findings A tree of 2 rules gives the model's answer on 87 of 100 held-back rows",
        "=1+1 15.0% (9.3–23.3) 15 of 100 40.0% (19.8–64.3) 6 of 15 <15.75 9 rows",
        'The model gives "=1+1" to 15 held-back rows (15.0%), and the tree finds only 6.',
        "on only 6 of 10 held-back rows.",
        "The model 91.0% (83.8–95.2) 91 of 100 The tree 77.0%",
        "This tree: 87.0%",
        'may flatter it. The edits, in order: Kept "debt" in the test.',
        "may still depend on them. sex",
        "It does not show causes",
        f"risk.joblib (MLPClassifier) Model's SHA-256 {MODEL_SHA}",
        f"a <b> & c.csv (300 rows, 5 columns) Table's SHA-256 {TABLE_SHA}",
        "It was saved by another <version>.",
        "numpy 2.4.6",
        "Method Recommended",
        "Seed 123456",
        "5 March 2026",
    ):
        assert wanted in text


def test_new_names_are_used_and_mapped_to_the_tables_own():
    text = page_of(subject(names=Names({"=1+1": "Decline"}, {"debt": "Owed"}))).text
    assert "Decline Leaf 2" in text
    assert "Owed > 7" in text
    assert "Decline Class =1+1 Owed Column debt" in text
    assert text.count("=1+1") == text.count("debt") == 1


@pytest.mark.parametrize("name", [SCRIPT, '"><img src=x onerror=a()>', "</title>{{ 7 * 7 }}&lt;"])
def test_no_name_becomes_markup(name):
    plain = subject(classes=("a", name), column=name, category=name)
    source = replace(plain.provenance.table, name=name)
    provenance = replace(plain.provenance, table=source, label=name, warnings=(name,))
    page = page_of(replace(plain, provenance=provenance))
    page.check_it_runs_and_fetches_nothing()
    assert name in page.texts
    assert any("home is" in text and name in text for text in page.texts)


def test_a_control_character_is_spelt_out():
    assert "home is a\\x00b\\nc" in page_of(subject(category="a\0b\nc")).text


def test_a_right_to_left_name_does_not_take_its_threshold_along():
    assert "\u200eשם פרטי\u200e ≤ -2.5" in page_of(subject(column="שם פרטי")).text


def test_the_curve_puts_each_tree_at_its_size_and_agreement():
    points = [CurvePoint(n, Share(k, 1000), Event.SPLIT) for n, k in ((0, 700), (10, 900))]
    drawn = ElementTree.fromstring(f"<svg>{curve_drawing(points, points[1], 'Key').markup}</svg>")
    labels = {text.text: text.attrib for text in drawn.iter("text")}
    (ring,) = (circle.attrib for circle in drawn.iter("circle") if circle.get("fill") == "none")
    assert float(ring["cx"]) == float(labels["10"]["x"])
    assert float(ring["cy"]) == pytest.approx(float(labels["90%"]["y"]), abs=5)
    assert float(labels["100%"]["y"]) < float(ring["cy"]) < float(labels["70%"]["y"])


def test_the_curve_joins_a_split_only_to_the_tree_that_it_was_made_from():
    def point(size, event, aside=False):
        return CurvePoint(size, Share(50 + size, 100), event, aside)

    points = [point(0, Event.START), point(10, Event.SPLIT), point(2, Event.EDIT)]
    points += [point(0, Event.POLISH, aside=True), point(6, Event.SPLIT)]
    drawn = ElementTree.fromstring(f"<svg>{curve_drawing(points, points[-1], 'Key').markup}</svg>")
    sizes = {float(t.get("x")): t.text for t in drawn.iter("text") if t.text.isdigit()}
    *lines, _key = (each for each in drawn.iter("polyline") if each.get("stroke-width") == "2")
    spots = [[spot.split(",") for spot in line.get("points").split()] for line in lines]
    assert [[sizes[float(x)] for x, _ in line] for line in spots] == [["0", "10"], ["2", "6"]]


def test_a_run_whose_answers_were_all_remembered_is_reported_like_the_first():
    first = subject()
    again = replace(first, snapshot=replace(first.snapshot, queries=0))
    assert page_of(again).text == page_of(first).text
    assert f"Made-up rows {first.tree.root.made_up_rows:,} at the top" in page_of(again).text
