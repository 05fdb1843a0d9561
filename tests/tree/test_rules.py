import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.random_trees import WORDS, random_rows, random_tree
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.names import Names
from trepan.tree.nodes import Node, Split, Tree
from trepan.tree.routing import leaf_ids
from trepan.tree.rules import NO_ROW, rule_for, rule_lines, rule_text

YES, NO = True, False
KINDS = dict.fromkeys(["age", "debt", "pay"], Kind.NUMBER) | {"home": Kind.CATEGORY}


def condition(text):
    """Such as "age ≤ 40", "home is not rented" or "age > 5 or empty"."""
    bare = text.removesuffix(" or empty")
    column, rest = bare.split(" ", 1)
    comparison = max((c for c in Comparison if rest.startswith(c)), key=len)
    value = rest.removeprefix(comparison).strip() or None
    if comparison.is_set:
        value = tuple(value.split(", "))
    elif comparison.is_range:
        value = tuple(map(float, value.split()))
    elif value and KINDS[column] is Kind.NUMBER:
        value = float(value)
    return Condition(column, comparison, value, bare != text)


def rule_after(*path, has_empty=False, **values):
    """Each step is a turn, m, and the conditions."""
    ids = itertools.count(1)

    def node(split=None):
        return Node(next(ids), 0, 1.0, (1.0,), (1,), 0, split)

    root = node()
    for turn, m, *texts in reversed(path):
        sides = (root, node()) if turn else (node(), root)
        root = node(Split(MOfN(m, tuple(map(condition, texts))), *sides))
    columns = tuple(
        Column(name, kind, (), has_empty, tuple(values.get(name, ())))
        for name, kind in KINDS.items()
    )
    return rule_for(Tree(root, columns, ("a",)), 1)


def holds(rule, row):
    return rule.can_hold and all(
        sum(clause.holds(row[clause.column]) for clause in part.clauses) >= part.m
        for part in rule.parts
    )


@pytest.mark.parametrize(
    ("path", "lines"),
    [
        ([], ["every row"]),
        ([(NO, 1, "age ≤ 18"), (YES, 1, "age ≤ 60"), (NO, 1, "age > 40")], ["18 < age ≤ 40"]),
        ([(YES, 2, "age > 18", "pay ≤ 30000")], ["age > 18", "pay ≤ 30,000"]),
        ([(NO, 1, "age > 18", "home is own")], ["age ≤ 18", "home is not own"]),
        ([(NO, 2, "age > 18", "home is own")], ["age ≤ 18 or home is not own"]),
        ([(YES, 1, "age > 1", "home is one of a, b")], ["any of (age > 1; home is one of a, b)"]),
        ([(NO, 1, "home is No fixed home")], ['home is not "No fixed home"']),
        ([(NO, 1, "home is own"), (NO, 1, "home is let")], ["home is none of own, let"]),
        ([(NO, 1, "home is a", "home is b", "home is c")], ["home is none of a, b, c"]),
        ([(NO, 1, "home is own"), (YES, 1, "home is let")], ["home is let"]),
        ([(YES, 1, "home is a", "home is b", "home is c or d")], ['home is one of a, b, "c or d"']),
        ([(YES, 1, "age ≤ 18", "age > 60")], ["age ≤ 18 or age > 60"]),
        ([(YES, 1, "age ≤ 18"), (NO, 1, "age is -9")], ["age ≤ 18 (but not -9)"]),
        ([(NO, 1, "age is -9"), (YES, 1, "age > 18")], ["age > 18"]),
        (
            [(YES, 2, "age > 18", "debt > 1", "pay > 5"), (YES, 1, "age > 30")],
            ["age > 30", "debt > 1 or pay > 5"],
        ),
        (
            [(YES, 2, "age > 18", "debt > 1", "pay > 5"), (YES, 1, "age ≤ 10")],
            ["age ≤ 10", "debt > 1", "pay > 5"],
        ),
        (
            [(YES, 1, "age > 1", "debt > 1"), (YES, 2, "age > 2", "debt > 2", "pay > 2")],
            ["at least 2 of (age > 2; debt > 2; pay > 2)"],
        ),
        ([(YES, 1, "age > 1", "debt > 1"), (YES, 1, "age > 1", "debt ≤ 1")], ["age > 1"]),
        ([(YES, 2, "age > 18", "age ≤ 40", "pay > 2")], ["18 < age ≤ 40 or pay > 2"]),
        ([(YES, 1, "age > 18"), (YES, 1, "age ≤ 10")], [NO_ROW]),
        ([(YES, 1, "age between 18 60"), (NO, 1, "age > 40")], ["18 < age ≤ 40"]),
        ([(NO, 1, "age between 18 60"), (YES, 1, "age > 40")], ["age > 60"]),
        ([(YES, 1, "home is one of a, b, c"), (NO, 1, "home is b")], ["home is one of a, c"]),
        ([(NO, 1, "home is one of a, b"), (NO, 1, "home is c")], ["home is none of a, b, c"]),
    ],
)
def test_a_path_is_merged(path, lines):
    assert rule_lines(rule_after(*path), Names()) == lines


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ([(NO, 1, "age ≤ 5")], "age > 5 or empty"),
        ([(NO, 1, "age ≤ 5 or empty")], "age > 5"),
        ([(NO, 1, "age ≤ 5"), (YES, 1, "age ≤ 9")], "5 < age ≤ 9"),
        ([(NO, 1, "age ≤ 5"), (NO, 1, "age > 5")], "age is empty"),
        ([(NO, 1, "age is empty")], "age is not empty"),
        ([(NO, 1, "home is own")], "home is not own, or is empty"),
        ([(NO, 1, "age ≤ 5"), (YES, 1, "pay > 2")], "(age > 5 or empty) and pay > 2"),
        ([(YES, 2, "home is one of a, b", "pay > 2")], "(home is one of a, b) and pay > 2"),
        (
            [(YES, 1, "age > 5", "debt > 1"), (YES, 1, "pay > 2")],
            "pay > 2 and (age > 5 or debt > 1)",
        ),
    ],
)
def test_empty_cells_are_spoken_of_where_a_column_has_them(path, text):
    assert rule_text(rule_after(*path, has_empty=True), Names()) == text


