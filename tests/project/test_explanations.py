"""The charts that a project keeps."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from trepan import TrepanError
from trepan.charts import Bar, Chart, Curves, Ink, Listing, Plot, Series
from trepan.study.project.archive import as_value, checked, json_bytes
from trepan.study.project.file import cut_to_fit, project_bytes, read_project, why_not_kept
from trepan.study.project.schema import ChartRecord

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
    listing=Listing(("If", "Points"), (("a & b\n<15.75", "−2"), ("", "+1"))),
    plot=Plot(
        "Rows",
        (Series("a", ((0, 0), (1, 1))), Series("b", ((0.5, 0.2),), Ink.QUIET, False, ((0, 1),))),
        diagonal="Chance",
        mark=(0.5, "Now"),
    ),
)


def stored():
    return json.loads(json_bytes(CHART))


def read(data):
    return as_value(Chart, checked(data, ChartRecord, "chart"))


def test_a_chart_comes_back_whole():
    assert read(stored()) == CHART


@pytest.mark.parametrize(
    ("part", "key", "value", "fault"),
    [
        ("bar", "end", float("nan"), r"bars\[0\].end: expected `float` >="),
        ("bar", "start", 1e300, r"bars\[0\].start: expected `float` <="),
        ("bar", "interval", [1, 0], "ends before it starts"),
        ("bar", "ink", "red", "ink: invalid enum value"),
        ("bar", "markup", "", "unknown field `markup`"),
        ("curves", "singles", [[0]], "needs 2"),
        ("curves", "points", [[2, 0, 0], [1, 0, 0]], "does not rise"),
        ("plot", "series", [], "series: expected `array` of length >= 1"),
        ("plot", "series", [{"name": "", "points": [[0, 0]] * 301}], "length <= 300"),
        (
            "plot",
            "series",
            [{"name": "", "points": [[0, 0]], "intervals": [[0, 1]] * 2}],
            "a point",
        ),
        ("listing", "rows", [["one cell"]], "needs 2"),
        ("listing", "rows", [["a", 1]], "expected `str`, got `int`"),
        ("listing", "rows", [["a", "b"]] * 501, "rows: expected `array` of length <= 500"),
        ("listing", "titles", [], "titles: expected `array` of length >= 1"),
    ],
)
def test_a_chart_that_cannot_be_drawn_is_refused(part, key, value, fault):
    data = stored()
    (data["bars"][0] if part == "bar" else data[part])[key] = value
    with pytest.raises(TrepanError, match=fault):
        read(data)


def reopened(charts, folder):
    project = read_project(Path(__file__).with_name("version_2") / "listings.trepan")
    project = replace(project, presentation=replace(project.presentation, charts=tuple(charts)))
    (path := folder / "p.trepan").write_bytes(project_bytes(project, path))
    return list(read_project(path).presentation.charts)


def test_too_many_bars_and_lines_are_cut_and_the_sentence_says_so(tmp_path):
    bars = tuple(Bar(str(n), "", np.int64(0), np.float32(n)) for n in range(41))
    listing = Listing(("n",), tuple((str(n),) for n in range(1200)))
    chart = cut_to_fit(Chart("Long", "Many.", "", bars, listing=listing))
    assert chart.sentence == (
        "Many. The first 40 of 41 bars are shown. The first 500 of 1,200 lines are listed."
    )
    assert (chart.bars, chart.listing.rows) == (bars[:40], listing.rows[:500])
    assert (why_not_kept(chart, []), cut_to_fit(chart)) == ("", chart)
    assert reopened([chart], tmp_path) == [chart]


@pytest.mark.parametrize(
    "change",
    [
        {"bars": (Bar("", "", 0, float("inf")),)},
        {"bars": (Bar("", "", float("nan"), 1),)},
        {"bars": (Bar("", "", 0, 1e300),)},
        {"key": ((Ink.MAIN, "one"), (Ink.MAIN, "two"))},
        {"listing": Listing(("a", "b"), (("a",),))},
    ],
)
def test_what_would_not_open_again_is_not_kept(change):
    assert why_not_kept(replace(CHART, **change), []).startswith("A project cannot hold")


def test_long_listings_are_kept_only_while_the_project_has_room(tmp_path):
    long, kept = replace(CHART, listing=Listing(("If",), (("年" * 2000,),) * 500)), []
    while not (reason := why_not_kept(long, kept)):
        kept.append(long)
    # Each takes 3 MB of the 10 that charts may have.
    assert (len(kept), reason.startswith("Waits for room")) == (3, True)
    assert reopened(kept, tmp_path) == kept
    assert "holds 40 results" in why_not_kept(CHART, [CHART] * 40)
