"""The SQL, the Python and the reloaded JSON give the tree's class on every row."""

import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.export.engines import in_duckdb, in_python, in_sqlite, rows_of
from tests.export.problems import by_definition, leaf, leaf_by_definition, problem, stump
from trepan.export.loading import load_tree
from trepan.export.sql import tree_sql
from trepan.export.tree_json import tree_json
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.nodes import Node, Split, Tree
from trepan.tree.routing import predict


@pytest.mark.parametrize("seed", range(35))
def test_every_export_gives_the_trees_class_on_every_row(seed, tmp_path):
    tree, cells = problem(seed)
    expected = [by_definition(tree, row) for row in rows_of(cells)]
    assert predict(tree, pd.DataFrame(cells, dtype=object)).tolist() == expected
    assert in_sqlite(tree, cells) == in_sqlite(tree, cells, "sqlite") == expected
    leaves = [leaf_by_definition(tree, row).id for row in rows_of(cells)]
    assert in_sqlite(tree, cells, leaf=True) == leaves
    assert in_duckdb(tree, cells, "duckdb" if seed % 2 else None) == expected
    for missing in (None, math.nan, pd.NA):
        assert repr(in_python(tree, cells, missing)) == repr(expected)
    (tmp_path / "tree.json").write_text(tree_json(tree), encoding="utf-8")
    assert load_tree(tmp_path / "tree.json").predict(rows_of(cells)).tolist() == expected
    assert (tree_sql(tree)[:4], tree_sql(tree)[-3:]) == ("CASE", "END")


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