@pytest.mark.parametrize(
    ("path", "values", "text"),
    [
        ([(NO, 1, "home is No")], {"home": ["No", "Yes"]}, "home is Yes"),
        ([(NO, 1, "age is 0")], {"age": [0, 1]}, "age is 1"),
        ([(YES, 1, "age ≤ 0")], {"age": [0, 1]}, "age is 0"),
        ([(NO, 1, "home is a"), (YES, 1, "home is b", "age > 1")], {"home": "ab"}, "home is b"),
        ([(NO, 1, "home is a")], {"home": "abc"}, "home is not a"),
        ([(NO, 1, "home is a"), (NO, 1, "home is b")], {"home": "abc"}, "home is c"),
        ([(NO, 1, "home is one of a, b, c, d")], {"home": "abcdef"}, "home is one of e, f"),
        ([(YES, 1, "home is one of a, b, c, d, e")], {"home": "abcdefg"}, "home is none of f, g"),
        ([(YES, 1, "home is one of a, b, c")], {"home": "abcde"}, "home is one of a, b, c"),
        ([(NO, 1, "home is one of a, b, c")], {"home": "abcde"}, "home is none of a, b, c"),
    ],
)
def test_a_column_of_few_values_is_named_by_those_that_are_left(path, values, text):
    assert rule_text(rule_after(*path, **values), Names()) == text


def test_a_column_of_two_values_may_still_be_empty():
    rule = rule_after((NO, 1, "home is No"), has_empty=True, home=["No", "Yes"])
    assert rule_text(rule, Names()) == "home is Yes or empty"


def test_a_rule_uses_the_display_names():
    rule = rule_after((YES, 1, "age > 18"), (YES, 1, "age ≤ 40"))
    assert rule_text(rule, Names(columns={"age": "年齢 <b>"})) == "18 < 年齢 <b> ≤ 40"


@pytest.mark.parametrize("has_empty", [True, False])
@pytest.mark.parametrize("known", [{}, {"it's <b>": WORDS, "保険": [True, False]}])
def test_a_rule_holds_for_exactly_the_rows_that_reach_its_node(has_empty, known):
    reached = 0
    for seed in range(80):
        tree, (cells, frame) = random_tree(seed, depth=2 + seed % 4), random_rows(seed, 120)
        columns = (
            replace(each, has_empty=has_empty, values=tuple(known.get(each.name, ())))
            for each in tree.columns
        )
        tree = replace(tree, columns=tuple(columns))
        rows = [dict(zip(frame.columns, row, strict=True)) for row in cells]
        rows = [row for row in rows if not known or "unseen" not in row.values()]
        if not has_empty:
            rows = [row for row in rows if None not in row.values()]
        arrived = leaf_ids(tree, pd.DataFrame(rows))
        for node in tree.nodes.values():
            rule = rule_for(tree, node.id)
            expected = np.isin(arrived, [leaf.id for leaf in node.leaves]).tolist()
            assert [holds(rule, row) for row in rows] == expected, (seed, node.id)
            on_path = sum(len(above.split.test.conditions) for above, _ in tree.path_to(node.id))
            assert sum(len(part.clauses) for part in rule.parts) <= on_path + len(tree.columns)
            assert all(rule_lines(rule, Names()))
            reached += any(expected)
    assert reached > 500
