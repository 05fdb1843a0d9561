"""Segments' profiles, against figures worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from trepan.charts import Ink
from trepan.evaluation.shares import Share
from trepan.readable import segments as charts
from trepan.readable.segments import answers_in, means_in, profiles
from trepan.study.project.file import why_not_kept
from trepan.tree.columns import Column, Kind
from trepan.tree.names import Names, Quantity

HALVES = np.repeat([0, 1], 100)


def profiles_of(cells, kind=Kind.NUMBER, special=(), segments=HALVES):
    return profiles(pd.DataFrame({"x": cells}), [Column("x", kind, special)], segments, 2)


def bar_of(profile):
    chart = charts.profile_chart(1, profile, Names(), "")
    assert why_not_kept(chart, []) == ""
    return chart.bars[0]


def test_columns_are_ranked_by_their_distance_from_all_rows():
    rows = pd.DataFrame(
        {
            "noise": [0, 1] * 100,
            "home": ["a & b"] * 80 + ["<15.75"] * 100 + ["a & b"] * 20,
            "age": [20] * 100 + [60] * 100,
        }
    )
    columns = [Column(n, Kind.CATEGORY if n == "home" else Kind.NUMBER) for n in rows]
    first, second = profiles(rows, columns, HALVES, 2)
    assert first.size == Share(100, 200)
    assert [trait.column for trait in first.traits] == ["age", "home", "noise"]
    # Age has the mean 40 and the deviation 20; being "a & b" has 0.5 and 0.5.
    assert [trait.distance for trait in first.traits] == pytest.approx([-1, 0.6, 0])
    names = Names(columns={"age": "年齢"})
    assert charts.summary(first, names) == 'much lower 年齢; home more often "a & b"'
    assert charts.summary(second, names) == 'much higher 年齢; home more often "<15.75"'
    bars = charts.profile_chart(1, first, names, "").bars
    assert [(bar.label, bar.figure, bar.ink) for bar in bars] == [
        ("年齢", "average 20.0 against 40.0", Ink.OPPOSITE),
        ('home is "a & b"', "80.0% (71.1–86.7) against 50.0%", Ink.MAIN),
        ("noise", "average 0.500 against 0.500", Ink.QUIET),
    ]


@pytest.mark.parametrize(("cell", "words"), [(np.nan, "empty"), (-999, '"-999"')])
def test_empty_cells_and_special_values_are_counted_and_never_averaged(cell, words):
    first, second = profiles_of([cell] * 100 + [4, 6] * 50, special=(-999,))
    assert [charts.summary(each, Names()) for each in (first, second)] == [
        f"x always {words}",
        f"x never {words}",
    ]
    first, _ = profiles_of([cell] + [2] * 99 + [cell] + [4] * 99, special=(-999,))
    assert bar_of(first).figure == "average 2.00 against 3.00"


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_an_empty_cell_is_a_category_of_its_own(dtype):
    first, _ = profiles_of(pd.Series([None] * 100 + ["a"] * 100, dtype=dtype), Kind.CATEGORY)
    assert charts.summary(first, Names()) == "x always empty"


def test_one_wild_cell_hides_no_difference_and_is_spoken_of():
    first, _ = profiles_of([1e12] + [10] * 99 + [30] * 100)
    assert bar_of(first).figure == "average 10.0 against 20.1"
    assert "leave out 1 cell" in charts.profile_chart(1, first, Names(), "").sentence


@pytest.mark.parametrize(
    ("low", "high", "figure"),
    [
        (2019, 2020, "average 2019.0 against 2019.5"),
        (8_000, 16_000, "average 8,000 against 12,000"),
        (-1.7e308, 1.7e308, "average −1.7e+308 against "),
        (0, 0, "average 0 against 0"),
    ],
)
def test_averages_of_any_size_show_their_difference(low, high, figure):
    bar = bar_of(profiles_of([low] * 100 + [high] * 100)[0])
    assert bar.figure.startswith(figure)
    assert bar.end == pytest.approx(-1 if low < high else 0)


def test_many_columns_are_cut_to_the_most_marked():
    rows = pd.DataFrame({f"c{n}": HALVES if n == 59 else [0, 1] * 100 for n in range(60)})
    first, _ = profiles(rows, [Column(name, Kind.NUMBER) for name in rows], HALVES, 2)
    chart = charts.profile_chart(1, first, Names(), "")
    assert (len(chart.bars), chart.bars[0].label) == (40, "c59")
    assert "40 most marked of 60" in chart.sentence


def test_the_model_and_the_tree_are_counted_in_each_segment():
    model, tree = np.array([*"abbab"], object), np.array([*"bbbab"], object)
    answers = answers_in(np.array([0, 0, 0, 1, 1]), 3, model, tree)
    assert list(answers[0].classes.items()) == [("b", Share(2, 3)), ("a", Share(1, 3))]
    assert [each.agreement for each in answers] == [Share(2, 3), Share(2, 2), None]
    assert not charts.answers_chart(3, answers, Names(), "").bars
    found = profiles(pd.DataFrame({"x": [1, 2, 3]}), [Column("x", Kind.NUMBER)], np.arange(3), 3)
    overview = charts.overview_chart(found, answers, Names({"b": "Bad"}), "")
    assert overview.listing.rows[0][3:] == (
        "Bad\n66.7% (20.8–93.9)\n2 of 3",
        "66.7% (20.8–93.9)\n2 of 3",
    )
    assert overview.listing.rows[2][3:] == ("No held-back rows",) * 2


def test_a_number_is_averaged_in_each_segment():
    model, tree = np.array([10.0, 12, 17, 40]), np.array([13.0, 13, 13, 36])
    three, one, none = answers = means_in(np.array([0, 0, 0, 1]), 3, model, tree)
    assert three.mean.interval == pytest.approx(
        stats.ttest_1samp(model[:3], 0).confidence_interval()
    )
    assert three.error.value == pytest.approx((26 / 3) ** 0.5)
    names = Names(quantity=Quantity("Price", 12), is_recorded=True)
    assert one.figures(names) == [
        ("Record's mean", "40.0, on 1 row"),
        ("Typical error", "4.00, on 1 row"),
    ]
    assert none.figures(names) == [("No held-back rows", "")]
    chart = charts.answers_chart(2, answers, names, "")
    assert [(bar.end, bar.ink) for bar in chart.bars] == [(13, Ink.QUIET), (40, Ink.MAIN)]
    found = profiles(pd.DataFrame({"x": [1, 2, 3]}), [Column("x", Kind.NUMBER)], np.arange(3), 3)
    listing = charts.overview_chart(found, answers, names, "").listing
    assert listing.titles[3:] == ("The record's mean", "Typical error")
    assert listing.rows[1][3:] == ("40.0, on 1 row", "4.00, on 1 row")
