"""The findings, the summary, the report and the workbook on a tree of numbers."""

import io
import re
import zipfile
from datetime import date
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from tests.export.pages import Page
from tests.export.subjects import amounts
from tests.export.test_findings import said
from tests.export.test_workbook import rules
from trepan import Study
from trepan.evaluation.shares import Estimate
from trepan.export.findings import Topic
from trepan.export.report.content import Artwork, report_html, report_on
from trepan.export.report.curve import CurvePoint, curve_drawing
from trepan.export.workbook import rule_workbook
from trepan.tree.snapshots import Event


def report_text(subject):
    point = CurvePoint(2, subject.fidelity.agreement, Event.SPLIT)
    artwork = Artwork((), ("#0072b2",) * 3, [point], point, point)
    return Page(report_html(report_on(subject, artwork, date(2026, 3, 5)))).text


def test_the_findings_give_the_variation_the_error_and_the_extreme_rules():
    subject = amounts()
    # The mean squares are (1 + 4 + 36) / 3 within the leaves, and 1400 / 3 between them.
    assert said(subject, Topic.AGREEMENT) == (
        "A tree of 3 rules explains 97.2% (96.7–97.5) of the variation in the model's numbers, on "
        "120 held-back rows. Its typical error is 3.70 (3.33–4.11). Always giving the mean, 30.0, "
        "would typically be off by 21.9."
    )
    both, highest, lowest = said(subject, Topic.RULES).splitlines()
    assert both.startswith("Loss is highest in leaf 3, at 60.0: that rule covers 100 of the 300")
    assert highest.endswith(
        "On its 40 held-back rows, the model's mean is 60.0 and the typical error 6.00. The "
        "label's mean is 61.0 on 40 rows, against 31.0 overall."
    )
    assert lowest.startswith("- Leaf 4: 10.0 if small > 0 and age > 0. It covers 100 of the 300")
    assert 'Its tests on "small" do the most' in said(subject, Topic.COLUMNS)
    (doubt,) = said(subject, Topic.DOUBTS).splitlines()
    assert doubt.endswith("leaf 3 has the largest typical error: 6.00, on 40 rows.")


@pytest.mark.parametrize(
    ("error", "doubt"),
    [(30, "it leaves 39.3% of the variation unexplained"), (90, "does not clearly come closer")],
)
def test_a_tree_that_is_far_off_is_doubted(error, doubt):
    assert doubt in said(amounts(errors=(1, 2, error)), Topic.DOUBTS)


def test_the_report_has_the_leaves_errors_and_no_word_of_classes():
    text = report_text(amounts())
    for wanted in (
        "Typical error 3.70 Always the mean: 21.9 95% interval: 3.33–4.11",
        "Loss If all of these hold Rows used Give or take Observed",
        "60.0 Leaf 3 • small ≤ 0 100 33.3% 6.00 61.0 on 40 rows 20.0 Leaf 5",
        "60.0 Leaf 3 40 33.3% 60.0 6.00 87.8% 20.0 Leaf 5 40 33.3% 20.0 2.00 9.8%",
        "Variation explained The model 99.8%",
        "on 120 rows The tree 96.9%",
        "Variation explained on the held-back rows",
    ):
        assert wanted in text
    assert not re.search(r"\b(class(es)?|agreement|lift)\b", text, re.I)
    assert "not being correct" not in report_text(amounts(labelled=False))


def test_the_curve_keeps_to_its_frame_however_little_a_tree_explains():
    figures = Estimate(-0.1, -4e12, 0.5, 5), Estimate(0.6, -3, 0.9, 5)
    points = [CurvePoint(size, each, Event.SPLIT) for size, each in enumerate(figures)]
    drawing = curve_drawing(points, points[1], "Key")
    band = next(ElementTree.fromstring(f"<svg>{drawing.markup}</svg>").iter("polygon"))
    heights = [float(spot.split(",")[1]) for spot in band.get("points").split()]
    assert 0 < min(heights) < max(heights) < drawing.height
    assert ">0%<" in drawing.markup


def test_the_workbook_holds_unrounded_numbers():
    content = rule_workbook(amounts(1 / 3))
    row = rules(content)[2]
    titles = "Loss", "Give or take", "The model's mean on them", "Typical error", "Observed"
    assert [row[title] for title in titles] == pytest.approx([20, 2, 20, 2, 61 / 3])
    assert "Observed" not in rules(rule_workbook(amounts(labelled=False)))[0]


def test_a_probability_is_in_per_cent_and_its_error_in_points():
    subject = amounts(0.01, is_probability=True)
    assert "typical error is 3.7 points (3.3–4.1)" in said(subject, Topic.AGREEMENT)
    assert "Leaf 3: 60.0% if" in said(subject, Topic.RULES)
    content = rule_workbook(subject)
    assert rules(content)[2]["Loss"] == pytest.approx(0.6)
    assert b'"#,##0.0%"' in zipfile.ZipFile(io.BytesIO(content)).read("xl/styles.xml")


def test_the_summary_has_the_typical_error_in_place_of_the_classes():
    rows = pd.DataFrame({"x": np.random.default_rng(0).normal(size=300)})
    rows["amount"] = 3 * rows.x
    settings = {"max_feature_references": 1, "min_sample": 0}
    summary = Study(lambda f: 3 * f.x, rows, label="amount", **settings).grow().summary()
    # One cut at the mean of a normal number explains 2/π of its variance.
    assert summary.agreement.low < 2 / np.pi < summary.agreement.high
    assert summary.typical_error.low < 3 * (1 - 2 / np.pi) ** 0.5 < summary.typical_error.high
    assert (summary.baseline, summary.by_class) == (None, {})
    assert "The label's variation explained on 75 labelled rows: the model 100%" in summary.text
