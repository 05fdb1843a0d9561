import numpy as np
import pandas as pd
import pytest

from trepan.errors import TrepanError
from trepan.evaluation.fidelity import ClassFidelity, Tally
from trepan.evaluation.held_back import HeldBack
from trepan.evaluation.rule_table import rule_table, totals_by_leaf, with_implied_names
from trepan.evaluation.shares import Share
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.names import Names
from trepan.tree.nodes import Node, Split, Tree

ROWS = pd.DataFrame({"age": [20, 30, 35, 50, 60], "owed": [10.5, np.nan, -999, 7, np.inf]})
BAD = np.array([0.9, 0.7, 0.2, 0.1, 0.1])
LABELS = np.array(["bad", "good", None, "good", "good"], object)


def tree_of(classes, threshold=40):
    young, old = Node(2, 0, 0.4, (1, 0), (38, 2), 0), Node(3, 1, 0.6, (0, 1), (0, 60), 0)
    split = Split(MOfN(1, (Condition("age", Comparison.AT_MOST, threshold),)), young, old)
    columns = (Column("age", Kind.NUMBER, has_empty=False), Column("owed", Kind.NUMBER, (-999,)))
    return Tree(Node(1, 1, 1, (0.4, 0.6), (38, 62), 0, split), columns, classes)


def table_of(tree, rated=None, labels=LABELS, scores=BAD):
    answers = np.where(BAD > 0.5, *tree.classes).astype(object)
    probabilities = {} if scores is None else {"bad": scores, "good": 1 - scores}
    held_back = HeldBack(ROWS, answers, labels, probabilities=probabilities)
    return rule_table(tree, held_back.fidelity(tree), rated)


def test_each_leaf_has_its_figures_for_the_rarer_class():
    table = table_of(tree_of(("bad", "good")))
    young, old = table.rows
    assert (table.rated_class, young.text, old.text) == ("bad", "age ≤ 40", "age > 40")
    assert (young.share, young.fidelity, young.observed) == (
        Share(40, 100),
        Share(2, 3),
        Share(1, 2),
    )
    assert (young.mean_probability, old.mean_probability) == pytest.approx((0.6, 0.1))
    assert (len(young.doubts), old.doubts) == (1, ())


def measured(classes, own=None, labels=None):
    """Of 100 held-back rows, 3 reach the first leaf."""
    (first, second), (high, low) = classes, own or classes
    bad, good = labels or (high, low)
    tallies = {
        2: Tally(first, {first: 3}, {bad: 2, good: 1}, {high: 2.4, low: 0.6}),
        3: Tally(second, {second: 97}, {bad: 18, good: 79}, {high: 9.7, low: 87.3}),
    }
    return ClassFidelity(Share(100, 100), second, Share(97, 100), tallies)


def test_a_rate_of_few_rows_is_a_count_and_has_no_lift():
    table = rule_table(tree_of(("bad", "good")), measured(("bad", "good")))
    assert [row.figure_lines for row in table.rows] == [
        ("40 rows (40.0%)", "Mean score 80.0%", "Observed 2 of 3"),
        ("60 rows (60.0%)", "Mean score 10.0%", "Observed 18.6% of 97", "Lift 0.9×"),
    ]
    assert [row.lift for row in table.rows] == [None, pytest.approx(18 / 97 / 0.2)]
    assert table.figures_note == (
        'Rows: of the 100 used. Mean score and observed rate: of "bad", on held-back rows. '
        "Lift: against 20.0% overall."
    )
    unlabelled = table_of(tree_of(("bad", "good")), labels=None)
    assert unlabelled.rows[0].figures["Mean score"] == "60.0% on 3 rows"


BANDS = ("1: above 10%", "1: up to 10%")


@pytest.mark.parametrize(
    ("classes", "own", "label", "names", "title"),
    [
        (("Yes", "No"), None, "defaulted", Names(), "Defaulted: Yes"),
        ((True, False), None, "paid_late", Names(), "Paid late: True"),
        ((1, 0), None, "d", Names(columns={"d": "In default"}), "In default: Yes"),
        ((0, 1), None, "has_left", Names(), "Has left: No"),
        ((1, 0), None, "credit_risk", Names(), "Credit risk: 1"),
        ((1, 0), None, "speed", Names(), "Speed: 1"),
        ((1, 2), None, "defaulted", Names(), "Defaulted: 1"),
        (BANDS, (1, 0), "credit_risk", Names(), "Credit risk = 1: above 10%"),
        ((1, 0), None, "defaulted", Names({1: "Yes"}), "Yes"),
        ((1, 0), None, None, Names(), "Class: 1"),
        (("high", "low"), None, "quality", Names(), "Quality: high"),
        (("high", "low"), None, "class", Names(), "high"),
        (("van", "bus"), None, "vehicle", Names(), "van"),
        (BANDS, (1, 0), "defaulted", Names(), "Defaulted: above 10%"),
        (BANDS, (1, 2), "grade", Names(), "Grade = 1: above 10%"),
        (("0: above 9%", "0: up to 9%"), (0, 1), "paid", Names(), "Paid = 0: above 9%"),
        (BANDS, (1, 0), None, Names({1: "Decline"}), "Decline: above 10%"),
        (BANDS, (1, 0), None, Names(), "Class 1: above 10%"),
    ],
)
def test_a_leaf_is_titled_in_the_users_words(classes, own, label, names, title):
    fidelity = measured(classes, own)
    tree = with_implied_names(tree_of(classes), fidelity, names, label)
    assert rule_table(tree, fidelity).rows[0].title == title
    assert tree.names == names


def test_a_label_of_other_values_lends_no_name():
    fidelity = measured((1, 0), labels=("north", "south"))
    assert with_implied_names(tree_of((1, 0)), fidelity, Names(), "region").class_name(0) == "1"


def test_a_chosen_class_is_rated_unless_it_is_unknown():
    tree = tree_of(("bad", "good"))
    assert table_of(tree, "good").rows[1].observed == Share(2, 2)
    assert table_of(tree, "of another model").rated_class == "bad"


def test_bands_rate_the_scored_class_even_if_it_is_the_commoner():
    assert table_of(tree_of(("good: up to 50%", "good: above 50%"))).rated_class == "good"


def test_what_cannot_be_measured_is_left_out():
    bare = table_of(tree_of(("bad", "good")), labels=None, scores=None)
    assert (bare.rated_class, bare.has_probabilities, bare.has_observed) == (None, False, False)
    unreached = table_of(tree_of(("bad", "good"), threshold=10)).rows[0]
    assert (unreached.fidelity, unreached.mean_probability, unreached.observed) == (None,) * 3
    other_words = table_of(tree_of(("bad", "good")), labels=np.array([*"xyxyx"], object))
    assert [row.observed for row in other_words.rows] == [None, None]


def test_empty_cells_special_values_and_infinities_add_nothing():
    tree = tree_of(("bad", "good"))
    assert totals_by_leaf(tree, ROWS, "owed") == {2: 10.5, 3: 7}
    assert totals_by_leaf(tree, ROWS.assign(fee=[1, 2, -1, 4, 8]), "fee", [-1]) == {2: 3, 3: 12}
    with pytest.raises(TrepanError, match='no number column "name"'):
        totals_by_leaf(tree, ROWS.assign(name="x"), "name")
