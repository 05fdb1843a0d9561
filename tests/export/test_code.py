"""The SQL, the Python and the reloaded JSON give the tree's class on every row."""

import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.export.engines import in_duckdb, in_sqlite
from tests.random_trees import CLASSES, NUMBERS, WORDS, random_tree
from trepan import TrepanError
from trepan.export.loading import load_tree
from trepan.export.python import tree_python
from trepan.export.sql import sql_cautions, tree_sql
from trepan.export.tree_json import tree_json
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.nodes import Node, Split, Tree
from trepan.tree.routing import predict

NAMES = [
    'a "b"',
    "select",
    "it's <b>",
    "年齢",
    "x" * 200,
    "a;b -- c",
    "/* ? :x $1",
    "row",
    "\\\n{}",
]
SOME_WORDS = [*WORDS, "NULL", "nan", "3", " a", "A", "a", "%_", "'; DROP TABLE t; --", "\r\n", "😀"]
CLASS_SETS = [CLASSES, (-1, 0, 2**60), (-2.0, 1.0, 3e9), ("1", "01", "true"), (False, True, 2)]


def problem(seed):
    """A tree, and cells on and beside each threshold, unseen categories and missing cells."""
    rng = np.random.default_rng(seed)
    drawn = rng.normal(size=8) * 10.0 ** rng.integers(-12, 18, 8)
    thresholds = [float(f"{number:.{rng.integers(1, 18)}g}") for number in drawn]
    kinds = [thresholds, [*NUMBERS, math.inf, -math.inf], SOME_WORDS, [True, False], [-7, 3, 2**60]]
    values = dict(zip(rng.permutation(NAMES).tolist(), kinds, strict=False))
    cells = {}
    for name, own in values.items():
        others = {str: ["unseen"], int: [4, 2**60 + 1]}.get(type(own[0]), [])
        if isinstance(own[0], float):
            others = [math.nextafter(v, way) for v in own for way in (math.inf, -math.inf)]
        options = [*own, *own, *others, None, None]
        cells[name] = [options[at] for at in rng.integers(len(options), size=300)]
    return random_tree(seed, seed % 7, values, CLASS_SETS[seed % 5]), cells


def rows_of(cells):
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def by_definition(tree, row):
    def meets(condition):
        cell, value = row[condition.column], condition.value
        if cell is None:
            return condition.or_empty or condition.comparison == "is empty"
        return {
            "≤": lambda: cell <= value,
            ">": lambda: cell > value,
            "is": lambda: cell == value,
            "is not": lambda: cell != value,
            "is empty": lambda: False,
            "is not empty": lambda: True,
        }[condition.comparison]()

    node = tree.root
    while split := node.split:
        node = split.yes if sum(map(meets, split.test.conditions)) >= split.test.m else split.no
    return tree.classes[node.label]


def in_python(tree, cells, missing=None):
    module = {}
    exec(tree_python(tree), module)
    filled = {name: [missing if c is None else c for c in own] for name, own in cells.items()}
    return [module["predict"](row) for row in rows_of(filled)]


@pytest.mark.parametrize("seed", range(35))
def test_every_export_gives_the_trees_class_on_every_row(seed, tmp_path):
    tree, cells = problem(seed)
    expected = [by_definition(tree, row) for row in rows_of(cells)]
    assert predict(tree, pd.DataFrame(cells, dtype=object)).tolist() == expected
    assert in_sqlite(tree, cells) == expected
    assert in_duckdb(tree, cells) == expected
    for missing in (None, math.nan, pd.NA):
        assert repr(in_python(tree, cells, missing)) == repr(expected)
    (tmp_path / "tree.json").write_text(tree_json(tree), encoding="utf-8")
    assert load_tree(tmp_path / "tree.json").predict(rows_of(cells)).tolist() == expected
    assert (tree_sql(tree)[:4], tree_sql(tree)[-3:]) == ("CASE", "END")


def leaf(node_id, label):
    return Node(node_id, label, 0.5, (0.5, 0.5), (1, 1), 0)


def stump(comparison, value, classes=("no", "yes"), names=("x",)):
    test = MOfN(1, (Condition(names[0], comparison, value),))
    root = Node(1, 0, 1.0, (0.5, 0.5), (2, 2), 0, Split(test, leaf(2, 1), leaf(3, 0)))
    kind = Kind.NUMBER if isinstance(value, float) else Kind.CATEGORY
    return Tree(root, tuple(Column(name, kind) for name in names), classes)


@pytest.mark.parametrize("threshold", [0.1, 16_777_219.0])
def test_a_32_bit_cell_just_above_a_threshold_is_above_it(threshold):
    tree, cell = stump(Comparison.AT_MOST, threshold), np.float32(threshold)
    assert float(cell) > threshold
    assert predict(tree, pd.DataFrame({"x": [cell]})).tolist() == ["no"]
    assert in_duckdb(tree, {"x": pa.array([cell], pa.float32())}) == ["no"]
    assert in_python(tree, {"x": [cell]}) == ["no"]


def test_a_decimal_cell_on_a_threshold_is_on_it():
    tree, cells = stump(Comparison.AT_MOST, 0.3), {"x": [Decimal("0.30"), Decimal("0.31")]}
    assert in_duckdb(tree, cells) == in_python(tree, cells) == ["yes", "no"]


def test_a_threshold_that_sqlite_would_misread_is_written_in_full():
    threshold = -0.001490217847593921
    cells = {"x": [threshold, math.nextafter(threshold, 1)]}
    assert in_sqlite(stump(Comparison.AT_MOST, threshold), cells) == ["yes", "no"]


def test_a_tree_that_is_deep_on_its_yes_side_runs_everywhere():
    node = leaf(0, 0)
    for level in range(200, 0, -1):
        test = MOfN(1, (Condition("x", Comparison.ABOVE, float(level), or_empty=level < 50),))
        split = Split(test, node, leaf(1000 + level, level % 2))
        node = Node(level, 0, 1.0, (0.5, 0.5), (1, 1), 0, split)
    tree = Tree(node, (Column("x", Kind.NUMBER),), ("even", "odd"))
    cells, expected = {"x": [1, 2, 199, 200, 201, None]}, ["odd", "even"] * 2 + ["even"] * 2
    assert in_sqlite(tree, cells) == in_duckdb(tree, cells) == in_python(tree, cells) == expected


def test_classes_that_are_partly_text_all_become_text_in_sql():
    tree, cells = stump(Comparison.IS, "a", classes=(-1, "high")), {"x": ["a", "b"]}
    assert in_sqlite(tree, cells) == in_duckdb(tree, cells) == ["high", "-1"]
    assert "all are given as text" in tree_sql(tree)
    assert in_python(tree, cells) == ["high", -1]


def test_names_that_differ_only_in_case_are_pointed_out():
    tree = stump(Comparison.IS, "a", names=("Age", "age"))
    (caution,) = sql_cautions(tree)
    assert f"/* {caution} */" in tree_sql(tree)
    assert not sql_cautions(stump(Comparison.IS, "a", names=("x", "Age", "age")))


def test_a_nul_character_is_refused_in_sql():
    with pytest.raises(TrepanError, match="NUL character"):
        tree_sql(stump(Comparison.IS, "a\0b"))


def test_what_the_manual_says_of_nan_in_duckdb_holds():
    tree = stump(Comparison.ABOVE, 5.0)
    assert in_duckdb(tree, {"x": [math.nan, None]}) == ["yes", "no"]
    assert in_sqlite(tree, {"x": [math.nan, None]}) == ["no", "no"]
