"""Runs a tree's SQL on rows in each database."""

import sqlite3
from contextlib import closing

import duckdb
import pyarrow as pa

from trepan.export.sql import tree_sql


def in_sqlite(tree, cells):
    """`cells` holds a list for each column."""
    names = ", ".join('"{}"'.format(name.replace('"', '""')) for name in cells)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({names})")
        marks = ", ".join("?" * len(cells))
        database.executemany(f"INSERT INTO t VALUES ({marks})", zip(*cells.values(), strict=True))
        query = f"SELECT {tree_sql(tree)} FROM t ORDER BY rowid"
        return [answer for (answer,) in database.execute(query)]


def in_duckdb(tree, cells):
    """A column may also be an Arrow array, which sets its type."""
    config = {"threads": 1, "enable_external_access": False}
    with duckdb.connect(config=config) as database:
        database.from_arrow(pa.table(cells)).create("t")
        query = f"SELECT {tree_sql(tree)} FROM t ORDER BY rowid"
        return [answer for (answer,) in database.execute(query).fetchall()]
