"""Runs a tree's exports on rows. `cells` holds a list for each column."""

import sqlite3
from contextlib import closing

import duckdb
import pyarrow as pa

from trepan.export.python import tree_python
from trepan.export.sql import tree_sql

DUCKDB = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


def rows_of(cells):
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def python_function(tree):
    module = {}
    exec(tree_python(tree), module)
    return module["predict"]


def in_python(tree, cells, missing=None):
    filled = {name: [missing if c is None else c for c in own] for name, own in cells.items()}
    return list(map(python_function(tree), rows_of(filled)))


def in_sqlite(tree, cells, dialect=None, column_type="", leaf=False):
    names = ", ".join('"{}" {}'.format(name.replace('"', '""'), column_type) for name in cells)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({names})")
        marks = ", ".join("?" * len(cells))
        database.executemany(f"INSERT INTO t VALUES ({marks})", zip(*cells.values(), strict=True))
        query = f"SELECT *, {tree_sql(tree, dialect, leaf=leaf)} AS class FROM t ORDER BY rowid"
        return [row[-1] for row in database.execute(query)]


def in_duckdb(tree, cells, dialect=None):
    """A column may also be an Arrow array, which sets its type."""
    return on_relation(tree, DUCKDB.from_arrow(pa.table(cells)), dialect)


def on_relation(tree, relation, dialect=None):
    query = f"SELECT *, {tree_sql(tree, dialect)} AS class FROM t"
    return [row[-1] for row in relation.query("t", query).fetchall()]
