"""The charts that a project keeps."""

import json

import pytest

from trepan import TrepanError
from trepan.explain.charts.chart import Bar, Chart, Curves, Ink
from trepan.project.explanations import chart_from_data, chart_to_data

CHART = Chart(
    title="年齢 <15.75",
    sentence="a & b",
    axis="Share",
    bars=(Bar("empty", "−5.0", 0.5, 0.45, (0.4, 0.5), Ink.OPPOSITE), Bar("all", "1%", 0, 0.01)),
    curves=Curves("age", ((1, 0.2, 0.01), (2, 0.4, 0.02)), ((0, 1),), (1.5,)),
    key=((Ink.OPPOSITE, "Lowers it"),),
    in_percent=False,
    source="Row 3.",
    row=(("age", "41"),),
)


def stored():
    return json.loads(json.dumps(chart_to_data(CHART)))


def test_a_chart_comes_back_whole():
    assert chart_from_data(stored(), "chart") == CHART


@pytest.mark.parametrize(
    ("part", "key", "value", "fault"),
    [
        ("bar", "end", float("nan"), "not a finite number"),
        ("bar", "start", 1e300, "too large"),
        ("bar", "interval", [1, 0], "ends before it starts"),
        ("bar", "ink", "red", "is not one of"),
        ("bar", "markup", "", "unknown key"),
        ("curves", "singles", [[0]], "needs 2"),
        ("curves", "points", [[2, 0, 0], [1, 0, 0]], "does not rise"),
    ],
)
def test_a_chart_that_cannot_be_drawn_is_refused(part, key, value, fault):
    data = stored()
    (data["bars"][0] if part == "bar" else data["curves"])[key] = value
    with pytest.raises(TrepanError, match=fault):
        chart_from_data(data, "chart")
