import sqlite3
from contextlib import closing

import pytest

from tests.random_trees import VALUES, random_rows, random_tree
from trepan.export.python import tree_python
from trepan.export.sql import tree_sql
from trepan.tree.routing import predict

TREES = [(seed, seed % 6) for seed in range(30)]


@pytest.mark.parametrize(("seed", "depth"), TREES)
def test_the_sql_gives_the_trees_class_on_every_row(seed, depth):
    tree, (rows, frame) = random_tree(seed, depth), random_rows(seed)
    names = ", ".join(f"[{name}]" for name in VALUES)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({names})")
        database.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", rows)
        answers = database.execute(f"SELECT {tree_sql(tree)} FROM t ORDER BY rowid").fetchall()
    assert [answer for (answer,) in answers] == predict(tree, frame).tolist()
    assert tree_sql(tree).startswith("CASE")
    assert tree_sql(tree).endswith("END")


@pytest.mark.parametrize("missing", [None, float("nan")])
@pytest.mark.parametrize(("seed", "depth"), TREES)
def test_the_python_gives_the_trees_class_on_every_row(seed, depth, missing):
    tree, (rows, frame) = random_tree(seed, depth), random_rows(seed)
    module = {}
    exec(tree_python(tree), module)
    rows = [[missing if cell is None else cell for cell in row] for row in rows]
    answers = [module["predict"](dict(zip(VALUES, row, strict=True))) for row in rows]
    assert answers == predict(tree, frame).tolist()
