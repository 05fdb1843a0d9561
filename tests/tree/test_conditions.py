import pandas as pd
import pytest

from trepan.errors import TrepanError
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.nodes import Node, Split, Tree
from trepan.tree.routing import predict

ROWS = pd.DataFrame({"age": [30, 31, None], "home": ["owned", "boat", None]})


def holds(test, rows=ROWS):
    no, yes = (Node(2 + label, label, 0.5, (0.5, 0.5), (1, 1), 0) for label in (0, 1))
    root = Node(1, 0, 1.0, (0.5, 0.5), (2, 2), 0, Split(test, yes, no))
    columns = (Column("age", Kind.NUMBER), Column("home", Kind.CATEGORY))
    return predict(Tree(root, columns, (0, 1)), rows).tolist()


@pytest.mark.parametrize(
    ("condition", "text", "expected"),
    [
        (Condition("age", Comparison.AT_MOST, 30.0), "age ≤ 30", [1, 0, 0]),
        (Condition("age", Comparison.ABOVE, 30.0), "age > 30", [0, 1, 0]),
        (Condition("age", Comparison.ABOVE, 32e3, True), "age > 32,000 or empty", [0, 0, 1]),
        (Condition("age", Comparison.IS_EMPTY), "age is empty", [0, 0, 1]),
        (Condition("home", Comparison.IS, "owned"), "home is owned", [1, 0, 0]),
        (Condition("home", Comparison.IS_NOT, "owned"), "home is not owned", [0, 1, 0]),
        (Condition("home", Comparison.IS, "empty"), 'home is "empty"', [0, 0, 0]),
        (Condition("home", Comparison.IS_NOT_EMPTY), "home is not empty", [1, 1, 0]),
        (Condition("age", Comparison.BETWEEN, (30.0, 31.0)), "30 < age ≤ 31", [0, 1, 0]),
        (Condition("age", Comparison.BETWEEN, (9, 30), True), "9 < age ≤ 30 or empty", [1, 0, 1]),
        (Condition("age", Comparison.OUTSIDE, (30.0, 31.0)), "age ≤ 30 or age > 31", [1, 0, 0]),
        (
            Condition("home", Comparison.IS_ONE_OF, ("boat", "a")),
            "home is one of boat, a",
            [0, 1, 0],
        ),
        (
            Condition("home", Comparison.IS_NONE_OF, ("owned", "a, b"), True),
            'home is none of owned, "a, b", or is empty',
            [0, 1, 1],
        ),
    ],
)
def test_a_condition_does_what_it_says(condition, text, expected):
    assert (str(condition), holds(MOfN(1, (condition,)))) == (text, expected)


@pytest.mark.parametrize(
    ("m", "heading", "expected"),
    [(1, "any of", [1, 1, 0]), (2, "at least 2 of", [1, 0, 0]), (3, "all of", [0, 0, 0])],
)
def test_a_test_counts_its_conditions(m, heading, expected):
    conditions = (
        Condition("age", Comparison.AT_MOST, 40.0),
        Condition("age", Comparison.ABOVE, 35.0),
        Condition("home", Comparison.IS, "owned"),
    )
    assert (MOfN(m, conditions).heading, holds(MOfN(m, conditions))) == (heading, expected)


def test_codes_as_text_are_not_taken_for_unseen_categories():
    with pytest.raises(TrepanError, match='"home", and these rows hold text'):
        holds(MOfN(1, (Condition("home", Comparison.IS, 3),)), ROWS.assign(home="3"))


def test_a_category_made_by_cutting_numbers_is_printed_as_its_range():
    band = pd.cut([12_000], [0, 20_000])[0]
    assert str(Condition("income", Comparison.IS, band)) == "income is (0, 20000]"
